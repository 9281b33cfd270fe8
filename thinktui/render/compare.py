"""A fork's branches side by side."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest

from thinktui.core.model.query import Query
from thinktui.core.model.session import Session
from thinktui.core.model.text import one_line, plural
from thinktui.render.facts import fate_words, tools_of
from thinktui.render.prose import preview
from thinktui.render.spans import Line, hanging, joined_lines, spaced, spread, wrap, wrapped
from thinktui.render.words import draw_markdown
from thinktui.view.lanes import Alternative, Fork
from thinktui.view.rows import lone_row
from thinktui.view.scroller import Block

_NARROWEST_COLUMN = 26


def draw_branches(fork: Fork, session: Session, width: int, query: Query | None = None) -> Block[Line]:
    """As many columns as can be read. The other branches follow below, in further bands."""
    alternatives = fork.alternatives
    bands = -(-len(alternatives) // max(1, (width + 3) // (_NARROWEST_COLUMN + 3)))
    count = -(-len(alternatives) // bands)
    room = max(2, (width - 3 * (count - 1)) // count)
    columns = (
        _side_by_side([_column(one, session, room, query) for one in alternatives[start : start + count]], room)
        for start in range(0, len(alternatives), count)
    )
    return Block(spaced(chain([_origin(fork, width, query)], columns)))


def _origin(fork: Fork, width: int, query: Query | None) -> list[Line]:
    if fork.origin is None:
        return []
    text = preview(fork.origin.thought, 2 * width, "muted", query)
    return wrap([(f"From step {fork.origin.thought_number}  ", "heading"), *text], width, max_lines=2)


def _column(alternative: Alternative, session: Session, width: int, query: Query | None) -> Iterator[Line]:
    colour, steps = f"hue{alternative.lane}", alternative.steps
    name = one_line(alternative.name or "main line")
    yield spread([(name, f"{colour} bold")], [(plural(len(steps), "step"), "muted")], width)
    if alternative.fate:
        yield [fate_words(alternative.fate)]
    yield [("─" * width, colour)]
    superseded, digits = {step.revises for step in steps}, len(str(max(step.thought_number for step in steps)))
    for index, step in enumerate(steps):
        if index:
            yield []
        glyph, style = ("●", colour), ""
        if step.seq in superseded:
            glyph, style = ("○", "muted"), "muted"
        elif step.revision:
            glyph = ("↻", "warning bold")
        lines = draw_markdown(step.thought, width - digits - 3, style, query)
        if tools := tools_of(lone_row("", step, session), query):
            lines = chain(lines, wrapped(tools, width - digits - 3))
        yield from hanging([glyph, (f" {step.thought_number:>{digits}} ", "muted")], lines)


def _side_by_side(columns: Sequence[Iterable[Line]], room: int) -> Iterator[Line]:
    blank: Line = []
    for parts in zip_longest(*columns, fillvalue=blank):
        yield joined_lines((spread(part, [], room) for part in parts), (" │ ", "faint"))
