"""The plugin in Node, between a stand-in for opencode and the real hook command."""

import os

import pytest

from tests.answering.stand_ins import Opencode
from tests.answering.support import needs_node, notices, open_request, replies
from tests.hooks.support import actions, listed, outline
from tests.support import run_here, until
from tests.ui.support import monitoring

pytestmark = [pytest.mark.anyio, needs_node, pytest.mark.skipif(os.name != "posix", reason="answers need Unix sockets")]
MANNER = {"agent": "plan", "model": {"providerID": "p", "modelID": "m"}, "variant": "high"}


@pytest.fixture
def opencode(home, shop):
    client = Opencode(home, shop)
    client.do("prompt", "Plan it.", MANNER)
    yield client
    client.close()


@pytest.mark.parametrize("when", ["in mid-turn", "after the turn"])
def test_a_woken_turn_has_the_last_ones_agent_and_model_and_gets_the_reply_once(when, opencode):
    if when == "after the turn":
        opencode.event("session.idle")
        until(lambda: listed()[0]["status"] == "done")
    run_here("reply", "last", "Go on")
    if when == "in mid-turn":
        opencode.event("session.idle")
    until(lambda: len(opencode.calls) == 2)
    assert opencode.calls[0]["prompt"].items() >= MANNER.items()
    assert str(opencode.calls[1]["parts"]).count("Go on") == 1 and replies() == [("Go on", "delivered")]


@pytest.mark.parametrize("failure", ["returned", "thrown"])
def test_a_reply_that_opencode_refuses_stays_queued_and_goes_with_the_next_prompt(failure, opencode):
    opencode.do("fail", failure)
    run_here("reply", "last", "Go on")
    opencode.event("session.idle")
    assert "would not start a turn" in until(notices)[0]
    assert replies() == [("Go on", "queued")]
    assert "Go on" in str(opencode.do("prompt", "Hello?", MANNER))


async def test_an_edit_shows_opencodes_diff_and_is_allowed_once(opencode, spool):
    opencode.ask("a", "write", {"diff": "@@ -1 +1 @@\n-old line\n+new line\n"}, filePath="a.py", content="new line\n")
    async with monitoring(spool) as user:
        await open_request(user, "-old line", "opencode")
        await user.press("y")
        await user.sees("answered here")
    assert opencode.calls == [{"url": "/permission/for-a/reply", "body": {"reply": "once"}}]


@pytest.mark.parametrize("failure", ["returned", "thrown"])
async def test_an_answer_that_opencode_refuses_is_not_on_record_and_its_words_are_kept(failure, opencode, spool):
    opencode.do("fail", failure)
    opencode.ask("a", command="rm -r build")
    async with monitoring(spool) as user:
        await open_request(user)
        await user.press("n", *"no", "enter")
        await user.until(notices)
    assert [(call["state"], call.get("answered_by")) for call in actions()] == [("asking", None)]
    assert replies() == [("no", "queued")]


async def test_denying_one_of_two_warns_and_both_are_on_record_as_denied_here(opencode, spool):
    opencode.ask("a", command="touch a")
    opencode.ask("b", command="touch b")
    until(lambda: len(list(spool.requests.glob("*"))) == 2)
    async with monitoring(spool) as user:
        await open_request(user, "also denies its 1 other request")
        await user.press("n", "enter")
        await user.until(
            lambda: [(call["state"], call.get("answered_by")) for call in actions()] == [("skipped", "monitor")] * 2
        )


async def test_the_words_with_which_a_question_is_declined_reach_the_model(opencode, spool):
    questions = [{"question": "Which?", "options": [{"label": "Redis"}]}]
    opencode.begin("a", "question", questions=questions)
    opencode.event("question.asked", id="q", questions=questions, tool={"callID": "a"})
    async with monitoring(spool) as user:
        await open_request(user, "Which?")
        await user.press("n", *"none", "enter")
        await user.until(lambda: opencode.calls)
    assert opencode.calls == [{"url": "/question/q/reply", "body": {"answers": [["none"]]}}]
    assert len(outline()) == 2
