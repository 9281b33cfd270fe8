import pytest

from tests.activity import ActiveAgent
from tests.support import STEPS, run, step, stored, thoughts
from tests.ui.support import monitoring
from thinktui.core.storage import holds

pytestmark = pytest.mark.anyio


async def test_reply_withdraw_and_hold(serve, spool):
    server = serve()
    for number in (1, 2):
        server.ok(STEPS, step(number, session_id="job"))
    async with monitoring(spool) as user:
        await user.press("k", "r", *"oops", "enter")
        await user.sees("you   queued", "oops")
        await user.press("x")
        await user.sees("withdrawn", without="queued")
        await user.press("f", "h")
        await user.sees("will stop at its next call")
        server.send("tools/call", {"name": STEPS, "arguments": step(3, session_id="job")})
        await user.sees("held 4", "3 of 9")
        await user.press("r", *"quit", "enter")
        await user.sees("  quit", "you   delivered", without="held")
        assert server.receive()["result"]["content"][1]["text"].endswith("about step 3:\nquit")
        await user.press("h")
        await user.sees("Release")
        await user.press("h")
        await user.sees("1 working", without="held")


async def test_a_reply_has_many_lines_and_none_of_it_runs_as_keys(agent, spool):
    agent.step(1)
    async with monitoring(spool) as user:
        user.type_ahead("r", *"ax", "backspace", "alt+enter", "c", "shift+enter", "q", "ctrl+j")
        user.paste("one\r\ntwo\rthree\x1b")
        user.type_ahead("enter")
        await user.sees("queued")
    assert thoughts(spool) == ["thought 1", "a\nc\nq\none\ntwo\nthree\\x1b"]


async def test_each_session_keeps_its_draft_even_after_a_restart(agent, spool):
    agent.step(1, session_id="other")
    agent.step(1)
    async with monitoring(spool) as user:
        await user.press("r", *"for job", "escape")
        await user.sees("✎", "r Draft", without="for job")
        await user.press("]", "r")
        await user.sees("Your message to the agent")
        await user.press(*"for other", "ctrl+q")
    async with monitoring(spool) as user:
        await user.press("r", *", more", "enter", "]", "r", "enter")
        await user.sees("queued", "for other", without="✎")
    assert (thoughts(spool)[-1], thoughts(spool, "other")[-1]) == ("for job, more", "for other")


@pytest.mark.parametrize("size", [(160, 45), (80, 24), (50, 16)])
async def test_the_step_stays_in_sight_while_typing(agent, spool, size):
    agent.chain(*(f"step number {number}" for number in range(1, 61)), total=99)
    async with monitoring(spool, size=size) as user:
        await user.press("r", "a", *["ctrl+j"] * 15, *"last line")
        agent.step(61, "a later step", total=99)
        await user.sees("1 new", "last line", "step number 60")
        await user.press("enter")
        await user.sees("following")
    assert stored(spool).entries[62].about == "step 60"


async def test_the_box_answers_a_held_call_and_keeps_the_draft_when_time_runs_out(spool):
    agent = ActiveAgent(spool)
    agent.step(1)
    async with monitoring(spool) as user:
        await user.press("h", "r", *"not that")
        call = agent.start("rm -r build")
        with holds.Wait.begin(spool, agent.file_id, None, call.thought).ending():
            await user.sees("held 4", "Your reply skips this call: Bash rm -r build", "held at Bash rm -r build")
            await user.sees("■ Bash  rm -r build", without="running")
        await user.sees("the call went on", "not that")
        await user.press("enter")
        await user.sees("queued")
    assert [reply.answers for reply in agent.read().queued.values()] == [call.seq]


async def test_a_reply_that_cannot_be_sent_stays_in_its_box(agent, spool):
    agent.step(1)
    async with monitoring(spool) as user:
        await user.press("r")
        user.paste("x" * 10_001)
        await user.sees("that paste has 10,001")
        for _ in range(2):
            user.paste("word " * 1100)
        await user.press("enter")
        await user.sees("11,000 of 10,000", "takes 1 to 10000 characters")
        await user.press("f7", *"short")
        agent.store.clear("job")
        await user.sees("This session has been cleared")
        await user.press(*" quit", "enter")
        await user.sees("is gone", "short quit")
        await user.press("escape", "u")
        await user.sees("Restored")
        await user.press("r", "enter")
        await user.sees("you   queued", "short quit")


async def test_holding_a_session_that_is_over_says_so(agent, spool):
    agent.chain("all done")
    async with monitoring(spool) as user:
        await user.press("h")
        await user.sees("This session is over")


async def test_keys_typed_after_quitting_do_nothing(agent, spool):
    agent.step(1)
    async with monitoring(spool) as user:
        user.type_ahead(*"qc")
        await user.until(lambda: user.app.return_code == 0)
    assert thoughts(spool) == ["thought 1"]


async def test_quitting_releases_the_holds_placed_here_and_no_others(agent, spool):
    agent.step(1, session_id="other")
    agent.step(1)
    async with monitoring(spool) as user:
        await user.press("h")
        run("hold", "other")
        await user.sees("2 need you")
        await user.press("q")
    assert [file_id.partition("-")[0] for file_id in holds.all_current(spool)] == ["other"]
    assert user.app.parting_words == ["Released 1 hold."]
