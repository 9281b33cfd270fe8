"""The history of opencode, Gemini CLI, Copilot CLI and pi, from files that are written as theirs are."""

import json
import sqlite3
import time
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from tests.hooks.support import Gemini, Opencode, actions, answer_of, listed, outline, start_hook, timeline
from tests.support import run_here, run_json
from tests.transcripts import ClaudeCodeFile
from thinktui.clients.opencode.database import opened


def now(minutes_ago=0):
    return f"{datetime.now(UTC) - timedelta(minutes=minutes_ago):%Y-%m-%dT%H:%M:%S.%f}Z"


def log(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines(json.dumps({"timestamp": now()} | line) + "\n" for line in lines)


def states():
    return [(action["input"], action["state"]) for action in actions()]


class Database:
    def __init__(self, home, folder):
        self.path, self._numbers = home / ".local/share/opencode/opencode.db", count(100)
        self.path.parent.mkdir(parents=True)
        self.sql = sqlite3.connect(self.path, isolation_level=None)
        self.sql.executescript("""pragma journal_mode = wal;
            create table session (id primary key, parent_id, directory, title, version, time_updated);
            create table message (id primary key, session_id, time_created, time_updated, data);
            create table part (id primary key, message_id, time_updated, data);
            create table credential (secret);""")
        self.sql.execute("insert into session values ('first', null, ?, 'Cart', '1.19', ?)", (str(folder), self.now))

    @property
    def now(self):
        return round(time.time() * 1000)

    def message(self, role, **data):
        self.last = f"msg_{next(self._numbers)}"
        row = (self.last, self.now, self.now, json.dumps({"role": role, "time": {"created": self.now}} | data))
        self.sql.execute("insert into message values (?, 'first', ?, ?, ?)", row)
        return self.last

    def part(self, data, name=None):
        name = name or f"prt_{next(self._numbers)}"
        self.sql.execute(
            "replace into part values (?, ?, ?, ?)", (name, self.last, next(self._numbers), json.dumps(data))
        )
        return data | {"id": name, "messageID": self.last}

    def complete(self, finish):
        change = "json_set(data, '$.finish', ?, '$.time.completed', ?)"
        self.sql.execute(
            f"update message set time_updated = 1, data = {change} where id = ?", (finish, self.now, self.last)
        )

    def prompt(self, words):
        message = self.message("user")
        self.part({"type": "text", "text": words})
        return message

    def call(self, command, name=None, call_id="c1", **state):
        state = {"status": "running", "input": {"command": command}, "time": {"start": self.now}} | state
        return self.part({"type": "tool", "tool": "bash", "callID": call_id, "state": state}, name)["id"]

    def answer(self, words):
        self.message("assistant")
        part = self.part({"type": "text", "text": words, "time": {"start": self.now, "end": self.now}})
        self.complete("stop")
        return part


@pytest.fixture
def database(home, shop):
    database = Database(home, shop)
    yield database
    database.sql.close()


def test_opencodes_rows_change_in_place_and_each_entry_comes_once(database):
    database.prompt("Fix it.")
    database.message("assistant")
    part = database.call("make")
    run_here("sync")
    assert (states(), listed()[0]["status"]) == ([("make", "running")], "live")
    database.call("make", part, status="completed", output="no", metadata={"exit": 2})
    run_here("sync")
    database.complete("tool-calls")
    database.message("assistant")
    database.call("ls", status="completed", output="", metadata={"exit": 0})
    database.complete("tool-calls")
    database.answer("Done.")
    run_here("sync")
    assert [kind for kind, _ in outline()] == ["prompt", "action", "action", "said"]
    assert states() == [("make", "failed"), ("ls", "ok")]
    assert [(row["status"], row["title"]) for row in listed()] == [("done", "Cart")]


@pytest.mark.parametrize("syncs_first", [False, True])
def test_opencodes_plugin_and_its_database_tell_each_entry_once(database, shop, syncs_first):
    client = Opencode(shop)
    for _ in range(2):
        client.prompt("Again.")
        database.prompt("Again.")
        client.parts = [database.answer("Done.")]
        if syncs_first:
            run_here("sync")
        client.send("idle")
    run_here("sync")
    assert outline() == [("prompt", "Again."), ("said", "Done.")] * 2


def test_a_revert_in_opencode_marks_its_turn(database):
    for words in ("One.", "Two."):
        message = database.prompt(words)
        database.answer("Done.")
        time.sleep(0.005)  # Its times are in milliseconds.
    run_here("sync")
    database.sql.execute("delete from message where id >= ?", (message,))
    database.prompt("Three.")
    run_here("sync")
    assert [turn["rewound"] for turn in run_json("turns", "last")] == [False, True, False]


def test_the_database_is_only_read_and_its_credentials_cannot_be(database):
    database.prompt("Fix it.")
    database.sql.execute("begin immediate")
    assert "stored 1 event" in run_here("sync")
    database.sql.close()
    run_here("sync")
    assert [path.name for path in database.path.parent.iterdir()] == ["opencode.db"]
    with pytest.raises(OSError, match="prohibited"), opened(str(database.path)) as reader:
        reader._rows("select * from credential")


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        ("pragma locking_mode = exclusive; delete from part", "database is locked"),
        ("drop table part", "its layout is not known"),
        ("delete from message; create table session_v2 (id)", "opencode 2"),
        (None, "not a database"),
    ],
)
def test_a_database_that_cannot_be_read_stops_no_other_client(database, shop, harm, cause):
    database.prompt("Fix it.")
    if harm:
        database.sql.executescript(harm)
    else:
        database.sql.close()
        database.path.write_bytes(b"junk" * 2000)
    ClaudeCodeFile(shop).turn()
    assert cause in run_here("sync")
    assert [row["client"] for row in listed()] == ["claude-code"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_opencodes_export_is_imported(home, encoding):
    prompt = {
        "info": {"id": "m1", "role": "user", "time": {"created": 1790000000000}},
        "parts": [{"type": "text", "text": "订单"}],
    }
    export = json.dumps({"info": {"id": "ses_1", "directory": "/shop"}, "messages": [prompt]}, indent=2)
    (home / "export.json").write_text(export, encoding)
    run_here("import", home / "export.json")
    assert outline() == [("prompt", "订单")]
    (home / "export.json").write_text(export[:-20], encoding)
    assert "cut off" in run_here("import", home / "export.json", status=1)


@pytest.mark.parametrize("client", ["opencode", "gemini"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_document_is_imported_in_whatever_order_its_keys_are(home, client, order):
    words = "Fix it. " * 500 + "Now."
    if client == "opencode":
        prompt = {"parts": [{"type": "text", "text": words}], "info": {"id": "m1", "role": "user"}}
        document = {"info": {"id": "ses_1", "directory": "/shop"}, "messages": [prompt]}
    else:
        document = {"sessionId": "1", "projectHash": "1", "messages": [{"id": "u", "type": "user", "content": words}]}
    (home / "saved.json").write_text(json.dumps(dict(list(document.items())[::order]), indent=2))
    run_here("import", home / "saved.json")
    assert outline() == [("prompt", words)]


def test_a_spool_file_is_not_taken_for_opencodes_export_by_its_words(agent, spool):
    for number in (1, 2):
        agent.step(number, "info", session_id="ses_1")
    assert "Imported 2 thoughts" in run_here("import", spool.sessions.path(spool.sessions.ids()[0]))


def test_a_transcript_that_only_looks_like_another_clients_is_imported(home):
    prompt = {"role": "user", "content": 'Why is "ses_1" slow?', "level": "info"}
    header = {"type": "session", "version": 3, "id": "first", "cwd": "/shop"}
    log(home / "saved.jsonl", header, {"type": "message", "id": "a", "message": prompt})
    run_here("import", home / "saved.jsonl")
    assert [row["client"] for row in listed()] == ["pi"]


def gemini_call(call_id, command, status, output=""):
    result = [{"functionResponse": {"response": {"output": output}}}]
    call = {
        "id": call_id,
        "name": "run_shell_command",
        "args": {"command": command},
        "status": status,
        "result": result,
    }
    return {"id": f"m-{call_id}", "type": "gemini", "content": "", "toolCalls": [call]}


@pytest.mark.parametrize("syncs", [False, True])
def test_calls_without_ids_are_paired_with_the_transcripts_by_name_arguments_and_order(home, shop, syncs):
    client = Gemini(shop)
    client.transcript = path = home / ".gemini/tmp/shop/chats/session-1.jsonl"
    log(path, {"sessionId": "first", "projectHash": "1"})
    client.prompt("Fix it.")
    log(path, {"id": "u", "type": "user", "content": [{"text": "Fix it."}]})
    for number, code in enumerate((1, 0, 0)):
        log(path, gemini_call(f"c{number}", "make", "scheduled"))
        assert not syncs or run_here("sync")
        client.run("make", code=code)
        log(path, gemini_call(f"c{number}", "make", "success", f"Output: \nExit Code: {code}"))
    client.stop()
    run_here("sync")
    assert states() == [("make", "failed"), ("make", "ok"), ("make", "ok")]


def test_geminis_lines_are_imported_as_lines_though_one_holds_a_list_of_messages(home):
    prompt = {"id": "u", "type": "user", "content": "Fix it."}
    log(home / "saved.jsonl", {"sessionId": "1", "projectHash": "1"}, {"$set": {"messages": []}}, prompt)
    run_here("import", home / "saved.jsonl")
    assert outline() == [("prompt", "Fix it.")]


def test_an_old_session_of_gemini_and_its_resumed_copy_are_one(home, shop):
    chats, header = home / ".gemini/tmp/shop/chats", {"sessionId": "first", "projectHash": "1"}
    old = [
        {"id": "u", "type": "user", "content": "Fix it."},
        gemini_call("c", "ls", "success", "Exit Code: 0\nSignal: 0"),
    ]
    old = [message | {"timestamp": now(minutes_ago=5)} for message in old]
    chats.mkdir(parents=True)
    (chats.parent / ".project_root").write_text(str(shop))
    (chats / "session-1.json").write_text(json.dumps(header | {"messages": old}, indent=2))
    log(chats / "session-1.jsonl", header, *old, {"id": "a", "type": "gemini", "content": "Done."})
    run_here("sync")
    assert ([kind for kind, _ in outline()], states()) == (["prompt", "action", "said"], [("ls", "ok")])
    assert [(row["project"], row["status"]) for row in listed()] == [("shop", "done")]


def test_copilots_requests_statuses_and_denials_come_from_its_transcript(home, shop):
    path = home / ".copilot/session-state/first/events.jsonl"

    def write(kind, **data):
        log(path, {"type": kind, "data": data})

    def start(command):
        write("tool.execution_start", toolCallId=command, toolName="bash", arguments={"command": command})

    write("session.start", sessionId="first", context={"cwd": str(shop)})
    write("user.message", content="Fix it.")
    write("user.message", content="A skill's text.", source="skill-a")
    for command, output in (("old", "<exited with exit code 2>"), ("odd", "Who knows")):
        start(command)
        write("tool.execution_complete", toolCallId=command, success=True, result={"content": output})
    start("rm")
    write("permission.requested", requestId="r", permissionRequest={"toolCallId": "rm"})
    run_here("sync")
    assert listed()[0]["need"] == "permission"
    write(
        "tool.execution_complete",
        toolCallId="rm",
        success=False,
        error={"code": "denied", "message": "User feedback: No."},
    )
    run_here("sync")
    assert states() == [("old", "failed"), ("odd", "unknown"), ("rm", "skipped")]
    assert [words for kind, words in outline() if kind == "prompt"] == ["Fix it.", "No."]


class CopilotWithAHelper:
    """Its main agent has been prompted and has started a sub-agent, and none of that is saved yet."""

    def __init__(self, home, folder):
        self.path, self.folder = home / ".copilot/session-state/first/events.jsonl", folder
        self.save("", "session.start", sessionId="first", context={"cwd": str(folder)})
        self.hook("", "userPromptSubmitted", prompt="Fix it.")
        self.hook("helper", "userPromptSubmitted", prompt="Count.")

    def save(self, agent, kind, **data):
        log(self.path, {"type": kind, "data": data} | ({"agentId": agent} if agent else {}))

    def hook(self, agent, name, **fields):
        event = {"sessionId": agent or "first", "cwd": str(self.folder), **fields}
        if agent:
            event |= {"agentId": agent, "parentAgentId": "first"}
        answer_of(start_hook("copilot", "--event", name, data=json.dumps(event).encode()))

    def catch_up(self, reader):
        self.save("", "user.message", content="Fix it.")
        self.save("", "assistant.message", content="Looking.", toolRequests=[{}])
        self.save("helper", "assistant.message", content="Counting.", toolRequests=[{}])
        self.save("", "user.message", content="Be quick.", delivery="steering")
        self.hook(reader, "preToolUse", toolName="bash", toolArgs={"command": "ls"})


def speakers(session="last"):
    return [(entry["thought"], entry.get("agent", "")) for entry in timeline(session)]


@pytest.mark.parametrize("reader", ["", "helper"])
def test_a_line_of_a_shared_transcript_is_its_own_agents_whoever_reads_it(home, shop, reader):
    CopilotWithAHelper(home, shop).catch_up(reader)
    copied = [("Looking.", ""), ("Counting.", "helper"), ("Be quick.", "")]
    assert speakers() == [("Fix it.", ""), *copied, ("bash ls", reader)]


@pytest.mark.parametrize("reader", ["", "helper"])
def test_a_line_of_a_shared_transcript_goes_to_its_own_agents_session(home, shop, reader):
    client = CopilotWithAHelper(home, shop)
    client.hook("helper", "preToolUse", toolName="thinktui-think", toolArgs={"thought": "Hm.", "session_id": "count"})
    client.catch_up(reader)
    words = {row["name"]: [words for kind, words in outline(row["id"]) if kind != "action"] for row in listed()}
    assert words == {"default": ["Fix it.", "Looking.", "Be quick."], "count": ["Counting."]}


def test_another_programs_event_in_copilots_hooks_is_passed_over(spool):
    event = json.dumps({"session_id": "vscode", "tool_name": "run"}).encode()
    assert answer_of(start_hook("copilot", "--event", "preToolUse", data=event)) == {}
    assert not spool.root.exists()


def test_a_branch_in_pi_marks_what_was_left(home, shop):
    path = home / ".pi/agent/sessions/shop/1_first.jsonl"
    log(path, {"type": "session", "id": "first", "cwd": str(shop)})
    for name, parent in (("1", None), ("2", "1-answer"), ("3", "1-answer")):
        answer = {"role": "assistant", "content": [{"type": "text", "text": "Done."}], "stopReason": "stop"}
        log(path, {"type": "message", "id": name, "parentId": parent, "message": {"role": "user", "content": name}})
        log(path, {"type": "message", "id": f"{name}-answer", "parentId": name, "message": answer})
    run_here("sync")
    assert [(turn["prompt"], turn["rewound"]) for turn in run_json("turns", "last")] == [
        ("1", False),
        ("2", True),
        ("3", False),
    ]
