"""The app: its theme, the one path that keys take, and the worker that watches the spool."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from textual import events
from textual.message import Message
from textual.worker import Worker, WorkerState, get_current_worker

from thinktui.adapters import NAMES, WITH_TRANSCRIPTS
from thinktui.core.model.errors import SpoolBusy, ThinktuiError
from thinktui.core.model.text import plural
from thinktui.core.storage import holds, trash
from thinktui.core.storage.cache import SessionCache
from thinktui.core.storage.spool import Spool
from thinktui.render.sessions import need_count
from thinktui.settings.config import Config
from thinktui.ui.base import BaseApp, KeyedScreen
from thinktui.ui.monitor_screen import MonitorScreen
from thinktui.ui.palette import DARK, LIGHT, Palette
from thinktui.ui.terminal import DiscreetConsole, Terminal, read_alt_enter_as_new_line
from thinktui.view.session_list import SessionList
from thinktui.view.state import Monitor

_WATCH_AGAIN_SECONDS = 2
_SYNC_AGAIN_SECONDS = 30
_SAVE_MARKS_SECONDS = 5
_CHECK_SECONDS = 0.5


class SpoolChanged(Message):
    """From the watcher, which waits until it is handled."""

    def __init__(self, file_ids: set[str]) -> None:
        super().__init__()
        self.file_ids = file_ids
        self.handled = threading.Event()


class ThinktuiApp(BaseApp):
    """The monitor."""

    TITLE = "thinktui"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False  # Ours is in dialogs.py.

    def __init__(self, spool: Spool, *, clock: Callable[[], float] = time.time, banner: str = "") -> None:
        self.config = Config(spool)
        self.monitor = Monitor(SessionList(SessionCache(spool, clock=clock)))
        self.banner = banner
        self.terminal = Terminal()
        self.has_painted = False
        self.parting_words: list[str] = []
        """To be printed once the screen has been given back."""
        super().__init__(driver_class=self.terminal.driver_class(self.get_driver_class()))
        self.console = DiscreetConsole(self.console)
        read_alt_enter_as_new_line()
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self.theme = self.config.theme or DARK.name
        self.palette = Palette(self.current_theme, self.get_css_variables())

    @property
    def keyed_screen(self) -> KeyedScreen | None:
        """The screen on top. None while the app is closing."""
        return next((screen for screen in reversed(self.screen_stack) if isinstance(screen, KeyedScreen)), None)

    def get_default_screen(self) -> MonitorScreen:
        return MonitorScreen(self.monitor)

    def on_mount(self) -> None:
        if self._has_256_colours:
            self._change_theme()
        self.theme_changed_signal.subscribe(self, lambda _: self._change_theme())

    def on_ready(self) -> None:
        # All this comes after the first paint, which it would only delay.
        self.has_painted = True
        self._start_watching()
        self.obey_sync_setting()
        self.set_interval(1, self._tick)
        self._start_checking()
        self.set_interval(_SAVE_MARKS_SECONDS, self.monitor.unread.save)
        self.monitor.unread.save()
        if notices := " ".join(filter(None, (self.config.passed_over, *self.config.keys.notices))):
            self.tell(notices, seconds=10, is_error=True)
        self.show_changes()

    def on_unmount(self) -> None:
        self.put_away()

    def put_away(self) -> None:
        """Save the drafts and the read marks, and release the holds that were placed from here."""
        monitor, spool = self.monitor, self.monitor.cache.spool
        monitor.unread.save()
        try:
            monitor.drafts.save()
        except ThinktuiError as error:
            self.parting_words.append(str(error))
        try:
            if released := sum(holds.release(spool, spool.moved_to(id) or id) for id in monitor.own_holds):
                self.parting_words.append(f"Released {plural(released, 'hold')}.")
        except ThinktuiError as error:
            self.parting_words.append(f"A hold is still in place: {error}")

    async def on_event(self, event: events.Event) -> None:
        # Keys are acted on here, one after another. Were they to bubble, the letters typed right after `r` could
        # outrun the reply box and be taken for commands.
        always_quits = isinstance(event, events.Key) and event.key == "ctrl+q"
        if not isinstance(event, events.Key | events.Paste) or (always_quits and self.keyed_screen):
            await super().on_event(event)
        elif self.keyed_screen and self.return_code is None:
            self.app_focus = True
            await self.keyed_screen.take(event)

    def on_spool_changed(self, message: SpoolChanged) -> None:
        self.monitor.report("")
        self.monitor.take_in(message.file_ids)
        for screen in self.screen_stack:
            if isinstance(screen, MonitorScreen):
                screen.spool_changed()
        self.show_changes()
        message.handled.set()

    def on_worker_state_changed(self, message: Worker.StateChanged) -> None:
        if message.worker.name == "sync" and message.state is WorkerState.ERROR:
            self.tell(f"Reading transcripts failed, and will be tried again: {message.worker.error!r}", is_error=True)
            self.set_timer(_SYNC_AGAIN_SECONDS, self.obey_sync_setting)
        if message.worker.name == "checker" and message.state is WorkerState.ERROR:
            self.tell(
                f"Checking on the clients failed, and will be tried again: {message.worker.error!r}", is_error=True
            )
            self.set_timer(_SYNC_AGAIN_SECONDS, self._start_checking)
        if message.worker.name == "watcher" and message.state is WorkerState.ERROR:
            self.monitor.report(f"Watching the spool failed, and will be tried again: {message.worker.error!r}")
            self.show_changes()
            self.set_timer(_WATCH_AGAIN_SECONDS, self._start_watching)

    def show_changes(self) -> None:
        """On screen, in the window's title, and by any alerts."""
        for screen in reversed(self.screen_stack):
            if isinstance(screen, KeyedScreen):
                screen.redraw()
            if isinstance(screen, MonitorScreen):
                break  # It hides any below it.
        needs = self.monitor.sessions.needs
        self.terminal.set_title(" · ".join(filter(None, (need_count(len(needs.needy)), "thinktui"))))
        if alerts := needs.take_alerts():
            from thinktui.ui.alerts import call_out

            call_out(self, alerts)

    def obey_sync_setting(self) -> None:
        sync = self.monitor.sync
        sync.is_on, sync.to_read = bool(self.config.sync), 0
        self.workers.cancel_group(self, "sync")
        if sync.is_on or not (self.monitor.cache.stats or self.banner):
            self.run_worker(self._read_transcripts, "sync", "sync", "sync", thread=True, exit_on_error=False)

    def _read_transcripts(self) -> None:
        """Or, while that is off, count them."""
        from thinktui.clients.install import Setup
        from thinktui.clients.known import client_named
        from thinktui.intake.sync import Outcome, Sync, recent

        sync, stop = self.monitor.sync, get_current_worker().cancelled_event

        def tell(outcome: Outcome, left: int) -> None:
            sync.to_read = left
            if outcome.failure and not isinstance(outcome.failure, SpoolBusy):
                self.call_later(self.tell, f"A transcript was not stored: {outcome.failure}.", seconds=8, is_error=True)
            if not left and outcome.reading and outcome.reading.stored:
                # The watcher would tell of it too, but a little later.
                with suppress(RuntimeError):
                    self.post_message(SpoolChanged({outcome.reading.file_id}))

        if sync.is_on:
            Sync(self.monitor.cache.spool).follow(self.config.sync, stop, tell)
        else:
            sync.on_offer = Counter(source.client for source in recent(WITH_TRANSCRIPTS) if not source.is_sub_agents)
            sync.hooked = [name for name in NAMES if Setup(client_named(name)).state() == "set up with hooks"]
            self.call_later(self.show_changes)

    def _start_checking(self) -> None:
        self.run_worker(self._check_clients, "checker", description="checker", thread=True, exit_on_error=False)

    def _check_clients(self) -> None:
        """What it learns is stored, and comes back through the watcher."""
        stop, cache, conversations = get_current_worker().cancelled_event, self.monitor.cache, None
        while not stop.wait(_CHECK_SECONDS):
            if digests := [digest for digest in cache.digests.copy().values() if digest.is_unsettled(cache.clock())]:
                from thinktui.intake.checking import Conversations
                from thinktui.reaching.requests import answerable

                conversations = conversations or Conversations(cache.spool)
                conversations.check(digests)
                if (now := answerable(cache.spool, conversations, digests)) != self.monitor.answerable:
                    self.monitor.answerable = now
                    self.call_later(self.show_changes)

    def _tick(self) -> None:
        self.monitor.tick()
        try:
            self.monitor.drafts.save()
        except ThinktuiError as error:
            self.tell(str(error), seconds=8, is_error=True)
        self.show_changes()

    def _start_watching(self) -> None:
        self.run_worker(self._watch, "watcher", description="watcher", thread=True, exit_on_error=False)

    def _watch(self) -> None:
        from thinktui.core.storage.watch import watch

        spool, stop = self.monitor.cache.spool, get_current_worker().cancelled_event
        if spool.is_the_users_own:
            trash.expire(spool)
            self.monitor.drafts.expire()
        if moved := trash.clear_the_old(spool, self.config.keep_days):
            self.call_later(self.tell, f"{moved}.", seconds=10)
        for file_ids in watch(spool, self.monitor.cache.stats, stop):
            # Waiting lets changes pile up into one batch while the screen is busy, instead of into a long queue.
            message = SpoolChanged(file_ids)
            with suppress(RuntimeError):
                self.post_message(message)
            while not message.handled.wait(0.1) and not stop.is_set():
                pass

    @property
    def _has_256_colours(self) -> bool:
        return self.console.color_system == "256" and not self.is_headless

    def _change_theme(self) -> None:
        self.palette = Palette(self.current_theme, self.get_css_variables(), has_256_colours=self._has_256_colours)
        self.show_changes()
