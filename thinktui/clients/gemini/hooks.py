"""Its hooks. Their calls have no ids, and a sub-agent's look like its parent's."""

import json
import re

from thinktui.clients import hook_protocol
from thinktui.clients.calls import answers_in, categories, read_call
from thinktui.clients.contract import Hooks, Origin
from thinktui.clients.events import (
    UNFINISHED,
    Asked,
    Began,
    Call,
    Ended,
    Event,
    Finished,
    Json,
    Marked,
    Prompted,
)
from thinktui.clients.payloads import exit_code, label, member, result_text, text
from thinktui.core.model.checksum import checksum
from thinktui.core.model.readable import parsed

_CATEGORIES = categories(
    shell="run_shell_command",
    edit="replace write_file",
    read="read_file read_many_files",
    search="grep_search search_file_content glob list_directory",
    web="web_fetch google_web_search",
    plan="write_todos enter_plan_mode exit_plan_mode",
    question="ask_user",
    agent="invoke_agent",
)


def _call_in(payload: Json) -> Call:
    name, arguments = label(payload, "tool_name"), payload.get("tool_input")
    is_search = _CATEGORIES.get(name) == "search"
    # It adds `context` to a search that finds little, while the call runs.
    stable = arguments
    if is_search and isinstance(arguments, dict):
        stable = {key: value for key, value in arguments.items() if key != "context"}
    return read_call(name, arguments, checksum(name + json.dumps(stable, sort_keys=True)), _CATEGORIES)


def _prompt(payload: Json) -> list[Event]:
    from thinktui.core.model.fields import MESSAGE_HEADING

    # A reply that made the last turn go on comes back as a prompt.
    prompt = text(payload, "prompt").partition("--- Content from referenced files ---")[0].rstrip()
    return [Prompted("" if prompt.startswith(MESSAGE_HEADING) else prompt)]


def _after_tool(payload: Json) -> list[Event]:
    call, code, is_cut_short = _call_in(payload), None, False
    output = result_text(member(payload, "tool_response", "llmContent"))
    output = output.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    if call.category == "shell":
        if output.startswith("Command was cancelled by user"):
            return [Ended(call, "unknown", output), Marked("interrupted")]
        output = output.removeprefix("Output: ").rsplit("\nProcess Group PGID: ", 1)[0]
        ending = re.search(r"(?:\n(?:Exit Code|Signal|Background PIDs): [^\n]*)*\Z", output[-300:])
        trailer = ending[0] if ending else ""
        code = exit_code(trailer, "Exit Code: ")
        is_cut_short = output.startswith("Command was automatically cancelled") or bool(
            re.search(r"Signal: [^(]", trailer)
        )
    error = text(payload, "tool_response", "error", "message")
    has_failed = code or is_cut_short or member(payload, "tool_response", "error")
    state = "failed" if has_failed else "ok"
    output = (call.asks and answers_in(parsed(output))) or output
    # Beside an error, it sends the model nothing else.
    ended = Ended(
        call,
        state,
        error or output,
        exit_code=code or None,
        takes_message=not member(payload, "tool_response", "error"),
    )
    if member(call.arguments, "is_background"):
        ended.status = UNFINISHED
    shown = member(payload, "tool_response", "returnDisplay")
    if not isinstance(member(shown, "newContent"), str):
        return [ended]
    for edit in call.edits:
        edit.kind = "add" if member(shown, "isNewFile") is True else ""
        edit.before, edit.after = text(shown, "originalContent"), text(shown, "newContent")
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

    def __init__(self) -> None:
        self.events = {
            "BeforeAgent": _prompt,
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
