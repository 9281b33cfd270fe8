"""`make bench`, or `python -m tests.benchmarks [PART ...]` for some of the parts."""

import os
import platform
import shutil
import sys
from functools import cached_property
from pathlib import Path

from tests.benchmarks import extremes, hooks, looks, machines, monitors, month, servers, syncing
from tests.benchmarks.peers import Peers
from tests.benchmarks.report import HEADING
from tests.benchmarks.workload import make_log, make_spool

# Those that only read the spools come first.
PARTS = {
    "hooks": hooks.cost,
    "looks": looks.cost,
    "first-sync": syncing.first_sync,
    "month": month.commands,
    "month-paint": month.first_paint,
    "line-to-screen": month.to_screen,
    "large-diff": month.large_diff,
    "month-idle": month.idle,
    "first-paint": monitors.first_paint,
    "remote-paint": machines.first_paint,
    "remote-call": machines.call_to_screen,
    "search": monitors.search,
    "idle": monitors.idle,
    "monitor-memory": monitors.memory,
    "call-to-screen": monitors.call_to_screen,
    "long-chain": extremes.long_session,
    "largest-thought": extremes.largest_thought,
    "long-day": extremes.long_day,
    "start-up": servers.start_up,
    "round-trip": servers.round_trip,
    "long-session": servers.long_session,
    "server-memory": servers.memory,
    "release": servers.release,
    "load": monitors.under_load,
}


class Bench:
    """What the parts share. Each is made when a part first asks for it."""

    def __init__(self, scratch):
        self.scratch, self.folder = scratch, scratch / "bench"

    @cached_property
    def peers(self):
        return Peers(self.scratch / "peers")

    @cached_property
    def small(self):
        return self._spool("small", 1000, activity=True)

    @cached_property
    def large(self):
        return self._spool("large", 10_000, activity=True)

    @cached_property
    def steps_only(self):
        return self._spool("steps-only", 1000, activity=False)

    @cached_property
    def month(self):
        return month.make_month(self.folder / "month")

    @cached_property
    def log(self):
        return make_log(self.small, self.folder / "small.jsonl")

    def _spool(self, name, sessions, activity):
        spool = make_spool(self.folder / name, sessions, activity=activity)
        os.sync()
        return spool


def main():
    names = sys.argv[1:] or list(PARTS)
    if unknown := set(names) - set(PARTS):
        sys.exit(f"unknown part {min(unknown)}; choose from {', '.join(PARTS)}")
    bench = Bench(Path(__file__).parents[2] / ".scratch")
    try:
        print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
        print(HEADING)
        for name in names:
            for row in PARTS[name](bench):
                print(row, flush=True)
    finally:
        shutil.rmtree(bench.folder, ignore_errors=True)


main()
