"""Brings a JSON export, a spool file or a history reply into the spool. A bad file changes nothing."""

import codecs
import json
import os
import re
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from itertools import chain, count
from typing import IO, Any

import msgspec
from msgspec.structs import replace

from thinktui import clients
from thinktui.core.model import fields
from thinktui.core.model.digest import digest_of
from thinktui.core.model.entries import (
    ACTIVITY_VERSION,
    DECODE_ERRORS,
    MAX_LINE_BYTES,
    STEP_ARGUMENTS,
    Author,
    Receipt,
    SessionKey,
    Step,
    TurnMark,
    Unreadable,
    decode_line,
    envelope,
)
from thinktui.core.model.errors import InvalidArguments, ThinktuiError
from thinktui.core.model.identity import file_id_of
from thinktui.core.model.session import Session
from thinktui.core.model.standing import Surroundings, standing_of
from thinktui.core.model.tree import Tree
from thinktui.core.recording.arguments import Arguments
from thinktui.machines.local import LocalMachine
from thinktui.sharing.export import EXPORT_FORMAT, EXPORT_VERSION
from thinktui.sharing.json_file import BadFile, Item, decoded, members, text_of, values

_IMPORTER = Author(client="import")
_JUDGED_BYTES = 1 << 20
"""A file of this size or more is judged by its start, before all of it is decoded."""
_STARTS_LIKE_OURS = re.compile(
    rb'\s*\{.*?"(?:thinktui-export"|seq"\s*:\s*\d+\s*,\s*"(?:created_at|session)"|thoughts\\?"\s*:)', re.DOTALL
)


def _not_ours() -> str:
    ours = "a JSON export, a spool file or a get_thinking_history reply"
    return f"this is not {ours}, nor a transcript of {clients.titles_with_history('or')}"


def _steps_of(thoughts: list[Item], reply: dict[str, Any], project: str) -> Iterator[Item]:
    """Records for a saved `get_thinking_history` reply, which holds only the steps' arguments."""
    tree = Tree()
    keep = max(fields.DEFAULT_HISTORY_SIZE, len(thoughts))
    for seq, (line, thought) in enumerate(thoughts, 1):
        try:
            if not isinstance(thought, dict):
                raise InvalidArguments("each of the thoughts must be an object")
            name = Arguments({"session_id": reply.get("session_id")}, fields.HISTORY).session_name
            when = thought.pop("created_at", None)
            created_at = datetime.fromisoformat(str(when)) if when else datetime.now(UTC)
            arguments = Arguments(thought, fields.STEP)
            sent = {field: value for field, value in arguments.values.items() if field in STEP_ARGUMENTS}
            sent |= tree.missing_counters(sent)
            key = SessionKey(name, project, "import" if name == fields.DEFAULT_SESSION else None)
            created_at = created_at if created_at.tzinfo else created_at.replace(tzinfo=UTC)
            head: dict[str, Any] = envelope(seq, key, _IMPORTER, keep) | {"created_at": created_at}
            chain, parent, revises = tree.place(sent, seq, created_at)
            step = Step(**head, chain=chain, parent=parent, revises=revises, **sent, extra=arguments.set_aside or None)
        except ValueError as error:
            raise BadFile(line, str(error)) from None
        tree.add(step)
        yield Item(line, step)


class _Export(msgspec.Struct):
    """A JSON export whose records are not decoded yet."""

    format: str
    version: int
    records: list[msgspec.Raw]


@contextmanager
def copy_in_utf8(given: IO[bytes]) -> Iterator[str]:
    """The path of a copy on disk, since a transcript may be too large to hold and stdin can be read only once."""
    start = given.read(4)
    decoder = codecs.getincrementaldecoder(json.detect_encoding(start))("surrogateescape")
    with tempfile.TemporaryDirectory(prefix="thinktui-") as folder:
        with open(path := os.path.join(folder, "copy"), "wb") as copy:
            try:
                for chunk in chain([start], iter(partial(given.read, 1 << 20), b"")):
                    copy.write(decoder.decode(chunk).encode(errors="surrogateescape"))
            except UnicodeError:
                raise ThinktuiError(f"{given.name}: the text is neither UTF-8 nor UTF-16") from None
        yield path


def import_file(machine: LocalMachine, opened: IO[bytes], project: str) -> tuple[str, Session]:
    """Returns the new id, and the session. `project` is for a history reply, which names none."""
    start = opened.read(_JUDGED_BYTES)
    if len(start) == _JUDGED_BYTES and not _STARTS_LIKE_OURS.match(start):
        raise BadFile(1, _not_ours())
    opened.seek(0)
    data = opened.read()
    items = _as_we_wrote_it(data) or _records(text_of(data), project)
    session = Session()
    with machine.new_session() as new:
        new.write(_checked(items, session))
        if session.key is None:
            raise BadFile(1, "it was written by a newer release" if session.newer else "there are no thoughts in it")
        new.write(map(msgspec.json.encode, _endings(session, session.key)))
        return new.add_session(file_id_of(session.key)), session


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
            return _steps_of(members(text, "thoughts", items[0]), items[0].value, project)
        case [{"content": [{"text": str(inner)}, *_]} | {"result": {"content": [{"text": str(inner)}, *_]}}]:
            return _records(inner, project)
        case [first] if not isinstance(first, dict) or "v" not in first:
            raise BadFile(items[0].line, _not_ours())
    return items


def _checked(items: Iterable[Item], session: Session) -> Iterator[bytes]:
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
        yield line


def _endings(session: Session, key: SessionKey) -> Iterator[Receipt | TurnMark]:
    """Records that end whatever was still going on. It belonged to another agent at another time."""
    seqs = count(session.next_seq)
    for reply in session.queued:
        yield Receipt(**envelope(next(seqs), key, _IMPORTER, session.keep), reply=reply, state="imported")
    digest = digest_of("", session, datetime.now(UTC))
    if session.activity.working or standing_of(digest, Surroundings(time.time())).status == "live":
        # Dated so that the session's age stays as it was, and given room so that it pushes out no activity.
        for state in ("interrupted", "closed"):
            head = envelope(next(seqs), key, _IMPORTER, 1)
            head.update(v=ACTIVITY_VERSION, created_at=digest.updated_at, state=state)
            yield replace(ending := TurnMark(**head), keep=session.keep_for(ending) + 2)
