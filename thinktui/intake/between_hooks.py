"""Learns what no hook tells: that the user has approved or denied a call, or pressed Esc, or that the turn has failed.

For a conversation in mid-turn it reads on in the transcript, as the next hook would, and asks the client how it stands.
"""

import time
from contextlib import suppress

from thinktui.clients.contract import Glance
from thinktui.clients.events import Approved, Asked, Event, Marked
from thinktui.core.model.digest import Digest
from thinktui.core.storage import presence
from thinktui.core.storage.hook_spool import HookSpool
from thinktui.core.storage.spool import Spool
from thinktui.intake.bookmark import Bookmark
from thinktui.intake.hooked import Hooked
from thinktui.intake.reader import read_for_a_hook
from thinktui.intake.recorder import Recorder
from thinktui.intake.sifting import Scope

_HOOKS_LEAD_SECONDS = 0.7
"""A hook that is on its way knows more than the client's status does, and gets this long to come first."""


def check(spool: Spool, hooked: Hooked, digest: Digest) -> bool:
    """True if it may have stored something. Any failure leaves the session as the hooks left it."""
    memory = hooked.memory
    if memory.process and not presence.is_running(spool, memory.process):
        return False  # A later run of this conversation may have the hooks off.
    if digest.phase != "working" and not memory.is_in_turn:
        return False  # A hook has told of the end.
    news = None
    with suppress(OSError, ValueError):
        if digest.phase == "working":
            news = _news(hooked.glance(digest.ask and digest.ask.agent), digest)
    if not (news or _has_grown(spool, hooked)):
        return False
    with suppress(OSError), hooked.conversation(spool) as conversation:
        if conversation.is_locked and conversation.file_id == digest.id and conversation.spool.has_session(digest.id):
            recorder = Recorder(conversation)
            read_for_a_hook(recorder, Scope(has_approvals=digest.ask is not None))
            # What the transcript tells now, or a hook has stored meanwhile, is not in the digest yet.
            if not recorder.store() and news and conversation.spool.last_seq(digest.id) <= digest.last_seq:
                recorder.add(news)
                recorder.store()
    return True


def _has_grown(spool: Spool, hooked: Hooked) -> bool:
    source = hooked.client.transcripts.source_of(hooked.origin)
    if source is None or source.stamp is None:
        return False
    bookmark = Bookmark.load(HookSpool(str(spool.root)), hooked.client.name, source)
    return bookmark is None or bookmark.stamp != source.stamp


def _news(glance: Glance | None, digest: Digest) -> Event | None:
    heard_at = digest.updated_at.timestamp()
    if glance is None or time.time() - heard_at < _HOOKS_LEAD_SECONDS:
        return None
    is_fresh = glance.at > heard_at
    if glance.state == "working" and digest.ask and is_fresh:
        return Approved()
    if glance.state == "asking" and not digest.ask and is_fresh:
        return Asked(None)
    if glance.state == "idle" and digest.is_in_turn and is_fresh:
        return Marked("ended")
    return None
