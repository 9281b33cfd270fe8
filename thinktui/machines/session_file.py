"""A session's own lines, for an export, which keeps what only a later release understands."""

from collections.abc import Iterator
from typing import NamedTuple

from thinktui.core.model.session import SessionShape
from thinktui.core.storage.reader import SessionReader, each_shown_line


class SessionFile(NamedTuple):
    path: str
    file_id: str

    def skipped(self) -> str:
        """What cannot be read, in words; empty if nothing."""
        reader = SessionReader(self.path, SessionShape)
        reader.refresh()
        return reader.session.skipped()

    def shown_lines(self) -> Iterator[bytes]:
        return each_shown_line(self.path)
