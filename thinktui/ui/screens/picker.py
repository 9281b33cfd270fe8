"""A list to choose from by typing or by moving: the command palette, the themes and the export formats."""

from collections.abc import Awaitable, Callable

from textual import events
from textual.app import ComposeResult

from thinktui.render.frame import Contents
from thinktui.render.spans import Line, spread, wrap
from thinktui.ui.screens.dialogs import Dialog
from thinktui.ui.widgets.canvas import Pane, place
from thinktui.ui.widgets.line_box import LineBox
from thinktui.view.choices import Choices
from thinktui.view.layout import Box
from thinktui.view.viewport import Block, Items

_MOST_LINES = 16


class Picker(Dialog):
    """`then` gets the id of what was chosen, or None. With a `note`, nothing is typed: a choice's key picks it."""

    def __init__(
        self,
        title: str,
        choices: Choices,
        then: Callable[[str | None], Awaitable[None] | None],
        *,
        note: str = "",
        preview: Callable[[str], None] | None = None,
    ) -> None:
        super().__init__(title, "enter choose · esc cancel")
        self._choices, self._then, self._note, self._preview = choices, then, note, preview
        self._box = None if note else LineBox()
        self._lines_above = 0

    def compose(self) -> ComposeResult:
        yield from filter(None, (self.pane, self._box))

    def on_mount(self) -> None:
        if self._box:
            self._box.begin("", "Type to narrow the list")
            self.set_focus(self._box, scroll_visible=False)

    async def take(self, event: events.Key | events.Paste) -> None:
        key, choices = event.key if isinstance(event, events.Key) else "", self._choices
        moves = {"up": -1, "down": 1, "pageup": -choices.viewport.page, "pagedown": choices.viewport.page}
        if key in ("escape", "ctrl+c"):
            await self._answer(None)
        elif key == "enter" and choices.selected:
            await self._answer(choices.selected.id)
        elif self._note and (chosen := choices.with_key(key)):
            await self._answer(chosen.id)
        else:
            if key in moves or (self._note and key in ("j", "k")):
                choices.move(moves.get(key, 1 if key == "j" else -1))
            elif self._box:
                await self._box.take(event)
                choices.narrow(self._box.value)
            if self._preview and choices.selected:
                self._preview(choices.selected.id)
            self.redraw()

    def on_pane_wheeled(self, message: Pane.Wheeled) -> None:
        self._choices.viewport.scroll(message.lines)
        self.redraw()

    def on_pane_dragged(self, message: Pane.Dragged) -> None:
        self._choices.viewport.scroll_to(message.fraction)
        self.redraw()

    async def on_pane_clicked(self, message: Pane.Clicked) -> None:
        indexes, line = self._choices.viewport.indexes, message.line - self._lines_above
        if self.app.screen is self and 0 <= line < len(indexes) and (index := indexes[line]) is not None:
            await self._answer(self._choices.shown[index].id)

    def redraw(self) -> None:
        choices, shown, room = self._choices, self._choices.shown, self.room(60)
        above = [*wrap([(self._note, "muted")], room), [("─" * room, "faint")]]
        height = max(1, min(len(choices.all), _MOST_LINES, self.app.size.height - 2 - len(above)))

        def block(index: int) -> Block[Line]:
            return Block([spread([(shown[index].words, "")], [(shown[index].key, "accent")], room)])

        lines = choices.viewport.lay_out(Items(len(shown), shown.__getitem__, block, choices.cursor), height)
        selected = [False] * len(above) + [index == choices.cursor for index in choices.viewport.indexes]
        contents = Contents([*above, *(lines or [[("Nothing matches.", "muted")]])], selected, choices.viewport.extent)
        box, self._lines_above = self.show(contents, room, len(above) + height), len(above)
        if self._box:
            place(self._box, Box(box.x + 2, box.y + 1, room, 1))

    async def _answer(self, chosen: str | None) -> None:
        self.close()
        if pending := self._then(chosen):
            await pending
