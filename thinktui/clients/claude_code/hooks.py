"""Its hooks, as commands and as calls of the server."""

import os

from thinktui.clients import hook_protocol
from thinktui.clients.claude_code.calls import call_of, exit_code_in, succeeded
from thinktui.clients.claude_code.folders import sessions_beside, sub_agents_file
from thinktui.clients.claude_code.prompts import users_words
from thinktui.clients.contract import Hooks, Origin
from thinktui.clients.events import Answer, Asked, Began, Call, Ended, Event, Finished, Json, Marked, Prompted, Spoke
from thinktui.clients.payloads import (
    items,
    label,
    number,
    parsed,
    text,
)
from thinktui.core.files import read_regular


def _call_in(payload: Json) -> Call:
    return call_of(label(payload, "tool_name"), payload.get("tool_input"), label(payload, "tool_use_id"))


def _after_tool(payload: Json) -> list[Event]:
    ended = succeeded(_call_in(payload), payload.get("tool_response"))
    ended.duration_ms, ended.takes_message = number(payload, "duration_ms"), True
    # A sub-agent that is stopped sends nothing of its own.
    is_stop = ended.call.name == "TaskStop" and text(payload, "tool_response", "task_type") == "local_agent"
    stopped = label(payload, "tool_response", "task_id") if is_stop else ""
    return [Marked("ended", agent=stopped), ended] if stopped else [ended]


def _after_failure(payload: Json) -> list[Event]:
    error, is_esc, took = text(payload, "error"), payload.get("is_interrupt") is True, number(payload, "duration_ms")
    state, code = "unknown" if is_esc else "failed", exit_code_in(error)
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
    if text(payload, "agent_id") or os.path.isdir(sessions_beside(text(payload, "transcript_path"))):
        return []
    error = text(payload, "last_assistant_message") or text(payload, "error_details") or text(payload, "error")
    return [Spoke("said", error), Marked("ended", error=error or "an API error")]


def _notification(payload: Json) -> list[Event]:
    kind = text(payload, "notification_type")
    if kind in ("permission_prompt", "elicitation_dialog", "elicitation_url_dialog"):
        return [Asked(None, text(payload, "message"))]
    return [Marked("ended")] if kind == "idle_prompt" else []


class _Hooks(Hooks):
    program, headless_words = "claude", ("-p", "--print")
    before_tool, takes_answers = "PreToolUse", True
    mcp_name, conversation_variable, call_key = "claude-code", "CLAUDE_CODE_SESSION_ID", "claudecode/toolUseId"

    def __init__(self) -> None:
        self.events = {
            "UserPromptSubmit": lambda payload: [Prompted(users_words(text(payload, "prompt")))],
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
        self.served = {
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
            transcript = text(payload, "agent_transcript_path") or sub_agents_file(transcript, agent)
        origin = Origin(label(payload, "session_id"), text(payload, "cwd"), agent=agent, transcript=transcript)
        origin.workspace = os.environ.get("CLAUDE_PROJECT_DIR", "")
        return origin

    def is_headless(self, command: list[str]) -> bool:
        attended = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED")
        return attended == "0" if attended else super().is_headless(command)

    def as_it_stands(self, call: Call) -> Call:
        """With ctrl+g the user edits a plan's file, and an approval is of that."""
        if call.name != "ExitPlanMode" or not isinstance(call.arguments, dict):
            return call
        if not (path := text(call.arguments, "planFilePath")):
            return call
        return call_of(call.name, call.arguments | {"plan": read_regular(path).decode(errors="replace")}, call.id)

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

    def answer(self, payload: Json, message: str, *, stops_call: bool) -> Json:
        # At Stop too: `decision: block` would tell the model that the text is not the user's.
        return hook_protocol.answer(payload, message, stops_call=stops_call)


HOOKS = _Hooks()
