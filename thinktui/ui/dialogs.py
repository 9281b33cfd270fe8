"""The small screens that ask or explain something."""

from itertools import zip_longest
from typing import TypeVar

from textual import events
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, OptionList, Static
from textual.widgets.option_list import Option

from thinktui.core.recording.talkback import MAX_REPLY_CHARACTERS
from thinktui.settings.actions import GROUPS
from thinktui.settings.config import Config

AnswerT = TypeVar("AnswerT")

_FORMATS = {
    "m": ("md", "Markdown"),
    "h": ("html", "HTML, one offline page with the tree"),
    "j": ("json", "JSON, which thinktui import reads"),
    "d": ("mermaid", "Mermaid diagram"),
}
_MARKS = (
    ("●", "A step"),
    ("↻ ○", "A revision; the step it superseded"),
    ("◇ ◈ ◆", "A note: hard, harder, ultra"),
    ("✗", "A refused call"),
    ("»", "Your reply"),
    ("×12", "A run of repeated thoughts"),
    ("+3", "Unread entries"),
    ("gone", "The server ended mid-chain"),
    ("past estimate", "Far more steps than it planned"),
)


class Dialog(ModalScreen[AnswerT | None]):
    def box(self, title: str, keys: str, *children: Widget) -> Widget:
        box = VerticalScroll(*children, classes="box", can_focus=False)
        box.border_title, box.border_subtitle = Content(title), Content(keys)
        return box

    def answer(self, value: AnswerT | None) -> None:
        if self.is_active:  # Keys can still arrive after the one that closed it.
            self.dismiss(value)

    def key_escape(self) -> None:
        self.answer(None)


class Confirm(Dialog[bool]):
    def __init__(self, title: str, question: str) -> None:
        super().__init__()
        self._words = title, question

    def compose(self) -> ComposeResult:
        title, question = self._words
        yield self.box(title, "y yes · any other key no", Static(Content(question)))

    def on_key(self, event: events.Key) -> None:
        event.stop()
        self.answer(event.character in ("y", "Y"))


class AskReply(Dialog[str]):
    def __init__(self, title: str, quote: str) -> None:
        super().__init__()
        self._words = title, quote
        self._input = _ReplyInput(placeholder="It goes out with the agent's next call", max_length=MAX_REPLY_CHARACTERS)

    def compose(self) -> ComposeResult:
        title, quote = self._words
        yield self.box(title, "enter send · esc cancel", Static(Content.styled(quote, "$text-muted")), self._input)

    def on_mount(self) -> None:
        self.set_focus(self._input)

    def on_input_submitted(self, message: Input.Submitted) -> None:
        self.answer(message.value)


class _ReplyInput(Input):
    def on_paste(self, event: events.Paste) -> None:
        # The stock box keeps only the first line of a paste.
        event.prevent_default()
        event.stop()
        self.replace(" ".join(event.text.split()), *self.selection)


class ChooseFormat(Dialog[str]):
    def compose(self) -> ComposeResult:
        options = [
            Option(Content.assemble((f" {key}  ", "bold"), words), id=form) for key, (form, words) in _FORMATS.items()
        ]
        note = Static("The file goes in the current folder, with known key formats masked.")
        yield self.box("Export", "esc cancel", note, OptionList(*options))

    def on_key(self, event: events.Key) -> None:
        if event.key in _FORMATS:
            self.answer(_FORMATS[event.key][0])

    def on_option_list_option_selected(self, message: OptionList.OptionSelected) -> None:
        self.answer(message.option.id)


class Help(Dialog[None]):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self._config = config

    def compose(self) -> ComposeResult:
        label = self._config.key_label
        groups = {name: [(label(a.id, every=True), a.title) for a in actions] for name, actions in GROUPS.items()}
        blocks = [_help_block(name, rows) for name, rows in (groups | {"Marks": list(_MARKS)}).items()]
        lines = [line for block in blocks for line in block]
        if self.app.size.width >= 112:
            split = sum(len(block) for block in blocks[:3])
            pairs = zip_longest(lines[:split], lines[split:], fillvalue=Content())
            lines = [left.extend_right(54 - left.cell_length) + right for left, right in pairs]
        yield self.box("Help", "j k scroll · esc close", Static(Content("\n").join(lines)))

    def on_key(self, event: events.Key) -> None:
        box = self.query_one(VerticalScroll)
        page = box.size.height - 1
        action_id = self._config.action_for("monitor", event.key, event.character) or ""
        if action_id in ("help", "quit", "zoom"):
            self.answer(None)
        elif by := {"up": -1, "down": 1, "page_up": -page, "page_down": page, "top": -99, "bottom": 99}.get(action_id):
            box.scroll_relative(y=by, animate=False)


def _help_block(name: str, rows: list[tuple[str, str]]) -> list[Content]:
    lines = [Content.assemble((f"  {keys:<13} ", "$text-accent"), words) for keys, words in rows]
    return [Content.styled(name, "bold $text-primary"), *lines, Content()]
