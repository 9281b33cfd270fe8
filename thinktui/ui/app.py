"""The app: its theme, the one path that keys take, and the worker that watches the spool."""

import asyncio
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from textual import events
from textual.message import Message
from textual.worker import Worker, WorkerState, get_current_worker

from thinktui import clients
from thinktui.core.model.errors import SpoolBusy, ThinktuiError
from thinktui.core.model.text import plural
from thinktui.machines.every import Machines
from thinktui.machines.local import LocalMachine
from thinktui.render.sessions import need_count
from thinktui.settings.config import Config
from thinktui.ui.base import BaseApp, KeyedScreen
from thinktui.ui.monitor_screen import MonitorScreen
from thinktui.ui.palette import DARK, LIGHT, Palette
from thinktui.ui.terminal import DiscreetConsole, Terminal, read_alt_enter_as_new_line
from thinktui.view.state import Monitor

_WATCH_AGAIN_SECONDS = 2
_SYNC_AGAIN_SECONDS = 30
_SAVE_MARKS_SECONDS = 5
_MANY_TO_READ, _SECONDS_FOR_A_DIGEST = 10, 0.4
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

    def __init__(self, machine: LocalMachine, *, clock: Callable[[], float] = time.time, banner: str = "") -> None:
        self.config = Config(machine)
        self.monitor = Monitor(Machines(machine), clock)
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
        self.set_interval(_SAVE_MARKS_SECONDS, self._save_marks)
        self._save_marks()
        if notices := " ".join(filter(None, (self.config.passed_over, *self.config.keys.notices))):
            self.tell(notices, seconds=10, is_error=True)
        self.show_changes()

    async def on_unmount(self) -> None:
        await asyncio.to_thread(self.put_away)

    def put_away(self) -> None:
        """Save the drafts and the read marks, and release the holds that were placed from here."""
        monitor = self.monitor
        monitor.unread.marks.save()
        try:
            monitor.drafts.save()
        except ThinktuiError as error:
            self.parting_words.append(str(error))
        released = 0
        for file_id in monitor.own_holds:
            machine = monitor.machines.of(file_id)
            try:
                released += machine.release(machine.moved_to(file_id) or file_id)
            except ThinktuiError as error:
                self.parting_words.append(f"A hold is still in place: {error}")
        if released:
            self.parting_words.append(f"Released {plural(released, 'hold')}.")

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
        from thinktui.machines import transcripts
        from thinktui.setup.install import hooked_clients, present_clients

        sync, stop = self.monitor.sync, get_current_worker().cancelled_event

        def tell(outcome: transcripts.Outcome, left: int) -> None:
            sync.to_read = left
            if outcome.failure and not isinstance(outcome.failure, SpoolBusy):
                self.call_later(self.tell, f"A transcript was not stored: {outcome.failure}.", seconds=8, is_error=True)
            if not left and outcome.tally and outcome.tally.stored:
                # The watcher would tell of it too, but a little later.
                with suppress(RuntimeError):
                    self.post_message(SpoolChanged({outcome.tally.file_id}))

        if sync.is_on:
            transcripts.follow(self.monitor.machines.here, self.monitor.cache, self.config.sync, stop, tell)
        else:
            recent = transcripts.recent(clients.with_history().values())
            sync.on_offer = Counter(client.name for client, source in recent if not source.is_sub_agents)
            sync.hooked, sync.present = hooked_clients(), present_clients()
            self.call_later(self.show_changes)

    def _start_checking(self) -> None:
        self.run_worker(self._check_clients, "checker", description="checker", thread=True, exit_on_error=False)

    def _check_clients(self) -> None:
        """What it learns is stored, and comes back through the watcher."""
        stop, cache, machines = get_current_worker().cancelled_event, self.monitor.cache, self.monitor.machines
        while not stop.wait(_CHECK_SECONDS):
            now, digests = cache.clock(), cache.digests.copy().values()
            machines.here.check(digests)
            unsettled = [digest for digest in digests if digest.is_unsettled(now)]
            if (answerable := machines.answerable(unsettled)) != self.monitor.answerable:
                self.monitor.answerable = answerable
                self.call_later(self.show_changes)

    def _tick(self) -> None:
        self.monitor.tick()
        self.save_soon()
        self.show_changes()

    def save_soon(self) -> None:
        if not self.monitor.drafts.is_saved:
            self.run_worker(self._save_drafts, description="saving drafts", thread=True)

    def _save_drafts(self) -> None:
        try:
            self.monitor.drafts.save()
        except ThinktuiError as error:
            self.call_later(self.tell, str(error), seconds=8, is_error=True)

    def _save_marks(self) -> None:
        if not self.monitor.unread.marks.is_saved:
            self.run_worker(self.monitor.unread.marks.save, description="saving read marks", thread=True)

    def _start_watching(self) -> None:
        self.run_worker(self._watch, "watcher", description="watcher", thread=True, exit_on_error=False)

    def _watch(self) -> None:
        machines, stop = self.monitor.machines, get_current_worker().cancelled_event
        machines.here.empty_the_old_trash()
        if moved := machines.here.clear_the_old(self.config.keep_days):
            self.call_later(self.tell, f"{moved}.", seconds=10)
        for file_ids in machines.changes(self.monitor.cache, stop):
            if self.monitor.sync.to_read > _MANY_TO_READ:
                stop.wait(_SECONDS_FOR_A_DIGEST)  # The sync's workers bring it, which spares this thread the reading.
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
