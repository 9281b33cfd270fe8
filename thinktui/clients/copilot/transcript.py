"""`session-state/ID/events.jsonl`, which has the sub-agents' lines too."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress

from thinktui.clients.contract import Origin, Source
from thinktui.clients.copilot.calls import call_of, home, shell_that_goes_on, status_in, succeeded, users_words
from thinktui.clients.events import (
    Approved,
    Asked,
    Began,
    Call,
    Compacted,
    Delegated,
    Ended,
    Event,
    Json,
    Marked,
    Prompted,
    Spoke,
    Titled,
)
from thinktui.clients.json_lines import LinesReading, LinesTranscripts
from thinktui.clients.payloads import items, label, member, moment, number, parsed, text
from thinktui.clients.wrappers import without_our_reply
from thinktui.core.files import read_regular
from thinktui.core.model.checksum import checksum

_PASSED_OVER = ("hook.", "model.", "system.", "session.", "assistant.", "skill.", "subagent.", "permission.", "user.")


class _Reading(LinesReading):
    def __init__(self, source: Source, place: object = None, until: object = None) -> None:
        super().__init__(source, place, until)
        self._calls: dict[str, Call] = {}
        self._requests: dict[str, str] = {}
        """The ids of the calls that they are about."""
        self._shells: dict[str, tuple[Call, str]] = {}
        """The commands that go on in the background, with their output so far."""

    @property
    def is_settled(self) -> bool:
        return not (self._calls or self._shells)

    def origin_in(self, lines: Iterable[Json]) -> Origin | None:
        first = next(iter(lines), None)
        if text(first, "type") != "session.start" or not label(first, "data", "sessionId"):
            return None
        return Origin(label(first, "data", "sessionId"), text(first, "data", "context", "cwd"))

    def events(self) -> Iterator[Event]:
        yield from super().events()
        if not self._until and (title := _title_beside(self.source.original)):
            yield title

    def translate(self, line: Json) -> Iterator[Event]:
        agent = label(line, "agentId")
        for event in self._read(label(line, "type"), line.get("data"), agent):
            event.at, event.agent = moment(line, "timestamp"), event.agent or agent
            yield event

    def _read(self, kind: str, data: object, agent: str) -> Iterator[Event]:
        match kind:
            case "session.start" | "session.resume":
                self.version = label(data, "copilotVersion") or self.version
                self.git_branch = label(data, "context", "branch")
            case "user.message" if not agent:
                words = "" if text(data, "source") not in ("", "user") else users_words(text(data, "content"))
                is_aside = text(data, "delivery") == "steering"
                yield Prompted(words, has_hook=not is_aside, is_aside=is_aside)
            case "assistant.message":
                yield from (Spoke("summary", text(data, "reasoningText")), Spoke("said", text(data, "content")))
                if not items(data, "toolRequests"):
                    yield Marked("ended", is_a_guess=True)
            case "tool.execution_start":
                call = call_of(label(data, "toolName"), member(data, "arguments"), label(data, "toolCallId"))
                self._calls[call.id] = call
                yield Began(call)
            case "permission.requested" if member(data, "resolvedByHook") is not True:
                call_id = self._requests[label(data, "requestId")] = label(data, "permissionRequest", "toolCallId")
                yield Asked(Call("", None, call_id))
            case "permission.completed" if label(data, "requestId") in self._requests:
                call_id = self._requests.pop(label(data, "requestId"))
                if text(data, "result", "kind").startswith("approved"):
                    yield Approved(Call("", None, call_id), was_asked=True)
            case "tool.execution_complete":
                yield from self._completed(data)
            case "subagent.started" if agent:
                yield Delegated(agent, label(data, "toolCallId"))
            case "subagent.completed" | "subagent.failed" if agent:
                yield Marked("ended")
            case "session.usage_record" if not agent:
                self.context_tokens = number(data, "usage", "inputTokens") or self.context_tokens
            case "session.compaction_complete" if member(data, "success") is not False:
                yield Compacted()
            case "abort" | "session.error" | "session.shutdown":
                yield from self._stopped(kind, text(data, "message"), agent)
            case _ if not kind.startswith(_PASSED_OVER):
                self.note_unknown_record(kind)

    def _stopped(self, kind: str, error: str, agent: str) -> Iterator[Event]:
        if not agent:
            self._calls.clear()
            self._shells.clear()
        if kind == "session.error":
            yield from (Spoke("said", error), Marked("ended", error=error))
        elif kind == "session.shutdown":
            yield Marked("closed")
        else:
            yield Marked("ended" if agent else "interrupted")

    def _completed(self, data: object) -> Iterator[Event]:
        call_id, error = label(data, "toolCallId"), text(data, "error", "message")
        call = self._calls.pop(call_id, None) or Call("", None, call_id)
        output = text(data, "result", "content")
        if member(data, "success") is False:
            yield Ended(call, "skipped" if text(data, "error", "code") in ("denied", "rejected") else "failed", error)
            if feedback := error.partition("User feedback: ")[2]:
                yield Prompted(feedback, has_hook=False, is_aside=True)
        elif member(data, "success") is not True:
            yield self.unknown_result(call, output)
        elif call.category == "shell" and (shell := shell_that_goes_on(output)):
            self._shells[shell] = call, output.rpartition("<command")[0]
            yield succeeded(call, output)
        else:
            ended = succeeded(call, without_our_reply(output), number(data, "shellExecution", "exitCode"))
            if call.name == "edit" and call.edits:
                call.edits[0].diff = _without_its_last_line(text(data, "result", "detailedContent"))
            yield self.unknown_result(call, output) if ended.state == "unknown" else ended
            yield from self._end_of_a_shell(call, output)

    def _end_of_a_shell(self, call: Call, output: str) -> Iterator[Ended]:
        shell = str(member(call.arguments, "shellId"))
        if call.name.startswith("read_") and shell in self._shells and status_in(output)[1] is not None:
            command, before = self._shells.pop(shell)
            yield succeeded(command, before + output)


def _without_its_last_line(diff: str) -> str:
    """At a file's end it has an empty line of context, which the file lacks. One too few does no harm elsewhere."""
    hunks = diff[diff.find("\n@@") + 1 :] if "\n@@" in diff else ""
    return hunks.rstrip("\n").removesuffix("\n ") + "\n" if hunks else ""


def _title_beside(transcript: str) -> Titled | None:
    with suppress(OSError, ValueError):
        lines = read_regular(os.path.join(os.path.dirname(transcript), "workspace.yaml")).decode().splitlines()
        for name in (line.removeprefix("name: ") for line in lines if line.startswith("name: ")):
            if name[:1] in "|>":
                return None  # Several lines, which are the first prompt's.
            name = name[1:-1].replace("''", "'") if name.startswith("'") else text(parsed(name)) or name
            title = Titled(name, "user" if "user_named: true" in lines else "client")
            title.key = checksum(transcript + name)
            return title
    return None


class _Transcripts(LinesTranscripts):
    has_history, reading = True, _Reading
    are_shared_by_agents = True
    patterns = ("*/events.jsonl",)

    def watched(self) -> list[str]:
        return [os.path.join(home(), "session-state")]

    def name_of(self, path: str) -> str:
        folder, name = os.path.split(path)
        return os.path.basename(folder) if name == "events.jsonl" else name


TRANSCRIPTS = _Transcripts()
