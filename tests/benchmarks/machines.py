"""The rows for other machines, through a real sshd on loopback."""

import os
import random
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from tests.benchmarks.processes import ENVIRONMENT, SCRIPTS, Server, Terminal, our_server
from tests.benchmarks.report import ratio
from tests.benchmarks.workload import MARKER, make_spool, step_arguments, unique_word
from tests.sshd import Sshd
from thinktui.core.storage.spool import Spool
from thinktui.machines.mirror import Mirror

_COMMAND = str(SCRIPTS / "thinktui")
_MACHINES = 5


class _Home:
    def __init__(self, folder, sshd):
        self.spool = Spool(folder / ".thinktui")
        self.variables = {"HOME": str(folder), "PATH": f"{sshd.folder}{os.pathsep}{ENVIRONMENT['PATH']}"}
        self._names = []

    def run(self, *words):
        started = time.perf_counter()
        subprocess.run([_COMMAND, *words], env=ENVIRONMENT | self.variables, capture_output=True, check=True)
        return time.perf_counter() - started

    def add(self, name):
        self._names.append(name)
        self.run("machine", "add", name)
        while not Mirror(self.spool, name).state().is_whole:
            self.run("machine", "ls")

    def monitor(self, first_word):
        return Terminal([_COMMAND], first_word, **self.variables)

    def close(self):
        for name in self._names:
            self.run("machine", "remove", name)


@contextmanager
def _two_homes(far_home):
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as folder,
        closing(Sshd(Path(folder, "ssh"), far_home)) as sshd,
        closing(_Home(Path(folder, "linked"), sshd)) as linked,
    ):
        yield _Home(Path(folder, "alone"), sshd), linked


def call_to_screen(bench):
    far_home, times, pauses = bench.folder / "one-far", {}, random.Random(1)
    with _two_homes(far_home) as (alone, linked), ExitStack() as stack:
        spools = {"local": alone.spool, "remote": Spool(far_home / ".thinktui")}
        servers = {name: stack.enter_context(Server(our_server(spool))) for name, spool in spools.items()}
        for server in servers.values():
            server.step(step_arguments(1, "watched"))
        linked.add("box")
        homes = {"local": alone, "remote": linked}
        terminals = {name: stack.enter_context(home.monitor(MARKER)) for name, home in homes.items()}
        time.sleep(2)
        for number in range(2, 82):
            for name, terminal in terminals.items():
                time.sleep(pauses.uniform(0.1, 0.2))
                terminal.expect(word := unique_word())
                servers[name].step(step_arguments(number, "watched", word))
                times.setdefault(name, []).append(terminal.seen_at() - servers[name].sent_at)
    yield ratio("A remote call to the screen", times, "remote", "local", 1.5)


def first_paint(bench):
    """The five names lead to one sshd, and so to one spool of 1,000 sessions."""
    far_home = bench.folder / "five-far"
    make_spool(far_home / ".thinktui", 1000, activity=True)
    with _two_homes(far_home) as (alone, linked):
        for home in (alone, linked):
            shutil.copytree(bench.small.root, home.spool.root)
        for number in range(_MACHINES):
            linked.add(f"box{number}")
        paints, statuses = {}, {}
        for _ in range(15):
            for name, home in {"none": alone, "five machines": linked}.items():
                statuses.setdefault(name, []).append(home.run("status"))
                with home.monitor(MARKER) as terminal:
                    paints.setdefault(name, []).append(terminal.painted_after)
    yield ratio("First paint, with five machines of 1,000 sessions", paints, "five machines", "none", 1.3)
    yield ratio("The same: `status`", statuses, "five machines", "none", None)
