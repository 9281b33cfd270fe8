"""Its tools, and their results. The extension and the transcript give both in the same shapes."""

import os

from thinktui.clients.calls import categories, read_call
from thinktui.clients.events import Call, Ended
from thinktui.clients.payloads import exit_code, member, result_text, text
from thinktui.clients.wrappers import without_our_reply

_CATEGORIES = categories(shell="bash powershell", edit="edit write", read="read", search="grep find ls")
_STATUS = "Command exited with code "


def home() -> str:
    return os.path.normpath(os.path.expanduser(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent"))


def call_of(name: str, arguments: object, call_id: str) -> Call:
    return read_call(name, arguments, call_id, _CATEGORIES)


def result_of(call: Call, result: object) -> Ended:
    output = without_our_reply(result_text(member(result, "content")))
    if member(result, "isError") is False:
        for edit in call.edits:
            edit.diff = text(result, "details", "patch")
        return Ended(call, "ok", output)
    if member(result, "isError") is not True or output.endswith(("Command aborted", "Operation aborted")):
        return Ended(call, "unknown", output)
    if output.startswith("Skipped due to"):
        return Ended(call, "skipped", output)
    return Ended(call, "failed", output, exit_code=exit_code(output, _STATUS))
