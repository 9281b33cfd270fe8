"""Scrolling, for every pane. Only the items in view are drawn, so a list's length costs nothing."""

from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import Generic, Literal, NamedTuple, TypeVar

LineT = TypeVar("LineT")
Anchor = Literal["top item", "cursor", "start"]
"""What keeps its place as items come and go. With `start`, the cursor may be out of sight."""
_Position = tuple[int, int]
"""An item, and how many of its lines are scrolled out above."""

_SCRAP_LINES = 2
_SEARCHED = 300


class Block(NamedTuple, Generic[LineT]):
    """An item's lines, and those around it that are not highlighted with it."""

    lines: Sequence[LineT]
    above: Sequence[LineT] = ()
    below: Sequence[LineT] = ()

    @property
    def height(self) -> int:
        return len(self.above) + len(self.lines) + len(self.below)


class Items(NamedTuple, Generic[LineT]):
    """What a pane shows."""

    length: int
    key_of: Callable[[int], Hashable]
    block_of: Callable[[int], Block[LineT]]
    cursor: int | None = None


class Viewport:
    """Remembers which item is at the top, so items that come or go elsewhere move nothing."""

    def __init__(self) -> None:
        self.indexes: list[int | None] = []
        """The item on each line in view. None is a line between items."""
        self.extent = (0.0, 1.0)
        """The part of the whole that is in view."""
        self._top: _Position = (0, 0)
        self._top_key: Hashable = None
        self._cursor_key: Hashable = None
        self._cursor_line: int | None = None
        self._cursor_cut = (False, False)
        self._is_free = False
        self._by = 0
        self._target: float | None = None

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
        self._by, self._is_free = self._by + lines, True

    def scroll_to(self, fraction: float) -> None:
        self._target, self._by, self._is_free = min(1.0, max(0.0, fraction)), 0, True

    def show_cursor(self) -> None:
        self._is_free = False

    def lay_out(self, items: Items[LineT], height: int, anchor: Anchor = "top item") -> list[LineT | None]:
        """The lines in view. None is a blank one."""
        if not items.length or height <= 0:
            self.indexes, self.extent, self._cursor_cut = [], (0.0, 1.0), (False, False)
            return []
        items = items._replace(block_of=cache(items.block_of))
        top = self._top = self._new_top(items, height, anchor)
        self._top_key = items.key_of(top[0])
        lines: list[LineT | None] = [None] * -min(0, top[1])
        self.indexes = [None] * len(lines)
        self._cursor_line, self._cursor_cut = None, (False, False)
        index, skipped, end = top[0], max(0, top[1]), 0.0
        while index < items.length and len(lines) < height:
            block = items.block_of(index)
            own = range(len(block.above), len(block.above) + len(block.lines))
            shown = range(skipped, min(block.height, skipped + height - len(lines)))
            if index == items.cursor:
                self._cursor_line = len(lines) + own.start - skipped
                self._cursor_cut = (
                    len(own) > height and skipped > own.start,
                    len(own) > height and shown.stop < own.stop,
                )
            lines += [*block.above, *block.lines, *block.below][shown.start : shown.stop]
            self.indexes += (index if number in own else None for number in shown)
            end = index + min(1.0, shown.stop / max(1, own.stop))
            index, skipped = index + 1, 0
        start = top[0] + max(0, top[1]) / max(1, items.block_of(top[0]).height)
        self.extent = (start / items.length, end / items.length)
        return lines

    def _new_top(self, items: Items[LineT], height: int, anchor: Anchor) -> _Position:
        cursor = items.cursor
        cursor_key = None if cursor is None else items.key_of(cursor)
        has_moved, self._cursor_key = cursor_key != self._cursor_key, cursor_key
        by, target, self._by, self._target = self._by, self._target, 0, None
        self._is_free = self._is_free and not has_moved
        if anchor == "start" and not self._is_free:
            return 0, 0
        top, steady = self._find_top(items), anchor == "cursor"
        if target is not None:
            index = min(int(target * items.length), items.length - 1)
            top = index, round((target * items.length - index) * items.block_of(index).height)
        elif steady and not has_moved and not self._is_free and cursor is not None and self._cursor_line is not None:
            top = _walk(items, cursor, len(items.block_of(cursor).above) - self._cursor_line)
        top = _walk(items, top[0], top[1] + by)
        if not steady or self._is_free:
            top = max(top, (0, 0))
            if items.length - top[0] <= height:
                top = min(top, _ending_with(items, items.length - 1, height))
        if cursor is None or self._is_free:
            return top
        return min(max(top, _ending_with(items, cursor, height)), (cursor, 0))

    def _find_top(self, items: Items[LineT]) -> _Position:
        index, skipped = min(self._top[0], items.length - 1), self._top[1]
        if self._top_key is None or items.key_of(index) == self._top_key:
            return index, skipped
        near = index if items.cursor is None or self._is_free else items.cursor
        nearby = range(max(0, near - _SEARCHED), min(items.length, near + _SEARCHED))
        return next(((other, skipped) for other in nearby if items.key_of(other) == self._top_key), (index, 0))


def _walk(items: Items[LineT], index: int, lines: int) -> _Position:
    """The position so many lines from an item's start. Above the first item, the lines stay negative."""
    while lines < 0 and index > 0:
        index -= 1
        lines += items.block_of(index).height
    while index < items.length - 1 and lines >= items.block_of(index).height:
        lines -= items.block_of(index).height
        index += 1
    return index, lines


def _ending_with(items: Items[LineT], last: int, height: int) -> _Position:
    """The highest position from which an item's end is in view, with no scrap of another at the top."""
    block = items.block_of(last)
    index, lines = _walk(items, last, len(block.above) + len(block.lines) - height)
    if lines > 0 and index < last and items.block_of(index).height - lines <= _SCRAP_LINES:
        return index + 1, 0
    return index, max(0, lines)
