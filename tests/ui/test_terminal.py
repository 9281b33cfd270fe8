"""What only a real terminal shows: the bytes of a key, the title, the bell, and the user's editor."""

import os
import re
import select
import shlex
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest
from rich.color import Color

from tests.activity import ActiveAgent
from tests.hooks.support import ClaudeCode
from tests.support import COMMAND, DEADLINE, thoughts, until
from thinktui.core.storage import holds
from thinktui.machines.monitor_files import Drafts
from thinktui.ui.terminal import notice_sequence

pty = pytest.importorskip("pty", reason="needs a POSIX terminal")


class Terminal:
    def __init__(self, descriptor):
        self._descriptor, self.output = descriptor, b""

    def send(self, data):
        os.write(self._descriptor, data)

    def read(self):
        with suppress(OSError):
            while select.select([self._descriptor], [], [], 0)[0] and (data := os.read(self._descriptor, 65536)):
                self.output += data
        return self.output

    def shows(self, data):
        until(lambda: data in self.read())


@contextmanager
def monitor_in_terminal(ended_by=0, **environment):
    ours, theirs = pty.openpty()
    usual = {name: value for name, value in os.environ.items() if name not in ("TMUX", "VTE_VERSION", "VISUAL")}
    usual |= {"TERM": "xterm-256color", "COLUMNS": "100", "LINES": "30"}
    process = subprocess.Popen([COMMAND], stdin=theirs, stdout=theirs, stderr=theirs, env=usual | environment)
    os.close(theirs)
    terminal = Terminal(ours)
    try:
        terminal.shows(b"following")
        yield terminal
        process.send_signal(ended_by) if ended_by else terminal.send(b"q")
        until(lambda: terminal.read() and process.poll() is not None)
        assert process.wait(DEADLINE) == -ended_by, terminal.read()[-2000:]
    finally:
        process.kill()
        process.wait()
        os.close(ours)


def test_alt_enter_breaks_the_line_and_the_editor_gets_the_draft(agent, spool):
    agent.step(1)
    code = "import sys; open(sys.argv[1], 'a', encoding='utf-8').write('édité\\n'); print('edited')"
    with monitor_in_terminal(EDITOR=shlex.join([sys.executable, "-c", code])) as terminal:
        terminal.send(b"rone\x1b\rclear\x07")
        terminal.shows("édité".encode())
        terminal.send(b"\r")
        terminal.shows(b"queued")
    assert thoughts(spool) == ["thought 1", "one\nclear\nédité"]


def test_an_editor_that_fails_leaves_the_draft(agent, spool):
    agent.step(1)
    with monitor_in_terminal(EDITOR="false") as terminal:
        terminal.send(b"rmy words\x07")
        terminal.shows(b"The draft is as it was")
        terminal.send(b"\r")
        terminal.shows(b"queued")
    assert thoughts(spool)[-1] == "my words"


def test_closing_the_window_keeps_the_draft_and_releases_the_hold(agent, spool):
    agent.step(1)
    with monitor_in_terminal(ended_by=signal.SIGHUP) as terminal:
        terminal.send(b"hr\x1b[200~half a sentence\x1b[201~")
        terminal.shows(b"sentence")
        [file_id] = holds.all_current(spool)
    assert (holds.all_current(spool), Drafts(spool).get(file_id)) == ({}, "half a sentence")


@pytest.mark.parametrize("bell", [True, False])
def test_a_need_sets_the_title_rings_once_and_posts_a_harmless_notice(spool, bell):
    ActiveAgent(spool, "earlier").start("make", state="asking")
    spool.config.write_text(f"[alerts]\nbell = {str(bell).lower()}\n")
    with monitor_in_terminal() as terminal:
        terminal.shows("\x1b]2;1 needs you · thinktui\a".encode())
        ActiveAgent(spool).start("x\a\x1b]2;forged\x9c", state="asking")
        terminal.shows("\x1b]2;2 need you · thinktui\a".encode())
        terminal.shows(b"\x1b]9;thinktui: job: asks to run x\\x07\\x1b]2,forged\\x9c\a")
    output = terminal.output
    assert (output.count(b"\x1b]9;"), b"\x1b]2;forged" in output, b"\x1b[23;2t" in output) == (1, False, True)
    # Each command to the terminal ends in the bell's byte too.
    assert output.count(b"\a") - output.count(b"\x1b]") == bell


def test_a_notice_takes_the_form_that_the_terminal_knows():
    assert notice_sequence("hi", {"TERM": "foot"}) == "\x1b]777;notify;thinktui;hi\a"
    assert notice_sequence("hi", {"TMUX": "/tmp/x"}) == "\x1bPtmux;\x1b\x1b]9;thinktui: hi\a\x1b\\"


@pytest.mark.parametrize(("variables", "code"), [({"KONSOLE_VERSION": "1"}, 777), ({"TERM_PROGRAM": "vscode"}, 99)])
def test_a_notice_is_in_the_terminals_own_form(variables, code):
    assert notice_sequence("done", variables).startswith(f"\x1b]{code};")


@pytest.mark.parametrize("theme", ["thinktui-dark", "thinktui-light", "nord"])
def test_what_is_added_and_what_is_removed_differ_in_256_colours(theme, spool, shop):
    (agent := ClaudeCode(shop)).prompt()
    agent.run({"file_path": "a.py", "old_string": "size = small + 1", "new_string": "size = large + 1"}, tool="Edit")
    spool.config.write_text(f'theme = "{theme}"\n')
    with monitor_in_terminal(COLORTERM="") as terminal:
        terminal.send(b"d")
        terminal.shows(b"large")
        terminal.shows(b"small")
    colours = [int(re.findall(rb"48;5;(\d+)[\d;]*m" + word, terminal.output)[-1]) for word in (b"small", b"large")]
    removed, added = (Color.from_ansi(colour).get_truecolor() for colour in colours)
    assert removed.red > removed.green and added.green > added.red
