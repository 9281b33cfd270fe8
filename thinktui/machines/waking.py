"""Queues a reply, and has a client that is idle start a turn with it. It would make no call to take the reply with."""

import time
from contextlib import suppress

from thinktui.core.model.checksum import checksum
from thinktui.core.model.entries import Author, Entry, Prompt, TurnMark
from thinktui.core.model.errors import SpoolError
from thinktui.core.model.session import Session
from thinktui.core.recording import offers, talkback
from thinktui.core.storage.spool import Spool
from thinktui.core.storage.writer import Writer
from thinktui.intake.between_hooks import check
from thinktui.intake.hooked import Hooked, hooked_of
from thinktui.machines.cache import SessionCache
from thinktui.machines.contract import Sent

_PLUGINS_DELAY_SECONDS = 3


def send(spool: Spool, file_id: str, text: str, about: Entry | None = None) -> Sent:
    cache, hooked = SessionCache(spool), hooked_of(spool, file_id)
    if hooked and check(spool, hooked, cache.digest(file_id)):
        cache.refresh([file_id])
    ended_at = cache.digest(file_id).updated_at.timestamp()
    talkback.send_reply(spool, file_id, text, about)
    standing = cache.standing(file_id)
    if standing.status not in ("done", "gone"):
        return "queued"
    if not (hooked and standing.is_open) or hooked.memory.is_headless:
        return "stranded"
    if hooked.client.live.can_be_woken:
        with suppress(SpoolError):
            return "waking" if _wake(spool, file_id, hooked, cache.session(file_id)) else "idle"
    return "waking" if _has_a_plugin(spool, hooked, ended_at) else "idle"


def _has_a_plugin(spool: Spool, hooked: Hooked, ended_at: float) -> bool:
    """A plugin first makes itself known a moment after a turn has ended."""
    memory = hooked.memory
    while memory.answers and not memory.watches_mail and 0 < time.time() - ended_at < _PLUGINS_DELAY_SECONDS:
        time.sleep(0.05)
        memory = (hooked_of(spool, memory.default_id) or hooked).memory
    return memory.watches_mail


def _wake(spool: Spool, file_id: str, hooked: Hooked, session: Session) -> bool:
    """Only one that is known to be running: otherwise the message would wait unseen."""
    memory = hooked.memory
    client = Author(hooked.client.name, conversation=checksum(memory.conversation), process=memory.process)
    if not (hooked.pid and (prompt := offers.make(Writer(spool), file_id, client))):
        return False
    try:
        hooked.client.live.wake(hooked.running, prompt, was_interrupted=_was_interrupted(session))
    except (OSError, ValueError):
        offers.take_back(spool, file_id)
        return False
    return True


def _was_interrupted(session: Session) -> bool:
    for line in reversed(list(session.lines())):
        if isinstance(line, Prompt):
            break
        if isinstance(line, TurnMark) and line.state == "interrupted":
            return True
    return False
