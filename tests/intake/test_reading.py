"""What comes of a transcript alone."""

import json
import os
import sys
import time
import tracemalloc
from datetime import datetime

import pytest

from tests.hooks.support import actions, listed, outline, timeline
from tests.intake.test_once import prompts
from tests.support import files_of, run, run_here, stored
from tests.transcripts import ClaudeCodeFile, CodexFile
from thinktui.clients import json_lines
from thinktui.core.storage.hook_spool import ACTIVITY_CAP
from thinktui.machines.cache import SessionCache
from thinktui.machines.monitor_files import ReadMarks
from thinktui.view.unread import Unread

TURN = [("prompt", "Fix the total."), ("action", "Bash make test"), ("said", "Done.")]


@pytest.mark.parametrize("way", ["sync", "import", "stdin"])
def test_a_conversation_shows_with_nothing_installed(kind, shop, way):
    saved = kind(shop, days_ago=2)
    saved.turn()
    before = saved.path.read_bytes()
    assert listed() == []
    words = {"sync": ["sync"], "import": ["import", saved.path], "stdin": ["import", "-"]}[way]
    assert "3 events" in run(*words, input=before)
    assert (outline(), saved.path.read_bytes()) == (TURN, before)
    assert [(each["state"], each["exit_code"], each["duration_ms"]) for each in actions()] == [("failed", 2, 1000)]
    [row] = listed()
    assert [row[name] for name in ("id", "client", "project", "git_branch", "status", "context_tokens")] == [
        saved.file_id,
        kind.client,
        "shop",
        "cart",
        "done",
        1250,
    ]


def test_an_old_conversation_keeps_its_day_and_is_no_news(kind, shop, spool):
    for name, days in (("older", 3), ("oldest", 5), ("old", 1)):
        kind(shop, name, days).turn(name)
    cache = SessionCache(spool, clock=lambda: time.time() - 30 * 86400)
    unread = Unread(cache, ReadMarks(spool, cache.clock(), set))
    run_here("sync")
    assert cache.refresh(spool.sessions.ids()).arrivals == []
    assert [row["title"] for row in listed()] == ["old", "older", "oldest"]
    assert round((time.time() - datetime.fromisoformat(timeline()[0]["created_at"]).timestamp()) / 3600) == 24
    assert [unread.count(file_id) for file_id in cache.stats] == [0, 0, 0]


def test_sync_obeys_its_client_its_time_and_the_clients_variables(shop, home, monkeypatch):
    ClaudeCodeFile(shop).turn("claude")
    (old := CodexFile(shop, "old", 10)).turn("old")
    os.utime(old.path, (time.time() - 10 * 86400,) * 2)
    for name, folder in (("CLAUDE_CONFIG_DIR", ".claude"), ("CODEX_HOME", ".codex")):
        monkeypatch.setenv(name, str((home / folder).rename(home / f"moved{folder}")))
    for name in ("THINKTUI_PROJECT", "CLAUDE_PROJECT_DIR"):
        monkeypatch.setenv(name, "elsewhere")
    assert "no recent transcripts" in run_here("sync", "codex")
    run_here("sync", "codex", "--since", "2w")
    assert [row["title"] for row in listed()] == ["old"]
    run_here("sync")
    assert [(row["title"], row["project"]) for row in listed()] == [("claude", "shop"), ("old", "shop")]
    assert "length of time" in run("sync", "--since", "soon", status=2)


def test_only_the_users_words_are_prompts(shop):
    saved = ClaudeCodeFile(shop, days_ago=1)
    saved.prompt("<local-command-caveat>Not for the model.</local-command-caveat>", isMeta=True)
    saved.prompt("<command-name>/clear</command-name>\n<command-args></command-args>")
    saved.prompt("<local-command-stdout></local-command-stdout>")
    saved.prompt(
        [{"type": "text", "text": "<ide_opened_file>a.py</ide_opened_file>"}, {"type": "text", "text": "Why?"}]
    )
    saved.prompt("A skill's text.", isMeta=True)
    saved.line("queue-operation", operation="enqueue", content="And add a test.")
    saved.run("ls", "a.py")
    saved.line("queue-operation", operation="remove")
    saved.compact()
    saved.prompt("<task-notification>\n<task-id>b1</task-id></task-notification>")
    saved.prompt(
        "<command-message>review</command-message>\n<command-name>/review</command-name><command-args>it</command-args>"
    )
    saved.prompt([{"type": "text", "text": "[Request interrupted by user]"}])
    run_here("sync")
    assert prompts() == ["/clear", "Why?", "And add a test.", "/review it"]
    assert [(row["title"], row["status"]) for row in listed()] == [("Why?", "done")]


def test_commands_alone_make_no_session(shop):
    saved = ClaudeCodeFile(shop)
    saved.prompt("<command-name>/exit</command-name>")
    saved.prompt("<local-command-stdout>Bye</local-command-stdout>")
    run_here("sync")
    assert listed() == []


def test_a_compaction_is_a_mark_and_a_title_names_the_session(kind, shop, home):
    saved = kind(shop, days_ago=1)
    saved.turn()
    saved.compact()
    (home / ".codex").mkdir(exist_ok=True)
    (home / ".codex/session_index.jsonl").write_text(json.dumps({"id": "first", "thread_name": "Cart total"}))
    for title in ("Something else", "Cart total"):
        saved.write(type="custom-title", customTitle=title)
    run_here("sync")
    assert ([kind for kind, _ in outline()], listed()[0]["title"]) == (
        ["prompt", "action", "said", "compaction"],
        "Cart total",
    )


@pytest.mark.parametrize("syncs_meanwhile", [False, True])
def test_a_command_that_codex_polls_is_one_action(shop, syncs_meanwhile):
    saved = CodexFile(shop, days_ago=1)
    saved.prompt("Go")
    saved.result(saved.call("make"), "one\n", running=7)
    for output, ending in (("two\n", {"running": 7}), ("three", {"code": 2})):
        if syncs_meanwhile:
            run_here("sync")
            assert actions()[0]["state"] == "running"
        saved.result(saved.call({"session_id": 7, "chars": ""}, "write_stdin"), output, **ending)
    run_here("sync")
    assert [(each["input"], each["output"], each["exit_code"]) for each in actions()] == [
        ("make", "one\ntwo\nthree", 2)
    ]


def test_calls_that_codex_makes_from_a_script_are_actions(shop):
    saved = CodexFile(shop, days_ago=1)
    saved.event("item_completed", item={"type": "UserMessage", "content": [{"text": "Go"}]})
    saved.item(
        "custom_tool_call",
        name="exec",
        call_id="c",
        input='tools.exec_command({cmd: "rm a"}); tools.update_plan({"plan": []})',
    )
    saved.event(
        "item_completed",
        item={"type": "CommandExecution", "id": "e", "command": ["sh", "-lc", "rm a"], "status": "declined"},
    )
    saved.item("custom_tool_call_output", call_id="c", output="Script completed")
    saved.event("task_complete", error={"message": json.dumps({"error": {"message": "Out of credit."}})})
    for _ in range(2):
        run_here("import", saved.path)
    assert [(each["tool_name"], each["state"]) for each in actions()] == [("Bash", "skipped"), ("update_plan", "ok")]
    assert (outline()[-1], listed()[0]["status"]) == (("said", "Out of credit."), "done")


@pytest.mark.parametrize("places", ["own file", "parent's", "both"])
def test_a_sub_agents_work_sits_under_its_call(shop, places):
    saved, helper = ClaudeCodeFile(shop), ClaudeCodeFile(shop, agent="a1")
    saved.prompt("Go")
    call_id = saved.call({"description": "Count the files", "prompt": "Count them all."}, "Agent")
    saved.run("pwd")
    helper.prompt("Count them all.")
    helper.run("ls")
    for line in helper.path.read_text().splitlines() if places != "own file" else ():
        saved.line(
            "progress",
            parentToolUseID=call_id,
            data={"type": "agent_progress", "agentId": "a1", "message": json.loads(line)},
        )
    helper.path.with_suffix(".meta.json").write_text(json.dumps({"toolUseId": call_id}))
    if places == "parent's":
        helper.path.unlink()
    saved.result(call_id, "Two.", toolUseResult={"agentId": "a1", "content": "Two."})
    saved.finish("Two files.")
    run_here("import", saved.path)
    run_here("sync")
    shown = [" ".join(line.split()) for line in run_here("show", "last").splitlines() if line]
    assert [line.partition(" ")[2].split("Count the files")[0][:9] for line in shown] == [
        "Go",
        "Agent ",
        "sub-agent",
        "✓ Bash ls",
        "Bash pwd",
        "Two files",
        "no edits ",
    ]
    assert (shown[2], listed()[0]["status"]) == ("▾ sub-agent Count the files 1 call · done", "done")


def test_a_codex_sub_agent_does_not_replay_its_parent(shop):
    CodexFile(shop, days_ago=1).turn()
    helper = CodexFile(shop, "child", 0.5, parent_thread_id="first", subagent_history_start_ordinal=3)
    for ordinal, words in ((2, "Done."), (3, "Mine.")):
        helper.write(
            ordinal=ordinal,
            type="response_item",
            payload={"type": "message", "role": "assistant", "content": [{"text": words}]},
        )
    run_here("sync")
    assert (len(listed()), outline(), timeline()[-1]["agent"]) == (1, [*TURN, ("said", "Mine.")], "child")


def test_a_fork_adds_only_what_is_its_own(shop):
    parent, fork = ClaudeCodeFile(shop, days_ago=2), ClaudeCodeFile(shop, "fork", days_ago=1)
    parent.turn()
    fork.path.write_text(
        parent.path.read_text().replace('"sessionId": "first"', '"sessionId": "fork", "forkedFrom": {}')
    )
    fork.turn("Try another way.")
    parent.compact()
    run_here("sync")
    assert (outline(parent.file_id)[:3], outline(fork.file_id)) == (TURN, [("prompt", "Try another way."), *TURN[1:]])


def test_secrets_are_masked_and_long_texts_cut(kind, shop, spool):
    token, saved = "ghp_" + "a1B2" * 9, kind(shop)
    saved.prompt(f"Use {token}")
    saved.run(f"deploy {token}", f"{token} {'x' * 50_000}")
    saved.write(type="custom-title", customTitle=token)
    run_here("sync")
    assert len(actions()[0]["output"]) < 2100 and not any(b"ghp_" in data for data in files_of(spool).values())


@pytest.mark.parametrize("command", [["reply", "last", "Hello"], ["hold", "last"]])
def test_a_session_that_is_only_read_takes_no_reply_or_hold(kind, shop, command):
    kind(shop).turn()
    run_here("sync")
    assert f"install {kind.client} --hooks" in run(*command, status=1)


def test_a_line_that_is_still_being_written_waits_for_its_end(kind, shop):
    saved = kind(shop, days_ago=1)
    saved.turn()
    whole = saved.path.read_bytes()
    for end in range(len(whole) // 3, len(whole), 97):
        saved.path.write_bytes(whole[:end])
        run_here("sync")
    saved.path.write_bytes(whole[:-20])
    assert "1 unfinished last line" in run_here("import", saved.path)
    saved.path.write_bytes(whole)
    assert "damaged" not in run_here("sync")
    assert (outline(), actions()[0]["state"]) == (TURN, "failed")


def test_a_bad_file_is_named_or_counted_and_stops_no_other(kind, shop, monkeypatch):
    monkeypatch.setattr(json_lines, "MAX_LINE_BYTES", 5000)
    saved = kind(shop, days_ago=1)
    saved.prompt("Go")
    saved.write(type="something-new", message=7)
    with saved.path.open("ab") as file:
        file.write(b'{"cut\n\n\xff\x00\n[1]\n' + b"[" * 4000 + b"\n" + b"x" * 12_000 + b"\n")
    saved.finish("Done.")
    for name, content in (("empty", b""), ("binary", bytes(range(256))), ("future", b'{"format": 9}\n')):
        saved.path.with_name(f"rollout-{name}.jsonl").write_bytes(content)
    saved.path.with_name("rollout-folder.jsonl").mkdir()
    if sys.platform != "win32":
        os.mkfifo(saved.path.with_name("rollout-fifo.jsonl"))
    report = run_here("sync")
    assert "5 damaged lines" in report and "rollout-future.jsonl: it holds no conversation" in report
    assert outline() == [("prompt", "Go"), ("said", "Done.")]
    assert "transcript of Claude Code, Codex" in run("import", saved.path.with_name("rollout-future.jsonl"), status=1)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_transcript_that_windows_has_saved_again_is_the_same(kind, shop, home, encoding):
    saved = kind(shop, days_ago=1)
    saved.turn()
    (home / "copy").write_text(saved.path.read_text().strip(), encoding=encoding, newline="\r\n")
    run_here("import", home / "copy")
    assert outline() == TURN and "nothing new" in run_here("sync")


def test_a_long_transcript_is_held_to_the_cap_in_the_spool_and_in_memory(shop, spool):
    saved, peaks = ClaudeCodeFile(shop, days_ago=1), []
    saved.prompt("Go")
    for _ in range(2):
        for number in range(2 * ACTIVITY_CAP + 10):
            saved.say(f"{len(peaks)} {number} {'x' * 500}")
        tracemalloc.start()
        run_here("sync", "--spool", spool.root / str(len(peaks)))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]
    assert "2,001 events" in run_here("import", saved.path) and "Nothing new" in run_here("import", saved.path)
    assert [entry.thought[:6] for entry in stored(spool, "last").timeline()][::ACTIVITY_CAP] == ["Go", "1 4009"]


def test_doctor_says_when_transcripts_are_no_longer_understood(kind, shop):
    saved = kind(shop)
    saved.turn()
    assert f"{kind.client}: its recent transcripts are understood" in run_here("doctor")
    saved.path.write_text(saved.path.read_text().replace('"type"', '"sort"'))
    assert f"{kind.client}: its recent transcripts are not understood" in run_here("doctor")
    assert listed() == []
