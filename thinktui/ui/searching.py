"""Searching from the live screen."""

from typing import TYPE_CHECKING

from textual import events

from thinktui.core.model.errors import ThinktuiError
from thinktui.ui.browser import Browser
from thinktui.view.results import Results

if TYPE_CHECKING:
    from thinktui.ui.search_box import SearchBox

_KEYS_WHILE_TYPING = {"up": "up", "down": "down", "pageup": "page_up", "pagedown": "page_down", "escape": "back"}


class Searching(Browser):
    _box: "SearchBox | None" = None
    _opens_first_hit = False
    """Enter was pressed before there was a hit to open."""

    @property
    def is_typing(self) -> bool:
        return self._box is not None and self.focused is self._box

    def action_for(self, key: events.Key) -> str | None:
        if self.is_typing:
            return "back" if key.key in ("ctrl+c", "tab", "shift+tab") else _KEYS_WHILE_TYPING.get(key.key)
        return super().action_for(key)

    async def action_search(self) -> None:
        from thinktui.ui.search_box import SearchBox

        if self._box is None:
            self._box = SearchBox(self.monitor.cache)
            await self.mount(self._box)
        self.remove_class("zoomed")
        self.monitor.show_results(Results())
        self._show_box(True)
        self._box.begin()

    def _show_box(self, shown: bool) -> None:
        if self._box:
            self._box.display, self.hints.display = shown, not shown
            self.set_focus(self._box if shown else self.rows)

    def on_descendant_blur(self, event: events.DescendantBlur) -> None:
        if self._box and event.widget is self._box and self.focused not in (None, self._box):
            self._box.display, self.hints.display = False, True

    def on_search_box_begun(self, message: "SearchBox.Begun") -> None:
        if self.monitor.listing is self.monitor.results:
            self.monitor.show_results(message.results)
            self.redraw()

    def on_search_box_found(self, message: "SearchBox.Found") -> None:
        results = message.results
        results.add(message.rows)
        results.searching = not message.finished
        with self.attempt():
            if results is self.monitor.results:
                self._open_when_ready(results)

    def on_input_submitted(self) -> None:
        self._show_box(False)
        self._opens_first_hit = True
        # The last letters typed may still be on their way to becoming a search.
        self.call_after_refresh(self._open_if_searched)

    def _open_if_searched(self) -> None:
        with self.attempt():
            if self.monitor.results:
                self._open_when_ready(self.monitor.results)

    def _open_when_ready(self, results: Results) -> None:
        is_latest = self._box and results.query and results.query.text == self._box.value
        if self._opens_first_hit and is_latest and (results.rows or not results.searching):
            self._opens_first_hit = False
            if results.rows:
                self._go_to_hit(0)

    def action_next_hit(self) -> None:
        self._go_to_hit(1)

    def action_previous_hit(self) -> None:
        self._go_to_hit(-1)

    def _go_to_hit(self, by: int) -> None:
        results = self.monitor.results
        if not results or not results.rows:
            raise ThinktuiError("There are no hits to go to.")
        results.move_to((results.cursor + by) % len(results.rows))
        if not self.monitor.open_in_tree(results.rows[results.cursor]):
            raise ThinktuiError("That hit is no longer kept.")

    def step_out(self) -> bool:
        monitor = self.monitor
        if not self.is_typing and super().step_out():
            return True
        if self._box is None or monitor.results is None:
            return False
        self._box.cancel()
        self._opens_first_hit = False
        self._show_box(False)
        monitor.end_search()
        return True
