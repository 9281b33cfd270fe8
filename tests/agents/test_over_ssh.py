"""The real Claude Code at the far end of a real sshd, and the monitor at this end."""

import os
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.agents.conftest import User
from tests.agents.screen import Tmux
from tests.agents.test_screens import Desk
from tests.sshd import Sshd

pytestmark = pytest.mark.skipif(not shutil.which("tmux"), reason="it needs tmux")


class Laptop(User):
    def __init__(self, home, sshd):
        super().__init__("", home)
        self.sshd, self.tmux = sshd, Tmux(home)

    def wire(self, state):
        (self.sshd.folder / state).touch()
        for other in {"silent", "cut"} - {state}:
            (self.sshd.folder / other).unlink(missing_ok=True)

    def sees(self, words):
        self.tmux.sees("monitor", words)

    def press(self, *keys):
        self.tmux.press("monitor", *keys)

    def begin_to_deny(self, shown, message):
        self.sees("A Deny")
        self.press("A")
        self.sees("esc later")
        assert shown in self.tmux.screen("monitor")
        self.tmux.until(lambda: "enter deny" in self.tmux.screen("monitor") or self.press("n"))
        self.press("C-u", message)
        self.sees(message)


@pytest.fixture
def ends(home, monkeypatch):
    # The path of ssh's control socket must be short.
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as near,
        closing(Sshd(Path(near, "ssh"), home, has_relay=True)) as sshd,
    ):
        monkeypatch.setenv("PATH", f"{sshd.folder}{os.pathsep}{os.environ['PATH']}")
        (home / ".bashrc").write_text("printf 'Welcome back'")
        box, laptop = Desk("claude-code", home), Laptop(Path(near), sshd)
        with closing(box.tmux), closing(laptop.tmux):
            yield box, laptop


def after(name):
    return f"while [ ! -e {name} ]; do sleep 0.1; done"


def thought(number, words, **more):
    arguments = {"thought": words, "thought_number": number, "total_thoughts": 9, "next_thought_needed": True}
    return {"mcp": "sequentialthinking_tools", "arguments": arguments, **more}


def test_a_thought_a_hold_a_reply_and_a_request_over_a_link_that_is_cut(ends):
    box, laptop = ends
    assert "Added box: up" in laptop.thinktui("machine", "add", "box")
    box.start(
        thought(1, "The pool runs dry."),
        {"shell": "echo held", "before": after("hold")},
        thought(2, "Sent as the link goes silent.", before=after("silent")),
        thought(3, "Stored while it is down.", before=after("cut")),
        {"shell": "touch forbidden"},
        {"say": "I have left it."},
    )
    laptop.sees("The pool runs dry.")
    laptop.press("h")
    laptop.sees("will stop at its next call")
    (box.project / "hold").touch()
    laptop.sees("echo held")
    laptop.press("r", "Look at the pool.", "Enter")
    laptop.sees("skipped")
    assert laptop.sshd.logins == 1

    laptop.wire("silent")
    (box.project / "silent").touch()
    laptop.sees("box unreachable")
    assert laptop.thinktui("status") == "⋯1\n"
    laptop.wire("cut")
    (box.project / "cut").touch()
    box.is_asked()
    laptop.wire("up")
    laptop.sees("1 needs you")

    laptop.press("J")
    laptop.sees("Its pane is selected on box")
    assert box.window_in_front == "client"

    laptop.begin_to_deny("touch forbidden", "Too late.")
    laptop.wire("silent")
    laptop.press("Enter")
    laptop.sees("It may have arrived")
    laptop.wire("up")
    laptop.sees("1 needs you")
    laptop.begin_to_deny("touch forbidden", "Leave it.")
    laptop.press("Enter")
    laptop.sees("I have left it.")

    assert (box.last_request().count("Leave it."), box.last_request().count("Too late.")) == (1, 0)
    box.got_once("Look at the pool.")
    assert not (box.project / "forbidden").exists()
    assert [(entry["kind"], entry["thought"], entry.get("state")) for entry in laptop.timeline()[1:]] == [
        ("step", "The pool runs dry.", None),
        ("action", "Bash echo held", "skipped"),
        ("reply", "Look at the pool.", "delivered"),
        ("step", "Sent as the link goes silent.", None),
        ("step", "Stored while it is down.", None),
        ("action", "Bash touch forbidden", "skipped"),
        ("said", "I have left it.", None),
    ]
    laptop.thinktui("machine", "remove", "box")
    laptop.sees("No thoughts yet")
    assert not list(laptop.home.glob(".thinktui/machines/*"))


def test_a_machine_without_thinktui_gets_the_command_that_installs_it(ends):
    box, laptop = ends
    (box.home / ".local/bin/thinktui").unlink()
    with pytest.raises(AssertionError, match=r"it has no thinktui. Run: tar .* \| ssh box .*uv tool install"):
        laptop.thinktui("machine", "add", "box")
