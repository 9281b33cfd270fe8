"""Thoughts, which the server stores, in one session with what the hooks store."""

import json

from tests.hooks.support import Codex, actions, listed, outline, timeline
from tests.support import STEPS, run_here, step, texts
from thinktui.core.model.our_tools import OUR_TOOLS
from thinktui_server.catalogue import TOOLS


def test_the_hooks_know_every_tool_of_the_server():
    assert set(OUR_TOOLS) == set(TOOLS)


def test_thoughts_and_actions_share_a_session_and_a_thought_appears_once(client, serve):
    server = serve()
    client.prompt("Go")
    client.think(server, STEPS, step(1, "Search first.", recommended_tools=[{"tool_name": "grep"}]))
    client.run("grep -r total .")
    client.run("make")
    client.think(server, "think", {"thought": "Found it."})
    history, _ = client.think(server, "get_thinking_history", {})
    assert [kind for kind, _ in outline()] == ["prompt", "step", "action", "action", "think"]
    assert [action["recommended"] for action in actions()] == [True, False]
    assert [thought["thought"] for thought in json.loads(texts(history)[0])["thoughts"]] == ["Search first."]
    assert len(listed()) == 1


def test_a_thought_that_names_a_session_takes_the_conversation_there(claude, serve):
    server = serve()
    claude.prompt("Go")
    claude.run("ls")
    run_here("reply", "last", "Mind the tax.")
    result, _ = claude.think(server, STEPS, step(1, "Plan.", session_id="checkout"))
    claude.run("make")
    claude.think(server, "think", {"thought": "A note."})
    assert [row["name"] for row in listed()] == ["checkout"]
    assert [words for _, words in outline()] == ["Go", "Bash ls", "Mind the tax.", "Plan.", "Bash make", "A note."]
    assert "Mind the tax." in texts(result)[1]


def test_a_session_that_the_agent_has_left_is_done_and_keeps_its_thoughts(claude, serve):
    server = serve()
    claude.prompt("Go")
    claude.think(server, STEPS, step(1, "Unnamed."))
    claude.think(server, STEPS, step(1, "Named.", session_id="checkout"))
    claude.run("make")
    assert {row["name"]: row["status"] for row in listed()} == {"checkout": "live", "default": "done"}
    assert [words for _, words in outline("default")] == ["Go", "Unnamed."]


def test_a_sub_agents_steps_form_their_own_chain(claude, serve):
    server = serve()
    claude.prompt("Go")
    for number, agent in [(1, {}), (2, {}), (1, {"agent_id": "a1"}), (2, {"agent_id": "a1"}), (3, {})]:
        claude.think(server, STEPS, step(number, total=3), **agent)
    first, second, aside, _, last = timeline()[1:]
    assert last["chain"] == first["chain"] != aside["chain"]
    assert last["parent"] == second["seq"]


def test_our_server_is_known_under_any_name_and_anothers_thought_is_stored_once_too(claude, serve):
    claude.our_prefix = "mcp__notes__"
    claude.think(serve(), "think", {"thought": "Ours."})
    claude.run({"thought": "Theirs."}, tool="mcp__other__think")
    assert outline() == [("think", "Ours."), ("think", "Theirs.")]


def test_in_codex_a_reply_goes_by_the_hook_and_not_in_the_result(shop, serve):
    codex = Codex(shop)
    codex.prompt()
    run_here("reply", "last", "Mind the tax.")
    result, answers = codex.think(serve(), "think", {"thought": "Hm."})
    assert "Mind the tax." not in str(result) and str(answers).count("Mind the tax.") == 1
