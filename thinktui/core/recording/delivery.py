"""The agent's side of talking back: a call waits out a hold, then takes the queued replies.

Every way in goes through `listening`. It never sleeps, so each caller waits in its own manner:

    with listening(writer, stored, author) as listener:
        while listener.is_held():
            time.sleep(POLL_SECONDS)
        messages = listener.take_messages()
"""

import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from itertools import accumulate

from msgspec import Struct

from thinktui.core.model.entries import Author, Notice, Receipt, Reply, envelope
from thinktui.core.model.errors import SpoolError
from thinktui.core.model.results import Message
from thinktui.core.model.tree import OPEN_FOR, Tree
from thinktui.core.recording import offers
from thinktui.core.storage.holds import Wait
from thinktui.core.storage.reader import read_session
from thinktui.core.storage.spool import LOCK_SECONDS
from thinktui.core.storage.writer import Writer

POLL_SECONDS = 0.03
_HEADING_CHARACTERS = 120
_GAVE_UP = (
    "The client gave up on a held call after {seconds} s. Its model may have been told that the call failed. "
    "If that was the client's time-out, a hold needs a longer one."
)


class Stored(Struct, frozen=True):
    """Where a call was recorded, and whether the user has left a message there."""

    file_id: str
    has_mail: bool
    chain: int | None = None
    """If it was a step."""
    is_shared: bool = False
    """Several agents may be writing to the session, and nothing tells them apart but their chains."""


class Listener(Struct, frozen=True):
    """One recorded call, until it is answered."""

    writer: Writer
    stored: Stored
    author: Author
    wait: Wait | None

    @property
    def may_have_mail(self) -> bool:
        return self.wait is not None or self.stored.has_mail

    def is_held(self) -> bool:
        return self.wait is not None and self.wait.goes_on()

    def take_messages(self, *, may_go_unseen: bool = False) -> list[Message]:
        """Call it only if the answer will be sent: what it returns has left the queue."""
        if not self.may_have_mail:
            return []
        return deliver(self.writer, self.stored.file_id, self.author, by_call=self.stored, may_go_unseen=may_go_unseen)

    def note_giving_up(self) -> None:
        """The client has stopped waiting for a held call. Otherwise the hold would seem to have ended for no reason."""
        if self.wait is None:
            return
        words = _GAVE_UP.format(seconds=round(self.wait.seconds_so_far))
        with suppress(SpoolError):
            add_notice(self.writer, self.stored.file_id, self.author, words)


def add_notice(writer: Writer, file_id: str, author: Author, words: str) -> int:
    """Returns its seq, or 0 if there is no such session."""
    with writer.open(file_id) as session:
        shape = session.shape
        if shape.key is None:
            return 0
        head = envelope(shape.next_seq, shape.key, author, shape.keep)
        head["v"] = 4
        session.append(notice := Notice(**head, thought=words))
    return notice.seq


@contextmanager
def listening(writer: Writer, stored: Stored, author: Author) -> Iterator[Listener]:
    wait = Wait.begin(writer.spool, stored.file_id, author.server)
    with wait.ending() if wait else nullcontext():
        yield Listener(writer, stored, author, wait)


def deliver(
    writer: Writer,
    file_id: str,
    author: Author,
    *,
    everything: bool = False,
    seconds: float = LOCK_SECONDS,
    room: float = math.inf,
    working: Collection[str] | None = None,
    by_call: Stored | None = None,
    may_go_unseen: bool = False,
) -> list[Message]:
    """Take the messages that are queued for this agent, oldest first. If the spool fails they stay queued.

    Those after the first wait for the next call if they do not fit in `room` characters. A hook knows which
    sub-agents are `working`, in any session.
    """
    with suppress(SpoolError), writer.open(file_id, seconds) as session:
        shape, path = session.shape, writer.spool.sessions.path(file_id)
        offered = offers.on_offer(writer.spool, file_id)
        free = (reply for reply in shape.queued.values() if reply.id not in offered)
        replies = [reply for reply in free if reply.is_for(author.conversation)]
        if not everything:
            replies = [reply for reply in replies if _is_for(author.agent, reply, path, working)]
        if by_call:
            replies = [reply for reply in replies if not _is_about_anothers_chain(reply, by_call, shape.tree)]
        sizes = accumulate(len(reply.thought) + _HEADING_CHARACTERS for reply in replies)
        replies = replies[: max(1, sum(size <= room for size in sizes))]
        heads = (envelope(seq, reply.session, author, shape.keep) for seq, reply in enumerate(replies, shape.next_seq))
        receipts = [
            Receipt(**head, reply=reply.seq, state="delivered", is_unconfirmed=may_go_unseen)
            for head, reply in zip(heads, replies, strict=True)
        ]
        if receipts:
            session.append(*receipts)
        if not shape.queued:
            writer.spool.unmark_mail(file_id)
        return [Message(text=reply.thought, answers=reply.about) for reply in replies]
    return []


def _is_about_anothers_chain(reply: Reply, call: Stored, tree: Tree) -> bool:
    """Agents that share a session are told apart by their chains, for as long as those are open."""
    about = next((tree.chains[node.chain] for node in tree.nodes if node.seq == reply.answers), None)
    if about is None or about.id == call.chain or not about.open or datetime.now(UTC) - about.written_at > OPEN_FOR:
        return False
    # One agent may simply have left a chain unfinished. It is another's if it went on after this one began.
    return call.is_shared or (call.chain is not None and about.nodes[-1].seq > call.chain)


def _is_for(agent: str | None, reply: Reply, path: str, working: Collection[str] | None) -> bool:
    if reply.to == agent or agent:
        return reply.to == agent
    # The main agent takes over what was meant for a sub-agent that has ended.
    return reply.to not in (read_session(path).activity.working if working is None else working)
