"""Replying, withdrawing and holding."""

from typing import TYPE_CHECKING

import click
from textual.app import SuspendNotSupported

from thinktui.core.model.entries import Reply
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.recording import talkback
from thinktui.core.storage import holds
from thinktui.view import navigation
from thinktui.view.state import Monitor

if TYPE_CHECKING:
    from thinktui.ui.screens.monitor import MonitorScreen


def send(screen: "MonitorScreen", text: str) -> None:
    """If it cannot be sent, the box stays open with its text."""
    monitor, composer = screen.monitor, screen.monitor.composer
    if composer is None or not text.strip():
        put_off(screen)
        return
    talkback.send_reply(monitor.cache.spool, composer.file_id, text, composer.subject)
    monitor.drafts.put(composer.file_id, "")
    navigation.back(monitor)
    _show_own_change(monitor, composer.file_id)
    monitor.drafts.save()
    if composer.file_id in monitor.cache.stats and monitor.cache.status(composer.file_id) in ("done", "gone"):
        screen.app.tell("Queued, but this agent has stopped. It gets the reply only if it goes on.", seconds=5)


def put_off(screen: "MonitorScreen") -> None:
    navigation.back(screen.monitor)
    screen.monitor.drafts.save()


def edit_outside(screen: "MonitorScreen", text: str) -> str:
    """The text as the user's own editor leaves it."""
    screen.monitor.drafts.save()
    try:
        with screen.app.suspend():
            # Caught in here, because Textual would not take the screen back after an exception.
            try:
                return (click.edit(text, extension=".md", require_save=False) or "").rstrip("\n")
            except (click.ClickException, OSError, UnicodeError) as error:
                failure = str(error)
    except SuspendNotSupported:
        failure = "no editor can be opened from this terminal"
    raise ThinktuiError(f"The draft is as it was: {failure}")


def withdraw(screen: "MonitorScreen") -> None:
    monitor, row = screen.monitor, navigation.selected_row(screen.monitor)
    talkback.withdraw(monitor.cache.spool, row.file_id, row.entry.seq if isinstance(row.entry, Reply) else None)
    _show_own_change(monitor, row.file_id)


def toggle_hold(screen: "MonitorScreen") -> None:
    monitor, cache = screen.monitor, screen.monitor.cache
    file_id = navigation.selected_session(monitor)
    # What the user sees decides: a hold that has only just timed out is not placed again.
    if file_id in cache.holds:
        holds.release(cache.spool, file_id)
    else:
        is_over = cache.status(file_id) in ("done", "gone")
        talkback.hold(cache.spool, file_id)
        monitor.own_holds.add(file_id)
        if is_over:
            screen.app.tell("This session is over. The hold acts only if its agent goes on.", seconds=5)
    monitor.tick()


def _show_own_change(monitor: Monitor, file_id: str) -> None:
    monitor.take_in([file_id])
    monitor.tree.rebuild()
