"""Replies and holds, through the hooks."""

import sys
from datetime import UTC, datetime, timedelta

import pytest

from tests.hooks.support import ClaudeCode, Codex, Gemini, Opencode, actions, answer_of, listed, outline, timeline
from tests.support import run_here, until
from thinktui.core.recording import talkback
from thinktui.core.storage import holds

MESSAGE = "Look at the retry wrapper first."


def held_call(client, spool, command="rm -r build"):
    run_here("hold", "last")
    hook = client.begin(client.before_event, **client.call(command))
    assert until(lambda: holds.current(spool, client.file_id).call) == f"{client.shell} {command}"
    return hook


def test_a_reply_arrives_once_with_any_tool_call(client):
    client.prompt()
    run_here("reply", "last", MESSAGE)
    answers = [*client.run("ls"), *client.run("pwd"), client.stop()]
    assert str(answers).count(MESSAGE) == str(answers[:2]).count("Message from the user watching in thinktui") == 1
    assert not any(map(client.is_stopped, answers))
    assert [entry["state"] for entry in timeline() if entry["kind"] == "reply"] == ["delivered"]


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, Gemini])
def test_a_reply_makes_the_turn_go_on_once(kind, shop):
    client = kind(shop)
    client.prompt()
    run_here("reply", "last", MESSAGE)
    assert MESSAGE in str(client.stop()) and listed()[0]["status"] == "live"
    assert MESSAGE not in str(client.stop("Now done.")) and listed()[0]["status"] == "done"


def test_a_reply_after_the_turn_arrives_with_the_next_prompt(client):
    client.prompt()
    client.stop()
    run_here("reply", "last", MESSAGE)
    assert MESSAGE in str(client.prompt("Go on."))


def test_a_reply_that_gemini_sends_back_is_not_shown_as_a_prompt(shop):
    gemini = Gemini(shop)
    gemini.prompt()
    run_here("reply", "last", MESSAGE)
    gemini.prompt(gemini.stop()["reason"])
    assert [kind for kind, _ in outline()] == ["prompt", "reply", "said"]


def test_a_reply_goes_to_the_agent_that_it_answers(claude):
    claude.prompt()
    run_here("reply", "last", "For the parent.")
    assert "For the" not in str(claude.run("ls", agent_id="a1"))
    run_here("reply", "last", "For the helper.")
    assert "For the helper" not in str(answers := claude.run("pwd")) and "For the parent" in str(answers)
    assert "For the helper" in str(claude.run("ls", agent_id="a1"))


def test_a_reply_to_a_sub_agent_that_has_ended_goes_to_its_parent(claude):
    claude.prompt()
    claude.run("ls", agent_id="a1")
    run_here("reply", "last", MESSAGE)
    claude.send("SubagentStop", agent_id="a1", agent_type="general")
    assert MESSAGE in str(claude.run("pwd"))


def test_a_reply_skips_the_held_call(client, spool):
    client.prompt()
    hook = held_call(client, spool)
    assert listed()[0]["status"] == "held"
    run_here("reply", "last", MESSAGE)
    answer = answer_of(hook)
    assert client.is_stopped(answer) and f"about your {client.shell} call:\\n{MESSAGE}" in str(answer)
    assert (actions()[0]["state"], listed()[0]["status"]) == ("skipped", "live")
    assert MESSAGE not in str(client.run("ls"))


def test_a_released_call_goes_on_to_the_usual_permission_check(client, spool):
    client.prompt()
    hook = held_call(client, spool)
    holds.release(spool, client.file_id)
    assert answer_of(hook) == {}


def test_a_hold_runs_out(shop):
    claude = ClaudeCode(shop, env={"THINKTUI_HOLD_SECONDS": "0.2"})
    claude.prompt()
    run_here("hold", "last")
    assert claude.before(claude.call("ls")) == {}
    assert listed()[0]["status"] == "live"


def test_a_reply_from_before_the_hold_skips_nothing(claude, spool):
    claude.prompt()
    run_here("reply", "last", MESSAGE)
    hook = held_call(claude, spool)
    holds.release(spool, claude.file_id)
    answer = answer_of(hook)
    assert MESSAGE in str(answer) and not claude.is_stopped(answer)


def test_a_parallel_call_waits_and_is_skipped_with_the_held_one(claude, spool):
    claude.prompt()
    first = held_call(claude, spool)
    second = claude.begin("PreToolUse", **claude.call("ls"))
    until(lambda: len(actions()) == 2)
    assert second.poll() is None
    talkback.send_reply(spool, claude.file_id, MESSAGE)
    answers = [answer_of(first), answer_of(second)]
    assert all(map(claude.is_stopped, answers)) and str(answers).count(MESSAGE) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch")
def test_esc_during_a_hold_ends_the_hold_and_the_turn(claude, spool):
    claude.prompt()
    hook = held_call(claude, spool)
    hook.terminate()
    assert answer_of(hook) == {}
    assert (actions()[0]["state"], listed()[0]["status"]) == ("skipped", "done")


def test_a_reply_skips_the_held_call_whatever_the_clock_says(claude, spool, monkeypatch):
    claude.prompt()
    hook = held_call(claude, spool)
    envelope, an_hour_ago = talkback.envelope, datetime.now(UTC) - timedelta(hours=1)
    monkeypatch.setattr(talkback, "envelope", lambda *values: envelope(*values) | {"created_at": an_hour_ago})
    talkback.send_reply(spool, claude.file_id, MESSAGE)
    assert claude.is_stopped(answer_of(hook))


def test_esc_during_a_call_leaves_a_reply_queued(claude):
    claude.prompt()
    claude.before(call := claude.call("sleep 60"))
    run_here("reply", "last", MESSAGE)
    assert claude.send("PostToolUseFailure", **call, error="Interrupted", is_interrupt=True) == {}
    assert MESSAGE in str(claude.prompt("Go on."))


def test_an_opencode_run_that_is_ending_leaves_a_reply_queued(shop):
    opencode = Opencode(shop)
    opencode.prompt()
    run_here("reply", "last", MESSAGE)
    assert MESSAGE not in str(opencode.stop())
    assert MESSAGE in str(opencode.prompt("Go on."))


def test_a_reply_does_not_go_to_a_held_call_of_a_turn_that_was_cancelled(shop, spool):
    gemini = Gemini(shop)
    gemini.prompt()
    hook = held_call(gemini, spool)
    gemini.log({"type": "info", "content": "Request cancelled."})
    run_here("reply", "last", MESSAGE)
    assert MESSAGE not in str(answer_of(hook)) and MESSAGE in str(gemini.prompt("Go on."))
