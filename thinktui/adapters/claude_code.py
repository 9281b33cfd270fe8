"""Claude Code. It sends no hook on a denial or on Esc; its transcript tells of both."""

import json
import os
import re
from collections.abc import Iterable, Iterator

from thinktui.adapters import claude_session, hook_protocol
from thinktui.adapters.calls import answers_in, categories, read_call, todo
from thinktui.adapters.events import (
    UNFINISHED,
    Adapter,
    Answer,
    Approved,
    Asked,
    Began,
    Call,
    Compacted,
    Delegated,
    Edit,
    Ended,
    Event,
    Finished,
    Glance,
    Json,
    Marked,
    Origin,
    Prompted,
    Spoke,
    Titled,
    Transcript,
)
from thinktui.adapters.payloads import exit_code, items, label, member, moment, number, parsed, result_text, text
from thinktui.core.storage.files import read_regular

_CATEGORIES = categories(
    shell="Bash PowerShell",
    edit="Edit MultiEdit Write NotebookEdit",
    read="Read NotebookRead",
    search="Grep Glob LS LSP ToolSearch",
    web="WebFetch WebSearch",
    plan="TodoWrite TaskCreate TaskUpdate TaskList TaskGet EnterPlanMode ExitPlanMode",
    question="AskUserQuestion",
    agent="Agent Task",
)
# A message that begins with one of these tags is the client's own.
_MADE_UP = (
    "<task-notification>",
    "<agent-notification>",
    "<teammate-message",
    "<cross-session-message",
    "<agent-message",
)
_COMMAND_OUTPUT = ("<local-command-stdout>", "<local-command-stderr>", "<bash-stdout>", "<bash-stderr>")
_LEADING_TAG = r"(?s)\s*<(ide_\w+|system-reminder|local-command-caveat)>.*?</\1>\s*"
_DENIED = "The user doesn't want to"
_INTERRUPTED = "[Request interrupted by user"


def _users_words(message: str) -> str:
    """Empty if the client wrote it all."""
    while message.lstrip().startswith("<") and (tag := re.match(_LEADING_TAG, message)):
        message = message[tag.end() :]
    start = message.lstrip()
    if start.startswith(("<command-name>", "<command-message>")):
        return f"{_within(start, 'command-name')} {_within(start, 'command-args')}".strip()
    if start.startswith("<bash-input>"):
        return f"!{_within(start, 'bash-input')}"
    if "pasted_content" in message:
        return re.sub(r"</?pasted_content\b[^>\n]{0,80}>\n?", "", message).strip()
    return "" if start.startswith((*_MADE_UP, *_COMMAND_OUTPUT, "<system-reminder>")) else message


def _within(message: str, tag: str) -> str:
    return message.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def _text_of(content: object) -> str:
    blocks = (text(block, "text") for block in items(content) if text(block, "type") == "text")
    return text(content) or "\n".join(blocks)


def _exit_code(error: str) -> int | None:
    return exit_code(error[:30].partition("\n")[0], "Exit code ")


def _call(name: str, arguments: object, call_id: str) -> Call:
    call = read_call(name, arguments, call_id, _CATEGORIES)
    call.asks = call.asks or name == "ExitPlanMode"
    if name in ("TaskCreate", "TaskUpdate"):
        call.todos = [todo(arguments, label(arguments, "taskId") or "new")]
    return call


def _succeeded(call: Call, result: object) -> Ended:
    plan = text(result, "plan") if call.name == "ExitPlanMode" else ""
    if isinstance(result, dict) and (call.edits or call.todos or plan or "prompt" in result):
        output = result_text(result.get("content")) if call.category == "agent" else ""  # The rest repeats the call.
    else:
        output = answers_in(result) or result_text(result)
    ended = Ended(_call(call.name, {"plan": plan}, call.id) if plan else call, "ok", output)
    if (
        member(result, "backgroundTaskId")
        or member(result, "interrupted")
        or member(call.arguments, "run_in_background")
    ):
        ended.status = UNFINISHED
    elif member(result, "returnCodeInterpretation") or member(result, "persistedOutputPath"):
        ended.status = None if member(result, "returnCodeInterpretation") else 0
        if member(result, "persistedOutputPath"):
            ended.output += "\n… the rest was truncated"
    if call.todos and (created := label(result, "task", "id")):
        call.todos[0]["id"] = created
    for edit in call.edits:
        _take_texts(edit, result)
    return ended


def _take_texts(edit: Edit, result: object) -> None:
    """Its own patch has spaces for tabs, so that is the last resort."""
    before, is_new = member(result, "originalFile"), text(result, "type") == "create"
    if text(result, "oldString"):
        edit.replacements = [(text(result, "oldString"), text(result, "newString"))]
    if is_new or (before == "" and len(edit.replacements) == 1):
        edit.kind, edit.before, edit.after = "add", "", edit.replacements[0][1] if edit.replacements else edit.after
    elif (
        isinstance(before, str) and (after := edit.applied_to(before) if edit.after is None else edit.after) is not None
    ):
        edit.before, edit.after = before, after
    elif hunks := items(result, "structuredPatch"):
        edit.after, edit.diff = (
            None,
            "".join(
                f"@@ -{number(hunk, 'oldStart')} +{number(hunk, 'newStart')} @@\n"
                + "".join(f"{line}\n" for line in items(hunk, "lines"))
                for hunk in hunks
            ),
        )


def _call_in(payload: Json) -> Call:
    return _call(label(payload, "tool_name"), payload.get("tool_input"), label(payload, "tool_use_id"))


def _after_tool(payload: Json) -> list[Event]:
    ended = _succeeded(_call_in(payload), payload.get("tool_response"))
    ended.duration_ms, ended.takes_message = number(payload, "duration_ms"), True
    # A sub-agent that is stopped sends nothing of its own.
    is_stop = ended.call.name == "TaskStop" and text(payload, "tool_response", "task_type") == "local_agent"
    stopped = label(payload, "tool_response", "task_id") if is_stop else ""
    return [Marked("ended", agent=stopped), ended] if stopped else [ended]


def _after_failure(payload: Json) -> list[Event]:
    error, is_esc, took = text(payload, "error"), payload.get("is_interrupt") is True, number(payload, "duration_ms")
    state, code = "unknown" if is_esc else "failed", _exit_code(error)
    return [Ended(_call_in(payload), state, error, exit_code=code, duration_ms=took, takes_message=not is_esc)]


def _stop(payload: Json) -> list[Event]:
    finished = Finished(text(payload, "last_assistant_message"), takes_message=True)
    if "background_tasks" in payload:
        running = [
            task for task in items(payload, "background_tasks") if text(task, "status") in ("running", "pending")
        ]
        finished.still_working = [label(task, "id") for task in running if text(task, "type") == "subagent"][:100]
        finished.background_shells = sum(text(task, "type") == "shell" for task in running)
    return [finished]


def _stop_failure(payload: Json) -> list[Event]:
    # It also comes for an inner query, while the turn goes on. A client that keeps a session file is checked instead.
    if text(payload, "agent_id") or os.path.isdir(claude_session.folder_beside(text(payload, "transcript_path"))):
        return []
    error = text(payload, "last_assistant_message") or text(payload, "error_details") or text(payload, "error")
    return [Spoke("said", error), Marked("ended", error=error or "an API error")]


def _notification(payload: Json) -> list[Event]:
    kind = text(payload, "notification_type")
    if kind in ("permission_prompt", "elicitation_dialog", "elicitation_url_dialog"):
        return [Asked(None, text(payload, "message"))]
    return [Marked("ended")] if kind == "idle_prompt" else []


class _Transcript(Transcript):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._calls: dict[str, Call] = {}
        self._queue: list[str] = []
        """What the user has typed while the agent works."""
        self._is_working = True
        self._expects_local_command = False

    @property
    def is_settled(self) -> bool:
        return not (self._calls or self._queue or self._expects_local_command)

    def origin(self, lines: Iterable[Json]) -> Origin | None:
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

    def companions(self) -> list[str]:
        from glob import escape, glob

        return sorted(glob(_sub_agents_file(escape(self.path), "*")))

    def read(self, line: Json) -> Iterator[Event]:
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
            case "system", "local_command" if (typed := _users_words(text(line, "content"))) and not self._is_working:
                yield from (Prompted(typed), Marked("ended"))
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
                call = _call(label(block, "name"), member(block, "input"), label(block, "id"))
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
        elif message.startswith("<local-command-caveat>") and not _users_words(message):
            self._expects_local_command = True
        elif agent and not results and member(line, "parentUuid") is None:
            yield self._delegation(agent, message)
        elif not (agent or results or member(line, "isMeta") or member(line, "isCompactSummary")):
            if not message and items(content):
                message = "[image]"
            yield from self._prompted(message)

    def _prompted(self, message: str) -> Iterator[Event]:
        if message.startswith("<task-notification>") and _within(message, "task-id").startswith("a"):
            yield Marked("ended", agent=_within(message, "task-id")[:200])
        is_local, self._expects_local_command = self._expects_local_command, False
        if (words := _users_words(message)) or message.lstrip().startswith(_MADE_UP):
            self._is_working = True
            yield Prompted(words)
        # The client runs such a command itself, and no model is asked.
        if is_local or message.startswith(_COMMAND_OUTPUT):
            yield from self._end("ended", "")

    def _result(self, line: object, block: object) -> Iterator[Event]:
        call_id, shown, result = label(block, "tool_use_id"), member(block, "content"), member(line, "toolUseResult")
        call = self._calls.pop(call_id, None) or Call("", None, call_id)
        if member(block, "is_error") is not True:
            yield _succeeded(call, result if isinstance(result, dict) else shown)
        elif (error := result_text(shown)).startswith(_DENIED) or text(line, "toolDenialKind"):
            yield Ended(call, "unknown" if text(line, "toolCallEnded") == "stopped_during_run" else "skipped", error)
        else:
            error = error.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
            yield Ended(call, "failed", error, exit_code=_exit_code(error))
        if helper := label(result, "agentId"):
            yield Delegated(helper, call_id) if member(result, "isAsync") is True else Marked("ended", agent=helper)

    def _delegation(self, agent: str, brief: str) -> Delegated:
        try:
            about = json.loads(read_regular(self.path.removesuffix(".jsonl") + ".meta.json"))
        except (OSError, ValueError):
            about = None
        return Delegated(agent, label(about, "toolUseId"), text(about, "description") or brief)

    def _from_a_sub_agent(self, line: Json) -> Iterator[Event]:
        """Some versions copy a sub-agent's calls into its parent's transcript. Its own has them too."""
        agent, inner = label(line, "data", "agentId"), member(line, "data", "message")
        if not agent or os.path.exists(_sub_agents_file(self.path, agent)):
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
            self._queue.clear()
        elif self._queue:
            taken = self._queue.pop(self._queue.index(message) if message in self._queue else 0)
            if operation == "remove" and _users_words(taken):
                yield Prompted(_users_words(taken))

    def _end(self, state: str, agent: str) -> Iterator[Event]:
        if agent or self._is_working:
            yield Marked(state)
        if not agent:
            self._is_working = False


def _sub_agents_file(transcript: str, agent: str) -> str:
    return os.path.join(transcript.removesuffix(".jsonl"), "subagents", f"agent-{agent}.jsonl")


class _ClaudeCode(Adapter):
    name, program, before_tool = "claude-code", "claude", "PreToolUse"
    transcript = _Transcript
    transcript_files = ("*/*.jsonl", "*/*/subagents/*.jsonl", "*/*/subagents/*/*/agent-*.jsonl")
    conversation_variable = "CLAUDE_CODE_SESSION_ID"
    call_key = "claudecode/toolUseId"
    mcp_name = "claude-code"
    reasoning_advice = (
        'Claude Code asks for summaries of it only with "showThinkingSummaries": true in its settings, '
        "and never with --print."
    )
    resume, headless_words = "claude --resume", ("-p", "--print")

    def __init__(self) -> None:
        self.hooks = {
            "UserPromptSubmit": lambda payload: [Prompted(_users_words(text(payload, "prompt")))],
            "PreToolUse": lambda payload: [Began(_call_in(payload), takes_message=True)],
            "PostToolUse": _after_tool,
            "PostToolUseFailure": _after_failure,
            "PermissionRequest": lambda payload: [Asked(_call_in(payload), takes_answer=True)],
            "Notification": _notification,
            "Stop": _stop,
            "StopFailure": _stop_failure,
            "SubagentStop": hook_protocol.subagent_stop,
            "SessionEnd": lambda _: [Marked("closed")],
        }
        fields = (*hook_protocol.CALL_FIELDS, "agent_id")
        self.served_hooks = {
            "PreToolUse": fields,
            "PostToolUse": (*fields, "tool_response", "duration_ms"),
            "PostToolUseFailure": (*fields, "error", "is_interrupt", "duration_ms"),
        }

    def served_payload(self, arguments: Json, meta: object) -> Json:
        """Every field comes as text: an object as its JSON, and a missing one empty."""
        result = text(arguments, "tool_response")
        # What an MCP tool returns is a list of blocks, or else text, even if that reads as JSON.
        is_structured = result.startswith(
            '[{"type":' if text(arguments, "tool_name").startswith("mcp__") else ("{", "[")
        )
        encoded = ["tool_input", "duration_ms", "is_interrupt"]
        if is_structured:
            encoded.append("tool_response")
        return arguments | {name: parsed(text(arguments, name)) for name in encoded}

    def origin(self, payload: Json) -> Origin | None:
        # Cursor and VS Code run the hooks in Claude Code's settings too. Their events differ, and hold account details.
        if not payload.keys().isdisjoint(("cursor_version", "conversation_id", "timestamp")):
            return None
        agent, transcript = label(payload, "agent_id"), text(payload, "transcript_path")
        if agent:
            # The transcript that a sub-agent's tool events name is its parent's.
            transcript = text(payload, "agent_transcript_path") or _sub_agents_file(transcript, agent)
        origin = Origin(label(payload, "session_id"), text(payload, "cwd"), agent=agent, transcript=transcript)
        origin.workspace = os.environ.get("CLAUDE_PROJECT_DIR", "")
        return origin

    def is_headless(self, command: list[str]) -> bool:
        attended = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED")
        return attended == "0" if attended else super().is_headless(command)

    def glance(self, transcript: str, conversation: str, pid: int | None, agent: str | None) -> Glance | None:
        return claude_session.glance(transcript, conversation, pid) if pid else None

    def conversation_in(self, pid: int) -> str:
        return claude_session.conversation_in(os.path.join(os.path.dirname(self.transcript_folder()), "sessions"), pid)

    def as_it_stands(self, call: Call) -> Call:
        """With ctrl+g the user edits a plan's file, and an approval is of that."""
        if call.name != "ExitPlanMode" or not isinstance(call.arguments, dict):
            return call
        if not (path := text(call.arguments, "planFilePath")):
            return call
        return _call(call.name, call.arguments | {"plan": read_regular(path).decode(errors="replace")}, call.id)

    def decision(self, call: Call, answer: Answer) -> Json:
        decision: Json = {"behavior": "allow"}
        given = call.arguments
        if not answer.allows:
            decision = {"behavior": "deny", "message": answer.message or "The user denied this call."}
        elif isinstance(given, dict) and call.asks:
            # It ignores a bare allow of a plan or a question.
            asked = (text(question, "question") for question in items(given, "questions"))
            answers = dict(zip(asked, map(", ".join, answer.choices), strict=False))
            decision["updatedInput"] = given | ({"answers": answers} if answers else {})
        return {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}

    def transcript_folder(self) -> str:
        return os.path.join(os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"), "projects")

    def answer(self, payload: Json, message: str, *, stops_call: bool) -> Json:
        # At Stop too: `decision: block` would tell the model that the text is not the user's.
        return hook_protocol.answer(payload, message, stops_call=stops_call)


ADAPTER = _ClaudeCode()
