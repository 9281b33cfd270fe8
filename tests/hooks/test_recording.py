import json
import subprocess
import sys

import pytest

from tests.hooks.support import HOOK, ClaudeCode, Codex, actions, listed, outline, timeline
from tests.support import DEADLINE, files_of, until
from thinktui.core.storage.hook_spool import ACTIVITY_CAP, HookSpool
from thinktui.core.storage.reader import read_session
from thinktui.hooks.main import handle


def status():
    return listed()[0]["status"]


def test_an_agent_that_never_thinks_aloud_has_a_timeline(client, spool):
    client.prompt("Fix the total.")
    client.speak("Start from the tests.", "Running them.")
    client.run("make test", "1 failed", code=2)
    client.run("ls", "cart.py")
    assert status() == "live"
    client.speak("", "Done.")
    client.stop("Done.")
    assert outline() == [
        ("prompt", "Fix the total."),
        ("summary", "Start from the tests."),
        ("said", "Running them."),
        ("action", f"{client.shell} make test"),
        ("action", f"{client.shell} ls"),
        ("said", "Done."),
    ]
    failed, passed = actions()
    assert (failed["state"], failed["exit_code"], failed["input"]) == ("failed", 2, "make test")
    assert (passed["state"], passed["output"], passed["recommended"]) == ("ok", "cart.py", None)
    assert [(row["title"], row["status"], row["client"]) for row in listed()] == [
        ("Fix the total.", "done", client.name)
    ]
    assert not spool.hook_log.exists()


def test_a_request_for_permission_is_waiting_until_the_next_event(client):
    client.prompt()
    call = client.call("rm -r build")
    assert [client.before(call), client.ask(call)] == [{}, {}]
    assert (status(), actions()[0]["state"]) == ("waiting", "asking")
    client.after(call)
    assert (status(), [action["state"] for action in actions()]) == ("live", ["ok"])


def test_a_question_to_the_user_is_waiting(claude):
    claude.before(claude.call({"questions": [{"question": "Which queue?"}]}, "AskUserQuestion"))
    assert (status(), actions()[0]["thought"]) == ("waiting", "AskUserQuestion Which queue?")


def test_a_client_that_ends_mid_turn_is_gone(claude, shop):
    claude.prompt()
    claude.send("SessionEnd")
    ClaudeCode(shop, "never-used").send("SessionEnd")
    assert [row["status"] for row in listed()] == ["gone"]


def test_a_client_that_is_killed_is_gone(shop):
    program = shop / "claude.py"
    program.write_text(
        f"import subprocess, sys\nsubprocess.run([{HOOK!r}, 'claude-code'], input=sys.argv[1].encode())\ninput()"
    )
    event = json.dumps({"session_id": "one", "hook_event_name": "UserPromptSubmit", "prompt": "Go"})
    with subprocess.Popen([sys.executable, program, event], stdin=subprocess.PIPE) as process:
        assert until(listed)[0]["status"] == "live"
        process.kill()
        process.wait(DEADLINE)
    assert status() == "gone"


@pytest.mark.parametrize(("has_asked", "state"), [(True, "skipped"), (False, "unknown")])
def test_a_denial_or_esc_is_learnt_from_the_transcript(claude, has_asked, state):
    claude.prompt()
    call = claude.call("rm README.md")
    claude.before(call)
    if has_asked:
        claude.ask(call)
    denial = {"type": "tool_result", "tool_use_id": call["tool_use_id"], "is_error": True}
    blocks = [
        denial | {"content": "The user doesn't want to proceed"},
        {"type": "text", "text": "[Request interrupted by user]"},
    ]
    claude.log({"type": "user", "message": {"content": blocks}})
    claude.send("SessionEnd")
    assert (status(), actions()[0]["state"]) == ("done", state)


def test_what_the_client_made_up_is_not_shown_as_the_users(claude):
    claude.prompt("Go")
    claude.stop("Started.")
    claude.send("SubagentStop", agent_id="a1", agent_type="", last_assistant_message="A compacted conversation.")
    claude.prompt("<task-notification>\n<status>completed</status>")
    assert (status(), outline()) == ("live", [("prompt", "Go"), ("said", "Started.")])


def test_each_conversation_has_one_session_wherever_the_agent_goes(claude, shop):
    claude.prompt("First")
    ClaudeCode(shop, "after-clear").prompt("Second")
    (shop / "src").mkdir()
    ClaudeCode(shop / "src").run("ls")
    assert [row["title"] for row in listed()] == ["First", "Second"]


def test_only_what_is_new_in_a_transcript_is_read(claude):
    claude.speak("From before the hooks.", "Old.")
    claude.prompt("Go")
    with claude.transcript.open("a") as file:
        file.write('{"type": "assistant", "message": 7}\n"assistant" is not JSON\n{"type": "assistant", "mess')
    claude.run("ls")
    with claude.transcript.open("a") as file:
        file.write('age": {"content": [{"type": "text", "text": "Whole now."}]}}\n')
    claude.run("pwd")
    assert [words for _, words in outline()] == ["Go", "Bash ls", "Whole now.", "Bash pwd"]


def test_little_is_stored_and_no_secret(claude, spool):
    token = "ghp_" + "a1B2" * 9
    claude.prompt(f"Use {token}")
    claude.run(f"deploy --token {token}", f"START{'x' * 985} {token} {'y' * 500_000} DB_PASSWORD=hunter2hunter2 END")
    claude.run({"file_path": "a", "content": "z" * 500_000, "password": "hunter2hunter2"}, tool="Write")
    deploy, write = actions()
    assert deploy["output"].startswith("START") and deploy["output"].endswith("END")
    assert max(len(deploy["output"]), len(write["input"])) < 2100
    everything = b"".join(path.read_bytes() for path in spool.root.rglob("*") if path.is_file())
    assert b"ghp_" not in everything and b"hunter2" not in everything


@pytest.mark.parametrize(
    ("tool", "arguments", "line"),
    [
        ("Read", {"file_path": "SHOP/src/cart.py"}, "Read src/cart.py"),
        ("Grep", {"path": "src", "pattern": "total"}, "Grep total"),
        (
            "apply_patch",
            {"command": "*** Begin Patch\n*** Update File: a.py\n+x\n*** Add File: b.py"},
            "apply_patch a.py, b.py",
        ),
        ("mcp__db__rows", {"table": "orders"}, "mcp__db__rows table: orders"),
        ("Bash", {"command": "cd a &&\n  make"}, "Bash cd a && make"),
        ("wait", {}, "wait"),
    ],
)
@pytest.mark.skipif(sys.platform == "win32", reason="the path is spelt with slashes")
def test_an_action_has_a_line_that_says_what_it_does(shop, tool, arguments, line):
    client = Codex(shop) if tool == "apply_patch" else ClaudeCode(shop)
    client.before(client.call(json.loads(json.dumps(arguments).replace("SHOP", str(shop.resolve()))), tool))
    assert timeline()[0]["thought"] == line


def test_hooks_alone_keep_a_long_session_trimmed(claude, spool):
    claude.prompt("Go")
    event = {"session_id": claude.conversation, "hook_event_name": "PostToolUse", "tool_name": "Bash"}
    for _ in range(ACTIVITY_CAP * 7 // 4 + 5):
        handle("claude-code", json.dumps(event).encode(), HookSpool(None), {})
    path = spool.sessions.directory / f"{claude.file_id}.jsonl"
    until(lambda: path.read_bytes().count(b"\n") < ACTIVITY_CAP * 1.5)
    session = read_session(str(path))
    assert (len(session.entries), session.timeline()[0].thought, session.damaged) == (ACTIVITY_CAP + 1, "Go", 0)


def test_the_subject_of_a_call_is_masked_too(claude, spool):
    claude.run({"url": "https://example.com/feed?token=a1b2c3d4e5f6a7b8"}, tool="WebFetch")
    assert actions()[0]["thought"] == "WebFetch https://example.com/feed?token=[masked]"
    assert not any(b"a1b2c3d4" in data for data in files_of(spool).values())


def test_each_turn_may_end_on_the_same_words(client):
    for prompt in ("One.", "Two."):
        client.prompt(prompt)
        client.stop("Done.")
    assert [words for _, words in outline()] == ["One.", "Done.", "Two.", "Done."]
