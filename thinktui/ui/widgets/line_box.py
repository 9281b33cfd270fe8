"""A box for one line of text: a search, a filter, or what to pick."""

from textual import events
from textual.widgets import Input

from thinktui.core.model.text import one_line
from thinktui.ui.widgets.editing import edit_by_binding


class LineBox(Input):
    """It is handed each key and acts on it at once, so that no key can overtake another."""

    def __init__(self) -> None:
        super().__init__(select_on_focus=False)
        self.cursor_blink = False

    def begin(self, text: str, placeholder: str) -> None:
        self.value, self.placeholder = text, placeholder
        self.select_all()

    async def take(self, event: events.Key | events.Paste) -> None:
        if isinstance(event, events.Paste):
            self.replace(one_line(event.text, 500), *self.selection)
        elif event.is_printable and event.character:
            self.replace(event.character, *self.selection)
        else:
            await edit_by_binding(self, Input.BINDINGS, event.key)
