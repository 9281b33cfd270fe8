"""Learns what no hook tells: that the user has approved or denied a call, or pressed Esc, or that the turn has failed.

For a conversation in mid-turn it reads on in the transcript, as the next hook would, and asks the client how it stands.
"""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import msgspec

from thinktui import adapters
from thinktui.adapters.events import Adapter, Approved, Asked, Event, Glance, Marked, Origin
from thinktui.core.model.digest import ABANDONED_SECONDS, Digest
from thinktui.core.storage import presence
from thinktui.core.storage.digests import RememberingCache
from thinktui.core.storage.files import read_regular
from thinktui.core.storage.hook_spool import HookSpool
from thinktui.core.storage.spool import Spool
from thinktui.intake.conversation import FOLDER, Conversation, Memory
from thinktui.intake.recorder import Recorder

_HOOKS_LEAD_SECONDS = 0.7
"""A hook that is on its way knows more than the client's status does, and gets this long to come first."""


class Hooked(NamedTuple):
    """A conversation as its hooks last left it."""

    adapter: Adapter
    memory: Memory

    @property
    def pid(self) -> int | None:
        return presence.pid_of(self.memory.process or "")

    def glance(self, agent: str | None = None) -> Glance | None:
        """Raises OSError or ValueError if the client should be able to tell, and does not."""
        return self.adapter.glance(self.memory.transcript, self.memory.conversation, self.pid, agent)

    def conversation(self, spool: Spool) -> Conversation:
        origin = Origin(self.memory.conversation, self.memory.folder, transcript=self.memory.transcript)
        return Conversation(HookSpool(str(spool.root)), self.adapter, origin, None)


class Conversations:
    """Finds a session's conversation. A file is read again only when it has changed."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._read: dict[str, tuple[float, Hooked | None]] = {}

    def by_session(self, within: float = ABANDONED_SECONDS) -> dict[str, Hooked]:
        """Where two conversations write to one session, the one that was heard from last."""
        before, self._read = self._read, {}
        with suppress(OSError), os.scandir(self._spool.root / FOLDER) as files:
            for file in files:
                with suppress(OSError):
                    if time.time() - (changed := file.stat().st_mtime) < within:
                        known = before.get(file.name)
                        is_same = known and known[0] == changed and known[1]
                        self._read[file.name] = known if known and is_same else (changed, _hooked_in(file))
        in_order = (hooked for _, hooked in sorted(self._read.values(), key=lambda known: known[0]) if hooked)
        return {id: hooked for hooked in in_order for id in (hooked.memory.default_id, *hooked.memory.file_ids)}

    def check(self, digests: Iterable[Digest]) -> list[str]:
        """Returns the sessions that may have changed."""
        at_work = [digest for digest in digests if digest.is_unsettled(time.time())]
        hooked = self.by_session() if at_work else {}
        with_hooks = (digest for digest in at_work if digest.id in hooked)
        return [digest.id for digest in with_hooks if check(self._spool, hooked[digest.id], digest)]


def hooked_of(spool: Spool, file_id: str) -> Hooked | None:
    return Conversations(spool).by_session(float("inf")).get(file_id)


def checked_cache(spool: Spool) -> RememberingCache:
    """For a command that prints statuses."""
    cache = RememberingCache(spool)
    cache.refresh(Conversations(spool).check(map(cache.digest, cache.recent())))
    return cache


def check(spool: Spool, hooked: Hooked, digest: Digest) -> bool:
    """True if it may have stored something. Any failure leaves the session as the hooks left it."""
    memory = hooked.memory
    if memory.process and not presence.is_running(spool, memory.process):
        return False  # A later run of this conversation may have the hooks off.
    if digest.phase != "working" and not memory.is_in_turn:
        return False  # A hook has told of the end.
    news, has_grown = None, False
    with suppress(OSError, ValueError):
        if digest.phase == "working":
            news = _news(hooked.glance(digest.ask and digest.ask.agent), digest)
    with suppress(OSError, ValueError):
        has_grown = os.path.getsize(memory.transcript) > memory.places.get(memory.transcript, [0, 0])[1]
    if not (news or has_grown):
        return False
    with suppress(OSError), hooked.conversation(spool) as conversation:
        if conversation.is_locked and conversation.file_id == digest.id and conversation.spool.has_session(digest.id):
            recorder = Recorder(conversation)
            recorder.read_transcript(with_approvals=digest.ask is not None)
            # What the transcript tells now, or a hook has stored meanwhile, is not in the digest yet.
            if not recorder.store() and news and conversation.spool.last_seq(digest.id) <= digest.last_seq:
                recorder.add(news)
                recorder.store()
    return True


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


def _hooked_in(file: os.DirEntry[str]) -> Hooked | None:
    client, memory = file.name.rpartition("-")[0], Memory()
    try:
        known = msgspec.json.decode(read_regular(file.path), type=dict)
        adapter = adapters.named(client)
    except (msgspec.DecodeError, ValueError):
        return None
    usual = vars(memory)
    for name in known.keys() & usual.keys():
        if usual[name] is None or type(known[name]) is type(usual[name]):
            usual[name] = known[name]
    return Hooked(adapter, memory) if memory.conversation and memory.default_id else None
