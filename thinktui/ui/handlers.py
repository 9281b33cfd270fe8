"""The function that carries out each command. It may raise `ThinktuiError` to tell the user."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from thinktui import clients
from thinktui.core.model.changes import unified
from thinktui.core.model.entries import Action, Reply
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.handles import machine_of
from thinktui.core.model.text import first_line, plural, visible
from thinktui.machines import WHAT_IS_STORED
from thinktui.machines.contract import CannotAnswer, Trashed
from thinktui.render.actions import asked_for
from thinktui.settings.commands import COMMANDS, CURSOR_COMMANDS
from thinktui.ui.base import PanesScreen
from thinktui.ui.terminal import copy_text
from thinktui.view import cursor, navigation
from thinktui.view.choices import Choice, Choices
from thinktui.view.navigation import selected_row, selected_session
from thinktui.view.session_list import TrashList
from thinktui.view.state import Monitor

if TYPE_CHECKING:
    from thinktui.clients.contract import Request


def back(screen: PanesScreen) -> None:
    """With no mode to leave, it goes outwards: from a call to the page, to the list, and then drops the filter."""
    monitor, layout = screen.monitor, screen.monitor.layout
    if layout.focus == "detail" and not monitor.modes.traits.fills_screen:
        layout.focus = "rows"
    elif monitor.back():
        return
    elif monitor.place == "trash":
        screen.app.pop_screen()
    elif monitor.sessions.filter:
        navigation.set_filter(monitor, None)
    else:
        layout.focus = "sessions" if layout.focus == "rows" or not layout.is_narrow else "rows"


def toggle_list(screen: PanesScreen) -> None:
    while screen.monitor.modes.traits.fills_screen and screen.monitor.back():
        pass
    screen.monitor.layout.toggle_list()


def resize(screen: PanesScreen, by: int) -> None:
    screen.monitor.layout.resize(by, has_lower_pane=screen.monitor.opened_call is not None)


def toggle_activity(screen: PanesScreen) -> None:
    monitor = screen.monitor
    shown = not monitor.tree.folds.show_activity
    monitor.tree.folds.show_activity = shown
    monitor.tree.rebuild()
    if monitor.feed:
        monitor.feed.show_activity = shown
        monitor.feed.rebuild()
    if monitor.following:
        monitor.resume()


def toggle_standing(screen: PanesScreen) -> None:
    navigation.go_to_tree(screen.monitor)
    tree = screen.monitor.tree
    tree.folds.only_standing = not tree.folds.only_standing
    tree.rebuild()
    if screen.monitor.following:
        screen.monitor.resume()


def replay(screen: PanesScreen) -> None:
    navigation.toggle_replay(screen.monitor)
    step_replay(screen, 0)


def step_replay(screen: PanesScreen, by: int, *, pause: bool = False) -> None:
    def play_on() -> None:
        with screen.attempt():
            step_replay(screen, 1)

    if screen.replay_timer:
        screen.replay_timer.stop()
    if replay := screen.monitor.tree.replay:
        # Under a reply box, the rows must keep still.
        is_in_sight = screen.monitor.modes.current == "replay"
        replay.playing = replay.playing and not pause and is_in_sight
        if is_in_sight:
            replay.step(by)
            screen.monitor.tree.show_newest()
        if replay.wait:
            screen.replay_timer = screen.set_timer(replay.wait, play_on)


async def toggle_sync(screen: PanesScreen) -> None:
    app, sync = screen.app, screen.monitor.sync

    def switch() -> None:
        names = () if app.config.sync else tuple(clients.with_history())
        screen.in_background(partial(app.config.remember_sync, names), lambda _: app.obey_sync_setting())

    if app.config.sync:
        await _confirm(screen, "Transcripts", "Stop reading the clients' transcripts? What is stored stays.", switch)
    elif sync.on_offer and not (screen.monitor.cache.stats or screen.monitor.was_emptied):
        switch()  # The empty screen has said what is stored.
    else:
        what = f"the last 7 days' conversations of {clients.titles_with_history()}, and new ones as they come"
        await _confirm(screen, "Transcripts", f"Read in {what}?\n\n{WHAT_IS_STORED}", switch)


async def answer(screen: PanesScreen) -> None:
    from thinktui.ui.answer_dialog import AnswerDialog

    monitor, row = screen.monitor, screen.monitor.listing.selected
    digest = monitor.cache.digest(selected_session(monitor))
    calls = monitor.cache.session(digest.id).activity.open_calls

    def fetch() -> "Request":
        try:
            return monitor.machines.of(digest.id).request(digest, calls, row.entry.seq if row else None)
        except CannotAnswer as error:
            if digest.ask and (key := screen.app.config.keys.label("jump")):
                raise CannotAnswer(f"{error} {key} goes to its window.") from error
            raise

    def show(request: "Request") -> None:
        if screen.is_active and monitor.file_id == digest.id and not monitor.modes.traits.takes_text:
            screen.app.push_screen(AnswerDialog(request, digest))
        else:
            request.close()  # The user has gone on meanwhile.

    if digest.machine:
        screen.in_background(fetch, show, about=digest.id)
    else:
        await screen.app.push_screen(AnswerDialog(await asyncio.to_thread(fetch), digest))


def jump(screen: PanesScreen) -> None:
    monitor, file_id = screen.monitor, selected_session(screen.monitor)

    def show(step_left: str) -> None:
        if step_left:
            screen.app.tell(step_left, seconds=15)

    screen.in_background(partial(monitor.machines.of(file_id).jump, monitor.cache.digest(file_id)), show, about=file_id)


def toggle_changes(screen: PanesScreen) -> None:
    """They open at once, and are drawn again if a look at the tree finds more."""
    monitor = screen.monitor
    navigation.toggle_changes(monitor)
    if monitor.modes.current == "changes" and (shown := monitor.changes):
        job = partial(monitor.machines.of(shown.file_id).look, monitor.cache.digest(shown.file_id))
        screen.in_background(job, lambda _: navigation.renew_changes(monitor, shown), about=shown.file_id)


async def withdraw(screen: PanesScreen) -> None:
    monitor, row = screen.monitor, navigation.selected_row(screen.monitor)
    seq = row.entry.seq if isinstance(row.entry, Reply) else None
    job = partial(monitor.machines.of(row.file_id).withdraw, row.file_id, seq)
    await screen.order(row.file_id, job, lambda _: monitor.show_own_change(row.file_id))


async def toggle_hold(screen: PanesScreen) -> None:
    monitor, file_id = screen.monitor, selected_session(screen.monitor)
    is_over = monitor.cache.standing(file_id).status in ("done", "gone")

    def show_held(_: None) -> None:
        monitor.note_own_hold(file_id)
        if is_over:
            screen.app.tell("This session is over. The hold acts only if its agent goes on.", seconds=5)

    # What the user sees decides: a hold that has only just timed out is not placed again.
    if file_id in monitor.cache.holds:
        await screen.order(file_id, partial(monitor.machines.of(file_id).release, file_id), lambda _: monitor.tick())
    else:
        await screen.order(file_id, partial(monitor.machines.of(file_id).hold, file_id), show_held)


async def clear(screen: PanesScreen) -> None:
    monitor, file_id = screen.monitor, selected_session(screen.monitor)
    if not monitor.sessions.admits(file_id):
        raise ThinktuiError("The filter hides this session, so it was not cleared.")
    what = first_line(monitor.cache.digest(file_id).title, 40)
    monitor.note_clear([file_id])
    await screen.order(
        file_id, partial(monitor.machines.clear, [file_id], "monitor"), partial(_show_cleared, screen, what)
    )


async def clear_all(screen: PanesScreen) -> None:
    sessions = screen.monitor.sessions
    if not sessions.order:
        raise ThinktuiError("There is nothing to clear.")
    what = plural(len(sessions.order), "session")
    which = f"the {what} that the filter shows" if sessions.filter else f"{what}, of every project"
    file_ids = list(sessions.order)

    def carry_out() -> None:
        screen.monitor.note_clear(file_ids)
        job = partial(screen.monitor.machines.clear, file_ids, "monitor")
        screen.in_background(job, partial(_show_cleared, screen, what), about=screen.monitor.last_cleared)

    await _confirm(screen, "Clear all", f"Clear {which}{_on_which_machines(file_ids)}? That can be undone.", carry_out)


def _on_which_machines(handles: list[str]) -> str:
    """Nothing, if all are on this one."""
    names = sorted(set(map(machine_of, handles)))
    if not any(names):
        return ""
    return ", on " + " and ".join(name or "this machine" for name in names)


def undo(screen: PanesScreen) -> None:
    def show(restored: list[str]) -> None:
        screen.monitor.show_restored(restored)
        screen.app.tell(f"Restored {plural(len(restored), 'session')}." if restored else "The trash is empty.")

    screen.in_background(screen.monitor.machines.undo, show, about=screen.monitor.last_cleared)


async def toggle_trash(screen: PanesScreen) -> None:
    if screen.monitor.place == "trash":
        screen.app.pop_screen()
        return
    monitor = Monitor(screen.monitor.machines, screen.monitor.cache.clock, "trash")
    monitor.layout.focus = "sessions"
    await screen.app.push_screen(type(screen)(monitor))


async def restore(screen: PanesScreen) -> None:
    item = _trashed(screen)[selected_session(screen.monitor)]

    def show(restored: str) -> None:
        screen.app.monitor.show_restored([restored])
        screen.spool_changed()
        screen.app.tell(
            "Restored." if restored == item.file_id else "Restored beside the session that now has its name."
        )

    await screen.order(item.file_id, partial(screen.monitor.machines.of(item.file_id).restore, item), show)


async def purge(screen: PanesScreen) -> None:
    trash_id = selected_session(screen.monitor)
    await _purge(screen, [_trashed(screen)[trash_id]], first_line(screen.monitor.cache.digest(trash_id).title, 60))


async def purge_all(screen: PanesScreen) -> None:
    selected_session(screen.monitor)
    items = list(_trashed(screen).values())
    await _purge(screen, items, f"the {plural(len(items), 'session')} in the trash")


def _trashed(screen: PanesScreen) -> dict[str, Trashed]:
    sessions = screen.monitor.sessions
    assert isinstance(sessions, TrashList)
    return sessions.items


def _show_cleared(screen: PanesScreen, what: str, cleared: list[Trashed]) -> None:
    screen.monitor.take_in(item.file_id for item in cleared)
    key = screen.app.config.keys.label("undo")
    screen.app.tell(f"Cleared {what}." + (f" Press {key} to undo." if key else ""))


async def _purge(screen: PanesScreen, items: list[Trashed], what: str) -> None:
    job = partial(screen.monitor.machines.purge, items)
    file_ids = [item.file_id for item in items]
    then = partial(screen.in_background, job, lambda _: screen.spool_changed(), about=max(file_ids, key=machine_of))
    await _confirm(
        screen,
        "Purge",
        f"Delete {what} for good{_on_which_machines(file_ids)}? This cannot be undone.",
        then,
    )


async def _confirm(screen: PanesScreen, title: str, question: str, then: Callable[[], object]) -> None:
    from thinktui.ui.dialogs import Confirm

    await screen.app.push_screen(Confirm(title, question, then))


def copy(screen: PanesScreen) -> None:
    entry, changes = selected_row(screen.monitor).entry, screen.monitor.changes
    text = entry.thought
    if changes and screen.monitor.modes.current == "changes":
        text = "".join(map(unified, changes.selected.file.steps if changes.selected else ()))
    elif isinstance(entry, Action):
        text = "".join(map(unified, entry.files)) or asked_for(entry) or text
    text = visible(text, keep_tabs=True)
    copy_text(screen.app, text)
    screen.app.tell(f"Copied {plural(len(text), 'character')}.")


async def export(screen: PanesScreen) -> None:
    from thinktui.sharing.document import Document
    from thinktui.sharing.export import FORMATS, write_into_folder
    from thinktui.ui.dialogs import Picker

    file_id = selected_session(screen.monitor)

    def write(form: str) -> str:
        document = Document(screen.monitor.cache.file_of(file_id))
        path = write_into_folder(document, form, Path())
        return f"Exported to {os.path.abspath(path)}" + "".join(f" ({words})" for words in document.warnings)

    def chosen(form: str | None) -> None:
        if form:
            screen.in_background(partial(write, form), partial(screen.app.tell, seconds=8))

    choices = Choices([Choice(name, form.description, form.key) for name, form in FORMATS.items()])
    note = "The file goes in the current folder, with known kinds of secret masked."
    await screen.app.push_screen(Picker("Export", choices, chosen, note=note))


async def palette(screen: PanesScreen) -> None:
    from thinktui.ui.dialogs import Picker

    here = (command for command in COMMANDS.values() if screen.monitor.place in command.places)
    listed = (command for command in here if command.id not in (*CURSOR_COMMANDS, "palette"))
    choices = [Choice(command.id, command.title, screen.app.config.keys.label(command.id)) for command in listed]
    await screen.app.push_screen(Picker("Commands", Choices(choices), screen.carry_out))


async def theme(screen: PanesScreen) -> None:
    from thinktui.ui.dialogs import Picker

    app, before = screen.app, screen.app.theme

    def preview(name: str) -> None:
        app.theme = name

    def keep(name: str | None) -> None:
        app.theme = name or before
        if app.theme != before:
            screen.in_background(partial(app.config.remember_theme, app.theme), lambda _: None)

    names = sorted(app.available_themes, key=lambda name: (not name.startswith("thinktui"), name))
    await app.push_screen(
        Picker("Theme", Choices([Choice(name, name) for name in names], before), keep, preview=preview)
    )


async def show_help(screen: PanesScreen) -> None:
    from thinktui.ui.dialogs import Help

    await screen.app.push_screen(Help())


HANDLERS: dict[str, Callable[[PanesScreen], Awaitable[object] | None]] = {
    "up": lambda screen: cursor.by_line(screen.monitor, -1),
    "down": lambda screen: cursor.by_line(screen.monitor, 1),
    "page_up": lambda screen: cursor.by_page(screen.monitor, -1),
    "page_down": lambda screen: cursor.by_page(screen.monitor, 1),
    "top": lambda screen: cursor.to_end(screen.monitor, -1),
    "bottom": lambda screen: cursor.to_end(screen.monitor, 1),
    "previous_session": lambda screen: screen.monitor.move_session(-1),
    "next_session": lambda screen: screen.monitor.move_session(1),
    "previous_prompt": lambda screen: navigation.go_to_prompt(screen.monitor, -1),
    "next_prompt": lambda screen: navigation.go_to_prompt(screen.monitor, 1),
    "changes": toggle_changes,
    "next_pane": lambda screen: cursor.sideways(screen.monitor, 1),
    "previous_pane": lambda screen: cursor.sideways(screen.monitor, -1),
    "zoom": lambda screen: navigation.go_in(screen.monitor),
    "back": back,
    "next_need": lambda screen: navigation.go_to_need(screen.monitor),
    "follow": lambda screen: navigation.toggle_follow(screen.monitor),
    "feed": lambda screen: navigation.toggle_feed(screen.monitor),
    "sync": toggle_sync,
    "page": lambda screen: navigation.toggle_outline(screen.monitor),
    "compare": lambda screen: navigation.toggle_compare(screen.monitor),
    "activity": toggle_activity,
    "fold": lambda screen: navigation.fold(screen.monitor),
    "list": toggle_list,
    "grow": lambda screen: resize(screen, 1),
    "shrink": lambda screen: resize(screen, -1),
    "origin": lambda screen: navigation.follow_link(screen.monitor),
    "standing": toggle_standing,
    "replay": replay,
    "replay_back": lambda screen: step_replay(screen, -1, pause=True),
    "replay_forward": lambda screen: step_replay(screen, 1, pause=True),
    "next_hit": lambda screen: navigation.go_to_hit(screen.monitor, 1),
    "previous_hit": lambda screen: navigation.go_to_hit(screen.monitor, -1),
    "answer": answer,
    "jump": jump,
    "withdraw": withdraw,
    "hold": toggle_hold,
    "copy": copy,
    "export": export,
    "clear": clear,
    "clear_all": clear_all,
    "undo": undo,
    "trash": toggle_trash,
    "restore": restore,
    "purge": purge,
    "purge_all": purge_all,
    "palette": palette,
    "theme": theme,
    "help": show_help,
    "quit": lambda screen: screen.app.exit(),
}
