"""The rows of the list on screen, as a page or as an outline. Only those in view are drawn, and they are kept."""

from thinktui.render.outline import Look, draw_new_since, fork_lines, lone_line, outline_lines
from thinktui.render.page import estimate_lines, page_gap, page_lines, page_width, session_rule
from thinktui.render.spans import Line
from thinktui.view.rows import Key, Row
from thinktui.view.scroller import Block, Items
from thinktui.view.state import Monitor

_ROWS_KEPT = 300


class RowPainter:
    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self._drawn: dict[Key, tuple[object, Block[Line]]] = {}
        self._look = Look(0)
        self.is_first_paint = False
        self._first_new: int | None = None

    def items(self, width: int, height: int) -> Items[Line]:
        monitor, listing = self._monitor, self._monitor.listing
        query = monitor.results.query if monitor.results and listing is not monitor.feed else None
        # The time only tells today from other days, so it need not make every row new.
        self._look = Look(
            page_width(width) if self._is_page else width, monitor.cache.clock() // 60 * 60, query, self.is_first_paint
        )
        self._first_new = monitor.tree.first_new_row() if listing is monitor.tree else None
        if listing is monitor.tree and listing.newest is not None and self._is_page:
            lines_left = height - self._block(listing.newest).count(height)
            monitor.tree.make_room(lines_left, lambda index: self._block(index).count(height))
        newest = listing.newest if self._is_page or listing.newest is None else len(listing.rows) - 1
        return Items(len(listing.rows), lambda index: listing.rows[index].key, self._block, listing.cursor, newest)

    @property
    def _is_page(self) -> bool:
        return not self._monitor.layout.is_outline and self._monitor.listing is not self._monitor.results

    def _block(self, index: int) -> Block[Line]:
        monitor = self._monitor
        row = monitor.as_it_stands(monitor.listing.rows[index])
        above, below = self._above(index, row), self._below(index, row)
        label = None if monitor.listing is monitor.tree else monitor.labels.of(row.file_id, row.entry)
        version = (row, self._look, self._is_page, label, above, below)
        kept = self._drawn.pop(row.key, None)
        if kept and kept[0] == version:
            block = kept[1]
        elif self._is_page:
            block = Block(page_lines(row, self._look), above, below, estimate_lines(row, self._look.width))
        elif label:
            block = Block([lone_line(row, label, self._look)])
        else:
            block = Block(outline_lines(row, self._look), above, below)
        self._drawn[row.key] = version, block
        if len(self._drawn) > _ROWS_KEPT:
            del self._drawn[next(iter(self._drawn))]
        return block

    def _above(self, index: int, row: Row) -> list[Line]:
        monitor = self._monitor
        if index == self._first_new:
            return [draw_new_since(monitor.tree.read_until, monitor.cache.clock(), self._look.width)]
        if monitor.listing is monitor.feed and self._is_page:
            is_new_run = not index or monitor.listing.rows[index - 1].file_id != row.file_id
            return [session_rule(row, monitor.labels.of(row.file_id, row.entry), self._look)] if is_new_run else []
        return []

    def _below(self, index: int, row: Row) -> list[Line]:
        if not self._is_page:
            return fork_lines(row)
        following = next(iter(self._monitor.listing.rows[index + 1 : index + 2]), None)
        if following and following.file_id != row.file_id:
            return [[]]
        return page_gap(row, following)
