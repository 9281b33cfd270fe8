"""Who needs me: the order of the list, the filter, alerts and unread marks."""

import json
import os
import shutil
import sys
import time
from itertools import pairwise

import pytest

from tests.activity import ActiveAgent
from tests.support import path_of
from tests.ui.support import Clock, monitoring
from thinktui.core.recording import talkback
from thinktui.core.storage.holds import Wait
from thinktui.machines.cache import SessionCache
from thinktui.machines.every import Machines
from thinktui.machines.local import LocalMachine
from thinktui.view.session_list import SessionList
from thinktui.view.state import Monitor

pytestmark = pytest.mark.anyio


def at_work(spool, name, **more):
    agent = ActiveAgent(spool, name, **more)
    agent.prompt(f"task of {name}")
    return agent


def ask(agent, command="rm -r build"):
    return agent.start(command, state="asking")


def loop(agent):
    for _ in range(5):
        agent.act("pytest -k retry", state="failed")


def finish(agent):
    agent.say("all done")
    agent.turn("ended")


def names(user):
    return [line if line[0].isalpha() else line.split()[1] for line in user.listed()]


async def test_the_list_puts_need_first_then_work_then_the_rest_by_day(spool):
    loop(at_work(spool, "looper"))
    ask(at_work(spool, "asker"))
    at_work(spool, "quitter").turn("closed")
    talkback.hold(spool, at_work(spool, "held").file_id)
    at_work(spool, "worker").act("make")
    finish(at_work(spool, "new"))
    finish(at_work(spool, "old"))
    os.utime(path_of(spool, "old"), (time.time() - 86401,) * 2)
    async with monitoring(spool, size=(160, 45)) as user:
        needy = ["asker", "held", "looper", "quitter"]
        assert names(user) == ["Needs you", *needy, "Your turn", "new", "Working", "worker", "Yesterday", "old"]
        await user.sees("4 need you", "1 working", "asks to run rm -r build", "repeats ×5: Bash pytest", "Bash make")
        await user.sees("waiting for you, ")


async def test_one_key_goes_through_those_in_need_and_esc_comes_back(spool):
    at_work(spool, "worker").act("make")
    async with monitoring(spool) as user:
        await user.press("!")
        await user.sees("No agent needs you")
        loop(at_work(spool, "looper"))
        ask(at_work(spool, "asker"))
        await user.sees("2 need you", "! Needs you")
        for name in ("asker", "looper", "asker"):
            await user.press("!")
            await user.sees(f"{name} · shop")
        await user.press("escape")
        await user.sees("worker · shop")


async def test_no_need_stands_for_ever(spool):
    ask(at_work(spool, "asker"))
    at_work(spool, "quitter").turn("closed")
    clock = Clock()
    async with monitoring(spool, clock=clock) as user:
        await user.sees("2 need you")
        clock.skipped = 700
        await user.sees("1 needs you", "waiting for you, 11m")
        clock.skipped = 4000
        await user.sees("idle 1h", without="eeds you")


async def test_the_row_under_the_cursor_keeps_its_line_as_others_move(spool):
    agents = [at_work(spool, f"agent{number}") for number in range(6)]
    async with monitoring(spool, (120, 14)) as user:
        await user.press("escape", "j", "j")

        def cursor():
            return next((y, line.split()[1]) for y, line in enumerate(user.pane("sessions")) if line[0] == "▌")

        before = cursor()
        question = ask(agents[0])
        await user.sees("↑ 1 needs you")
        assert cursor() == before
        agents[0].update(question)
        finish(agents[5])
        await user.sees("5 working", without="eeds you")
        assert cursor() == before


async def test_a_long_list_keeps_those_in_need_in_sight(spool):
    agents = [at_work(spool, f"agent{number:02}") for number in range(20)]
    async with monitoring(spool, size=(100, 24)) as user:
        await user.press(*"]" * 19)
        assert "agent00" in user.selected("sessions")
        ask(agents[7])
        await user.sees("shop · rm -r build", "agent00 · shop")


def test_ordering_by_need_reads_only_recent_sessions(agent, spool):
    agent.chain("long ago")
    for number in range(300):
        copy = shutil.copy(path_of(spool), spool.sessions.path(f"old-{number}"))
        os.utime(copy, (time.time() - 90_000,) * 2)
    asker = at_work(spool, "asker")
    ask(asker)
    sessions = SessionList(SessionCache(spool))
    sessions.catch_up(30)
    assert (sessions.order[0], len(sessions.order), len(sessions.cache.digests)) == (asker.file_id, 302, 2)


async def test_the_filter_stays_in_sight_and_follow_and_the_feed_obey_it(spool):
    billing, shop = at_work(spool, "invoices", project="billing"), at_work(spool, "basket")
    async with monitoring(spool) as user:
        await user.press("F", *"project:billing", "enter")
        await user.sees("filter  project:billing", "invoices · billing", without="basket")
        finish(billing)
        user.app.monitor.cache.clock = lambda: time.time() + 5
        shop.say("words from the shop")
        await user.until(lambda: user.app.monitor.cache.digest(shop.file_id).latest == "words from the shop")
        await user.sees("invoices · billing", "following")
        await user.press("a")
        shop.say("more words from the shop")
        billing.say("words from billing")
        await user.sees("words from billing", without="the shop")
        await user.press("escape", "escape")
        await user.sees("basket", without="project:billing")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("status:waiting", ["asker"]),
        ("Status:looping,done", ["looper", "finisher"]),
        ("status:live pytest", ["looper"]),
        ("finish", ["finisher"]),
        ("is:failed", ["looper"]),
        ('"status:x"', []),
    ],
)
async def test_the_filter_takes_the_searchs_terms_and_a_status(spool, text, expected):
    ask(at_work(spool, "asker"))
    loop(at_work(spool, "looper"))
    finish(at_work(spool, "finisher"))
    async with monitoring(spool) as user:
        await user.press("F")
        user.paste(text)
        await user.press("enter")
        await user.until(lambda: [id.partition("-")[0] for id in user.app.monitor.sessions.order] == expected)
        await user.sees(*expected or ["None passes the filter"])


async def test_a_filter_that_makes_no_sense_is_explained_and_esc_keeps_the_old_one(spool):
    at_work(spool, "worker")
    async with monitoring(spool) as user:
        await user.press("F", *"work", "enter", "F", *"status:busy", "enter")
        await user.sees("status: takes one of")
        await user.press("escape")
        await user.sees("filter  work ")


async def test_follow_leaves_a_session_that_the_filter_hides(spool):
    first, second = at_work(spool, "first"), at_work(spool, "second")
    question = ask(first)
    ask(second)
    async with monitoring(spool) as user:
        await user.press("F", *"status:waiting", "enter")
        await user.sees("first · shop")
        first.update(question)
        await user.sees("second · shop", without="first")


def test_each_need_alerts_once_and_nothing_from_before_the_start(spool):
    def alerts():
        monitor.take_in(spool.sessions.ids())
        monitor.tick()
        return [(alert.occasions[0], alert.digest.name) for alert in monitor.sessions.needs.take_alerts()]

    ask(at_work(spool, "earlier"))
    finish(at_work(spool, "finished"))
    agent = at_work(spool, "job")
    monitor = Monitor(Machines(LocalMachine(spool.root)))
    monitor.sessions.catch_up(30)
    assert alerts() == []
    question = ask(agent)
    assert (alerts(), alerts()) == ([("waiting", "job")], [])
    agent.update(question)
    question = ask(agent, "make deploy")
    assert alerts() == [("waiting", "job")]
    agent.update(question)
    talkback.hold(spool, agent.file_id)
    assert alerts() == []
    with Wait.begin(spool, agent.file_id, None, "Bash make").ending():
        assert alerts() == [("held", "job")]
    loop(agent)
    assert alerts() == [("looping", "job")]
    loop(agent)
    assert alerts() == []
    finish(agent)
    assert alerts() == [("done", "job")]
    at_work(spool, "newcomer").turn("closed")
    assert alerts() == [("gone", "newcomer")]


async def test_the_alert_command_gets_agent_text_only_as_data(spool, home):
    code = "import os, sys; open('told', 'a').write(sys.stdin.read() + os.environ['THINKTUI_ALERT_MESSAGE'] + '\\n')"
    spool.create()
    spool.config.write_text(f'[alerts]\non = ["waiting"]\ncommand = {json.dumps([sys.executable, "-c", code])}\n')
    async with monitoring(spool) as user:
        loop(at_work(spool, "looper"))
        await user.sees("1 needs you")
        ask(at_work(spool, "asker"), "$(touch made) `touch made`; \x1b[2J\0")
        await user.until(lambda: (home / "told").exists() and (home / "told").read_text().count("\n") == 2)
    facts, message = (home / "told").read_text().splitlines()
    assert message == r"asks to run $(touch made) `touch made`; \x1b[2J\x00"
    assert [json.loads(facts)[name] for name in ("occasion", "title", "message")] == ["waiting", "asker", message]
    assert not (home / "made").exists()


async def test_an_alert_command_that_cannot_run_is_reported(spool):
    spool.create()
    spool.config.write_text('[alerts]\ncommand = ["no-such-command-here"]\n')
    async with monitoring(spool) as user:
        ask(at_work(spool, "asker"))
        await user.sees("The alert command no-such-command-here could not be run")


def unread(user):
    rows = pairwise(line[1:].split() for line in user.pane("sessions"))
    return [[first[1], second[-1]] for first, second in rows if second and second[-1].startswith("+")]


async def test_what_is_unread_stays_marked_after_a_restart(agent, spool):
    agent.chain("before any monitor", "was opened", session_id="early")
    agent.step(1)
    async with monitoring(spool) as user:
        agent.chain("one", "two", session_id="other")
        await user.sees("+2")
    agent.chain("while it was closed", session_id="later")
    agent.step(2)
    async with monitoring(spool) as user:
        assert unread(user) == [["later", "+1"], ["other", "+2"]]
        await user.press("]")
        await user.sees("while it was closed", without="+1")
    async with monitoring(spool) as user:
        assert unread(user) == [["other", "+2"]]


def test_a_session_that_only_passes_by_at_start_up_stays_unread(agent, spool):
    spool.create()
    Monitor(Machines(LocalMachine(spool.root))).unread.marks.save()
    ask(at_work(spool, "asker"))
    agent.chain("the newest, and unread")
    os.utime(path_of(spool), (time.time() + 1,) * 2)
    monitor = Monitor(Machines(LocalMachine(spool.root)))
    while monitor.sessions.is_behind:
        monitor.catch_up()
    assert [monitor.file_id[:5], monitor.unread.count(path_of(spool).stem)] == ["asker", 1]


@pytest.mark.parametrize("damage", [b"", b"{", b'{"since": "x"}', b"\xff\xfe"])
async def test_damaged_read_marks_cost_only_the_marks(agent, spool, damage):
    agent.step(1, "still shown")
    (spool.root / "monitor").mkdir()
    (spool.root / "monitor" / "read.json").write_bytes(damage)
    async with monitoring(spool) as user:
        await user.sees("still shown")


@pytest.mark.parametrize(("state", "words"), [("running", "running"), ("asking", "waits for you")])
async def test_an_open_call_has_no_result_once_its_agent_is_gone(spool, state, words):
    at_work(spool, "job").start("make deploy", state=state)
    clock = Clock()
    async with monitoring(spool, clock=clock) as user:
        await user.sees(words)
        clock.skipped = 2 * 86400
        await user.sees("gone", "no result", without=words)
