"""The user's side of talking back: queueing a reply, withdrawing it, and placing a hold."""

from thinktui.core.model.entries import Author, Entry, Note, Receipt, Reply, SessionKey, Step
from thinktui.core.model.errors import InvalidArguments, ThinktuiError
from thinktui.core.model.identity import file_id_of
from thinktui.core.model.session import SessionShape
from thinktui.core.model.text import well_formed
from thinktui.core.storage import holds
from thinktui.core.storage.reader import read_session
from thinktui.core.storage.spool import Spool
from thinktui.core.storage.writer import Writer, envelope

MAX_REPLY_CHARACTERS = 10_000
USER = Author(client="user")


def send_reply(spool: Spool, file_id: str, text: str, answers: Entry | None = None) -> Reply:
    """Queue a message about an entry, by default the latest step. It ends any hold."""
    text = well_formed(text).strip()
    if not 0 < len(text) <= MAX_REPLY_CHARACTERS:
        raise InvalidArguments(f"a reply takes 1 to {MAX_REPLY_CHARACTERS} characters; got {len(text)}")
    if answers is None:
        newest_first = list(read_session(spool.sessions.path(file_id)).agent_entries_newest_first())
        answers = max(newest_first, key=lambda entry: isinstance(entry, Step), default=None)
    if answers is None:
        raise ThinktuiError(f"session {file_id} has nothing to reply to")
    with Writer(spool).open(file_id) as session:
        shape = session.shape
        reply = Reply(
            **envelope(shape.next_seq, _reachable_key(file_id, shape), USER, shape.keep),
            thought=text,
            answers=answers.answers if isinstance(answers, Reply) else answers.seq,
            about=_describe(answers),
        )
        session.append(reply)
        holds.remove(spool, file_id)
    return reply


def withdraw(spool: Spool, file_id: str, seq: int | None = None) -> Reply:
    """Take back a queued message, by default the newest."""
    with Writer(spool).open(file_id) as session:
        shape = session.shape
        reply = shape.queued.get(seq or max(shape.queued, default=0))
        if reply is None:
            raise ThinktuiError(f"entry {seq} is not a queued reply" if seq else "no reply is queued")
        head = envelope(shape.next_seq, reply.session, USER, shape.keep)
        session.append(Receipt(**head, reply=reply.seq, state="withdrawn"))
    return reply


def hold(spool: Spool, file_id: str) -> None:
    _reachable_key(file_id, read_session(spool.sessions.path(file_id)))
    holds.place(spool, file_id)


def _reachable_key(file_id: str, shape: SessionShape) -> SessionKey:
    if shape.key is None:
        raise ThinktuiError(f"session {file_id} is gone")
    if file_id_of(shape.key) != file_id:
        raise ThinktuiError(f"session {file_id} is a copy that no agent writes to")
    return shape.key


def _describe(entry: Entry) -> str:
    # No agent text goes in here: it would reach the model inside the user's message.
    if isinstance(entry, Reply):
        return entry.about
    if isinstance(entry, Step):
        return f"step {entry.thought_number}"
    return "a think note" if isinstance(entry, Note) else "a refused call"
