"""opencode. It has no command hooks, so a small plugin, opencode.js, passes its events on in these shapes."""

import json
import os

from thinktui.core.storage.quick import Json, timestamp
from thinktui.hooks.conversation import Origin
from thinktui.hooks.payloads import items, label, member, number, result_text, text
from thinktui.hooks.reader import Reader
from thinktui.hooks.tool_calls import ToolCall
from thinktui.hooks.witness import Witness


def plugin_source(command: list[str]) -> str:
    """The plugin's file, set to run this command."""
    with open(os.path.join(os.path.dirname(__file__), "opencode.js"), encoding="utf-8") as file:
        return file.read().replace('["thinktui-hook", "opencode"]', json.dumps(command), 1)


def _origin(event: Json) -> Origin:
    return Origin("opencode", label(event, "session_id"), agent=label(event, "agent_id"), folder=text(event, "cwd"))


def _call(event: Json, witness: Witness) -> ToolCall:
    _hear(event, witness)
    return ToolCall(label(event, "tool"), event.get("args"), label(event, "call_id"))


def _hear(event: Json, witness: Witness) -> None:
    """The plugin sends the agent's words with the next event, which saves starting a process for each."""
    for part in items(event, "parts"):
        started = number(part, "time", "start") or 0
        said_at = timestamp(started / 1000) if 0 < started < 2**43 else ""
        witness.hear("summary" if text(part, "type") == "reasoning" else "said", text(part, "text"), said_at)


def _prompt(event: Json, witness: Witness) -> Json:
    # A sub-agent's prompt was written by its parent.
    return {"message": witness.prompt(text(event, "prompt"), made_up=bool(text(event, "agent_id")))}


def _before_tool(event: Json, witness: Witness) -> Json | None:
    is_stopped, message = witness.before(_call(event, witness), can_tell=False)
    return {"stop": message} if is_stopped else None


def _after_tool(event: Json, witness: Witness) -> Json:
    result = event.get("result")
    code = number(result, "metadata", "exit")
    is_aborted = text(event, "tool") == "bash" and code is None
    state = "failed" if code or member(result, "isError") is True else "unknown" if is_aborted else "ok"
    output = result_text(member(result, "output") or member(result, "content"))
    return {
        "message": witness.after(_call(event, witness), state, output, exit_code=code or None, can_tell=not is_aborted)
    }


def _tool_error(event: Json, witness: Witness) -> None:
    error = text(event, "error")
    state = "skipped" if error.startswith("The user rejected") else "unknown" if "abort" in error.lower() else "failed"
    witness.after(_call(event, witness), state, error, can_tell=False)


def _asked(event: Json, witness: Witness) -> None:
    call = _call(event, witness)
    witness.asks(call if text(event, "tool") else None, text(event, "question"))


def _idle(event: Json, witness: Witness) -> Json:
    _hear(event, witness)
    return {"message": witness.stop("", can_tell=event.get("can_go_on") is True)}


READER = Reader(
    events={
        "prompt": _prompt,
        "before": _before_tool,
        "after": _after_tool,
        "error": _tool_error,
        "asked": _asked,
        "approved": lambda event, witness: witness.approved(_call(event, witness)),
        "idle": _idle,
    },
    origin=_origin,
)
