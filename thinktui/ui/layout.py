"""The three panes with the bars above and below them, and drawing the monitor's state into them."""

from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.screen import Screen

from thinktui.core.model.query import Query
from thinktui.core.model.text import one_line
from thinktui.render.detail import detail_title, draw_detail
from thinktui.render.sessions import where
from thinktui.render.spans import Line, spread
from thinktui.render.tree import RowOptions, draw_gap, draw_lone_row, draw_row
from thinktui.settings.actions import ACTIONS, Place
from thinktui.ui.panes import Canvas, Hints, Items, ListPane, TextPane
from thinktui.view.rows import Row
from thinktui.view.state import Monitor

if TYPE_CHECKING:
    from thinktui.ui.app import ThinktuiApp

WRAP_MODES = ("preview", "whole text", "one line")
_AIRY_SESSIONS_HEIGHT = 32


class Layout(Screen[None]):
    """Subclasses supply the words: the `_..._words` methods and the session rows."""

    AUTO_FOCUS = "#rows"
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (120, "wide")]  # noqa: RUF012
    place: ClassVar[Place]
    app: "ThinktuiApp"

    def __init__(self, monitor: Monitor) -> None:
        super().__init__()
        self.monitor = monitor
        self.wrap_mode = WRAP_MODES[0]
        self.top, self.hints = Canvas("top"), Hints("hints")
        self.sessions, self.rows, self.detail = ListPane("sessions"), ListPane("rows"), TextPane("detail")

    def compose(self) -> ComposeResult:
        yield from (self.top, self.sessions, self.rows, self.detail, self.hints)

    def on_canvas_stale(self) -> None:
        self.redraw()

    def on_screen_resume(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        monitor = self.monitor
        # The feed and search results name their sessions, and need the room more than the list does.
        self.set_class(monitor.listing is not monitor.tree and self.size.width < 120, "full-width")
        self._draw_rows()
        self._draw_detail()
        self.redraw_statuses()

    def redraw_statuses(self) -> None:
        """Only what changes with the clock."""
        palette = self.app.palette
        self._draw_sessions()
        self.rows.entitle(*self.rows_titles())
        self.top.paint([(spread(*self.top_words(), self.top.size.width), "")], palette)
        label = self.app.config.key_label
        offered = [action_id for action_id in (*self.offered_actions(), "help", "quit") if label(action_id)]
        self.hints.show([(action_id, label(action_id), self.hint_word(action_id)) for action_id in offered], palette)

    def draw_session(self, file_id: str, width: int) -> list[Line]:
        raise NotImplementedError

    def top_words(self) -> tuple[Line, Line]:
        raise NotImplementedError

    def empty_words(self, width: int) -> list[Line]:
        raise NotImplementedError

    def offered_actions(self) -> list[str]:
        raise NotImplementedError

    def hint_word(self, action_id: str) -> str:
        return ACTIONS[action_id].hint

    def rows_titles(self) -> tuple[str, str]:
        tree, cache = self.monitor.tree, self.monitor.cache
        if not tree.file_id:
            return "", ""
        summary = cache.summary(tree.file_id)
        notes = [cache.trouble(tree.file_id), "superseded hidden" * tree.only_standing]
        if tree.replay:
            state = "replay" if tree.replay.playing else "replay paused"
            notes.append(f"{state} {tree.replay.shown}/{len(tree.replay.entries)}")
        # A default session's title is its first thought, which the pane shows anyway.
        name = one_line(summary.name, 60) if summary.name != "default" else ""
        return " · ".join(filter(None, (name, where(summary)))), one_line(" · ".join(filter(None, notes)))

    @property
    def highlight(self) -> Query | None:
        return self.monitor.results.query if self.monitor.results else None

    def _draw_sessions(self) -> None:
        monitor, width = self.monitor, self.sessions.text_width
        order, selected = monitor.order, monitor.file_id
        cursor = order.index(selected) if selected in monitor.cache.stats and selected in order else None
        gap: list[Line] = [[]] if self.sessions.size.height >= _AIRY_SESSIONS_HEIGHT else []
        items = Items(
            "sessions", order, cursor, lambda i: self.draw_session(order[i], width), lambda _: gap, monitor.following
        )
        self.sessions.entitle("Sessions", f"{cursor + 1:,} of {len(order):,}" if cursor is not None else "")
        self.sessions.show(items, self.app.palette)

    def _draw_rows(self) -> None:
        monitor, listing, pane = self.monitor, self.monitor.listing, self.rows
        self.set_class(not monitor.order, "empty")
        if not listing.rows:
            pane.show_text(self.empty_words(pane.text_width), self.app.palette)
            return
        height = pane.size.height
        is_tree = listing is monitor.tree
        preview = 1 + height // 11 if is_tree else 1 + height // 22
        lines = {"preview": min(3, preview), "whole text": max(1, height - 1), "one line": 1}[self.wrap_mode]
        query = None if listing is monitor.feed else self.highlight
        options = RowOptions(pane.text_width, monitor.cache.clock(), lines, self.wrap_mode == "whole text", query)

        def draw(index: int) -> list[Line]:
            row = listing.rows[index]
            return (
                draw_row(row, options)
                if is_tree
                else draw_lone_row(row, monitor.labels.of(row.file_id, row.entry), options)
            )

        def gap(index: int) -> list[Line]:
            return draw_gap(listing.rows[index], airy=is_tree and (lines > 2 or options.whole))

        source = monitor.tree.file_id if is_tree else type(listing).__name__
        pane.show(Items(source, [row.key for row in listing.rows], listing.cursor, draw, gap), self.app.palette)

    def _draw_detail(self) -> None:
        row: Row | None = self.monitor.listing.selected
        if row is None:
            self.detail.entitle("")
            self.detail.show(None, None, list, self.app.palette)
            return
        cache, query = self.monitor.cache, self.highlight
        session = cache.session(row.file_id)
        self.detail.entitle(detail_title(row, session, cache.clock()))
        draw = partial(draw_detail, row, session, self.detail.text_width, query)
        self.detail.show((row.file_id, row.key, query), (row, len(session.queued)), draw, self.app.palette)
