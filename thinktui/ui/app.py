"""The app: its theme, its keys, and the thread that watches the spool."""

import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

from textual import events
from textual.app import App, SystemCommand
from textual.message import Message
from textual.screen import Screen

from thinktui.core.model.errors import ThinktuiError
from thinktui.core.storage import trash
from thinktui.core.storage.cache import SessionCache
from thinktui.core.storage.spool import FileStat, Spool
from thinktui.settings.actions import ACTIONS
from thinktui.settings.config import Config
from thinktui.ui.browser import Browser
from thinktui.ui.live import LiveScreen
from thinktui.ui.palette import DARK, LIGHT, Palette
from thinktui.view.state import Monitor


class SpoolChanged(Message):
    def __init__(self, file_ids: set[str]) -> None:
        super().__init__()
        self.file_ids = file_ids
        self.handled = threading.Event()


class ThinktuiApp(App[None]):
    TITLE = "thinktui"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False  # Its key is in the table of actions, like any other.

    def __init__(self, spool: Spool, *, clock: Callable[[], float] = time.time, banner: str = "") -> None:
        self.config = Config(spool)
        self.monitor = Monitor(SessionCache(spool, clock=clock))
        self.banner = banner
        super().__init__()
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self.theme = self.config.theme or DARK.name
        self.palette = Palette(self.current_theme, self.get_css_variables())
        self._stop = threading.Event()
        self._watcher = threading.Thread(target=self._watch, args=(dict(self.monitor.cache.stats),), daemon=True)

    def get_default_screen(self) -> LiveScreen:
        self.live = LiveScreen(self.monitor)
        return self.live

    def on_mount(self) -> None:
        self.theme_changed_signal.subscribe(self, lambda _: self._change_theme())

    def on_ready(self) -> None:
        # Started after the first paint, which its imports would only delay.
        self._watcher.start()

    def on_unmount(self) -> None:
        self._stop.set()
        if self._watcher.is_alive():
            self._watcher.join(1)

    async def on_event(self, event: events.Event) -> None:
        # Keys are acted on here, in order. Were they to bubble, the letters typed right after `/` could outrun the
        # search box and be taken for commands.
        if isinstance(event, events.Key) and not event.is_forwarded and isinstance(screen := self.screen, Browser):
            action_id = screen.action_for(event)
            if action_id:
                await screen.carry_out(action_id)
                return
        await super().on_event(event)

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        if isinstance(screen, Browser):
            for action in ACTIONS.values():
                if screen.place in action.places:
                    keys = self.config.key_label(action.id, every=True).replace("[", "\\[")
                    yield SystemCommand(action.title, keys, partial(screen.carry_out, action.id))

    def on_spool_changed(self, message: SpoolChanged) -> None:
        self.monitor.take_in(message.file_ids)
        if isinstance(self.screen, Browser):
            self.screen.spool_changed()
        message.handled.set()

    def _watch(self, known: dict[str, FileStat]) -> None:
        from thinktui.core.storage.watch import watch

        spool = self.monitor.cache.spool
        trash.expire(spool)
        for file_ids in watch(spool, known, self._stop):
            # Waiting lets changes pile up into one batch while the screen is busy, instead of into a long queue.
            message = SpoolChanged(file_ids)
            with suppress(RuntimeError):
                self.post_message(message)
            while not message.handled.wait(0.1) and not self._stop.is_set():
                pass

    def _change_theme(self) -> None:
        self.palette = Palette(self.current_theme, self.get_css_variables())
        for screen in self.screen_stack:
            if isinstance(screen, Browser):
                screen.redraw()
        if self.theme != (self.config.theme or DARK.name):
            try:
                self.config.remember_theme(self.theme)
            except ThinktuiError as error:
                self.notify(str(error), severity="error", markup=False)

    def _fatal_error(self) -> None:
        from rich.traceback import Traceback

        # Textual's own report prints local variables, and with them thoughts.
        self.panic(Traceback(show_locals=False))
