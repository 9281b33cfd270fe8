"""What a conversation's sessions hold already, and what was cleared from them. The past is checked against it."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from thinktui.core.files import open_regular, read_regular
from thinktui.core.model.checksum import checksum
from thinktui.core.model.entries import (
    Action,
    LongKept,
    Note,
    Prompt,
    Record,
    Report,
    Reported,
    SessionKey,
    Step,
    Title,
    TurnMark,
    kind_of,
)
from thinktui.core.model.identity import file_id_of
from thinktui.core.model.session import Session
from thinktui.core.model.text import well_formed
from thinktui.core.storage import memory as memories
from thinktui.core.storage import trash
from thinktui.core.storage.hook_spool import ACTIVITY_CAP
from thinktui.core.storage.memory import Memory
from thinktui.core.storage.reader import SessionReader
from thinktui.core.storage.spool import Spool
from thinktui.intake.conversation import Conversation
from thinktui.intake.found import Found
from thinktui.intake.lines import session_named_by
from thinktui.intake.recorder import Recorder
from thinktui.intake.thoughts import StoredThoughts

_LONG_AGO_SECONDS = 60
_SESSIONS_REMEMBERED = 8
_HOOKS_LEAD_SECONDS = 60
"""A prompt's hook and its line in the transcript are dated no further apart than this."""
_SAME_SECONDS = 0.0005
_Report = Reported | TurnMark | Title


class Sessions:
    """The latest that were asked for. Each is read again only as far as it has grown."""

    def __init__(self, spool: Spool) -> None:
        self.spool = spool
        self.thoughts = StoredThoughts(str(spool.root))
        self._readers: dict[str, SessionReader[Session]] = {}

    def get(self, file_id: str) -> Session:
        reader = self._readers.pop(file_id, None) or SessionReader(self.spool.sessions.path(file_id), Session)
        reader.refresh()
        self._readers = {**dict(list(self._readers.items())[-_SESSIONS_REMEMBERED:]), file_id: reader}
        return reader.session


class Stored:
    """It holds only for as long as the conversation's lock does."""

    def __init__(self, sessions: Sessions, conversation: Conversation) -> None:
        self._sessions, self._spool, self._conversation = sessions, sessions.spool, conversation
        self.thoughts = sessions.thoughts
        self._relatives = set(self._of_relatives())
        self.file_ids = {conversation.file_id, *conversation.memory.sessions}

    @property
    def exists(self) -> bool:
        return any(map(self._spool.sessions.stat_of, self.file_ids))

    @property
    def has_our_server(self) -> bool:
        return bool(self._conversation.memory.prompted_at) or self.thoughts.has_our_servers(self.file_ids)

    @cached_property
    def cleared_at(self) -> float:
        """When anything of it was last cleared, unless that was undone."""
        return self._last_cleared(by_agents_too=True)

    def was_cleared(self, item: Found) -> bool:
        """An agent clears only thoughts."""
        limit = self.cleared_at if item.kind == "thought" else self._cleared_by_the_user_at
        return bool(limit) and item.at <= limit

    def include_named(self, found: list[Found]) -> None:
        """The sessions that its thoughts name, though it has not been taken there yet."""
        for item in found:
            if item.our_call and (name := session_named_by(item.our_call)):
                self.file_ids.add(file_id_of(SessionKey(**self._conversation.key(well_formed(name)))))

    def new_among(self, found: list[Found], bookmarked_at: float) -> list[Found]:
        # Another conversation may write to the same named session.
        whose = (None, checksum(self._conversation.first_id))
        lines = [line for line in self._reports(self.file_ids) if line.by.conversation in whose]
        earlier = [line for line in lines if (line.copied_at or line.created_at).timestamp() < bookmarked_at]
        found = _outside_the_span(_after_the_replay(found, self._reports(self._relatives)), earlier)
        if not self._conversation.client.hooks.tells_agents_apart:
            found = _without_hooked_sub_agents(found, lines)
        ids = {line.id for line in lines}
        # A call that began and ended in one reading has one line, with the id of its start.
        calls = (line for line in lines if isinstance(line, Action))
        whole = {call.id for call in calls if not call.is_open}
        ended = {item.call_id for item in found if item.line["id"] in whole} - {""}
        unstored = (item for item in found if item.line["id"] not in ids)
        new = (item for item in unstored if item.call_id not in ended)
        return [item for item in new if not self._is_its_title(item)]

    def worth_storing(self, new: list[Found]) -> list[Found]:
        file_id = self._conversation.file_id
        if self._spool.sessions.stat_of(file_id):
            return _within_cap(new, self._sessions.get(file_id))
        return _within_cap(new, Session()) if _makes_a_session(new) else []

    def finish(self, recorder: Recorder, dated: float) -> None:
        """Store what waits in the recorder, as of when it happened."""
        recorder.store(dated)
        if dated < time.time() - _LONG_AGO_SECONDS:
            trash.note_asked_for(self._spool, self._conversation.file_id)

    @cached_property
    def _cleared_by_the_user_at(self) -> float:
        return self._last_cleared(by_agents_too=False)

    def _last_cleared(self, *, by_agents_too: bool) -> float:
        file_ids = self.file_ids | self._relatives
        times = (trash.last_cleared(self._spool, id, by_agents_too=by_agents_too) for id in file_ids)
        return max(self._conversation.memory.lost_at, *times)

    def _reports(self, file_ids: set[str]) -> list[_Report]:
        lines = (line for file_id in file_ids for line in self._sessions.get(file_id).lines())
        return [line for line in lines if isinstance(line, _Report)]

    def _is_its_title(self, item: Found) -> bool:
        if item.kind != "title":
            return False
        titles = self._sessions.get(self._conversation.file_id).activity.titles
        return titles.get(item.line["given_by"]) == item.line["title"]

    def _of_relatives(self) -> Iterator[str]:
        """The sessions of a conversation's forks, and of what it was forked from. They share their first lines."""
        conversation = self._conversation
        if not conversation.origin.root or conversation.origin.agent:
            return
        own, folder = os.path.basename(conversation.path), conversation.spool.path(memories.FOLDER)
        family = os.path.join(folder, f"forks-{checksum(conversation.origin.root)}")
        descriptor = open_regular(family, os.O_RDWR | os.O_CREAT | os.O_APPEND)
        with open(descriptor, "a+", encoding="utf-8", errors="replace") as file:
            file.seek(0)
            if own not in (names := file.read().split()):
                file.write(f"{own}\n")
        for name in set(names) - {own}:
            with suppress(OSError, ValueError):
                if memory := Memory.of(read_regular(os.path.join(folder, os.path.basename(name)))):
                    yield from set(memory.sessions) - set(conversation.memory.sessions)


def _after_the_replay(found: list[Found], of_relatives: list[_Report]) -> list[Found]:
    """A fork's transcript begins with its parent's, which ends with the last line that a relative holds."""
    ids = {line.id for line in of_relatives}
    # Earlier releases gave copied lines other ids.
    moments = {(kind_of(line), round(line.created_at.timestamp(), 3)) for line in of_relatives if line.copied_at}
    for index in reversed(range(len(found))):
        item = found[index]
        if item.kind != "title" and (item.line["id"] in ids or (item.kind, round(item.at, 3)) in moments):
            return [later for later in found if later.number > item.number or later.kind == "title"]
    return found


def _without_hooked_sub_agents(found: list[Found], lines: list[_Report]) -> list[Found]:
    """Their calls are there already, as the main agent's, if a hook told of the prompt that led to them."""
    prompts = [line for line in lines if isinstance(line, Prompt)]

    def is_told(item: Found) -> bool:
        if not item.call_id or "agent" not in item.line["by"]:
            return False
        before = [prompt for prompt in prompts if prompt.created_at.timestamp() <= item.at]
        return bool(before) and not before[-1].copied_at

    return [item for item in found if not is_told(item)]


def _outside_the_span(found: list[Found], earlier: list[_Report]) -> list[Found]:
    """What was stored before there was a bookmark is taken to be all that its agent did in that time."""
    inside: set[Found] = set()
    # A sub-agent's start and end are marked by its parent's transcript, which has none of its work.
    marks = [line for line in earlier if isinstance(line, TurnMark) and not line.by.agent]
    reported: list[_Report] = [*marks, *(line for line in earlier if isinstance(line, Reported))]
    for agent in {line.by.agent for line in reported}:
        lines = sorted((line for line in reported if line.by.agent == agent), key=lambda line: line.created_at)
        own = (item for item in found if item.line["by"].get("agent") == agent)
        inside.update(_in_span_of(lines, [item for item in own if item.kind not in ("title", "thought", "rewind")]))
    inside = {item for item in inside if not item.our_call}
    return [item for item in found if item not in inside]


def _in_span_of(lines: list[_Report], found: list[Found]) -> list[Found]:
    start, end = lines[0].created_at.timestamp(), lines[-1].created_at.timestamp()
    before = [item for item in found if 0 < item.at < start - _SAME_SECONDS]
    after = [item for item in found if item.at > end + _SAME_SECONDS]
    # A hook dates its line a moment before or after the transcript does.
    entries = [line for line in lines if isinstance(line, Reported)]
    if entries and before and _is_told_by(entries[0], before[-1]):
        del before[-1]
    if entries and after and _is_told_by(entries[-1], after[0]):
        del after[0]
    # A call may have been stored as it began, and have ended within the span with nobody to read that.
    calls = [line for line in lines if isinstance(line, Action)]
    open_calls = {call.by.call_id for call in calls if call.is_open}
    open_calls -= {call.by.call_id for call in calls if not call.is_open}
    of_open_calls = (item for item in found if item.call_id in open_calls)
    endings = [item for item in of_open_calls if item.is_entry]
    outside = {*before, *after, *endings}
    return [item for item in found if item not in outside]


def _is_told_by(line: Reported, item: Found) -> bool:
    if line.copied_at or item.call_id:
        return False
    is_near = abs(line.created_at.timestamp() - item.at) < _HOOKS_LEAD_SECONDS
    return is_near and kind_of(line) == item.kind


def _within_cap(new: list[Found], session: Session) -> list[Found]:
    """What is older than all that the session holds only fills the room left, or it would push out the newer."""
    lines, to_store = list(session.lines()), [item for item in new if not item.our_call]
    if lines and all(item.at >= lines[-1].created_at.timestamp() for item in new):
        return new
    reported = (line for line in lines if isinstance(line, Report))
    reports = [line for line in reported if not isinstance(line, LongKept)]
    activity = [item for item in to_store if item.kind not in ("prompt", "title", "rewind", "thought")]
    surplus = _surplus(activity, reports, ACTIVITY_CAP)
    thoughts = [item for item in to_store if item.kind == "thought"]
    notes = [item for item in thoughts if item.line["tool"] == "think"]
    steps = [item for item in thoughts if item.line["tool"] != "think"]
    surplus |= _surplus(notes, [line for line in lines if isinstance(line, Note)], session.keep)
    surplus |= _surplus(steps, [line for line in lines if isinstance(line, Step)], session.keep)
    return [item for item in new if item.number not in surplus]


def _surplus(new: list[Found], held: Sequence[Record], cap: int) -> set[int]:
    oldest = min(line.created_at for line in held).timestamp() if held else float("inf")
    older = [item.number for item in new if item.at < oldest]
    return set(older[: max(0, len(held) + len(new) - cap)])


def _makes_a_session(new: list[Found]) -> bool:
    """Commands that the client ran itself, such as /clear and /exit, do not."""
    entries = [item.line for item in new if item.is_shown]
    is_over = bool(new) and new[-1].line.get("state") == "ended"
    if not is_over:
        return bool(entries)
    return not all(line["kind"] == "prompt" and line["thought"].startswith("/") for line in entries)
