"""What a session needs of the user. The monitor, `ls` and `status` all ask here."""

from thinktui.core.model.digest import WAITING_SECONDS, Need
from thinktui.core.storage.cache import SessionCache
from thinktui.core.storage.clashes import clash_of

LATELY_SECONDS = 600
"""For this long after its last word, an agent that is gone, or was going round in circles, needs the user."""


def need_of(cache: SessionCache, file_id: str) -> Need | None:
    digest, status = cache.digest(file_id), cache.status(file_id)
    is_recent = _quiet_for(cache, file_id) < LATELY_SECONDS
    if status == "held":
        return "held"
    if status == "waiting":
        return "question" if digest.ask and digest.ask.is_question else "permission"
    if clash_of(cache, file_id):
        return "clash"
    if status != "done":
        if not is_recent:
            return None
        if status == "gone":
            return "gone"
        return "looping" if digest.looping else None
    # A transcript alone never says whether its client is still open.
    is_open = digest.is_reachable and not digest.is_headless and cache.is_open(file_id)
    if digest.error and (is_open or is_recent):
        return "error"
    return "your_turn" if is_open else None


def is_at_work(cache: SessionCache, file_id: str) -> bool:
    """One that has gone quiet in mid-turn still is, for as long as its client is known to be there."""
    digest, status = cache.digest(file_id), cache.status(file_id)
    if status != "idle":
        return status == "live"
    patience = WAITING_SECONDS if digest.phase else LATELY_SECONDS
    if _quiet_for(cache, file_id) < patience:
        return True
    return bool(digest.phase and digest.runner and cache.is_open(file_id))


def _quiet_for(cache: SessionCache, file_id: str) -> float:
    return cache.clock() - cache.digest(file_id).updated_at.timestamp()
