"""Its hooks, as commands and as calls of the server."""

from thinktui.clients import hook_protocol
from thinktui.clients.calls import answers_in
from thinktui.clients.codex.calls import call_of, is_accepted
from thinktui.clients.codex.prompts import agents_words, users_words
from thinktui.clients.codex.reviewer import is_for_the_reviewer
from thinktui.clients.contract import Hooks, Origin
from thinktui.clients.events import Asked, Began, Call, Ended, Event, Finished, Json, Marked, Prompted
from thinktui.clients.payloads import exit_code, label, member, parsed, result_text, text


def _permission_request(payload: Json) -> list[Event]:
    call = _call_in(payload)
    if is_for_the_reviewer(text(payload, "agent_transcript_path") or text(payload, "transcript_path"), call.name):
        return []
    # Input to a terminal is asked for under an id of its own.
    call.id = label(call.arguments, "approval_id") or label(payload, "approval_id") or call.id
    if reason := text(call.arguments, "description") if call.category == "shell" else "":
        call.body = reason
    return [Asked(call)]


def _call_in(payload: Json) -> Call:
    return call_of(label(payload, "tool_name"), payload.get("tool_input"), label(payload, "tool_use_id"))


def _after_tool(payload: Json) -> list[Event]:
    output = result_text(payload.get("tool_response"))
    call = _call_in(payload)
    if call.does_not_wait and is_accepted(output):
        return []
    code = exit_code(output[:30].partition("\n")[0], "Exit code: ")
    state = "failed" if code or member(payload, "tool_response", "isError") is True else "ok"
    ended = Ended(call, state, output, exit_code=code or None, takes_message=True)
    ended.status, ended.output = code, (ended.call.asks and answers_in(parsed(output))) or output
    return [ended]


class _Hooks(Hooks):
    program, headless_words = "codex", ("exec", "e")
    before_tool, takes_answers, hears_by_hook = "PreToolUse", True, True
    mcp_name, conversation_keys, call_key = "codex-mcp-client", ("threadId",), "callId"

    def __init__(self) -> None:
        self.events = {
            # A sub-agent's prompt was written by its parent.
            "UserPromptSubmit": lambda payload: [
                Prompted("" if text(payload, "agent_id") else users_words(text(payload, "prompt")))
            ],
            "PreToolUse": lambda payload: [Began(_call_in(payload), takes_message=True)],
            "PostToolUse": _after_tool,
            "PermissionRequest": _permission_request,
            "Interrupt": lambda _: [Marked("interrupted")],
            "Stop": lambda payload: [
                Finished(agents_words(text(payload, "last_assistant_message")), takes_message=True)
            ],
            "SubagentStop": hook_protocol.subagent_stop,
            "SessionEnd": lambda _: [Marked("closed")],
        }
        fields = (*hook_protocol.CALL_FIELDS, "turn_id")
        self.served = {"PreToolUse": fields, "PostToolUse": (*fields, "tool_response")}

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

    def answer(self, payload: Json, message: str, *, stops_call: bool) -> Json:
        if payload["hook_event_name"] == "Stop":
            return {"decision": "block", "reason": message}
        return hook_protocol.answer(payload, message, stops_call=stops_call)


HOOKS = _Hooks()
