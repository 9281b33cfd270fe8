"""A session as every format gets it. Masking comes first, so that no format can show what it hides."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from datetime import UTC, date, datetime
from functools import cached_property

import msgspec

from thinktui.core.model.entries import DECODE_ERRORS, Entry, Step, Unreadable, decode_line
from thinktui.core.model.glance import TextlessSession
from thinktui.core.model.masking import mask, mask_json, may_hold_secret
from thinktui.core.model.session import Session
from thinktui.core.model.summary import Summary, summarise
from thinktui.core.model.text import hyphenated
from thinktui.core.storage.reader import Reader, each_shown_line
from thinktui.view.rows import Row, build_rows


class Document:
    """It is read only as far as a format asks, so that JSON can be written a line at a time."""

    def __init__(self, path: str, file_id: str, *, raw: bool = False) -> None:
        self._path, self._file_id, self._raw = path, file_id, raw
        reader = Reader(path, TextlessSession)
        reader.refresh()
        unmasked = summarise(file_id, reader.session, datetime.now(UTC))
        self.skipped = unmasked.skipped
        """What could not be read, in words; empty if nothing."""
        # The date keeps a title from making a name that means something, such as `agents.md` or `nul.md`.
        self.file_stem = f"{hyphenated(mask(unmasked.title)) or 'session'}-{date.today()}"

    def lines(self) -> Iterator[bytes]:
        """The session's records as JSON, with any fields and records that only a later release knows."""
        for line in each_shown_line(self._path):
            record = decode_line(line)
            if not isinstance(record, Unreadable) or record.newer:
                try:
                    yield self._masked(msgspec.json.decode(line.removeprefix(BOM_UTF8)))
                except DECODE_ERRORS:  # In a field that this release otherwise never looks at.
                    self.skipped = self.skipped or "a damaged line skipped"

    def _masked(self, record: object) -> bytes:
        line = msgspec.json.encode(record)
        return line if self._raw or not may_hold_secret(line.decode()) else msgspec.json.encode(mask_json(record))

    @cached_property
    def session(self) -> Session:
        session = Session()
        for record in filter(None, map(decode_line, self.lines())):
            session.fold(record)
        return session

    @cached_property
    def summary(self) -> Summary:
        return summarise(self._file_id, self.session, datetime.now(UTC))

    @cached_property
    def rows(self) -> list[Row]:
        return build_rows(self._file_id, self.session)

    def tools_run(self, entry: Entry) -> set[str] | None:
        return self.session.tools_run(entry) if isinstance(entry, Step) else None
