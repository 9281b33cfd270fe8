"""Lists of rows, each with a cursor: what the tree, the feed and the hits of a search have in common."""

from thinktui.core.model.query import Query
from thinktui.view.rows import Key, Row

MAX_HITS = 5000


class Listing:
    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.cursor = 0
        self.newest: int | None = None
        """The row to keep on screen while the view is at the end. None once the user has a place of their own."""
        self.is_chosen = False
        """The user put the cursor where it is."""

    @property
    def selected(self) -> Row | None:
        return self.rows[self.cursor] if self.rows else None

    def move_to(self, index: int) -> None:
        self.cursor = max(0, min(index, len(self.rows) - 1))

    def choose(self, index: int) -> None:
        self.move_to(index)
        self.newest, self.is_chosen = None, True

    def index_of(self, key: Key) -> int | None:
        return next((index for index, row in enumerate(self.rows) if row.key == key), None)

    def select(self, key: Key) -> bool:
        index = self.index_of(key)
        if index is not None:
            self.cursor = index
        return index is not None


class Results(Listing):
    """The rows that one query has found so far."""

    def __init__(self, query: Query | None = None, hint: str = "") -> None:
        super().__init__()
        self.query = query
        self.hint = hint
        """Why there is no query: nothing typed yet, or a filter that cannot be read."""
        self.searching = query is not None
        self.opens_first = False
        """Enter was pressed before there was a hit to open."""

    @property
    def full(self) -> bool:
        return len(self.rows) >= MAX_HITS

    def add(self, rows: list[Row]) -> None:
        self.rows += rows[: MAX_HITS - len(self.rows)]
