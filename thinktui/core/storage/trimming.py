"""Drops from a session's file the lines that it no longer shows."""

from thinktui.core.storage.drafts import Draft
from thinktui.core.storage.reader import shown_of
from thinktui.core.storage.rewriting import opened
from thinktui.core.storage.spool import LOCK_SECONDS, Spool


def trim(spool: Spool, file_id: str, seconds: float = LOCK_SECONDS) -> bool:
    """Trim the file if it is due and nobody else is at it. Call it without the lock, which it takes only briefly."""
    if spool.sessions.stat_of(file_id) is None:
        return False
    with Draft(spool, file_id, seconds) as draft:
        if draft.has_rival:
            return False
        with opened(spool, spool.sessions.path(file_id), seconds) as original:
            if not original.read().due_for_trim:
                return False
            draft.write(shown_of(original.reader, original.file.fileno()))
            draft.sync()
            with spool.locked(seconds):
                if not original.is_in_place():
                    return False
                original.replace(draft)
    return True
