"""A reply or a hold is meant for a conversation and an agent in it, whatever session their thoughts are filed under."""

import json
import os
import subprocess
import sys

import pytest

from tests.hooks.support import ClaudeCode, Codex, Gemini, actions, answer_of, listed, outline, timeline
from tests.support import Agent, run_here, step, until
from thinktui.core.processes import process_name
from thinktui.core.recording import talkback
from thinktui.core.storage import holds, trash
from thinktui.core.storage.reader import read_session

STEPS = "sequentialthinking"
BRIEF = {"THINKTUI_HOLD_SECONDS": "0.05"}


def told(answers):
    return json.dumps(answers)


def names(client, name, **more):
    """What the hooks see of a step that names a session."""
    call = client.call(step() | ({"session_id": name} if name is not None else {}), client.our_prefix + STEPS, **more)
    return [client.before(call), client.after(call)]


def reply_to_last(spool, session, text):
    file_id = next(row["id"] for row in listed() if row["name"] == session)
    talkback.send_reply(spool, file_id, text, read_session(spool.sessions.path(file_id)).timeline()[-1])


def test_the_main_agents_stop_leaves_a_working_sub_agents_reply(home, spool):
    client = ClaudeCode(home)
    client.prompt()
    client.run("ls", agent_id="a1")
    reply_to_last(spool, "default", "For the helper.")
    assert "For the helper" not in told(client.stop())
    assert "For the helper" in told(client.run("pwd", agent_id="a1"))


def test_a_session_that_the_agent_has_left_still_reaches_it(home, spool):
    client = ClaudeCode(home, env=BRIEF)
    client.prompt()
    names(client, "cart")
    client.run("ls")
    names(client, None)
    reply_to_last(spool, "cart", "Wait.")
    assert "Wait." in told(client.run("ls"))
    run_here("hold", "cart")
    client.run("git push")
    assert actions(client.file_id)[-1]["answered_by"] == "time-out"


def test_a_reply_to_an_ended_sub_agents_own_session_goes_to_the_main_agent(home, spool):
    client = ClaudeCode(home)
    client.prompt()
    names(client, "scout", agent_id="a1")
    client.run("ls", agent_id="a1")
    client.send("SubagentStop", agent_id="a1")
    reply_to_last(spool, "scout", "Too late.")
    assert "Too late." in told(client.run("pwd"))


def test_a_held_call_stays_held_when_a_parallel_step_names_a_session(home, spool):
    client = ClaudeCode(home)
    client.prompt()
    run_here("hold", "last")
    held = client.begin("PreToolUse", **client.call("git push"))
    until(lambda: holds.current(spool, client.file_id).until)
    names(client, "cart")
    [file_id] = holds.all_current(spool)
    run_here("reply", file_id, "No.")
    assert client.is_stopped(answer_of(held))


def test_an_agents_own_clear_takes_neither_a_reply_nor_a_hold(spool):
    agent = Agent(spool)
    agent.step()
    run_here("reply", "job", "Stop that.")
    run_here("hold", "job")
    agent.store.clear("job")
    assert len(holds.all_current(spool)) == 1 and timeline("job")[0]["state"] == "queued"
    run_here("release", "job")
    trash.undo(spool)
    assert [message.text for message in agent.step(2).messages] == ["Stop that."]


def test_two_conversations_under_one_name_keep_apart(home, spool):
    first, second = ClaudeCode(home), ClaudeCode(home, "second")
    for client in (first, second):
        client.prompt()
        names(client, "debug")
    first.before(call := first.call("rm -r build"))
    first.ask(call)
    reply_to_last(spool, "debug", "For the first.")
    assert "For the first" not in told([second.run("ls"), second.stop(), second.prompt("More.")])
    second.send("SessionEnd")
    assert [row["status"] for row in listed()] == ["waiting"]
    assert "For the first" in told(first.after(call))


def test_a_reply_is_not_delivered_to_a_client_that_was_killed(home, spool):
    client = ClaudeCode(home)
    client.prompt()
    [path] = (spool.root / "conversations").iterdir()
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        path.write_text(json.dumps(json.loads(path.read_text()) | {"process": process_name(process.pid)}))
        run_here("hold", "last")
        held = client.begin("PreToolUse", **client.call("git push"))
        until(lambda: holds.current(spool, client.file_id).until)
        process.kill()
    run_here("reply", "last", "No.")
    assert answer_of(held) == {}
    assert [entry["state"] for entry in timeline() if entry["kind"] == "reply"] == ["queued"]


def test_gemini_gets_no_reply_beside_an_error(home):
    client = Gemini(home)
    client.prompt()
    run_here("reply", "last", "Later.")
    assert client.send("AfterTool", **client.call("ls"), tool_response={"error": {"message": "no"}}) == {}
    assert "Later." in told(client.run("ls"))


def test_long_replies_go_one_call_at_a_time(home):
    client = ClaudeCode(home)
    client.prompt()
    for letter in "ab":
        run_here("reply", "last", letter * 6000)
    assert [(answer.count("a" * 6000), answer.count("b" * 6000)) for answer in map(told, client.run("ls"))] == [
        (1, 0),
        (0, 1),
    ]


def test_a_session_left_while_a_sub_agent_works_ends(home, spool):
    client = ClaudeCode(home)
    client.prompt()
    names(client, "one")
    client.run("ls", agent_id="a1")
    names(client, "two")
    client.send("SubagentStop", agent_id="a1")
    client.stop()
    assert [row["status"] for row in listed()] == ["done", "done"]


@pytest.mark.parametrize(
    ("given", "name"), [("null", "default"), ("None", "default"), (True, "default"), (0, "default"), (2.0, "2.0")]
)
def test_the_hook_reads_a_sessions_name_as_the_server_does(home, given, name):
    client = ClaudeCode(home)
    client.prompt()
    names(client, given)
    assert [row["name"] for row in listed()] == [name]


def test_undo_merges_even_if_the_agent_writes_at_that_moment(spool, monkeypatch):
    agent = Agent(spool)
    agent.step()
    run_here("clear", "job")
    restore = trash.restore
    monkeypatch.setattr(trash, "restore", lambda *given, **more: (agent.step(2), restore(*given, **more))[1])
    trash.undo(spool)
    assert [row["steps"] for row in listed()] == [2]


@pytest.mark.parametrize(
    ("ending", "state"),
    [
        ("Output: \nExit Code: 2\nBackground PIDs: 7", "failed"),
        ("Output: \nSignal: 9", "failed"),
        ("Command was automatically cancelled because it exceeded the timeout", "failed"),
    ],
)
def test_geminis_other_ways_to_fail(home, ending, state):
    client = Gemini(home)
    client.send("AfterTool", **client.call("make"), tool_response={"llmContent": f"{ending}\nProcess Group PGID: 7"})
    assert actions()[0]["state"] == state


def test_what_gemini_adds_to_a_prompt_or_a_call_is_not_the_users(home):
    client = Gemini(home)
    client.prompt("Read @a.py\n--- Content from referenced files ---\nsecret")
    client.before(client.call({"pattern": "x"}, "grep_search"))
    client.after(client.call({"pattern": "x", "context": 50}, "grep_search"))
    assert outline() == [("prompt", "Read @a.py"), ("action", "grep_search x")]


def test_codexs_chores_and_a_sub_agents_replay_are_left_out(home):
    client = Codex(home)
    client.send("Stop", session_id="chore", cwd="/", transcript_path=None, last_assistant_message="{}")
    client.prompt()
    client.transcript = home / "child.jsonl"
    client.log({"type": "session_meta", "payload": {"id": "k1", "forked_from_id": "first"}})
    client.speak("Old thought.", "Old words.")
    client.log({"type": "event_msg", "payload": {"type": "task_started", "turn_id": "u3"}})
    client.speak("", "New words.")
    client.run("ls", agent_id="k1", turn_id="u3")
    assert len(listed()) == 1 and [text for _, text in outline()] == ["Fix the total.", "New words.", "Bash ls"]


def test_the_branch_follows_the_agent_into_a_worktree(home):
    for path, text in (("shop/.git/HEAD", "main"), ("shop/.git/worktrees/t/HEAD", "parser")):
        (home / path).parent.mkdir(parents=True)
        (home / path).write_text(f"ref: refs/heads/{text}\n")
    (home / "tree").mkdir()
    (home / "tree/.git").write_text(f"gitdir: {home / 'shop/.git/worktrees/t'}")
    client = ClaudeCode(home / "shop")
    client.prompt()
    client.folder = home / "tree"
    client.run("ls")
    assert [(row["project"], row["git_branch"]) for row in listed()] == [("shop", "parser")]


def test_purge_leaves_no_draft_and_no_name(home, spool):
    client = ClaudeCode(home)
    client.prompt()
    names(client, "top-secret")
    client.speak("", "It is top-secret.")
    for _ in range(12):
        client.run("cat", "top-secret " * 200)
    [row] = listed()
    (spool.root / "monitor/drafts").mkdir(parents=True)
    (spool.root / "monitor/drafts" / row["id"]).write_text("top-secret")
    run_here("purge", "top-secret", "--yes")
    client.run("ls")
    assert not [
        path
        for path in spool.root.rglob("*")
        if "top-secret" in path.name or (path.is_file() and b"top-secret" in path.read_bytes())
    ]


@pytest.mark.parametrize(
    ("tool", "given", "output", "kept"),
    [
        ("Bash", 'echo "Enter your password: " && rm -rf build && echo "done"', "", "rm -rf build"),
        ("Bash", "PASSWORD=hunter2;reboot", "", ";reboot"),
        (
            "Write",
            {"file_path": "a", "content": "DB_PASSWORD=\nDB_HOST=localhost\npassword = None\nuser = load()"},
            "",
            "DB_HOST=localhost\\npassword = None\\nuser = load()",
        ),
        ("Read", {"file_path": "app/.env"}, "PORT=8080\nMAILER=hunter2Hunter2hunter2", "PORT=8080"),
        (
            "Bash",
            "cat a b",
            "x\n" * 9000
            + (
                "-----BEGIN RSA PRIVATE KEY-----\n"
                + f"hunter2{'Aa1+' * 14}x\n" * 50
                + "-----END RSA PRIVATE KEY-----\n"
            )
            * 2,
            "END RSA",
        ),
    ],
    ids=["a closing quote", "an operator", "empty values", "an env file", "two long keys"],
)
def test_masking_keeps_what_is_harmless_and_nothing_else(home, spool, tool, given, output, kept):
    ClaudeCode(home).run(given, output, tool=tool)
    for text in (json.dumps(actions()), run_here("export", "last", "--format", "json")):
        assert json.dumps(kept)[1:-1] in text and "hunter2" not in text


def test_ls_does_not_read_a_session_again_until_it_changes(home, spool, monkeypatch):
    client = ClaudeCode(home)
    client.prompt("Fix the cart")
    for _ in range(12):
        client.run("cat", "words " * 400)
    client.stop()
    before = listed()
    with monkeypatch.context() as patch:
        patch.setattr("thinktui.core.storage.reader.SessionReader.refresh", None)
        assert listed() == before and "was not held" in run_here("release", "fix cart")
    client.prompt("Again")
    assert listed()[0]["status"] == "live"
    assert "kB" in run_here("doctor")


def test_keep_days_is_off_unless_set(home, spool):
    Agent(spool).step()
    [file_id] = spool.sessions.ids()
    os.utime(spool.sessions.path(file_id), (1e9, 1e9))
    run_here("sync")
    assert len(listed()) == 1
    spool.config.write_text("keep_days = 30\n")
    run_here("sync")
    assert not listed() and [item.by for item in trash.contents(spool)] == ["keep-days"]


def test_doctor_knows_every_way_to_turn_the_hooks_off(monkeypatch):
    run_here("install", "claude-code", "--hooks")
    monkeypatch.setenv("THINKTUI_HOOKS", "0")
    assert "THINKTUI_HOOKS is off" in run_here("doctor")
