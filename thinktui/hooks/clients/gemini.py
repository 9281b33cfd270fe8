"""Gemini CLI. Its calls have no ids, and a sub-agent's look like its parent's."""

import json
from collections.abc import Iterator

from thinktui.core.storage.claims import digest
from thinktui.core.storage.quick import Json
from thinktui.hooks.clients import common
from thinktui.hooks.conversation import Origin
from thinktui.hooks.payloads import exit_code, items, label, member, result_text, text
from thinktui.hooks.reader import Reader
from thinktui.hooks.tool_calls import ToolCall
from thinktui.hooks.transcripts import INTERRUPTED, Transcript, words
from thinktui.hooks.witness import Witness


def _origin(event: Json) -> Origin:
    conversation, transcript = label(event, "session_id"), text(event, "transcript_path")
    return Origin("gemini", conversation, agent="", folder=text(event, "cwd"), transcript=transcript)


def _call(event: Json) -> ToolCall:
    name, arguments = label(event, "tool_name"), event.get("tool_input")
    return ToolCall(name, arguments, digest(name + json.dumps(arguments, sort_keys=True)))


def _prompt(event: Json, witness: Witness) -> Json | None:
    from thinktui.core.model.fields import MESSAGE_HEADING

    # A reply that made the last turn go on comes back as a prompt.
    prompt = text(event, "prompt")
    return common.with_context(event, witness.prompt(prompt, made_up=prompt.startswith(MESSAGE_HEADING)))


def _before_tool(event: Json, witness: Witness) -> Json | None:
    is_stopped, message = witness.before(_call(event), can_tell=False)
    return {"decision": "deny", "reason": message} if is_stopped else None


def _after_tool(event: Json, witness: Witness) -> Json | None:
    output = result_text(member(event, "tool_response", "llmContent"))
    output = output.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    code = None
    if text(event, "tool_name") == "run_shell_command":
        if output.startswith("Command was cancelled by user"):
            witness.after(_call(event), "unknown", output, can_tell=False)
            witness.mark("interrupted")
            return None
        output = output.removeprefix("Output: ").rsplit("\nProcess Group PGID: ", 1)[0]
        code = exit_code(output[-30:].rpartition("\n")[2], "Exit Code: ")
    error = text(event, "tool_response", "error", "message")
    state = "failed" if code or member(event, "tool_response", "error") else "ok"
    return common.with_context(event, witness.after(_call(event), state, error or output, exit_code=code or None))


def _notification(event: Json, witness: Witness) -> None:
    if text(event, "notification_type") == "ToolPermission":
        witness.asks(None, text(event, "details", "title"))


def _after_agent(event: Json, witness: Witness) -> Json | None:
    message = witness.stop(text(event, "prompt_response").removeprefix("[no response text]"))
    return {"decision": "block", "reason": message} if message else None


def _read_line(line: Json) -> Iterator[Json]:
    if line.get("type") == "gemini":
        when = text(line, "timestamp")
        for thought in items(line, "thoughts"):
            yield words(
                "summary", ": ".join(filter(None, (text(thought, "subject"), text(thought, "description")))), when
            )
        yield words("said", text(line, "content"), when)
    elif line.get("type") == "info" and line.get("content") == "Request cancelled.":
        yield INTERRUPTED


READER = Reader(
    events={
        "BeforeAgent": _prompt,
        "BeforeTool": _before_tool,
        "AfterTool": _after_tool,
        "Notification": _notification,
        "AfterAgent": _after_agent,
        "SessionEnd": common.session_end,
    },
    origin=_origin,
    transcript=Transcript((b'"gemini"', b'"info"'), _read_line),
)
