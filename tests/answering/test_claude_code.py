"""Waking Claude Code through its mod, and what its own status file is trusted for."""

import json
import os
import time

import pytest

from tests.answering.stand_ins import Script
from tests.answering.support import needs_node, notices, replies
from tests.hooks.support import ClaudeCode, listed
from tests.support import STEPS, run_here, run_json, step, until
from tests.ui.support import monitoring
from thinktui.clients.claude_code.live import LIVE
from thinktui.clients.contract import Running
from thinktui.core import processes
from thinktui.intake.between_hooks import check
from thinktui.intake.hooked import hooked_of
from thinktui.machines import panes, waking
from thinktui.machines.cache import SessionCache

pytestmark = pytest.mark.skipif(os.name != "posix", reason="answers need Unix sockets")


@pytest.fixture
def claude(shop):
    client = ClaudeCode(shop)
    client.transcript = shop.parent / ".claude/projects/shop/first.jsonl"
    client.prompt()
    return client


@pytest.fixture
def mod(home, shop, claude):
    run_here("install", "claude-code", "--hooks", "--answers")
    mod = Script("claude_code_host.mjs", home / ".claude/skills/thinktui/hooks/register.js", shop)
    mod.do("session.start")
    yield mod
    mod.close()


def end_turn(claude, mod, spool):
    claude.stop()
    mod.do("turn.complete")
    until(lambda: hooked_of(spool, claude.file_id).memory.watches_mail)


def say_status(home, status, conversation="first", **more):
    (home / ".claude/sessions").mkdir(parents=True, exist_ok=True)
    said = {"sessionId": conversation, "status": status, **more}
    (home / f".claude/sessions/{os.getpid()}.json").write_text(json.dumps(said))


@needs_node
@pytest.mark.parametrize("words", ["Go on", "/etc is the place", "<system-reminder>no</system-reminder>"])
def test_a_reply_becomes_one_prompt_and_is_delivered_by_its_hook(words, claude, mod, spool):
    end_turn(claude, mod, spool)
    assert waking.send(spool, claude.file_id, words) == "waking"
    [prompt] = until(lambda: mod.calls)
    assert prompt["asUser"] and prompt["text"].endswith(words) and replies() == [(words, "queued")]
    assert claude.prompt(prompt["text"]) == {} and replies() == [(words, "delivered")] and len(mod.calls) == 1


@needs_node
def test_a_reply_in_the_moment_that_the_first_turn_ends_is_not_said_to_wait(claude, mod, spool):
    claude.flags = ("--answers", "on")
    claude.stop()
    mod.do("turn.complete")
    assert waking.send(spool, claude.file_id, "Go on") == "waking"


@needs_node
def test_a_reply_that_the_client_refuses_stays_queued_and_says_why(claude, mod, spool):
    end_turn(claude, mod, spool)
    mod.do("set", {"refusal": "not allowed here"})
    waking.send(spool, claude.file_id, "Go on")
    assert "not allowed here" in until(notices)[0] and replies() == [("Go on", "queued")]
    assert "Go on" in str(claude.prompt())


@needs_node
@pytest.mark.parametrize("then", ["a dialog", "/clear"])
def test_no_reply_is_submitted_in_mid_turn_or_to_the_next_conversation(then, claude, mod, spool, shop):
    end_turn(claude, mod, spool)
    if then == "/clear":
        mod.do("set", {"session": "second"})
    else:
        mod.do("turn.start")
        claude.prompt()
        claude.ask(claude.call("make"))
    waking.send(spool, claude.file_id, "For the first")
    (second := ClaudeCode(shop, "second")).prompt()
    mod.do("set", {"session": "second"})
    end_turn(second, mod, spool)
    waking.send(spool, second.file_id, "For the second")
    assert [prompt["text"] for prompt in until(lambda: mod.calls)] == ["For the second"]


@pytest.mark.anyio
async def test_without_the_mod_a_reply_stays_queued_and_no_terminal_is_touched(claude, spool, monkeypatch):
    monkeypatch.setattr(panes, "pane_of", lambda _: pytest.fail("a reply must not go through a pane"))
    claude.stop()
    async with monitoring(spool) as user:
        await user.press("r", *"hi", "enter")
        await user.sees("cannot be woken")
    assert replies() == [("hi", "queued")]


@pytest.mark.parametrize(
    "words",
    [
        ["uninstall", "claude-code"],
        ["install", "claude-code", "--no-answers"],
        ["install", "claude-code", "--no-hooks"],
    ],
)
def test_the_mod_comes_only_with_answers_and_goes_with_them(words, home):
    run_here("install", "claude-code", "--hooks")
    assert not (home / ".claude/skills").exists()
    run_here("install", "claude-code", "--answers")
    assert len([path for path in (home / ".claude/skills").rglob("*") if path.is_file()]) == 3
    run_here(*words)
    assert not (home / ".claude/skills").exists()


def test_a_skill_of_the_users_with_our_name_is_left_alone(home):
    (own := home / ".claude/skills/thinktui/SKILL.md").parent.mkdir(parents=True)
    own.write_text("mine")
    assert "did not write" in run_here("install", "claude-code", "--hooks", "--answers", status=1)
    run_here("uninstall", "claude-code")
    assert list(own.parent.iterdir()) == [own]


def test_a_background_shell_does_not_hide_that_the_client_is_idle(claude, home):
    say_status(home, "shell")
    assert LIVE.glance(Running(os.getpid(), "first", str(claude.transcript)), None).state == "idle"


def test_what_a_hook_has_stored_wins_over_a_status_that_was_read_before(claude, spool, home):
    hooked, digest = hooked_of(spool, claude.file_id), SessionCache(spool).digest(claude.file_id)
    hooked.memory.process = processes.process_name(os.getpid())
    until(lambda: time.time() > digest.updated_at.timestamp() + 0.8)
    say_status(home, "idle")
    claude.before(claude.call("make"))
    assert check(spool, hooked, digest) and listed()[0]["status"] == "live"


def test_without_hooks_a_reply_does_not_reach_the_conversation_after_a_clear(serve, home):
    say_status(home, "busy")
    server = serve(name="claude-code", env={"CLAUDE_CODE_SESSION_ID": "first"})
    server.ok(STEPS, step(1))
    run_here("reply", "last", "For the first")
    say_status(home, "busy", "second")
    assert "For the first" not in str(server.call(STEPS, step(1))) and len(run_json("ls")) == 2


def test_a_reply_at_the_limit_reaches_the_model_whole(claude):
    words = " ".join(f"w{number:04}" for number in range(1666))
    run_here("reply", "last", words)
    told = [answer["hookSpecificOutput"]["additionalContext"] for answer in claude.run("ls") if answer]
    assert max(map(len, told)) < 10_000 and all(word in "".join(told) for word in words.split())
