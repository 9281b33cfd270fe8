"""Coming back to an agent: folded turns, the changes, and what is new."""

import pytest

from tests.hooks.support import ClaudeCode, listed, timeline
from tests.hooks.test_addressing import names
from tests.hooks.test_review import CART, edit
from tests.ui.support import monitoring
from thinktui.core.storage import holds

pytestmark = pytest.mark.anyio


@pytest.fixture
def client(home):
    (home / "shop").mkdir()
    client = ClaudeCode(home / "shop")
    for name in ("cart.py", "tax.py"):
        (client.folder / name).write_text(CART)
    client.prompt("Implement the following plan:\n\n# Plan: Cache the rates")
    edit(client, "tax.py", "line 20", "rates = cached()")
    client.run("pytest", "58 passed in 1s")
    client.stop("Cached.")
    client.prompt("Now fix the total")
    for name in ("a.py", "b.py"):
        client.run({"file_path": name}, tool="Read")
    client.run({"pattern": "total"}, tool="Grep")
    edit(client, "cart.py", "line 12", "total = [b]sum[/b]")
    client.run("pytest | tail -1", "2 failed, 56 passed in 1s")
    client.stop("Two fail. Change the **fixtures**?")
    return client


async def test_the_three_questions_at_80_by_24(client, spool):
    async with monitoring(spool, (80, 24)) as user:
        await user.sees("[❯ Cache the rates]", "read 2 files, 1 search", "✎ cart.py", "✗ Bash", "Change the fixtures?")
        await user.sees("1 file +1 −1 · tests ✗ 2")
        await user.press("d")
        await user.sees("Changes of turn 2", "12 + total = [b]sum[/b]", "Shell changes are not seen", without="tax.py")
        await user.press("d")
        await user.sees("Changes of the session", "2 files +2 −2", "tax.py")
        await user.press("d")
        await user.sees("b Sessions")


async def test_prompts_are_a_key_apart_and_turns_open_and_fold(client, spool):
    async with monitoring(spool) as user:
        await user.press("{", "{", "space")
        await user.sees("▸ ❯ Cache the rates", "« Cached.", "1 file +1 −1 · tests ✓ 58", without="✎ tax.py")
        await user.press("enter")
        await user.sees("✎ tax.py", "58 passed")
        await user.press("j", "space", "}")
        await user.sees("▸ ❯ Cache the rates", without="✎ tax.py")
        await user.is_on("Now fix the total")


async def test_a_reply_on_a_line_of_a_diff_quotes_it(client, spool):
    async with monitoring(spool) as user:
        await user.press("d", *"jjjjj", "r", *"Why?", "enter")
        await user.until(lambda: timeline()[-1]["kind"] == "reply")
        assert timeline()[-1]["thought"] == "cart.py:12\n> total = [b]sum[/b]\nWhy?"
        await user.sees("Changes of turn 2")


async def test_a_name_given_here_stays_until_it_is_emptied(client, spool):
    before = spool.sessions.stat_of(client.file_id).modified
    async with monitoring(spool) as user:
        await user.press("R", *"Totals", "enter")
        await user.sees("─ Totals")
        assert listed()[0]["title"] == "Totals"
        assert spool.sessions.stat_of(client.file_id).modified == pytest.approx(before, abs=0.001)
        await user.press("R", "backspace", "enter")
        await user.sees("─ Cache the rates")


async def test_opening_a_session_lands_on_what_is_new(client, spool):
    other = ClaudeCode(client.folder, "second")
    other.prompt("Something else")
    async with monitoring(spool) as user:
        await user.press("f")
        user.app.monitor.choose(other.file_id)
        for number in range(8):
            client.prompt(f"Later task {number}")
            client.stop(f"Answer {number}")
        await user.sees("+8")
        user.app.monitor.select_session(user.app.monitor.sessions.index(client.file_id))
        await user.press("tab", "shift+tab")
        await user.is_on("Later task 0")
        rows = user.pane("rows")
        assert "new since" in rows[rows.index(user.selected()) - 1]


async def test_a_draft_and_a_hold_follow_a_session_that_its_agent_names(home, spool):
    client = ClaudeCode(home)
    client.prompt()
    async with monitoring(spool) as user:
        await user.press("h", "r", *"Wait")
        names(client, "cart")
        await user.sees("─ cart", without="has been cleared")
        await user.press("escape")
        await user.sees("r Draft")
    assert not holds.all_current(spool)
