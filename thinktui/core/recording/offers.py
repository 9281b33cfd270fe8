"""A reply that is to start a turn. It stays queued until the hook of that turn's prompt proves that it arrived.

Meanwhile it is on offer to one client, and no other way delivers it. The session's file under `mail/` says so.
"""

from contextlib import suppress

import msgspec

from thinktui.core.files import read_regular
from thinktui.core.model.entries import DECODE_ERRORS, Author, Receipt, Reply, Said, envelope
from thinktui.core.model.kinds import KINDS
from thinktui.core.model.results import Message
from thinktui.core.storage.presence import is_running
from thinktui.core.storage.spool import Spool
from thinktui.core.storage.writer import Writer


class _Offer(msgspec.Struct):
    replies: list[str] = []
    """Their ids."""
    process: str = ""


def make(writer: Writer, file_id: str, client: Author) -> str:
    """The prompt that holds the queued replies. Empty if there are none, or if an earlier offer is still open."""
    with writer.open(file_id) as session:
        queued, taken = list(session.shape.queued.values()), on_offer(writer.spool, file_id)
        replies = [reply for reply in queued if reply.is_for(client.conversation)]
        if not queued:
            writer.spool.unmark_mail(file_id)
        if not replies or any(reply.id in taken for reply in queued):
            return ""
        writer.spool.overwrite(
            writer.spool.mail / file_id,
            msgspec.json.encode(_Offer([reply.id for reply in replies], client.process or "")),
        )
    return "\n\n".join(map(_as_a_prompt, replies))


def take_back(spool: Spool, file_id: str) -> None:
    """The client has refused it, so the replies wait for the next call or prompt."""
    with spool.locked():
        if _read(spool, file_id).replies:
            spool.overwrite(spool.mail / file_id, msgspec.json.encode(_Offer()))


def confirm(writer: Writer, file_id: str, client: Author, prompt: str) -> None:
    if not (offered := _read(writer.spool, file_id).replies):
        return
    with writer.open(file_id) as session:
        shape = session.shape
        for reply in list(shape.queued.values()):
            if reply.id in offered and _squeezed(reply.thought) in _squeezed(prompt):
                head = envelope(shape.next_seq, reply.session, client, shape.keep)
                session.append(Receipt(**head, reply=reply.seq, state="delivered"))


def on_offer(spool: Spool, file_id: str) -> list[str]:
    """The ids of the replies that a running client has been handed."""
    offer = _read(spool, file_id)
    return offer.replies if offer.process and is_running(spool, offer.process) else []


def _as_a_prompt(reply: Reply) -> str:
    """An answer to the agent's last words needs no heading, unless a client would take it for a command or a tag."""
    if reply.about == KINDS[Said].about and not reply.thought.startswith(("/", "!", "<")):
        return reply.thought
    return Message(reply.thought, reply.about).as_told()


def _squeezed(words: str) -> str:
    return "".join(words.split())


def _read(spool: Spool, file_id: str) -> _Offer:
    with suppress(OSError, *DECODE_ERRORS):
        return msgspec.json.decode(read_regular(spool.mail / file_id), type=_Offer)
    return _Offer()
