"""Claude Code. It sends nothing on a denial or on Esc; its transcript tells of both at the next event."""

import os
from collections.abc import Iterator

from thinktui.core.storage.quick import Json
from thinktui.hooks.clients import common
from thinktui.hooks.conversation import Origin
from thinktui.hooks.payloads import exit_code, items, label, member, number, result_text, text
from thinktui.hooks.reader import Reader
from thinktui.hooks.transcripts import INTERRUPTED, Transcript, ending, words
from thinktui.hooks.witness import Witness

_MADE_UP_PROMPTS = ("<task-notification>", "<teammate-message", "<system-reminder>")
_DENIED = "The user doesn't want to"
_INTERRUPTED = "[Request interrupted by user"


def _origin(event: Json) -> Origin | None:
    # Cursor and VS Code run the hooks in Claude Code's settings too. Their events differ, and hold account details.
    if not event.keys().isdisjoint(("cursor_version", "conversation_id", "timestamp")):
        return None
    agent, transcript = label(event, "agent_id"), text(event, "transcript_path")
    if agent:
        # The one that a sub-agent's tool events name is its parent's.
        transcript = text(event, "agent_transcript_path")
    folder = os.environ.get("CLAUDE_PROJECT_DIR") or text(event, "cwd")
    return Origin("claude-code", label(event, "session_id"), agent=agent, folder=folder, transcript=transcript)


def _prompt(event: Json, witness: Witness) -> Json | None:
    prompt = text(event, "prompt")
    return common.with_context(event, witness.prompt(prompt, made_up=prompt.lstrip().startswith(_MADE_UP_PROMPTS)))


def _after_tool(event: Json, witness: Witness) -> Json | None:
    output = result_text(event.get("tool_response"))
    message = witness.after(common.call_in(event), "ok", output, duration_ms=number(event, "duration_ms"))
    return common.with_context(event, message)


def _after_failure(event: Json, witness: Witness) -> Json | None:
    error, is_interrupt = text(event, "error"), event.get("is_interrupt") is True
    message = witness.after(
        common.call_in(event),
        "unknown" if is_interrupt else "failed",
        error,
        exit_code=exit_code(error[:30].partition("\n")[0], "Exit code "),
        duration_ms=number(event, "duration_ms"),
        can_tell=not is_interrupt,
    )
    return common.with_context(event, message)


def _notification(event: Json, witness: Witness) -> None:
    kind = text(event, "notification_type")
    if kind in ("permission_prompt", "elicitation_dialog"):
        witness.asks(None, text(event, "message"))
    elif kind == "idle_prompt":
        witness.mark("ended")


def _stop(event: Json, witness: Witness) -> Json | None:
    # Not `decision: block`, which tells the model that the text is not the user's.
    return common.with_context(event, witness.stop(text(event, "last_assistant_message")))


def _read_line(line: Json) -> Iterator[Json]:
    is_agents = line.get("type") == "assistant"
    for block in items(line, "message", "content"):
        kind = text(block, "type")
        if is_agents and kind in ("thinking", "text"):
            yield words("summary" if kind == "thinking" else "said", text(block, kind), text(line, "timestamp"))
        elif kind == "tool_result" and text(block, "content").startswith(_DENIED) and member(block, "is_error"):
            yield ending(text(block, "tool_use_id"), "skipped")
        elif kind == "text" and text(block, "text").startswith(_INTERRUPTED):
            yield INTERRUPTED


READER = Reader(
    events={
        "UserPromptSubmit": _prompt,
        "PreToolUse": common.before_tool,
        "PostToolUse": _after_tool,
        "PostToolUseFailure": _after_failure,
        "PermissionRequest": common.permission_request,
        "Notification": _notification,
        "Stop": _stop,
        "SubagentStop": common.subagent_stop,
        "SessionEnd": common.session_end,
    },
    origin=_origin,
    transcript=Transcript((b'"assistant"', b"The user doesn", _INTERRUPTED.encode()), _read_line),
)
