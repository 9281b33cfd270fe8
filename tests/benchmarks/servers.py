"""The server's rows."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from statistics import median

from tests.benchmarks.processes import Server, our_server
from tests.benchmarks.report import amount, ratio
from tests.benchmarks.workload import step_arguments
from thinktui.core.storage import holds
from thinktui.core.storage.spool import Spool
from thinktui.machines.every import Machines
from thinktui.machines.local import LocalMachine
from thinktui.machines.lookup import find_session


def _commands(bench):
    return {
        "ours": our_server(bench.small),
        "ours, large spool": our_server(bench.large),
        "fastest": bench.peers.fastest,
        "reference": bench.peers.reference,
    }


def start_up(bench):
    ready, answered = {}, {}
    for _ in range(15):
        for name, command in _commands(bench).items():
            with Server(command) as server:
                server.step(step_arguments(1, "start-up"), name)
                answered.setdefault(name, []).append(time.perf_counter() - server.started)
                ready.setdefault(name, []).append(server.ready_after)
    yield ratio("Server: spawn to the `tools/list` reply", ready, "ours", "fastest", 0.5, also="reference")
    yield ratio("Server: spawn to the first call's reply", answered, "ours", "fastest", None, also="reference")
    yield ratio("Spawn to `tools/list`, on 10,000 sessions", ready, "ours, large spool", "ours", 1.5)


def round_trip(bench):
    times = {}
    with ExitStack() as stack:
        servers = {name: stack.enter_context(Server(command)) for name, command in _commands(bench).items()}
        for turn in range(21):
            for name, server in servers.items():
                calls = [step_arguments(number, f"round-trip-{turn}") for number in range(1, 101)]
                seconds = [server.step(call, name) for call in calls]
                times.setdefault(name, []).extend(seconds if turn else ())
    yield ratio("Server: one step, stored, round trip", times, "ours", "fastest", None, also="reference")
    yield ratio("One step, on 10,000 sessions", times, "ours, large spool", "ours", 1.5)


def long_session(bench):
    times = {"into 1,000": [], "into 10": []}
    with Server(our_server(bench.small)) as server:
        for number in range(1, 1001):
            server.step(step_arguments(number, "long"))
        for turn in range(500):
            for number in range(1, 11):
                server.step(step_arguments(number, f"short-{turn}"))
            times["into 10"].append(server.step(step_arguments(11, f"short-{turn}")))
            times["into 1,000"].append(server.step(step_arguments(1001 + turn, "long")))
            server.request(
                "tools/call", {"name": "clear_thinking_history", "arguments": {"session_id": f"short-{turn}"}}
            )
    yield ratio("A step into a session of 1,000, against one of 10", times, "into 1,000", "into 10", 1.2)


def memory(bench):
    spool = Spool(bench.folder / "memory")
    shutil.rmtree(spool.root, ignore_errors=True)
    with Server(our_server(spool)) as server:
        server.step(step_arguments(1, "warm"))
        idle = server.megabytes()
        seconds = [
            server.step(step_arguments(number, f"job-{session}")) for number in range(1, 101) for session in range(500)
        ]
        growth = server.megabytes() - idle
    figures = f"idle {idle:.0f} MB; taken in turn, a step is {median(seconds) * 1000:.2f} ms"
    yield amount("Server memory after 50,000 steps over 500 sessions", figures, growth, 15, "MB over idle")


def release(bench):
    delays = []
    with Server(our_server(bench.small)) as server, ThreadPoolExecutor(1) as pool:
        server.step(step_arguments(1, "held"))
        session_id = find_session(Machines(LocalMachine(bench.small.root)), "held")
        for number in range(2, 42):
            holds.place(bench.small, session_id)
            call = pool.submit(server.step, step_arguments(number, "held"))
            time.sleep(0.05 + number / 1000)
            released_at = time.perf_counter()
            holds.release(bench.small, session_id)
            call.result()
            delays.append(time.perf_counter() - released_at)
    figures = f"{len(delays)} releases; median {median(delays) * 1000:.0f} ms"
    yield amount("Slowest release of a held call", figures, max(delays) * 1000, 250, "ms")
