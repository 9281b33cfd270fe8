"""The actions for reading sessions, which the live screen and the trash share."""

import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from textual import events
from textual.timer import Timer

from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.text import one_line, plural, visible
from thinktui.core.storage.files import create_beside
from thinktui.ui.layout import WRAP_MODES, Layout
from thinktui.ui.panes import Hints, ListPane, Pane
from thinktui.view.rows import Row
from thinktui.view.tree_view import TreeView


class Browser(Layout):
    _replay_timer: Timer | None = None

    def on_mount(self) -> None:
        self.set_interval(1, self.tick)

    def tick(self) -> None:
        before = self.monitor.tree
        self.monitor.tick()
        if self.monitor.tree is before and before.rows:
            self.redraw_statuses()
        else:
            self.redraw()

    def spool_changed(self) -> None:
        self.redraw()

    def action_for(self, key: events.Key) -> str | None:
        return self.app.config.action_for(self.place, key.key, key.character)

    async def carry_out(self, action_id: str) -> None:
        with self.attempt():
            if inspect.isawaitable(result := getattr(self, f"action_{action_id}")()):
                await result

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Around anything that the user asks for: a failure is told to them, and the screen is brought up to date."""
        try:
            yield
        except ThinktuiError as error:
            self.app.notify(one_line(str(error)), severity="error", markup=False)
        if self.is_attached:
            self.redraw()

    def tell(self, message: str) -> None:
        self.app.clear_notifications()
        self.app.notify(one_line(message), markup=False, timeout=3)

    def selected_session(self) -> str:
        if self.monitor.file_id not in self.monitor.cache.stats:
            raise ThinktuiError("No session is selected.")
        return self.monitor.file_id

    def selected_row(self) -> Row:
        if self.monitor.listing.selected is None:
            raise ThinktuiError("Nothing is selected.")
        return self.monitor.listing.selected

    async def on_hints_chosen(self, message: Hints.Chosen) -> None:
        await self.carry_out(message.action_id)

    def on_pane_wheeled(self, message: Pane.Wheeled) -> None:
        self._move(message.by * (2 if message.pane is self.detail else 1), message.pane)
        self.redraw()

    async def on_list_pane_clicked(self, message: ListPane.Clicked) -> None:
        if message.pane is self.sessions:
            self.monitor.select_session(message.index)
        else:
            self.monitor.move_to(message.index)
        self.redraw()
        if message.twice:
            await self.carry_out("zoom")

    def _move(self, by: int, pane: object) -> None:
        if pane is self.sessions:
            self.monitor.move_session(by)
        elif pane is self.detail:
            self.monitor.pause()
            self.detail.first_line += by
        else:
            self.monitor.move(by)

    def _page(self) -> int:
        pane = self.focused
        return max(1, self.detail.size.height - 1) if pane is self.detail else getattr(pane, "page", self.rows.page)

    def action_up(self) -> None:
        self._move(-1, self.focused)

    def action_down(self) -> None:
        self._move(1, self.focused)

    def action_page_up(self) -> None:
        self._move(-self._page(), self.focused)

    def action_page_down(self) -> None:
        self._move(self._page(), self.focused)

    def action_top(self) -> None:
        self._move(-sys.maxsize, self.focused)

    def action_bottom(self) -> None:
        if self.focused is self.rows:
            self.monitor.move_to_end()
        else:
            self._move(sys.maxsize, self.focused)

    def action_previous_session(self) -> None:
        self.monitor.move_session(-1)

    def action_next_session(self) -> None:
        self.monitor.move_session(1)

    def action_next_pane(self) -> None:
        self.focus_next(Pane)

    def action_previous_pane(self) -> None:
        self.focus_previous(Pane)

    def action_zoom(self) -> None:
        row = self.monitor.listing.selected
        if self.focused is self.sessions:
            self.set_focus(self.rows)
        elif row and self.focused is self.rows and (row.heading or row.repeats):
            self.action_fold()
        elif row:
            self.zoom(not self.has_class("zoomed"))

    def action_back(self) -> None:
        if not self.step_out():
            self.set_focus(self.sessions if self.sessions.display else self.rows)

    def step_out(self) -> bool:
        """Leave the innermost thing that is open. False if nothing is."""
        tree = self.monitor.tree
        if self.has_class("zoomed") or self.focused is self.detail:
            self.zoom(False)
        elif tree.replay:
            tree.replay = None
            tree.rebuild()
        else:
            return False
        return True

    def zoom(self, zoomed: bool) -> None:
        self.set_class(zoomed, "zoomed")
        self.set_focus(self.detail if zoomed else self.rows)

    def in_tree(self) -> TreeView:
        """For actions that need a tree: from the feed or the results, the selected row's."""
        if self.monitor.listing is not self.monitor.tree and not self.monitor.open_in_tree(self.selected_row()):
            raise ThinktuiError("That entry is no longer kept.")
        return self.monitor.tree

    def action_fold(self) -> None:
        if self.monitor.listing is self.monitor.tree:
            self.monitor.pause()
            self.monitor.tree.toggle_fold()

    def action_wrap(self) -> None:
        self.wrap_mode = WRAP_MODES[(WRAP_MODES.index(self.wrap_mode) + 1) % len(WRAP_MODES)]

    def action_origin(self) -> None:
        tree = self.in_tree()
        target = tree.linked()
        if target is None or not tree.reveal(target):
            self.tell("That step is no longer kept." if target else "This step revises nothing and is on no branch.")
        else:
            self.monitor.pause()

    def action_standing(self) -> None:
        tree = self.in_tree()
        tree.only_standing = not tree.only_standing
        tree.rebuild()

    def action_replay(self) -> None:
        tree = self.in_tree()
        if tree.replay:
            tree.replay.toggle()
        elif not tree.start_replay():
            raise ThinktuiError("Select a step of the chain to replay.")
        self.monitor.pause()
        self._step_replay(0)

    def action_replay_back(self) -> None:
        self._step_replay(-1, pause=True)

    def action_replay_forward(self) -> None:
        self._step_replay(1, pause=True)

    def _step_replay(self, by: int, *, pause: bool = False) -> None:
        if self._replay_timer:
            self._replay_timer.stop()
        if replay := self.monitor.tree.replay:
            replay.playing = replay.playing and not pause
            replay.step(by)
            self.monitor.tree.show_newest()
            if replay.wait:
                self._replay_timer = self.set_timer(replay.wait, lambda: self._step_replay(1))
            self.redraw()

    def action_copy(self) -> None:
        from thinktui.ui.clipboard import copy

        text = visible(self.selected_row().entry.thought, keep_tabs=True)
        copy(self.app, text)
        self.tell(f"Copied {plural(len(text), 'character')}.")

    async def action_export(self) -> None:
        from thinktui.sharing import EXTENSIONS
        from thinktui.sharing.export import export
        from thinktui.ui.dialogs import ChooseFormat

        file_id = self.selected_session()

        def write(form: str | None) -> None:
            with self.attempt():
                if form:
                    document = export(self.monitor.cache.folder.path(file_id), file_id, form)
                    name = file_id.partition("@")[0] + EXTENSIONS[form]
                    try:
                        path = create_beside(Path(name).absolute(), document.encode())
                    except OSError as error:
                        raise ThinktuiError(f"Cannot write {name} in this folder: {error.strerror}.") from error
                    self.app.notify(one_line(f"Exported to {path}"), markup=False, timeout=8)

        await self.app.push_screen(ChooseFormat(), write)

    async def action_palette(self) -> None:
        from textual.command import CommandPalette

        await self.app.push_screen(CommandPalette())

    def action_theme(self) -> None:
        self.app.search_themes()

    async def action_help(self) -> None:
        from thinktui.ui.dialogs import Help

        await self.app.push_screen(Help(self.app.config))

    def action_quit(self) -> None:
        self.app.exit()
