"""The rows for a first sync, beside another viewer's."""

import json
import os
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.benchmarks.conversations import Conversation
from tests.benchmarks.month import Home
from tests.benchmarks.processes import ENVIRONMENT, our_command
from tests.benchmarks.report import amount, ratio

_CONVERSATIONS, _CALLS, _ROUNDS = 186, 150, 3


def first_sync(bench):
    """`BENCH_TRANSCRIPTS` may name a folder that has `.claude` and `.codex` in it, to measure on those."""
    folder = _with_transcripts(bench.folder / "first-sync")
    environment = ENVIRONMENT | {"HOME": str(folder), "AGENTSVIEW_NO_DAEMON": "1"}
    offline = ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    times, peak = {"ours": [], "agentsview": [], "`json.loads`": []}, 0
    for _ in range(_ROUNDS):
        ours = our_command(_afresh(folder).spool, "sync", "--since", "9999d")
        for name, command in (("ours", ours), ("agentsview", [*offline, *bench.peers.agentsview, "sync"])):
            seconds, megabytes = _run(command, environment)
            times[name].append(seconds)
            peak = max(peak, megabytes if name == "ours" else 0)
        times["`json.loads`"].append(_seconds_to_decode(folder))
    yield ratio("A first `sync`", times, "ours", "agentsview", 0.7)
    yield ratio("The same, against decoding each line", times, "ours", "`json.loads`", 4)
    yield amount("The same: peak memory of its largest process", "", peak, 150, "MB")
    answers = _answers_meanwhile(_afresh(folder))
    yield amount("The same in the monitor: slowest answer to a key", f"{len(answers)} presses", max(answers), 100, "ms")


def _with_transcripts(folder):
    if given := os.environ.get("BENCH_TRANSCRIPTS"):
        for name in (".claude", ".codex"):
            shutil.copytree(Path(given, name), folder / name, copy_function=shutil.copyfile)
    else:
        for number in range(_CONVERSATIONS):
            Conversation(folder, f"day-{number}", 600 + 60 * number, f"app-{number % 7}").work(_CALLS).save()
    marked = Conversation(folder, "marked")
    marked.prompt()
    marked.save()
    return folder


def _afresh(folder):
    for name in (".thinktui", ".agentsview"):
        shutil.rmtree(folder / name, ignore_errors=True)
    os.sync()
    return Home(folder)


def _run(command, environment):
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while True:
        with suppress(psutil.TimeoutExpired):
            assert process.wait(0.2) == 0
            return time.perf_counter() - started, peak / 1e6
        with suppress(psutil.Error):
            peak = max(peak, *(each.memory_info().rss for each in (process, *process.children())))


def _seconds_to_decode(folder):
    started = time.perf_counter()
    for path in folder.glob(".c*/**/*.jsonl"):
        with open(path, "rb") as file:
            for line in file:
                with suppress(ValueError):
                    json.loads(line)
    return time.perf_counter() - started


def _answers_meanwhile(home):
    answers = []
    with home.monitor() as terminal:
        for _ in range(10):
            answers.append(1000 * terminal.answer_to("?", "Move"))
            time.sleep(0.2)
            terminal.answer_to("?", "Sessions")
            time.sleep(0.2)
    return answers
