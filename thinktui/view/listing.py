"""A list of rows with a cursor that stays on its row when the list changes."""

from msgspec.structs import replace

from thinktui.view.rows import Key, Row


class Listing:
    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.cursor = 0

    @property
    def selected(self) -> Row | None:
        return self.rows[self.cursor] if self.rows else None

    def move_to(self, index: int) -> None:
        self.cursor = max(0, min(index, len(self.rows) - 1))

    def select(self, key: Key) -> bool:
        index = next((index for index, row in enumerate(self.rows) if row.key == key), None)
        if index is not None:
            self.cursor = index
        return index is not None

    def select_newest(self) -> None:
        rows = self.rows
        self.cursor = max(reversed(range(len(rows))), key=lambda index: rows[index].entry.seq, default=0)

    def replace(self, rows: list[Row]) -> None:
        """Show other rows. If the selected one is gone, take the nearest in time."""
        before, self.rows = self.selected, rows
        if before is None:
            self.cursor = 0
        elif not self.select(before.key):
            distances = [(abs(row.entry.seq - before.entry.seq), not row.heading) for row in rows]
            self.cursor = distances.index(min(distances)) if rows else 0

    def extend_below_cursor(self, rows: list[Row]) -> None:
        """Take in new rows without anything down to the cursor moving. What belongs above it waits for `replace`."""
        if not self.rows:
            self.rows = rows
            return
        fresh = {row.key: row for row in rows}
        still = [replace(fresh.get(row.key, row), graph=row.graph) for row in self.rows[: self.cursor + 1]]
        if fresh.get(still[-1].key):
            still[-1] = fresh[still[-1].key]
        kept = {row.key for row in still}
        start = max((index + 1 for index, row in enumerate(rows) if row.key == still[-1].key), default=0)
        self.rows = still + [row for row in rows[start:] if row.key not in kept]
