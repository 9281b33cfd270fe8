import sys
import time

import pytest
from mcp import Client, StdioServerParameters

from tests.support import SERVER, STEPS, Agent, run, run_json, step, stored, thoughts
from tests.ui.support import Clock, monitoring
from thinktui.core.storage import trash, watch
from thinktui.demo.stage import running_demo
from thinktui.machines.every import Machines
from thinktui.machines.local import LocalMachine
from thinktui.view.state import Monitor

pytestmark = pytest.mark.anyio


async def test_a_clients_step_is_shown_cleared_and_restored(spool):
    async def history_length():
        return (await client.call_tool("get_thinking_history", {})).content[0].text.partition('"history_length":')[2][0]

    server = StdioServerParameters(command=SERVER, args=["--spool", str(spool.root)])
    async with monitoring(spool) as user, Client(server) as client:
        await user.sees("No thoughts yet", "~/.thinktui", "1 server connected")
        await client.call_tool(STEPS, step(1, "The pool runs dry"))
        await user.sees("1 of 9", "The pool runs dry", "1 working")
        await user.press("c")
        await user.sees("Cleared; u undoes it")
        assert await history_length() == "0"
        await user.press("u")
        await user.sees("1 of 9")
        assert await history_length() == "1"
        await client.call_tool("clear_thinking_history", {})
        await user.sees("Cleared; u undoes it")


async def test_agent_text_is_shown_literally(spool):
    hostile = "[/b] list[int] [@click=app.quit]x[/] \x1b[2J \x9b \u202e Vec<String> __init__"
    shown = r"[/b] list[int] [@click=app.quit]x[/] \x1b[2J \x9b \u202e Vec<String> __init__"
    agent = Agent(spool, project="[/p]\x1b", client="[/c]\x07")
    agent.step(1, hostile, session_id="[/s]\x1b", branch_id="[/r]\x1b", recommended_tools=[{"tool_name": "t[/t]\x1b"}])
    async with monitoring(spool, size=(160, 45)) as user:
        await user.sees(shown, r"[/s]\x1b · [/p]\x1b · [/c]\x07", r"[/r]\x1b", r"[/t]\x1b")
        for keys in (["a"], ["a", "r"], ["escape", "c"], ["t"], ["x"]):
            await user.press(*keys)
            await user.sees(r"[/s]\x1b")
            assert not set(user.screen) & set("\x1b\x9b\u202e\x07")


async def test_a_refusal_and_both_kinds_of_plan_are_shown(serve, spool):
    server = serve()
    tool = {
        "tool_name": "grep",
        "confidence": 0.8,
        "rationale": "finds it",
        "suggested_inputs": {"q": 1},
        "alternatives": ["rg"],
    }
    async with monitoring(spool, size=(160, 45)) as user:
        server.error(STEPS, step(1, available_tools=["ls"], recommended_tools=[tool]))
        await user.sees("✗ refused", '"grep" is not an available tool')
        for number, plan in enumerate(
            [{"recommended_tools": [tool]}, {"current_step": {"recommended_tools": [tool]}}], 1
        ):
            server.ok(STEPS, step(number, remaining_steps=["ship it"], **plan))
            await user.sees(f"{number} of 9", 'grep: 80% · finds it · with {"q": 1} · or rg', "ship it")
            assert user.screen.count("tools: grep") == number


async def test_follow_stays_with_a_live_session_and_counts_the_others(agent, spool):
    agent.step(1, "first of job")
    async with monitoring(spool) as user:
        agent.chain("one elsewhere", "two elsewhere", session_id="other", total=9)
        await user.sees("+2", "2 working")
        await user.is_on("first of job")
        agent.step(2, "job is done", total=2)
        await user.is_on("job is done")
        agent.step(3, "three elsewhere", session_id="other")
        await user.is_on("three elsewhere")
        await user.sees("following", without="+3")


def test_follow_lingers_on_a_conclusion(agent, spool):
    agent.step(1, total=2)
    clock = Clock()
    monitor = Monitor(Machines(LocalMachine(spool.root)), clock)
    job = monitor.file_id
    agent.step(2, "the conclusion", total=2)
    agent.step(1, session_id="other")
    concluded = stored(spool).entries[2].created_at.timestamp()
    clock.skipped = concluded + 0.1 - time.time()
    monitor.take_in(spool.sessions.ids())
    assert (monitor.file_id, monitor.listing.selected.entry.thought) == (job, "the conclusion")
    clock.skipped += 2
    monitor.tick()
    assert monitor.file_id.startswith("other-")


async def test_a_watcher_that_fails_says_so_and_is_started_again(agent, spool, monkeypatch):
    def failing(*_):
        raise ValueError("no more [/b] watches")

    agent.step(1)
    with monkeypatch.context() as patch:
        patch.setattr(watch, "watch", failing)
        async with monitoring(spool) as user:
            await user.sees("Not live", "no more [/b] watches", without="following")
            agent.step(2, "written meanwhile")
            patch.undo()
            await user.sees("written meanwhile", "following", without="Not live")


async def test_undo_on_a_live_session_gives_back_one_session(agent, spool):
    agent.step(1, "before the clear")
    async with monitoring(spool) as user:
        await user.press("c")
        agent.step(2, "after the clear")
        await user.sees("after the clear", without="before the clear")
        await user.press("u")
        await user.sees("before the clear", "after the clear", "1 of 1")
    assert thoughts(spool) == ["before the clear", "after the clear"]


@pytest.mark.parametrize("view", [[], ["a"]], ids=["tree", "feed"])
async def test_nothing_that_arrives_moves_the_view_while_paused(spool, view):
    agent = Agent(spool, max_history_size=45)
    agent.step(1, "a sub-agent", total=99)
    agent.chain(*(f"main {number}" for number in range(1, 41)), total=50)
    async with monitoring(spool) as user:
        await user.press(*view, "k", "k", "k")
        await user.is_on("main 37")

        def down_to_cursor(pane):
            lines = user.pane(pane)
            cursor = next(y for y, line in enumerate(lines) if line.startswith("▌"))
            return [line[:-12] for line in lines[: cursor + 1]]

        before = down_to_cursor("rows")
        agent.step(2, "above the cursor", total=99)
        agent.step(41, "a fork", total=50, branch_id="side", branch_from_thought=36)
        agent.step(1, "a newcomer", session_id="other")
        await user.sees("other", "paused", "new")
        for number in range(1, 101):  # A new chain, long enough to trim the selected step away.
            agent.step(number, f"flood {number}", total=200)
        await user.until(lambda: user.app.monitor.missed >= 45)
        assert down_to_cursor("rows") == before
        await user.press("G")
        await user.is_on("flood 100")


async def test_a_session_that_starts_over_while_paused_shows_only_its_new_steps(agent, spool):
    agent.chain("old one", "old two", "old three")
    async with monitoring(spool) as user:
        await user.press("k")
        agent.store.clear("job")
        agent.chain("new one", "new two", "new three", "new four")
        await user.sees("new four", without="old t")


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGKILL")
async def test_a_killed_server_leaves_its_session_gone(serve, spool):
    server = serve()
    server.ok(STEPS, step(1))
    async with monitoring(spool) as user:
        await user.sees("1 working")
        server.kill()
        await user.sees("1 needs you", "gone", without="working")


async def test_the_feed_merges_sessions_and_opens_a_steps_own_tree(agent, spool):
    agent.step(1, "job one")
    agent.step(1, "other one", session_id="other")
    async with monitoring(spool) as user:
        await user.press("a")
        agent.step(2, "job two")
        await user.is_on("job two")
        assert [line.split()[1] for line in user.pane("rows") if "──" in line] == ["job", "other", "job"]
        await user.press("k", "enter")
        await user.sees("other · shop", without="All sessions")
        agent.step(3, "job three")
        await user.sees("3/9")
        await user.press("escape")
        await user.sees("All sessions", "job three")
        await user.is_on("other one")


async def test_a_loop_is_marked_and_folded_into_one_row(agent, spool):
    agent.step(1, "Start", total=3)
    async with monitoring(spool, size=(160, 45)) as user:
        await user.press("a")
        for number in range(2, 1041):
            agent.step(number, "Let me try again", total=number + 1)
        await user.sees("repeats ×1,039", "1040 of 1041")
        assert sum("try again" in line for line in user.pane("rows")) <= 3
        await user.press("a")
        await user.is_on("×1,039")
        assert sum("try again" in line for line in user.pane("rows")) == 1
        await user.press("space")
        await user.until(lambda: sum("try again" in line for line in user.pane("rows")) > 5)


async def test_clear_all_asks_and_undo_survives_a_restart(agent, spool):
    for name in ("a", "b", "c"):
        agent.step(session_id=name)
    run("clear", "c")
    async with monitoring(spool) as user:
        await user.press("C", "n")
        assert len(run_json("ls")) == 2
        await user.press("C", "y")
        await user.sees("Cleared; u undoes it")
    async with monitoring(spool) as user:
        await user.press("u")
        await user.sees("Restored 2 sessions")
    assert sorted(row["name"] for row in run_json("ls")) == ["a", "b"]


async def test_the_trash_says_who_cleared_what_and_restores_or_purges(agent, spool):
    for name in ("keep", "drop"):
        agent.step(1, f"words of {name}", session_id=name)
    agent.store.clear("keep")
    run("clear", "drop")
    async with monitoring(spool) as user:
        await user.press("t")
        await user.sees("by tester (agent)", "by you (command-line)", "words of drop")
        await user.press("x", "y")
        await user.sees("words of keep", without="drop")
        await user.press("u")
        await user.sees("The trash is empty")
        await user.press("escape")
        await user.sees("words of keep", without="Trash is")
    assert ([row["name"] for row in run_json("ls")], run_json("ls", "--trash")) == (["keep"], [])


async def test_the_demo_plays_and_an_agent_answers_a_reply():
    with running_demo(speed=10) as spool:
        async with monitoring(spool, size=(160, 45)) as user:
            await user.sees("checkout-bug", "billing", "dotfiles")
            await user.press("a", "z")
            await user.is_on("region")
            await user.until(lambda: "Roll the queue" in user.selected())
            [billing] = [row for row in run_json("ls", "--spool", spool.root) if row["project"] == "billing"]
            run("reply", billing["id"], "use Redis", "--spool", spool.root)
            await user.sees('You said: "use Redis"')
    assert not spool.root.exists()


@pytest.mark.parametrize("key", ["h", "c", "u"])
async def test_keys_are_answered_while_an_order_waits_for_the_lock(spool, key):
    Agent(spool).step(1, "Cleared.", session_id="old")
    trash.clear(spool, spool.sessions.ids(), "monitor")
    Agent(spool).step(1, "Working.", session_id="job")
    async with monitoring(spool) as user:
        await user.sees("Working.")
        with spool.locked():
            user.type_ahead(key, "?")
            await user.until(lambda: type(user.app.screen).__name__ == "Help")
            assert not user.app._notifications, "the order has not given up yet"
