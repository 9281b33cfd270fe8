"""A true status, also where no hook fires."""

import json
import time

import pytest

from tests.hooks.support import ClaudeCode, Codex, Gemini, actions, listed, outline
from tests.support import run_here, run_json, until
from thinktui.core.processes import process_name
from thinktui.machines.cache import SessionCache
from thinktui.view.needs import Needs

DENIED = {"type": "tool_result", "is_error": True, "content": "The user doesn't want to proceed with this tool use."}


def standing():
    return [(row["status"], row["need"]) for row in listed()]


def asking(kind, home):
    client = kind(home)
    client.prompt()
    client.before(call := client.call("rm -r build"))
    client.ask(call)
    assert standing() == [("waiting", "permission")]
    return client, call


def test_a_denial_that_only_the_transcript_tells_ends_the_turn(home):
    client, call = asking(ClaudeCode, home)
    blocks = DENIED | {"tool_use_id": call["tool_use_id"]}, {"type": "text", "text": "[Request interrupted by user]"}
    client.log(*({"type": "user", "message": {"content": [block]}} for block in blocks))
    assert (standing(), actions()[0]["state"]) == ([("done", "your_turn")], "skipped")
    assert len(run_json("ls", "--need", "your_turn")) == 1 and not run_json("ls", "--need", "error")
    client.send("SessionEnd")
    assert standing() == [("done", None)]
    assert "claude --resume first" in run_here("jump", "last", status=1)


@pytest.mark.parametrize(("kind", "status"), [(ClaudeCode, "waiting"), (Gemini, "live")])
def test_another_call_ends_a_request_only_where_nothing_else_would(home, kind, status):
    client, _ = asking(kind, home)
    client.run("ls")
    assert listed()[0]["status"] == status


def test_codexs_own_reviewer_is_not_the_user(home):
    client = Codex(home)
    client.prompt()
    client.log({"type": "turn_context", "payload": {"approvals_reviewer": "auto_review"}})
    client.before(call := client.call("npm ci"))
    client.ask(call)
    assert standing() == [("live", None)]


def test_an_error_is_a_need_until_the_next_prompt(home):
    client = Codex(home)
    client.prompt()
    client.log({"type": "event_msg", "payload": {"type": "task_complete", "error": {"message": "status 429"}}})
    assert standing() == [("done", "error")] and run_here("status") == "?1\n"
    client.prompt("Again.")
    assert run_json("status") == [{"needs_you": 0, "your_turn": 0, "working": 1}]


def test_background_work_decides_whether_a_turn_is_over(home):
    client = ClaudeCode(home)
    client.prompt()
    client.send("Stop", background_tasks=[{"id": "a1", "type": "subagent", "status": "running"}])
    assert standing() == [("live", None)]
    client.before(client.call("vulture .", agent_id="a1"))
    client.send("Stop", background_tasks=[{"id": "b1", "type": "shell", "status": "running"}])
    assert (standing(), actions()[0]["state"]) == ([("done", "your_turn")], "unknown")
    client.send("SubagentStop", agent_id="a90", agent_type="reviewer", last_assistant_message="yes, push it")
    assert ("said", "yes, push it") not in outline()


def says_in_its_session_file(said, home, spool):
    """A Claude Code that was asking."""
    client = ClaudeCode(home)
    client.transcript = home / "projects/shop/first.jsonl"
    client.transcript.parent.mkdir(parents=True)
    client.prompt()
    client.before(call := client.call("ls"))
    client.ask(call)
    [path] = (spool.root / "conversations").iterdir()
    path.write_text(json.dumps(json.loads(path.read_text()) | {"process": process_name(1)}))
    (home / "sessions").mkdir()
    since = time.time() + 0.01
    (home / "sessions/1.json").write_text(
        json.dumps({"sessionId": "first", "status": said, "statusUpdatedAt": since * 1000})
    )
    until(lambda: time.time() > since + 0.8)
    return client, call


@pytest.mark.parametrize(("said", "status"), [("busy", "live"), ("idle", "done"), ("a new word", "waiting")])
def test_claude_codes_session_file_is_a_hint(home, spool, said, status):
    says_in_its_session_file(said, home, spool)
    assert listed()[0]["status"] == status
    assert ("does not tell its own status" in run_here("doctor")) == (status == "waiting")


def test_a_transcript_that_lags_behind_the_session_file_still_says_how_the_turn_ended(home, spool):
    client, call = says_in_its_session_file("idle", home, spool)
    assert (standing(), actions()[0]["state"]) == ([("done", "your_turn")], "unknown")
    client.log(
        {"type": "user", "message": {"content": [DENIED | {"tool_use_id": call["tool_use_id"]}]}},
        {"type": "assistant", "isApiErrorMessage": True, "message": {"content": "API Error: 400"}},
    )
    assert (standing(), actions()[0]["state"]) == ([("done", "error")], "skipped")


@pytest.mark.parametrize(
    ("words", "env", "occasions"),
    [
        ("Done.", None, ("done",)),
        ("Done. Shall I push? It is safe.", None, ("your_turn", "done")),
        ("Shall I push?", {"CLAUDE_CODE_SESSION_ATTENDED": "0"}, ("done",)),
    ],
)
def test_your_turn_rings_only_when_it_is_worth_it(home, spool, words, env, occasions):
    client = ClaudeCode(home, env=env)
    client.prompt()
    needs = Needs(cache := SessionCache(spool))
    needs.review(client.file_id)
    for event in (lambda: client.stop(words), lambda: client.send("SessionEnd")):
        event()
        cache.refresh([client.file_id])
        needs.review(client.file_id, has_news=True)
    assert [alert.occasions for alert in needs.take_alerts()] == [occasions]


def test_silence_in_mid_turn_is_still_work(home, spool):
    client = ClaudeCode(home)
    client.prompt()
    needs = Needs(SessionCache(spool, clock=lambda: time.time() + 13 * 60))
    needs.review(client.file_id)
    assert list(needs.working) == [client.file_id]


def test_a_hold_that_runs_out_leaves_a_trace(home):
    client = ClaudeCode(home, env={"THINKTUI_HOLD_SECONDS": "0.05"})
    client.prompt()
    run_here("hold", "last")
    client.run("make")
    assert "hold ran out" in run_here("show", "last")


def test_answers_are_installed_kept_and_taken_out(home):
    def request_hook():
        return json.loads((home / ".claude/settings.json").read_text())["hooks"]["PermissionRequest"][0]["hooks"][0]

    assert "needs --hooks" in run_here("install", "claude-code", "--answers", status=2)
    assert "claude-code, codex, opencode" in run_here("install", "gemini", "--hooks", "--answers", status=2)
    for flags, is_on in (("--hooks", False), ("--answers", True), ("--hooks", True), ("--no-answers", False)):
        run_here("install", "claude-code", flags)
        assert ("--answers on" in request_hook()["command"], request_hook()["timeout"]) == (
            is_on,
            3600 if is_on else 10,
        )
