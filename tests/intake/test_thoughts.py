"""Another server's thinking calls are steps and notes, each once."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from tests.hooks.support import CLIENTS, listed, outline, timeline
from tests.intake.test_once import Both, sync
from tests.support import STEPS, files_of, run_here, step, stored
from tests.transcripts import ClaudeCodeFile
from thinktui.core.storage.hook_spool import HookSpool

SERVER, TOOL = "sequential-thinking", "sequentialthinking"
SECRET = "Zq8vN3kLp0Xw7RtY4m"


def sent(number, thought, **more):
    return {"thought": thought, "thoughtNumber": number, "totalThoughts": 4, "nextThoughtNeeded": number < 4, **more}


CHAIN = [
    sent(1, "Which queue?"),
    sent(2, "Redis.", branchId="redis", branchFromThought=1),
    sent(3, "Which queue, really?", isRevision=True, revisesThought=1),
    sent(4, "The table."),
]


def tree():
    """Each step's words, and those of its parent and of what it revises."""
    steps = {entry["seq"]: entry for entry in timeline() if entry["kind"] == "step"}
    words = {seq: entry["thought"] for seq, entry in steps.items()}
    return [(entry["thought"], words.get(entry["parent"]), words.get(entry["revises"])) for entry in steps.values()]


TREE = [
    ("Which queue?", None, None),
    ("Redis.", "Which queue?", None),
    ("Which queue, really?", "Which queue?", "Which queue?"),
    ("The table.", "Which queue, really?", None),
]


def test_a_transcripts_calls_become_a_tree_at_their_own_time(kind, shop, spool):
    saved = kind(shop, days_ago=3)
    saved.prompt("Pick one.")
    for arguments in CHAIN:
        saved.think(TOOL, arguments, server=SERVER)
        saved.run("ls")
    saved.finish("Done.")
    sync()
    assert "Nothing new" in run_here("import", saved.path)
    assert [kind for kind, _ in outline()] == ["prompt", *["step", "action"] * 4, "said"]
    assert tree() == TREE and run_here("search", "is:step").count("\n") == 4
    assert spool.sessions.stat_of(saved.file_id).modified < saved.clock()
    assert "only read from a transcript" in run_here("reply", "last", "Hello", status=1)


@pytest.mark.parametrize("client", CLIENTS)
def test_hooks_store_them_masked(client, shop, spool):
    agent = client(shop)
    agent.prompt()
    for tool, arguments in [*((TOOL, each) for each in CHAIN), ("think", {"thought": f"DB_PASSWORD={SECRET}"})]:
        agent.run(arguments, tool=agent.our_prefix.replace("thinktui", SERVER) + tool)
    assert tree() == TREE
    assert outline()[5:] == [("think", "DB_PASSWORD=[masked]")]
    assert not any(SECRET.encode() in content for content in files_of(spool).values())


def think(agent, arguments, server=SERVER, answer=lambda call: None):
    call = agent.hooks.call(arguments, f"mcp__{server}__{TOOL}")
    agent.hook("PreToolUse", **call)
    answer(call)
    # Codex saves a call's end before its hook, and Claude Code after.
    if agent.saved.client == "codex":
        agent.saved.think(TOOL, arguments, call["tool_use_id"], server)
    agent.hook("PostToolUse", **call, tool_response="{}")
    if agent.saved.client != "codex":
        agent.saved.think(TOOL, arguments, call["tool_use_id"], server)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("is_ours", [False, True], ids=["another server", "ours, under another name"])
def test_hooks_and_sync_in_any_order_store_each_once(kind, shop, serve, seed, is_ours):
    chance, server = random.Random(seed), serve() if is_ours else None

    def answer(call):
        if server:
            server.ok(TOOL, call["tool_input"], {agent.hooks.id_key: call["tool_use_id"]})

    agent = Both(kind, shop, lambda: chance.random() < seed / 3 and sync())
    agent.hook("UserPromptSubmit", prompt="Pick one.")
    agent.saved.prompt("Pick one.")
    for arguments in CHAIN:
        think(agent, arguments, answer=answer)
    agent.saved.finish("Done.")
    agent.hook("Stop", last_assistant_message="Done.")
    sync()
    assert (len(listed()), len(outline()), tree()) == (1, 6, TREE)


def test_a_turn_whose_tool_hooks_failed_has_them_at_its_end(kind, shop):
    agent = Both(kind, shop)
    agent.hook("UserPromptSubmit", prompt="Pick one.")
    agent.saved.prompt("Pick one.")
    for arguments in CHAIN:
        agent.saved.think(TOOL, arguments, server=SERVER)
    agent.hook("Stop", last_assistant_message="Done.")
    assert tree() == TREE


def test_our_server_under_another_name_is_known_without_hooks(kind, shop, serve):
    saved, server = kind(shop), serve(name=kind.client, cwd=shop, env={"CLAUDE_CODE_SESSION_ID": "first"})
    saved.prompt("Go")
    server.ok(STEPS, arguments := step(1, "Plan.", session_id="cart"), {"threadId": "first"})
    saved.think(STEPS, arguments, server="notes")
    sync()
    assert ([row["name"] for row in listed()], outline()) == (["cart"], [("prompt", "Go"), ("step", "Plan.")])


def test_a_resumed_conversation_does_not_repeat_them(shop):
    for name, count in (("first", 2), ("resumed", 4)):
        saved = ClaudeCodeFile(shop, name, days_ago=1)
        saved.prompt(name)
        for number, arguments in enumerate(CHAIN[:count]):
            saved.think(TOOL, arguments, f"toolu_01AbCdEfGhIjKlMnOpQrStU{number}", SERVER)
        sync()
    assert [row["steps"] for row in listed()] == [2, 2]


def test_conversations_whose_calls_are_only_counted_keep_their_own(shop):
    for name in ("first", "second"):
        ClaudeCodeFile(shop, name).think(TOOL, CHAIN[0], "call_0", SERVER)
    sync()
    assert [row["steps"] for row in listed()] == [1, 1]


def test_the_past_goes_before_a_live_chain_and_does_not_break_it(kind, shop):
    agent = Both(kind, shop)
    for thought in ("Long ago.", "Also long ago."):
        agent.saved.think(TOOL, sent(1, thought), server=SERVER)
    agent.hook("UserPromptSubmit", prompt="Pick one.")
    agent.saved.prompt("Pick one.")
    think(agent, CHAIN[0])
    sync()
    for arguments in CHAIN[1:]:
        think(agent, arguments)
    assert tree() == [("Long ago.", None, None), ("Also long ago.", None, None), *TREE]


def test_what_our_server_would_refuse_is_kept_since_the_other_took_it(shop):
    saved = ClaudeCodeFile(shop)
    unknown_tool = {"available_tools": ["ls"], "recommended_tools": [{"tool_name": "grep"}]}
    saved.think("sequentialthinking_tools", sent(1, "Plan.", **unknown_tool), server="other")
    saved.think(TOOL, sent(2, "Long name.", branchId="b" * 300), server=SERVER)
    saved.think("think", {"thought": "x " * 80_000, "how_hard": "very"}, server="other")
    saved.think("sequential_thinking", {"thought": "Better.", "revise": "Plan"}, server="devtools")
    saved.think("think", {"idea": "no thought"}, server="other")
    saved.result(saved.call(sent(0, "Wrong."), f"mcp__{SERVER}__{TOOL}"), "Invalid thoughtNumber", code=1)
    sync()
    entries = timeline()
    assert [entry["kind"] for entry in entries] == ["step", "step", "think", "step", "action", "refused"]
    assert "characters left out" in entries[2]["thought"] and entries[3]["revises"] == entries[0]["seq"]
    assert "Invalid thoughtNumber" in entries[5]["reason"]


def test_a_call_that_the_last_release_stored_as_an_action_becomes_a_step(shop, spool):
    saved = ClaudeCodeFile(shop)
    saved.think(TOOL, CHAIN[0], "call-1", SERVER)
    before = (datetime.now(UTC) - timedelta(seconds=1)).isoformat()
    line = {"kind": "action", "by": {"client": "claude-code", "call_id": "call-1"}, "state": "ok", "thought": TOOL}
    line |= {"tool_name": f"mcp__{SERVER}__{TOOL}", "created_at": before, "copied_at": before}
    key = {"name": "default", "project": str(shop.resolve()), "owner": "conversation:first"}
    HookSpool(None).append(saved.file_id, key, [line])
    sync()
    assert [entry.thought for entry in stored(spool, "last").entries.values()] == ["Which queue?"]
