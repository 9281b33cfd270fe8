"""Its hooks. Their calls have no ids, and a sub-agent's look like its parent's."""

from thinktui.clients import hook_protocol
from thinktui.clients.contract import Hooks, Origin
from thinktui.clients.events import (
    Asked,
    Began,
    Call,
    Event,
    Finished,
    Json,
    Marked,
    Prompted,
)
from thinktui.clients.gemini.calls import call_of, result_of, users_words
from thinktui.clients.payloads import label, member, result_text, text


def _call_in(payload: Json) -> Call:
    call = call_of(label(payload, "tool_name"), payload.get("tool_input"), "")
    call.id = call.likeness
    return call


def _after_tool(payload: Json) -> list[Event]:
    response = payload.get("tool_response")
    error = ""
    if member(response, "error"):
        error = text(response, "error", "message") or "It failed."
    output = result_text(member(response, "llmContent"))
    ended = result_of(_call_in(payload), output, error, member(response, "returnDisplay"))
    if ended.state == "unknown":
        return [ended, Marked("interrupted")]
    ended.takes_message = not error  # Beside an error, it sends the model nothing else.
    return [ended]


def _notification(payload: Json) -> list[Event]:
    is_request = text(payload, "notification_type") == "ToolPermission"
    return [Asked(None, text(payload, "details", "title"))] if is_request else []


def _after_agent(payload: Json) -> list[Event]:
    finished = Finished(text(payload, "prompt_response").removeprefix("[no response text]"), takes_message=True)
    finished.are_all_its_words = True
    return [finished]


class _Hooks(Hooks):
    program, headless_words = "gemini", ("-p", "--prompt")
    before_tool, tells_of_denials = "BeforeTool", False
    tells_agents_apart = False

    def __init__(self) -> None:
        self.events = {
            "BeforeAgent": lambda payload: [Prompted(users_words(text(payload, "prompt")))],
            "BeforeTool": lambda payload: [Began(_call_in(payload))],
            "AfterTool": _after_tool,
            "Notification": _notification,
            "AfterAgent": _after_agent,
            "SessionEnd": lambda _: [Marked("closed")],
        }

    def origin(self, payload: Json) -> Origin:
        return Origin(label(payload, "session_id"), text(payload, "cwd"), transcript=text(payload, "transcript_path"))

    def answer(self, payload: Json, message: str, *, stops_call: bool) -> Json:
        if stops_call or payload["hook_event_name"] == "AfterAgent":
            return {"decision": "deny" if stops_call else "block", "reason": message}
        return hook_protocol.answer(payload, message, stops_call=False)


HOOKS = _Hooks()
