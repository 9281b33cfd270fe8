"""The widgets that take text. They are slow to import, so that waits until one is needed."""

from collections.abc import Iterable

from textual import events
from textual.binding import Binding, BindingType
from textual.widget import Widget
from textual.widgets import Input, TextArea

from thinktui.core.model.errors import InvalidArguments
from thinktui.core.model.replies import MAX_REPLY_CHARACTERS
from thinktui.core.model.text import one_line, visible

_NEW_LINE_KEYS = ("alt+enter", "shift+enter", "ctrl+j")


async def _edit_by_binding(box: Widget, bindings: Iterable[BindingType], key: str) -> None:
    for binding in Binding.make_bindings(bindings):
        if binding.key == key:
            await box.run_action(binding.action)
            return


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
            await _edit_by_binding(self, Input.BINDINGS, event.key)


class ReplyBox(TextArea):
    """It is handed each key and acts on it at once, so that no key can overtake another."""

    def __init__(self) -> None:
        super().__init__(placeholder="Your message to the agent", highlight_cursor_line=False)
        self.cursor_blink = False

    def begin(self, text: str) -> None:
        self.load_text(_harmless(text))
        self.move_cursor(self.document.end)

    async def take(self, event: events.Key | events.Paste) -> None:
        if isinstance(event, events.Paste):
            if len(event.text) > MAX_REPLY_CHARACTERS:
                limit = f"A reply takes up to {MAX_REPLY_CHARACTERS:,} characters"
                raise InvalidArguments(f"{limit}, and that paste has {len(event.text):,}.")
            self._type(_harmless(event.text))
        elif event.key in _NEW_LINE_KEYS:
            self._type("\n")
        elif event.is_printable and event.character:
            self._type(event.character)
        else:
            await _edit_by_binding(self, TextArea.BINDINGS, event.key)

    def _type(self, text: str) -> None:
        self.replace(text, *self.selection, maintain_selection_offset=False)


def _harmless(text: str) -> str:
    # Terminals paste a line break as a carriage return.
    return visible(text.replace("\r\n", "\n").replace("\r", "\n"), keep_tabs=True)
