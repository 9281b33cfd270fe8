"""The jump looks afresh each time, and where it fails it says where the agent is."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.hooks.support import ClaudeCode
from tests.support import run_here
from thinktui.core import processes

pytestmark = pytest.mark.skipif(os.name != "posix", reason="it needs terminals")


@contextmanager
def in_a_new_terminal():
    outer, inner = os.openpty()
    command = [sys.executable, "-c", "import os; os.login_tty(0); print(flush=True); input()"]
    with subprocess.Popen(command, stdin=inner) as process:
        os.read(outer, 1)
        try:
            yield process.pid, os.ttyname(inner)
        finally:
            process.kill()
    os.close(outer)
    os.close(inner)


def test_a_terminal_that_was_opened_after_the_first_look_is_found():
    with in_a_new_terminal() as (first, _):
        assert processes.terminal_of(first)
        with in_a_new_terminal() as (second, terminal):
            assert processes.terminal_of(second) == terminal


def test_a_terminal_whose_command_fails_gives_the_agents_place(home, shop, spool, monkeypatch):
    (home / "zellij").write_text("#!/bin/sh\necho 'USAGE: zellij action' >&2; exit 2")
    (home / "zellij").chmod(0o755)
    monkeypatch.setenv("PATH", f"{home}{os.pathsep}{os.environ['PATH']}")
    ClaudeCode(shop).prompt()
    with in_a_new_terminal() as (pid, terminal):
        [path] = spool.root.glob("conversations/*.json")
        place = {"process": processes.process_name(pid), "window": {"ZELLIJ_PANE_ID": "3"}}
        path.write_text(json.dumps(json.loads(path.read_text()) | place))
        said = run_here("jump", "last", status=1)
    assert terminal in said and str(shop) in said and "USAGE" not in said
