"""Reads a client's transcript into the session of its conversation.

What is stored already is learnt from the session itself. So a transcript may be read from any place, any number of
times and by several readers at once, and each entry is stored once.
"""

import json
import os
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from io import BufferedReader
from pathlib import Path
from typing import NamedTuple

import msgspec

from thinktui.adapters.events import Adapter, Approved, Began, Call, Ended, Json, Origin
from thinktui.adapters.payloads import text
from thinktui.core.model.entries import (
    Note,
    Prompt,
    ReasoningSummary,
    Record,
    Report,
    Said,
    SessionKey,
    Step,
    Title,
    decode_line,
    kind_of,
)
from thinktui.core.model.errors import SpoolBusy
from thinktui.core.model.fields import DEFAULT_SESSION
from thinktui.core.model.identity import file_id_of
from thinktui.core.model.session import Session, time_in
from thinktui.core.model.text import well_formed
from thinktui.core.storage import trash
from thinktui.core.storage.claims import checksum
from thinktui.core.storage.files import open_regular, read_regular
from thinktui.core.storage.hook_spool import ACTIVITY_CAP, HookSpool
from thinktui.core.storage.reader import SessionReader
from thinktui.core.storage.spool import LOCK_SECONDS, Spool
from thinktui.intake import conversation as conversations
from thinktui.intake.conversation import Conversation
from thinktui.intake.ledger import NEAR_SECONDS, Ledger
from thinktui.intake.lines import Place, is_surely_ours, is_thinking, line_of, our_tool, session_named_by, thought_line
from thinktui.intake.recorder import CLOCK_SLACK_SECONDS, EARLIEST, Recorder
from thinktui.intake.thoughts import StoredThoughts
from thinktui.intake.transcripts import TranscriptFile

_LONG_AGO_SECONDS = 60
_SESSIONS_REMEMBERED = 8


class Reading(msgspec.Struct):
    """What came of reading one transcript."""

    file_id: str = ""
    found: int = 0
    """Prompts, calls and words. Each is then stored, or was there already, or is counted as cleared."""
    stored: int = 0
    cleared: int = 0
    damaged: int = 0
    is_cut_off: bool = False
    place: tuple[int, int] = (0, 0)


class _Found(NamedTuple):
    number: int
    line: Json
    at: float
    our_call: Call | None = None
    """A call that our server may have answered. Once that is settled, only one that it did."""

    @property
    def is_entry(self) -> bool:
        """Of a call's two lines, one counts."""
        return self.line["kind"] not in ("turn", "title") and self.line.get("state") not in ("running", "asking")


def open_transcript(
    file: BufferedReader, adapter: Adapter, path: str, place: tuple[int, int] = (0, 0)
) -> TranscriptFile:
    assert adapter.transcript
    return TranscriptFile(file, adapter.transcript(path), *place, msgspec.json.decode)


class Copier:
    def __init__(self, spool: Spool) -> None:
        self._spool, self._hook_spool = spool, HookSpool(str(spool.root), LOCK_SECONDS)
        self._readers: dict[str, SessionReader[Session]] = {}
        self._stored_thoughts = StoredThoughts(spool)
        self._keys: dict[str, SessionKey | None] = {}

    def copy(self, adapter: Adapter, file: TranscriptFile, origin: Origin) -> Reading:
        """The transcript is read before any lock is taken, so that no hook waits for it."""
        with self._conversation(adapter, origin) as conversation:
            place = conversation.place()
        found = _latest_lines(file, adapter, place)
        reading = Reading(
            conversation.file_id,
            sum(item.is_entry for item in found),
            damaged=file.damaged,
            is_cut_off=file.is_cut_off,
            place=(file.resume, file.done),
        )
        if found:
            with self._conversation(adapter, origin) as conversation:
                if not conversation.is_locked:
                    raise SpoolBusy("a hook of this conversation has kept it locked")
                conversation.place().secrets.remember(place.secrets.hashes)
                self._store(conversation, found, reading)
                if (path := file.transcript.path) in conversation.memory.places:
                    conversation.memory.places[path] = max(conversation.memory.places[path], [file.resume, file.done])
        return reading

    @contextmanager
    def _conversation(self, adapter: Adapter, origin: Origin) -> Iterator[Conversation]:
        """What fails in here is the spool, and not the transcript."""
        conversation = Conversation(self._hook_spool, adapter, origin, "")
        if not os.path.exists(conversation.path):
            conversation = Conversation(self._hook_spool, adapter, origin, self._project_of(conversation.owner))
        try:
            with conversation:
                yield conversation
        except OSError as error:
            raise self._spool.write_error(error) from error

    def _project_of(self, owner: str) -> str:
        """The project that a server has filed this conversation's thoughts under, if any."""
        for file_id in self._spool.sessions.ids():
            if file_id.startswith(f"{DEFAULT_SESSION}-") and file_id not in self._keys:
                with suppress(OSError), open(open_regular(self._spool.sessions.path(file_id)), "rb") as file:
                    first = decode_line(file.readline(1_000_000))
                    self._keys[file_id] = first.session if isinstance(first, Record) else None
        for key in self._keys.values():
            if key and key.owner == owner:
                return key.project
        return ""

    def _store(self, conversation: Conversation, found: list[_Found], reading: Reading) -> None:
        memory, recorder = conversation.memory, Recorder(conversation)
        our_calls = [item.our_call for item in found if item.our_call]
        names = set(filter(None, map(session_named_by, our_calls)))
        file_ids = {memory.default_id, conversation.file_id, *memory.file_ids, *self._of_relatives(conversation)}
        file_ids |= {file_id_of(SessionKey(**conversation.key(well_formed(name)))) for name in names}
        lines = [line for file_id in file_ids for line in self._session(file_id).lines()]
        cleared_at = {
            is_thought: max(
                memory.lost_at, *(trash.last_cleared(self._spool, id, by_agents_too=is_thought) for id in file_ids)
            )
            for is_thought in (False, True)
        }
        kept = []
        for item in found:
            limit = cleared_at[item.line["kind"] == "thought"]
            if not limit or item.at > limit:
                kept.append(item)
        reading.cleared = reading.found - sum(item.is_entry for item in kept)
        kept = self._with_thoughts_settled(kept, file_ids, is_hooked=bool(memory.prompted_at))
        new = _within_cap(_joined(_not_among(lines, kept)), self._session(conversation.file_id))
        if self._spool.sessions.stat_of(conversation.file_id) or _makes_a_session(new):
            name, whose = None, checksum(conversation.origin.conversation)
            for item in new:
                if item.our_call:
                    name = session_named_by(item.our_call) or name
                    continue
                # Where there are hooks, they have already taken the conversation to the session that it is in now.
                if name and not memory.prompted_at:
                    recorder.follow(name, item.at)
                by = item.line["by"]
                assert isinstance(by, dict)
                by["conversation"] = whose
                recorder.add_copied(item.line, item.at)
                reading.stored += item.line["kind"] not in ("turn", "title")
            dated = max((item.at for item in new), default=0)
            if name and not memory.prompted_at:
                recorder.follow(name, dated)
            recorder.store(dated)
            if new and dated < time.time() - _LONG_AGO_SECONDS:
                trash.note_asked_for(self._spool, conversation.file_id)
        reading.file_id = conversation.file_id

    def _with_thoughts_settled(self, found: list[_Found], file_ids: set[str], *, is_hooked: bool) -> list[_Found]:
        """A call keeps `our_call` only if it is stored already, or is our server's to store."""
        if not (calls := [item for item in found if item.our_call]):
            return found
        is_our_server_here = is_hooked or self._stored_thoughts.has_our_servers(file_ids)
        thoughts = [item.line for item in calls if item.line["kind"] == "thought"]
        new = {id(line) for line in self._stored_thoughts.new_among(thoughts, file_ids, min(item.at for item in calls))}
        settled, seen = [], set()
        for item in found:
            call = item.our_call
            if call is None or (is_surely_ours(call) and (is_our_server_here or "history" in call.name)):
                settled.append(item)
            elif item.line["kind"] != "thought" or (id(item.line) in new and call.id not in seen):
                settled.append(item._replace(our_call=None))
                seen.add(call.id or None)
            elif is_our_server_here:
                settled.append(item)
        return settled

    def _of_relatives(self, conversation: Conversation) -> Iterator[str]:
        """The sessions of a conversation's forks, and of what it was forked from. They share their first lines."""
        if not conversation.origin.root or conversation.origin.agent:
            return
        own, path = (
            os.path.basename(conversation.path),
            self._hook_spool.path(conversations.FOLDER, f"forks-{checksum(conversation.origin.root)}"),
        )
        with open(
            open_regular(path, os.O_RDWR | os.O_CREAT | os.O_APPEND), "a+", encoding="utf-8", errors="replace"
        ) as file:
            file.seek(0)
            if own not in (names := file.read().split()):
                file.write(f"{own}\n")
        for name in set(names) - {own}:
            with suppress(OSError, ValueError, KeyError, TypeError):
                known = json.loads(read_regular(Path(path).with_name(name)))
                yield from (known["default_id"], *known["file_ids"])

    def _session(self, file_id: str) -> Session:
        reader = self._readers.pop(file_id, None) or SessionReader(self._spool.sessions.path(file_id), Session)
        reader.refresh()
        self._readers = {**dict(list(self._readers.items())[-_SESSIONS_REMEMBERED:]), file_id: reader}
        return reader.session


def _latest_lines(file: TranscriptFile, adapter: Adapter, place: Place) -> list[_Found]:
    """No more than a session can keep, however long the transcript is."""
    prompts: deque[_Found] = deque(maxlen=ACTIVITY_CAP)
    others: deque[_Found] = deque(maxlen=2 * ACTIVITY_CAP)
    thoughts: deque[_Found] = deque(maxlen=ACTIVITY_CAP)
    titles: dict[str, _Found] = {}
    # A call's end says all that its start does, so only the calls that stay open have their start spelt out.
    open_calls: dict[str, tuple[Json, Began]] = {}
    line: Json | None
    at, latest, transcript = 0.0, time.time() + CLOCK_SLACK_SECONDS, file.transcript
    for number, event in enumerate(file.events()):
        at = event.at if EARLIEST < event.at < latest else at
        call = event.call if isinstance(event, Began | Ended) and our_tool(event.call) else None
        if (call and isinstance(event, Began)) or isinstance(event, Approved):
            continue
        if (
            isinstance(event, Began)
            and event.call.id
            and len(open_calls) < ACTIVITY_CAP
            and event.call.id not in open_calls
        ):
            line = {"kind": "action", "by": {"call_id": event.call.id}, "state": "running"}
            open_calls[event.call.id] = line, event
        elif isinstance(event, Ended) and is_thinking(event.call):
            line = thought_line(event)
        elif (line := line_of(event, place)) is None:
            continue
        elif isinstance(event, Ended) and event.call.name:
            open_calls.pop(event.call.id, None)
        by = {
            "client": adapter.name,
            "git_branch": transcript.git_branch,
            "call_id": text(line, "by", "call_id"),
            "agent": event.agent,
        }
        line["by"] = {name: value for name, value in by.items() if value}
        if transcript.context_tokens > 0:
            line["context_tokens"] = transcript.context_tokens
        if line["kind"] == "title":
            titles[text(line, "given_by")] = _Found(number, line, at)
        else:
            {"prompt": prompts, "thought": thoughts}.get(text(line, "kind"), others).append(
                _Found(number, line, at, call)
            )
    for start, began in open_calls.values():
        start |= (line_of(began, place) or {}) | {"by": start["by"]}
    # A title has no time of its own, and may come before the first line that has.
    return sorted(
        [*prompts, *thoughts, *others, *(title._replace(at=at) for title in titles.values())],
        key=lambda item: item.number,
    )


def _not_among(lines: Sequence[Record], found: list[_Found]) -> Iterator[_Found]:
    ledger = Ledger([])
    # Only a title, a call of the same id or a line of about the same time can be one of them.
    call_ids = {text(item.line, "by", "call_id") for item in found}
    since = datetime.fromtimestamp(max(0, min((item.at for item in found), default=0) - NEAR_SECONDS), UTC)
    for line in lines:
        if isinstance(line, Report) and (
            line.created_at >= since or line.by.call_id in call_ids or isinstance(line, Title)
        ):
            said_at = time_in(line.said_at or "") if isinstance(line, Said | ReasoningSummary) else None
            facts = {name: getattr(line, name, "") for name in ("thought", "state", "tool_name", "title", "given_by")}
            by = {"agent": line.by.agent, "call_id": line.by.call_id}
            ledger.note(
                {"kind": kind_of(line), "by": by, **facts},
                said_at or line.created_at.timestamp(),
                bool(said_at or line.copied_at),
            )
    for item in found:
        if item.our_call or not ledger.has(item.line, item.at, True):
            yield item


def _joined(found: Iterable[_Found]) -> list[_Found]:
    """A call that begins and ends among them takes one line."""
    joined: list[_Found] = []
    open_calls: dict[str, _Found] = {}
    for item in found:
        call_id = text(item.line, "by", "call_id") if item.line["kind"] == "action" else ""
        if began := open_calls.pop(call_id, None):
            began.line.update(item.line, duration_ms=max(0, round((item.at - began.at) * 1000)))
            continue
        if call_id and not item.is_entry:
            open_calls[call_id] = item
        joined.append(item)
    return joined


def _within_cap(new: list[_Found], session: Session) -> list[_Found]:
    """What is older than all that the session holds only fills the room left, or it would push out the newer."""
    lines, to_store = list(session.lines()), [item for item in new if not item.our_call]
    if lines and all(item.at >= lines[-1].created_at.timestamp() for item in new):
        return new
    reported = (line for line in lines if isinstance(line, Report))
    reports = [line for line in reported if not isinstance(line, Prompt | Title)]
    activity = [item for item in to_store if item.line["kind"] not in ("prompt", "title", "thought")]
    surplus = _surplus(activity, reports, ACTIVITY_CAP)
    thoughts = [item for item in to_store if item.line["kind"] == "thought"]
    notes = [item for item in thoughts if item.line["tool"] == "think"]
    steps = [item for item in thoughts if item.line["tool"] != "think"]
    surplus |= _surplus(notes, [line for line in lines if isinstance(line, Note)], session.keep)
    surplus |= _surplus(steps, [line for line in lines if isinstance(line, Step)], session.keep)
    return [item for item in new if item.number not in surplus]


def _surplus(new: list[_Found], held: Sequence[Record], cap: int) -> set[int]:
    oldest = min(line.created_at for line in held).timestamp() if held else float("inf")
    older = [item.number for item in new if item.at < oldest]
    return set(older[: max(0, len(held) + len(new) - cap)])


def _makes_a_session(new: list[_Found]) -> bool:
    """Commands that the client ran itself, such as /clear and /exit, do not."""
    entries = [item.line for item in new if item.line["kind"] not in ("turn", "title")]
    is_over = bool(new) and new[-1].line.get("state") == "ended"
    if not is_over:
        return bool(entries)
    return not all(line["kind"] == "prompt" and text(line, "thought").startswith("/") for line in entries)
