"""The screen of a monitor, for the live sessions and for the trash alike."""

import inspect
from typing import cast, get_args

from textual import events
from textual.app import ComposeResult

from thinktui.render.footer import draw_hints, fitting, hints
from thinktui.render.panes import Painter
from thinktui.render.spans import spread
from thinktui.render.top_bar import draw_top_bar
from thinktui.ui.base import PanesScreen
from thinktui.ui.boxes import Boxes
from thinktui.ui.handlers import HANDLERS
from thinktui.ui.widgets import Canvas, Footer, Pane
from thinktui.view import cursor
from thinktui.view.layout import Box, PaneName
from thinktui.view.state import Monitor

_BREATH_SECONDS = 0.002


class MonitorScreen(PanesScreen):
    """The list, the page and the lower pane, between two bars."""

    def __init__(self, monitor: Monitor) -> None:
        super().__init__(monitor)
        self.top, self.footer = Canvas("top"), Footer("footer")
        self.panes: dict[PaneName, Pane] = {name: Pane(name) for name in get_args(PaneName)}
        self.boxes: Boxes = Boxes(self)
        self._painter = Painter(monitor, self.app.config.keys)
        self._will_go_on = False

    def compose(self) -> ComposeResult:
        yield from (self.top, *self.panes.values(), self.footer)

    async def take(self, event: events.Key | events.Paste) -> None:
        if self.monitor.modes.traits.takes_text:
            with self.attempt():
                await self.boxes.take(event)
        elif isinstance(event, events.Key):
            await self.carry_out(self.app.config.keys.command_for(self.monitor.place, event.key, event.character))

    async def carry_out(self, command_id: str | None) -> None:
        if command_id:
            with self.attempt():
                opener = self.boxes.openers.get(command_id)
                if inspect.isawaitable(result := opener() if opener else HANDLERS[command_id](self)):
                    await result

    def redraw(self) -> None:
        if not self.panes["rows"].is_mounted:
            return
        monitor, layout, palette = self.monitor, self.monitor.layout, self.app.palette
        width, height = layout.width, layout.height = self.app.size
        boxes = self._painter.boxes(self.boxes.reply_height())
        drawn = self._painter.draw(boxes, is_first_paint=not self.app.has_painted)
        for name, pane in self.panes.items():
            if name in boxes:
                pane.show(boxes[name], drawn[name], palette)
            else:
                pane.hide()
        self.top.show(Box(0, 0, width, 1), [draw_top_bar(monitor, self.app.banner, width)], palette)
        self.footer.hints = fitting(hints(monitor, self.app.config.keys), width)
        prompt, keys = self.boxes.prompt(), draw_hints(self.footer.hints)
        self.footer.show(Box(0, height - 1, width, 1), [spread(prompt, keys, width) if prompt else keys], palette)
        self.boxes.redraw(boxes["rows"].x if "rows" in boxes else 0, self.footer.hints)
        if (monitor.sessions.is_behind or self._painter.is_behind) and self.app.has_painted and not self._will_go_on:
            self._will_go_on = True
            self.set_timer(_BREATH_SECONDS, self._go_on)

    def _go_on(self) -> None:
        """Long work is done a piece at a time, with keys and repaints in between."""
        self._will_go_on = False
        if self.monitor.sessions.is_behind:
            self.monitor.catch_up()
        self.app.show_changes()

    async def on_footer_chosen(self, message: Footer.Chosen) -> None:
        await self.carry_out(message.command_id)

    def on_pane_wheeled(self, message: Pane.Wheeled) -> None:
        if message.pane in self.panes.values():
            with self.attempt():
                cursor.scroll(self.monitor, cast(PaneName, message.pane.id), message.lines)

    def on_pane_dragged(self, message: Pane.Dragged) -> None:
        with self.attempt():
            cursor.drag(self.monitor, cast(PaneName, message.pane.id), message.fraction)

    async def on_pane_clicked(self, message: Pane.Clicked) -> None:
        with self.attempt():
            if self.boxes.make_way() and cursor.click(self.monitor, cast(PaneName, message.pane.id), message.line):
                await self.carry_out("zoom" if message.twice else None)
