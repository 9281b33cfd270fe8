"""A session's messages as events, from the database or from an export.

Rows change in place until their message is complete. So a place has the last message that was, the keys of the events
that later ones have given, and the latest prompts, which a revert deletes.
"""

from collections.abc import Iterable, Iterator

from thinktui.clients.contract import Reading
from thinktui.clients.events import Compacted, Delegated, Event, Json, Marked, Prompted, Rewound, Titled
from thinktui.clients.opencode.message_parts import call_of, failure_of, result_of, start_of, words_of
from thinktui.clients.payloads import items, label, member, members, moment_in_ms, number, text
from thinktui.core.model.checksum import checksum

_PROMPTS_KEPT = 30
_PASSED_OVER = ("step-start", "step-finish", "patch", "snapshot", "file", "agent", "retry", "compaction", "subtask")


class Messages(Reading):
    """A subclass gives the rows."""

    def __init__(self, place: object, until: object) -> None:
        super().__init__()
        self._after = number(place, "time") or 0, text(place, "message")
        self._until = (number(until, "time") or 0, text(until, "message")) if until else None
        self._given = set(map(text, items(place, "given")))
        self._prompts = {name: number(time) or 0 for name, time in members(member(place, "prompts")).items()}
        self._is_working = member(place, "is_working") is True
        self._agent = ""

    def read(self, session: Json, messages: Iterable[tuple[Json, list[Json]]]) -> Iterator[Event]:
        self._agent = label(session, "id") if session.get("parentID") else ""
        self.version, is_settled = label(session, "version"), True
        given: list[str] = []
        was_working = self._is_working
        for info, parts in messages:
            at = number(info, "created") or number(info, "time", "created") or 0, label(info, "id")
            if self._until and at > self._until:
                break
            if info.get("role") == "assistant" and not is_settled and member(info, "time", "completed"):
                is_settled, given = True, []  # The one before was never completed, as after a crash.
            self.records += 1
            self.damaged += "role" not in info
            is_settled = is_settled and _is_complete(info, parts)
            for event in self._events_of(info, parts):
                event.at, event.agent = event.at or at[0] / 1000, event.agent or self._agent
                if not is_settled:
                    given.append(checksum(event.key))
                if checksum(event.key) not in self._given:
                    yield event
            if is_settled:
                self._after, was_working = at, self._is_working
        if not self._agent and not (title := text(session, "title")).startswith("New session - "):
            yield _keyed(Titled(title, "client"), f"{label(session, 'id')} {title}")
        prompts = dict(list(self._prompts.items())[-_PROMPTS_KEPT:])
        self.place = {"time": self._after[0], "message": self._after[1], "given": given, "prompts": prompts}
        self.place["is_working"] = was_working

    def reverted(self, gone: list[str]) -> Iterator[Event]:
        if gone:
            rewound = Rewound(since=min(self._prompts.pop(message) for message in gone) / 1000)
            yield _keyed(rewound, f"{gone[0]} reverted", self._after[0] / 1000 + 0.001)

    def _events_of(self, info: Json, parts: list[Json]) -> Iterator[Event]:
        name = label(info, "id")
        if info.get("role") == "user":
            typed = (part for part in parts if part.get("type") == "text" and not part.get("synthetic"))
            if words := "\n".join(text(part, "text") for part in typed):
                self._prompts[name] = number(info, "time", "created") or 0
                yield _keyed(Prompted("" if self._agent else words, is_aside=self._is_working), name)
            return
        ended_at = moment_in_ms(info, "time", "completed")
        if info.get("summary") is True:
            if ended_at:
                yield _keyed(Compacted(), name)
            return
        for part in parts:
            yield from self._of_a_part(part, is_complete=bool(ended_at))
        if not self._agent:
            self.context_tokens = number(info, "tokens", "total") or self.context_tokens
        if ended_at:
            yield from self._ending(info, parts, ended_at)

    def _ending(self, info: Json, parts: list[Json], at: float) -> Iterator[Event]:
        key, failure = f"{label(info, 'id')} end", text(info, "error", "name")
        is_denied = any(
            "rejected permission to use this specific tool call." in text(part, "state", "error") for part in parts
        )
        self._is_working = not (failure or is_denied) and text(info, "finish") in ("tool-calls", "unknown")
        if failure == "MessageAbortedError":
            yield _keyed(Marked("ended" if self._agent else "interrupted"), key, at)
        elif failure and failure != "ContextOverflowError":
            yield _keyed(Marked("ended", error=text(info, "error", "data", "message") or failure), key, at)
        elif not (self._is_working or failure):
            yield _keyed(Marked("ended", is_a_guess=True), key, at)

    def _of_a_part(self, part: Json, *, is_complete: bool) -> Iterator[Event]:
        kind = label(part, "type")
        if kind in ("text", "reasoning"):
            if not part.get("synthetic") and (is_complete or member(part, "time", "end")):
                yield words_of(part)
        elif kind == "tool":
            yield from self._of_a_call(part, part.get("state"))
        elif kind not in _PASSED_OVER:
            self.note_unknown_record(kind)

    def _of_a_call(self, part: Json, state: object) -> Iterator[Event]:
        if (status := text(state, "status")) == "pending":
            return
        call = call_of(label(part, "tool"), member(state, "input"), label(part, "callID"))
        began = start_of(call)
        began.at = moment_in_ms(state, "time", "start")
        yield began
        if call.category == "agent" and (helper := label(state, "metadata", "sessionId")):
            yield _keyed(Delegated(helper, call.id), f"{began.key} {helper}", began.at)
        if status == "running":
            return
        if status == "completed":
            ended = result_of(call, state)
        elif status == "error":
            ended = failure_of(call, text(state, "error"))
        else:
            ended = self.unknown_result(call, text(state, "output"))
        yield _keyed(ended, ended.key or f"{began.key} unknown", moment_in_ms(state, "time", "end"))
        if call.category == "agent" and helper:
            yield _keyed(Marked("ended", agent=helper), f"{began.key} {helper} end", ended.at)


def _is_complete(info: Json, parts: list[Json]) -> bool:
    """A prompt's parts are written a moment after it."""
    return bool(parts) if info.get("role") == "user" else bool(member(info, "time", "completed"))


def _keyed(event: Event, key: str, at: float = 0) -> Event:
    event.key, event.at = key, at
    return event
