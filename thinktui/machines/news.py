"""Tells which of the lines that a reader has just read are new to whoever follows the spool.

That is plain while a file only grows. But it is also read from its start: the first time, and after a trim, a clear or
an undo. The place of the last line seen then decides, and only failing that the clock, since clocks get set back.
"""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from thinktui.core.model.entries import Record
from thinktui.core.model.handles import machine_of
from thinktui.core.model.identity import is_copy
from thinktui.core.model.session import Session
from thinktui.core.storage.reader import SessionReader
from thinktui.core.storage.spool import FileStat

_JUST_NOW = timedelta(seconds=30)


class _Seen(NamedTuple):
    """How far a session has been followed."""

    last_id: str | None
    until: datetime


class NewLines:
    """What is written to a folder of sessions from now on."""

    def __init__(self, stats: Mapping[str, FileStat]) -> None:
        self._began_at = datetime.now(UTC)
        self._unread = dict(stats)
        """The files that were there at the start, until they are first read."""
        self._seen: dict[str, _Seen] = {}

    def may_be_in(self, stat: FileStat) -> bool:
        """False for a file that has appeared though it was last written long ago: it was only moved here."""
        return stat.modified > min(self._began_at, datetime.now(UTC) - _JUST_NOW).timestamp() - 2

    def forget_file(self, file_id: str) -> None:
        self._unread.pop(file_id, None)

    def read(self, file_id: str, reader: SessionReader[Session], skew: timedelta) -> list[Record]:
        """Bring the reader up to date, and return the lines that are news. Their clock is behind ours by `skew`."""
        at_start, began_at = self._unread.get(file_id), self._began_at - skew
        seen = self._seen.get(file_id, _Seen(None, began_at))
        sifter = _Sifter(reader, seen, at_start.size if at_start else 0, skew)
        reader.refresh(sifter.take)
        self.forget_file(file_id)
        if sifter.last:
            self._seen[file_id] = _Seen(sifter.last.id, max(sifter.seen.until, sifter.last.created_at))
        # What comes from a transcript or over a link may have happened long ago.
        news = []
        for line in sifter.news:
            may_be_late = line.copied_at or machine_of(file_id)
            if not (may_be_late and line.created_at < began_at):
                news.append(line)
        return [] if is_copy(file_id) else news


class _Sifter:
    """Picks the news out of one reading."""

    def __init__(self, reader: SessionReader[Session], seen: _Seen, size_at_start: int, skew: timedelta) -> None:
        self.seen = seen
        self.news: list[Record] = []
        self.last: Record | None = None
        self._reader, self._size_at_start = reader, size_at_start
        self._session, self._now = reader.session, datetime.now(UTC) - skew
        self._skew = skew
        self._is_past_the_seen = reader.offset > 0

    def take(self, record: Record) -> None:
        if self._session is not self._reader.session:
            self._session, self._is_past_the_seen, self.news = self._reader.session, False, []
        self.last = record
        if not self._is_past_the_seen and self._was_seen_last(record):
            self._is_past_the_seen, self.news = True, []
        elif self._is_past_the_seen or self._is_new_by_the_clock(record):
            self.news.append(record)

    def _was_seen_last(self, record: Record) -> bool:
        if self._reader.offset == self._size_at_start:
            # It ends where the file did at the start. If it was written since, that is chance, after a trim.
            return not self.seen.until < record.created_at <= datetime.now(UTC) - self._skew
        return record.id == self.seen.last_id

    def _is_new_by_the_clock(self, record: Record) -> bool:
        if record.created_at > self.seen.until:
            return True
        return self._now < self.seen.until and abs(record.created_at - self._now) < _JUST_NOW
