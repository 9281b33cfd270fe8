"""The small screens that ask or explain something."""

from collections.abc import Callable

from textual import events
from textual.app import ComposeResult

from thinktui.render.frame import PADDING, Contents, Titles, draw_frame
from thinktui.render.help import draw_help
from thinktui.render.lazy import LazyLines
from thinktui.render.spans import wrap
from thinktui.ui.screens.base import KeyedScreen
from thinktui.ui.widgets.canvas import Pane
from thinktui.view.layout import Box
from thinktui.view.scrolling import TextScroll


class Dialog(KeyedScreen):
    """One pane in the middle, over the dimmed monitor."""

    def __init__(self, title: str, keys: str) -> None:
        super().__init__()
        self.pane = Pane("dialog")
        self._titles = Titles([(title, "")], bottom_right=[(keys, "muted")])

    def compose(self) -> ComposeResult:
        yield self.pane

    def close(self) -> None:
        if self.app.screen is self:  # A click can still arrive after the key that closed it.
            self.app.pop_screen()

    def room(self, width: int) -> int:
        """For text, in a dialog that would like to be so wide."""
        return max(1, min(width, self.app.size.width) - PADDING)

    def show(self, contents: Contents, room: int, height: int) -> Box:
        screen, width, height = self.app.size, room + PADDING, height + 2
        box = Box((screen.width - width) // 2, max(0, (screen.height - height) // 2), width, height)
        self.pane.show(box, draw_frame(self._titles, contents, width, height, active=True), self.app.palette)
        return box


class Confirm(Dialog):
    """Calls `then` on `y` alone."""

    def __init__(self, title: str, question: str, then: Callable[[], object]) -> None:
        super().__init__(title, "y yes · any other key no")
        self._question, self._then = question, then

    async def take(self, event: events.Key | events.Paste) -> None:
        if isinstance(event, events.Key):
            self.close()
            if event.character in ("y", "Y"):
                self._then()

    def redraw(self) -> None:
        lines = [[], *wrap([(self._question, "")], self.room(64)), []]
        self.show(Contents(lines), self.room(64), len(lines))


class Help(Dialog):
    """Every key, and what the marks mean."""

    def __init__(self) -> None:
        super().__init__("Help", "j k scroll · esc close")
        self._scroll = TextScroll()

    async def take(self, event: events.Key | events.Paste) -> None:
        if not isinstance(event, events.Key):
            return
        action_id, page = (
            self.app.config.keys.action_for("monitor", event.key, event.character),
            self._scroll.lines_a_page,
        )
        if event.key == "escape" or action_id in ("help", "quit", "zoom", "back"):
            self.close()
            return
        lines = {"up": -1, "down": 1, "page_up": -page, "page_down": page, "top": -99, "bottom": 99}
        self._scroll.scroll(lines.get(action_id or "", 0))
        self.redraw()

    def on_pane_wheeled(self, message: Pane.Wheeled) -> None:
        self._scroll.scroll(message.lines)
        self.redraw()

    def on_pane_dragged(self, message: Pane.Dragged) -> None:
        self._scroll.scroll_to(message.fraction)
        self.redraw()

    def redraw(self) -> None:
        lines, width = draw_help(self.app.config.keys, self.room(self.app.size.width))
        height = max(1, min(len(lines), self.app.size.height - 2))
        in_view = self._scroll.lay_out(LazyLines(lines, len(lines)), height)
        self.show(Contents(in_view, extent=self._scroll.extent), width, height)
