"""Finds the session that a user means: by id, by name, or by the start of an id."""

from collections.abc import Callable

from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.identity import slug
from thinktui.core.storage import trash
from thinktui.core.storage.reader import read_session
from thinktui.core.storage.spool import SessionFolder, Spool

_LISTED = 8


def matching(folder: SessionFolder, wanted: str, original_id: Callable[[str], str] = str) -> list[str]:
    """The files that match, by the first of the three ways that any does."""
    ids = folder.ids()
    if exact := [id for id in ids if wanted in (id, original_id(id))]:
        return exact
    alike = (id for id in ids if id.startswith(f"{slug(wanted)}-"))
    if named := [id for id in alike if (key := read_session(folder.path(id)).key) and key.name == wanted]:
        return named
    return [id for id in ids if wanted and id.startswith(wanted)]


def find_session(spool: Spool, wanted: str) -> str:
    return _only(matching(spool.sessions, wanted), wanted, "session")


def find_trashed(spool: Spool, wanted: str) -> trash.Trashed:
    """Of a session that was cleared several times, the latest copy."""
    items = _trashed(spool, wanted)
    _only([item.file_id for item in items], wanted, "session in the trash")
    return items[0]


def find_everywhere(spool: Spool, wanted: str) -> tuple[list[str], list[trash.Trashed]]:
    """One session: its present file, if any, and its copies in the trash. A copy's own id means that copy alone."""
    present, items = matching(spool.sessions, wanted), _trashed(spool, wanted)
    ids = [*present, *(item.file_id for item in items)]
    meant = wanted if wanted in ids else _only(ids, wanted, "session")
    return [id for id in present if id == meant], [item for item in items if item.file_id == meant]


def _trashed(spool: Spool, wanted: str) -> list[trash.Trashed]:
    ids = set(matching(spool.trash, wanted, lambda id: id.partition("@")[0]))
    return [item for item in trash.contents(spool) if item.id in ids]


def _only(ids: list[str], wanted: str, noun: str) -> str:
    distinct = sorted(set(ids))
    if not distinct:
        raise ThinktuiError(f"no {noun} matches {wanted!r}")
    if len(distinct) > 1:
        more = f" and {len(distinct) - _LISTED} more" if len(distinct) > _LISTED else ""
        raise ThinktuiError(f"{wanted!r} matches several sessions: {', '.join(distinct[:_LISTED])}{more}")
    return distinct[0]
