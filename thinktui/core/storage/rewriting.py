"""Trims, merges, moves and imports: each writes a new session file while agents go on writing to the old one.

The new file is made under `drafts/`, without the spool's lock. Only the lines that were added meanwhile are copied
under it, and then the file is moved into place whole.
"""

import heapq
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import filterfalse
from pathlib import Path
from typing import Self

from thinktui.core.files import (
    despite_readers,
    is_still_at,
    open_regular,
    read_regular,
    replace_file,
    write_all,
)
from thinktui.core.model.entries import (
    MAX_LINE_BYTES,
    Notice,
    Receipt,
    Record,
    Reply,
    SessionKey,
    Step,
    Thought,
    Unreadable,
    decode_line,
)
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.identity import file_id_of
from thinktui.core.model.session import SessionShape
from thinktui.core.storage import holds
from thinktui.core.storage.leftovers import our_files
from thinktui.core.storage.lines import whole_lines
from thinktui.core.storage.locking import LockableFile, is_locked, try_lock
from thinktui.core.storage.reader import SessionReader, shown_of, with_fields
from thinktui.core.storage.spool import LOCK_SECONDS, Spool

_MOST_BYTES_MOVED = 4_000_000


class NewFile:
    """A file in the making. Its writer keeps it locked, which tells it from one that a killed writer left behind."""

    def __init__(self, spool: Spool, file_id: str = "", seconds: float = LOCK_SECONDS) -> None:
        """`file_id` is the session that it is to replace, if any."""
        self._spool = spool
        self._path = spool.drafts / f"{file_id}.{os.urandom(4).hex()}"
        with spool.locked(seconds):
            self.has_rival = file_id in discard_abandoned(spool)
            """Someone else was already at work on the same session."""
            spool.drafts.mkdir(0o700, exist_ok=True)
            self._file = LockableFile(spool.open(self._path, os.O_WRONLY | os.O_EXCL))
            try_lock(self._file.descriptor)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        self._file.close()
        with suppress(OSError):
            self._path.unlink()
        if isinstance(error, OSError):
            raise self._spool.write_error(error) from error

    def write(self, lines: Iterable[bytes]) -> None:
        with open(self._file.descriptor, "wb", closefd=False) as file:
            file.writelines(line + b"\n" for line in lines)

    def sync(self) -> None:
        os.fsync(self._file.descriptor)

    def move_to(self, path: str | Path) -> None:
        """Call it under the lock, after `sync`."""
        self._file.close()
        self._spool.create()
        despite_readers(os.replace, self._path, path)

    def add_session(self, wanted_id: str) -> str:
        """Become a session, beside any that has this id already. Returns the id that it got."""
        self.sync()
        with self._spool.locked():
            file_id = self._spool.sessions.free_id(wanted_id)
            self.move_to(self._spool.sessions.path(file_id))
        return file_id


def discard_abandoned(spool: Spool) -> set[str]:
    """Returns the ids of the sessions whose new files are still being written. Call it under the lock."""
    in_work = set()
    for file in our_files(spool.root, "drafts"):
        if is_locked(file.path):
            in_work.add(file.name.rpartition(".")[0])
        else:
            with suppress(OSError):
                os.unlink(file)
    return in_work


class Original:
    """A session file that is kept open while its replacement is made."""

    def __init__(self, path: str) -> None:
        """Call it under the lock, where no write can be half done or about to be taken back."""
        self.path = path
        self.file = open(open_regular(path, os.O_RDWR | os.O_APPEND), "rb", buffering=0)  # noqa: SIM115
        self.reader = SessionReader(path, SessionShape)
        try:
            self._size = self._end_last_line()
        except OSError:
            self.file.close()
            raise

    def read(self) -> SessionShape:
        """The session as it stood when the file was opened."""
        self.reader.catch_up(self.file.fileno(), self._size)
        return self.reader.session

    def lines(self) -> Iterator[bytes]:
        """Every line that `read` saw."""
        return (line for line, _ in self.reader.lines_read(self.file.fileno()))

    def is_in_place(self) -> bool:
        descriptor = self.file.fileno()
        return is_still_at(os.fstat(descriptor), self.path) and self.reader.is_same_file(descriptor)

    def replace(self, new: NewFile, carry_over: Callable[[bytes], bytes] = bytes) -> None:
        """Add the lines that `read` did not see to the new file, and put it in place. Call it under the lock."""
        added = whole_lines(self.file.fileno(), self.reader.offset, self._end_last_line(), MAX_LINE_BYTES)
        new.write(carry_over(line) for _, line in added if isinstance(line, bytes))
        # Elsewhere it stays open, so that the slow freeing of its blocks comes after the lock is let go.
        if sys.platform == "win32":
            self.file.close()
        new.move_to(self.path)

    def _end_last_line(self) -> int:
        """A writer that died mid-line may have left it whole but for the newline. Returns the file's size."""
        self.file.seek(max(0, self.file.seek(0, os.SEEK_END) - 1))
        if self.file.read(1) not in (b"", b"\n"):
            write_all(self.file.fileno(), b"\n")
        return self.file.seek(0, os.SEEK_END)


@contextmanager
def opened(spool: Spool, path: str, seconds: float = LOCK_SECONDS) -> Iterator[Original]:
    with spool.locked(seconds):
        original = Original(path)
    with original.file:
        yield original


def trim(spool: Spool, file_id: str, seconds: float = LOCK_SECONDS) -> bool:
    """Trim the file if it is due and nobody else is at it. Call it without the lock, which it takes only briefly."""
    if spool.sessions.stat_of(file_id) is None:
        return False
    with NewFile(spool, file_id, seconds) as new:
        if new.has_rival:
            return False
        with opened(spool, spool.sessions.path(file_id), seconds) as original:
            if not original.read().due_for_trim:
                return False
            new.write(shown_of(original.reader, original.file.fileno()))
            new.sync()
            with spool.locked(seconds):
                if not original.is_in_place():
                    return False
                written = os.fstat(original.file.fileno()).st_mtime
                original.replace(new)
                os.utime(original.path, (written, written))
    return True


def split_off_thoughts(spool: Spool, file_id: str, trash_id: str, before: int) -> bool:
    """Both files keep their seqs. False, with no change, if the session was replaced meanwhile."""

    def is_cleared(line: bytes) -> bool:
        record = decode_line(line)
        return isinstance(record, Thought) and record.seq < before

    with (
        NewFile(spool, file_id) as rest,
        NewFile(spool) as thoughts,
        opened(spool, spool.sessions.path(file_id)) as original,
    ):
        original.read()
        thoughts.write(filter(is_cleared, original.lines()))
        rest.write(filterfalse(is_cleared, original.lines()))
        thoughts.sync()
        rest.sync()
        with spool.locked():
            if not original.is_in_place():
                return False
            thoughts.move_to(spool.trash.path(trash_id))
            original.replace(rest)
    return True


def merge(spool: Spool, trash_id: str, file_id: str) -> bool:
    """Put what was cleared back into the present session. False, with no change, if that was replaced meanwhile."""
    with (
        NewFile(spool, file_id) as new,
        opened(spool, spool.trash.path(trash_id)) as cleared,
        opened(spool, spool.sessions.path(file_id)) as present,
    ):
        merged = cleared.read()
        present.read()
        if _was_split_off(cleared, present):
            sequel = _Sequel(merged := SessionShape())
            new.write(map(sequel.take, heapq.merge(cleared.lines(), present.lines(), key=_seq_of)))
        else:
            new.write(cleared.lines())
            sequel = _Sequel(merged)
            new.write(map(sequel.take, present.lines()))
        new.sync()
        with spool.locked():
            if not cleared.is_in_place():
                raise ThinktuiError(f"{file_id} is no longer in the trash")
            if not present.is_in_place():
                return False
            if merged.queued:
                spool.mark_mail(file_id)
            present.replace(new, sequel.take)
            cleared.file.close()
            despite_readers(os.unlink, cleared.path)
    return True


def _was_split_off(cleared: Original, present: Original) -> bool:
    """The gaps that its thoughts left are still there, and after them the notice that told of the clear."""
    thoughts = list(filter(None, map(decode_line, cleared.lines())))
    if not (thoughts and all(isinstance(record, Thought) for record in thoughts)):
        return False
    rest = list(filter(None, map(decode_line, present.lines())))
    has_notice = any(isinstance(record, Notice) and record.seq > thoughts[-1].seq for record in rest)
    cleared_seqs = {record.seq for record in thoughts}
    return has_notice and cleared_seqs.isdisjoint(record.seq for record in rest)


def _seq_of(line: bytes) -> int:
    record = decode_line(line)
    return record.seq if record else 0


def move_activity(spool: Spool, source_id: str, target: SessionKey, seconds: float) -> bool:
    """Take a conversation's record along when its agent first names a session, so that the list shows it once.

    False if the source stays as it is: an agent may ask for its thoughts under the name that it gave them.
    """
    target_id, found = file_id_of(target), spool.sessions.stat_of(source_id)
    if found is None or found.size > _MOST_BYTES_MOVED:
        return False
    # An agent is waiting, and the source is small, so all of this is done under the lock.
    with spool.locked(seconds):
        lines = read_regular(spool.sessions.path(source_id)).splitlines()
        if any(isinstance(decode_line(line), Thought | Unreadable) for line in lines):
            return False
        if (hold := holds.current(spool, source_id)) and hold.until:
            return False  # A call is waiting there.
        os.close(spool.open(spool.sessions.path(target_id), os.O_WRONLY))
        present = Original(spool.sessions.path(target_id))
        with present.file:
            shape = present.read()
            written = max(found.modified, os.fstat(present.file.fileno()).st_mtime if shape.key else 0)
            sequel = _Sequel(shape, session=target)
            write_all(present.file.fileno(), b"".join(sequel.take(line) + b"\n" for line in lines))
        os.utime(present.path, (written, written))
        with suppress(OSError):
            replace_file(spool.moved / source_id, target_id.encode())
        os.unlink(spool.sessions.path(source_id))
        if shape.queued:
            spool.mark_mail(target_id)
        spool.unmark_mail(source_id)
        with suppress(FileNotFoundError):
            os.replace(spool.holds / source_id, spool.holds / target_id)
    return True


class _Sequel:
    """Numbers and links the lines of one file as though they had been appended to another."""

    def __init__(self, shape: SessionShape, **fields: object) -> None:
        self._shape, self._fields = shape, fields
        self._shift = shape.next_seq - 1

    def take(self, line: bytes) -> bytes:
        record = decode_line(line)
        if record is None or not record.seq:
            return line
        links = {} if isinstance(record, Unreadable) else self._links(record)
        line = with_fields(line, seq=record.seq + self._shift, **links, **self._fields)
        self._shape.fold(decode_line(line) or record)
        return line

    def _links(self, record: Record) -> dict[str, int | None]:
        keep = {"keep": self._shape.keep_for(record)}
        match record:
            case Step():
                seq, agent = record.seq + self._shift, record.by.agent
                tree = self._shape.tree.as_of(record.created_at) if record.copied_at else self._shape.tree
                chain, parent, revises = tree.place(record.arguments(), seq, record.created_at, agent)
                return {**keep, "chain": chain, "parent": parent, "revises": revises}
            case Reply():
                return {**keep, "answers": record.answers + self._shift}
            case Receipt():
                return {**keep, "reply": record.reply + self._shift}
            case _:
                return {**keep}


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)
    trim(Spool(sys.argv[1]), sys.argv[2])
