"""Tells which of the lines that a reader has just read are new to whoever follows the spool.

That is plain while a file only grows. But it is also read from its start: the first time, and after a trim, a clear or
an undo. The place of the last line seen then decides, and only failing that the clock, since clocks get set back.
"""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import NamedTuple, TypeVar

from thinktui.core.model.entries import Record
from thinktui.core.model.identity import is_copy
from thinktui.core.model.session import Session
from thinktui.core.storage.reader import Reader
from thinktui.core.storage.spool import FileStat

_JUST_NOW = timedelta(seconds=30)

SessionT = TypeVar("SessionT", bound=Session)


class _Seen(NamedTuple):
    """How far a session has been followed."""

    last_id: str | None
    until: datetime


class News:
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

    def read(self, file_id: str, reader: Reader[SessionT]) -> list[Record]:
        """Bring the reader up to date, and return the lines that are news."""
        if is_copy(file_id):
            reader.refresh()
            return []
        records: list[Record] = []
        seen = self._seen.get(file_id, _Seen(None, self._began_at))
        followed = reader.session if reader.offset else None
        if at_start := self._unread.get(file_id):
            reader.refresh(records, end=at_start.size)
            # If a line ends where the file did, and is no younger than this follower, it is still the same file.
            if reader.offset == at_start.size and records and not self._is_since_start(records[-1]):
                seen = _Seen(records[-1].id, self._began_at)
        reader.refresh(records)
        self.forget_file(file_id)
        news = records if reader.session is followed else _after(seen, records)
        if records:
            self._seen[file_id] = _Seen(records[-1].id, max(seen.until, records[-1].created_at))
        return news

    def _is_since_start(self, record: Record) -> bool:
        return self._began_at < record.created_at <= datetime.now(UTC)


def _after(seen: _Seen, records: list[Record]) -> list[Record]:
    for index in reversed(range(len(records))):
        if records[index].id == seen.last_id:
            return records[index + 1 :]
    now = datetime.now(UTC)
    went_back = now < seen.until
    return [r for r in records if r.created_at > seen.until or (went_back and now - _JUST_NOW < r.created_at <= now)]
