import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import get_character_cell_size

from tests.support import Agent, stored
from tests.view.support import page, picture
from thinktui.core.model.text import one_line, visible
from thinktui.core.storage.spool import Spool
from thinktui.render.prose import prose
from thinktui.render.spans import steady, text_of, width_of, wrap
from thinktui.view.rows import Folds, build_rows

PIECES = [
    "word",
    " ",
    "  ",
    "\n",
    "\r\n",
    "- ",
    "1. ",
    "**",
    "`",
    "```",
    "中文",
    "。",
    "é",
    "😀",
    "\t",
    "\x1b",
    "x" * 30,
]
PIECES += ["\u0301" * 90, "\u200d", "\ufe0f", "❤\ufe0f", "👩\u200d👧", "\u3000", "\xa0"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


def squeezed(text):
    return "".join(text.split())


@settings(max_examples=500)
@given(TEXTS | st.text(), st.integers(4, 40))
def test_wrapping_fits_and_loses_no_character(text, width):
    lines = wrap(prose(text), width)
    assert max(map(width_of, lines)) <= width
    assert squeezed("".join(map(text_of, lines))) == squeezed(visible(text))
    assert max(map(width_of, wrap(prose(text), width, max_lines=2))) <= width


@given(st.text())
def test_one_line_is_always_the_visible_text(text):
    assert squeezed(one_line(text)) == squeezed(visible(text.strip()))


@pytest.mark.parametrize("emoji", ["⚠️", "❤️", "1️⃣", "😀\ufe0f"])
def test_an_emoji_is_as_wide_to_a_terminal_that_ignores_its_selector(emoji):
    assert sum(map(get_character_cell_size, steady(f"a{emoji}b"))) == width_of([(f"a{emoji}b", "")]) == 4


def test_branches_are_lanes_with_the_numbers_in_one_column(agent, spool):
    for number, more in enumerate(
        [
            {},
            {"branch_id": "a"},
            {"branch_id": "b"},
            {"branch_id": "c", "branch_from_thought": 2},
            {},
            {"branch_id": "a"},
        ],
        1,
    ):
        agent.step(number, "t", **more)
    assert picture(build_rows("job", stored(spool), Folds(heads_open_chains=False)), 24) == [
        "●        1  t",
        "├─┬─╮",
        "│ ● │    2  t          a",
        "│ ├─┼─╮",
        "│ │ ● │  3  t          b",
        "│ │   ●  4  t          c",
        "● │      5  t",
        "  ●      6  t",
    ]


NUMBERS = st.none() | st.integers(1, 8)


@settings(max_examples=150)
@given(
    st.lists(
        st.tuples(st.integers(1, 8), st.sampled_from([None, *"abcdefgh"]), NUMBERS, NUMBERS), min_size=1, max_size=25
    ),
    st.booleans(),
)
def test_any_tree_shows_every_step_within_the_width(steps, only_standing):
    with tempfile.TemporaryDirectory() as folder:
        agent = Agent(Spool(folder), max_history_size=15)
        for number, branch, origin, revises in steps:
            agent.step(number, "long " * 30, branch_id=branch, branch_from_thought=origin, revises_thought=revises)
        session = stored(Spool(folder))
    rows = build_rows("job", session, Folds(only_standing, heads_open_chains=False))
    superseded = {step.revises for step in session.steps()} if only_standing else set()
    assert sorted(row.entry.seq for row in rows if not row.heading) == sorted(session.entries.keys() - superseded)
    assert max(map(len, picture(rows, 44) + page(rows, 44))) <= 44


def test_a_joiner_is_spelt_out_only_where_it_joins_nothing():
    assert visible("a\u200db 👩\u200d👧 ന്\u200d") == "a\\u200db 👩\u200d👧 ന്\u200d"
