"""Follows one session file as it grows, mends seqs that do not rise, and notices when it is replaced. Takes no lock."""

import os
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, Generic, TypeVar

import msgspec

from thinktui.core.files import open_regular
from thinktui.core.model.entries import DECODE_ERRORS, MAX_LINE_BYTES, Record, Unreadable, decode_line
from thinktui.core.model.errors import SpoolError
from thinktui.core.model.session import Session, SessionShape
from thinktui.core.storage.lines import Oversized, whole_lines

_HEAD_BYTES = 96

FoldT = TypeVar("FoldT", bound=SessionShape)
OnRecord = Callable[[Record], object]
_decode_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class SessionReader(Generic[FoldT]):
    """A session as far as its file has been read, and the place to go on from.

    That place is an offset with the file's head and the last line read. Inode numbers are reused, and a trim can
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
        self._corrections: dict[int, int | None] = {}
        """By offset, the lines whose seq is wrong."""

    def refresh(self, on_record: OnRecord | None = None, end: int | None = None) -> None:
        """Fold what was added since the last call, as `catch_up` does. A missing file is an empty session."""
        with _reading(self.path):
            try:
                descriptor = open_regular(self.path)
            except (FileNotFoundError, NotADirectoryError):
                self.restart()
                return
            try:
                self.catch_up(descriptor, end or os.lseek(descriptor, 0, os.SEEK_END), on_record)
            finally:
                os.close(descriptor)

    def catch_up(self, descriptor: int, end: int, on_record: OnRecord | None = None) -> None:
        """Fold the lines that end by `end`, telling `on_record` of each. To start again, it makes a new `session`."""
        if not self.is_same_file(descriptor):
            self.restart()
        if not self._fold(descriptor, end, on_record, stop_at_disorder=True):
            self.restart()
            self._corrections = _find_corrections(descriptor, end)
            self._fold(descriptor, end, on_record, stop_at_disorder=False)

    def is_same_file(self, descriptor: int) -> bool:
        return not self.offset or (
            _holds(descriptor, 0, self._head) and _holds(descriptor, self.offset - len(self._last), self._last)
        )

    def is_at_end(self, descriptor: int) -> bool:
        """True if the file still ends with the record last read: a writer's usual case, checked with one read."""
        os.lseek(descriptor, self.offset - len(self._last), os.SEEK_SET)
        return self._last.startswith(b"{") and os.read(descriptor, len(self._last) + 1) == self._last

    def advance(self, line: bytes) -> None:
        if not self.offset:
            self._head = line[:_HEAD_BYTES]
        self.offset += len(line)
        self._last = line

    def lines_read(self, descriptor: int) -> Iterator[tuple[bytes, Record | Unreadable]]:
        """Goes over what was read once more: each line, with its seq mended, and what it holds."""
        for offset, line in whole_lines(descriptor, 0, self.offset, MAX_LINE_BYTES):
            if isinstance(line, bytes):
                mended, record = self._decode(offset, line)
                if record:
                    yield mended, record

    def _fold(self, descriptor: int, end: int, on_record: OnRecord | None, *, stop_at_disorder: bool) -> bool:
        for offset, line in whole_lines(descriptor, self.offset, end, MAX_LINE_BYTES):
            if isinstance(line, Oversized):
                self.offset += line.size + 1
                self._last = line.tail + b"\n"
                self.session.fold(Unreadable("the line is too long"))
                continue
            record = self._decode(offset, line)[1]
            self.advance(line + b"\n")
            is_folded = record is not None and self.session.fold(record)
            if record is None or isinstance(record, Unreadable):
                continue
            if is_folded and on_record:
                on_record(record)
            elif not is_folded and stop_at_disorder:
                return False
        return True

    def _decode(self, offset: int, line: bytes) -> tuple[bytes, Record | Unreadable | None]:
        if offset in self._corrections:
            if self._corrections[offset] is None:
                return line, Unreadable("its seq is out of order")
            line = with_fields(line, seq=self._corrections[offset])
        return line, decode_line(line)


def read_session(path: str) -> Session:
    reader = SessionReader(path, Session)
    reader.refresh()
    return reader.session


def each_shown_line(path: str) -> Iterator[bytes]:
    """The raw lines that are enough to rebuild a session, without ever holding them all."""
    with _reading(path), open(open_regular(path), "rb", buffering=0) as file:
        reader = SessionReader(path, SessionShape)
        reader.catch_up(file.fileno(), file.seek(0, os.SEEK_END))
        yield from shown_of(reader, file.fileno())


def shown_of(reader: SessionReader[SessionShape], descriptor: int) -> Iterator[bytes]:
    """Lines from a later release are among them, and so are damaged ones that lie among the shown entries."""
    has_begun = False
    for line, record in reader.lines_read(descriptor):
        if (record.newer or has_begun) if isinstance(record, Unreadable) else reader.session.shows(record):
            has_begun = True
            yield line


def _find_corrections(descriptor: int, end: int) -> dict[int, int | None]:
    offsets, seqs = [], []
    for offset, line in whole_lines(descriptor, 0, end, MAX_LINE_BYTES):
        if isinstance(line, bytes) and (record := decode_line(line)) and not isinstance(record, Unreadable):
            offsets.append(offset)
            seqs.append(record.seq)
    return {offsets[index]: seq for index, seq in _corrected(seqs).items()}


@contextmanager
def _reading(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SpoolError(f"cannot read {path}: {error.strerror}") from error


def _holds(descriptor: int, offset: int, expected: bytes) -> bool:
    os.lseek(descriptor, offset, os.SEEK_SET)
    return os.read(descriptor, len(expected)) == expected


def with_fields(line: bytes, **changes: Any) -> bytes:
    """A record's line with some fields changed. The others stay as they were written, known or not."""
    try:
        return msgspec.json.encode(_decode_fields(line.removeprefix(b"\xef\xbb\xbf").strip()) | changes)
    except DECODE_ERRORS:
        return line


def _corrected(seqs: Sequence[int]) -> dict[int, int | None]:
    """By index, each seq that is out of order: the one that its neighbours leave room for, or None if that is unclear.

    The longest run of rising seqs is taken to be right.
    """
    right = _longest_rise(seqs)
    mended: dict[int, int | None] = {}
    for before, after in pairwise([-1, *right, len(seqs)]):
        if after - before > 1:
            previous = seqs[before] if before >= 0 else 0
            fits = after < len(seqs) and seqs[after] - previous == after - before
            mended |= {index: previous + index - before if fits else None for index in range(before + 1, after)}
    return mended


def _longest_rise(seqs: Sequence[int]) -> list[int]:
    """As indexes. Of equal seqs, the first counts."""
    ends: list[int] = []  # For each length, the index of the lowest seq that ends a rise so long.
    comes_after: dict[int, int] = {}
    for index, seq in enumerate(seqs):
        length = bisect_left(ends, seq, key=seqs.__getitem__)
        if length == len(ends) or seqs[ends[length]] != seq:
            ends[length : length + 1] = [index]
            comes_after[index] = ends[length - 1] if length else -1
    rise = ends[-1:]
    while rise and comes_after[rise[-1]] >= 0:
        rise.append(comes_after[rise[-1]])
    return rise[::-1]
