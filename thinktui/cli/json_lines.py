"""What `--json` prints. Programs read it, so a field is never renamed or taken away."""

from collections.abc import Iterable
from typing import Any

import msgspec

from thinktui.core.model.changes import NetChange, unified
from thinktui.core.model.entries import (
    STEP_ARGUMENTS,
    Action,
    Entry,
    FileChange,
    Reply,
    kind_of,
)
from thinktui.core.model.handles import machine_of
from thinktui.core.model.identity import is_folder, project_of
from thinktui.core.model.outcome import outcome_of
from thinktui.core.model.session import Session
from thinktui.core.model.text import visible_json, well_formed
from thinktui.core.model.turns import Turn
from thinktui.machines.contract import SessionCache, Trashed

# By kind, the fields that are always given, and those that are given where they are known.
_FIELDS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "step": (("chain", "parent", "revises"), (*STEP_ARGUMENTS, "extra")),
    "think": (("how_hard",), ("extra",)),
    "refused": (("reason",), ()),
    "reply": (("answers",), ()),
    "action": (
        ("tool_name", "category", "state", "input", "output", "duration_ms", "recommended"),
        ("exit_code", "tests"),
    ),
}
_OF_THE_AUTHOR = ("client", "tool", "git_branch", "call_id", "agent")


def session_json(cache: SessionCache, file_id: str, item: Trashed | None) -> str:
    digest, standing = cache.digest(file_id), cache.standing(file_id)
    # A file's name need not be UTF-8, and it stands in for the name and the title of a session that cannot be read.
    facts = {
        "id": well_formed(item.file_id if item else file_id),
        "name": well_formed(digest.name),
        "title": well_formed(digest.title),
        "project": digest.project_name,
        "project_path": digest.project if is_folder(digest.project) else None,
        "machine": digest.machine or None,
        "git_branch": digest.git_branch,
        "client": digest.client,
        "status": standing.status,
        "need": None if item else standing.need,
        "steps": digest.steps,
        "tests": digest.tests.result,
        "files_changed": digest.files_changed,
        "plan": digest.plan and dict(zip(("done", "total"), digest.plan, strict=True)),
        "context_tokens": digest.context_tokens,
        "updated_at": digest.updated_at,
    }
    return _line(facts | ({"cleared_at": item.cleared_at, "cleared_by": item.by} if item else {}))


def entry_json(file_id: str, entry: Entry, session: Session) -> str:
    always, where_known = _FIELDS.get(kind_of(entry), ((), ()))
    facts = {
        "kind": kind_of(entry),
        **{name: getattr(entry, name) for name in ("seq", "created_at", "thought", *always)},
    }
    facts |= _known(entry, where_known) | ({"state": session.state_of(entry)} if isinstance(entry, Reply) else {})
    facts |= {
        "session": well_formed(file_id),
        "session_id": entry.session.name,
        "project": project_of(entry),
    }
    if machine := machine_of(file_id):
        facts["machine"] = machine
    if isinstance(entry, Action) and entry.answered_by:
        facts["answered_by"] = entry.answered_by
    if isinstance(entry, Action) and (entry.category == "edit" or entry.files):
        facts |= {"files": _files(entry.files), "diff": "".join(map(unified, entry.files))}
    return _line(facts | _known(entry.by, _OF_THE_AUTHOR))


def turn_json(number: int, turn: Turn) -> str:
    outcome = outcome_of([turn])
    return _line(
        {
            "turn": number,
            "prompt": turn.prompt and turn.prompt.thought,
            "conclusion": turn.conclusion and turn.conclusion.thought,
            "actions": outcome.calls,
            "files": _files(outcome.files),
            "files_from": "git" if outcome.changed.is_from_the_tree else "calls",
            "files_left_out": outcome.changed.left_out,
            "tests": outcome.tests.result,
            "rewound": outcome.is_rewound,
            "cut": outcome.is_cut,
        }
    )


def _files(changes: Iterable[FileChange | NetChange]) -> list[dict[str, Any]]:
    return [{"path": change.path, "added": change.added, "removed": change.removed} for change in changes]


def _known(record: object, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(record, name)) is not None}


def _line(value: dict[str, Any]) -> str:
    return visible_json(msgspec.json.encode(value).decode())
