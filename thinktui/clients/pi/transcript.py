"""`sessions/FOLDER/TIME_ID.jsonl`. Its lines make a tree, and the oldest files have no ids."""

import os
from collections.abc import Iterable, Iterator

from thinktui.clients.contract import Origin, Source
from thinktui.clients.events import Began, Call, Compacted, Ended, Event, Json, Marked, Prompted, Rewound, Spoke, Titled
from thinktui.clients.json_lines import LinesReading, LinesTranscripts, lines_with
from thinktui.clients.payloads import items, label, member, moment, number, result_text, text
from thinktui.clients.pi.calls import call_of, home, result_of
from thinktui.clients.wrappers import is_our_reply, without_our_reply
from thinktui.core.model.checksum import checksum

_PASSED_OVER = (
    "session",
    "model_change",
    "thinking_level_change",
    "label",
    "custom",
    "custom_message",
    "branch_summary",
)


class _Reading(LinesReading):
    def __init__(self, source: Source, place: object = None, until: object = None) -> None:
        super().__init__(source, place, until)
        self._calls: dict[str, Call] = {}

    @property
    def is_settled(self) -> bool:
        return not self._calls

    def origin_in(self, lines: Iterable[Json]) -> Origin | None:
        lines = iter(lines)
        header = next(lines, None)
        if text(header, "type") != "session" or not label(header, "id"):
            return None
        origin = Origin(label(header, "id"), text(header, "cwd"))
        origin.is_fork = bool(text(header, "parentSession") or text(header, "branchedFrom"))
        if first := next((line for line in lines if text(line, "message", "role") == "user"), None):
            origin.root = checksum(repr((first.get("id"), first.get("timestamp"), first["message"])))
        return origin

    def translate(self, line: Json) -> Iterator[Event]:
        yield from self._rewound_before(line)
        for event in self._read(label(line, "type"), line):
            event.at = moment(line, "timestamp")
            yield event
        if "parentId" in line:
            self.carried["last"], self.carried["last_at"] = label(line, "id"), label(line, "timestamp")

    def _rewound_before(self, line: Json) -> Iterator[Rewound]:
        parent = label(line, "parentId")
        if not parent or self.carried.get("last") in (None, parent):
            return
        for other in lines_with(self.source.path, f'"{parent}"', self.offset):
            if label(other, "parentId") == parent and text(other, "message", "role") == "user":
                rewound = Rewound(since=moment(other, "timestamp"))
                rewound.at = moment(self.carried, "last_at")
                yield rewound
                return

    def _read(self, kind: str, line: Json) -> Iterator[Event]:
        message = line.get("message")
        match kind, text(message, "role"):
            case "message", "user":
                words = result_text(member(message, "content"))
                is_aside = self.carried.get("is_working") is True
                yield Prompted("" if is_our_reply(words) else without_our_reply(words), is_aside=is_aside)
            case "message", "assistant":
                yield from self._from_the_model(message)
            case "message", "toolResult":
                call_id = label(message, "toolCallId")
                call = self._calls.pop(call_id, None) or Call("", None, call_id)
                ended = result_of(call, message)
                yield ended if isinstance(member(message, "isError"), bool) else self.unknown_result(call, ended.output)
            case "message", "bashExecution":
                yield from self._run_by_the_user(message, checksum(repr(message)))
            case "compaction", _:
                yield Compacted()
            case "session_info", _:
                yield Titled(text(line, "name"), "user")
            case _ if kind not in (*_PASSED_OVER, "message"):
                self.note_unknown_record(kind)

    def _from_the_model(self, message: object) -> Iterator[Event]:
        reason = text(message, "stopReason")
        self.context_tokens = number(message, "usage", "totalTokens") or self.context_tokens
        self.carried["is_working"] = reason == "toolUse"
        self._calls.clear()
        for block in items(message, "content"):
            kind = text(block, "type")
            if kind in ("thinking", "text"):
                yield Spoke("summary" if kind == "thinking" else "said", text(block, kind))
            elif kind == "toolCall":
                call = call_of(label(block, "name"), member(block, "arguments"), label(block, "id"))
                self._calls[call.id] = call
                yield Began(call)
        if reason == "aborted":
            self._calls.clear()
            yield Marked("interrupted")
        elif reason == "error":
            self._calls.clear()
            error = text(message, "errorMessage") or "an API error"
            yield from (Spoke("said", error), Marked("ended", error=error, is_a_guess=True))
        elif reason != "toolUse":
            yield Marked("ended", is_a_guess=True)

    def _run_by_the_user(self, message: object, call_id: str) -> Iterator[Event]:
        command, code, is_aside = text(message, "command"), number(message, "exitCode"), self.carried.get("is_working")
        yield Prompted(f"!{command}", has_hook=False, is_aside=is_aside is True)
        state = "failed" if code else "ok"
        call = call_of("bash", {"command": command}, call_id)
        yield Ended(call, "unknown" if code is None else state, text(message, "output"), exit_code=code or None)
        if not is_aside:
            yield Marked("ended")


class _Transcripts(LinesTranscripts):
    has_history, reading = True, _Reading
    patterns = ("*/*.jsonl", "*.jsonl")

    def watched(self) -> list[str]:
        return [os.path.expanduser(os.environ.get("PI_CODING_AGENT_SESSION_DIR") or os.path.join(home(), "sessions"))]


TRANSCRIPTS = _Transcripts()
