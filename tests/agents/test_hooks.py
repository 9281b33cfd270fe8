"""`install --hooks`, in the real clients."""

from concurrent.futures import ThreadPoolExecutor, wait
from itertools import product

import pytest

from tests.agents.packages import CLIENTS
from tests.agents.runner import PROMPT
from tests.support import STEPS, step
from thinktui.clients.installable import client_named
from thinktui.core.model.our_tools import SERVER_TOOL
from thinktui.core.storage import holds

REPLY = "Look at the retry wrapper first"
SEND_REPLY = f"thinktui reply default '{REPLY}'"


@pytest.fixture(autouse=True)
def hooks(user, spool):
    user.thinktui("install", user.client, "--hooks")
    yield
    assert not spool.hook_log.exists(), spool.hook_log.read_text()


def outline(timeline):
    return [(entry["kind"], entry.get("state", entry["thought"])) for entry in timeline]


served = pytest.mark.parametrize("user", ["claude-code", "codex"], indirect=True)


@pytest.mark.parametrize(
    ("user", "way"),
    [
        *((client, "as installed") for client in CLIENTS),
        *product(("claude-code", "codex"), ("by command", "server down")),
    ],
    indirect=["user"],
)
def test_an_agent_that_never_calls_our_tools_has_a_timeline(user, way):
    if way == "by command":
        user.thinktui("install", user.client, "--hooks", "--hooks-by", "command")
    elif way == "server down":
        file = client_named(user.client).file
        file.write_text(file.read_text().replace("/thinktui-server", "/removed/thinktui-server"))
    user.ask_agent(
        {"thinking": "Start from the files.", "shell": "expr 40 + 2"},
        {"shell": "ls no-such-file"},
        {"say": "The project is empty."},
    )
    timeline = user.timeline()
    assert outline(timeline) == [
        ("prompt", PROMPT),
        ("summary", "Start from the files."),
        ("action", "ok"),
        ("action", "failed"),
        ("said", "The project is empty."),
    ]
    action = timeline[2]
    assert ("40 + 2" in action["input"], "42" in action["output"], action["duration_ms"] >= 0) == (True, True, True)
    assert [session["status"] for session in user.records("ls")] == ["done"]
    if way != "server down":
        user.thinktui("doctor")


@served
def test_a_model_is_not_offered_the_hooks_tool_and_cannot_call_it(user):
    forged = {"hook_event_name": "PreToolUse", "session_id": "forged", "tool_name": "Bash", "tool_use_id": "1"}
    run = user.ask_agent({"shell": "true"}, {"mcp": SERVER_TOOL, "arguments": forged}, {"say": "Done."})
    assert run.mentions(SERVER_TOOL)[:2] == [0, 0]
    assert len(user.records("ls")) == 1


def test_thoughts_and_actions_share_one_session(user):
    plan = [{"tool_name": "shell", "confidence": 0.9, "rationale": "It lists the files"}]
    user.ask_agent(
        {"mcp": STEPS, "arguments": step(1, "List the files.", 2, recommended_tools=plan)},
        {"shell": "ls"},
        {"mcp": STEPS, "arguments": step(2, "There are none.", 2)},
        {"say": "The project is empty."},
    )
    timeline = user.timeline()
    assert outline(timeline) == [
        ("prompt", PROMPT),
        ("step", "List the files."),
        ("action", "ok"),
        ("step", "There are none."),
        ("said", "The project is empty."),
    ]
    assert timeline[2]["recommended"] is True


def test_a_reply_is_delivered_once_with_a_shell_call(user):
    run = user.ask_agent(
        {"shell": "echo one"},
        {"shell": "touch two", "before": SEND_REPLY},
        {"mcp": "think", "arguments": {"thought": "The wrapper, then."}},
        {"say": "Done."},
    )
    assert run.mentions(REPLY) == [0, 0, 1, 1]
    assert (user.project / "two").exists()


def test_a_reply_at_the_end_of_a_turn_makes_it_go_on_once(user):
    script = [{"shell": "echo one"}, {"say": "Done.", "before": SEND_REPLY}]
    if user.client == "opencode":  # `opencode run` ends with the turn, so the reply has to stay queued.
        assert user.ask_agent(*script).mentions(REPLY) == [0, 0]
        assert REPLY in user.thinktui("withdraw", "default")
    else:
        assert user.ask_agent(*script, {"say": "I will."}).mentions(REPLY) == [0, 0, 1]
    assert [entry["thought"] for entry in user.timeline() if entry["kind"] == "prompt"] == [PROMPT]


def test_a_reply_stops_a_held_command(user, spool):
    script = [{"shell": "echo one"}, {"shell": "touch two", "before": "thinktui hold default"}, {"say": "Stopped."}]
    with ThreadPoolExecutor() as pool:
        agent = pool.submit(user.ask_agent, *script)
        while not (held := [hold.call for hold in holds.all_current(spool).values() if hold.call]):
            assert not wait([agent], timeout=0.05).done, f"no call was held: {agent.result().output}"
        user.thinktui("reply", "default", REPLY)
        run = agent.result()
    assert "touch two" in held[0]
    assert not (user.project / "two").exists()
    assert run.mentions(REPLY) == [0, 0, 1]
    assert [entry["state"] for entry in user.timeline() if entry["kind"] == "action"] == ["ok", "skipped"]


def test_the_agent_goes_on_when_the_hook_command_has_been_removed(user):
    user.thinktui("install", user.client, "--hooks", "--hooks-by", "command")
    file = client_named(user.client).hooks.path
    file.write_text(file.read_text().replace("/thinktui-hook", "/removed/thinktui-hook"))
    user.ask_agent({"shell": "touch one"}, {"say": "Done."})
    assert ((user.project / "one").exists(), user.records("ls")) == (True, [])
