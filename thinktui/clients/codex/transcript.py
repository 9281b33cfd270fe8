"""`sessions/YEAR/MONTH/DAY/rollout-*.jsonl`. A sub-agent has a file like any other."""

import json
import os
import re
from collections.abc import Iterable, Iterator

from thinktui.clients.calls import answers_in
from thinktui.clients.codex.calls import call_of, edits_in, patch_of
from thinktui.clients.codex.folders import home, title_of
from thinktui.clients.codex.prompts import users_words
from thinktui.clients.contract import Origin, Source
from thinktui.clients.events import (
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
from thinktui.clients.payloads import (
    exit_code,
    items,
    label,
    member,
    moment,
    number,
    parsed,
    result_text,
    text,
)

# By what they are called in the transcript, what the hooks call them.
_HOOKS_NAMES = {"exec_command": "Bash", "shell": "Bash", "shell_command": "Bash"}
# What a script does with these gets an item of its own, or is part of another call.
_ITEMISED = ("exec_command", "write_stdin", "apply_patch", "mcp__", "view_image", "web")
_KEPT_OUTPUT_CHARACTERS = 200_000


class _Reading(LinesReading):
    """Older versions log each call and its output. Newer ones call tools from a script, and log an item for each."""

    def __init__(self, source: Source, place: object = None, until: object = None) -> None:
        super().__init__(source, place, until)
        self._first_turn = "" if place else source.first_turn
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

    def begin(self, first_lines: Iterable[Json]) -> None:
        self.origin_in(first_lines)

    def origin_in(self, lines: Iterable[Json]) -> Origin | None:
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
            self._began_at, self._is_replay = moment(line, "timestamp"), bool(self._first_turn)
        root = label(meta, "session_id")
        conversation = parent or thread
        if parent and root not in ("", thread):
            conversation = root
        return Origin(conversation, text(meta, "cwd"), agent=self._agent)

    def translate(self, line: Json) -> Iterator[Event]:
        at, payload = moment(line, "timestamp"), line.get("payload")
        self._is_replay = self._is_replay and label(payload, "turn_id") != self._first_turn
        if self._is_replay or (number(line, "ordinal") or 0) < self._own_from or 0 < at < self._began_at + 0.1:
            return
        for event in self._read(text(line, "type"), text(payload, "type"), payload, member(line, "metadata")):
            event.at, event.agent = event.at or at, event.agent or self._agent
            yield event

    def _read(self, outer: str, kind: str, payload: object, metadata: object) -> Iterator[Event]:
        match outer or "response_item", kind:
            case "session_meta", _ if not self._agent and (title := title_of(home(), label(payload, "id"))):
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
                yield Prompted(users_words(text(payload, "message")) or "[image]")
            case "task_started" if self._agent:
                yield Marked("resumed")
            case "item_completed":
                yield from self._item(member(payload, "item"), (number(payload, "started_at_ms") or 0) / 1000)
            case "patch_apply_end" if call := self._calls.get(label(payload, "call_id")):
                call.edits = edits_in(member(payload, "changes")) or call.edits
            case "web_search_end":
                call = call_of("web_search", {"query": text(payload, "query")}, label(payload, "call_id"))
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
            self._calls[call_id] = call_of(_HOOKS_NAMES.get(name, name), arguments, call_id)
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
                    users_words("\n".join(text(part, "text") for part in items(item, "content"))) or "[image]"
                )
                return
            case "SubAgentActivity" if text(item, "kind") == "started":
                yield Delegated(label(item, "agent_thread_id"), item_id)
                return
            case "CommandExecution" if not member(item, "command"):
                yield from [Ended(Call("", None, item_id), "failed", exit_code=code)] if code else ()
                return
            case "CommandExecution":
                call, output = call_of("Bash", item, item_id), text(item, "aggregated_output")
            case "FileChange":
                call, output = (
                    call_of("apply_patch", patch_of(member(item, "changes")), item_id),
                    text(item, "stdout") + text(item, "stderr"),
                )
                call.edits = edits_in(member(item, "changes"))
            case "McpToolCall":
                call = call_of(
                    f"mcp__{label(item, 'server')}__{label(item, 'tool')}", member(item, "arguments"), item_id
                )
                output = result_text(member(item, "result")) or text(item, "error", "message")
            case "WebSearch" | "ImageView" as kind:
                name, key = ("web_search", "query") if kind == "WebSearch" else ("view_image", "path")
                call, output = call_of(name, {key: text(item, key)}, item_id), ""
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


def _calls_without_items(script: str, output: str) -> Iterator[Event]:
    """They have no ids, and only the script says what they were given."""
    for found in re.finditer(r"\btools\.(\w{1,100})\(", script[:100_000]):
        if not found[1].startswith(_ITEMISED):
            try:
                arguments = json.JSONDecoder().raw_decode(script, found.end())[0]
            except (ValueError, RecursionError):
                arguments = script[found.end() :]
            yield Ended(call_of(found[1], arguments, ""), "ok" if output.startswith("Script completed") else "unknown")


class _Transcripts(LinesTranscripts):
    has_history, reading = True, _Reading
    patterns = ("*/*/*/rollout-*.jsonl",)

    def watched(self) -> list[str]:
        return [os.path.join(home(), "sessions")]


TRANSCRIPTS = _Transcripts()
