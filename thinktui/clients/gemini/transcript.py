"""`tmp/PROJECT/chats/session-*.jsonl`, and a file for each sub-agent. Older versions wrote one JSON document.

A message is written again at each change of its calls.
"""

import os
from collections.abc import Iterable, Iterator

from thinktui.clients.contract import Origin, Reading, Rewritten, Source
from thinktui.clients.events import Began, Call, Ended, Event, Json, Marked, Prompted, Rewound, Spoke, Titled
from thinktui.clients.gemini.calls import call_of, result_of, users_words
from thinktui.clients.json_lines import LinesReading, LinesTranscripts, document_in, ends_of, keyed, lines_with
from thinktui.clients.payloads import items, label, member, members, moment, number, result_text, text
from thinktui.core.files import read_regular

_NOT_ITS_OWN_WORDS = "[The previous response was interrupted"


class _Reading(LinesReading):
    def __init__(self, source: Source, place: object = None, until: object = None) -> None:
        super().__init__(source, place, until)
        self._agent = ""

    def begin(self, first_lines: Iterable[Json]) -> None:
        self.origin_in(first_lines)

    def origin_in(self, lines: Iterable[Json]) -> Origin | None:
        header = next(iter(lines), None)
        if not (label(header, "sessionId") and label(header, "projectHash")):
            return None
        conversation, chats = label(header, "sessionId"), os.path.dirname(self.source.original)
        if text(header, "kind") == "subagent":
            self._agent, (chats, conversation) = conversation, os.path.split(chats)
        origin = Origin(conversation, _folder_of(os.path.dirname(chats)), agent=self._agent)
        if not origin.folder:
            origin.project = f"gemini-{label(header, 'projectHash')[:8]}"
        return origin

    def id_of(self, line: Json) -> str:
        return label(line, "id")

    def translate(self, line: Json) -> Iterator[Event]:
        for event in self._read(label(line, "type"), line):
            event.at, event.agent = event.at or moment(line, "timestamp"), self._agent
            yield event

    def _read(self, kind: str, line: Json) -> Iterator[Event]:
        content = line.get("displayContent") or line.get("content")
        spoken = (text(part, "text") for part in items(content) if not member(part, "thought"))
        words = text(content) or "".join(spoken)
        match kind:
            case "user" if self._agent:
                yield Marked("resumed")
            case "user" if typed := users_words(words):
                yield Prompted(typed, has_hook=not typed.startswith("/"))
            case "gemini" if not words.startswith(_NOT_ITS_OWN_WORDS):
                yield from self._from_the_model(line, words)
            case "info" if words == "Request cancelled.":
                yield Marked("interrupted")
            case "error":
                yield from (Spoke("said", words), Marked("ended", error=words))
            case "" if not self._agent and (title := text(line, "$set", "summary")):
                yield Titled(title, "client")
            case "" if target := label(line, "$rewindTo"):
                for dropped in lines_with(self.source.path, f'"{target}"', self.offset):
                    if dropped.get("id") == target and dropped.get("type") == "user":
                        yield Rewound(since=moment(dropped, "timestamp"))
                        return
            case _ if kind not in ("", "user", "gemini", "info", "warning"):
                self.note_unknown_record(kind)

    def _from_the_model(self, line: Json, words: str) -> Iterator[Event]:
        self.context_tokens = number(line, "tokens", "total") or self.context_tokens
        for thought in items(line, "thoughts"):
            yield Spoke("summary", ": ".join(filter(None, (text(thought, "subject"), text(thought, "description")))))
        yield Spoke("said", words)
        for told in items(line, "toolCalls"):
            call = call_of(label(told, "name"), member(told, "args"), label(told, "id"))
            began = Began(call)
            began.key = f"{call.id} began"
            yield began
            if ended := self._result(call, told):
                ended.key, ended.at = f"{call.id} ended", moment(told, "timestamp")
                yield ended
                if call.name == "complete_task":
                    yield Marked("ended")
        # Any calls are added a moment later, and then the work goes on.
        if words and "toolCalls" not in line:
            yield Marked("ended", is_a_guess=not self._agent)

    def _result(self, call: Call, told: object) -> Ended | None:
        response = member(next(iter(items(told, "result")), None), "functionResponse", "response")
        output, error = result_text(member(response, "output")), text(response, "error")
        match text(told, "status"):
            case "success":
                return result_of(call, output, "", member(told, "resultDisplay"))
            case "error":
                return Ended(call, "failed", error or output)
            case "cancelled":
                return Ended(call, "skipped" if "denied" in error else "unknown", error)
            case "scheduled" | "validating" | "awaiting_approval" | "executing":
                return None
        return self.unknown_result(call, output)


class _Document(_Reading):
    """A place is how many messages are done. The model's last may still get its calls."""

    def origin(self) -> Origin | None:
        ends = ends_of(self.source.path)
        if not (b'"sessionId"' in ends and b'"projectHash"' in ends):
            return None
        return self.origin_in([document_in(self.source.path)])

    def events(self) -> Iterator[Event]:
        messages = list(map(members, items(document_in(self.source.path), "messages")))
        start, end = number(self.place) or 0, number(self._until) or len(messages)
        if not 0 <= start <= len(messages) or isinstance(self.place, list):
            raise Rewritten
        for message in messages[start:end]:
            self.records += 1
            yield from keyed(list(self.translate(message)), label(message, "id"))
        self.place = end - 1 if messages and messages[-1].get("type") == "gemini" else end


def _folder_of(project: str) -> str:
    try:
        return read_regular(os.path.join(project, ".project_root")).decode(errors="replace").strip()
    except OSError:
        return ""


def _is_a_document(source: Source) -> bool:
    if source.original.endswith(".json"):
        return True
    if source.path == source.original:
        return False
    # An imported file may have any name. A file of lines begins with a whole header.
    first_line = ends_of(source.path).lstrip().partition(b"\n")[0].rstrip()
    return b'"messages"' in first_line or not first_line.endswith(b"}")


class _Transcripts(LinesTranscripts):
    has_history, reading = True, _Reading
    patterns = ("*/chats/session-*.jsonl", "*/chats/session-*.json")
    sub_agent_patterns = ("*/chats/*/*.jsonl",)

    def watched(self) -> list[str]:
        return [os.path.join(os.path.expanduser(os.environ.get("GEMINI_CLI_HOME") or "~"), ".gemini", "tmp")]

    def origin(self, source: Source) -> Origin | None:
        return _Document(source).origin() if _is_a_document(source) else super().origin(source)

    def read(self, source: Source, place: object, until: object = None) -> Reading:
        return _Document(source, place, until) if _is_a_document(source) else super().read(source, place, until)

    def end(self, source: Source) -> object:
        return len(items(document_in(source.path), "messages")) if _is_a_document(source) else super().end(source)


TRANSCRIPTS = _Transcripts()
