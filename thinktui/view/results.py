"""The hits of a search, as they come in."""

from thinktui.core.model.query import Query
from thinktui.view.listing import Listing
from thinktui.view.rows import Row

MAX_HITS = 5000


class Results(Listing):
    """The rows that one query has found so far."""

    def __init__(self, query: Query | None = None, hint: str = "") -> None:
        super().__init__()
        self.rows: list[Row] = []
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
