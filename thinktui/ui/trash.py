"""The trash: cleared sessions to read, restore or purge."""

from thinktui.core.model.text import first_line, plural
from thinktui.core.storage import trash
from thinktui.core.storage.cache import SessionCache
from thinktui.render.prose import clock_time
from thinktui.render.sessions import cleared_by, draw_trashed
from thinktui.render.spans import Line
from thinktui.ui.browser import Browser
from thinktui.ui.dialogs import Confirm
from thinktui.view.state import Monitor


class TrashScreen(Browser):
    AUTO_FOCUS = "#sessions"
    place = "trash"

    def __init__(self, live: Monitor) -> None:
        self._live = live
        self._spool = spool = live.cache.spool
        self._items = {item.id: item for item in trash.contents(spool)}
        super().__init__(Monitor(SessionCache(spool, spool.trash, live.cache.clock), list(self._items)))

    def draw_session(self, file_id: str, width: int) -> list[Line]:
        return draw_trashed(self.monitor, self._items[file_id], width)

    def top_words(self) -> tuple[Line, Line]:
        days = trash.EXPIRY_SECONDS // 86400
        return [(" thinktui", "heading"), ("  Trash", "warning bold")], [(f"kept for {days} days ", "muted")]

    def empty_words(self, width: int) -> list[Line]:
        return [[("Nothing here can be shown." if self._items else "The trash is empty.", "muted")]]

    def rows_titles(self) -> tuple[str, str]:
        title, notes = super().rows_titles()
        item = self._items.get(self.monitor.file_id)
        cleared = (
            f"cleared {clock_time(item.cleared_at, self.monitor.cache.clock())} by {cleared_by(item)}" if item else ""
        )
        return title, notes or cleared

    def offered_actions(self) -> list[str]:
        return ["restore", "purge", "purge_all", "back", "export", "copy"] if self._items else ["back"]

    def spool_changed(self) -> None:
        with self.attempt():
            items = {item.id: item for item in trash.contents(self._spool)}
            changed = items.keys() ^ self._items.keys()
            self._items = items
            self.monitor.take_in(changed)
            self.monitor.order = [id for id in self.monitor.order if id in items]

    def action_back(self) -> None:
        if not self.step_out():
            self.action_trash()

    def action_trash(self) -> None:
        self.app.pop_screen()

    def action_restore(self) -> None:
        item = self._items[self.selected_session()]
        restored = trash.restore(self._spool, item)
        self._live.show_restored([restored])
        self.spool_changed()
        self.tell("Restored." if restored == item.file_id else "Restored beside the session that now has its name.")

    async def action_purge(self) -> None:
        trash_id = self.selected_session()
        await self._purge([self._items[trash_id]], first_line(self.monitor.cache.summary(trash_id).title, 60))

    async def action_purge_all(self) -> None:
        self.selected_session()
        await self._purge(list(self._items.values()), f"the {plural(len(self._items), 'session')} in the trash")

    async def _purge(self, items: list[trash.Trashed], what: str) -> None:
        def purge(confirmed: bool | None) -> None:
            with self.attempt():
                if confirmed:
                    trash.purge(self._spool, items)
                    self.spool_changed()

        await self.app.push_screen(Confirm("Purge", f"Delete {what} for good? This cannot be undone."), purge)
