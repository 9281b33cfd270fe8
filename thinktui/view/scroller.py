"""Scrolling, for every pane: a list with a cursor, or one text.

Only what is in view is drawn. A long way through a long text is gone in stages, so that keys are answered meanwhile.
"""

import math
import sys
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, islice
from typing import Generic, Literal, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from thinktui.view.listing import Listing

LineT = TypeVar("LineT")
Anchor = Literal["top item", "cursor", "start"]
"""What keeps its place as items come and go. With `start`, the cursor may be out of sight."""
_Position = tuple[int, int]
"""An item, and how many of its lines are scrolled out above."""

STAGE_SECONDS = 0.015
_LINES_AT_ONCE = 8
_LINES_SOUGHT_AT_ONCE = 120
_SCRAP_LINES = 2
_SEARCHED = 300


class _StillDrawing(Exception):
    """The stage is over. What was drawn is kept for the next."""


class Block(Generic[LineT]):
    """An item's lines, drawn as far as they are asked for. Those above and below are not highlighted with it."""

    def __init__(
        self, lines: Iterable[LineT], above: Sequence[LineT] = (), below: Sequence[LineT] = (), estimate: int = 0
    ) -> None:
        self.above, self.below, self._estimate = len(above), len(below), estimate
        self._coming = chain(above, lines, below)
        self._is_whole = isinstance(lines, list)
        self._drawn = list(self._coming) if self._is_whole else []

    @property
    def total(self) -> int:
        """Exact once the last line has been drawn. Until then it is a guess, and more than what has been shown."""
        if self._is_whole:
            return len(self._drawn)
        return max(len(self._drawn) + self.below, self._estimate)

    def count(self, limit: int = sys.maxsize, deadline: float = math.inf) -> int:
        """How many lines there are, or `limit` if there are more."""
        # One line further, so that it is known whether the last one asked for is the gap below.
        while not self._is_whole and len(self._drawn) <= limit + self.below:
            self._drawn += (more := list(islice(self._coming, _LINES_AT_ONCE)))
            if len(more) < _LINES_AT_ONCE:
                self._is_whole = True
                break
            if time.monotonic() >= deadline and len(self._drawn) <= limit:
                raise _StillDrawing
        return min(limit, len(self._drawn))

    def between(self, start: int, stop: int) -> list[LineT]:
        return self._drawn[start : self.count(stop)]

    def __iter__(self) -> Iterator[LineT]:
        return iter(self.between(0, sys.maxsize))


class Items(NamedTuple, Generic[LineT]):
    """What a pane shows."""

    length: int
    key_of: Callable[[int], Hashable]
    block_of: Callable[[int], Block[LineT]]
    cursor: int | None = None
    newest: int | None = None
    """With this, the view is at the end, unless that would put the start of this item out of sight."""


def one_text(block: Block[LineT]) -> Items[LineT]:
    return Items(1, lambda _: 0, lambda _: block)


class Scroller:
    """Remembers which item is at the top, so items that come or go elsewhere move nothing. Moves wait for `lay_out`."""

    def __init__(self) -> None:
        self.indexes: list[int | None] = []
        """The item on each line in view. None is a line between items."""
        self.extent = (0.0, 1.0)
        """The part of the whole that is in view."""
        self.is_behind = False
        """It is still on its way to where it was scrolled."""
        self.carried_to: int | None = None
        """Where the cursor belongs, once a page has been turned."""
        self._top: _Position = (0, 0)
        self._top_key: Hashable = None
        self._cursor_key: Hashable = None
        self._cursor_line: int | None = None
        self._cursor_cut = (False, False)
        self._is_free = self._carries_cursor = False
        self._by = 0
        self._target: float | None = None
        self._sought: tuple[Hashable, int | None] = None, None
        """An item's key, and the line from which to look on in it."""
        self._deadline = math.inf

    @property
    def page(self) -> int:
        """How many items a page key moves the cursor by."""
        return max(1, len(set(self.indexes) - {None}) - 1)

    @property
    def lines_a_page(self) -> int:
        return max(1, len(self.indexes) - 1)

    def is_at_edge(self, direction: int) -> bool:
        return self.extent[1] >= 1 if direction > 0 else self.extent[0] <= 0

    def cuts_cursor(self, direction: int) -> bool:
        """The selected item is taller than the pane, and has more to show that way."""
        return self._cursor_cut[direction > 0]

    def scroll(self, lines: int) -> None:
        """Move the view alone. It goes back to the cursor when that moves."""
        self._by, self._target, self._is_free = self._by + lines, None, True
        self._sought = self._sought[0], None

    def scroll_to(self, fraction: float) -> None:
        self._by, self._target, self._is_free = 0, min(1.0, max(0.0, fraction)), True
        self._sought = self._sought[0], None

    def turn_page(self, direction: int) -> None:
        """By lines, so that no text is skipped. The cursor comes along."""
        self.scroll(direction * self.lines_a_page)
        self._carries_cursor = True

    def put_on_top(self, index: int) -> None:
        self._top, self._top_key, self._is_free = (index, 0), None, False

    def show_cursor(self) -> None:
        self._is_free = False

    def seek(self, items: Items[LineT], height: int, is_hit: Callable[[LineT], bool]) -> bool:
        """Until the user scrolls, look a little further for the selected item's first hit. True if there is more."""
        index = items.cursor or 0
        key, start = self._sought
        if key != items.key_of(index):
            key, start = items.key_of(index), 0
        if start is None:
            return False
        lines = items.block_of(index).between(start, start + _LINES_SOUGHT_AT_ONCE)
        found = next((number for number, line in enumerate(lines, start) if is_hit(line)), None)
        goes_on = found is None and len(lines) == _LINES_SOUGHT_AT_ONCE
        self._sought = key, start + len(lines) if goes_on else None
        if found is not None and found >= height:
            self._top, self._top_key, self._is_free = (index, found - 1), None, True
            self._cursor_key = None if items.cursor is None else key
        return goes_on

    def lay_out(self, items: Items[LineT], height: int, anchor: Anchor = "top item") -> list[LineT | None]:
        """The lines in view. None is a blank one."""
        if not items.length or height <= 0:
            self.indexes, self.extent, self._cursor_cut = [], (0.0, 1.0), (False, False)
            return []
        items, self._deadline = items._replace(block_of=cache(items.block_of)), time.monotonic() + STAGE_SECONDS
        top = self._find_top(items)
        try:
            top = self._new_top(items, top, height, anchor)
            self._by, self._target, self.is_behind = 0, None, False
        except _StillDrawing:
            self.is_behind = True
            top = self._meanwhile(items, top)
        self._top, self._top_key = top, items.key_of(top[0])
        items = self._with_cursor_carried(items, top, height)
        lines: list[LineT | None] = [None] * -min(0, top[1])
        self.indexes = [None] * len(lines)
        self._cursor_line, self._cursor_cut = None, (False, False)
        index, skipped, end = top[0], max(0, top[1]), 0.0
        while index < items.length and len(lines) < height:
            block = items.block_of(index)
            shown = range(skipped, block.count(skipped + height - len(lines)))
            own = range(block.above, block.total - block.below)
            if index == items.cursor:
                self._cursor_line = len(lines) + own.start - skipped
                self._cursor_cut = (
                    len(own) > height and skipped > own.start,
                    len(own) > height and shown.stop < own.stop,
                )
            lines += block.between(shown.start, shown.stop)
            self.indexes += (index if number in own else None for number in shown)
            end = index + min(1.0, shown.stop / own.stop if own.stop else 1)
            index, skipped = index + 1, 0
        start = top[0] + max(0, top[1]) / max(1, items.block_of(top[0]).total)
        self.extent = (start / items.length, end / items.length)
        return lines

    def _new_top(self, items: Items[LineT], top: _Position, height: int, anchor: Anchor) -> _Position:
        cursor, last = items.cursor, items.length - 1
        cursor_key = None if cursor is None else items.key_of(cursor)
        has_moved, self._cursor_key = cursor_key != self._cursor_key, cursor_key
        is_scrolled = self._by or self._target is not None
        if has_moved and not is_scrolled:
            self._is_free = False
        if anchor == "start" and not self._is_free:
            return 0, 0
        if items.newest is not None and not self._is_free:
            return self._at_the_end(items, items.newest, height)
        is_steady = anchor == "cursor" and not self._is_free
        if self._target == 1:
            top = last, items.block_of(last).count(deadline=self._deadline)
        elif self._target is not None:
            index = int(self._target * items.length)
            top = index, round((self._target * items.length - index) * items.block_of(index).total)
        elif is_steady and not has_moved and cursor is not None and self._cursor_line is not None:
            top = self._walk(items, cursor, items.block_of(cursor).above - self._cursor_line)
        top = self._walk(items, top[0], top[1] + self._by)
        if not is_steady:
            top = max(top, (0, 0))
            if items.length - top[0] <= height and self._is_end_in_view(items, top, height):
                top = min(top, self._ending_with(items, last, height))
        if cursor is None or self._is_free:
            return top
        if top >= (cursor, 0) or self._is_taller(items.block_of(cursor), height):
            return cursor, 0
        return min(max(top, self._ending_with(items, cursor, height)), (cursor, 0))

    def _at_the_end(self, items: Items[LineT], newest: int, height: int) -> _Position:
        if not self._is_end_in_view(items, (newest, 0), height):
            return newest, 0
        return min((newest, 0), self._ending_with(items, items.length - 1, height))

    def _meanwhile(self, items: Items[LineT], top: _Position) -> _Position:
        """While a long text above it is being drawn, the item that is wanted shows at once."""
        wanted = items.cursor if items.newest is None else items.newest
        return top if wanted is None or self._is_free else (wanted, 0)

    def _with_cursor_carried(self, items: Items[LineT], top: _Position, height: int) -> Items[LineT]:
        """It goes to the first item that begins in view, or else to the one that fills the view."""
        self.carried_to = None
        if not self._carries_cursor or self.is_behind:
            return items
        index, skipped = top
        ends_in_view = items.block_of(index).count(skipped + height) < skipped + height
        if skipped > 0 and ends_in_view:
            index = min(index + 1, items.length - 1)
        self.carried_to, self._cursor_key, self._carries_cursor = index, items.key_of(index), False
        return items._replace(cursor=index)

    def _is_taller(self, block: Block[LineT], height: int) -> bool:
        return block.count(height + block.below + 1) > height + block.below

    def _find_top(self, items: Items[LineT]) -> _Position:
        index, skipped = min(self._top[0], items.length - 1), self._top[1]
        if self._top_key is None or items.key_of(index) == self._top_key:
            return index, skipped
        near = index if items.cursor is None or self._is_free else items.cursor
        nearby = range(max(0, near - _SEARCHED), min(items.length, near + _SEARCHED))
        # Failing that, many items may have come above it.
        likely = chain(nearby, range(max(0, items.length - _SEARCHED), items.length))
        return next(((other, skipped) for other in likely if items.key_of(other) == self._top_key), (index, 0))

    def _walk(self, items: Items[LineT], index: int, lines: int) -> _Position:
        """The position so many lines from an item's start. Above the first item, the lines stay negative."""
        while lines < 0 and index > 0:
            index -= 1
            lines += items.block_of(index).count(deadline=self._deadline)
        while (
            count := items.block_of(index).count(max(0, lines) + 1, self._deadline)
        ) <= lines and index < items.length - 1:
            index, lines = index + 1, lines - count
        return index, lines

    def _is_end_in_view(self, items: Items[LineT], top: _Position, height: int) -> bool:
        index, lines = self._walk(items, top[0], top[1] + height)
        return items.block_of(index).count(lines + 1) <= lines

    def _ending_with(self, items: Items[LineT], last: int, height: int) -> _Position:
        """The highest position from which an item's end is in view. In a list, no scrap of another is at the top."""
        block = items.block_of(last)
        index, lines = self._walk(items, last, block.count(deadline=self._deadline) - block.below - height)
        if (
            items.cursor is not None
            and lines > 0
            and index < last
            and items.block_of(index).total - lines <= _SCRAP_LINES
        ):
            return index + 1, 0
        return index, max(0, lines)


class Scrolls:
    """A list keeps its position for as long as it exists, and a text until another takes its pane."""

    def __init__(self) -> None:
        self.sessions, self.text = Scroller(), Scroller()
        self._subject: Hashable = None
        self._lists: WeakKeyDictionary[Listing, Scroller] = WeakKeyDictionary()

    def of(self, listing: Listing) -> Scroller:
        return self._lists.setdefault(listing, Scroller())

    def of_text(self, subject: Hashable) -> Scroller:
        if subject != self._subject:
            self._subject, self.text = subject, Scroller()
        return self.text
