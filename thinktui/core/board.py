"""Every session of a folder, read only as far as someone looks at it."""

import time
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import cache, partial
from typing import NamedTuple

from thinktui.core import holds, presence
from thinktui.core.entries import Entry, Receipt, Record
from thinktui.core.errors import SpoolError
from thinktui.core.reader import Reader
from thinktui.core.session import Session
from thinktui.core.spool import Shelf, Spool
from thinktui.core.summary import Status, Summary, summarise

_ENTRIES_IN_MEMORY = 25_000
_BYTES_IN_MEMORY = 48_000_000


class Changes(NamedTuple):
    changed: list[str]
    arrivals: list[tuple[str, Entry]]
    """Entries that nobody has been told of yet, each with its session's id, oldest first."""


class Board:
    def __init__(self, spool: Spool, shelf: Shelf | None = None, clock: Callable[[], float] = time.time) -> None:
        self.spool = spool
        self.shelf = shelf or spool.sessions
        self.clock = clock
        self._opened_at = datetime.now(UTC)
        self.stamps = self.shelf.stamps()
        self.summaries: dict[str, Summary] = {}
        self._readers: dict[str, Reader[Session]] = {}
        self._unreadable: dict[str, str] = {}
        self._reported_until: dict[str, datetime] = {}
        self._unreported: dict[str, list[Entry]] = {}
        self.check_servers()

    def newest_first(self) -> list[str]:
        return sorted(self.stamps, key=self.stamps.__getitem__, reverse=True)

    def session(self, session_id: str) -> Session:
        reader = self._readers.pop(session_id, None)
        if reader is None:
            return self._read(session_id).session
        self._readers[session_id] = reader
        return reader.session

    def summary(self, session_id: str) -> Summary:
        if session_id not in self.summaries:
            session, stamp = self.session(session_id), self.stamps.get(session_id)
            modified = datetime.fromtimestamp(stamp.modified if stamp else 0, UTC)
            self.summaries[session_id] = summarise(session_id, session, modified)
        return self.summaries[session_id]

    def trouble(self, session_id: str) -> str:
        """What could not be read of a session; empty if nothing."""
        return self.summary(session_id).skipped or self._unreadable.get(session_id, "")

    def status(self, session_id: str) -> Status:
        return self.summary(session_id).status(self.clock(), session_id in self.holds, self._is_running)

    def check_servers(self) -> None:
        """Look again at what changes without a session's file changing."""
        self.holds = holds.all_current(self.spool)
        self._is_running: Callable[[str], bool] = cache(partial(presence.is_running, self.spool))

    def refresh(self, session_ids: Iterable[str]) -> Changes:
        changes = Changes([], [])
        for session_id in session_ids:
            stamp = self.shelf.stamp(session_id)
            if stamp == self.stamps.get(session_id):
                continue
            changes.changed.append(session_id)
            self.summaries.pop(session_id, None)
            if stamp is None:
                del self.stamps[session_id]
                self._readers.pop(session_id, None)
                continue
            self.stamps[session_id] = stamp
            # A file last written before the board opened was moved here, and holds no news.
            if session_id in self._readers or stamp.modified > self._opened_at.timestamp() - 2:
                self._read(session_id)
            changes.arrivals.extend((session_id, entry) for entry in self._unreported.pop(session_id, ()))
        changes.arrivals.sort(key=lambda arrival: arrival[1].created_at)
        self.check_servers()
        return changes

    def _read(self, session_id: str) -> Reader[Session]:
        reader = self._readers.pop(session_id, None) or Reader(self.shelf.path(session_id), Session)
        before = reader.session if reader.offset else None
        try:
            self._note_arrivals(session_id, reader.refresh(), from_start=reader.session is not before)
            self._unreadable.pop(session_id, None)
        except SpoolError as error:
            self._unreadable[session_id] = str(error)
        if before is None:
            self._make_room()
        self._readers[session_id] = reader
        return reader

    def _note_arrivals(self, session_id: str, records: list[Record], *, from_start: bool) -> None:
        # A file is read from its start after a trim or a restore too, and then only the clock tells what is new.
        since = self._reported_until.get(session_id, self._opened_at)
        new = [r for r in records if not isinstance(r, Receipt) and (not from_start or r.created_at > since)]
        if new:
            self._reported_until[session_id] = max(since, new[-1].created_at)
            self._unreported.setdefault(session_id, []).extend(new)

    def _make_room(self) -> None:
        entries = sum(len(reader.session.entries) + 50 for reader in self._readers.values())
        size = sum(reader.offset for reader in self._readers.values())
        while entries > _ENTRIES_IN_MEMORY or size > _BYTES_IN_MEMORY:
            oldest = self._readers.pop(next(iter(self._readers)))
            entries, size = entries - len(oldest.session.entries) - 50, size - oldest.offset
