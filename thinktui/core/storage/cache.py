"""Every session of a folder, read only as far as someone looks at it."""

import time
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import lru_cache, partial
from typing import NamedTuple

from thinktui.core.model.entries import Entry, Record
from thinktui.core.model.errors import SpoolError
from thinktui.core.model.session import Session
from thinktui.core.model.summary import Status, Summary, summarise
from thinktui.core.storage import holds, presence
from thinktui.core.storage.reader import Reader
from thinktui.core.storage.spool import SessionFolder, Spool

_ENTRIES_IN_MEMORY = 25_000
_BYTES_IN_MEMORY = 48_000_000


class Changes(NamedTuple):
    changed: list[str]
    arrivals: list[tuple[str, Entry]]
    """Entries that nobody has been told of yet, each with its session's id, oldest first.

    An action comes again, under the same seq, each time its state changes.
    """


class SessionCache:
    def __init__(
        self, spool: Spool, folder: SessionFolder | None = None, clock: Callable[[], float] = time.time
    ) -> None:
        self.spool = spool
        self.folder = folder or spool.sessions
        self.clock = clock
        self._opened_at = datetime.now(UTC)
        self.stats = self.folder.stats()
        self.summaries: dict[str, Summary] = {}
        self._readers: dict[str, Reader[Session]] = {}
        self._unreadable: dict[str, str] = {}
        self._reported_until: dict[str, datetime] = {}
        self._unreported: dict[str, list[Entry]] = {}
        self.check_servers()

    def newest_first(self) -> list[str]:
        return sorted(self.stats, key=self.stats.__getitem__, reverse=True)

    def session(self, file_id: str) -> Session:
        reader = self._readers.pop(file_id, None)
        if reader is None:
            return self._read(file_id).session
        self._readers[file_id] = reader
        return reader.session

    def summary(self, file_id: str) -> Summary:
        if file_id not in self.summaries:
            session, stat = self.session(file_id), self.stats.get(file_id)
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
                del self.stats[file_id]
                self._readers.pop(file_id, None)
                continue
            self.stats[file_id] = stat
            # A file last written before the cache opened was moved here, and holds no news.
            if file_id in self._readers or stat.modified > self._opened_at.timestamp() - 2:
                self._read(file_id)
            changes.arrivals.extend((file_id, entry) for entry in self._unreported.pop(file_id, ()))
        changes.arrivals.sort(key=lambda arrival: arrival[1].created_at)
        self.check_servers()
        return changes

    def _read(self, file_id: str) -> Reader[Session]:
        reader = self._readers.pop(file_id, None) or Reader(self.folder.path(file_id), Session)
        before = reader.session if reader.offset else None
        try:
            self._note_arrivals(file_id, reader.refresh(), reader.session, from_start=reader.session is not before)
            self._unreadable.pop(file_id, None)
        except SpoolError as error:
            self._unreadable[file_id] = str(error)
        if before is None:
            self._make_room()
        self._readers[file_id] = reader
        return reader

    def _note_arrivals(self, file_id: str, records: list[Record], session: Session, *, from_start: bool) -> None:
        # A file is read from its start after a trim or a restore too, and then only the clock tells what is new.
        since = self._reported_until.get(file_id, self._opened_at)
        new = [r for r in records if not from_start or r.created_at > since]
        if new:
            self._reported_until[file_id] = max(since, new[-1].created_at)
            self._unreported.setdefault(file_id, []).extend(session.entries_of(new))

    def _make_room(self) -> None:
        entries = sum(len(reader.session.entries) + 50 for reader in self._readers.values())
        size = sum(reader.offset for reader in self._readers.values())
        while entries > _ENTRIES_IN_MEMORY or size > _BYTES_IN_MEMORY:
            oldest = self._readers.pop(next(iter(self._readers)))
            entries, size = entries - len(oldest.session.entries) - 50, size - oldest.offset
