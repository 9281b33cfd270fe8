"""What `--json` prints. Programs read it, so a field is never renamed or taken away."""

from typing import Any, assert_never

import msgspec

from thinktui.core.model.entries import Action, Entry, Note, Prompt, ReasoningSummary, Refusal, Reply, Said, Step
from thinktui.core.model.identity import is_folder, project_name
from thinktui.core.model.session import Session
from thinktui.core.model.text import visible_json, well_formed
from thinktui.core.storage.cache import SessionCache
from thinktui.core.storage.trash import Trashed

_INTERNAL = ("v", "id", "session", "keep", "about", "to", "subject", "failures", "said_at", "server", "process")


def session_json(cache: SessionCache, file_id: str, item: Trashed | None) -> str:
    summary = cache.summary(file_id)
    # A file's name need not be UTF-8, and it stands in for the name and the title of a session that cannot be read.
    facts = {
        "id": well_formed(item.file_id if item else file_id),
        "name": well_formed(summary.name),
        "title": well_formed(summary.title),
        "project": summary.project_name,
        "project_path": summary.project if is_folder(summary.project) else None,
        "git_branch": summary.git_branch,
        "client": summary.client,
        "status": cache.status(file_id),
        "steps": summary.steps,
        "updated_at": summary.updated_at,
    }
    return _line(facts | ({"cleared_at": item.cleared_at, "cleared_by": item.by} if item else {}))


def entry_json(file_id: str, entry: Entry, session: Session) -> str:
    stored = msgspec.to_builtins(entry)
    author = stored.pop("by")
    for name in _INTERNAL:
        stored.pop(name, None)
        author.pop(name, None)
    place = {
        "session": well_formed(file_id),
        "session_id": entry.session.name,
        "project": project_name(entry.session.project),
    }
    return _line(stored | _always_given(entry, session) | place | author)


def _always_given(entry: Entry, session: Session) -> dict[str, Any]:
    """The fields that the record leaves out when they are empty, or does not hold."""
    match entry:
        case Step():
            return {"parent": entry.parent, "revises": entry.revises}
        case Reply():
            return {"state": session.state_of(entry)}
        case Action():
            return {name: getattr(entry, name) for name in ("input", "output", "duration_ms", "recommended")}
        case Note() | Refusal() | Prompt() | Said() | ReasoningSummary():
            return {}
        case _:
            assert_never(entry)


def _line(value: dict[str, Any]) -> str:
    return visible_json(msgspec.json.encode(value).decode())
