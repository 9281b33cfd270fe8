"""Its tools, and their results."""

import os
import re

from thinktui.clients.calls import categories, likeness_of, read_call
from thinktui.clients.events import UNFINISHED, Call, Ended
from thinktui.clients.payloads import items, parsed, text
from thinktui.clients.wrappers import is_our_reply, without_wrappers

_CATEGORIES = categories(
    shell="bash powershell",
    edit="edit create apply_patch",
    read="view",
    search="grep rg glob lsp",
    web="web_fetch web_search",
    plan="exit_plan_mode",
    question="ask_user",
    agent="task",
)
_STATUS = r"\n?<(?:shellId: \S+ completed|exited) with exit code (-?\d{1,10})>"
_GOES_ON = r"<command[^>]*?(?:shellId|id): ([\w-]+)[^>]*(?:still running|background)[^>]*>"


def home() -> str:
    return os.path.normpath(os.path.expanduser(os.environ.get("COPILOT_HOME") or "~/.copilot"))


def users_words(message: str) -> str:
    return "" if is_our_reply(message) else without_wrappers(message)


def call_of(name: str, arguments: object, call_id: str) -> Call:
    if isinstance(arguments, str) and isinstance(decoded := parsed(arguments), dict):
        arguments = decoded
    call = read_call(name, arguments, call_id, _CATEGORIES)
    call.likeness = likeness_of(name, arguments)
    if name == "ask_user":
        choices = (f"{number}. {text(choice)}" for number, choice in enumerate(items(arguments, "choices"), 1))
        call.body = "\n".join([text(arguments, "question") or text(arguments, "message"), "", *choices]).strip()
    elif name == "exit_plan_mode":
        call.asks, call.body = True, text(arguments, "summary")
        call.subject = call.body.partition("\n")[0]
    return call


def succeeded(call: Call, output: str, code: int | None = None) -> Ended:
    """It calls a command a success whatever its status. Without a status, the state is `unknown`."""
    if call.category != "shell":
        for edit in call.edits if call.name == "create" else ():
            edit.kind, edit.before = "add", ""
        return Ended(call, "ok", output.removeprefix("User responded: ").removeprefix("User selected: "))
    output, told = status_in(output)
    code = told if code is None else code
    if code is not None:
        return Ended(call, "failed" if code else "ok", output, exit_code=code or None)
    ended = Ended(call, "unknown", output)
    ended.status = UNFINISHED
    return ended


def status_in(output: str) -> tuple[str, int | None]:
    """What comes before the status is the command's. A hook's added text may follow it."""
    if "with exit code" in output and (found := list(re.finditer(_STATUS, output))):
        return output[: found[-1].start()], int(found[-1][1])
    return output, None


def shell_that_goes_on(output: str) -> str:
    found = re.search(_GOES_ON, output[-600:])
    return found[1] if found else ""
