"""The dialog for a permission prompt, a question or a plan."""

import asyncio
import time
from contextlib import closing
from functools import partial

from textual import events
from textual.app import ComposeResult

from thinktui.clients.contract import Request
from thinktui.clients.events import Answer
from thinktui.core.model.digest import Digest
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.text import one_line
from thinktui.machines.contract import CannotAnswer
from thinktui.render.frame import Contents, Titles
from thinktui.render.request import draw_request, is_title, keys_of
from thinktui.render.spans import Line, wrap
from thinktui.ui.base import BaseApp
from thinktui.ui.dialogs import Dialog
from thinktui.ui.inputs import LineBox
from thinktui.ui.widgets import Pane, place
from thinktui.view.answering import Answering
from thinktui.view.layout import Box
from thinktui.view.scroller import Block, one_text

_ENDED = "This request has ended or changed. Nothing was answered from here."


class AnswerDialog(Dialog):
    def __init__(self, request: Request, digest: Digest) -> None:
        super().__init__("", "")
        self._answering, self._machine = Answering(request), digest.machine
        self._title = " · ".join(filter(None, (digest.machine, digest.client, digest.title)))
        self._is_handed_over = False
        self._box = LineBox()
        self._text: tuple[object, Block[Line]] | None = None

    def compose(self) -> ComposeResult:
        yield from (self.pane, self._box)

    def on_mount(self) -> None:
        self._box.begin("", "A message for the agent, if you like")
        self.set_interval(0.2, self.redraw)

    def on_unmount(self) -> None:
        if not self._is_handed_over:
            self._answering.request.close()

    async def take(self, event: events.Key | events.Paste) -> None:
        answering, key = self._answering, event.key if isinstance(event, events.Key) else ""
        page = answering.scroller.lines_a_page
        moves = {"up": -1, "k": -1, "down": 1, "j": 1, "pageup": -page, "pagedown": page, "space": page}
        if key in ("escape", "ctrl+c"):
            if answering.has_ended or not answering.is_denying:
                self.close()
            answering.is_denying = False
        elif answering.has_ended or not answering.counts(event.time):
            pass
        elif answering.is_denying:
            await (self._send(Answer(False, self._box.value)) if key == "enter" else self._box.take(event))
        elif key in moves:
            answering.scroller.scroll(moves[key])
        elif key in ("home", "g", "end", "G"):
            answering.scroller.scroll_to(key in ("end", "G"))
        elif answer := answering.press(key):
            await self._send(answer)
        self.redraw()

    def on_pane_wheeled(self, message: Pane.Wheeled) -> None:
        self._answering.scroller.scroll(message.lines)
        self.redraw()

    def redraw(self) -> None:
        if self.app.screen is not self or not self.pane.is_mounted:
            return
        answering, room = self._answering, self.room(110)
        answering.has_ended = answering.has_ended or not answering.request.is_open()
        if self._text is None or self._text[0] != (room, repr(answering.choices)):
            self._text = (room, repr(answering.choices)), Block(draw_request(answering, room))
        below: list[Line] = []
        if answering.has_ended:
            below = [[], *wrap([(_ENDED, "warning bold")], room)]
        elif answering.is_denying:
            below = [[], []]  # Room for the message.
        height = max(1, self._text[1].count(max(1, self.app.size.height - 2 - len(below))))
        lines = answering.scroller.lay_out(one_text(self._text[1]), height)
        answering.drawn(time.monotonic())
        tool = answering.request.tool
        name: Line = [(tool if is_title(tool) else "Request", ""), (f" · {one_line(self._title)}", "muted")]
        self._titles = Titles(name, bottom_right=[(keys_of(answering), "heading")])
        box = self.show(Contents([*lines, *below], extent=answering.scroller.extent), room, height + len(below))
        self._box.display = answering.is_denying and not answering.has_ended
        if self._box.display:
            place(self._box, Box(box.x + 2, box.y + box.height - 2, room, 1))
            self.set_focus(self._box, scroll_visible=False)

    async def _send(self, answer: Answer) -> None:
        if self._machine:
            self._is_handed_over = True
            self.app.run_worker(
                _send_far(self.app, self._answering.request, answer, self._machine), description="a denial"
            )
            self.close()
            return
        try:
            is_taken = await asyncio.to_thread(self._answering.request.answer, answer)
        except ThinktuiError as error:
            self.app.tell(str(error), seconds=10, is_error=True)
            if isinstance(error, CannotAnswer):
                self.close()
            return
        self._answering.has_ended = not is_taken
        if is_taken:
            self.close()


async def _send_far(app: BaseApp, request: Request, answer: Answer, machine: str) -> None:
    """The dialog has closed, so that a silent link holds up no key."""
    with closing(request):
        try:
            if not await app.off_this_thread(partial(request.answer, answer), machine):
                app.tell(_ENDED, seconds=10, is_error=True)
        except ThinktuiError as error:
            app.tell(str(error), seconds=15, is_error=True)
