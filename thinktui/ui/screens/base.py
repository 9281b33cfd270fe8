"""What the app asks of a screen."""

from typing import TYPE_CHECKING

from textual import events
from textual.geometry import Size
from textual.screen import Screen

if TYPE_CHECKING:
    from thinktui.ui.app import ThinktuiApp


class KeyedScreen(Screen[None]):
    """The app hands it each key, and tells it when to draw."""

    AUTO_FOCUS = ""
    app: "ThinktuiApp"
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
