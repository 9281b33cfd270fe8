"""Codex. Only its transcript says that a command failed, and its models may never see a tool's result."""

import json
import os
import re
from collections.abc import Iterable, Iterator

from thinktui.adapters import hook_protocol
from thinktui.adapters.calls import answers_in, categories, read_call
from thinktui.adapters.events import (
    Adapter,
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
from thinktui.adapters.payloads import (
    exit_code,
    items,
    label,
    member,
    members,
    moment,
    number,
    parsed,
    result_text,
    text,
)
from thinktui.core.storage.files import read_regular

_CATEGORIES = categories(
    shell="Bash shell exec_command",
    edit="apply_patch",
    read="view_image read_file",
    search="tool_search list_dir grep_files",
    web="web_search",
    plan="update_plan",
    question="request_user_input",
    agent="spawn_agent collaborationspawn_agent",
)
# By what they are called in the transcript, what the hooks call them.
_HOOKS_NAMES = {"exec_command": "Bash", "shell": "Bash", "shell_command": "Bash"}
# What a script does with these gets an item of its own, or is part of another call.
_ITEMISED = ("exec_command", "write_stdin", "apply_patch", "mcp__", "view_image", "web")
_KEPT_OUTPUT_CHARACTERS = 200_000


def _users_words(prompt: str) -> str:
    is_from_editor = prompt.startswith(("# Context from my IDE", "\n# Context from my IDE", "# Files mentioned by"))
    return prompt.rpartition("## My request for Codex:")[2].strip() if is_from_editor else prompt


def _call(name: str, arguments: object, call_id: str) -> Call:
    call = read_call(name, arguments, call_id, _CATEGORIES)
    if call.category in ("shell", "edit"):
        words = [word for word in items(arguments, "command") if isinstance(word, str)]
        words = words[2:] if words[1:2] in (["-lc"], ["-c"], ["-Command"]) else words
        spellings = (text(arguments), text(arguments, "command"), text(arguments, "cmd"), " ".join(words))
        call.text = next(filter(None, spellings), "")
    return call


def _permission_request(payload: Json) -> list[Event]:
    call = _call_in(payload)
    # Input to a terminal is asked for under an id of its own.
    call.id = label(call.arguments, "approval_id") or label(payload, "approval_id") or call.id
    if reason := text(call.arguments, "description") if call.category == "shell" else "":
        call.body = reason
    return [Asked(call)]


def _call_in(payload: Json) -> Call:
    return _call(label(payload, "tool_name"), payload.get("tool_input"), label(payload, "tool_use_id"))


def _after_tool(payload: Json) -> list[Event]:
    output = result_text(payload.get("tool_response"))
    code = exit_code(output[:30].partition("\n")[0], "Exit code: ")
    state = "failed" if code or member(payload, "tool_response", "isError") is True else "ok"
    ended = Ended(_call_in(payload), state, output, exit_code=code or None, takes_message=True)
    ended.status, ended.output = code, (ended.call.asks and answers_in(parsed(output))) or output
    return [ended]


class _Transcript(Transcript):
    """Older versions log each call and its output. Newer ones call tools from a script, and log an item for each."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._agent = ""
        self._own_from = 0
        """The ordinal at which a sub-agent's replay of its parent ends."""
        self._began_at, self._is_replay = 0.0, False
        self._calls: dict[str, Call] = {}
        self._scripts: dict[str, str] = {}
        self._polls: dict[str, str] = {}
        """By the id of a `write_stdin` call, the process that it polls."""
        self._processes: dict[str, tuple[Call, str]] = {}
        """The commands that are still running, with their output so far."""

    @property
    def is_settled(self) -> bool:
        return not any((self._calls, self._scripts, self._polls, self._processes))

    def origin(self, lines: Iterable[Json]) -> Origin | None:
        line = next(iter(lines), None)
        meta = member(line, "payload")
        if text(line, "type") != "session_meta" or not (thread := label(meta, "id")):
            return None
        parent = label(meta, "parent_thread_id") or label(
            meta, "source", "subagent", "thread_spawn", "parent_thread_id"
        )
        self._agent, self.git_branch = thread if parent else "", label(meta, "git", "branch")
        self._own_from = number(meta, "subagent_history_start_ordinal") or 0
        if label(meta, "forked_from_id") and not (self._own_from or member(meta, "history_base")):
            # An older fork's replay is told only by its time: it is all written at once.
            self._began_at, self._is_replay = moment(line, "timestamp"), bool(self.first_turn)
        root = label(meta, "session_id")
        conversation = parent or thread
        if parent and root not in ("", thread):
            conversation = root
        return Origin(conversation, text(meta, "cwd"), agent=self._agent)

    def read(self, line: Json) -> Iterator[Event]:
        at, payload = moment(line, "timestamp"), line.get("payload")
        self._is_replay = self._is_replay and label(payload, "turn_id") != self.first_turn
        if self._is_replay or (number(line, "ordinal") or 0) < self._own_from or 0 < at < self._began_at + 0.1:
            return
        for event in self._read(text(line, "type"), text(payload, "type"), payload, member(line, "metadata")):
            event.at, event.agent = event.at or at, event.agent or self._agent
            yield event

    def _read(self, outer: str, kind: str, payload: object, metadata: object) -> Iterator[Event]:
        match outer or "response_item", kind:
            case "session_meta", _ if not self._agent and (
                title := _title(os.path.dirname(ADAPTER.transcript_folder()), label(payload, "id"))
            ):
                yield Titled(title, "client")
            case "turn_context", _:
                self.has_reviewer = text(payload, "approvals_reviewer") not in ("", "user")
            case "compacted", _:
                yield Compacted()
            case "response_item", "reasoning":
                yield Spoke("summary", "\n\n".join(text(part, "text") for part in items(payload, "summary")))
            case "response_item", "message" if text(payload, "role") == "assistant" and not member(
                metadata, "compaction_output"
            ):
                yield Spoke("said", "".join(text(part, "text") for part in items(payload, "content")))
            case "response_item", "function_call" | "custom_tool_call" | "tool_search_call":
                yield from self._called(payload)
            case "response_item", "function_call_output" | "custom_tool_call_output" | "tool_search_output":
                yield from self._returned(label(payload, "call_id"), result_text(member(payload, "output")))
            case "event_msg", _:
                yield from self._event(kind, payload)

    def _event(self, kind: str, payload: object) -> Iterator[Event]:
        match kind:
            case "user_message" if not self._agent:
                yield Prompted(_users_words(text(payload, "message")) or "[image]")
            case "task_started" if self._agent:
                yield Marked("resumed")
            case "item_completed":
                yield from self._item(member(payload, "item"), (number(payload, "started_at_ms") or 0) / 1000)
            case "patch_apply_end" if call := self._calls.get(label(payload, "call_id")):
                call.edits = _edits_in(member(payload, "changes")) or call.edits
            case "web_search_end":
                call = _call("web_search", {"query": text(payload, "query")}, label(payload, "call_id"))
                yield from (Began(call), Ended(call, "ok"))
            case "token_count" if not self._agent:
                self.context_tokens = number(payload, "info", "last_token_usage", "total_tokens") or self.context_tokens
            case "task_complete" | "turn_aborted":
                if error := text(payload, "error", "message"):
                    error = text(parsed(error), "error", "message") or error
                    yield Spoke("said", error)
                yield Marked("interrupted" if kind == "turn_aborted" and not self._agent else "ended", error=error)

    def _called(self, payload: object) -> Iterator[Event]:
        name, call_id, space = (
            label(payload, "name") or "tool_search",
            label(payload, "call_id"),
            label(payload, "namespace"),
        )
        given = member(payload, "arguments")
        arguments = parsed(given) if isinstance(given, str) else given or text(payload, "input")
        process = str(member(arguments, "session_id"))
        if name == "exec":
            self._scripts[call_id] = text(arguments)
        elif name == "write_stdin" and process in self._processes:
            self._polls[call_id] = process
        elif name != "wait":  # It only waits for a script.
            name = (
                f"{space}__{name.lstrip('_')}" if space.startswith("mcp__") else space.removeprefix("functions") + name
            )
            self._calls[call_id] = _call(_HOOKS_NAMES.get(name, name), arguments, call_id)
            yield Began(self._calls[call_id])

    def _returned(self, call_id: str, output: str) -> Iterator[Event]:
        if call_id in self._scripts:
            yield from _calls_without_items(self._scripts.pop(call_id), output)
            return
        if (polled := self._polls.pop(call_id, "")) in self._processes:
            call, before = self._processes.pop(polled)
        elif call_id in self._calls:
            call, before = self._calls.pop(call_id), ""
        else:
            return
        head, found, rest = output.partition("Output:\n")
        head, output = (head, rest) if found and "Wall time" in head[:200] else ("", output)
        output = (before + output)[-_KEPT_OUTPUT_CHARACTERS:] if before else output
        if (process := exit_code(head, "Process running with session ID ")) is not None:
            self._processes[str(process)] = call, output
            return
        code = exit_code(head, "Process exited with code ") or exit_code(head, "Exit code: ")
        if not head and ("aborted by user" in output[:100] or "rejected by user" in output[:200]):
            yield Ended(call, "skipped" if "rejected" in output[:200] else "unknown", output)
        else:
            is_refused = not head and call.category in ("shell", "edit")
            output = answers_in(parsed(output)) or output if call.asks else output
            state = "failed" if code or is_refused else "ok"
            yield Ended(call, state, output, exit_code=code or None)

    def _item(self, item: object, started_at: float) -> Iterator[Event]:
        item_id, status, code = label(item, "id"), text(item, "status"), number(item, "exit_code")
        match text(item, "type"):
            case "UserMessage" if not self._agent:
                yield Prompted(
                    _users_words("\n".join(text(part, "text") for part in items(item, "content"))) or "[image]"
                )
                return
            case "SubAgentActivity" if text(item, "kind") == "started":
                yield Delegated(label(item, "agent_thread_id"), item_id)
                return
            case "CommandExecution" if not member(item, "command"):
                yield from [Ended(Call("", None, item_id), "failed", exit_code=code)] if code else ()
                return
            case "CommandExecution":
                call, output = _call("Bash", item, item_id), text(item, "aggregated_output")
            case "FileChange":
                call, output = (
                    _call("apply_patch", _patch_of(member(item, "changes")), item_id),
                    text(item, "stdout") + text(item, "stderr"),
                )
                call.edits = _edits_in(member(item, "changes"))
            case "McpToolCall":
                call = _call(f"mcp__{label(item, 'server')}__{label(item, 'tool')}", member(item, "arguments"), item_id)
                output = result_text(member(item, "result")) or text(item, "error", "message")
            case "WebSearch" | "ImageView" as kind:
                name, key = ("web_search", "query") if kind == "WebSearch" else ("view_image", "path")
                call, output = _call(name, {key: text(item, key)}, item_id), ""
            case _:
                return
        self._processes = {process: known for process, known in self._processes.items() if known[0].id != item_id}
        if not self._calls.pop(item_id, None):
            began = Began(call)
            began.at = started_at
            yield began
        is_failed = code or status == "failed" or member(item, "result", "isError") is True
        state = "failed" if is_failed else "ok"
        if status == "declined":
            state = "skipped"
        yield Ended(call, state, output, exit_code=code or None)


def _title(home: str, thread: str) -> str:
    try:
        lines = read_regular(os.path.join(home, "session_index.jsonl")).decode(errors="replace").split("\n")
    except (OSError, ValueError):
        return ""
    for line in reversed(lines):
        if thread and thread in line:
            return text(parsed(line), "thread_name")
    return ""


def _calls_without_items(script: str, output: str) -> Iterator[Event]:
    """They have no ids, and only the script says what they were given."""
    for found in re.finditer(r"\btools\.(\w{1,100})\(", script[:100_000]):
        if not found[1].startswith(_ITEMISED):
            try:
                arguments = json.JSONDecoder().raw_decode(script, found.end())[0]
            except (ValueError, RecursionError):
                arguments = script[found.end() :]
            yield Ended(_call(found[1], arguments, ""), "ok" if output.startswith("Script completed") else "unknown")


def _edits_in(changes: object) -> list[Edit]:
    edits = []
    for path, change in members(changes).items():
        edit = Edit(path, moved_to=text(change, "move_path"), diff=text(change, "unified_diff"))
        if (kind := text(change, "type")) in ("add", "delete"):
            content = text(change, "content")
            edit.kind = kind
            edit.before, edit.after = ("", content) if kind == "add" else (content, "")
        edits.append(edit)
    return edits


def _patch_of(changes: object) -> str:
    parts = ["*** Begin Patch"]
    for path, change in members(changes).items():
        added = "".join(
            f"+{line}" for line in text(change, "content").splitlines(keepends=True) if text(change, "type") == "add"
        )
        parts.append(
            f"*** {text(change, 'type').title()} File: {path}\n{text(change, 'unified_diff') or added}".rstrip("\n")
        )
    return "\n".join([*parts, "*** End Patch"])


class _Codex(Adapter):
    name, program, before_tool = "codex", "codex", "PreToolUse"
    transcript, hears_by_hook = _Transcript, True
    transcript_files = ("*/*/*/rollout-*.jsonl",)
    conversation_keys, call_key = ("threadId",), "callId"
    mcp_name = "codex-mcp-client"
    reasoning_advice = (
        'Codex asks for no summaries of it by default. Its setting is model_reasoning_summary = "detailed".'
    )
    resume, headless_words = "codex resume", ("exec", "e")

    def __init__(self) -> None:
        self.hooks = {
            # A sub-agent's prompt was written by its parent.
            "UserPromptSubmit": lambda payload: [
                Prompted("" if text(payload, "agent_id") else _users_words(text(payload, "prompt")))
            ],
            "PreToolUse": lambda payload: [Began(_call_in(payload), takes_message=True)],
            "PostToolUse": _after_tool,
            "PermissionRequest": _permission_request,
            "Interrupt": lambda _: [Marked("interrupted")],
            "Stop": lambda payload: [Finished(text(payload, "last_assistant_message"), takes_message=True)],
            "SubagentStop": hook_protocol.subagent_stop,
            "SessionEnd": lambda _: [Marked("closed")],
        }
        fields = (*hook_protocol.CALL_FIELDS, "turn_id")
        self.served_hooks = {"PreToolUse": fields, "PostToolUse": (*fields, "tool_response")}

    def served_payload(self, arguments: Json, meta: object) -> Json:
        # To ask for `agent_id` would fail the main agent's hooks, which have none.
        thread = label(meta, "threadId")
        return arguments if thread == label(arguments, "session_id") else arguments | {"agent_id": thread}

    def origin(self, payload: Json) -> Origin | None:
        transcript = text(payload, "agent_transcript_path") or text(payload, "transcript_path")
        if not transcript and text(payload, "cwd") == "/":
            return None  # A chore of its desktop app.
        origin = Origin(
            label(payload, "session_id"), text(payload, "cwd"), agent=label(payload, "agent_id"), transcript=transcript
        )
        origin.turn = label(payload, "turn_id")
        return origin

    def glance(self, transcript: str, conversation: str, pid: int | None, agent: str | None) -> Glance | None:
        from contextlib import closing

        from thinktui.adapters.codex_daemon import Daemon, home_of

        with closing(Daemon(home_of(transcript))) as daemon:
            return daemon.glance(agent or conversation)

    def title_of(self, transcript: str, conversation: str) -> str:
        from thinktui.adapters.codex_daemon import home_of

        return _title(home_of(transcript), conversation)

    def transcript_folder(self) -> str:
        return os.path.join(os.path.expanduser(os.environ.get("CODEX_HOME") or "~/.codex"), "sessions")

    def answer(self, payload: Json, message: str, *, stops_call: bool) -> Json:
        if payload["hook_event_name"] == "Stop":
            return {"decision": "block", "reason": message}
        return hook_protocol.answer(payload, message, stops_call=stops_call)


ADAPTER = _Codex()
