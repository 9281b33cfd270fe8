"""Finds the session that a user means: by id, by name, as `last`, by the start of an id, or by words of its title."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from thinktui.core.model.digest import digest_of
from thinktui.core.model.errors import SpoolError, ThinktuiError
from thinktui.core.model.identity import slug
from thinktui.core.model.session import Session, SessionShape
from thinktui.core.model.text import one_line, words_of
from thinktui.core.storage import trash
from thinktui.core.storage.digests import RememberingCache
from thinktui.core.storage.reader import FoldT, SessionReader
from thinktui.core.storage.search import Sieve
from thinktui.core.storage.spool import Spool

LAST = "last"
_LISTED = 8
_START_BYTES = 16_384


class Candidate(NamedTuple):
    """A session's present file, or one of its copies in the trash."""

    file_id: str
    path: str
    trashed: trash.Trashed | None = None
    known_title: str | None = None

    @property
    def own_id(self) -> str:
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


def present(spool: Spool) -> list[Candidate]:
    """Newest first."""
    cache = RememberingCache(spool)
    titles = {file_id: digest.title for file_id, digest in cache.digests.items()}
    return [Candidate(id, spool.sessions.path(id), known_title=titles.get(id)) for id in cache.newest_first()]


def cleared(spool: Spool) -> list[Candidate]:
    """Most recently cleared first."""
    return [Candidate(item.file_id, spool.trash.path(item.id), item) for item in trash.contents(spool)]


def find_session(spool: Spool, wanted: str) -> str:
    return _find(present(spool), wanted, "session")[0].file_id


def find_trashed(spool: Spool, wanted: str) -> trash.Trashed:
    """Of a session that was cleared several times, the latest copy."""
    return next(file.trashed for file in _find(cleared(spool), wanted, "session in the trash") if file.trashed)


def find_everywhere(spool: Spool, wanted: str, *, by_title: bool) -> tuple[list[str], list[trash.Trashed]]:
    """One session: its present file, if any, and its copies in the trash. A copy's own id means that copy alone."""
    found = _find([*present(spool), *cleared(spool)], wanted, "session", by_title=by_title)
    file_ids = [file.file_id for file in found if not file.trashed]
    return file_ids, [file.trashed for file in found if file.trashed]


def _find(files: Sequence[Candidate], wanted: str, noun: str, *, by_title: bool = True) -> list[Candidate]:
    """The files of one session, by the first way that matches any."""
    ways: list[Callable[[Sequence[Candidate], str], list[Candidate]]] = [_by_id, _by_name, _as_last, _by_start_of_id]
    if by_title:
        ways.append(_by_title)
    found = next(filter(None, (way(files, wanted) for way in ways)), None)
    if not found:
        raise ThinktuiError(f"no {noun} matches {wanted!r}")
    distinct = list({file.file_id: file for file in found}.values())
    if len(distinct) > 1:
        listed = ", ".join(f"{file.file_id} ({one_line(file.title(), 40)})" for file in distinct[:_LISTED])
        more = f" and {len(distinct) - _LISTED} more" if len(distinct) > _LISTED else ""
        raise ThinktuiError(f"{wanted!r} matches several sessions: {listed}{more}")
    return found


def _by_id(files: Sequence[Candidate], wanted: str) -> list[Candidate]:
    return [file for file in files if wanted in (file.file_id, file.own_id)]


def _by_name(files: Sequence[Candidate], wanted: str) -> list[Candidate]:
    start = f"{slug(wanted)}-"
    likely = (file for file in files if file.file_id.startswith(start))
    return [file for file in likely if file.name() == wanted]


def _as_last(files: Sequence[Candidate], wanted: str) -> list[Candidate]:
    return _by_id(files, files[0].file_id) if wanted == LAST and files else []


def _by_start_of_id(files: Sequence[Candidate], wanted: str) -> list[Candidate]:
    if not wanted:
        return []
    return [file for file in files if file.own_id.startswith(wanted)]


def _by_title(files: Sequence[Candidate], wanted: str) -> list[Candidate]:
    """Each word must start one of the title's. A title that has just those words wins."""
    if not (words := words_of(wanted)):
        return []
    # Only a Latin letter or a digit joins a word to what is before it, since Chinese has no spaces.
    starts = [re.compile(rf"(?<![a-z0-9]){word}") for word in words]
    sieve = Sieve(words)
    titles = {}
    for file in files:
        if file.known_title or sieve.passes_file(file.path):
            titles[file] = file.title().lower()
    found = [file for file, title in titles.items() if all(start.search(title) for start in starts)]
    exact = [file for file in found if words_of(titles[file]) == words]
    return exact or found
