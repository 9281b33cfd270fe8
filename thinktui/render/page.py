"""A chain as one scrolling page. Only the entries in view are drawn, and those only as far as they are seen."""

import math
import sys
from collections.abc import Iterator

from msgspec.structs import replace

from thinktui.core.model.entries import Action, Step
from thinktui.core.model.query import Query
from thinktui.core.model.session import Session
from thinktui.core.model.text import one_line
from thinktui.render.detail import Detail, entry_name
from thinktui.render.lazy import LazyLines, estimate_lines
from thinktui.render.prose import clock_time
from thinktui.render.spans import Line, clip, hanging, width_of
from thinktui.render.tree import RowOptions, badges, mark, row_lines
from thinktui.view.lanes import Graph
from thinktui.view.listing import PagePlace
from thinktui.view.rows import Key, LazyRows, Row

_WIDEST = 110
_ENTRIES_KEPT = 200
_FAR = sys.maxsize // 4


class StillDrawing(Exception):
    """The page's deadline came before the end of a long entry. What was drawn is kept for the next try."""


class Page:
    """A place names the entry that commands act on. Near the end, the view starts above it, so as to stay full."""

    def __init__(self, rows: LazyRows, session: Session, width: int, now: float, query: Query | None) -> None:
        self.rows = rows
        self._session, self._now, self._query = session, now, query
        self._width = min(width - 2, _WIDEST)
        self._margin = (" " * ((width - 2 - self._width) // 2), "")
        self._drawn: dict[Key, tuple[Row, LazyLines]] = {}
        self.deadline = math.inf
        """By the monotonic clock. After it, `scroll` raises `StillDrawing`, and `window` may not fill the view."""
        self.is_behind = False

    def index_of(self, place: PagePlace) -> int:
        return self.rows.index_of(place.key) or 0

    def row_at(self, place: PagePlace) -> Row:
        return self.rows[self.index_of(place)]

    def step(self, place: PagePlace, by: int) -> PagePlace:
        return self._place(max(0, min(self.index_of(place) + by, len(self.rows) - 1)), 0)

    def scroll(self, place: PagePlace, by: int, height: int) -> PagePlace:
        if not self.rows or not by:
            return place
        if by <= -_FAR:
            return self._place(0, 0)
        last = len(self.rows) - 1
        if by >= _FAR:
            return self._place(last, max(0, self._length(last) - height))
        top = self._top(self.index_of(place), place.line, height)
        new = self._top(*self._walk(top[0], top[1] + by), height)
        if new != top:
            return self._place(*new)
        # The view is at an end, so what moves is the entry that commands act on.
        moved = self.step(place, 1 if by > 0 else -1)
        return place if moved.key == place.key else moved

    def window(self, place: PagePlace, height: int) -> list[Line]:
        if not self.rows:
            return []
        current = self.index_of(place)
        self.is_behind = False
        try:
            lines = self._from(*self._top(current, place.line, height), height)
        except StillDrawing:
            self.is_behind, lines = True, self._from(current, place.line, height)
        return [[self._margin, ("▎ " if index == current else "  ", "primary"), *line] for index, line in lines]

    def lines_of(self, index: int) -> LazyLines:
        row = self.rows[index]
        if row.key not in self._drawn or self._drawn[row.key][0] != row:
            if len(self._drawn) >= _ENTRIES_KEPT:
                del self._drawn[next(iter(self._drawn))]
            lines = entry_lines(row, self._session, self._width, self._now, self._query)
            self._drawn[row.key] = row, LazyLines(lines, estimate_lines(row.entry.thought, self._width))
        return self._drawn[row.key][1]

    def extent(self, place: PagePlace, height: int) -> tuple[float, float]:
        """The part that is in view. It is counted in entries, since those out of sight have not been drawn."""
        index, room, skipped = self.index_of(place), height, place.line
        start = end = index + skipped / max(1, self.lines_of(index).total)
        while room > 0 and index < len(self.rows):
            shown = self.lines_of(index).count_up_to(skipped + room)
            end, room = index + shown / max(1, self.lines_of(index).total), room - (shown - skipped)
            index, skipped = index + 1, 0
        return start / len(self.rows), end / len(self.rows)

    def _length(self, index: int) -> int:
        if self.lines_of(index).draw_towards(_FAR, self.deadline) < _FAR:
            raise StillDrawing
        return self.lines_of(index).count_up_to(_FAR)

    def _place(self, index: int, line: int) -> PagePlace:
        return PagePlace(self.rows[index].key, line)

    def _from(self, first: int, line: int, height: int) -> list[tuple[int, Line]]:
        lines: list[tuple[int, Line]] = []
        for index in range(first, len(self.rows)):
            if len(lines) >= height:
                break
            start = line if index == first else 0
            lines += ((index, drawn) for drawn in self.lines_of(index).between(start, start + height - len(lines)))
        return lines

    def _top(self, index: int, line: int, height: int) -> tuple[int, int]:
        line = self.lines_of(index).count_up_to(line)
        return self._walk(index, line - (height - len(self._from(index, line, height))))

    def _walk(self, index: int, line: int) -> tuple[int, int]:
        """The entry and the line that lie so many lines from an entry's start."""
        while line < 0 and index > 0:
            index -= 1
            line += self._length(index)
        while index < len(self.rows) - 1 and (count := self.lines_of(index).count_up_to(line + 1)) <= line:
            index, line = index + 1, line - count
        return index, max(0, line)


def draw_page(rows: LazyRows, session: Session, width: int, now: float, query: Query | None = None) -> Page:
    return Page(rows, session, width, now, query)


def entry_lines(row: Row, session: Session, width: int, now: float | None, query: Query | None) -> Iterator[Line]:
    """An entry under its title, and the space after it. Actions and headings take a line, as in the tree."""
    if row.heading or isinstance(row.entry, Action):
        options = RowOptions(width, now, 1, False, query, particulars=not row.actions)
        yield from row_lines(replace(row, chain=None, graph=Graph()), options)
    else:
        yield _title(row, width, now)
        yield from hanging([("  ", "")], Detail(session, width - 2, query, diffs=False).draw(row))
    if not (row.leads_to_action and isinstance(row.entry, Action)):
        yield []


def _title(row: Row, width: int, now: float | None) -> Line:
    entry = row.entry
    left: Line = [mark(row), (f" {entry_name(entry)} ", "bold")]
    if isinstance(entry, Step) and entry.branch:
        left.append((f"{one_line(entry.branch, 24)} ", f"hue{row.graph.lane or 1} bold"))
    facts = badges(replace(row, plan=()), width // 3)
    right: Line = [(" ", ""), *facts, (" · " * bool(facts) + clock_time(entry.created_at, now), "muted")]
    if (room := width - width_of([*left, *right])) < 1:
        return clip([*left, *facts], width)
    return [*left, ("─" * room, "faint"), *right]
