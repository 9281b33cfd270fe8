"""The running app, as someone at the keyboard meets it."""

import asyncio
import time
from contextlib import asynccontextmanager

from textual import events

from tests.support import DEADLINE
from thinktui.machines.local import LocalMachine
from thinktui.render.spans import text_of
from thinktui.ui.app import ThinktuiApp


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app
        self.press = pilot.press

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    def pane(self, name):
        """The lines inside a pane's border."""
        return [text_of(line)[1:-1] for line in self.app.screen.panes[name].lines[1:-1]]

    def listed(self):
        """The session list's headings and first lines, without the cursor's bar."""
        return [line[1:].strip() for line in self.pane("sessions") if line[1] != " "]

    @property
    def footer(self):
        return self.screen.splitlines()[-1]

    def type_ahead(self, *keys):
        """Keys that come faster than the screen is drawn."""
        characters = {"slash": "/", "space": " "}
        for key in keys:
            self.app.post_message(events.Key(key, characters.get(key, key if len(key) == 1 else None)))

    def paste(self, text):
        self.app.post_message(events.Paste(text))

    async def wheel(self, pane, notches):
        kind = events.MouseScrollDown if notches > 0 else events.MouseScrollUp
        for _ in range(abs(notches)):
            self.app.screen.panes[pane].post_message(kind(None, 0, 0, 0, 0, 0, False, False, False))
        await self.pilot.pause()

    def selected(self, pane="rows"):
        return " ".join(line for line in self.pane(pane) if line.startswith("▌"))

    async def until(self, condition):
        deadline = time.monotonic() + DEADLINE
        while not condition():
            assert time.monotonic() < deadline, f"waited in vain, on this screen:\n{self.screen}"
            await asyncio.sleep(0.02)

    async def sees(self, *words, without=None):
        def is_so():
            screen = self.screen
            return all(word in screen for word in words) and not (without and without in screen)

        await self.until(is_so)

    async def is_on(self, words):
        await self.until(lambda: words in self.selected())


class Clock:
    """The real time, plus what a test has skipped."""

    def __init__(self):
        self.skipped = 0.0

    def __call__(self):
        return time.time() + self.skipped


@asynccontextmanager
async def monitoring(spool, size=(120, 36), **options):
    async with ThinktuiApp(LocalMachine(spool.root), **options).run_test(size=size, notifications=True) as pilot:
        user = User(pilot)
        await user.until(lambda: user.app.has_painted and not user.app.monitor.sessions.is_behind)
        yield user
