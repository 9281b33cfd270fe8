"""Thoughts that another server answered, which only a hook or a transcript tells of, as steps and notes."""

import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from thinktui.clients.payloads import masked_and_cut, text
from thinktui.core.files import read_regular
from thinktui.core.model import fields
from thinktui.core.model.entries import Author, SessionKey, Thought, decode_line, envelope
from thinktui.core.model.errors import InvalidArguments, SpoolError
from thinktui.core.model.masking import mask_json
from thinktui.core.model.text import map_strings, well_formed
from thinktui.core.recording.arguments import Arguments
from thinktui.core.recording.steps import new_note, new_refusal, new_step, read_unnumbered, with_counters
from thinktui.core.storage.reader import read_session
from thinktui.core.storage.spool import FileStat, Spool
from thinktui.core.storage.writer import Writer
from thinktui.intake.line_types import Line

_KEPT_CHARACTERS = fields.MAX_STEP_CHARACTERS - 100
_UNIQUE_FROM = 20
"""A shorter id of a call may be a counter, which other conversations use too."""
_SLACK_SECONDS = 3600
_ANSWER_SECONDS = 5
_ACCEPTED = {"think": fields.NOTE, "sequential_thinking": fields.STEP | fields.UNNUMBERED}


class _Stored(NamedTuple):
    """The thoughts in one session."""

    call_ids: set[str | None]
    without_ids: list[tuple[str | None, float]]
    """The tool and the time of each whose client gave our server no id."""
    has_our_servers: bool


class StoredThoughts:
    """Tells whether a thought is in the spool already. A file is read again only when it has changed."""

    def __init__(self, root: str) -> None:
        self._spool = Spool(root)
        self._read: dict[str, tuple[FileStat | None, _Stored]] = {}

    def has_our_servers(self, file_ids: Iterable[str]) -> bool:
        return any(self._in(file_id).has_our_servers for file_id in file_ids)

    def new_among(self, dated: list[tuple[Line, float]], file_ids: Iterable[str]) -> list[Line]:
        """`file_ids` are the conversation's own sessions. One that it was resumed from may be any written since."""
        own = [self._in(file_id) for file_id in file_ids]
        own_ids = {call_id for stored in own for call_id in stored.call_ids}
        without_ids = [call for stored in own for call in stored.without_ids]
        lines = []
        for line, at in dated:
            if _call_id(line) not in own_ids and not _take_one(without_ids, line.get("tool"), at):
                lines.append(line)
        if not any(len(_call_id(line)) >= _UNIQUE_FROM for line in lines):
            return lines
        since = min(at for _, at in dated)
        recent = (id for id, stat in self._spool.sessions.stats().items() if stat.modified > since - _SLACK_SECONDS)
        call_ids = (id for file_id in recent for id in self._in(file_id).call_ids)
        elsewhere = {id for id in filter(None, call_ids) if len(id) >= _UNIQUE_FROM}
        return [line for line in lines if _call_id(line) not in elsewhere]

    def _in(self, file_id: str) -> _Stored:
        stat = self._spool.sessions.stat_of(file_id)
        if file_id not in self._read or self._read[file_id][0] != stat:
            self._read[file_id] = stat, _thoughts_in(self._spool.sessions.path(file_id))
        return self._read[file_id][1]


class ThoughtWriter:
    """It raises OSError, as the spool of the hooks does."""

    def __init__(self, root: str, lock_seconds: float) -> None:
        self._writer, self._lock_seconds = Writer(Spool(root)), lock_seconds

    def store(self, file_id: str, key: dict[str, str], line: Line, dated: float) -> int:
        """Takes a line from `thought_line`, and returns its seq. With `dated`, the file's time stays in the past."""
        sessions = self._writer.spool.sessions
        before = sessions.stat_of(file_id)
        try:
            seq = self._append(file_id, SessionKey(**key), line)
        except SpoolError as error:
            raise OSError(str(error)) from error
        if dated:
            written = max(dated, before.modified if before else 0)
            os.utime(sessions.path(file_id), (written, written))
        return seq

    def _append(self, file_id: str, key: SessionKey, line: Line) -> int:
        tool, arguments = text(line, "tool"), _arguments(line)
        author = msgspec.structs.replace(msgspec.convert(map_strings(line["by"], well_formed), Author), tool=tool)
        is_numbered = tool != "sequential_thinking"
        if not is_numbered:
            read_unnumbered(arguments, author.agent, lambda: read_session(self._writer.spool.sessions.path(file_id)))
        with self._writer.open(file_id, self._lock_seconds) as session:
            head, tree = envelope(session.shape.next_seq, key, author, session.shape.keep), session.shape.tree
            if "copied_at" in line:
                head |= {"created_at": datetime.fromisoformat(text(line, "created_at")), "copied_at": datetime.now(UTC)}
                tree = tree.as_of(head["created_at"])
            if refusal := text(line, "refusal"):
                session.append(new_refusal(head, arguments.values["thought"], refusal))
            elif tool == "think":
                session.append(new_note(head, arguments))
            else:
                session.append(
                    new_step(head, with_counters(arguments, tree, author.agent, numbered=is_numbered), arguments, tree)
                )
            return session.shape.next_seq - 1


def _arguments(line: Line) -> Arguments:
    """The other server took the call, so what ours would refuse it for is left out, and the thought is kept."""
    accepted, sent = _ACCEPTED.get(text(line, "tool"), fields.STEP), line["sent"]
    assert isinstance(sent, dict)
    thought = {"thought": masked_and_cut(sent["thought"], _KEPT_CHARACTERS)}
    others = {name: value for name, value in sent.items() if name != "thought"}
    numbering = {name: value for name, value in others.items() if fields.field_named(name, fields.NUMBERING)}
    for given in (others, numbering):
        with suppress(InvalidArguments, RecursionError):
            masked = mask_json(given)
            assert isinstance(masked, dict)
            return Arguments(thought | masked, accepted)
    return Arguments(thought, accepted)


def _call_id(line: Line) -> str:
    return text(line, "by", "call_id")


def _take_one(without_ids: list[tuple[str | None, float]], tool: str | None, at: float) -> bool:
    """Our server stores a thought a moment before the client saves its result."""
    for call in without_ids:
        if call[0] == tool and abs(at - call[1]) < _ANSWER_SECONDS:
            without_ids.remove(call)
            return True
    return False


def _thoughts_in(path: str) -> _Stored:
    try:
        lines = read_regular(path).split(b"\n")
    except OSError:
        lines = []
    # Only lines of the first format version are thoughts, and most lines are not.
    records = (decode_line(line) for line in lines if b'"v":2,' not in line[:40])
    thoughts = [record for record in records if isinstance(record, Thought)]
    served = [thought for thought in thoughts if thought.by.server]
    call_ids = {thought.by.call_id for thought in thoughts}
    without_ids = [(thought.by.tool, thought.created_at.timestamp()) for thought in served if not thought.by.call_id]
    return _Stored(call_ids, without_ids, bool(served))
