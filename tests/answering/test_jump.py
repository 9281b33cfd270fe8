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


@pytest.fixture
def jump_from(home, shop, spool, monkeypatch):
    """Jumps to an agent whose window has some variables, with a script in place of the terminal's own program."""

    def jump(window, program, script, status):
        (home / program).write_text(f"#!/bin/sh\n{script}")
        (home / program).chmod(0o755)
        monkeypatch.setenv("PATH", f"{home}{os.pathsep}{os.environ['PATH']}")
        ClaudeCode(shop).prompt()
        with in_a_new_terminal() as (pid, terminal):
            [path] = spool.root.glob("conversations/*.json")
            place = {"process": processes.process_name(pid), "window": window}
            path.write_text(json.dumps(json.loads(path.read_text()) | place))
            return terminal, run_here("jump", "last", status=status)

    return jump


def test_a_terminal_whose_command_fails_gives_the_agents_place(jump_from, shop):
    terminal, said = jump_from({"ZELLIJ_PANE_ID": "3"}, "zellij", "echo 'USAGE: zellij action' >&2; exit 2", 1)
    assert terminal in said and str(shop) in said and "USAGE" not in said


@pytest.mark.parametrize(
    ("program", "app"),
    [
        ("iTerm.app", "com.googlecode.iterm2"),
        ("Apple_Terminal", "com.apple.Terminal"),
        ("ghostty", "com.mitchellh.ghostty"),
    ],
)
def test_a_macs_terminal_is_given_the_tty_and_the_folder_as_arguments(jump_from, home, shop, program, app):
    terminal, _ = jump_from({"TERM_PROGRAM": program}, "osascript", 'printf "%s\\0" "$@" > ~/asked; echo found', 0)
    flag, script, *arguments = (home / "asked").read_text().split("\0")[:-1]
    assert (flag, arguments) == ("-e", [terminal, str(shop)])
    assert app in script and terminal not in script


@pytest.mark.parametrize("script", ["echo", "echo 'Not authorized to send Apple events (-1743)' >&2; exit 1"])
def test_a_macs_terminal_that_has_no_such_pane_or_may_not_be_asked_gives_the_agents_place(jump_from, script):
    terminal, said = jump_from({"TERM_PROGRAM": "iTerm.app"}, "osascript", script, 1)
    assert f"iTerm.app, {terminal}" in said
