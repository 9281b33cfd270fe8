"""Whatever happens, the hook ends with status 0 and no answer, and the client goes on."""

import json
import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.hooks.support import CLIENTS, ClaudeCode, actions, answer_of, listed, start_hook, timeline
from tests.support import run, step
from thinktui import clients
from thinktui.core.storage.hook_spool import HookSpool
from thinktui.core.storage.reader import read_session
from thinktui.hooks.main import handle

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")
PROMPT = {"session_id": "one", "hook_event_name": "UserPromptSubmit", "prompt": "Go"}


@pytest.mark.parametrize("data", [b"", b"\xff\xfe\x00", b"[1]", b'{"cut', b"[" * 100_000], ids=range(5))
def test_bytes_that_are_no_event_are_logged(spool, data):
    assert answer_of(start_hook("claude-code", data=data)) == {}
    assert spool.hook_log.read_text().count("claude-code: ") == 1


@pytest.mark.parametrize("words", [[], ["emacs"], ["codex", "--spool"], ["codex", "--colour", "red"]])
def test_a_wrong_command_line_is_logged(spool, words):
    assert answer_of(start_hook(*words, data=json.dumps(PROMPT).encode())) == {}
    assert "ValueError" in spool.hook_log.read_text()


@pytest.mark.parametrize(
    ("event", "env"),
    [
        (PROMPT | {"hook_event_name": "SomethingNew"}, {}),
        (PROMPT | {"session_id": None}, {}),
        (PROMPT | {"cursor_version": "3", "user_email": "someone@example.com"}, {}),
        (PROMPT | {"timestamp": "2026-01-01T00:00:00Z"}, {}),
        (PROMPT, {"THINKTUI_HOOKS": "off"}),
    ],
)
def test_an_event_that_is_not_for_us_leaves_no_trace(spool, event, env):
    assert answer_of(start_hook("claude-code", data=json.dumps(event).encode(), env=env)) == {}
    assert not spool.root.exists()


def test_the_flags_choose_the_spool_and_the_project(home):
    data = b"\xef\xbb\xbf" + json.dumps(PROMPT).encode().replace(b"Go", b"caf\xe9 \\ud800")
    answer_of(start_hook("codex", "--spool", str(home / "other"), "--project", "shop", data=data))
    row = json.loads(run("ls", "--json", "--spool", home / "other"))
    assert (row["project"], row["title"]) == ("shop", "caf\ufffd ?")


def test_a_huge_event_is_cut_and_a_larger_one_passed_over(claude, spool):
    claude.run("cat big", "x" * 50_000_000)
    assert len(actions()[0]["output"]) < 2100
    assert answer_of(start_hook("claude-code", data=b" " * 70_000_000)) == {}
    assert "more than 64 MB" in spool.hook_log.read_text()


def test_a_held_lock_costs_the_event_and_not_the_reply(claude, spool):
    claude.prompt()
    run("reply", "last", "Still here.")
    with spool.locked():
        assert claude.before(claude.call("ls")) == {}
    assert "lock" in spool.hook_log.read_text()
    assert "Still here." in str(claude.run("ls"))


@posix_only
@pytest.mark.parametrize("room", [0, 100])
def test_a_full_disk_leaves_the_session_whole(claude, spool, room):
    import resource

    claude.prompt()
    path = spool.sessions.directory / f"{claude.file_id}.jsonl"
    before = path.read_bytes()

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + room if room else 0, resource.RLIM_INFINITY))

    for conversation in (claude.conversation, "another"):
        event = PROMPT | {"session_id": conversation, "prompt": "long " * 200}
        assert answer_of(start_hook("claude-code", data=json.dumps(event).encode(), preexec_fn=limit)) == {}
    assert {file: file.read_bytes() for file in spool.sessions.directory.iterdir()} == {path: before}


def test_a_spool_that_cannot_be_made_is_no_trouble(claude, spool):
    spool.root.write_text("a file")
    assert claude.run("ls") == [{}, {}]


@posix_only
def test_a_fifo_blocks_nothing(claude, spool):
    os.mkfifo(claude.transcript)
    claude.prompt()
    assert len(timeline()) == 1
    path = spool.sessions.directory / f"{claude.file_id}.jsonl"
    path.unlink()
    os.mkfifo(path)
    assert claude.run("ls") == [{}, {}]


def test_damage_costs_only_the_damaged_line(claude, spool):
    claude.prompt()
    with (spool.sessions.directory / f"{claude.file_id}.jsonl").open("a") as file:
        file.write('{"kind":"step","v":1,"id":"0","se')
    for memory in (spool.root / "conversations").iterdir():
        memory.write_text("{")
    claude.run("ls")
    session = read_session(spool.sessions.path(claude.file_id))
    assert ([entry.thought for entry in session.timeline()], session.damaged) == (["Fix the total.", "Bash ls"], 1)


def test_an_action_follows_a_step_of_any_length(claude, serve):
    claude.think(serve(), "sequentialthinking_tools", step(1, '"seq":900, ' * 8000))
    claude.run("ls")
    assert [entry["seq"] for entry in timeline()] == [1, 2]


def test_parallel_calls_are_all_recorded_and_one_carries_the_reply(claude):
    claude.prompt()
    claude.speak("Only once.", "")
    run("reply", "last", "Mind the tax.")
    calls, answers = [claude.call(f"echo {number}") for number in range(8)], []
    for event in ("PreToolUse", "PostToolUse"):
        answers += [answer_of(hook) for hook in [claude.begin(event, **call) for call in calls]]
    assert sorted((action["input"], action["state"]) for action in actions()) == [(f"echo {n}", "ok") for n in range(8)]
    assert str(answers).count("Mind the tax.") == str(timeline()).count("Only once.") == 1
    assert len(listed()) == 1


@pytest.mark.parametrize("client", CLIENTS, ids=lambda client: client.name)
def test_a_tool_call_imports_nothing_slow(shop, client):
    agent = client(shop)
    agent.prompt()
    agent.speak("Hm.", "Looking.")
    event = {"session_id": agent.conversation, "hook_event_name": agent.before_event, **agent.call("ls")}
    program = (
        "import sys; before = set(sys.modules); from thinktui.hooks.main import HookSpool, handle;"
        "handle(sys.argv[1], sys.argv[2].encode(), HookSpool(None), {}); print(*set(sys.modules) - before)"
    )
    event = json.dumps(event | {"transcript_path": str(agent.transcript)})
    imported = subprocess.check_output([sys.executable, "-c", program, agent.name, event], text=True).split()
    assert len(actions()) == 1
    assert not {"typing", "pathlib", "msgspec", "hashlib", "datetime", "dataclasses", "subprocess"} & set(imported)


_FIELDS = """agent_id agent_type args call_id command content cwd details duration_ms error exit file_path id item
last_assistant_message llmContent message metadata notification_type output parts payload prompt prompt_response
questions result session_id start stdout summary text thoughts time timestamp tool tool_input tool_name
tool_response tool_use_id type"""
_WORDS = (
    "Bash bash thinktui_think assistant gemini text thinking reasoning ToolPermission permission_prompt . \ud800 \0"
)
_keys = st.sampled_from(_FIELDS.split())
_leaves = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.sampled_from(_WORDS.split())
_values = st.recursive(
    _leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_keys, inner, max_size=4), max_leaves=8
)


@pytest.mark.parametrize("name", [client.name for client in CLIENTS])
@settings(max_examples=60)
@given(
    data=st.data(),
    fields=st.dictionaries(_keys, _values, max_size=10),
)
def test_any_json_is_read_without_an_error_and_stored_readably(shop, spool, name, data, fields):
    client = ClaudeCode(shop)
    event = data.draw(st.sampled_from(list(clients.named(name).hooks.events)))
    payload = {"session_id": "one", "transcript_path": str(client.transcript)} | fields | {"hook_event_name": event}
    handle(name, json.dumps(payload).encode(), HookSpool(None), {})
    assert not any(read_session(spool.sessions.path(file_id)).skipped() for file_id in spool.sessions.ids())


def _spoilt(value):
    """The same JSON, with any of its parts replaced by anything."""
    if isinstance(value, dict):
        same = st.fixed_dictionaries({key: _spoilt(item) for key, item in value.items()})
    else:
        same = st.tuples(*map(_spoilt, value)).map(list) if isinstance(value, list) else st.just(value)
    return st.integers(0, 5).flatmap(lambda roll: same if roll < 5 else _values)


@pytest.mark.parametrize("kind", CLIENTS[:3], ids=lambda client: client.name)
def test_any_line_of_a_transcript_is_read_without_an_error(shop, spool, kind):
    client = kind(shop)
    client.speak("Hm.", "Looking.")
    lines = [json.loads(line) for line in client.transcript.read_text().splitlines()]
    event = {"session_id": "one", "transcript_path": str(client.transcript), "hook_event_name": client.before_event}

    @settings(max_examples=60)
    @given(st.sampled_from(lines).flatmap(_spoilt))
    def read(line):
        client.log(line)
        handle(client.name, json.dumps(event | client.call("ls")).encode(), HookSpool(None), {})

    client.transcript.write_text("")
    read()
    session = read_session(spool.sessions.path(*spool.sessions.ids()))
    assert (session.skipped(), "Looking." in [entry.thought for entry in session.timeline()]) == ("", True)


def test_a_prompt_is_stored_where_processes_cannot_be_listed(monkeypatch):
    def refuse(*_):
        raise OSError("not supported")

    monkeypatch.setattr("psutil.Process.parents", refuse)
    handle("codex", json.dumps(PROMPT).encode(), HookSpool(None), {})
    assert listed()[0]["title"] == "Go"
