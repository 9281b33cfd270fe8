"""Brings a JSON export, a spool file or a saved history reply into the spool. A bad file changes nothing."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count

import msgspec
from msgspec.structs import replace

from thinktui.core.model.entries import (
    ACTIVITY_VERSION,
    DECODE_ERRORS,
    MAX_LINE_BYTES,
    Receipt,
    SessionKey,
    Turn,
    Unreadable,
    decode_line,
)
from thinktui.core.model.glance import Glance
from thinktui.core.model.identity import file_id_of
from thinktui.core.model.session import Session
from thinktui.core.model.summary import summarise
from thinktui.core.storage.drafts import Draft
from thinktui.core.storage.spool import Spool
from thinktui.core.storage.writer import envelope
from thinktui.sharing.history_reply import IMPORTER, steps_of
from thinktui.sharing.json_export import EXPORT_FORMAT, EXPORT_VERSION
from thinktui.sharing.json_file import BadFile, Item, decoded, members, text_of, values


class _Export(msgspec.Struct):
    """A JSON export whose records are not decoded yet."""

    format: str
    version: int
    records: list[msgspec.Raw]


def import_file(spool: Spool, data: bytes, project: str) -> tuple[str, Session]:
    """Returns the new id, and the session less its text. `project` is for a history reply, which names none."""
    items = _as_we_wrote_it(data) or _records(text_of(data), project)
    session = Glance()
    with Draft(spool) as draft:
        draft.write(_checked(items, session))
        if session.key is None:
            raise BadFile(1, "it was written by a newer release" if session.newer else "there are no thoughts in it")
        draft.write(map(msgspec.json.encode, _endings(session, session.key)))
        return draft.add_session(file_id_of(session.key)), session


def _as_we_wrote_it(data: bytes) -> Iterator[Item] | None:
    """An untouched export or spool file may be huge, and can be read without a second copy of it."""
    with suppress(*DECODE_ERRORS):
        if data.startswith(b'{"kind"'):
            return decoded(msgspec.json.Decoder(msgspec.Raw).decode_lines(data), data)
        export = msgspec.json.decode(data, type=_Export)
        if (export.format, export.version) == (EXPORT_FORMAT, EXPORT_VERSION):
            return decoded(export.records, data)
    return None


def _records(text: str, project: str) -> Iterable[Item]:
    items = list(values(text))
    match [item.value for item in items]:
        case [{"format": str(form), "version": version, "records": list()}] if form == EXPORT_FORMAT:
            if version != EXPORT_VERSION:
                raise BadFile(1, f"export version {version!r} is not one that this release reads")
            return members(text, "records", items[0])
        case [{"thoughts": list()}]:
            return steps_of(members(text, "thoughts", items[0]), items[0].value, project)
        case [{"content": [{"text": str(inner)}, *_]} | {"result": {"content": [{"text": str(inner)}, *_]}}]:
            return _records(inner, project)
        case [first] if not isinstance(first, dict) or "v" not in first:
            raise BadFile(items[0].line, "this is not a JSON export, a spool file or a get_thinking_history reply")
    return items


def _checked(items: Iterable[Item], session: Glance) -> Iterator[bytes]:
    """The lines to store, each once the session has taken it in."""
    for number, value in items:
        line = msgspec.json.encode(value)
        record = decode_line(line) if len(line) < MAX_LINE_BYTES else Unreadable("the record is too long")
        assert record
        if isinstance(record, Unreadable):
            if not record.newer:
                raise BadFile(number, f"not a thinktui record: {record.problem}")
            session.fold(record)
        elif session.key not in (None, record.session):
            raise BadFile(number, "this record is from another session; import one session at a time")
        elif not session.fold(record):
            raise BadFile(number, f"seq {record.seq} is out of order")
        session.thin(leave=1)
        yield line


def _endings(session: Session, key: SessionKey) -> Iterator[Receipt | Turn]:
    """Records that end whatever was still going on. It belonged to another agent at another time."""
    seqs = count(session.next_seq)
    for reply in session.queued:
        yield Receipt(**envelope(next(seqs), key, IMPORTER, session.keep), reply=reply, state="imported")
    summary = summarise("", session, datetime.now(UTC))
    if session.turns.working or summary.status(time.time(), False, is_running=lambda _: False) == "live":
        # Dated so that the session's age stays as it was, and given room so that it pushes out no activity.
        head = envelope(next(seqs), key, IMPORTER, 1)
        head.update(v=ACTIVITY_VERSION, created_at=summary.updated_at)
        ending = Turn(**head, state="interrupted")
        yield replace(ending, keep=session.keep_for(ending) + 1)
