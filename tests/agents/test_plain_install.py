"""The README's first steps, in the real clients, with their usual permission checks for our tools."""

import pytest

from tests.support import STEPS, step

REPLY = "Look at the retry wrapper first."


def test_a_thought_is_stored_and_a_reply_reaches_the_model_once(user):
    user.thinktui("install", user.client)
    run = user.ask_agent(
        {"mcp": "think", "arguments": {"thought": "Orders fail under load."}},
        {"mcp": STEPS, "arguments": step(1, "Check the pool.", 2), "before": f"thinktui reply default '{REPLY}'"},
        {"mcp": STEPS, "arguments": step(2, "It is the wrapper.", 2)},
        {"say": "Found it."},
    )
    assert [(entry["kind"], entry["thought"]) for entry in user.timeline()] == [
        ("think", "Orders fail under load."),
        ("reply", REPLY),
        ("step", "Check the pool."),
        ("step", "It is the wrapper."),
    ]
    assert run.mentions(REPLY) == [0, 0, 1, 1]
    user.thinktui("doctor")


@pytest.mark.parametrize("user", ["copilot"], indirect=True)
def test_the_hook_that_allows_our_tools_allows_no_other(user):
    user.thinktui("install", user.client)
    run = user.ask_agent(
        {"mcp": "think", "arguments": {"thought": "Kept."}}, {"mcp": "clear_thinking_history"}, {"say": "Done."}
    )
    assert run.mentions("Permission denied") == [0, 0, 1]
    assert [entry["thought"] for entry in user.timeline()] == ["Kept."]
