"""`thinktui sync`, on what the real clients save."""

import pytest

from tests.agents.conftest import User
from tests.agents.runner import PROMPT, run_agent
from thinktui.clients import with_history

SCRIPT = (
    {"thinking": "Start from the files.", "say": "Looking.", "shell": "expr 40 + 2"},
    {"shell": "ls no-such-file"},
    {"shell": "expr 40 + 2"},
    {"subagent": "Count the files."},
    {"shell": "echo counted"},
    {"say": "There are none."},
    {"say": "The project is empty."},
)


@pytest.fixture(params=list(with_history()))
def user(request, home):
    return User(request.param, home)


def ask(user, script, **options):
    run = run_agent(user.client, script, home=user.home, project=user.project, **options)
    assert run.exit == 0, run.output


def outline(timeline):
    """Less the calls that start and await a sub-agent, which differ between the clients."""
    shown = (entry for entry in timeline if entry.get("category", "shell") == "shell")
    return [(entry.get("input", entry["thought"]), entry.get("state"), "agent" in entry) for entry in shown]


@pytest.mark.parametrize("source", ["history", "both", "both, live"])
def test_a_conversation_shows_once_with_no_install_and_with_hooks(user, source):
    has_hooks, script = source != "history", list(SCRIPT)
    if has_hooks:
        user.thinktui("install", user.client, "--hooks")
    expected = [
        (PROMPT, None, False),
        ("Start from the files.", None, False),
        ("Looking.", None, False),
        ("expr 40 + 2", "ok", False),
        ("ls no-such-file", "failed", False),
        ("expr 40 + 2", "ok", False),
        ("echo counted", "ok", True),
        ("There are none.", None, True),
        ("The project is empty.", None, False),
    ]
    if user.client in ("gemini", "pi"):  # pi has no sub-agents, and Gemini CLI's end with a tool of their own.
        del script[3:6], expected[6:8]
    if source == "both, live":
        script = [answer | {"before": "thinktui sync"} for answer in script]
    ask(user, script)
    assert len(user.records("ls")) == has_hooks
    for _ in range(2):
        user.thinktui("sync")
    assert outline(user.timeline()) == expected
    assert [session["status"] for session in user.records("ls")] == ["done"]
    assert "are understood" in user.thinktui("doctor")
    assert ("▾ sub-agent  " in user.thinktui("show", "last")) == (len(script) == len(SCRIPT))


@pytest.mark.parametrize("user", ["claude-code", "codex", "copilot"], indirect=True)
def test_thoughts_of_a_plain_install_show_once_in_their_conversation(user):
    user.thinktui("install", user.client)
    ask(user, [{"shell": "ls"}, {"mcp": "think", "arguments": {"thought": "Empty."}}, {"say": "Done."}])
    user.thinktui("sync")
    assert [entry["kind"] for entry in user.timeline()] == ["prompt", "action", "think", "said"]


@pytest.mark.parametrize("user", ["claude-code", "codex"], indirect=True)
def test_a_fork_adds_nothing_twice(user):
    ask(user, [{"shell": "ls"}, {"say": "Done."}])
    parent = next(user.home.glob(".c*/**/*-*-*.jsonl")).stem[-36:]
    flags = ["fork", parent] if user.client == "codex" else ["--resume", parent, "--fork-session"]
    ask(user, [{"say": "Forked."}], prompt="Again.", flags=flags)
    user.thinktui("sync")
    sessions = [[entry["thought"] for entry in user.records("show", row["id"])] for row in user.records("ls")]
    assert sessions == [["Again.", "Forked."], [PROMPT, "Bash ls", "Done."]]
