"""A spool's sessions, as things that a user may name. A title costs a read, so it is found only when asked for."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from thinktui.core.model.digest import digest_of
from thinktui.core.model.errors import SpoolError
from thinktui.core.model.session import Session, SessionShape
from thinktui.core.storage import trash
from thinktui.core.storage.reader import FoldT, SessionReader
from thinktui.core.storage.spool import SessionFolder, Spool
from thinktui.machines.cache import SessionCache
from thinktui.machines.digests import recall

_START_BYTES = 16_384


class Candidate(NamedTuple):
    """A session's present file, or one of its copies in the trash."""

    file_id: str
    path: str
    trashed: trash.Trashed | None = None
    known_title: str | None = None

    @property
    def full_id(self) -> str:
        return self.trashed.id if self.trashed else self.file_id

    def name(self) -> str | None:
        # Every line holds it, so the start of the file is nearly always enough.
        key = self._read(SessionShape, _START_BYTES).key or self._read(SessionShape).key
        return key.name if key else None

    def title(self) -> str:
        return self.known_title or digest_of(self.file_id, self._read(Session), datetime.now(UTC)).title

    def _read(self, fold: type[FoldT], end: int | None = None) -> FoldT:
        reader = SessionReader(self.path, fold)
        with suppress(SpoolError):  # One unreadable file must not hide the others.
            reader.refresh(end=end)
        return reader.session


def present(spool: Spool, sessions: SessionCache) -> list[Candidate]:
    """Newest first."""
    recall(spool, sessions)
    titles = {file_id: digest.title for file_id, digest in sessions.digests.items()}
    return [Candidate(id, sessions.file_of(id).path, known_title=titles.get(id)) for id in sessions.newest_first()]


def cleared(folder: SessionFolder, items: list[trash.Trashed]) -> list[Candidate]:
    return [Candidate(item.file_id, folder.path(item.id), item) for item in items]
