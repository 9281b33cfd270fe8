"""Codex. Only its transcript says that a command failed, and its models may never see a tool's result."""

from collections.abc import Iterator

from thinktui.core.storage.quick import Json
from thinktui.hooks.clients import common
from thinktui.hooks.conversation import Origin
from thinktui.hooks.payloads import exit_code, items, label, member, number, result_text, text
from thinktui.hooks.reader import Reader
from thinktui.hooks.transcripts import Transcript, ending, words
from thinktui.hooks.witness import Witness


def _origin(event: Json) -> Origin:
    return Origin(
        "codex",
        label(event, "session_id"),
        agent=label(event, "agent_id"),
        folder=text(event, "cwd"),
        transcript=text(event, "agent_transcript_path") or text(event, "transcript_path"),
    )


def _prompt(event: Json, witness: Witness) -> Json | None:
    # A sub-agent's prompt was written by its parent.
    return common.with_context(event, witness.prompt(text(event, "prompt"), made_up=bool(text(event, "agent_id"))))


def _after_tool(event: Json, witness: Witness) -> Json | None:
    output = result_text(event.get("tool_response"))
    code = exit_code(output[:30].partition("\n")[0], "Exit code: ")
    state = "failed" if code or member(event, "tool_response", "isError") is True else "ok"
    return common.with_context(event, witness.after(common.call_in(event), state, output, exit_code=code or None))


def _stop(event: Json, witness: Witness) -> Json | None:
    message = witness.stop(text(event, "last_assistant_message"))
    return {"decision": "block", "reason": message} if message else None


def _read_line(line: Json) -> Iterator[Json]:
    item, when = line.get("payload"), text(line, "timestamp")
    kind = text(item, "type")
    if kind == "reasoning":
        yield words("summary", "\n\n".join(text(part, "text") for part in items(item, "summary")), when)
    elif kind == "message" and text(item, "role") == "assistant":
        yield words("said", "".join(text(part, "text") for part in items(item, "content")), when)
    elif kind == "item_completed" and (call_id := text(item, "item", "id")):
        status, code = text(item, "item", "status"), number(item, "item", "exit_code")
        if status == "declined":
            yield ending(call_id, "skipped")
        elif code or status == "failed":
            yield ending(call_id, "failed", code)


READER = Reader(
    events={
        "UserPromptSubmit": _prompt,
        "PreToolUse": common.before_tool,
        "PostToolUse": _after_tool,
        "PermissionRequest": common.permission_request,
        "Interrupt": lambda event, witness: witness.mark("interrupted"),
        "Stop": _stop,
        "SubagentStop": common.subagent_stop,
        "SessionEnd": common.session_end,
    },
    origin=_origin,
    transcript=Transcript((b'"reasoning"', b'"assistant"', b'"item_completed"'), _read_line),
    hears_by_hook=True,
)
