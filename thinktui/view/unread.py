"""How far the user has read in each session. It is kept in the spool, so that it outlasts the monitor."""

from contextlib import suppress

import msgspec

from thinktui.core.model.entries import DECODE_ERRORS
from thinktui.core.model.errors import SpoolError
from thinktui.core.model.session import Session
from thinktui.core.storage import trash
from thinktui.core.storage.cache import SessionCache
from thinktui.core.storage.files import replace_file


class _Marks(msgspec.Struct):
    since: float
    """When a monitor first opened this spool. Nothing older is unread."""
    read: dict[str, float] = {}
    """By file id, the time of the newest entry that has been read."""


class Unread:
    """Counts what agents have thought or said. Their actions are too many to be worth a mark."""

    def __init__(self, cache: SessionCache) -> None:
        self._cache = cache
        self._path = cache.spool.read_marks
        saved = self._load()
        self._marks = saved or _Marks(cache.clock())
        self._is_saved = saved is not None

    def read_until(self, file_id: str) -> float:
        return self._marks.read.get(file_id, self._marks.since)

    def count(self, file_id: str) -> int:
        mark = self.read_until(file_id)
        return sum(time > mark for time in self._cache.digest(file_id).word_times)

    def mark_read(self, file_id: str, session: Session) -> None:
        newest = next(reversed(session.entries.values()), None)
        if newest and newest.created_at.timestamp() > self.read_until(file_id):
            self._marks.read[file_id] = newest.created_at.timestamp()
            self._is_saved = False

    def save(self) -> None:
        """Merges in what other monitors have saved. A spool that cannot be written costs only the marks."""
        if self._is_saved or not self._cache.spool.root.is_dir():
            return
        marks, others = self._marks, self._load() or _Marks(0)
        for file_id, mark in others.read.items():
            if mark > marks.read.get(file_id, 0):
                marks.read[file_id] = mark
        with suppress(OSError, SpoolError):
            # Looked at afresh, so that the name of a session that was purged is not written back.
            spool = self._cache.spool
            present = {*spool.sessions.ids(), *(item.file_id for item in trash.contents(spool))}
            marks.read = {id: mark for id, mark in marks.read.items() if id in present}
            replace_file(self._path, msgspec.json.encode(marks))
            self._is_saved = True

    def _load(self) -> _Marks | None:
        with suppress(OSError, *DECODE_ERRORS):
            if self._path.is_file():
                return msgspec.json.decode(self._path.read_bytes(), type=_Marks)
        return None
