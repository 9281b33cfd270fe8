"""`sessions/YEAR/MONTH/DAY/rollout-*.jsonl`. A sub-agent has a file like any other. A rewind begins a new one."""

import os
from collections.abc import Iterable, Iterator

from thinktui.clients.codex.calls import call_of
from thinktui.clients.codex.folders import home, is_imported_from_a_file, title_of
from thinktui.clients.codex.prompts import agents_words, answers_given, users_words
from thinktui.clients.codex.results import Calls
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
    Rewound,
    Spoke,
    Titled,
)
from thinktui.clients.json_lines import LinesReading, LinesTranscripts, lines_with
from thinktui.clients.payloads import items, label, member, moment, number, parsed, result_text, text
from thinktui.core.model.checksum import checksum

_CHORES = ("guardian", "memory_consolidation", "compact")
_ITEMS_OF_CALLS = ("CommandExecution", "FileChange", "McpToolCall", "WebSearch", "ImageView", "Extension")
# They repeat what another record says, or tell nothing that we show.
_PASSED_OVER = frozenset(
    [
        "session_meta",
        "turn_context",
        "inter_agent_communication_metadata",
        "token_usage_record",
        "world_state",
        "message",
        "additional_tools",
        "web_search_call",
        "ghost_snapshot",
        "compaction",
        "agent_message",
        "agent_reasoning",
        "agent_reasoning_raw_content",
        "context_compacted",
        "thread_settings_applied",
        "token_count",
        "task_started",
        "user_message",
        "item_started",
        "error",
        "warning",
        "entered_review_mode",
        "exited_review_mode",
        "view_image_tool_call",
        "guardian_assessment",
        "thread_goal_updated",
        "AgentMessage",
        "Reasoning",
        "ContextCompaction",
        "Plan",
        "UserMessage",
        "EnteredReviewMode",
        "ExitedReviewMode",
        "SubAgentActivity",
        "CollabAgentToolCall",
        "HookPrompt",
    ]
)


class _Reading(LinesReading):
    def __init__(self, source: Source, place: object = None, until: object = None) -> None:
        super().__init__(source, place, until)
        self._first_turn = "" if place else source.first_turn
        self._agent = self._thread = self._role = ""
        self._own_from = 0
        """The ordinal at which a sub-agent's replay of its parent ends."""
        self._began_at, self._is_replay = 0.0, False
        self._calls = Calls(self)

    @property
    def is_settled(self) -> bool:
        return self._calls.are_settled

    def begin(self, first_lines: Iterable[Json]) -> None:
        self.origin_in(first_lines)

    def origin_in(self, lines: Iterable[Json]) -> Origin | None:
        line = next(iter(lines), None)
        meta = member(line, "payload")
        if text(line, "type") != "session_meta" or not (thread := label(meta, "id")):
            return None
        started_as = member(meta, "source", "subagent")
        parent = label(meta, "parent_thread_id") or label(started_as, "thread_spawn", "parent_thread_id")
        self._thread, self._agent, self.git_branch = thread, thread if parent else "", label(meta, "git", "branch")
        self._role, self.version = text(started_as) or text(started_as, "other"), label(meta, "cli_version")
        self._own_from = number(meta, "subagent_history_start_ordinal") or 0
        if label(meta, "forked_from_id") and not (self._own_from or member(meta, "history_base")):
            # An older fork's replay is told only by its time: it is all written at once.
            self._began_at, self._is_replay = moment(line, "timestamp"), bool(self._first_turn)
        root = label(meta, "session_id")
        conversation = parent or thread
        if parent and root not in ("", thread):
            conversation = root
        return Origin(conversation, text(meta, "cwd"), agent=self._agent)

    def events(self) -> Iterator[Event]:
        yield from super().events()
        # Its transcript is not written to when it is named, and the index does not say who named it.
        if not self._agent and not self._until and (title := title_of(home(), self._thread)):
            titled = Titled(title, "client")
            titled.key = f"{self._thread} {checksum(title)}"
            yield titled

    def translate(self, line: Json) -> Iterator[Event]:
        at, payload = moment(line, "timestamp"), line.get("payload")
        self._is_replay = self._is_replay and label(payload, "turn_id") != self._first_turn
        if self._is_replay or (number(line, "ordinal") or 0) < self._own_from or 0 < at < self._began_at + 0.1:
            return
        if self._role in _CHORES or self._is_copied_from_elsewhere(payload):
            self.is_a_chore = True
            return
        for event in self._read(text(line, "type"), text(payload, "type"), payload, member(line, "metadata")):
            event.at, event.agent = event.at or at, event.agent or self._agent
            yield event

    def _is_copied_from_elsewhere(self, payload: object) -> bool:
        if text(payload, "type") == "task_started":
            is_import = text(payload, "turn_id").startswith("external-import")
            self.carried["is_copy"] = is_import and is_imported_from_a_file(home(), self._thread)
        return self.carried.get("is_copy") is True

    def _read(self, outer: str, kind: str, payload: object, metadata: object) -> Iterator[Event]:
        match outer or "response_item", kind:
            case "session_meta", _ if not (self._agent or label(payload, "forked_from_id")):
                yield from self._rewound(member(payload, "history_base"))
            case "compacted", _:
                yield Compacted()
            case "response_item", "reasoning":
                yield Spoke("summary", "\n\n".join(text(part, "text") for part in items(payload, "summary")))
            case "response_item", "message" if text(payload, "role") == "assistant":
                words = "".join(text(part, "text") for part in items(payload, "content"))
                # Codex puts a review's JSON into words, in the conversation that asked for it.
                is_json = self._role == "review" and words.lstrip().startswith(("{", "```json"))
                if not (is_json or member(metadata, "compaction_output")):
                    yield Spoke("said", agents_words(words))
            case "response_item", "function_call" | "custom_tool_call" | "tool_search_call" | "local_shell_call":
                yield from self._calls.called(payload)
            case "response_item", "function_call_output" | "custom_tool_call_output" | "tool_search_output":
                yield from self._calls.returned(label(payload, "call_id"), result_text(member(payload, "output")))
            case "event_msg", _:
                yield from self._event(kind, payload)
            case _:
                self._pass_over(kind if outer == "response_item" else outer)

    def _event(self, kind: str, payload: object) -> Iterator[Event]:
        match kind:
            case "user_message" if not self._agent:
                yield from self._prompted(text(payload, "message"))
            case "task_started":
                self.carried["is_prompted"] = False
                if self._agent:
                    yield Marked("resumed")
            case "item_completed":
                yield from self._item(member(payload, "item"), (number(payload, "started_at_ms") or 0) / 1000)
            case "patch_apply_end" | "exec_command_end" | "mcp_tool_call_end":
                self._calls.note_end(kind, payload)
            case "web_search_end":
                call = call_of("web_search", {"query": text(payload, "query")}, label(payload, "call_id"))
                yield from (Began(call), Ended(call, "ok"))
            case "token_count" if not self._agent:
                self.context_tokens = number(payload, "info", "last_token_usage", "total_tokens") or self.context_tokens
            case "thread_rolled_back":
                yield Rewound(turns=number(payload, "num_turns") or 0)
            case "thread_name_updated" if not self._agent:
                yield Titled(text(payload, "thread_name"), "client")
            case "thread_goal_updated" if not self._agent:
                yield from self._goal(payload)
            case "task_complete" | "turn_aborted":
                self.carried.pop("is_prompted", None)
                if error := text(payload, "error", "message"):
                    error = text(parsed(error), "error", "message") or error
                    yield Spoke("said", error)
                yield Marked("interrupted" if kind == "turn_aborted" and not self._agent else "ended", error=error)
            case _:
                self._pass_over(kind)

    def _item(self, item: object, started_at: float) -> Iterator[Event]:
        kind = text(item, "type")
        if kind == "UserMessage" and not self._agent:
            yield from self._prompted("\n".join(text(part, "text") for part in items(item, "content")))
        elif kind == "SubAgentActivity" and text(item, "kind") == "started":
            yield Delegated(label(item, "agent_thread_id"), label(item, "id"))
        elif kind in _ITEMS_OF_CALLS:
            if text(item, "source") == "user_shell":
                prompt = Prompted(f"!{call_of('Bash', item, '').text}", has_hook=False, is_aside=self._is_prompted)
                prompt.at = started_at
                yield prompt
            yield from self._calls.item(item, started_at)
        else:
            self._pass_over(kind)

    @property
    def _is_prompted(self) -> bool:
        return self.carried.get("is_prompted") is True

    def _prompted(self, message: str) -> Iterator[Event]:
        for answer in answers_given(message):
            _, call_id, *_ = [*items(parsed(text(answer, "questionItemId"))), "", ""]
            if text(call_id):
                yield Ended(Call("", None, label(call_id)), "ok", text(answer, "answer"))
        words = users_words(message) if message.strip() else "[image]"
        yield Prompted(words, is_aside=self._is_prompted)
        if words and "is_prompted" in self.carried:
            self.carried["is_prompted"] = True

    def _goal(self, payload: object) -> Iterator[Event]:
        """It is logged again at each step towards it. One that is set within a turn is the agent's own."""
        objective = text(payload, "goal", "objective")
        is_new, self.carried["goal"] = self.carried.get("goal") != checksum(objective), checksum(objective)
        if objective and is_new and text(payload, "goal", "status") == "active" and not member(payload, "turnId"):
            yield Prompted(f"/goal {objective}", has_hook=False, is_aside=self._is_prompted)

    def _rewound(self, base: object) -> Iterator[Event]:
        """The earlier file has the time of the first line that was dropped."""
        from glob import escape, glob

        if (ordinal := number(base, "end_ordinal_exclusive")) is None:
            return
        name = f"rollout-*{escape(label(base, 'thread_id') or self._thread)}.jsonl"
        for path in glob(os.path.join(escape(home()), "sessions", "*", "*", "*", name)):
            dropped = (line for line in lines_with(path, '"task_started"') if (number(line, "ordinal") or 0) >= ordinal)
            if times := [moment(line, "timestamp") for line in dropped]:
                rewound = Rewound(since=min(times))
                rewound.at = moment(next(lines_with(path, '"timestamp"'), None), "timestamp")
                yield rewound

    def _pass_over(self, kind: str) -> None:
        if kind not in _PASSED_OVER:
            self.note_unknown_record(kind[:100])


class _Transcripts(LinesTranscripts):
    has_history, reading = True, _Reading
    patterns = ("*/*/*/rollout-*.jsonl", "rollout-*.jsonl")

    def watched(self) -> list[str]:
        return [os.path.join(home(), name) for name in ("sessions", "archived_sessions")]

    def source(self, path: str, pattern: str = "") -> Source:
        """It has changed, too, when its name has."""
        source = super().source(path, pattern)
        if isinstance(source.stamp, list):
            source.stamp.append(checksum(title_of(home(), os.path.basename(path)[28:64])))
        return source


TRANSCRIPTS = _Transcripts()
