"""The monitor's state. While follow is paused, nothing that arrives moves a cursor or anything above one."""

import sys
from collections import Counter
from collections.abc import Iterable

from thinktui.core.model.entries import Reply
from thinktui.core.model.session import Session
from thinktui.core.model.summary import Status
from thinktui.core.storage.cache import SessionCache
from thinktui.view.feed import Feed, Labels
from thinktui.view.listing import Listing
from thinktui.view.results import Results
from thinktui.view.rows import Row
from thinktui.view.tree_view import TreeView

# Follow stays this long on a session that has just ended, so that its conclusion can be seen.
LINGER_SECONDS = 2.0
_ACTIVE_SECONDS = 600
_COUNTED_UNSEEN = 40


class Monitor:
    def __init__(self, cache: SessionCache, order: list[str] | None = None) -> None:
        self.cache = cache
        self.order = cache.newest_first() if order is None else order
        self.following = order is None
        self.unread: Counter[str] = Counter()
        self.missed = 0
        """How many entries have come to the list on screen since follow was paused."""
        self.labels = Labels(cache)
        self.tree = TreeView("", Session())
        self.feed: Feed | None = None
        self.results: Results | None = None
        self.listing: Listing = self.tree
        """The list on screen: the tree, the feed or the results."""
        self._before_search = (False, True)
        self._newest = self.order[0] if self.order else ""
        self._open(self._newest)

    @property
    def file_id(self) -> str:
        """The session that commands act on: the selected row's."""
        row = self.listing.selected
        return row.file_id if row else self.tree.file_id if self.listing is self.tree else ""

    def counts(self) -> Counter[Status]:
        """Of the sessions that are held, or were heard from in the last ten minutes."""
        since = self.cache.clock() - _ACTIVE_SECONDS
        recent = {id for id, summary in self.cache.summaries.items() if summary.updated_at.timestamp() > since}
        return Counter(map(self.cache.status, (recent | self.cache.holds.keys()) & self.cache.stats.keys()))

    def take_in(self, file_ids: Iterable[str]) -> None:
        """Read sessions that may have changed."""
        stats, file_ids = self.cache.stats, list(file_ids)
        active = {id for id in file_ids if self._is_active(id)}
        changed, arrivals = self.cache.refresh(file_ids)
        for file_id, entry in arrivals:
            if not isinstance(entry, Reply):
                self._newest = file_id
                self.unread[file_id] += 1
                self.missed += self.listing is self.feed or file_id == self.tree.file_id
        for file_id in self.unread.keys() & stats.keys() & set(changed):
            self.cache.summary(file_id)
        if self.feed:
            self.feed.add(arrivals, following=self.following)
        self._reorder([id for id in changed if id in stats and id not in active])
        if any(id not in stats for id in changed):
            self._forget_missing()
        if not self.tree.file_id and self.order:
            self._open(self.order[0])
        elif self.tree.file_id in changed:
            self.tree.session = self.cache.session(self.tree.file_id)
            if self.following:
                self.tree.show_newest()
            else:
                self.tree.take_in_arrivals()
        self._follow()

    def tick(self) -> None:
        self.cache.check_servers()
        # Active sessions below the fold count too. There is a bound, because a copied spool looks all active.
        for file_id in filter(self._is_active, self.order[:_COUNTED_UNSEEN]):
            self.cache.summary(file_id)
        self._follow()

    def pause(self) -> None:
        self.following = False

    def resume(self) -> None:
        self.following = True
        self.tree.replay = None
        if self.listing is self.results:
            self.listing = self.tree
        self.order.sort(key=lambda id: not self._is_active(id))
        self.tree.show_newest()
        if self.feed:
            self.feed.add([], following=True)
        self._follow()

    def move(self, by: int) -> None:
        if self.listing is self.tree and self.tree.is_behind:
            self.tree.rebuild()
        self.move_to(self.listing.cursor + by)

    def move_to(self, index: int) -> None:
        before = self.listing.cursor
        self.listing.move_to(index)
        if self.listing.cursor != before:
            self.pause()
        if self.listing.cursor == len(self.listing.rows) - 1:
            self._mark_read()

    def move_to_end(self) -> None:
        """Where more is coming, the end is wherever the newest entry is."""
        if self.listing is self.feed or (self.listing is self.tree and not self.tree.replay and self._is_working()):
            self.resume()
        else:
            self.move(sys.maxsize)

    def select_session(self, index: int) -> None:
        if self.order:
            self.listing = self.tree
            self._open(self.order[max(0, min(index, len(self.order) - 1))])
            # Follow would otherwise leave the chosen session at once.
            self.following = self.following and (self._is_working() or self.tree.file_id == self._latest())

    def move_session(self, by: int) -> None:
        self.select_session(self.order.index(self.file_id) + by if self.file_id in self.cache.stats else 0)

    def open_in_tree(self, row: Row) -> bool:
        """Go to a row of the feed or the results. False if its entry is no longer kept."""
        if row.file_id not in self.cache.stats:
            return False
        self.pause()
        self.listing = self.tree
        self._open(row.file_id)
        return self.tree.reveal(row.entry.seq)

    def show_feed(self) -> Feed:
        self.listing = self.feed = self.feed or Feed(self.cache)
        self.tree.replay = None
        self.missed = 0
        return self.feed

    def show_results(self, results: Results) -> None:
        if self.listing is not self.results:
            self._before_search = (self.listing is self.feed, self.following)
        self.pause()
        self.listing = self.results = results

    def end_search(self) -> None:
        """Stay on a hit that was opened; otherwise go back to how things were."""
        was_cancelled, self.results = self.listing is self.results, None
        if was_cancelled:
            was_in_feed, was_following = self._before_search
            if was_in_feed:
                self.show_feed()
            else:
                self.show_tree()
            if was_following:
                self.resume()

    def show_restored(self, file_ids: list[str]) -> None:
        self.take_in(file_ids)
        if self.feed and file_ids:
            on_screen, self.feed = self.listing is self.feed, None
            if on_screen:
                self.show_feed()
        if len(file_ids) == 1 and file_ids[0] in self.order and self.listing is self.tree:
            self.select_session(self.order.index(file_ids[0]))

    def show_tree(self) -> None:
        self.listing = self.tree
        self.missed = self.unread[self.tree.file_id]
        self._follow()

    def _open(self, file_id: str) -> None:
        if file_id != self.tree.file_id:
            on_screen = self.listing is self.tree
            session = self.cache.session(file_id) if file_id else Session()
            self.tree = TreeView(file_id, session, only_standing=self.tree.only_standing)
            self.listing = self.tree if on_screen else self.listing
        self._mark_read()

    def _follow(self) -> None:
        if not self.following:
            return
        if self.listing is self.tree and self._latest() != self.tree.file_id:
            quiet_for = self.cache.clock() - self.cache.summary(self.tree.file_id).updated_at.timestamp()
            if not self._is_working() and not 0 <= quiet_for < LINGER_SECONDS:
                self._open(self._newest)
        self._mark_read()

    def _latest(self) -> str:
        """The session last heard from."""
        return self._newest if self._newest in self.cache.stats else self.tree.file_id

    def _mark_read(self) -> None:
        self.missed = 0
        if self.listing is self.tree:
            self.unread.pop(self.tree.file_id, None)

    def _is_working(self) -> bool:
        return bool(self.tree.file_id) and self.cache.status(self.tree.file_id) in ("live", "held")

    def _is_active(self, file_id: str) -> bool:
        stat = self.cache.stats.get(file_id)
        return stat is not None and self.cache.clock() - stat.modified < _ACTIVE_SECONDS

    def _reorder(self, woken: list[str]) -> None:
        """New and newly active sessions go to the top. While paused, only new ones move, to below the cursor."""
        if not woken:
            return
        woken.sort(key=self.cache.stats.__getitem__, reverse=True)
        if self.following:
            self.order = list(dict.fromkeys(woken + self.order))
            return
        listed = set(self.order)
        cursor = self.order.index(self.file_id) if self.file_id in listed else -1
        place = cursor + 1
        while place < len(self.order) and self._is_active(self.order[place]):
            place += 1
        self.order[place:place] = [id for id in woken if id not in listed]

    def _forget_missing(self) -> None:
        stats, shown = self.cache.stats, self.tree.file_id
        place = self.order.index(shown) if shown in self.order else 0
        neighbours = [*self.order[place:], *reversed(self.order[:place])]
        self.order = [id for id in self.order if id in stats]
        self.unread = Counter({id: count for id, count in self.unread.items() if id in stats})
        if self.feed:
            self.feed.drop_missing()
        if shown not in stats:
            self._open(next((id for id in neighbours if id in stats), ""))
