"""`projects/FOLDER/ID.jsonl`, and a file for each sub-agent."""

import json
import os
from collections.abc import Iterable, Iterator

from thinktui.clients.claude_code.calls import call_of, exit_code_in, succeeded
from thinktui.clients.claude_code.folders import home, sub_agents_file
from thinktui.clients.claude_code.prompts import COMMAND_OUTPUT, MADE_UP, users_words, within
from thinktui.clients.contract import Origin, Source
from thinktui.clients.events import (
    Approved,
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
    Withdrawn,
)
from thinktui.clients.json_lines import LinesReading, LinesTranscripts
from thinktui.clients.payloads import (
    items,
    label,
    member,
    moment,
    number,
    result_text,
    text,
)
from thinktui.core.files import read_regular

_DENIED = "The user doesn't want to"
_INTERRUPTED = "[Request interrupted by user"


def _text_of(content: object) -> str:
    blocks = (text(block, "text") for block in items(content) if text(block, "type") == "text")
    return text(content) or "\n".join(blocks)


class _Reading(LinesReading):
    def __init__(self, source: Source, place: object = None, until: object = None) -> None:
        super().__init__(source, place, until)
        self._calls: dict[str, Call] = {}
        self._queue: list[str] = []
        """What the user has typed while the agent works."""
        self._is_working = True
        self._expects_local_command = False

    @property
    def is_settled(self) -> bool:
        return not (self._calls or self._queue or self._expects_local_command)

    def origin_in(self, lines: Iterable[Json]) -> Origin | None:
        origin = None
        for line in lines:
            if line.get("type") not in ("user", "assistant") or not label(line, "sessionId"):
                continue
            if origin is None:
                origin = Origin(label(line, "sessionId"), text(line, "cwd"), agent=self._agent_of(line))
                origin.workspace, origin.root = origin.folder, label(line, "uuid")
            if line.get("type") == "assistant":
                origin.is_fork = "forkedFrom" in line or "requestSessionId" in line
                break
        return origin

    def id_of(self, line: Json) -> str:
        return label(line, "uuid")

    def translate(self, line: Json) -> Iterator[Event]:
        self.git_branch = label(line, "gitBranch") or self.git_branch
        agent = self._agent_of(line)
        for event in self._read(line, agent):
            event.at, event.agent = event.at or moment(line, "timestamp"), event.agent or agent
            yield event

    def _agent_of(self, line: Json) -> str:
        return (label(line, "agentId") or "sub-agent") if line.get("isSidechain") is True else ""

    def _read(self, line: Json, agent: str) -> Iterator[Event]:
        match line.get("type"), line.get("subtype"):
            case "assistant", _:
                yield from self._from_the_model(line, agent)
            case "user", _:
                yield from self._to_the_model(line, agent)
            case "progress", _ if text(line, "data", "type") == "agent_progress":
                yield from self._from_a_sub_agent(line)
            case "call-started", _:
                yield Approved(Call("", None, label(line, "toolUseId")))
            case "queue-operation", _:
                yield from self._queued(text(line, "operation"), _text_of(line.get("content")))
            case "system", "compact_boundary":
                yield Compacted()
            case "system", "local_command" if (typed := users_words(text(line, "content"))) and not self._is_working:
                yield from (Prompted(typed, has_hook=False), Marked("ended"))
            case "system", "turn_duration":
                yield from self._end("ended", agent)
            case "system", "stop_hook_summary" if not (line.get("hookAdditionalContext") or line.get("hookErrors")):
                yield from self._end("ended", agent)
            case "custom-title", _:
                yield Titled(text(line, "customTitle"), "user")
            case "ai-title", _:
                yield Titled(text(line, "aiTitle"), "client")

    def _from_the_model(self, line: object, agent: str) -> Iterator[Event]:
        message = member(line, "message")
        if member(line, "isApiErrorMessage") is True:
            error = _text_of(member(message, "content"))
            yield from (Spoke("said", error), Marked("ended", error=error))
        if text(message, "model") == "<synthetic>" or member(line, "isApiErrorMessage") is True:
            return
        if not agent:
            counts = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
            if tokens := sum(number(message, "usage", name) or 0 for name in counts):
                self.context_tokens = tokens
            self._is_working = True
        for block in items(message, "content"):
            kind = text(block, "type")
            if kind in ("thinking", "text"):
                yield Spoke("summary" if kind == "thinking" else "said", text(block, kind))
            elif kind == "tool_use":
                call = call_of(label(block, "name"), member(block, "input"), label(block, "id"))
                self._calls[call.id], call.folder = call, text(line, "cwd")
                yield Began(call)
            if kind == "text" and text(message, "stop_reason") == "end_turn":
                yield from self._end("ended", agent)

    def _to_the_model(self, line: object, agent: str) -> Iterator[Event]:
        content = member(line, "message", "content")
        results = [block for block in items(content) if text(block, "type") == "tool_result"]
        for block in results:
            yield from self._result(line, block)
        message = _text_of(content)
        if message.startswith(_INTERRUPTED):
            yield from self._end("ended" if agent else "interrupted", agent)
        elif message.startswith("<local-command-caveat>") and not users_words(message):
            self._expects_local_command = True
        elif agent and not results and member(line, "parentUuid") is None:
            yield self._delegation(agent, message)
        elif not (agent or results or member(line, "isMeta") or member(line, "isCompactSummary")):
            if not message and items(content):
                message = "[image]"
            yield from self._prompted(message)

    def _prompted(self, message: str) -> Iterator[Event]:
        if message.startswith("<task-notification>") and within(message, "task-id").startswith("a"):
            yield Marked("ended", agent=within(message, "task-id")[:200])
        is_local, self._expects_local_command = self._expects_local_command, False
        if (words := users_words(message)) or message.lstrip().startswith(MADE_UP):
            self._is_working = True
            yield Prompted(words, has_hook=not (is_local or message.startswith("<bash-input>")))
        # The client runs such a command itself, and no model is asked.
        if is_local or message.startswith(COMMAND_OUTPUT):
            yield from self._end("ended", "")

    def _result(self, line: object, block: object) -> Iterator[Event]:
        call_id, shown, result = label(block, "tool_use_id"), member(block, "content"), member(line, "toolUseResult")
        call = self._calls.pop(call_id, None) or Call("", None, call_id)
        if member(block, "is_error") is not True:
            yield succeeded(call, result if isinstance(result, dict) else shown)
        elif (error := result_text(shown)).startswith(_DENIED) or text(line, "toolDenialKind"):
            yield Ended(call, "unknown" if text(line, "toolCallEnded") == "stopped_during_run" else "skipped", error)
        else:
            error = error.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
            yield Ended(call, "failed", error, exit_code=exit_code_in(error))
        if helper := label(result, "agentId"):
            yield Delegated(helper, call_id) if member(result, "isAsync") is True else Marked("ended", agent=helper)

    def _delegation(self, agent: str, brief: str) -> Delegated:
        try:
            about = json.loads(read_regular(self.source.original.removesuffix(".jsonl") + ".meta.json"))
        except (OSError, ValueError):
            about = None
        return Delegated(agent, label(about, "toolUseId"), text(about, "description") or brief)

    def _from_a_sub_agent(self, line: Json) -> Iterator[Event]:
        """Some versions copy a sub-agent's calls into its parent's transcript. Its own has them too."""
        agent, inner = label(line, "data", "agentId"), member(line, "data", "message")
        if not agent or os.path.exists(sub_agents_file(self.source.original, agent)):
            return
        if text(inner, "type") == "assistant":
            events = self._from_the_model(inner, agent)
        elif any(text(block, "type") == "tool_result" for block in items(inner, "message", "content")):
            events = self._to_the_model(inner, agent)
        else:
            events = iter([Delegated(agent, label(line, "parentToolUseID"))])
        for event in events:
            event.agent, event.at = event.agent or agent, moment(inner, "timestamp")
            yield event

    def _queued(self, operation: str, message: str) -> Iterator[Event]:
        """A message that the agent takes in mid-turn is removed from the queue, and gets no line as the user's."""
        if operation == "enqueue":
            self._queue.append(message)
        elif operation == "popAll":
            yield from (Withdrawn() for queued in self._queue if users_words(queued))
            self._queue.clear()
        elif self._queue:
            taken = self._queue.pop(self._queue.index(message) if message in self._queue else 0)
            if operation == "remove" and users_words(taken):
                yield Prompted(users_words(taken))

    def _end(self, state: str, agent: str) -> Iterator[Event]:
        if agent or self._is_working:
            yield Marked(state)
        if not agent:
            self._is_working = False


class _Transcripts(LinesTranscripts):
    has_history, reading = True, _Reading
    patterns = ("*/*.jsonl",)
    sub_agent_patterns = ("*/*/subagents/*.jsonl", "*/*/subagents/*/*/agent-*.jsonl")

    def watched(self) -> list[str]:
        return [os.path.join(home(), "projects")]

    def name_of(self, path: str) -> str:
        """Its project's folder is no part of it, since entering a worktree moves the file to another."""
        conversation, is_sub_agents, inner = path.replace(os.sep, "/").rpartition("/subagents/")
        return f"{os.path.basename(conversation)}/{inner}" if is_sub_agents else os.path.basename(path)

    def companions(self, path: str) -> list[str]:
        from glob import escape, glob

        return sorted(glob(sub_agents_file(escape(path), "*")))


TRANSCRIPTS = _Transcripts()
