"""Brings a JSON export, a spool file or a saved history reply into the spool. A bad file changes nothing."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

import msgspec

from thinktui.core.model import fields
from thinktui.core.model.entries import (
    DECODE_ERRORS,
    FORMAT_VERSION,
    MAX_LINE_BYTES,
    STEP_ARGUMENTS,
    Author,
    Receipt,
    SessionKey,
    Step,
    Unreadable,
    decode_line,
)
from thinktui.core.model.errors import InvalidArguments, ThinktuiError
from thinktui.core.model.identity import file_id_of
from thinktui.core.model.session import Session
from thinktui.core.model.text import map_strings, well_formed
from thinktui.core.model.tree import Tree
from thinktui.core.recording.arguments import Arguments
from thinktui.core.storage.spool import Spool
from thinktui.core.storage.writer import envelope
from thinktui.sharing import EXPORT_FORMAT

_IMPORTER = Author(client="import")


class BadFile(ThinktuiError):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")


class _Item(NamedTuple):
    line: int
    value: Any


def import_file(spool: Spool, data: bytes, project: str) -> tuple[str, Session]:
    """Returns the new session and its id. `project` is for a history reply, which names none."""
    session, lines = Session(), []
    for number, value in _records(_text(data), project):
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
        lines.append(line)
    if session.key is None:
        raise BadFile(1, "it was written by a newer release" if session.newer else "there are no thoughts in it")
    for reply in list(session.queued.values()):
        # It was meant for another agent at another time.
        head = envelope(session.next_seq, session.key, _IMPORTER, session.keep)
        receipt = Receipt(**head, reply=reply.seq, state="imported")
        session.fold(receipt)
        lines.append(msgspec.json.encode(receipt))
    with spool.locked():
        new_id = spool.sessions.free_id(file_id_of(session.key))
        spool.put(spool.sessions.path(new_id), lines)
    return new_id, session


def _text(data: bytes) -> str:
    encoding = json.detect_encoding(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise BadFile(line, "the text is neither UTF-8 nor UTF-16") from None


def _records(text: str, project: str) -> list[_Item]:
    values = list(_values(text, 0))
    match [item.value for item in values]:
        case [{"format": str(form), "version": version, "records": list()}] if form == EXPORT_FORMAT:
            if version != FORMAT_VERSION:
                raise BadFile(1, f"export version {version!r} is not one that this release reads")
            return _members(text, "records", values[0])
        case [{"thoughts": list()}]:
            return list(_steps(_members(text, "thoughts", values[0]), values[0].value, project))
        case [{"content": [{"text": str(inner)}, *_]} | {"result": {"content": [{"text": str(inner)}, *_]}}]:
            return _records(inner, project)
        case [first] if not isinstance(first, dict) or "v" not in first:
            raise BadFile(values[0].line, "this is not a JSON export, a spool file or a get_thinking_history reply")
    return values


def _values(text: str, position: int, closer: str = "") -> Iterator[_Item]:
    """JSON values that follow one another, each with its line: those of a file, or of an array up to `closer`."""
    decoder = json.JSONDecoder()
    line, counted = 1, 0
    while True:
        while position < len(text) and (text[position].isspace() or (closer and text[position] == ",")):
            position += 1
        if text[position : position + 1] in ("", closer):
            return
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = decoder.raw_decode(text, position)
            value = map_strings(value, well_formed)
        except json.JSONDecodeError as error:
            # A record that is cut short is only noticed on the line after it.
            is_line_record = text.startswith('{"kind"', position)
            raise BadFile(line if is_line_record else error.lineno, f"not valid JSON: {error.msg}") from None
        except DECODE_ERRORS:
            raise BadFile(line, "not valid JSON: it is nested too deeply, or holds a huge number") from None
        yield _Item(line, value)


def _members(text: str, key: str, document: _Item) -> list[_Item]:
    """The items of one of the document's arrays, with their own lines where those can be found."""
    wanted = document.value[key]
    with suppress(BadFile):
        if found := re.search(rf'"{key}"\s*:\s*\[', text):
            items = list(_values(text, found.end(), "]"))
            if [item.value for item in items] == wanted:
                return items
    return [_Item(document.line, value) for value in wanted]


def _steps(thoughts: list[_Item], reply: dict[str, Any], project: str) -> Iterator[_Item]:
    """Records for a history reply, which holds only the steps' arguments."""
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
        yield _Item(line, step)
