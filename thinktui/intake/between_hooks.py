"""Learns what no hook tells: that the user has approved or denied a call, or pressed Esc, or that the turn has failed.

For a conversation in mid-turn it reads on in the transcript, as the next hook would, and asks the client how it stands.
"""

import time
from contextlib import suppress

from thinktui.clients.contract import Glance
from thinktui.clients.events import Approved, Asked, Event, Marked
from thinktui.core.model.activity import A_QUESTION
from thinktui.core.model.digest import Digest
from thinktui.core.model.entries import Author
from thinktui.core.model.errors import SpoolError
from thinktui.core.model.standing import QUIET_SECONDS
from thinktui.core.recording.delivery import add_notice
from thinktui.core.storage import presence
from thinktui.core.storage.hook_spool import HookSpool
from thinktui.core.storage.spool import Spool
from thinktui.core.storage.writer import Writer
from thinktui.intake.bookmark import Bookmark
from thinktui.intake.hooked import Hooked
from thinktui.intake.reader import read_for_a_hook
from thinktui.intake.recorder import Recorder
from thinktui.intake.sifting import Scope
from thinktui.intake.tree.asking import ask_for_a_look, note_a_look

_FRESH_SECONDS = 60
"""After an end that is noticed later, the tree may no longer be as the turn left it."""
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
            if time.time() - recorder.turn_ended_at < _FRESH_SECONDS:
                ask_for_a_look(conversation, "end")
    return True


def close_if_no_window_has_it(spool: Spool, hooked: Hooked, digest: Digest) -> bool:
    if hooked.memory.is_headless or not hooked.client.live.has_lost_its_window(hooked.running, hooked.memory.folder):
        return False
    with suppress(OSError, SpoolError), hooked.conversation(spool) as conversation:
        if conversation.is_locked and conversation.spool.last_seq(digest.id) <= digest.last_seq:
            recorder = Recorder(conversation)
            recorder.add(Marked("closed"))
            recorder.store()
            add_notice(
                Writer(spool), digest.id, Author(hooked.client.name), "No window has this conversation any more."
            )
    return True


def look_now(spool: Spool, hooked: Hooked, digest: Digest) -> None:
    """For someone who is about to read the changes: a look at a turn that goes on, or the one that a hook asked for."""
    from thinktui.intake.tree.looking import SECONDS, look

    memory = hooked.memory
    if memory.process:
        is_there = presence.is_running(spool, memory.process)
    else:
        is_there = time.time() - digest.updated_at.timestamp() < QUIET_SECONDS
    is_pending = time.time() - memory.look_asked_at < SECONDS
    with suppress(OSError):
        if is_pending:
            look(HookSpool(str(spool.root)), hooked.client, memory.conversation)
        if digest.phase != "working" or not is_there:
            return
        with hooked.conversation(spool) as conversation:
            is_noted = note_a_look(conversation, "glance")
        if is_noted:
            look(conversation.spool, hooked.client, memory.conversation)


def _has_grown(spool: Spool, hooked: Hooked) -> bool:
    source = hooked.client.transcripts.source_of(hooked.origin)
    if source is None or source.stamp is None or source.is_for_sync_only:
        return False
    bookmark = Bookmark.load(HookSpool(str(spool.root)), hooked.client.name, source)
    return bookmark is None or bookmark.stamp != source.stamp


def _news(glance: Glance | None, digest: Digest) -> Event | None:
    heard_at = digest.updated_at.timestamp()
    if glance is None or time.time() - heard_at < _HOOKS_LEAD_SECONDS:
        return None
    is_fresh = glance.at > heard_at
    is_waiting = digest.ask is not None and not digest.ask.does_not_wait
    if glance.state == "failed" and digest.is_in_turn and is_fresh:
        return Marked("ended", error="the client reports an error")
    if glance.state == "working" and is_waiting and is_fresh:
        return Approved()
    if glance.state == "asking" and not digest.ask and is_fresh:
        return Asked(None)
    if glance.state == "questioning" and not digest.ask and is_fresh:
        return Asked(None, A_QUESTION)
    if glance.state == "idle" and digest.is_in_turn and is_fresh:
        return Marked("ended")
    return None
