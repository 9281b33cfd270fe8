import shlex
import sys
from pathlib import Path

import pytest

from tests.support import COMMAND, Agent, run_here, run_json, until
from thinktui.core.storage.spool import Spool
from thinktui.machines.every import Machines
from thinktui.machines.link.remote import RemoteMachine
from thinktui.machines.local import LocalMachine


class Far:
    """Another machine: a spool of its own, behind the real `thinktui link` and a relay."""

    def __init__(self, name, folder, near):
        self.name, self.folder, self.spool = name, folder, Spool(folder / "spool")
        self.spool.create()
        self.agent, self.env = Agent(self.spool), {"THINKTUI_SPOOL": str(self.spool.root)}
        self.machine = RemoteMachine(near, name, ())
        self.mirror, self._near = self.machine.mirror, near

    def add(self, *program):
        relay = [sys.executable, str(Path(__file__).with_name("relay.py")), str(self.folder)]
        words = [*relay, *(program or [COMMAND]), "--spool", str(self.spool.root)]
        return run_here("machine", "add", self.name, "--command", shlex.join(words))

    def wire(self, state):
        """`silent`, `deaf`, `cut` or `up`."""
        for name in ("silent", "deaf", "cut"):
            (self.folder / name).unlink(missing_ok=True)
        (self.folder / state).touch()

    def logged(self, name):
        return (self.folder / name).read_bytes()

    def rows(self):
        return [row for row in run_json("ls") if row["machine"] == self.name]

    def until_copied(self):
        def contents(folder):
            return {path.name: path.read_bytes() for path in folder.directory.iterdir()}

        def is_copied():
            Machines(LocalMachine(self._near.root)).keep_linked()
            pairs = (self.spool.sessions, self.mirror.sessions), (self.spool.trash, self.mirror.trash)
            try:
                return all(contents(there) == contents(here) for there, here in pairs)
            except FileNotFoundError:
                return False

        until(is_copied)


@pytest.fixture
def make_far(tmp_path, spool):
    made = []

    def make(name):
        made.append(Far(name, tmp_path / name, spool))
        return made[-1]

    yield make
    for far in made:
        far.wire("cut")
        far.machine.stop()


@pytest.fixture
def far(make_far):
    return make_far("box")
