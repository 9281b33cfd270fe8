"""Reading in comfort: the page, the branches, the layout, scrolling, and the way back."""

import os

import pytest

from tests.activity import ActiveAgent
from tests.hooks.support import ClaudeCode
from tests.support import path_of, run_here
from tests.transcripts import FILES
from tests.ui.support import Clock, monitoring
from thinktui.render import listing
from thinktui.view import scroller

pytestmark = pytest.mark.anyio

TALL = "\n".join(f"- line {number}." for number in range(400))


def real_thought(characters, start="Begin"):
    """Of the shape that real ones have: some prose, a list, and more prose."""
    prose = "the pool has twenty connections and each checkout takes two of them, " * 40
    items = "".join(f"{number}. {prose[:55]}\n" for number in (1, 2, 3))
    rest = (characters - len(items)) // 2
    return f"{start} {prose[:rest]}:\n\n{items}\n{prose[: rest - 20]} **Finis**"


def words_on_page(user):
    return " ".join(user.pane("rows")).replace("▌", " ").replace("│", " ").split()


@pytest.mark.parametrize(("size", "characters"), [((120, 36), 840), ((120, 36), 1290), ((80, 24), 400)])
async def test_a_real_thought_is_whole_with_no_key_however_many_calls_follow_it(spool, size, characters):
    agent = ActiveAgent(spool)
    agent.prompt("Why?")
    agent.step(1, real_thought(characters, "Earlier"))
    async with monitoring(spool, size=size) as user:
        agent.step(2, text := real_thought(characters))
        for number in range(60):
            agent.act(f"make part{number}", state="failed" if number % 2 else "ok")
        await user.sees("part59", "commands", "following")
        assert " ".join(text.replace("**", "").split()) in " ".join(words_on_page(user))
        assert not user.app.screen.panes["detail"].display


async def test_the_calls_that_gave_way_can_be_opened(spool):
    agent = ActiveAgent(spool)
    agent.summarise("Try each part.")
    for number in range(60):
        agent.act(f"make part{number}", state="failed")
    async with monitoring(spool) as user:
        await user.sees("Try each part.", "part59", without="part5 ")
        await user.press("j", "space")
        await user.sees("make part5 ")


async def test_a_thought_taller_than_the_pane_shows_from_its_start_and_is_read_to_its_end(agent, spool):
    agent.step(1, "alpha")
    async with monitoring(spool, size=(80, 24)) as user:
        agent.step(2, source := "## Plan\n\n**Keep** Vec<String> in __init__.py\n\n" + TALL, total=2)
        await user.sees("2 of 2", "Keep Vec<String> in __init__.py", "↓ it goes on", without="**")
        await user.press("y")
        assert user.app.clipboard == source
        await user.press("G")
        await user.sees("line 399.", without="it goes on")


@pytest.mark.parametrize("key", ["j", "pagedown"])
async def test_going_down_skips_no_line(agent, spool, key):
    lengths = (3, 30, 9, 9, 9, 25, 1)
    agent.chain(
        *("\n".join(f"- line {step}-{number}." for number in range(count)) for step, count in enumerate(lengths))
    )
    async with monitoring(spool, size=(80, 24)) as user:
        await user.press("g")
        seen = set(words_on_page(user))
        while "line 6-0." not in user.selected():
            await user.press(key)
            seen |= set(words_on_page(user))
        assert sum(word[1:2] == "-" for word in seen) == sum(lengths)


@pytest.mark.parametrize("key", ["G", "f"])
@pytest.mark.parametrize("view", [[], ["z"]], ids=["page", "outline"])
async def test_the_page_and_the_outline_both_follow(agent, spool, key, view):
    agent.chain("alpha", "bravo\n\nand more", total=9)
    async with monitoring(spool) as user:
        await user.press(*view, "k")
        await user.sees("paused")
        await user.press(key)
        agent.step(3, "charlie")
        await user.is_on("charlie")
        assert ("bravo and more" in user.screen) == bool(view)


async def test_enter_goes_from_the_outline_to_the_whole_step(agent, spool):
    agent.chain("alpha\n\n" + TALL, "bravo")
    async with monitoring(spool) as user:
        await user.press("z", "k", "enter")
        await user.sees("1 of 2", "• line 20.", "z Outline")


async def test_the_lower_pane_opens_only_for_a_call_that_is_moved_to_or_that_waits(spool):
    agent = ActiveAgent(spool)
    agent.prompt("Go.")
    agent.summarise("Build first.")
    agent.act("make", output="\n".join(f"built part{number}" for number in range(25)))
    async with monitoring(spool) as user:
        lower = user.app.screen.panes["detail"]
        await user.sees("Build first.", without="built part0")
        await user.press("j")
        await user.sees("Build first.", "built part0", without="built part24")
        await user.press("enter", "G")
        await user.sees("built part24")
        await user.press("escape", "k")
        assert not lower.display
        await user.press("f")
        agent.act("rm -r build", state="asking")
        await user.until(lambda: lower.display and "rm -r build" in " ".join(user.pane("detail")))
        assert lower.box.height == 4, "it is no taller than it needs to be"


async def test_summaries_have_one_label(spool):
    agent = ActiveAgent(spool)
    for words in ("First this.", "Then that.", "And so on."):
        agent.summarise(words)
    async with monitoring(spool) as user:
        await user.sees("First this.", "And so on.")
        assert user.screen.count("summary of the reasoning") == 1


async def test_a_first_answer_stays_whole_while_there_is_room(spool):
    agent = ActiveAgent(spool)
    agent.prompt("One?")
    agent.say("The first answer.\n\n- with\n- a\n- list\n\nAnd its end.")
    async with monitoring(spool, size=(200, 50)) as user:
        agent.prompt("Two?")
        agent.say("The second.")
        await user.sees("The second.", "• list", "And its end.", without="▸")


@pytest.mark.parametrize(
    "text",
    [
        "start " + "word " * 19_990,
        "start\n\n|" + "|".join(f"column{n}" for n in range(20)) + "|\n" + "|-" * 20 + "|\n" + "|cell" * 20 + "|",
        "start\n\n```python\n" + "x = 1\n" * 9000,
        "start " + "连接池已经耗尽。" * 9000,
        "start " + "\x1b[2J\x07\x9b" * 9000,
    ],
    ids=["huge", "wide table", "open fence", "CJK", "controls"],
)
async def test_a_bad_thought_is_drawn_without_being_laid_out_to_its_end(agent, spool, monkeypatch, text):
    drawn = []
    page_lines = listing.page_lines
    monkeypatch.setattr(
        listing, "page_lines", lambda *given: (drawn.append(line) or line for line in page_lines(*given))
    )
    for number in range(1, 200):
        agent.step(number, total=999)
    agent.step(200, text, total=999)
    async with monitoring(spool) as user:
        await user.is_on("start")
        assert len(drawn) < 200 and not set(user.screen) & set("\x1b\x07\x9b")


async def test_a_key_is_answered_on_the_way_to_the_end_of_a_huge_step(agent, spool, monkeypatch):
    monkeypatch.setattr(scroller, "STAGE_SECONDS", 0)
    agent.step(1, "the same line\n" * 7000 + "the end", total=1)
    async with monitoring(spool) as user:
        user.type_ahead("G", "y")
        await user.sees("Copied", without="the end")


async def test_a_new_step_shows_before_the_huge_one_above_it_has_been_laid_out(agent, spool, monkeypatch):
    monkeypatch.setattr(scroller, "STAGE_SECONDS", 0)
    agent.step(1, "the same line\n" * 7000 + "the end")
    agent.step(2, "what came next")
    async with monitoring(spool) as user:
        await user.sees("what came next", without="the end")


async def test_a_hit_far_down_a_thought_is_scrolled_to(agent, spool):
    agent.chain(TALL + "\n\nthe quokka", "next")
    async with monitoring(spool) as user:
        await user.press("/", *"quokka", "enter")
        await user.sees("line 399.", "the quokka", "hit 1 of 1")


@pytest.mark.parametrize(
    ("client", "setting"), [("claude-code", "showThinkingSummaries"), ("codex", "model_reasoning_summary")]
)
async def test_a_session_without_reasoning_names_the_clients_setting(spool, shop, client, setting):
    [saved] = [kind(shop) for kind in FILES if kind.client == client]
    saved.turn()
    run_here("sync")
    async with monitoring(spool, size=(80, 24)) as user:
        await user.sees("No reasoning here", setting)
        saved.prompt("Think.")
        saved.think("think", {"thought": "Now I think."}, server="other")
        run_here("sync")
        await user.sees("Now I think.", without=setting)


async def test_the_list_is_narrow_with_two_lines_for_a_session_and_one_meaning_for_a_mark(spool):
    agent = ActiveAgent(spool, "default")
    agent.prompt("Checkout times out")
    agent.act("pytest", state="failed", exit_code=1, output="1 failed in 2s")
    agent.turn("ended")
    agent.turn("closed")
    clock = Clock()
    clock.skipped = 265 * 86400 + 60
    async with monitoring(spool, clock=clock) as user:
        assert [line[1:].rstrip() for line in user.pane("sessions")[1:3]] == [
            "· Checkout times out    265d",
            "  shop · tests ✗ 1",
        ]


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("TodoWrite", {"todos": [{"content": "Read it", "status": "pending"}]}, "To-do"),
        ("mcp__github__get_issue", {"ids": ["a", "b"]}, "github:get_issue ids: a, b"),
    ],
)
async def test_a_running_call_is_listed_in_words(spool, shop, tool, arguments, words):
    client = ClaudeCode(shop)
    client.prompt()
    client.before(client.call(arguments, tool))
    async with monitoring(spool, size=(80, 24)) as user:
        await user.press("b")
        assert words in user.pane("sessions")[2] and not {"mcp__", "todos:"} & set(user.screen.split())


async def test_clearing_everything_says_so_and_how_to_undo_it(agent, spool):
    agent.step(1)
    async with monitoring(spool) as user:
        await user.press("C", "y")
        await user.sees("Cleared; u undoes it", without="No thoughts yet")


async def test_branches_are_set_side_by_side(agent, spool):
    agent.step(1, "the question")
    async with monitoring(spool) as user:
        await user.press("=")
        await user.sees("no branches here")
        agent.step(2, "take redis", branch_id="a", branch_from_thought=1)
        agent.step(2, "take kafka", branch_id="b", branch_from_thought=1)
        await user.sees("= Compare")
        await user.press("=")
        await user.until(lambda: any("take redis" in line and "take kafka" in line for line in user.pane("detail")))
        await user.press("escape")
        await user.sees("Sessions", "following")


async def test_activity_is_hidden_and_shown_in_every_session_and_the_feed(spool):
    for name in ("other", "job"):
        agent = ActiveAgent(spool, name)
        agent.step(1, f"thought of {name}")
        agent.act("make test")
    async with monitoring(spool) as user:

        def shows_action():
            return any("make test" in line for line in user.pane("rows"))

        assert shows_action()
        for key in ("i", "]", "a"):
            await user.press(key)
            await user.sees("activity hidden")
            assert not shows_action()
        await user.press("i")
        assert shows_action()
        await user.press("escape")
        assert shows_action()


async def test_the_list_hides_and_the_split_moves(agent, spool):
    agent.step(1)
    async with monitoring(spool) as user:
        width = len(user.pane("sessions")[0])
        await user.press("+")
        assert len(user.pane("sessions")[0]) < width
        await user.press("escape", "+", "+")
        assert len(user.pane("sessions")[0]) > width
        await user.press("b")
        await user.sees("b Sessions", "[● job]", without="Working")


@pytest.mark.parametrize("width", [50, 99])
async def test_under_100_columns_the_list_is_a_strip_that_opens(agent, spool, width):
    agent.chain("elsewhere", session_id="other")
    agent.step(1, "here")
    async with monitoring(spool, size=(width, 20)) as user:

        def panes():
            return [name for name, pane in user.app.screen.panes.items() if pane.display]

        assert panes() == ["rows"] and "[● job] · other" in user.screen.splitlines()[0]
        await user.press("b")
        assert panes() == ["sessions"]
        await user.press("j", "enter")
        await user.is_on("elsewhere")
        await user.pilot.resize_terminal(100, 30)
        await user.until(lambda: panes() == ["sessions", "rows"])


@pytest.mark.parametrize(
    ("keys", "escapes"),
    [
        (["a"], 1),
        (["a", "g", "enter"], 2),
        (["z", "r"], 1),
        (["/", *"elsewhere", "enter"], 2),
        (["p", ".", "r"], 2),
        (["o"], 1),
        (["t", "?"], 2),
        (["F", "x"], 1),
    ],
)
async def test_esc_returns_to_where_you_were(agent, spool, keys, escapes):
    agent.chain("elsewhere", session_id="other")
    agent.step(1, "alpha")
    agent.step(2, "bravo", revises_thought=1)
    agent.step(3, "charlie")
    async with monitoring(spool) as user:
        await user.press("k", *keys)
        await user.until(lambda: not (user.app.monitor.results and user.app.monitor.results.searching))
        agent.chain("news", session_id="other")
        await user.until(lambda: user.app.monitor.cache.stats == spool.sessions.stats())
        await user.press(*["escape"] * escapes)
        await user.sees("job · shop", "paused", without="esc Back")
        assert "bravo" in user.selected()


async def test_the_wheel_scrolls_and_a_scroll_bar_drags_without_changing_the_selection(agent, spool):
    for number in range(60):
        agent.chain("done", session_id=f"s{number:02}")
        os.utime(path_of(spool, f"s{number:02}"), (1e9 + number,) * 2)  # The file system's own clock is too coarse.
    agent.chain(*(f"step {number}." for number in range(1, 81)), total=99)
    async with monitoring(spool, size=(100, 24)) as user:
        await user.wheel("sessions", 6)
        await user.sees("s50", "job · shop", "following", without="s59")
        await user.wheel("rows", -5)
        await user.sees("step 72.", "paused", without="step 80.")
        edge = user.app.screen.panes["sessions"].size.width - 1
        await user.pilot.mouse_down("#sessions", offset=(edge, 3))
        await user.pilot.hover("#sessions", offset=(edge - 2, 21))
        await user.pilot.mouse_up("#sessions", offset=(edge - 2, 21))
        await user.sees("s00", "job · shop")
        await user.press("k")
        await user.is_on("step 79.")


async def test_search_hints_at_its_filters_and_says_when_nothing_is_found(agent, spool):
    agent.step(1)
    async with monitoring(spool) as user:
        await user.press("/")
        await user.sees("branch:", "since:")
        await user.press(*"zebra")
        await user.sees("Nothing matches zebra")


async def test_an_emoji_with_a_variation_selector_shifts_no_border(agent, spool):
    agent.step(1, "⚠️ mind the gap", session_id="⚠️ careful")
    async with monitoring(spool) as user:
        await user.sees("mind the gap")
        assert {len(line) for line in user.screen.splitlines()} == {120}
