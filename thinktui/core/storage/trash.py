"""Clearing, restoring and purging. A trashed file's name says which session it was, and who cleared it when."""

import json
import os
import re
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, Self

from thinktui.core.files import despite_readers, open_regular, read_regular, replace_file
from thinktui.core.model.checksum import checksum
from thinktui.core.model.entries import SessionKey
from thinktui.core.model.errors import SpoolError, ThinktuiError
from thinktui.core.model.fields import DEFAULT_SESSION
from thinktui.core.model.identity import file_id_of, is_copy, slug
from thinktui.core.model.text import plural
from thinktui.core.storage import holds
from thinktui.core.storage.leftovers import our_files
from thinktui.core.storage.memory import Memory
from thinktui.core.storage.rewriting import discard_abandoned, merge, split_off_thoughts
from thinktui.core.storage.spool import Spool

EXPIRY_SECONDS = 30 * 86400
_MERGE_TRIES = 3
_NAME = re.compile(r"(.+)@(\d{1,16})@([a-z0-9-]+)")


class Trashed(NamedTuple):
    """A session in the trash, as its file's name describes it."""

    file_id: str
    microseconds: int
    """When it was cleared. Sessions that were cleared together share it."""
    by: str

    @classmethod
    def parse(cls, trash_id: str) -> Self | None:
        found = _NAME.fullmatch(trash_id)
        return cls(found[1], int(found[2]), found[3]) if found else None

    @property
    def id(self) -> str:
        return f"{self.file_id}@{self.microseconds}@{self.by}"

    @property
    def is_by_agent(self) -> bool:
        return self.by.startswith("agent-")

    @property
    def cleared_at(self) -> datetime:
        return datetime.fromtimestamp(self.microseconds / 1e6, UTC)

    @property
    def age(self) -> float:
        return time.time() - self.microseconds / 1e6


def contents(spool: Spool) -> list[Trashed]:
    """Most recently cleared first."""
    items = filter(None, map(Trashed.parse, spool.trash.ids()))
    return sorted(items, key=lambda item: (-item.microseconds, item.file_id))


def clear(
    spool: Spool, file_ids: Iterable[str], by: str, *, thoughts_before: Mapping[str, int] | None = None
) -> list[Trashed]:
    """Move sessions to the trash, as one step for undo. `by` is `monitor`, `command-line` or `agent-CLIENT`.

    Of each session in `thoughts_before`, only the thoughts before that seq go.
    """
    now = time.time_ns() // 1000
    cleared = []
    for file_id in _only_ours(spool, file_ids):
        item = Trashed(file_id, now, slug(by))
        # One lock for each, so that clearing thousands keeps no agent waiting.
        with spool.locked():
            while os.path.lexists(spool.trash.path(item.id)):
                item = item._replace(microseconds=item.microseconds + 1)
            if not item.is_by_agent:
                holds.remove(spool, file_id)
            if _move(spool, spool.sessions.path(file_id), spool.trash.path(item.id)):
                cleared.append(item)
                spool.unmark_mail(file_id)
    for file_id, seq in (thoughts_before or {}).items():
        item = Trashed(file_id, now, slug(by))
        if not any(split_off_thoughts(spool, file_id, item.id, seq) for _ in range(_MERGE_TRIES)):
            raise SpoolError(f"session {file_id} is being rewritten; try again")
        cleared.append(item)
    _forget_looks(spool, {item.file_id for item in cleared if not item.is_by_agent})
    expire(spool)
    return cleared


def _forget_looks(spool: Spool, file_ids: set[str]) -> None:
    """A conversation's last look at its working tree holds the text of the user's files."""
    for look in our_files(spool.root, "looks"):
        memory = None
        with suppress(OSError):
            memory = Memory.of(read_regular(spool.root / "conversations" / look.name))
        if memory is None or not file_ids.isdisjoint(memory.sessions):
            with suppress(OSError):
                os.unlink(look)


def _only_ours(spool: Spool, file_ids: Iterable[str]) -> list[str]:
    """Among several, another program's file is passed over. Asked for alone, it is refused."""
    asked = list(file_ids)
    ours = list(filter(spool.sessions.is_ours, asked))
    if len(asked) == 1 and not ours:
        raise ThinktuiError(f"thinktui did not write {spool.sessions.path(asked[0])}, and leaves it alone")
    return ours


def clear_the_old(spool: Spool, days: float | None) -> str:
    """Says what was moved, if anything. A session counts as new when the user has just asked for it."""
    if not days:
        return ""
    limit = time.time() - days * 86400
    try:
        old = [id for id, stat in spool.sessions.stats().items() if stat.modified < limit]
        old = list(filter(spool.sessions.is_ours, old))
        unwanted = [id for id in old if _noted(spool.kept, id) < limit]
        cleared = clear(spool, unwanted, "keep-days")
    except SpoolError as error:
        return f"keep_days has cleared nothing more: {error}"
    return f"Moved {plural(len(cleared), 'session')} to the trash: keep_days is {days:g}" if cleared else ""


def note_asked_for(spool: Spool, file_id: str) -> None:
    _note(spool.kept, file_id, time.time())


def restore(spool: Spool, item: Trashed, *, beside: bool = True) -> str:
    """Bring a session back, beside its name's present user if there is one and it may. Returns its id, if it did."""
    with spool.locked():
        file_id = spool.sessions.free_id(item.file_id)
        if file_id != item.file_id and not beside:
            return ""
        if not _move(spool, spool.trash.path(item.id), spool.sessions.path(file_id)):
            raise ThinktuiError(f"{item.file_id} is no longer in the trash")
        note_asked_for(spool, file_id)
        # A reply may be queued in it. On a full disk the session still comes back, and its server delivers.
        with suppress(OSError):
            if not is_copy(file_id):
                spool.mark_mail(file_id)
    return file_id


def undo(spool: Spool) -> list[str]:
    """Take back the last clear. What an agent has written since stays, after the entries that come back."""
    items = contents(spool)
    return [_take_back(spool, item) for item in items if item.microseconds == items[0].microseconds]


def _take_back(spool: Spool, item: Trashed) -> str:
    # A merge fails only if a trim or another clear came between. One copy never goes on where another left off.
    for _ in range(_MERGE_TRIES):
        if is_copy(item.file_id):
            break
        if restore(spool, item, beside=False) or merge(spool, item.id, item.file_id):
            return item.file_id
    return restore(spool, item)


def purge(spool: Spool, items: Iterable[Trashed], file_ids: Iterable[str] = ()) -> None:
    """Delete for good. It works on a full disk."""
    purged = set()
    for item in items:
        with spool.locked(), suppress(FileNotFoundError):
            despite_readers(os.unlink, spool.trash.path(item.id))
            _note(spool.purged, item.file_id, item.microseconds / 1e6)
            purged.add(item.file_id)
    for file_id in _only_ours(spool, file_ids):
        with spool.locked(), suppress(FileNotFoundError):
            holds.remove(spool, file_id)
            spool.unmark_mail(file_id)
            despite_readers(os.unlink, spool.sessions.path(file_id))
            _note(spool.purged, file_id, time.time())
            purged.add(file_id)
    with spool.locked():
        discard_abandoned(spool)
        spool.digests.unlink(missing_ok=True)
    _forget_looks(spool, purged)
    _remove_traces(spool, purged - {*spool.sessions.ids(), *(item.file_id for item in contents(spool))})


def _remove_traces(spool: Spool, file_ids: set[str]) -> None:
    """A session's id holds its name."""
    for file_id in file_ids:
        for path in (spool.reply_drafts / file_id, spool.kept / checksum(file_id)):
            with suppress(OSError):
                path.unlink()
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        marks = json.loads(read_regular(spool.read_marks))
        if not file_ids.isdisjoint(marks["read"]):
            marks["read"] = {id: mark for id, mark in marks["read"].items() if id not in file_ids}
            replace_file(spool.read_marks, json.dumps(marks).encode())
    if not (named := {file_id for file_id in file_ids if not file_id.startswith(f"{DEFAULT_SESSION}-")}):
        return
    for folder, id_in in _NAMING_A_SESSION.items():
        for path in map(Path, our_files(spool.root, folder)):
            with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
                if id_in(path) in named:
                    path.unlink()
    for path in map(Path, our_files(spool.root, "conversations")):
        with suppress(OSError, ValueError):
            _forget_in_conversation(path, named)


def _forget_in_conversation(path: Path, file_ids: set[str]) -> None:
    memory = Memory.of(read_regular(path))
    if memory is None or file_ids.isdisjoint(memory.file_ids):
        return
    memory.routes = {agent: [name, id] for agent, (name, id) in memory.routes.items() if id not in file_ids}
    memory.file_ids = [id for id in memory.file_ids if id not in file_ids]
    memory.lost_at = time.time()
    replace_file(path, json.dumps(vars(memory)).encode())


def _claimed_session(path: Path) -> str:
    claim = json.loads(read_regular(path))
    return file_id_of(SessionKey(claim["session"], claim["project"]))


_NAMING_A_SESSION: dict[str, Callable[[Path], str]] = {
    "moved": lambda path: read_regular(path).decode(),
    "requests": lambda path: path.stem,
    "calls": _claimed_session,
}


def last_cleared(spool: Spool, file_id: str, *, by_agents_too: bool) -> float:
    """When a session was last cleared or purged, unless that was undone; else 0. An agent clears only thoughts."""
    items = [item for item in contents(spool) if item.file_id == file_id]
    if not by_agents_too:
        items = [item for item in items if not item.is_by_agent]
    return max([_noted(spool.purged, file_id), *(item.microseconds / 1e6 for item in items)])


def _noted(folder: Path, file_id: str) -> float:
    try:
        return (folder / checksum(file_id)).stat().st_mtime
    except OSError:
        return 0


def _note(folder: Path, file_id: str, when: float) -> None:
    """A time for a session, under a name that does not give the session's away."""
    path, when = folder / checksum(file_id), max(when, _noted(folder, file_id))
    with suppress(OSError):
        os.close(open_regular(path, os.O_WRONLY | os.O_CREAT))
        os.utime(path, (when, when))


def expire(spool: Spool) -> None:
    with suppress(SpoolError):
        if old := [item for item in contents(spool) if item.age > EXPIRY_SECONDS]:
            purge(spool, old)


def _move(spool: Spool, source: str, target: str) -> bool:
    if not os.path.exists(source):
        return False
    if not os.path.isdir(os.path.dirname(target)):
        spool.create()
    despite_readers(os.rename, source, target)
    return True
