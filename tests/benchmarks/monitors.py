"""The monitor's rows."""

import json
import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from statistics import median

from tests.benchmarks.processes import Server, Terminal, our_command, our_server
from tests.benchmarks.report import amount, ratio
from tests.benchmarks.workload import AGENTS, MARKER, RARE_WORD, step_arguments, thought, unique_word
from thinktui.core.storage.reader import read_session
from thinktui.core.storage.spool import Spool
from thinktui.machines.every import Machines
from thinktui.machines.local import LocalMachine
from thinktui.machines.lookup import find_session

_STEPS_A_SECOND, _LOAD_SECONDS = 200, 60


def _terminals(bench):
    """Each program with a word that shows its first real content is on screen."""
    return {
        "ours": (our_command(bench.small), MARKER),
        "ours, large spool": (our_command(bench.large), MARKER),
        "toolong": ([*bench.peers.toolong, str(bench.log)], "created_at"),
    }


def first_paint(bench):
    times = {}
    for _ in range(15):
        for name, program in _terminals(bench).items():
            with Terminal(*program) as terminal:
                times.setdefault(name, []).append(terminal.painted_after)
    yield ratio("Monitor: first paint on 1,000 sessions", times, "ours", "toolong", 0.5)
    yield ratio("First paint, on 10,000 sessions", times, "ours, large spool", "ours", 1.3)


def call_to_screen(bench):
    times = {}
    pauses = random.Random(1)
    with ExitStack() as stack:
        terminals = {name: stack.enter_context(Terminal(*program)) for name, program in _terminals(bench).items()}
        spools = {"ours": bench.small, "ours, large spool": bench.large}
        servers = {name: stack.enter_context(Server(our_server(spool))) for name, spool in spools.items()}
        for server in servers.values():
            server.step(step_arguments(1, "watched"))
        log = stack.enter_context(open(bench.log, "ab", buffering=0))
        time.sleep(5)  # Toolong scans the file before it tails it.
        for number in range(2, 82):
            for name, terminal in terminals.items():
                time.sleep(pauses.uniform(0.1, 0.2))  # Out of step with any polling clock.
                word = unique_word()
                terminal.expect(word)
                if name in servers:
                    servers[name].step(step_arguments(number, "watched", word))
                    sent_at = servers[name].sent_at
                else:
                    sent_at = time.perf_counter()
                    log.write(json.dumps({"created_at": 0, "thought": thought(word)}).encode() + b"\n")
                times.setdefault(name, []).append(terminal.seen_at() - sent_at)
    yield ratio("Monitor: call to screen", times, "ours", "toolong", 0.5)
    yield ratio("Call to screen, on 10,000 sessions", times, "ours, large spool", "ours", 1.5)


def memory(bench):
    with Terminal(our_command(bench.large), MARKER) as terminal:
        at_start = terminal.megabytes()
        for keys in ["]" * 10] * 50 + ["a", "/stale deploy", "\r", "n" * 20]:
            terminal.press(keys)
            time.sleep(0.3)
        terminal.expect("Move")
        terminal.press("?")
        terminal.seen_at()
        peak = terminal.megabytes("VmHWM")
    figures = f"{at_start:.0f} MB at start; peak after 500 sessions, the feed and a search"
    yield amount("Monitor memory on 10,000 sessions", figures, peak, 120, "MB")


def idle(bench):
    with Terminal(our_command(bench.small), MARKER) as terminal:
        time.sleep(12)  # It first reads every session of the last day, which here is all of them.
        before = terminal.cpu_seconds()
        time.sleep(30)
        share = (terminal.cpu_seconds() - before) / 30
    yield amount("Monitor idle, on 1,000 sessions", "over 30 s", share * 100, 2, "% of a core")


def under_load(bench):
    each = _STEPS_A_SECOND * _LOAD_SECONDS // AGENTS
    gap = AGENTS / _STEPS_A_SECOND

    def work(agent):
        for number in range(1, each + 1):
            time.sleep(max(0, started + (number + agent / AGENTS) * gap - time.perf_counter()))
            servers[agent].step(step_arguments(number, f"agent-{agent}"))

    answers = []
    with ExitStack() as stack:
        servers = [stack.enter_context(Server(our_server(bench.small))) for _ in range(AGENTS)]
        for server in servers:
            server.step(step_arguments(1, "warm"))
        terminal = stack.enter_context(Terminal(our_command(bench.small), MARKER))
        time.sleep(1)
        started = time.perf_counter()
        with ThreadPoolExecutor(AGENTS) as pool:
            jobs = [pool.submit(work, agent) for agent in range(AGENTS)]
            while not all(job.done() for job in jobs):
                time.sleep(0.23)
                answers.append(terminal.answer_to("f", "following" if len(answers) % 2 else "paused"))
        elapsed = time.perf_counter() - started
    paths = (
        bench.small.sessions.path(find_session(Machines(LocalMachine(bench.small.root)), f"agent-{agent}"))
        for agent in range(AGENTS)
    )
    stored = sum(len(read_session(path).entries) for path in paths)
    sent = each * AGENTS
    yield amount(
        "20 agents, 200 steps a second: steps lost", f"{stored:,} stored in {elapsed:.0f} s", sent - stored, 0, ""
    )
    figures = f"{len(answers)} presses; median {median(answers) * 1000:.0f} ms"
    yield amount("The same: slowest answer to a key press", figures, max(answers) * 1000, 100, "ms")


def search(bench):
    def seconds(command):
        started = time.perf_counter()
        subprocess.run(command, stdout=subprocess.PIPE, env={"LANG": "C.UTF-8", "PATH": "/usr/bin:/bin"})
        return time.perf_counter() - started

    spool, empty = bench.steps_only, Spool(bench.folder / "empty")
    for label, word in (("a rare word", RARE_WORD), ("a word in every step", MARKER.lower())):
        times = {"ours": [], "grep -ri": []}
        for _ in range(7):
            start_up = seconds(our_command(empty, "search", word))
            times["ours"].append(seconds(our_command(spool, "search", word)) - start_up)
            times["grep -ri"].append(seconds(["grep", "-ri", word, spool.root]))
        yield ratio(f"Search of 100,000 steps, for {label}", times, "ours", "grep -ri", 4)
