"""What the hooks of Claude Code and Codex have in common. Codex's were modelled on Claude Code's."""

from thinktui.clients.events import Event, Finished, Json
from thinktui.clients.payloads import text

CALL_FIELDS = ("hook_event_name", "session_id", "transcript_path", "cwd", "tool_name", "tool_input", "tool_use_id")


def answer(payload: Json, message: str, *, stops_call: bool) -> Json:
    verdict = {"permissionDecision": "deny", "permissionDecisionReason": message}
    specific = verdict if stops_call else {"additionalContext": message}
    return {"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], **specific}}


def subagent_stop(payload: Json) -> list[Event]:
    # Compacting a conversation ends a sub-agent that has no type, and that never started.
    is_real = text(payload, "agent_id") and payload.get("agent_type") != ""
    return [Finished(text(payload, "last_assistant_message"))] if is_real else []
