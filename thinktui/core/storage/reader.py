"""Follows one session file as it grows, and notices when it is replaced. Takes no lock."""

import os
from collections.abc import Iterator
from typing import Generic, TypeVar

from thinktui.core.model.entries import MAX_LINE_BYTES, Record, Unreadable, decode_line
from thinktui.core.model.errors import SpoolError
from thinktui.core.model.session import Session, SessionShape
from thinktui.core.storage.lines import LineSplitter, Oversized
from thinktui.core.storage.spool import BINARY

_HEAD_BYTES = 96
_CHUNK_BYTES = 256 * 1024

FoldT = TypeVar("FoldT", bound=SessionShape)


class Reader(Generic[FoldT]):
    """A fold and a cursor.

    The cursor is an offset with the file's head and the last line read. Inode numbers are reused, and a trim can
    keep the first line, so only both together show that the file is still the same one.
    """

    def __init__(self, path: str, fold_type: type[FoldT]) -> None:
        self.path = path
        self._fold_type = fold_type
        self.restart()

    def restart(self) -> None:
        self.session = self._fold_type()
        self.offset = 0
        self._head = self._last = b""

    def refresh(self) -> list[Record]:
        """Fold what was added since the last call, and return it. A missing file is an empty session."""
        try:
            descriptor = os.open(self.path, os.O_RDONLY | BINARY)
            try:
                return list(self.catch_up(descriptor, os.lseek(descriptor, 0, os.SEEK_END)))
            finally:
                os.close(descriptor)
        except (FileNotFoundError, NotADirectoryError):
            self.restart()
            return []
        except OSError as error:
            raise SpoolError(f"cannot read {self.path}: {error.strerror}") from error

    def catch_up(self, descriptor: int, size: int) -> Iterator[Record]:
        if self.offset and not self._is_same_file(descriptor):
            self.restart()
        for line in _whole_lines(descriptor, self.offset, size):
            if isinstance(line, Oversized):
                self.offset += line.size + 1
                self._last = line.tail + b"\n"
                self.session.fold(Unreadable("the line is too long"))
                continue
            record = decode_line(line)
            self.advance(line + b"\n")
            if record and self.session.fold(record) and not isinstance(record, Unreadable):
                yield record

    def is_at_end(self, descriptor: int) -> bool:
        """True if the file still ends with the record last read: a writer's usual case, checked with one read."""
        os.lseek(descriptor, self.offset - len(self._last), os.SEEK_SET)
        return self._last.startswith(b"{") and os.read(descriptor, len(self._last) + 1) == self._last

    def advance(self, line: bytes) -> None:
        if not self.offset:
            self._head = line[:_HEAD_BYTES]
        self.offset += len(line)
        self._last = line

    def _is_same_file(self, descriptor: int) -> bool:
        return _holds(descriptor, 0, self._head) and _holds(descriptor, self.offset - len(self._last), self._last)


def read_session(path: str) -> Session:
    reader = Reader(path, Session)
    reader.refresh()
    return reader.session


def shown_lines(path: str) -> tuple[Session, list[bytes]]:
    """A session, and the raw lines that are enough to rebuild it.

    Lines from a later release are among them, and so are damaged ones that lie among the shown entries.
    """
    session = Session()
    read: list[tuple[bytes, Record | Unreadable]] = []
    with open(path, "rb", buffering=0) as file:
        for line in _whole_lines(file.fileno(), 0, os.fstat(file.fileno()).st_size):
            if isinstance(line, bytes) and (record := decode_line(line)):
                session.fold(record)
                read.append((line, record))
    kept: list[bytes] = []
    for line, record in read:
        if (record.newer or kept) if isinstance(record, Unreadable) else session.shows(record):
            kept.append(line)
    return session, kept


def _whole_lines(descriptor: int, start: int, end: int) -> Iterator[bytes | Oversized]:
    if start >= end:
        return
    splitter = LineSplitter(MAX_LINE_BYTES)
    os.lseek(descriptor, start, os.SEEK_SET)
    while chunk := os.read(descriptor, min(_CHUNK_BYTES, end - start)):
        start += len(chunk)
        yield from splitter.feed(chunk)


def _holds(descriptor: int, offset: int, expected: bytes) -> bool:
    os.lseek(descriptor, offset, os.SEEK_SET)
    return os.read(descriptor, len(expected)) == expected
