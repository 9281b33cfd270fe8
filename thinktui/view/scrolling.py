"""How far each pane is scrolled. Texts are drawn only as far as someone has gone."""

import sys
import time
from collections.abc import Callable, Hashable, Sequence
from typing import Protocol, TypeVar
from weakref import WeakKeyDictionary

from thinktui.view.listing import Listing, PagePlace
from thinktui.view.rows import Key, Row, entry_key
from thinktui.view.viewport import Viewport

LineT = TypeVar("LineT")

STAGE_SECONDS = 0.015
"""A long way is gone in stages, so that keys are answered while the lines in between are drawn."""
_LINES_SEARCHED_AT_ONCE = 120


class Text(Protocol[LineT]):
    """Lines that are drawn on demand."""

    @property
    def total(self) -> int: ...

    def draw_towards(self, limit: int, deadline: float) -> int: ...

    def between(self, start: int, stop: int) -> list[LineT]: ...

    def window(self, first: int, height: int) -> tuple[int, list[LineT]]: ...


class TextScroll:
    """Where the view of one text is, and where it is bound. It takes the same calls as a `Viewport`."""

    def __init__(self) -> None:
        self.extent = (0.0, 1.0)
        self.is_travelling = False
        self.lines_a_page = 1
        self._goal = self._first = self._total = 0
        self._searched: int | None = 0

    def is_at_edge(self, direction: int) -> bool:
        return self.extent[1] >= 1 if direction > 0 else self.extent[0] <= 0

    def scroll(self, lines: int) -> None:
        self._goal, self._searched = max(0, self._first + lines), None

    def scroll_to(self, fraction: float) -> None:
        self._goal = sys.maxsize // 2 if fraction >= 1 else max(0, round(fraction * self._total))
        self._searched = None

    def lay_out(self, text: Text[LineT], height: int, is_hit: Callable[[LineT], bool] | None = None) -> list[LineT]:
        """The lines in view. Until the user scrolls, it looks for the first line that `is_hit`."""
        if is_hit and self._searched is not None:
            self._search(text, height, is_hit, self._searched)
        wanted = text.draw_towards(self._goal, time.monotonic() + STAGE_SECONDS)
        self._first, lines = text.window(wanted, height)
        if self._first < wanted:
            self._goal = self._first
        self._total = text.total
        self.is_travelling = self._first != self._goal or bool(is_hit and self._searched is not None)
        total, self.lines_a_page = max(1, self._total), max(1, height - 1)
        self.extent = (self._first / total, (self._first + len(lines)) / total if lines else 1.0)
        return lines

    def _search(self, text: Text[LineT], height: int, is_hit: Callable[[LineT], bool], start: int) -> None:
        lines = text.between(start, start + _LINES_SEARCHED_AT_ONCE)
        found = next((number for number, line in enumerate(lines, start) if is_hit(line)), None)
        self._searched = start + len(lines) if found is None and len(lines) == _LINES_SEARCHED_AT_ONCE else None
        if found is not None and found >= height:
            self._goal = found - 1


class Pages(Protocol):
    """A page, as far as moving in it goes."""

    @property
    def rows(self) -> Sequence[Row]: ...

    def index_of(self, place: PagePlace) -> int: ...

    def step(self, place: PagePlace, by: int) -> PagePlace: ...


class PageScroll:
    """Where the view of a page is. It takes the same calls as a `Viewport`, once the page has been drawn."""

    def __init__(self, start: Key) -> None:
        self.place = PagePlace(start)
        self.page: Pages | None = None
        self.pending = 0
        """The lines still to scroll by. Drawing does it, which may take several stages."""
        self.lines_a_page = 1
        self.extent = (0.0, 1.0)

    @property
    def row(self) -> Row | None:
        """The entry that commands act on."""
        return self.page.rows[self.page.index_of(self.place)] if self.page and self.page.rows else None

    def is_at_edge(self, direction: int) -> bool:
        return self.extent[1] >= 1 if direction > 0 else self.extent[0] <= 0

    def step(self, by: int) -> None:
        if self.page and self.page.rows:
            self.place, self.pending = self.page.step(self.place, by), 0

    def scroll(self, lines: int) -> None:
        self.pending = lines

    def scroll_to(self, fraction: float) -> None:
        if not 0 < fraction < 1:
            self.scroll(sys.maxsize if fraction > 0 else -sys.maxsize)
        elif self.page and self.page.rows:
            self.place = PagePlace(self.page.rows[int(fraction * len(self.page.rows))].key)


class Scrolls:
    """A list keeps its position for as long as it exists, and a text until another takes its pane."""

    def __init__(self) -> None:
        self.sessions = Viewport()
        self.text = TextScroll()
        self._subject: Hashable = None
        self._lists: WeakKeyDictionary[Listing, Viewport] = WeakKeyDictionary()
        self._pages: WeakKeyDictionary[Listing, PageScroll] = WeakKeyDictionary()

    def of(self, listing: Listing) -> Viewport:
        return self._lists.setdefault(listing, Viewport())

    def of_page(self, tree: Listing, *, afresh: bool = False) -> PageScroll:
        """A page opens at the selected row."""
        if afresh or tree not in self._pages:
            self._pages[tree] = PageScroll(tree.selected.key if tree.selected else entry_key(0))
        return self._pages[tree]

    def of_text(self, subject: Hashable) -> TextScroll:
        if subject != self._subject:
            self._subject, self.text = subject, TextScroll()
        return self.text
