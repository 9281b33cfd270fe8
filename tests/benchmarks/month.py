"""The rows for a month of conversations, read from transcripts."""

import json
import random
import subprocess
import time
from contextlib import ExitStack
from itertools import product

from tests.benchmarks.conversations import Conversation
from tests.benchmarks.processes import ENVIRONMENT, Server, Terminal, our_command, our_server
from tests.benchmarks.report import amount, ratio
from tests.benchmarks.workload import MARKER, make_log, step_arguments, thought, unique_word
from thinktui.core.storage.hook_spool import ACTIVITY_CAP
from thinktui.core.storage.spool import Spool

_SESSIONS, _CALLS, _MONTH = 600, 150, 30 * 86400
_pauses = random.Random(1)


class Home:
    """A home folder with transcripts, and its spool with sync on."""

    def __init__(self, folder):
        self.folder, self.spool = folder, Spool(folder / ".thinktui")
        self.spool.create()
        (self.spool.root / "config.toml").write_text('sync = ["claude-code"]\n')

    def seconds_of(self, *words):
        started = time.perf_counter()
        env = ENVIRONMENT | {"HOME": str(self.folder)}
        subprocess.run(our_command(self.spool, *words), env=env, capture_output=True, check=True)
        return time.perf_counter() - started

    def sync(self):
        return self.seconds_of("sync", "--since", "31d")

    def monitor(self):
        return Terminal(our_command(self.spool), MARKER, HOME=str(self.folder))


def make_month(folder):
    home = Home(folder)
    for number in range(_SESSIONS):
        Conversation(folder, f"day-{number}", 60 + _MONTH * number / _SESSIONS, f"app-{number % 7}").work(_CALLS).save()
    home.first_sync = home.sync()
    return home


def commands(bench):
    home, empty = bench.month, Home(bench.folder / "empty-home")
    empty.seconds_of("ls")  # In a new checkout, this run compiles the modules.
    times = {"first sync": [home.first_sync], "first ls": [home.seconds_of("ls")]}
    started = time.perf_counter()
    for path in home.folder.glob(".claude/projects/*/*.jsonl"):
        with open(path, "rb") as file:
            for line in file:
                json.loads(line)
    times["`json.loads`"] = [time.perf_counter() - started]
    for _ in range(9):
        times.setdefault("empty", []).append(empty.seconds_of("ls"))
        times.setdefault("sync", []).append(home.sync())
        for command in ("ls", "status"):
            times.setdefault(command, []).append(home.seconds_of(command))
    yield ratio("A month: the first `sync`", times, "first sync", "`json.loads`", 4)
    yield ratio("A second `sync`, against `ls` on an empty spool", times, "sync", "empty", 2)
    yield ratio("The first `ls`", times, "first ls", "empty", 2)
    yield ratio("A later `ls`", times, "ls", "empty", 2)
    yield ratio("`status`", times, "status", "empty", 1.5)


def first_paint(bench):
    times, log = {"ours": [], "toolong": []}, make_log(bench.month.spool, bench.folder / "month.jsonl")
    for _ in range(15):
        with bench.month.monitor() as terminal:
            times["ours"].append(terminal.painted_after)
        with Terminal([*bench.peers.toolong, str(log)], "created_at") as terminal:
            times["toolong"].append(terminal.painted_after)
    yield ratio("Monitor: first paint on the month, with sync on", times, "ours", "toolong", 0.5)


def to_screen(bench):
    def line_into(name, calls):
        home = Home(bench.folder / name)
        Conversation(home.folder, name, 3600).work(calls, in_turns_of=50).save()
        conversation = Conversation(home.folder, name)
        conversation.prompt()
        conversation.work(49, in_turns_of=50).save()
        home.sync()

        def write(word):
            conversation.say(thought(word))
            conversation.save()

        return stack.enter_context(home.monitor()), write

    def call_into_a_full_session():
        home = Home(bench.folder / "called")
        Conversation(home.folder, "called", 3600).work(ACTIVITY_CAP, in_turns_of=50).save()
        home.sync()
        command = [*our_server(home.spool), "--project", "/projects/app"]
        server = stack.enter_context(Server(command, "claude-code", CLAUDE_CODE_SESSION_ID="called"))
        numbers = iter(range(1, 2000))
        for _ in range(1000):
            server.step(step_arguments(next(numbers), "default"))
        assert len(home.spool.sessions.ids()) == 1
        return stack.enter_context(home.monitor()), lambda word: server.step(
            step_arguments(next(numbers), "default", word)
        )

    times = {}
    with ExitStack() as stack:
        log = stack.enter_context(open(bench.log, "ab", buffering=0))
        ways = {
            "toolong": (
                stack.enter_context(Terminal([*bench.peers.toolong, str(bench.log)], "created_at")),
                lambda word: log.write(json.dumps({"created_at": 0, "thought": thought(word)}).encode() + b"\n"),
            ),
            "a line": line_into("small", 0),
            "at its cap": line_into("full", ACTIVITY_CAP),
            "a call": call_into_a_full_session(),
        }
        time.sleep(5)
        for _ in range(60):
            for name, (terminal, cause) in ways.items():
                time.sleep(_pauses.uniform(0.1, 0.2))
                terminal.expect(word := unique_word())
                started = time.perf_counter()
                cause(word)
                times.setdefault(name, []).append(terminal.seen_at() - started)
    yield ratio("A transcript's line to the screen", times, "a line", "toolong", 0.5)
    yield ratio("The same, in a session at its cap", times, "at its cap", "toolong", 0.5)
    yield ratio("A call to the screen, in a session at both caps", times, "a call", "toolong", 0.5)


def large_diff(bench):
    times, answers = {"large": [], "small": []}, []
    homes = {name: Home(bench.folder / f"diff-{name}") for name in times}
    for name, (files, edits, lines) in {"large": (50, 5, 10), "small": (1, 1, 1)}.items():
        conversation = Conversation(homes[name].folder, name, 600)
        conversation.prompt()
        for number, place in product(range(files), range(edits)):
            conversation.edit(f"part{number}", lines, start=100 * place + 10)
        conversation.finish()
        conversation.save()
        homes[name].sync()
    for _ in range(9):
        for name, home in homes.items():
            with home.monitor() as terminal:
                time.sleep(1)
                # With several files, it opens on their list, from which enter goes to the first diff.
                times[name].append(terminal.answer_to("d\r" if name == "large" else "d", "note"))
                if name == "large":
                    answers.append(terminal.answer_to("?", "Move"))
    yield ratio("`d` on 50 files and 5,000 changed lines", times, "large", "small", 3)
    yield amount("The same: slowest answer to the next key", f"{len(answers)} presses", max(answers) * 1000, None, "ms")


def idle(bench):
    home = Home(bench.folder / "idle-home")
    for number in range(5000):
        Conversation(home.folder, f"day-{number}", 60 + _MONTH * number / 5000, f"app-{number % 7}").work(10).save()
    home.sync()
    with home.monitor() as terminal:
        time.sleep(10)
        before = terminal.cpu_seconds()
        time.sleep(60)
        share, peak = (terminal.cpu_seconds() - before) / 60, terminal.megabytes("VmHWM")
    yield amount("Monitor idle, with sync on and 5,000 transcripts", "over 60 s", share * 100, 2, "% of a core")
    yield amount("The same: peak memory", "", peak, 120, "MB")
