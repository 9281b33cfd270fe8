"""What Claude Code and Codex have in common. Codex's hooks were modelled on Claude Code's."""

from thinktui.core.storage.quick import Json
from thinktui.hooks.payloads import label, text
from thinktui.hooks.tool_calls import ToolCall
from thinktui.hooks.witness import Witness


def call_in(event: Json) -> ToolCall:
    return ToolCall(
        label(event, "tool_name"), event.get("tool_input"), label(event, "tool_use_id"), server_sees_id=True
    )


def with_context(event: Json, message: str) -> Json | None:
    """The answer that adds a message to what the model sees next. Gemini CLI takes it too."""
    if not message:
        return None
    return {"hookSpecificOutput": {"hookEventName": event["hook_event_name"], "additionalContext": message}}


def before_tool(event: Json, witness: Witness) -> Json | None:
    is_stopped, message = witness.before(call_in(event), can_tell=True)
    if not is_stopped:
        return with_context(event, message)
    verdict = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": message}
    return {"hookSpecificOutput": verdict}


def permission_request(event: Json, witness: Witness) -> None:
    witness.asks(call_in(event))


def subagent_stop(event: Json, witness: Witness) -> None:
    # Compacting a conversation ends a sub-agent that has no type, and that never started.
    if text(event, "agent_id") and event.get("agent_type") != "":
        witness.stop(text(event, "last_assistant_message"))


def session_end(event: Json, witness: Witness) -> None:
    witness.mark("closed")
