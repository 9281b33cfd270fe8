"""Lines that are drawn only as far as someone scrolls."""

import sys
import time
from collections.abc import Iterable, Iterator
from itertools import count, islice

from thinktui.render.spans import Line

_LINES_AT_ONCE = 8


class LazyLines:
    def __init__(self, lines: Iterable[Line], estimate: int = 0) -> None:
        self._coming = iter(lines)
        self._drawn: list[Line] = []
        self._estimate = estimate

    @property
    def total(self) -> int:
        """Exact once the last line has been drawn. Until then it is a guess, and more than what has been shown."""
        return max(len(self._drawn), self._estimate)

    def count_up_to(self, limit: int) -> int:
        """How many lines there are, or `limit` if there are more."""
        # One line more tells whether this is the end.
        if (wanted := limit + 1 - len(self._drawn)) > 0:
            self._drawn += islice(self._coming, min(wanted, sys.maxsize))
            if len(self._drawn) <= limit:
                self._estimate = 0
        return min(limit, len(self._drawn))

    def draw_towards(self, limit: int, deadline: float) -> int:
        """Draws on until the monotonic clock's deadline. Returns how far it got, or `limit` at the end."""
        while (reached := len(self._drawn)) <= limit:
            if self.count_up_to(reached + _LINES_AT_ONCE) < reached + _LINES_AT_ONCE:
                break
            if time.monotonic() >= deadline:
                return min(limit, len(self._drawn))
        return limit

    def between(self, start: int, stop: int) -> list[Line]:
        return self._drawn[start : self.count_up_to(stop)]

    def window(self, first: int, height: int) -> tuple[int, list[Line]]:
        """The lines from `first` on, with `first` moved back if it would scroll past the end."""
        first = max(0, self.count_up_to(max(0, first) + height) - height)
        return first, self.between(first, first + height)

    def __iter__(self) -> Iterator[Line]:
        for number in count():
            if self.count_up_to(number + 1) <= number:
                return
            yield self._drawn[number]


def estimate_lines(text: str, width: int) -> int:
    return max(text.count("\n"), len(text) // max(1, width)) + 1
