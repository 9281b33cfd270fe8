"""Appends to session files, and trims them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any

import msgspec

from thinktui.core.model.entries import FORMAT_VERSION, MAX_LINE_BYTES, Author, Record, SessionKey
from thinktui.core.model.errors import InvalidArguments
from thinktui.core.model.session import SessionShape
from thinktui.core.storage.files import write_all
from thinktui.core.storage.reader import Reader, shown_lines
from thinktui.core.storage.spool import BINARY, LOCK_SECONDS, Spool

_REMEMBERED_SESSIONS = 64
_APPEND = os.O_RDWR | os.O_APPEND | BINARY


def envelope(seq: int, key: SessionKey, author: Author, keep: int) -> dict[str, Any]:
    """The fields that every new record starts with."""
    return {
        "v": FORMAT_VERSION,
        "id": os.urandom(8).hex(),
        "seq": seq,
        "created_at": datetime.now(UTC),
        "session": key,
        "by": author,
        "keep": keep,
    }


class OpenSession:
    """One session while the lock is held, with all that others wrote already read."""

    def __init__(self, spool: Spool, reader: Reader[SessionShape]) -> None:
        self._spool = spool
        self._reader = reader
        self._descriptor: int | None = None

    @property
    def shape(self) -> SessionShape:
        return self._reader.session

    def catch_up(self) -> None:
        try:
            self._descriptor = descriptor = os.open(self._reader.path, _APPEND)
        except FileNotFoundError:
            self._reader.restart()
            return
        if self._reader.is_at_end(descriptor):
            return
        size = self._read_to_end(descriptor)
        if self._reader.offset < size:
            # A writer died mid-line. Ending the line may make it whole, so it is read before the next seq is chosen.
            write_all(descriptor, b"\n")
            self._read_to_end(descriptor)

    def _read_to_end(self, descriptor: int) -> int:
        size = os.lseek(descriptor, 0, os.SEEK_END)
        for _ in self._reader.catch_up(descriptor, size):
            pass
        return size

    def append(self, *records: Record) -> None:
        """Store all of the records, or none."""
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
            raise
        for record, line in zip(records, lines, strict=True):
            self._reader.advance(line)
            self.shape.fold(record)

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)


class Writer:
    def __init__(self, spool: Spool) -> None:
        self.spool = spool
        self._readers: dict[str, Reader[SessionShape]] = {}

    @contextmanager
    def open(self, file_id: str, seconds: float = LOCK_SECONDS) -> Iterator[OpenSession]:
        """Take the lock and read up to the session's end. Raises `SpoolBusy`, before the body runs, after `seconds`."""
        with self.spool.locked(seconds):
            reader = self._reader(file_id)
            session = OpenSession(self.spool, reader)
            try:
                session.catch_up()
                yield session
            finally:
                session.close()
            if reader.session.due_for_trim:
                # The entry is stored, so a trim that fails must not fail the call. The next one tries again.
                with suppress(OSError):
                    self.spool.put(reader.path, shown_lines(reader.path)[1])
                    reader.restart()

    def _reader(self, file_id: str) -> Reader[SessionShape]:
        reader = self._readers.pop(file_id, None) or Reader(self.spool.sessions.path(file_id), SessionShape)
        self._readers[file_id] = reader
        if len(self._readers) > _REMEMBERED_SESSIONS:
            del self._readers[next(iter(self._readers))]
        return reader
