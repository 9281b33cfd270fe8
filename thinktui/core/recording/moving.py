"""Takes a conversation's record along when its agent first names a session, so that the list shows it once."""

import os
from contextlib import suppress

from msgspec.structs import replace

from thinktui.core.model.entries import Receipt, Record, Reply, SessionKey, Thought, Unreadable, decode_line
from thinktui.core.model.identity import file_id_of
from thinktui.core.storage import mail
from thinktui.core.storage.spool import Spool
from thinktui.core.storage.writer import Writer

# An agent is waiting, and so is every writer.
_MAX_BYTES = 4_000_000


def move_activity(spool: Spool, source_id: str, target: SessionKey, seconds: float) -> bool:
    """False if the source stays as it is: an agent may ask for its thoughts under the name that it gave them."""
    target_id = file_id_of(target)
    with Writer(spool).open(target_id, seconds) as session:
        records = _movable(spool, source_id)
        if not records:
            return False
        shape = session.shape
        session.append(*(_moved(record, target, shape.next_seq - 1, shape.keep) for record in records))
        os.unlink(spool.sessions.path(source_id))
        if shape.queued:
            mail.mark(spool, target_id)
        mail.unmark(spool, source_id)
        with suppress(FileNotFoundError):
            os.replace(spool.holds / source_id, spool.holds / target_id)
    return True


def _movable(spool: Spool, file_id: str) -> list[Record]:
    found = spool.sessions.stat_of(file_id)
    if found is None or found.size > _MAX_BYTES:
        return []
    records: list[Record] = []
    with open(spool.sessions.path(file_id), "rb") as file:
        for record in filter(None, map(decode_line, file)):
            if isinstance(record, Thought | Unreadable):
                return []
            records.append(record)
    return records


def _moved(record: Record, key: SessionKey, offset: int, keep: int) -> Record:
    record = replace(record, session=key, seq=record.seq + offset)
    if isinstance(record, Reply):
        return replace(record, answers=record.answers + offset, keep=keep)
    if isinstance(record, Receipt):
        return replace(record, reply=record.reply + offset, keep=keep)
    return record
