"""The page as `show` and `tail` print it. Nothing is folded, and there is no lower pane to look a call up in."""

import time
from collections.abc import Iterator
from itertools import zip_longest

from thinktui.core.model.entries import Action
from thinktui.core.model.readable import as_left_on_screen
from thinktui.core.model.session import Session
from thinktui.core.model.text import one_line
from thinktui.render.facts import mark
from thinktui.render.margin import margin
from thinktui.render.outline import Look, lone_line, source_of
from thinktui.render.page import heading_of, page_gap, page_lines, page_width
from thinktui.render.spans import UNWRAPPED, Line, clip, hanging, width_of
from thinktui.render.words import draw_words
from thinktui.view.feed import Label
from thinktui.view.rows import Folds, Row, build_rows


def printed_session(file_id: str, session: Session, width: int) -> Iterator[Line]:
    look = _look(width)
    rows = build_rows(file_id, session, Folds(heads_open_chains=False))
    for row, following in zip_longest(rows, rows[1:]):
        first, *others = page_lines(row, look)
        yield from (first, *_last_words_of_a_failure(row, look.width), *others, *page_gap(row, following))


def printed_entry(row: Row, label: Label, width: int) -> Iterator[Line]:
    """A call or a short text takes one line. A longer one goes under its heading, set in by two columns."""
    look, text = Look(width, time.time()), row.entry.thought.strip()
    lead = [*source_of(row, label, look), mark(row), (" ", "")]
    room = width - width_of(lead)
    if row.is_call or ("\n" not in text and len(text) < min(room // 2, 2000) and not row.plan):
        yield lone_line(row, label, look)
        return
    heading, *tools = heading_of(row, Look(width), room)
    yield [*lead, *heading]
    yield from hanging([("  ", "")], [*tools, *draw_words(row, _look(width, indent=2))])


def _look(width: int, indent: int = 0) -> Look:
    return Look(width, is_as_typed=True) if width == UNWRAPPED else Look(page_width(width) - indent)


def _last_words_of_a_failure(row: Row, width: int) -> list[Line]:
    call = row.entry
    if not (row.is_call and isinstance(call, Action) and call.has_failed):
        return []
    words = one_line(as_left_on_screen(call.output).strip().rpartition("\n")[2], 200)
    lanes = margin(row, row.graph.below, row.graph.in_use) or [("  ", "")]
    return [clip([*lanes, (f"  {words}", "error")], width)] if words else []
