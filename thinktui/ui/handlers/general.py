"""Copying, exporting, and the app's own dialogs. What they need is imported on use, for a quick start."""

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from thinktui.core.model.entries import Action
from thinktui.core.model.text import plural, visible
from thinktui.settings.actions import ACTIONS, CURSOR_ACTIONS
from thinktui.view.choices import Choice, Choices
from thinktui.view.navigation import selected_row, selected_session

if TYPE_CHECKING:
    from thinktui.ui.screens.monitor import MonitorScreen


def copy(screen: "MonitorScreen") -> None:
    from thinktui.ui import clipboard

    entry = selected_row(screen.monitor).entry
    text = visible(entry.input if isinstance(entry, Action) and entry.input else entry.thought, keep_tabs=True)
    clipboard.copy(screen.app, text)
    screen.app.tell(f"Copied {plural(len(text), 'character')}.")


async def export(screen: "MonitorScreen") -> None:
    from thinktui.sharing.document import Document
    from thinktui.sharing.export import FORMATS, write_into_folder
    from thinktui.ui.screens.picker import Picker

    file_id = selected_session(screen.monitor)

    def write(form: str) -> str:
        document = Document(screen.monitor.cache.folder.path(file_id), file_id)
        path = write_into_folder(document, form, Path())
        return f"Exported to {os.path.abspath(path)}" + (f" ({document.skipped})" if document.skipped else "")

    def chosen(form: str | None) -> None:
        if form:
            screen.in_background(partial(write, form), partial(screen.app.tell, seconds=8))

    choices = Choices([Choice(name, form.description, form.key) for name, form in FORMATS.items()])
    note = "The file goes in the current folder, with known kinds of secret masked."
    await screen.app.push_screen(Picker("Export", choices, chosen, note=note))


async def palette(screen: "MonitorScreen") -> None:
    from thinktui.ui.screens.picker import Picker

    choices = [
        Choice(action.id, action.title, screen.app.config.keys.label(action.id))
        for action in ACTIONS.values()
        if screen.monitor.place in action.places and action.id not in CURSOR_ACTIONS and action.id != "palette"
    ]
    await screen.app.push_screen(Picker("Commands", Choices(choices), screen.carry_out))


async def theme(screen: "MonitorScreen") -> None:
    from thinktui.ui.screens.picker import Picker

    app, before = screen.app, screen.app.theme

    def preview(name: str) -> None:
        app.theme = name

    def keep(name: str | None) -> None:
        app.theme = name or before
        with screen.attempt():
            if app.theme != before:
                app.config.remember_theme(app.theme)

    names = sorted(app.available_themes, key=lambda name: (not name.startswith("thinktui"), name))
    await app.push_screen(
        Picker("Theme", Choices([Choice(name, name) for name in names], before), keep, preview=preview)
    )


async def show_help(screen: "MonitorScreen") -> None:
    from thinktui.ui.screens.dialogs import Help

    await screen.app.push_screen(Help())
