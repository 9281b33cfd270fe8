"""A large sync, which runs in several processes."""

import signal
import subprocess
import sys

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import COMMAND, DEADLINE, run, stored, until
from tests.transcripts import ClaudeCodeFile
from thinktui.core.model import masking

_CONVERSATIONS, _CALLS = 24, 40


@pytest.mark.skipif(sys.platform == "win32", reason="it needs signals")
@pytest.mark.parametrize("blow", ["Ctrl+C", "kill", "kill a worker"])
def test_a_sync_that_is_stopped_loses_and_doubles_nothing_and_leaves_no_worker(shop, spool, blow):
    files = [ClaudeCodeFile(shop, f"c{number}", days_ago=1) for number in range(_CONVERSATIONS)]
    for saved in files:
        saved.prompt("Fix it.")
        for _ in range(_CALLS):
            saved.run("make", "a plain line of its output\n" * 400)
    sync = psutil.Popen([COMMAND, "sync"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    until(lambda: spool.sessions.ids())
    workers = sync.children()
    victim = workers[0] if blow == "kill a worker" else sync
    victim.send_signal(signal.SIGINT if blow == "Ctrl+C" else signal.SIGKILL)
    assert b"Traceback" not in sync.communicate(timeout=DEADLINE)[1]
    until(lambda: not any(worker.is_running() and worker.status() != "zombie" for worker in workers))
    assert ("nothing new" in run("sync")) == (blow == "kill a worker")
    assert [len(stored(spool, saved.file_id).entries) for saved in files] == [1 + _CALLS] * _CONVERSATIONS


_PIECES = [
    "API_KEY",
    "token",
    " = ",
    '"',
    "Zq8vN3kLp0Xw7RtY4m",
    "sk-",
    "Bearer ",
    "\n",
    ".env:",
    "X=",
    "İ",
    "\ud800",
    "://u:",
    "@h",
]


@given(st.lists(st.sampled_from(_PIECES), max_size=12).map("".join))
def test_the_native_matcher_masks_what_the_hooks_do(text):
    masking._native_matchers.clear()
    plain = masking.mask(text)
    masking.use_a_native_matcher()
    assert masking.mask(text) == plain
