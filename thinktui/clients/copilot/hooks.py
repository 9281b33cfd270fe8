"""Its hooks. Most do not name their event, so the command does."""

import os

from thinktui.clients.contract import Hooks, Origin
from thinktui.clients.copilot.calls import call_of, home, succeeded, users_words
from thinktui.clients.events import Began, Call, Ended, Event, Finished, Json, Marked, Prompted
from thinktui.clients.payloads import label, text


def _call_in(payload: Json) -> Call:
    call = call_of(label(payload, "toolName"), payload.get("toolArgs"), "")
    call.id = call.likeness
    return call


def _prompt(payload: Json) -> list[Event]:
    # A sub-agent's prompt was written by its parent.
    prompt = Prompted("" if text(payload, "parentAgentId") else users_words(text(payload, "prompt")))
    prompt.takes_message = False  # It takes no answer from this hook.
    return [prompt]


def _after_tool(payload: Json) -> list[Event]:
    call, output = _call_in(payload), text(payload, "toolResult", "textResultForLlm")
    if text(payload, "toolResult", "resultType") == "success":
        ended = succeeded(call, output)
    else:
        ended = Ended(call, "failed" if text(payload, "toolResult", "resultType") == "failure" else "unknown", output)
    ended.takes_message = True
    return [ended]


class _Hooks(Hooks):
    program, headless_words = "copilot", ("-p", "--prompt")
    before_tool, has_a_late_transcript = "preToolUse", True
    mcp_name, conversation_variable = "copilot-cli", "COPILOT_AGENT_SESSION_ID"

    def __init__(self) -> None:
        self.events = {
            "userPromptSubmitted": _prompt,
            "preToolUse": lambda payload: [Began(_call_in(payload))],
            "postToolUse": _after_tool,
            "postToolUseFailure": lambda payload: [Ended(_call_in(payload), "failed", text(payload, "error"))],
            "agentStop": lambda _: [Finished(takes_message=True)],
            "sessionEnd": lambda _: [Marked("closed")],
        }

    def origin(self, payload: Json) -> Origin | None:
        """VS Code runs these hooks too, and its events have no `sessionId`."""
        parent = label(payload, "parentAgentId")
        conversation = os.path.basename(parent or label(payload, "sessionId"))
        transcript = os.path.join(home(), "session-state", conversation, "events.jsonl")
        agent = label(payload, "agentId") if parent else ""
        return Origin(conversation, text(payload, "cwd"), agent=agent, transcript=transcript)

    def answer(self, payload: Json, message: str, *, stops_call: bool) -> Json:
        if stops_call:
            return {"permissionDecision": "deny", "permissionDecisionReason": message}
        if payload["hook_event_name"] == "agentStop":
            return {"decision": "block", "reason": message}
        return {"additionalContext": message}


HOOKS = _Hooks()
