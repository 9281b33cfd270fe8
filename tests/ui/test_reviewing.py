import pytest

from tests.scenes import thoughts_of, write_story
from tests.ui.support import monitoring
from thinktui.demo.stories import CHECKOUT

pytestmark = pytest.mark.anyio


@pytest.fixture
def checkout(spool):
    write_story(spool, thoughts_of(CHECKOUT), ended=10)
    return spool


async def test_a_revision_links_back_and_can_hide_what_it_superseded(checkout):
    async with monitoring(checkout, size=(160, 60)) as user:
        await user.press("k", "k")
        await user.is_on("revises 2")
        await user.press("o")
        await user.is_on("revised by 5")
        await user.press("s")
        await user.sees("superseded hidden", without="revised by 5")
        await user.press("s", "g", "j", "j", "j")
        await user.is_on("Found the leak")
        await user.press("o")
        await user.is_on("2 of 6")


async def test_a_past_chain_folds_to_its_conclusion_and_opens_at_its_start(agent, spool):
    agent.chain("Earlier problem", "earlier answer")
    agent.step(1, "\n".join(f"line {number}" for number in range(60)))
    async with monitoring(spool) as user:
        await user.press("g")
        await user.sees("▸ 2 steps", "earlier answer", without="Earlier problem")
        await user.press("space")
        await user.is_on("Earlier problem")


async def test_replay_plays_pauses_and_steps(agent, spool):
    agent.chain("alpha", "bravo", "charlie")
    async with monitoring(spool) as user:
        await user.press("p")
        await user.sees("replay paused 3/3", "charlie")
        await user.press(",", ",")
        await user.sees("replay paused 1/3", without="bravo")
        await user.press(".")
        await user.sees("bravo", without="charlie")
        await user.press("escape")
        await user.sees("charlie", without="replay")


async def test_search_opens_hits_in_any_session_and_highlights_them(agent, spool):
    agent.chain("the pool leaks", "unrelated", session_id="old")
    agent.step(1, "a later chain", session_id="old")
    agent.chain("nothing", "filler\n" * 80 + "deep POOL")
    async with monitoring(spool) as user:
        await user.press("/", *"pool")
        await user.sees("hit 1 of 2", "the pool leaks")
        await user.press("enter")
        await user.sees("job · shop", "deep POOL")
        assert [text for line in user.app.screen.panes["rows"].lines for text, style in line if "hit" in style] == [
            "POOL"
        ]
        await user.press("n")
        await user.is_on("the pool leaks")
        await user.press("N")
        await user.sees("job · shop", "hit 1 of 2")


async def test_a_cancelled_search_leaves_things_as_they_were(checkout):
    async with monitoring(checkout) as user:
        await user.press("/", *"since:x")
        await user.sees("takes a length of time")
        await user.press("escape")
        await user.sees("following", "7 of 7")


async def test_letters_typed_right_after_a_key_are_text_and_not_commands(checkout):
    async with monitoring(checkout) as user:
        user.type_ahead("slash", *"connectionx", "backspace", "enter")
        await user.sees("hit 1 of 4", "checkout-bug · shop-api")
        assert not checkout.trash.ids()


async def test_copy_and_export(agent, spool, home):
    agent.step(1, "a\tb\x1b")
    async with monitoring(spool) as user:
        await user.press("y")
        assert user.app.clipboard == "a\tb\\x1b"
        await user.press("e", "h", "e", "down", "enter")
        await user.until(lambda: len(list(home.glob("job*.html"))) == 2)


async def test_the_mouse_selects_and_presses_hints(agent, spool):
    agent.chain("elsewhere", session_id="other")
    agent.chain("alpha", "bravo", "charlie")
    async with monitoring(spool, size=(100, 24)) as user:
        await user.pilot.click("#rows", offset=(9, 2))
        await user.is_on("alpha")
        await user.pilot.click("#sessions", offset=(5, 4))
        await user.is_on("elsewhere")
        footer = user.screen.splitlines()[-1]
        assert footer.rstrip().endswith("? Help  q Quit")
        await user.pilot.click("#footer", offset=(footer.index("Help"), 0))
        await user.sees("Answer its request")


@pytest.mark.parametrize("no_colour", [False, True])
async def test_every_theme_draws(checkout, monkeypatch, no_colour):
    if no_colour:
        monkeypatch.setenv("NO_COLOR", "1")
    async with monitoring(checkout) as user:
        for theme in user.app.available_themes:
            before, user.app.theme = user.app.palette, theme
            await user.until(lambda before=before: user.app.palette is not before)
            await user.sees("7 of 7")


async def test_a_crash_report_holds_no_thoughts(checkout, capsys):
    def fail():
        thought = checkout.sessions.ids()[0].upper()
        raise ZeroDivisionError(len(thought))

    with pytest.raises(ZeroDivisionError):
        async with monitoring(checkout) as user:
            user.app.call_later(fail)
            await user.until(lambda: user.app.return_code)
    report = capsys.readouterr().err
    assert ("ZeroDivisionError" in report, "CHECKOUT-BUG" in report) == (True, False)
