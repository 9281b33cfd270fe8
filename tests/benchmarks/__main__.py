"""`make bench`, or `python -m tests.benchmarks [PART ...]` for some of the parts."""

import os
import platform
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

from tests.benchmarks import monitors, servers
from tests.benchmarks.peers import Peers
from tests.benchmarks.report import HEADING
from tests.benchmarks.workload import make_log, make_spool

# Those that only read the spools come first.
PARTS = {
    "first-paint": monitors.first_paint,
    "search": monitors.search,
    "idle": monitors.idle,
    "monitor-memory": monitors.memory,
    "call-to-screen": monitors.call_to_screen,
    "start-up": servers.start_up,
    "round-trip": servers.round_trip,
    "long-session": servers.long_session,
    "server-memory": servers.memory,
    "release": servers.release,
    "load": monitors.under_load,
}


def main():
    names = sys.argv[1:] or list(PARTS)
    if unknown := set(names) - set(PARTS):
        sys.exit(f"unknown part {min(unknown)}; choose from {', '.join(PARTS)}")
    scratch = Path(__file__).parents[2] / ".scratch"
    peers, folder = Peers(scratch / "peers"), scratch / "bench"
    try:
        small, large = make_spool(folder / "small", 1000), make_spool(folder / "large", 10_000)
        log = make_log(small, folder / "small.jsonl")
        os.sync()
        bench = SimpleNamespace(folder=folder, peers=peers, small=small, large=large, log=log)
        print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
        print(HEADING)
        for name in names:
            for row in PARTS[name](bench):
                print(row, flush=True)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


main()
