"""What the app and its screens ask of one another."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from textual import events, work
from textual.app import App
from textual.geometry import Size
from textual.screen import Screen
from textual.timer import Timer

from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.handles import machine_of
from thinktui.core.model.text import one_line
from thinktui.settings.config import Config
from thinktui.ui.palette import Palette
from thinktui.ui.terminal import Terminal
from thinktui.view.session_list import TrashList
from thinktui.view.state import Monitor

ResultT = TypeVar("ResultT")
_PATIENCE_SECONDS = 0.08
_SLOW_SECONDS = 1.5


class BaseApp(App[None]):
    config: Config
    monitor: Monitor
    palette: Palette
    terminal: Terminal
    banner: str
    has_painted: bool

    def tell(self, message: str, *, seconds: float = 3, is_error: bool = False) -> None:
        self.clear_notifications()
        self.notify(one_line(message), severity="error" if is_error else "information", markup=False, timeout=seconds)

    async def off_this_thread(self, job: Callable[[], ResultT], machine: str) -> ResultT:
        """If another machine is slow, the user is told."""
        result = asyncio.ensure_future(asyncio.to_thread(job))
        if machine and not (await asyncio.wait([result], timeout=_SLOW_SECONDS))[0]:
            self.tell(f"Waiting for {machine}…")
        return await result

    def obey_sync_setting(self) -> None:
        raise NotImplementedError

    def save_soon(self) -> None:
        raise NotImplementedError

    def show_changes(self) -> None:
        raise NotImplementedError


class KeyedScreen(Screen[None]):
    """The app hands it each key, and tells it when to draw."""

    AUTO_FOCUS = ""
    app: BaseApp
    _drawn_for: Size | None = None

    async def take(self, event: events.Key | events.Paste) -> None:
        raise NotImplementedError

    def redraw(self) -> None:
        raise NotImplementedError

    def on_resize(self) -> None:
        if self.app.size != self._drawn_for:
            self.on_screen_resume()

    def on_screen_resume(self) -> None:
        self._drawn_for = self.app.size
        self.app.show_changes()


class PanesScreen(KeyedScreen):
    """A monitor's screen, as the handlers and the boxes know it."""

    def __init__(self, monitor: Monitor) -> None:
        super().__init__()
        self.monitor = monitor
        self.replay_timer: Timer | None = None
        self._one_job_at_a_time: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        """On each machine, so that a silent one holds up no other."""

    async def carry_out(self, command_id: str | None) -> None:
        raise NotImplementedError

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Around anything that the user asks for: a failure is told to them, and the screen is brought up to date."""
        try:
            yield
        except ThinktuiError as error:
            words = str(error)
            self.app.tell(words[:1].upper() + words[1:], seconds=max(5, len(words) / 10), is_error=True)
        self.app.show_changes()

    async def order(self, about: str, job: Callable[[], ResultT], then: Callable[[ResultT], object]) -> None:
        """Have a session's machine do something, off this thread. The next key waits a moment if it is this one."""
        is_done = asyncio.Event()
        self.in_background(job, then, is_done, about=about)
        if not machine_of(about):
            with suppress(TimeoutError):
                await asyncio.wait_for(is_done.wait(), _PATIENCE_SECONDS)

    @work(description="a job that may take long")
    async def in_background(
        self,
        job: Callable[[], ResultT],
        then: Callable[[ResultT], object],
        is_done: asyncio.Event | None = None,
        *,
        about: str = "",
    ) -> None:
        async with self._one_job_at_a_time[machine_of(about)]:
            with self.attempt():
                then(await self.app.off_this_thread(job, machine_of(about)))
        if is_done:
            is_done.set()

    def spool_changed(self) -> None:
        if isinstance(self.monitor.sessions, TrashList):
            with self.attempt():
                self.monitor.take_in(self.monitor.sessions.look_again())
