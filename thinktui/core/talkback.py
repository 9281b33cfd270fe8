"""Replies from the user to an agent: queued, then delivered or withdrawn. Also the user's side of a hold."""

from contextlib import suppress

from thinktui.core import holds
from thinktui.core.entries import Author, Entry, Note, Receipt, Reply, SessionKey, Step
from thinktui.core.errors import InvalidArguments, SpoolError, ThinktuiError
from thinktui.core.identity import session_id as id_of
from thinktui.core.reader import read_session
from thinktui.core.results import Message
from thinktui.core.session import Outline
from thinktui.core.spool import Spool
from thinktui.core.text import well_formed
from thinktui.core.writer import Writer, envelope

MAX_REPLY_CHARACTERS = 10_000
USER = Author(client="user")


def send_reply(spool: Spool, session_id: str, text: str, answers: Entry | None = None) -> Reply:
    """Queue a message about an entry, by default the latest step. It ends any hold."""
    text = well_formed(text).strip()
    if not 0 < len(text) <= MAX_REPLY_CHARACTERS:
        raise InvalidArguments(f"a reply takes 1 to {MAX_REPLY_CHARACTERS} characters; got {len(text)}")
    if answers is None:
        newest_first = list(read_session(spool.sessions.path(session_id)).agent_entries_newest_first())
        answers = max(newest_first, key=lambda entry: isinstance(entry, Step), default=None)
    if answers is None:
        raise ThinktuiError(f"session {session_id} has nothing to reply to")
    with Writer(spool).open(session_id) as session:
        outline = session.outline
        reply = Reply(
            **envelope(outline.next_seq, _reachable_key(session_id, outline), USER, outline.keep),
            thought=text,
            answers=answers.answers if isinstance(answers, Reply) else answers.seq,
            about=_describe(answers),
        )
        session.append(reply)
        holds.remove(spool, session_id)
    return reply


def withdraw(spool: Spool, session_id: str, seq: int | None = None) -> Reply:
    """Take back a queued message, by default the newest."""
    with Writer(spool).open(session_id) as session:
        outline = session.outline
        reply = outline.queued.get(seq or max(outline.queued, default=0))
        if reply is None:
            raise ThinktuiError(f"entry {seq} is not a queued reply" if seq else "no reply is queued")
        head = envelope(outline.next_seq, reply.session, USER, outline.keep)
        session.append(Receipt(**head, reply=reply.seq, state="withdrawn"))
    return reply


def hold(spool: Spool, session_id: str) -> None:
    _reachable_key(session_id, read_session(spool.sessions.path(session_id)))
    holds.place(spool, session_id)


def deliver(writer: Writer, session_id: str, author: Author) -> list[Message]:
    """Take every queued message, oldest first. If the spool fails they stay queued."""
    with suppress(SpoolError), writer.open(session_id) as session:
        outline = session.outline
        replies = list(outline.queued.values())
        if replies:
            session.append(
                *(
                    Receipt(**envelope(seq, reply.session, author, outline.keep), reply=reply.seq, state="delivered")
                    for seq, reply in enumerate(replies, outline.next_seq)
                )
            )
        return [Message(text=reply.thought, answers=reply.about) for reply in replies]
    return []


def _reachable_key(session_id: str, outline: Outline) -> SessionKey:
    if outline.key is None:
        raise ThinktuiError(f"session {session_id} is gone")
    if id_of(outline.key) != session_id:
        raise ThinktuiError(f"session {session_id} is a copy that no agent writes to")
    return outline.key


def _describe(entry: Entry) -> str:
    # No agent text goes in here: it would reach the model inside the user's message.
    if isinstance(entry, Reply):
        return entry.about
    if isinstance(entry, Step):
        return f"step {entry.thought_number}"
    return "a think note" if isinstance(entry, Note) else "a refused call"
