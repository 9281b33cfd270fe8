"""Every session of a folder, read only as far as someone looks at it."""

import heapq
import time
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import lru_cache, partial
from itertools import groupby
from typing import Generic, NamedTuple, TypeVar

from thinktui.core.model.entries import Entry, Step
from thinktui.core.model.errors import SpoolError
from thinktui.core.model.glance import Glance
from thinktui.core.model.session import Session
from thinktui.core.model.summary import Status, Summary, summarise
from thinktui.core.storage import holds, presence
from thinktui.core.storage.news import News
from thinktui.core.storage.reader import Reader
from thinktui.core.storage.spool import SessionFolder, Spool

_WHOLE_BYTES = 4_000_000
_GLANCES_BYTES = 40_000_000

SessionT = TypeVar("SessionT", bound=Session)


class Changes(NamedTuple):
    """What a refresh found."""

    changed: list[str]
    arrivals: list[tuple[str, Entry]]
    """Entries that nobody has been told of yet, each with its session's id, oldest first.

    An action comes again, under the same seq, each time its state changes.
    """


class _Readers(Generic[SessionT]):
    """The readers used last, two of any size, such as the tree's and a search hit's, and more within a budget."""

    def __init__(self, budget: int, cost: Callable[[Reader[SessionT]], int]) -> None:
        self._budget, self._cost = budget, cost
        self._readers: dict[str, tuple[Reader[SessionT], int]] = {}
        self._spent = 0

    def get(self, file_id: str) -> Reader[SessionT] | None:
        return self._readers[file_id][0] if file_id in self._readers else None

    def drop(self, file_id: str) -> None:
        if file_id in self._readers:
            self._spent -= self._readers.pop(file_id)[1]

    def use(self, file_id: str, reader: Reader[SessionT]) -> None:
        self.drop(file_id)
        while self._spent > self._budget and len(self._readers) > 1:
            self.drop(next(iter(self._readers)))
        self.update(file_id, reader)

    def update(self, file_id: str, reader: Reader[SessionT]) -> None:
        """Count what it has grown to, without counting that as a use."""
        cost = self._cost(reader)
        self._spent += cost - (self._readers[file_id][1] if file_id in self._readers else 0)
        self._readers[file_id] = reader, cost


def _bytes_of_whole(reader: Reader[Session]) -> int:
    return 20_000 + reader.offset + 1000 * len(reader.session.entries)


def _bytes_of_glance(reader: Reader[Glance]) -> int:
    return 200_000 + 200 * len(reader.session.entries)


class SessionCache:
    """The few sessions that were asked for last are held whole. Those that are only listed or followed are glances."""

    def __init__(
        self, spool: Spool, folder: SessionFolder | None = None, clock: Callable[[], float] = time.time
    ) -> None:
        self.spool = spool
        self.folder = folder or spool.sessions
        self.clock = clock
        self.stats = self.folder.stats()
        self.summaries: dict[str, Summary] = {}
        self._news = News(self.stats)
        self._whole = _Readers(_WHOLE_BYTES, _bytes_of_whole)
        self._glances = _Readers(_GLANCES_BYTES, _bytes_of_glance)
        self._unreadable: dict[str, str] = {}
        self._unreported: dict[str, list[Entry]] = {}
        self.check_servers()

    def newest_first(self) -> list[str]:
        return sorted(self.stats, key=self.stats.__getitem__, reverse=True)

    def session(self, file_id: str) -> Session:
        reader = self._whole.get(file_id) or self._read(file_id, Reader(self.folder.path(file_id), Session))
        self._whole.use(file_id, reader)
        self._glances.drop(file_id)
        return reader.session

    def glance(self, file_id: str) -> Session:
        """Cheap to ask of every session that changes. Of its entries, trust only the replies and the latest ones."""
        if whole := self._whole.get(file_id):
            return whole.session
        return (self._glances.get(file_id) or self._read_glance(file_id)).session

    def session_around(self, file_id: str, entry: Entry) -> Session:
        """A glance if that has the steps that the entry links to, else the whole session."""
        session = self.glance(file_id)
        links = (entry.parent, entry.revises) if isinstance(entry, Step) else ()
        if isinstance(session, Glance) and any(seq and session.has_stand_in(seq) for seq in links):
            return self.session(file_id)
        return session

    def summary(self, file_id: str) -> Summary:
        if file_id not in self.summaries:
            session, stat = self.glance(file_id), self.stats.get(file_id)
            modified = datetime.fromtimestamp(stat.modified if stat else 0, UTC)
            self.summaries[file_id] = summarise(file_id, session, modified)
        return self.summaries[file_id]

    def trouble(self, file_id: str) -> str:
        """What could not be read of a session; empty if nothing."""
        return self.summary(file_id).skipped or self._unreadable.get(file_id, "")

    def status(self, file_id: str) -> Status:
        return self.summary(file_id).status(self.clock(), file_id in self.holds, self._is_running)

    def check_servers(self) -> None:
        """Look again at what changes without a session's file changing."""
        self.holds = holds.all_current(self.spool)
        self._is_running: Callable[[str], bool] = lru_cache(None)(partial(presence.is_running, self.spool))

    def refresh(self, file_ids: Iterable[str]) -> Changes:
        changes = Changes([], [])
        for file_id in file_ids:
            stat = self.folder.stat_of(file_id)
            if stat == self.stats.get(file_id):
                continue
            changes.changed.append(file_id)
            self.summaries.pop(file_id, None)
            if stat is None:
                self._forget(file_id)
                continue
            may_have_news = file_id in self.stats or self._news.may_be_in(stat)
            self.stats[file_id] = stat
            if whole := self._whole.get(file_id):
                self._whole.update(file_id, self._read(file_id, whole))
            elif may_have_news or self._glances.get(file_id):
                self._read_glance(file_id)
            changes.arrivals.extend((file_id, entry) for entry in self._unreported.pop(file_id, ()))
        self.check_servers()
        return changes._replace(arrivals=list(_by_time(changes.arrivals)))

    def _forget(self, file_id: str) -> None:
        del self.stats[file_id]
        self._whole.drop(file_id)
        self._glances.drop(file_id)
        self._news.forget_file(file_id)
        self._unreadable.pop(file_id, None)
        self._unreported.pop(file_id, None)

    def _read_glance(self, file_id: str) -> Reader[Glance]:
        reader = self._read(file_id, self._glances.get(file_id) or Reader(self.folder.path(file_id), Glance))
        reader.session.thin()
        self._glances.use(file_id, reader)
        return reader

    def _read(self, file_id: str, reader: Reader[SessionT]) -> Reader[SessionT]:
        try:
            if news := self._news.read(file_id, reader):
                self._unreported.setdefault(file_id, []).extend(reader.session.entries_of(news))
            self._unreadable.pop(file_id, None)
        except SpoolError as error:
            self._unreadable[file_id] = str(error)
        return reader


def _by_time(arrivals: list[tuple[str, Entry]]) -> Iterable[tuple[str, Entry]]:
    """Each session's entries stay in their own order, even if the clock went back between them."""
    sessions = [list(entries) for _, entries in groupby(arrivals, key=lambda arrival: arrival[0])]
    return heapq.merge(*sessions, key=lambda arrival: arrival[1].created_at)
