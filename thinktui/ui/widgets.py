"""Widgets that show ready-made lines and report the mouse. None of them holds the monitor's state."""

from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from thinktui.render.footer import Hint, draw_hints
from thinktui.render.spans import Line, width_of
from thinktui.ui.palette import Palette
from thinktui.view.layout import Box

_LINES_A_NOTCH = 3


def place(widget: Widget, box: Box) -> None:
    styles = widget.styles
    styles.offset, styles.width, styles.height = (box.x, box.y), box.width, box.height


class Canvas(Widget):
    """A box of styled lines."""

    ALLOW_SELECT = False

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.lines: list[Line] = []
        self.box: Box | None = None
        self._palette: Palette | None = None
        self.display = False

    def show(self, box: Box, lines: list[Line], palette: Palette) -> None:
        before, self.lines = self.lines, lines
        if box != self.box or palette is not self._palette:
            self.box, self._palette, self.display = box, palette, True
            place(self, box)
            self.refresh()
        elif changed := [y for y in range(box.height) if before[y : y + 1] != lines[y : y + 1]]:
            self.refresh(*(Region(0, y, box.width, 1) for y in changed))

    def hide(self) -> None:
        if self.box:
            self.box, self.lines, self.display = None, [], False

    def render_line(self, y: int) -> Strip:
        if self._palette is None:
            return Strip.blank(self.size.width, self.rich_style)
        return self._palette.strip(self.lines[y] if y < len(self.lines) else [], self.size.width)


class Pane(Canvas):
    """A canvas with a border, whose right side is a scroll bar."""

    class Wheeled(Message):
        """The wheel asks to scroll by so many lines."""

        def __init__(self, pane: "Pane", lines: int) -> None:
            super().__init__()
            self.pane, self.lines = pane, lines

    class Dragged(Message):
        """The scroll bar is held at this fraction of its length."""

        def __init__(self, pane: "Pane", fraction: float) -> None:
            super().__init__()
            self.pane, self.fraction = pane, fraction

    class Clicked(Message):
        """A click on a line, counted from inside the border."""

        def __init__(self, pane: "Pane", line: int, twice: bool) -> None:
            super().__init__()
            self.pane, self.line, self.twice = pane, line, twice

    def on_mouse_scroll_down(self) -> None:
        self.post_message(self.Wheeled(self, _LINES_A_NOTCH))

    def on_mouse_scroll_up(self) -> None:
        self.post_message(self.Wheeled(self, -_LINES_A_NOTCH))

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.x == self.size.width - 1:
            self.capture_mouse()
            self._drag(event)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self.app.mouse_captured is self:
            self._drag(event)

    def on_mouse_up(self) -> None:
        self.release_mouse()

    def on_click(self, event: events.Click) -> None:
        if event.x < self.size.width - 1:
            self.post_message(self.Clicked(self, event.y - 1, event.chain > 1))

    def _drag(self, event: events.MouseEvent) -> None:
        self.post_message(self.Dragged(self, (event.screen_y - self.region.y - 1) / max(1, self.size.height - 3)))


class Footer(Canvas):
    """The keys on offer, each of which can be clicked."""

    class Chosen(Message):
        """A click on an action's hint."""

        def __init__(self, command_id: str) -> None:
            super().__init__()
            self.command_id = command_id

    def __init__(self, id: str) -> None:
        super().__init__(id)
        self.hints: list[Hint] = []

    def on_click(self, event: events.Click) -> None:
        for count, hint in enumerate(self.hints, 1):
            if event.x < width_of(draw_hints(self.hints[:count])):
                if hint.command_id:
                    self.post_message(self.Chosen(hint.command_id))
                return
