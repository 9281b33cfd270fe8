"""The running app, as someone at the keyboard meets it."""

import asyncio
import time
from contextlib import asynccontextmanager

from tests.support import DEADLINE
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
        return [text_of(line) for line, _ in getattr(self.app.screen, name).painted]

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


@asynccontextmanager
async def monitoring(spool, size=(120, 36), **options):
    async with ThinktuiApp(spool, **options).run_test(size=size, notifications=True) as pilot:
        user = User(pilot)
        await user.sees("thinktui")
        yield user
