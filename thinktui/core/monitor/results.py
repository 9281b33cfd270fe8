"""The hits of a search, as they come in."""

from thinktui.core.monitor.listing import Listing
from thinktui.core.monitor.rows import Row
from thinktui.core.query import Query

MAX_HITS = 5000


class Results(Listing):
    def __init__(self, query: Query | None = None, hint: str = "") -> None:
        super().__init__()
        self.query = query
        self.hint = hint
        """Why there is no query: nothing typed yet, or a filter that cannot be read."""
        self.searching = query is not None

    @property
    def full(self) -> bool:
        return len(self.rows) >= MAX_HITS

    def add(self, rows: list[Row]) -> None:
        self.rows += rows[: MAX_HITS - len(self.rows)]
