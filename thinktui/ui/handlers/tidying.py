"""Clearing, undoing, and the trash."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.text import first_line, plural
from thinktui.core.storage import trash
from thinktui.core.storage.cache import SessionCache
from thinktui.view.navigation import selected_session
from thinktui.view.session_list import TrashList
from thinktui.view.state import Monitor

if TYPE_CHECKING:
    from thinktui.ui.screens.monitor import MonitorScreen


def clear(screen: "MonitorScreen") -> None:
    cache, file_id = screen.monitor.cache, selected_session(screen.monitor)
    what = first_line(cache.summary(file_id).title, 40)
    _show_cleared(screen, what, trash.clear(cache.spool, [file_id], "monitor"))


async def clear_all(screen: "MonitorScreen") -> None:
    sessions = screen.monitor.sessions
    if not sessions.order:
        raise ThinktuiError("There is nothing to clear.")
    what = plural(len(sessions.order), "session")
    which = f"the {what} that the filter shows" if sessions.filter else f"{what}, of every project,"
    job = partial(trash.clear, sessions.cache.spool, list(sessions.order), "monitor")
    then = partial(screen.in_background, job, partial(_show_cleared, screen, what))
    await _confirm(screen, "Clear all", f"Move {which} to the trash?", then)


def undo(screen: "MonitorScreen") -> None:
    def show(restored: list[str]) -> None:
        screen.monitor.show_restored(restored)
        screen.app.tell(f"Restored {plural(len(restored), 'session')}." if restored else "The trash is empty.")

    screen.in_background(partial(trash.undo, screen.monitor.cache.spool), show)


async def toggle_trash(screen: "MonitorScreen") -> None:
    if screen.monitor.place == "trash":
        screen.app.pop_screen()
        return
    cache = screen.monitor.cache
    monitor = Monitor(TrashList(SessionCache(cache.spool, cache.spool.trash, cache.clock)))
    monitor.layout.focus = "sessions"
    await screen.app.push_screen(type(screen)(monitor))


def restore(screen: "MonitorScreen") -> None:
    item = _trashed(screen)[selected_session(screen.monitor)]
    restored = trash.restore(screen.monitor.cache.spool, item)
    screen.app.monitor.show_restored([restored])
    screen.spool_changed()
    screen.app.tell("Restored." if restored == item.file_id else "Restored beside the session that now has its name.")


async def purge(screen: "MonitorScreen") -> None:
    trash_id = selected_session(screen.monitor)
    await _purge(screen, [_trashed(screen)[trash_id]], first_line(screen.monitor.cache.summary(trash_id).title, 60))


async def purge_all(screen: "MonitorScreen") -> None:
    selected_session(screen.monitor)
    items = list(_trashed(screen).values())
    await _purge(screen, items, f"the {plural(len(items), 'session')} in the trash")


def _trashed(screen: "MonitorScreen") -> dict[str, trash.Trashed]:
    sessions = screen.monitor.sessions
    assert isinstance(sessions, TrashList)
    return sessions.items


def _show_cleared(screen: "MonitorScreen", what: str, cleared: list[trash.Trashed]) -> None:
    screen.monitor.take_in(item.file_id for item in cleared)
    key = screen.app.config.keys.label("undo")
    screen.app.tell(f"Cleared {what}." + (f" Press {key} to undo." if key else ""))


async def _purge(screen: "MonitorScreen", items: list[trash.Trashed], what: str) -> None:
    job = partial(trash.purge, screen.monitor.cache.spool, items)
    then = partial(screen.in_background, job, lambda _: screen.spool_changed())
    await _confirm(screen, "Purge", f"Delete {what} for good? This cannot be undone.", then)


async def _confirm(screen: "MonitorScreen", title: str, question: str, then: Callable[[], object]) -> None:
    from thinktui.ui.screens.dialogs import Confirm

    await screen.app.push_screen(Confirm(title, question, then))
