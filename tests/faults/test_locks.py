import os
import subprocess
import sys

import pytest

from tests.support import DEADLINE, thoughts
from thinktui.core.model.errors import SpoolBusy
from thinktui.core.storage.writer import Writer

FORKS_WHILE_LOCKED = """
import os, sys, threading
from thinktui.core.storage.spool import Spool

held, forked = threading.Event(), threading.Event()

def write():
    with Spool().locked():
        held.set()
        forked.wait()

thread = threading.Thread(target=write)
thread.start()
held.wait()
if os.fork() == 0:
    print("forked", flush=True)
    sys.stdin.read()
    os._exit(0)
os.read(int(sys.argv[1]), 1)
forked.set()
thread.join()
"""


@pytest.mark.parametrize("seconds", [0, 0.05])
def test_a_caller_chooses_how_long_to_wait_for_the_lock(spool, seconds):
    with spool.locked():
        with pytest.raises(SpoolBusy), spool.locked(seconds=seconds):
            pytest.fail("the lock was had twice")
        with pytest.raises(SpoolBusy), Writer(spool).open("job", seconds=seconds):
            pytest.fail("the lock was had twice")
    with Writer(spool).open("job", seconds=seconds) as session:
        assert session.shape.next_seq == 1


@pytest.mark.skipif(sys.platform == "win32", reason="forks")
@pytest.mark.parametrize("parent_is_killed", [False, True])
def test_a_forked_child_neither_frees_nor_keeps_the_lock(agent, spool, parent_is_killed):
    pipe = subprocess.PIPE
    wait, go_on = os.pipe()
    command = [sys.executable, "-c", FORKS_WHILE_LOCKED, str(wait)]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, pass_fds=[wait]) as parent, open(go_on, "wb") as signal:
        os.close(wait)
        assert parent.stdout.readline() == b"forked\n"
        with pytest.raises(SpoolBusy), spool.locked(seconds=0):
            pytest.fail("the child freed its parent's lock")
        parent.kill() if parent_is_killed else signal.close()
        parent.wait(DEADLINE)
        agent.step(1, "stored while the child lives")
    assert thoughts(spool) == ["stored while the child lives"]
