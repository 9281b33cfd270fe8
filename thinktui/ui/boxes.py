"""The boxes that the user types in, for a search, a filter or a reply, and what comes of the text."""

import asyncio
import time
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import click
from textual import events
from textual.app import SuspendNotSupported
from textual.widget import Widget
from textual.worker import get_current_worker

from thinktui.core.model.errors import InvalidArguments, SpoolError, ThinktuiError
from thinktui.core.model.handles import machine_of
from thinktui.core.model.query import Query
from thinktui.machines.contract import Sent
from thinktui.render.footer import Hint, draw_hints
from thinktui.render.frame import PADDING, Contents, draw_frame
from thinktui.render.sessions import reply_notice, reply_titles
from thinktui.render.spans import Line, width_of
from thinktui.ui.base import PanesScreen
from thinktui.ui.widgets import Canvas, place
from thinktui.view import cursor, navigation
from thinktui.view.layout import Box
from thinktui.view.listing import MAX_HITS, Results
from thinktui.view.rows import Row, lone_row
from thinktui.view.session_list import SessionFilter

_BATCH_SECONDS = 0.05


if TYPE_CHECKING:
    from thinktui.ui.inputs import LineBox, ReplyBox

_CLOSING_KEYS = ("escape", "ctrl+c")
_MOVES = {
    "up": (cursor.by_line, -1),
    "down": (cursor.by_line, 1),
    "pageup": (cursor.by_page, -1),
    "pagedown": (cursor.by_page, 1),
}
_PROMPTS = {"search": " Search ", "filter": " Filter ", "rename": " Name "}
_LEAST_REPLY_LINES = 2
_AFTER_SENDING: dict[Sent, str] = {
    "waking": "Its client is asked to start a turn with the reply, which then shows as delivered.",
    "idle": "Queued. This client cannot be woken from here, so the reply goes with your next prompt there.",
    "stranded": "Queued, but this agent has stopped. It gets the reply only if it goes on.",
}


class Boxes:
    """Opens the box of the monitor's mode, gives it keys, and keeps it in its place."""

    def __init__(self, screen: PanesScreen) -> None:
        self._screen, self._monitor = screen, screen.monitor
        self._line: LineBox | None = None
        self._reply: ReplyBox | None = None
        self._frame = Canvas("reply")
        self._places: dict[Widget, Box | None] = {}
        self._last_search = ""
        self._filter_before: SessionFilter | None = None
        self._filter_fault = self._renamed = ""
        self.openers = {
            "search": self._open_search,
            "filter": self._open_filter,
            "reply": self._open_reply,
            "rename": self._open_rename,
        }
        """By the command that opens each."""

    async def _open_search(self) -> None:
        navigation.begin_search(self._monitor)
        await self._open_line(self._last_search, "words, or a filter such as tool:grep")
        _start_search(self._screen, self._last_search)

    async def _open_filter(self) -> None:
        navigation.begin_filter(self._monitor)
        self._filter_before, self._filter_fault = self._monitor.sessions.filter, ""
        text = self._filter_before.text if self._filter_before else ""
        await self._open_line(text, "words, status:waiting, project:, client:, since:2h")

    async def _open_rename(self) -> None:
        self._renamed = navigation.selected_session(self._monitor)
        self._monitor.enter("rename")
        await self._open_line(self._monitor.cache.digest(self._renamed).title, "empty, for the usual title")

    async def _open_reply(self) -> None:
        from thinktui.ui.inputs import ReplyBox

        monitor = self._monitor
        quotation = monitor.changes.quotation() if monitor.changes and monitor.modes.current == "changes" else ""
        composer = navigation.begin_reply(monitor)
        if self._reply is None:
            self._reply = ReplyBox()
            await self._screen.mount(self._frame, self._reply)
        draft = monitor.drafts.get(composer.file_id)
        if draft and quotation:
            self._reply.begin(f"{draft.rstrip()}\n\n{quotation}")
        else:
            self._reply.begin(draft or quotation)

    async def take(self, event: events.Key | events.Paste) -> None:
        key, monitor = event.key if isinstance(event, events.Key) else "", self._monitor
        if monitor.composer and self._reply:
            await self._take_for_reply(event, key, self._reply, monitor.composer.file_id)
        elif key in _CLOSING_KEYS:
            if monitor.modes.current == "filter":
                navigation.set_filter(monitor, self._filter_before)
            _stop_search(self._screen)
            monitor.back()
        elif key in ("enter", "tab"):
            self._accept(open_first=key == "enter")
        elif key in _MOVES and monitor.modes.current == "search":
            move, by = _MOVES[key]
            move(monitor, by)
        elif self._line:
            before = self._line.value
            await self._line.take(event)
            if self._line.value != before and monitor.modes.current != "rename":
                self._apply(self._line.value)

    def make_way(self) -> bool:
        """For a click on a pane. A reply that is being written does not."""
        if self._monitor.modes.current in _PROMPTS:
            self._accept(open_first=False)
        return self._monitor.composer is None

    def prompt(self) -> Line:
        words = _PROMPTS.get(self._monitor.modes.current)
        return [(words, "accent reverse")] if words else []

    def reply_height(self) -> int:
        monitor = self._monitor
        if not (monitor.composer and self._reply):
            return 0
        lines = max(_LEAST_REPLY_LINES, min(self._reply.wrapped_document.height, monitor.layout.height // 4))
        return 2 + len(self._notice()) + lines

    def redraw(self, left: int, hints: list[Hint]) -> None:
        monitor, screen, layout = self._monitor, self._screen, self._monitor.layout
        start = width_of(self.prompt()) + 1
        room = layout.width - start - width_of(draw_hints(hints))
        self._place(self._line, Box(start, layout.height - 1, max(1, room), 1) if self.prompt() else None)
        if not (monitor.composer and self._reply):
            self._frame.hide()
            self._place(self._reply, None)
            return
        height, notice = self.reply_height(), self._notice()
        box = Box(left, layout.height - 1 - height, layout.width - left, height)
        titles = reply_titles(monitor.composer, monitor.cache, len(self._reply.text))
        self._frame.show(box, draw_frame(titles, Contents(notice), box.width, height, active=True), screen.app.palette)
        above = 1 + len(notice)
        self._place(self._reply, Box(left + 2, box.y + above, max(1, box.width - PADDING), height - above - 1))

    async def _open_line(self, text: str, placeholder: str) -> None:
        from thinktui.ui.inputs import LineBox

        if self._line is None:
            self._line = LineBox()
            await self._screen.mount(self._line)
        self._line.begin(text, placeholder)

    async def _take_for_reply(self, event: events.Key | events.Paste, key: str, box: "ReplyBox", file_id: str) -> None:
        if key in _CLOSING_KEYS:
            _put_off(self._screen)
        elif key == "enter":
            await _send(self._screen, box.text)
        elif key == "ctrl+g":
            box.begin(_edit_outside(self._screen, box.text))
        else:
            await box.take(event)
        if self._monitor.composer:
            self._monitor.drafts.put(file_id, box.text)

    def _apply(self, text: str) -> None:
        monitor = self._monitor
        if monitor.modes.current == "search":
            self._last_search = text
            _start_search(self._screen, text)
            return
        # While a term is half typed, the list keeps the last filter that made sense.
        try:
            navigation.set_filter(monitor, SessionFilter(text, monitor.cache) if text.strip() else None)
            self._filter_fault = ""
        except InvalidArguments as error:
            self._filter_fault = str(error)

    def _accept(self, *, open_first: bool) -> None:
        if self._monitor.modes.current == "search":
            navigation.end_typing_search(self._monitor, open_first=open_first)
        elif self._monitor.modes.current == "rename" and self._line:
            self._monitor.back(stay=True)
            file_id, monitor = self._renamed, self._monitor
            job = partial(monitor.machines.of(file_id).rename, file_id, self._line.value)
            self._screen.in_background(job, lambda _: monitor.show_own_change(file_id), about=file_id)
        elif self._filter_fault:
            raise InvalidArguments(f"In a filter, {self._filter_fault}.")
        else:
            self._monitor.obey_filter()
            self._monitor.back(stay=True)

    def _notice(self) -> list[Line]:
        monitor = self._monitor
        width = monitor.layout.width - monitor.layout.list_width
        return reply_notice(monitor.composer, monitor.cache, width - PADDING) if monitor.composer else []

    def _place(self, widget: Widget | None, box: Box | None) -> None:
        if widget is None:
            return
        if widget not in self._places or self._places[widget] != box:
            self._places[widget], widget.display = box, box is not None
            if box:
                place(widget, box)
        if box and self._screen.focused is not widget:
            self._screen.set_focus(widget, scroll_visible=False)


async def _send(screen: PanesScreen, text: str) -> None:
    """If it cannot be sent, the text stays in the box. No key waits for another machine, so there it stays a draft."""
    monitor, composer = screen.monitor, screen.monitor.composer
    if composer is None or not text.strip():
        _put_off(screen)
        return
    file_id, drafts = composer.file_id, monitor.drafts

    def send() -> Sent:
        sent = monitor.machines.of(file_id).reply(file_id, text, composer.subject)
        drafts.drop(file_id, text)  # Here, since the user may have quit meanwhile.
        return sent

    def show(sent: Sent) -> None:
        monitor.show_own_change(file_id)
        screen.app.save_soon()
        if sent in _AFTER_SENDING:
            screen.app.tell(_AFTER_SENDING[sent], seconds=5)

    drafts.put(file_id, text)
    if machine_of(file_id):
        monitor.back()
        screen.in_background(send, show, about=file_id)
    else:
        sent = await asyncio.to_thread(send)
        monitor.back()
        show(sent)


def _put_off(screen: PanesScreen) -> None:
    screen.monitor.back()
    screen.app.save_soon()


def _edit_outside(screen: PanesScreen, text: str) -> str:
    """The text as the user's own editor leaves it."""
    screen.app.save_soon()
    try:
        with screen.app.suspend():
            # Caught in here, because Textual would not take the screen back after an exception.
            try:
                return (click.edit(text, extension=".md", require_save=False) or "").rstrip("\n")
            except (click.ClickException, OSError, UnicodeError) as error:
                failure = str(error)
    except SuspendNotSupported:
        failure = "no editor can be opened from this terminal"
    raise ThinktuiError(f"The draft is as it was: {failure}")


def _start_search(screen: PanesScreen, text: str) -> None:
    _stop_search(screen)
    try:
        results = Results(Query(text, screen.monitor.cache.clock())) if text.strip() else Results()
    except InvalidArguments as error:
        results = Results(hint=str(error))
    screen.monitor.show_results(results)
    if results.query:
        screen.run_worker(partial(_search, screen, results, results.query), "search", "search", "search", thread=True)


def _stop_search(screen: PanesScreen) -> None:
    screen.workers.cancel_group(screen, "search")


def _search(screen: PanesScreen, results: Results, query: Query) -> None:
    worker = get_current_worker()
    rows: list[Row] = []
    found, due = 0, 0.0
    with suppress(SpoolError):
        for file_id, hits in screen.monitor.machines.search(query):
            if worker.is_cancelled or found >= MAX_HITS:
                break
            rows += (lone_row(file_id, hit) for hit in hits)
            found += len(hits)
            if rows and time.monotonic() >= due:
                screen.call_later(_take_hits, screen, results, rows, finished=False)
                rows, due = [], time.monotonic() + _BATCH_SECONDS
    if not worker.is_cancelled:
        screen.call_later(_take_hits, screen, results, rows, finished=True)


def _take_hits(screen: PanesScreen, results: Results, rows: list[Row], *, finished: bool) -> None:
    results.add(rows)
    results.searching = not finished
    if results is screen.monitor.results:
        with screen.attempt():
            navigation.open_first_hit(screen.monitor)
