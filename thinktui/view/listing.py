"""A list of rows with a cursor that stays on its row when the list changes."""

from collections.abc import Sequence
from typing import NamedTuple

from thinktui.view.rows import Key, LazyRows, Row


class PagePlace(NamedTuple):
    """How far a page is scrolled: the row at its top, and how many of that row's lines are out of sight."""

    key: Key
    line: int = 0


class Listing:
    def __init__(self) -> None:
        self.rows: Sequence[Row] = []
        self.cursor = 0

    @property
    def selected(self) -> Row | None:
        return self.rows[self.cursor] if self.rows else None

    def move_to(self, index: int) -> None:
        self.cursor = max(0, min(index, len(self.rows) - 1))

    def index_of(self, key: Key) -> int | None:
        if isinstance(self.rows, LazyRows):
            return self.rows.index_of(key)
        return next((index for index, row in enumerate(self.rows) if row.key == key), None)

    def select(self, key: Key) -> bool:
        index = self.index_of(key)
        if index is not None:
            self.cursor = index
        return index is not None
