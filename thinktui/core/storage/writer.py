"""Appends to session files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Thread

import msgspec

from thinktui.core.files import open_regular, write_all
from thinktui.core.model.entries import MAX_LINE_BYTES, Receipt, Record
from thinktui.core.model.errors import InvalidArguments, SpoolBusy, SpoolError
from thinktui.core.model.session import SessionShape
from thinktui.core.storage.reader import SessionReader
from thinktui.core.storage.rewriting import trim
from thinktui.core.storage.spool import LOCK_SECONDS, Spool

_REMEMBERED_SESSIONS = 64
_APPEND = os.O_RDWR | os.O_APPEND
# No more than this is read under the lock, or trimmed before a call is answered.
_BRIEF_BYTES = 256 * 1024
_READS_AHEAD = 3


class OpenSession:
    """One session while the lock is held, with all that others wrote already read."""

    def __init__(self, spool: Spool, reader: SessionReader[SessionShape]) -> None:
        self._spool = spool
        self._reader = reader
        self._descriptor: int | None = None
        self.has_grown = False
        """False after receipts alone, so that a hook which hands over a reply is never the one to trim."""

    @property
    def shape(self) -> SessionShape:
        return self._reader.session

    def catch_up(self, *, only_briefly: bool) -> bool:
        """Read what others added. False if that was left undone because there is much of it."""
        try:
            self._descriptor = descriptor = open_regular(self._reader.path, _APPEND)
        except FileNotFoundError:
            self._reader.restart()
            return True
        if self._reader.is_at_end(descriptor):
            return True
        size = os.lseek(descriptor, 0, os.SEEK_END)
        unread = size - self._reader.offset if self._reader.is_same_file(descriptor) else size
        if only_briefly and unread > _BRIEF_BYTES:
            return False
        self._reader.catch_up(descriptor, size)
        if self._reader.offset < size:
            # A writer died mid-line. Ending the line may make it whole, so it is read before the next seq is chosen.
            write_all(descriptor, b"\n")
            self._reader.catch_up(descriptor, size + 1)
        return True

    def append(self, *records: Record) -> None:
        """Store all of the records, or none."""
        records = tuple(map(self._with_largest_cap, records))
        lines = [msgspec.json.encode(record) + b"\n" for record in records]
        if max(map(len, lines)) > MAX_LINE_BYTES:
            raise InvalidArguments(f"a step takes at most {MAX_LINE_BYTES} bytes when stored.")
        if self._descriptor is None:
            self._descriptor = self._spool.open(self._reader.path, _APPEND)
        try:
            write_all(self._descriptor, b"".join(lines))
        except OSError:
            with suppress(OSError):
                os.ftruncate(self._descriptor, self._reader.offset)
                if not self._reader.offset:
                    self.close()
                    os.unlink(self._reader.path)
            raise
        for record, line in zip(records, lines, strict=True):
            self._reader.advance(line)
            self.shape.fold(record)
            self.has_grown = self.has_grown or not isinstance(record, Receipt)

    def _with_largest_cap(self, record: Record) -> Record:
        # The last release goes by the last line's cap alone, and would trim to it.
        keep = self.shape.keep_for(record)
        return record if keep == record.keep else msgspec.structs.replace(record, keep=keep)

    def close(self) -> None:
        descriptor, self._descriptor = self._descriptor, None
        if descriptor is not None:
            os.close(descriptor)


class Writer:
    """Remembers how far it has read each session, so that an append costs the same however long the file is."""

    def __init__(self, spool: Spool) -> None:
        self.spool = spool
        # Used only under the lock. A reader is taken out while in use, so a fork never inherits one in mid-change.
        self._readers: dict[str, SessionReader[SessionShape]] = {}
        self._trimmer: Thread | None = None

    @contextmanager
    def open(self, file_id: str, seconds: float = LOCK_SECONDS) -> Iterator[OpenSession]:
        """Take the lock and read up to the session's end. Raises `SpoolBusy`, before the body runs, after `seconds`.

        With no seconds to spare, it does so too rather than read a long backlog.
        """
        reader = None
        for reads_left in reversed(range(_READS_AHEAD + 1)):
            with self.spool.locked(seconds):
                remembered = self._readers.pop(file_id, None)
                reader = reader or remembered or SessionReader(self.spool.sessions.path(file_id), SessionShape)
                session = OpenSession(self.spool, reader)
                try:
                    if session.catch_up(only_briefly=reads_left > 0):
                        yield session
                        is_due, size = session.has_grown and session.shape.due_for_trim, reader.offset
                        self._remember(file_id, reader)
                        break
                finally:
                    session.close()
                if not seconds:
                    self._remember(file_id, reader)
                    raise SpoolBusy(f"session {file_id} has more to read than can be read at once")
            reader.refresh()
        if is_due and size <= _BRIEF_BYTES:
            self._trim(file_id, seconds)
        elif is_due and not (self._trimmer and self._trimmer.is_alive()):
            # One at a time, or they would starve whichever holds the lock. It is no daemon, or a program that stores
            # one step at each run would never finish a trim.
            self._trimmer = Thread(target=self._trim, args=(file_id, LOCK_SECONDS), name="trim", daemon=False)
            with suppress(RuntimeError):
                self._trimmer.start()

    def _remember(self, file_id: str, reader: SessionReader[SessionShape]) -> None:
        self._readers[file_id] = reader
        if len(self._readers) > _REMEMBERED_SESSIONS:
            del self._readers[next(iter(self._readers))]

    def _trim(self, file_id: str, seconds: float) -> None:
        # The entry is stored, so a trim that fails must not fail the call. The next one tries again.
        with suppress(SpoolError):
            trim(self.spool, file_id, seconds)
