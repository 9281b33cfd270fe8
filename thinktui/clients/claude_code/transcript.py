"""`projects/FOLDER/ID.jsonl`, and a file for each sub-agent."""

import json
import os
from collections.abc import Iterable, Iterator

from thinktui.clients.claude_code.calls import call_of, exit_code_in, succeeded
from thinktui.clients.claude_code.folders import home, sub_agents_file
from thinktui.clients.claude_code.prompts import COMMAND_OUTPUT, starts_a_turn_of_its_own, users_words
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
    Retrying,
    Rewound,
    Spoke,
    Titled,
    Withdrawn,
)
from thinktui.clients.json_lines import LinesReading, LinesTranscripts, lines_with
from thinktui.clients.payloads import (
    items,
    label,
    member,
    moment,
    number,
    result_text,
    text,
)
from thinktui.clients.wrappers import within
from thinktui.core.files import read_regular

_DENIED = "The user doesn't want to"
_FEEDBACK = "the user said:\n"
_INTERRUPTED = "[Request interrupted by user"
_KNOWN_TYPES = frozenset(
    [
        "assistant",
        "user",
        "system",
        "progress",
        "attachment",
        "queue-operation",
        "call-started",
        "custom-title",
        "ai-title",
        "agent-name",
        "summary",
        "tag",
        "file-history-snapshot",
        "file-history-delta",
        "last-prompt",
        "pr-link",
        "permission-mode",
        "mode",
        "relocated",
        "worktree-state",
        "continued-in",
        "api-request",
        "api-request-route",
        "api-request-blob",
        "api-request-shape",
        "atis-latch",
        "cost-state",
        "declined-call",
        "tools-used",
        "agent-setting",
        "agent-color",
        "content-replacement",
        "attribution-snapshot",
        "bridge-session",
    ]
)
_MOST_CONTINUATIONS = 20
_LONG_RETRY_MS = 30_000


def _text_of(content: object) -> str:
    blocks = (text(block, "text") for block in items(content) if text(block, "type") == "text")
    return text(content) or "\n".join(blocks)


def _is_the_users(line: Json) -> bool:
    if line.get("type") != "user" or any(line.get(flag) for flag in ("isMeta", "isSidechain", "isCompactSummary")):
        return False
    message = _text_of(member(line, "message", "content"))
    return bool(users_words(message)) and not message.startswith(_INTERRUPTED)


class _Reading(LinesReading):
    def __init__(self, source: Source, place: object = None, until: object = None) -> None:
        super().__init__(source, place, until)
        self._calls: dict[str, Call] = {}
        self._queue: list[str] = []
        """What the user has typed while the agent works."""
        self._is_working = True
        self._expects_local_command = False
        self._taken_from_the_queue = 0
        """Each may come again, as an attachment."""
        self._users_command: Call | None = None
        self.copied_from = ""

    @property
    def is_settled(self) -> bool:
        waiting = (self._calls, self._queue, self._taken_from_the_queue, self._users_command)
        return not (any(waiting) or self._expects_local_command)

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
                self.copied_from = label(line, "requestSessionId")
                break
        return origin

    def id_of(self, line: Json) -> str:
        return label(line, "uuid")

    def translate(self, line: Json) -> Iterator[Event]:
        if line.get("type") == "progress" and text(line, "data", "type") != "agent_progress":
            self._note_as_the_last(line)  # Half of all lines are these.
            return
        self.git_branch = label(line, "gitBranch") or self.git_branch
        self.version = label(line, "version") or self.version
        agent, kind = self._agent_of(line), label(line, "type")
        if kind not in _KNOWN_TYPES:
            self.note_unknown_record(kind)
        if agent and line.get("parentUuid") is None and text(line, "message", "content") == "Warmup":
            self.carried["warm_up"] = agent
        if agent and self.carried.get("warm_up") == agent:
            self.is_a_chore = True
            return
        for event in self._read(line, agent):
            event.at, event.agent = event.at or moment(line, "timestamp"), event.agent or agent
            yield event
        self._note_as_the_last(line)

    def _note_as_the_last(self, line: Json) -> None:
        if "uuid" in line and line.get("isSidechain") is not True:
            self.carried["last"], self.carried["last_at"] = label(line, "uuid"), label(line, "timestamp")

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
            case "attachment", _ if not agent and text(line, "attachment", "type") == "queued_command":
                yield from self._attached(line["attachment"])
            case "system", "api_error" if not agent and (number(line, "retryInMs") or 0) >= _LONG_RETRY_MS:
                yield Retrying(
                    f"retrying after an API error: {text(line, 'error', 'error', 'error', 'message')}".rstrip(": ")
                )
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
            case "agent-name", _:
                yield Titled(text(line, "agentName"), "client")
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
            usage = member(message, "usage")
            if tokens := sum(number(usage, name) or 0 for name in counts):
                self.context_tokens = tokens
            self._is_working, self._taken_from_the_queue = True, 0
        for block in items(message, "content"):
            kind = text(block, "type")
            if kind in ("thinking", "text"):
                yield Spoke("summary" if kind == "thinking" else "said", text(block, kind))
            elif kind.endswith("_tool_result"):
                yield self._result_from_the_api(block)
            elif kind in ("tool_use", "server_tool_use", "mcp_tool_use"):
                call = call_of(label(block, "name"), member(block, "input"), label(block, "id"))
                self._calls[call.id], call.folder = call, text(line, "cwd")
                yield Began(call)
            elif kind != "redacted_thinking":
                self.note_unknown_record(kind)
            if kind == "text" and text(message, "stop_reason") == "end_turn":
                yield from self._end("ended", agent)

    def _result_from_the_api(self, block: object) -> Ended:
        call_id, content = label(block, "tool_use_id"), member(block, "content")
        call = self._calls.pop(call_id, None) or Call("", None, call_id)
        if text(content, "type").endswith("_error") or member(block, "is_error") is True:
            return Ended(call, "failed", text(content, "error_code") or result_text(content))
        if "redacted" in text(content, "type"):
            return Ended(call, "ok")
        pages = [f"{text(page, 'title')} {text(page, 'url')}" for page in items(content) if text(page, "url")]
        return Ended(call, "ok", "\n".join(pages) or result_text(content))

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
            yield from self._prompted(message, line)

    def _rewound_before(self, prompt: object) -> Iterator[Rewound]:
        """A prompt that takes the place of another has the same parent."""
        parent, last = label(prompt, "parentUuid"), self.carried.get("last")
        if not last or parent == last:
            return
        replaced = None
        for line in lines_with(self.source.path, f'"{parent}"' if parent else '"parentUuid":null', self.offset):
            if label(line, "uuid") == label(prompt, "uuid"):
                return  # The history is being written again.
            if label(line, "parentUuid") == parent and _is_the_users(line):
                replaced = replaced or line
            if replaced and parent in ("", label(line, "uuid")):
                rewound = Rewound(since=moment(replaced, "timestamp"))
                rewound.at = moment(self.carried, "last_at")
                yield rewound
                return

    def _prompted(self, message: str, line: object) -> Iterator[Event]:
        if message.startswith("<task-notification>") and within(message, "task-id").startswith("a"):
            yield Marked("ended", agent=within(message, "task-id")[:200])
        is_local, self._expects_local_command = self._expects_local_command, False
        if (words := users_words(message)) or starts_a_turn_of_its_own(message):
            self._is_working = True
            if words:
                yield from self._rewound_before(line)
            yield Prompted(words, has_hook=not (is_local or message.startswith("<bash-input>")))
        yield from self._run_by_the_user(message, label(line, "uuid"))
        # The client runs such a command itself, and no model is asked.
        if is_local or message.startswith(COMMAND_OUTPUT):
            yield from self._end("ended", "")

    def _run_by_the_user(self, message: str, line_id: str) -> Iterator[Event]:
        """With `!`. Its status is not saved."""
        call, self._users_command = self._users_command, None
        if message.startswith("<bash-input>"):
            self._users_command = call_of("Bash", {"command": within(message, "bash-input")}, line_id)
        elif call and message.startswith(COMMAND_OUTPUT):
            streams = (within(message, "bash-stdout"), within(message, "bash-stderr"))
            ended = Ended(call, "unknown", "\n".join(filter(None, streams)))
            ended.status = None
            yield ended

    def _result(self, line: object, block: object) -> Iterator[Event]:
        call_id, shown, result = label(block, "tool_use_id"), member(block, "content"), member(line, "toolUseResult")
        call = self._calls.pop(call_id, None) or Call("", None, call_id)
        if member(block, "is_error") is not True:
            yield succeeded(call, result if isinstance(result, dict) else shown)
        elif (error := result_text(shown)).startswith(_DENIED) or text(line, "toolDenialKind"):
            yield Ended(call, "unknown" if text(line, "toolCallEnded") == "stopped_during_run" else "skipped", error)
            if feedback := text(line, "userFeedback") or error.partition(_FEEDBACK)[2]:
                yield Prompted(feedback.partition("\n\nNote: The user's next")[0], has_hook=False, is_aside=True)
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
                self._taken_from_the_queue += 1
                yield Prompted(users_words(taken), is_aside=True)

    def _attached(self, attachment: object) -> Iterator[Event]:
        """The desktop app may log no queue."""
        message = _text_of(member(attachment, "prompt"))
        is_the_users = text(attachment, "origin", "kind") in ("", "human") and not member(attachment, "isMeta")
        if not (is_the_users and users_words(message)) or message in self._queue:
            return
        if self._taken_from_the_queue:
            self._taken_from_the_queue -= 1
        else:
            yield Prompted(users_words(message), is_aside=True)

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

    def carried_on_by(self, source: Source) -> str:
        """In the background a conversation gets a new id, which the end of its old file gives."""
        reading = _Reading(source)
        if (origin := reading.origin()) is None or origin.agent:
            return ""
        earlier = reading.copied_from
        for _ in range(_MOST_CONTINUATIONS if earlier else 0):
            path = os.path.join(os.path.dirname(source.original), f"{os.path.basename(earlier)}.jsonl")
            handovers = (label(line, "continuedInSessionId") for line in lines_with(path, "continuedInSessionId"))
            later = next(filter(None, handovers), "")
            if later == origin.conversation:
                return earlier
            earlier = later
        return ""

    def companions(self, path: str) -> list[str]:
        from glob import escape, glob

        return sorted(glob(sub_agents_file(escape(path), "*")))


TRANSCRIPTS = _Transcripts()
