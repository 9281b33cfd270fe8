"""The user's side of talking back: queueing a reply, withdrawing it, placing a hold, and naming a session."""

import os
import re
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from thinktui.core.model.entries import (
    Action,
    Author,
    Entry,
    Receipt,
    Reply,
    SessionKey,
    Step,
    envelope,
)
from thinktui.core.model.errors import InvalidArguments, SpoolError, ThinktuiError
from thinktui.core.model.identity import file_id_of
from thinktui.core.model.kinds import kind
from thinktui.core.model.replies import MAX_REPLY_CHARACTERS, check_reachable, usual_subject
from thinktui.core.model.session import Session, SessionShape
from thinktui.core.model.text import one_line, well_formed
from thinktui.core.recording import offers
from thinktui.core.storage import holds
from thinktui.core.storage.hook_spool import HookSpool
from thinktui.core.storage.reader import read_session
from thinktui.core.storage.spool import LOCK_SECONDS, Spool
from thinktui.core.storage.trash import Trashed
from thinktui.core.storage.writer import Writer

_LONGEST_FOR_A_HOOK = 9000
USER = Author(client="user")


def send_reply(spool: Spool, file_id: str, text: str, answers: Entry | None = None) -> Reply:
    """Queue a message about an entry, by default the held call or the turn's latest step. It ends any hold."""
    text, found = checked_text(text), read_session(spool.sessions.path(file_id))
    check_reachable(found)
    waiting = holds.current(spool, file_id)
    answers = answers or usual_subject(found, waiting.call if waiting else None)
    if answers is None:
        raise ThinktuiError(f"session {file_id} has nothing to reply to")
    with Writer(spool).open(file_id) as session:
        shape = session.shape
        head = envelope(shape.next_seq, _reachable_key(file_id, shape), USER, shape.keep)
        if isinstance(answers, Reply):
            seq, agent, conversation = answers.answers, answers.to, answers.conversation
        else:
            seq, agent, conversation = answers.seq, answers.by.agent, _addressee(found, answers)
        reply = Reply(**head, thought=text, answers=seq, about=_describe(answers), to=agent, conversation=conversation)
        parts = _in_parts(reply) if found.activity.is_reported else [reply]
        spool.mark_mail(file_id)
        session.append(*parts)
        holds.remove(spool, file_id)
    return reply


def _in_parts(reply: Reply) -> list[Reply]:
    """A client cuts a hook's answer short, so a long reply goes as two, one with each call."""
    words = reply.thought
    if len(words) <= _LONGEST_FOR_A_HOOK:
        return [reply]
    half = len(words) // 2
    cut = max(words.rfind("\n", half, _LONGEST_FOR_A_HOOK), 0) or max(words.rfind(" ", half, _LONGEST_FOR_A_HOOK), half)
    return [
        replace(reply, thought=words[:cut], about=f"{reply.about} (part 1 of 2)"),
        replace(
            reply, thought=words[cut:], about=f"{reply.about} (part 2 of 2)", id=os.urandom(8).hex(), seq=reply.seq + 1
        ),
    ]


def _addressee(session: Session, entry: Entry) -> str | None:
    """Once its conversation has closed, a reply is for whichever takes the session up."""
    return entry.by.conversation if entry.by.conversation in session.activity.open_conversations else None


def requeue(spool: Spool, item: Trashed) -> None:
    """An agent has cleared its own session. The replies that it has not had yet stay in the queue."""
    cleared = read_session(spool.trash.path(item.id))
    if not (queued := list(cleared.queued.values())):
        return
    with Writer(spool).open(item.file_id) as session:
        shape = session.shape
        spool.mark_mail(item.file_id)
        session.append(
            *(
                replace(reply, id=os.urandom(8).hex(), seq=seq, answers=seq)
                for seq, reply in enumerate(queued, shape.next_seq)
            )
        )
        # So that an undo does not bring them back to be sent twice.
        heads = (envelope(seq, reply.session, USER, cleared.keep) for seq, reply in enumerate(queued, cleared.next_seq))
        with (
            suppress(FileNotFoundError),
            open(os.open(spool.trash.path(item.id), os.O_WRONLY | os.O_APPEND), "ab") as file,
        ):
            for head, reply in zip(heads, queued, strict=True):
                file.write(b"\n" + msgspec.json.encode(Receipt(**head, reply=reply.seq, state="withdrawn")) + b"\n")


def checked_text(text: str) -> str:
    text = well_formed(text).strip()
    if not 0 < len(text) <= MAX_REPLY_CHARACTERS:
        raise InvalidArguments(f"a reply takes 1 to {MAX_REPLY_CHARACTERS} characters; got {len(text)}")
    return text


def withdraw(spool: Spool, file_id: str, seq: int | None = None) -> Reply:
    """Take back a queued message, by default the newest."""
    with Writer(spool).open(file_id) as session:
        shape = session.shape
        reply = shape.queued.get(seq or max(shape.queued, default=0))
        if reply is None:
            raise ThinktuiError(f"entry {seq} is not a queued reply" if seq else "no reply is queued")
        if reply.id in offers.on_offer(spool, file_id):
            raise ThinktuiError("the client has this reply already, and is about to start a turn with it")
        head = envelope(shape.next_seq, reply.session, USER, shape.keep)
        session.append(Receipt(**head, reply=reply.seq, state="withdrawn"))
    return reply


def hold(spool: Spool, file_id: str) -> None:
    check_reachable(found := read_session(spool.sessions.path(file_id)))
    _reachable_key(file_id, found)
    holds.place(spool, file_id)


def rename(spool: Spool, file_id: str, title: str) -> None:
    """An empty title brings back the usual one. The session keeps its place in the list."""
    if (key := read_session(spool.sessions.path(file_id)).key) is None:
        raise ThinktuiError(f"session {file_id} is gone")
    line = {
        "kind": "title",
        "v": 3,
        "by": {"client": USER.client},
        "title": one_line(title, 200),
        "given_by": "monitor",
    }
    try:
        HookSpool(str(spool.root), LOCK_SECONDS).append(file_id, msgspec.to_builtins(key), [line], dated=1)
    except OSError as error:
        raise SpoolError(f"the name could not be stored: {error.strerror or error}") from error


def _reachable_key(file_id: str, shape: SessionShape) -> SessionKey:
    if shape.key is None:
        raise ThinktuiError(f"session {file_id} is gone")
    if file_id_of(shape.key) != file_id:
        raise ThinktuiError(f"session {file_id} is a copy that no agent writes to")
    return shape.key


def _describe(entry: Entry) -> str:
    match entry:
        case Reply():
            return entry.about
        case Step():
            branch = f" of branch {_label(entry.branch)}" if entry.branch else ""
            return f"step {entry.thought_number}{branch}"
        case Action():
            return f"your {_label(entry.tool_name)} call"
    return kind(entry).about


def _label(name: str) -> str:
    """An agent's name for something, as one short word: it reaches the model inside the user's message."""
    return re.sub(r"[^\w.-]+", "-", name[:40]).strip("-") or "(unnamed)"
