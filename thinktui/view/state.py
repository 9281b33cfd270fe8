"""The monitor's state. While follow is paused, nothing that arrives moves the selection or the rows above it."""

import sys
import time
from collections.abc import Callable, Iterable

from msgspec.structs import replace

from thinktui.core.model.entries import Action, Reply
from thinktui.core.model.handles import machine_of
from thinktui.core.model.session import Session
from thinktui.machines.every import Machines
from thinktui.settings.commands import ScreenName
from thinktui.view.changes_view import ChangesView
from thinktui.view.composer import Composer
from thinktui.view.feed import Feed, Labels
from thinktui.view.layout import Box, Layout, PaneName
from thinktui.view.listing import Listing, Results
from thinktui.view.modes import MODES, Jump, Mode, Modes, Visit
from thinktui.view.rows import Row
from thinktui.view.scroller import Anchor, Scrolls
from thinktui.view.session_list import SessionList, TrashList
from thinktui.view.sync_state import SyncState
from thinktui.view.tree_view import TreeView
from thinktui.view.unread import Unread

# Follow stays this long on a session that has just ended, so that its conclusion can be seen.
LINGER_SECONDS = 2.0
# How long the session list may read before the screen is painted again.
CATCH_UP_SECONDS = 0.015


class Monitor:
    """Everything that one screen shows: the live sessions, or the trash. Only its own methods assign its fields."""

    def __init__(
        self, machines: Machines, clock: Callable[[], float] = time.time, place: ScreenName = "monitor"
    ) -> None:
        self.machines, self.place = machines, place
        self.cache = machines.sessions(clock, in_trash=place == "trash")
        self.sessions = TrashList(self.cache, machines) if place == "trash" else SessionList(self.cache)
        self.modes = Modes()
        self.layout = Layout()
        self.scrolls = Scrolls()
        self.unread = Unread(self.cache, machines.read_marks(clock()))
        self.drafts = machines.drafts()
        self.labels = Labels(self.cache)
        self.following = self.place == "monitor"
        self.missed = 0
        """How many entries have come to the list on screen since follow was paused."""
        self.answerable: set[str] = set()
        """The sessions whose request can be answered from here."""
        self.own_holds: set[str] = set()
        """The holds placed from here, which are released on quitting."""
        self.last_cleared = ""
        """A session's handle. An undo waits for the jobs of its machine."""
        self.trouble = ""
        """Why changes to the spool are not being seen; empty while they are."""
        self.was_emptied = False
        """The last of its sessions has gone to the trash."""
        self.sync = SyncState()
        self.tree = TreeView("", Session())
        self.feed: Feed | None = None
        self.results: Results | None = None
        self.composer: Composer | None = None
        self.changes: ChangesView | None = None
        self.listing: Listing = self.tree
        """The list on screen: the tree, the feed or the results."""
        self._last_heard = ""
        self._missed_until = 0
        self._chosen: tuple[str, set[str]] = "", set()
        """The session that the user chose last, and who needed them then."""
        # Most often this is the one to show. Read whole at once, it need not be read again.
        self.open(next(iter(self.sessions.order), ""))
        self.catch_up()

    @property
    def file_id(self) -> str:
        """The session that commands act on: the selected row's."""
        row = self.listing.selected
        if row:
            return row.file_id
        return self.tree.file_id if self.listing is self.tree else ""

    @property
    def list_anchor(self) -> Anchor:
        """The session list shows its top, where those in need are, unless the user is moving through it."""
        if self.layout.focus == "sessions" and self.modes.current != "filter":
            return "cursor"
        chosen, needy = self._chosen
        is_choice_fresh = chosen == self.file_id and self.sessions.needs.needy.keys() <= needy
        return "top item" if is_choice_fresh else "start"

    @property
    def opened_call(self) -> Row | None:
        """What the lower pane shows: a call that the user has moved to, or that waits for them."""
        row = self.listing.selected
        if row is None or not row.is_call or row.file_id not in self.cache.stats:
            return None
        row = self.as_it_stands(row)
        is_waiting = row.is_held or (isinstance(row.entry, Action) and row.entry.state == "asking")
        return row if is_waiting or self.listing.is_chosen else None

    def as_it_stands(self, row: Row) -> Row:
        """No line says that an open call is held, or that its client or its machine has gone."""
        cache, entry = self.cache, row.entry
        if not (isinstance(entry, Action) and entry.is_open and row.file_id in cache.stats):
            return row
        if cache.standing(row.file_id).status in ("gone", "unreachable"):
            return replace(row, entry=replace(entry, state="unknown"))
        hold = cache.holds.get(row.file_id)
        return replace(row, is_held=True) if hold and entry.thought == hold.call else row

    def boxes(self, *, reserved: int, lower_lines: int) -> dict[PaneName, Box]:
        only: PaneName | None = None
        if MODES[self.modes.shown].fills_screen:
            only = "detail"
        elif not self.cache.stats:
            only = "rows"
        elif self.layout.focus == "detail" and not lower_lines:
            self.layout.focus = "rows"
        return self.layout.boxes(only=only, reserved=reserved, lower_lines=lower_lines)

    def fit_room(self) -> None:
        """The pane's size may have changed, and with it how much of the past has room to stay open."""
        before, self.tree.room = self.tree.room, self.layout.room
        if before == self.tree.room or self.listing is not self.tree:
            return
        if self.tree.newest is not None:
            self._show_newest()
        elif before.is_outline != self.tree.room.is_outline:
            self.tree.rebuild()

    def take_in(self, file_ids: Iterable[str]) -> None:
        """Read sessions that may have changed."""
        shown_at = self.sessions.index(self.tree.file_id) or 0
        file_ids = set(file_ids)
        mine = {self.tree.file_id, *([self.composer.file_id] if self.composer else [])}
        moves = {}
        for old in file_ids:
            is_in_use = old in mine or old in self.drafts
            if is_in_use and (new := self.machines.of(old).moved_to(old)):
                moves[old] = new
        changes = self.cache.refresh(sorted({*file_ids, *moves.values()}))
        if changes.changed:
            self.was_emptied = not self.cache.stats and bool(self.machines.trashed())
        for old, new in moves.items():
            self._follow_move(old, new)
        self.sessions.take_in(changes)
        arrivals = [(file_id, entry) for file_id, entry in changes.arrivals if self.sessions.shows(file_id)]
        for file_id, entry in arrivals:
            if not isinstance(entry, Reply):
                self._last_heard = file_id
                # An action arrives again when it ends.
                is_new_here = file_id == self.tree.file_id and entry.seq > self._missed_until
                self._missed_until = entry.seq if is_new_here else self._missed_until
                self.missed += is_new_here or self.listing is self.feed
        if self.feed:
            self.feed.add(arrivals, following=self.following)
            if any(id not in self.cache.stats for id in changes.changed):
                self.feed.drop_missing()
            for file_id in changes.changed:
                self.feed.settle_replies(file_id)
        if self.tree.file_id not in self.cache.stats:
            self._replace_lost_session(shown_at)
        elif self.tree.file_id in changes.changed and self.listing is self.tree:
            self.show_tree(self.tree)
        self._settle()

    def note_clear(self, handles: list[str]) -> None:
        self.last_cleared = max(handles, key=machine_of)

    def note_own_hold(self, file_id: str) -> None:
        self.own_holds.add(file_id)
        self.tick()

    def tick(self) -> None:
        self.cache.check_servers()
        self.sessions.tick()
        self._settle()

    def catch_up(self) -> None:
        self.sessions.catch_up(CATCH_UP_SECONDS)
        order = self.sessions.order
        # Until something happens, follow shows the top of the list, which is still taking shape.
        if order and (not self.tree.file_id or (self.following and not self._last_heard)):
            self.open(order[0])
        self._settle()

    def enter(self, mode: Mode, jump: Jump | None = None) -> None:
        """Note where the user is, so that `back` can put them there again."""
        modes, listing, focus = self.modes, self.listing, self.layout.focus
        if jump and modes.previous and modes.previous.left_by == jump and modes.current == mode:
            self.layout.focus = "rows"
            return
        modes.push(
            Visit(modes.current, listing, listing.selected, self.tree, self.results, self.following, focus, jump), mode
        )
        self.layout.focus = "detail" if MODES[mode].fills_screen else "rows"

    def back(self, *, stay: bool = False) -> bool:
        """False if there is nowhere to go back to. With `stay`, only the mode goes back, and not the selection."""
        if self.modes.previous is None:
            return False
        left, visit = self.modes.current, self.modes.pop()
        self.composer, self.layout.focus = None, visit.focus
        if left == "replay":
            self.tree.replay = None
            self.tree.rebuild()
        if not stay:
            self._return_to(visit)
        return True

    def compose(self, composer: Composer) -> None:
        focus = self.layout.focus
        self.enter("reply")
        self.layout.focus = "detail" if focus == "detail" else "rows"
        self.composer, self.following = composer, False
        self.tick()

    def show_results(self, results: Results) -> None:
        self.listing = self.results = results

    def show_changes(self, changes: ChangesView) -> None:
        if self.modes.current != "changes":
            self.enter("changes")
        self.changes, self.following = changes, False

    def show_need(self, file_id: str) -> None:
        self.enter("tree", "need")
        # Follow would leave an agent that is gone. It stays with any other, and shows what it does next.
        self.results, self.following = None, self.sessions.needs.of(file_id) not in ("gone", "error", "your_turn")
        self.choose(file_id)
        self.show_tree(self.tree)
        self._show_newest()
        self.mark_read()

    def open_feed(self) -> None:
        self.enter("feed")
        self.results = None
        self.show_feed()
        self.resume()

    def report(self, trouble: str) -> None:
        self.trouble = trouble

    def pause(self) -> None:
        self.following = False
        self.tree.build_the_rest()

    def resume(self) -> None:
        self.following = True
        self.scrolls.of(self.listing).show_cursor()
        if self.listing is self.tree:
            self._show_newest()
        if self.feed:
            self.feed.add([], following=True)
        self._settle()

    def move(self, by: int) -> None:
        if self.listing is self.tree and self.tree.is_behind:
            self.tree.rebuild()
        self.move_to(self.listing.cursor + by)

    def move_to(self, index: int) -> None:
        before = self.listing.cursor
        self.listing.choose(index)
        if self.listing.cursor != before:
            self.pause()
            self.tree.chosen_at = self.tree.session.next_seq
        if self.listing.cursor == len(self.listing.rows) - 1:
            self.mark_read()

    def carry_cursor(self, index: int) -> None:
        """It has come along with a page that was turned, which opens no call."""
        self.move_to(index)
        self.listing.is_chosen = False

    def move_to_end(self) -> None:
        """Where more is coming, the end is wherever the newest entry is."""
        if self.listing is self.feed or (self.listing is self.tree and not self.tree.replay and self._is_working()):
            self.resume()
        else:
            self.move(sys.maxsize)
            self.scrolls.of(self.listing).scroll_to(1)

    def select_session(self, index: int) -> None:
        """Choosing a session is a fresh start: there is nothing to go back to."""
        order = self.sessions.order
        if order:
            self.go_home()
            before = self.tree
            self.choose(order[max(0, min(index, len(order) - 1))])
            # Follow would otherwise leave the chosen session at once.
            self.following = self.following and (self._is_working() or self.tree.file_id == self._last_heard)
            if self.tree is not before:
                self._land_on_news()

    def move_session(self, by: int) -> None:
        index = self.sessions.index(self.file_id)
        self.select_session(0 if index is None else index + by)

    def go_home(self) -> None:
        self.modes.reset()
        self.results = None
        if self.tree.replay or self.listing is not self.tree:
            self.tree.replay = None
            self.show_tree(self.tree)
            self.tree.rebuild()

    def choose(self, file_id: str) -> None:
        """Open a session that the user asked for."""
        self._last_heard = self._last_heard or self.sessions.order[0]
        self._chosen = file_id, set(self.sessions.needs.needy)
        self.open(file_id)

    def open(self, file_id: str) -> None:
        """Make a session the tree's, whether or not the tree is on screen."""
        if file_id != self.tree.file_id:
            before, session = self.tree, self.cache.session(file_id) if file_id else Session()
            self.tree = TreeView(
                file_id,
                session,
                only_standing=before.folds.only_standing,
                show_activity=before.folds.show_activity,
                room=self.layout.room,
                unread_after=self.unread.read_until(file_id),
            )
            self.listing = self.tree if self.listing is before else self.listing
            if file_id and self.unread.count(file_id):
                self.tree.mark_news(self.unread.read_until(file_id))
        self.mark_read()

    def show_tree(self, tree: TreeView) -> None:
        """Put a tree on screen. It was not kept up to date while it was away."""
        self.listing = self.tree = tree
        tree.room = self.layout.room
        tree.session = self.cache.session(tree.file_id) if tree.file_id else tree.session
        if self.following:
            self._show_newest()
        else:
            tree.take_in_arrivals()

    def show_feed(self) -> None:
        self.listing = self.feed = self.feed or Feed(self.cache, self.sessions.admits, self.tree.folds.show_activity)
        self.missed = 0

    def renew_feed(self) -> None:
        """For when other sessions belong in it."""
        is_shown, self.feed = self.listing is self.feed, None
        if is_shown:
            self.show_feed()

    def show_own_change(self, file_id: str) -> None:
        self.take_in([file_id])
        if not self.following:
            self.tree.rebuild()

    def show_restored(self, file_ids: list[str]) -> None:
        self.take_in(file_ids)
        self.renew_feed()
        index = self.sessions.index(file_ids[0]) if len(file_ids) == 1 else None
        if index is not None and self.modes.current == "tree":
            self.select_session(index)

    def mark_read(self) -> None:
        self.missed, self._missed_until = 0, self.tree.session.next_seq - 1
        is_in_sight = not (self.layout.is_narrow and self.layout.focus == "sessions")
        # While the list is taking shape, sessions only pass through the tree.
        is_passing = self.modes.current == "filter" or (self.sessions.is_reviewing and not self._last_heard)
        if self.listing is self.tree and is_in_sight and not is_passing:
            self.unread.mark_read(self.tree.file_id, self.tree.session)

    def _follow_move(self, old: str, new: str) -> None:
        """The agent has named its session, which is still the one that the user was reading or answering."""
        if draft := self.drafts.get(old):
            self.drafts.put(new, "\n\n".join(filter(None, (self.drafts.get(new), draft))))
            self.drafts.put(old, "")
        if self.composer and self.composer.file_id == old:
            self.composer.move_to(new)
        if self.tree.file_id == old and new in self.cache.stats:
            self.open(new)

    def _show_newest(self) -> None:
        self.tree.show_newest(self.unread.read_until(self.tree.file_id))
        self._go_to_waiting_call()

    def _go_to_waiting_call(self) -> None:
        file_id = self.tree.file_id
        if self.tree.newest is not None and file_id in self.cache.stats and self._is_working():
            hold = self.cache.holds.get(file_id)
            self.tree.go_to_waiting_call(hold.call if hold else None)

    def _land_on_news(self) -> None:
        """Follow goes on only if nothing unread comes before the newest words, or if the agent is waiting."""
        tree = self.tree
        self._go_to_waiting_call()
        index = tree.first_new_row()
        if index is None or self.opened_call:
            return
        if any(not row.is_call for row in tree.rows[index : tree.newest]):
            self.pause()
            tree.move_to(index)
            tree.newest = None
            self.scrolls.of(tree).put_on_top(index)

    def _return_to(self, visit: Visit) -> None:
        self.results, self.following = visit.results, False
        is_kept = visit.tree.file_id in self.cache.stats
        visit.tree.folds.show_activity = self.tree.folds.show_activity
        self.tree = visit.tree if is_kept else self.tree
        if visit.listing is visit.tree:
            self.show_tree(self.tree)
            self.tree.rebuild()
            if is_kept and visit.row and not self.tree.select(visit.row.key):
                self.tree.reveal(visit.row.entry.seq)
        elif visit.listing is visit.results:
            self.listing = visit.listing
        else:
            self.show_feed()
            if visit.row:
                self.listing.select(visit.row.key)
        if visit.following:
            self.resume()
        elif self.modes.current == "replay" and not self.tree.replay:
            self.back()

    def _settle(self) -> None:
        """Bring the mode and the selection into line with what has changed."""
        missing = self.own_holds - self.cache.holds.keys()
        moved = {self.machines.of(id).moved_to(id) for id in missing}
        self.own_holds = self.cache.holds.keys() & (self.own_holds | moved)
        self.own_holds.update(filter(self.cache.unreachable, missing))
        if self.modes.current == "replay" and not self.tree.replay:
            self.modes.pop()
        if self.composer and self.composer.watch_hold() and self.listing is self.tree:
            self.tree.reveal(self.composer.subject.seq)
        if self.following or self.modes.current == "filter":
            self.obey_filter()
        if self.following:
            self._follow()
            self._go_to_waiting_call()
            self.mark_read()

    def obey_filter(self) -> None:
        order, shown = self.sessions.order, self.tree.file_id
        if order and shown in self.cache.stats and not self.sessions.admits(shown):
            self.open(order[0])

    def _follow(self) -> None:
        shown, latest = self.tree.file_id, self._last_heard
        if self.listing is not self.tree or latest not in self.cache.stats or not self.sessions.shows(latest):
            return
        if latest != shown and not self._is_working():
            quiet_for = self.cache.clock() - self.cache.digest(shown).updated_at.timestamp()
            if not 0 <= quiet_for < LINGER_SECONDS:
                self.open(latest)

    def _is_working(self) -> bool:
        file_id = self.tree.file_id
        if file_id not in self.cache.stats or not self.sessions.shows(file_id):
            return False
        return self.cache.standing(file_id).status in ("live", "held", "waiting")

    def _replace_lost_session(self, place: int) -> None:
        order = self.sessions.order
        if self.modes.traits.fills_screen and self.listing is self.tree:
            self.go_home()
        self.open(order[min(place, len(order) - 1)] if order else "")
