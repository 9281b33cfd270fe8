"""Draws what is in view in each pane of a monitor, and keeps what was costly to draw."""

from collections.abc import Callable, Hashable
from datetime import date
from functools import cache
from typing import assert_never

from thinktui.core.model.entries import ReasoningSummary
from thinktui.core.model.query import Query
from thinktui.render.call import call_title, draw_call
from thinktui.render.changes import draw_change_line
from thinktui.render.compare import draw_branches
from thinktui.render.empty import draw_empty, why_no_reasoning
from thinktui.render.frame import PADDING, Contents, Titles, draw_frame
from thinktui.render.listing import RowPainter
from thinktui.render.sessions import (
    changes_titles,
    draw_heading,
    draw_session,
    draw_trashed,
    rows_titles,
    session_titles,
    sessions_titles,
)
from thinktui.render.spans import Line, wrap
from thinktui.settings.config import KeyMap
from thinktui.view.changes_view import ChangesView
from thinktui.view.layout import Box, PaneName
from thinktui.view.modes import MODES
from thinktui.view.rows import Row
from thinktui.view.scroller import Anchor, Block, Items, Scroller, one_text
from thinktui.view.session_list import TrashList
from thinktui.view.state import Monitor

_AIRY_FROM_HEIGHT = 28
_NOTICE_FROM_HEIGHT = 12


class Painter:
    """One for each monitor."""

    def __init__(self, monitor: Monitor, keys: KeyMap) -> None:
        self._monitor, self._keys = monitor, keys
        self.is_behind = False
        """A text on screen is still on its way to where the user has scrolled it."""
        self._rows = RowPainter(monitor)
        self._text: tuple[object, Block[Line]] | None = None

    def boxes(self, reserved: int) -> dict[PaneName, Box]:
        """The lower pane is no taller than its call needs."""
        monitor, layout = self._monitor, self._monitor.layout
        monitor.fit_room()
        lower_lines = 0
        if (row := monitor.opened_call) and not MODES[monitor.modes.shown].fills_screen:
            width = max(1, layout.width - layout.list_width - PADDING)
            lower_lines = max(1, self._call(row, width).count(layout.height))
        return monitor.boxes(reserved=reserved, lower_lines=lower_lines)

    def draw(self, boxes: dict[PaneName, Box], *, is_first_paint: bool = False) -> dict[PaneName, list[Line]]:
        self.is_behind, self._rows.is_first_paint = False, is_first_paint
        # The list comes last, because it takes its colours from the feed.
        return {name: self._pane(name, box) for name, box in reversed(boxes.items())}

    def _pane(self, name: PaneName, box: Box) -> list[Line]:
        monitor, width, height = self._monitor, max(1, box.width - PADDING), max(0, box.height - 2)
        match name:
            case "sessions":
                contents = self._sessions(width, height)
                titles = sessions_titles(monitor)
            case "rows":
                contents = self._listing(width, height)
                titles = rows_titles(monitor, box.width, shows_summary=self._shows_summary())
            case "detail":
                titles, contents = self._detail(box, width, height)
            case _:
                assert_never(name)
        is_active = name == monitor.layout.focus and monitor.modes.current != "reply"
        return draw_frame(titles, contents, box.width, box.height, active=is_active)

    @property
    def _query(self) -> Query | None:
        return self._monitor.results.query if self._monitor.results else None

    def _sessions(self, width: int, height: int) -> Contents:
        monitor = self._monitor
        sessions, order, today = monitor.sessions, monitor.sessions.order, date.fromtimestamp(monitor.cache.clock())
        if not order:
            words = "" if sessions.is_filtering else "None passes the filter."
            return Contents(wrap([(words, "muted")], width))

        @cache
        def block(index: int) -> Block[Line]:
            file_id, group = order[index], sessions.group(order[index])
            above: list[Line] = []
            if not index or sessions.group(order[index - 1]) != group:
                if index and height >= _AIRY_FROM_HEIGHT:
                    above.append([])
                above.append(draw_heading(group, today))
            if not sessions.is_ready(file_id):
                return Block([[("…", "faint")]], above)
            if isinstance(sessions, TrashList):
                return Block(draw_trashed(monitor.cache, sessions.items[file_id], width), above)
            return Block(draw_session(monitor, file_id, width), above)

        items = Items(len(order), order.__getitem__, block, sessions.index(monitor.file_id))
        fits = len(order) <= height and sum(block(index).total for index in range(len(order))) <= height
        return _in_view(monitor.scrolls.sessions, items, height, "start" if fits else monitor.list_anchor)

    def _listing(self, width: int, height: int) -> Contents:
        monitor, listing = self._monitor, self._monitor.listing
        if not listing.rows:
            return Contents(draw_empty(monitor, width, self._keys))
        notice = why_no_reasoning(monitor, width) if height >= _NOTICE_FROM_HEIGHT else []
        height -= len(notice)
        scroller, items = monitor.scrolls.of(listing), self._rows.items(width, height)
        is_seeking = listing is monitor.tree and listing.is_chosen and self._seek(scroller, items, height)
        lines = scroller.lay_out(items, height)
        if scroller.carried_to is not None:
            monitor.carry_cursor(scroller.carried_to)
        self.is_behind |= scroller.is_behind or is_seeking
        selected = [index == listing.cursor for index in scroller.indexes]
        if notice:
            lines += [None] * (height - len(lines))
        share = monitor.tree.share_built if listing is monitor.tree else 1
        start, end = (1 - share + share * edge for edge in scroller.extent)
        return Contents([*lines, *notice], selected, (start, end), tints_all=False)

    def _shows_summary(self) -> bool:
        rows, indexes = self._monitor.listing.rows, self._monitor.scrolls.of(self._monitor.listing).indexes
        drawn = (index for index in indexes if index is not None)
        in_view = (rows[index] for index in drawn if index < len(rows))
        return any(isinstance(row.entry, ReasoningSummary) for row in in_view)

    def _detail(self, box: Box, width: int, height: int) -> tuple[Titles, Contents]:
        monitor, mode = self._monitor, self._monitor.modes.shown
        if mode == "changes" and monitor.changes and monitor.changes.file_id in monitor.cache.stats:
            return changes_titles(monitor, monitor.changes, box.width), self._changes(monitor.changes, width, height)
        if mode == "compare" and monitor.file_id in monitor.cache.stats:
            return session_titles(monitor, monitor.file_id, box.width), self._branches(width, height)
        if (row := monitor.opened_call) is None:
            return Titles([]), Contents([])
        contents = self._scrolled((row.file_id, row.key, self._query), self._call(row, width), height)
        return Titles([(call_title(row, monitor.cache.clock()), "")]), contents

    def _call(self, row: Row, width: int) -> Block[Line]:
        return self._kept((row, width, self._query), lambda: draw_call(row, width, self._query))

    def _changes(self, changes: ChangesView, width: int, height: int) -> Contents:
        lines, scroller = changes.lines, self._monitor.scrolls.of_text(changes)
        if not lines:
            return Contents(wrap([(_no_changes(changes), "muted")], width))
        shared = self._monitor.cache.shared_files(changes.file_id)
        titles = {digest.conversation: digest.title for digest in self._monitor.cache.digests.values()}

        def block(index: int) -> Block[Line]:
            line = lines[index]
            above: list[Line] = [[]] if index and line.kind == "heading" else []
            also_by = titles.get(line.file.edited_by) or shared.get(line.file.steps[-1].absolute, "")
            return Block(draw_change_line(line, width, also_by=also_by), above)

        return _in_view(scroller, Items(len(lines), lambda index: index, block, changes.cursor), height)

    def _branches(self, width: int, height: int) -> Contents:
        tree = self._monitor.tree

        def draw() -> Block[Line]:
            fork = tree.fork()
            return draw_branches(fork, tree.session, width, self._query) if fork else Block([])

        version = (tree.session, tree.session.next_seq, tree.cursor, width, self._query)
        return self._scrolled(("branches", tree.file_id), self._kept(version, draw), height)

    def _kept(self, version: object, draw: Callable[[], Block[Line]]) -> Block[Line]:
        """A text is drawn again only for a new version."""
        if self._text is None or self._text[0] != version:
            self._text = version, draw()
        return self._text[1]

    def _scrolled(self, subject: Hashable, text: Block[Line], height: int) -> Contents:
        """It is scrolled afresh only for a new `subject`."""
        scroller = self._monitor.scrolls.of_text(subject)
        is_seeking = self._seek(scroller, one_text(text), height)
        lines = scroller.lay_out(one_text(text), height)
        self.is_behind |= scroller.is_behind or is_seeking
        return Contents(lines, extent=scroller.extent)

    def _seek(self, scroller: Scroller, items: Items[Line], height: int) -> bool:
        return bool(self._query and self._query.words) and scroller.seek(items, height, _has_hit)


def _in_view(scroller: Scroller, items: Items[Line], height: int, anchor: Anchor = "top item") -> Contents:
    lines = scroller.lay_out(items, height, anchor)
    return Contents(lines, [index is not None and index == items.cursor for index in scroller.indexes], scroller.extent)


def _has_hit(line: Line) -> bool:
    return any("hit" in style for _, style in line)


def _no_changes(changes: ChangesView) -> str:
    scope, outcome = "turn" if changes.turn else "session", changes.outcome
    if outcome.is_cut:
        return f"The earlier calls of this {scope} are no longer kept, so its edits are not known."
    if outcome.is_rewound:
        return f"This {scope} was rewound. Its calls still have their own diffs."
    if outcome.changed.may_lack_shell_changes:
        return f"No edit call changed a file in this {scope}. Its commands may have."
    return f"No file was edited in this {scope}."
