"""The parts of a message: words, and calls. The plugin and the database give them alike, and they get the same keys."""

from thinktui.clients.calls import categories, likeness_of, read_call
from thinktui.clients.events import Began, Call, Edit, Ended, Spoke
from thinktui.clients.payloads import items, label, member, moment_in_ms, number, result_text, text
from thinktui.clients.wrappers import without_our_reply

_CATEGORIES = categories(
    shell="bash",
    edit="edit multiedit write apply_patch patch",
    read="read",
    search="grep glob list lsp codesearch",
    web="webfetch websearch",
    plan="todowrite todoread",
    question="question",
    agent="task",
)


def call_of(name: str, arguments: object, call_id: str) -> Call:
    return read_call(name, arguments, call_id, _CATEGORIES)


def words_of(part: object) -> Spoke:
    kind = "summary" if text(part, "type") == "reasoning" else "said"
    spoke = Spoke(kind, text(part, "text"), moment_in_ms(part, "time", "start"))
    if label(part, "id"):
        spoke.key = f"{label(part, 'messageID')} {label(part, 'id')} {kind} {spoke.at}"
    return spoke


def start_of(call: Call) -> Began:
    began = Began(call)
    began.key = _key_of(call, "began")
    return began


def result_of(call: Call, result: object) -> Ended:
    code = number(result, "metadata", "exit")
    is_aborted = call.category == "shell" and code is None
    state = "unknown" if is_aborted else "ok"
    if code or member(result, "isError") is True:
        state = "failed"
    output = without_our_reply(result_text(member(result, "output") or member(result, "content")))
    if answers := items(result, "metadata", "answers"):
        output = "\n".join(", ".join(map(text, items(answer))) for answer in answers)
    _take_diffs(call, member(result, "metadata"))
    ended = Ended(call, state, "" if call.todos else output, exit_code=code or None, takes_message=not is_aborted)
    ended.key = _key_of(call, "ended")
    return ended


def failure_of(call: Call, error: str) -> Ended:
    state = "unknown" if "abort" in error.lower() else "failed"
    if error.startswith(("The user rejected", "Error: The user rejected", "The user dismissed")):
        state = "skipped"
    ended = Ended(call, state, error)
    ended.key = _key_of(call, "ended")
    return ended


def _take_diffs(call: Call, metadata: object) -> None:
    for edit in call.edits:
        if member(metadata, "exists") is False:
            edit.kind, edit.before = "add", ""
        alike = (file for file in items(metadata, "files") if text(file, "filePath").endswith(edit.path))
        told = member(metadata, "filediff") or next(alike, None)
        if isinstance(member(told, "before"), str) and isinstance(member(told, "after"), str):
            edit.before, edit.after = text(told, "before"), text(told, "after")
        elif patch := text(told, "patch"):
            _take_patch(edit, patch)


def _take_patch(edit: Edit, patch: str) -> None:
    """For its own screen it takes off the indent that all the lines of a diff share. The call's text may tell which."""
    head, found, hunks = patch.partition("\n@@")
    lines = hunks.split("\n")
    asked: list[str] = []
    for old, new in edit.replacements:
        asked += old.split("\n")[1:] + new.split("\n")[1:]
    asked += (line[1:] for line in edit.diff.split("\n") if line.startswith(("+", "-")))
    shown = {line[1:].strip(): line[1:] for line in lines if line.startswith(("+", "-", " "))}
    known = max((line for line in asked if line.strip() in shown), key=lambda line: len(line.strip()), default="")
    indent = known.removesuffix(shown[known.strip()]) if known.strip() else ""
    if indent.isspace():
        for index, line in enumerate(lines[1:], 1):
            if line.startswith(("+", "-", " ")) and line[1:].strip():
                lines[index] = line[0] + indent + line[1:]
    edit.diff = head + found + "\n".join(lines)
    edit.is_inexact = bool(indent.strip()) or not (known.strip() or hunks.startswith((" -1,", " -0,", " -1 ")))


def _key_of(call: Call, state: str) -> str:
    """Some models number their calls afresh in each answer."""
    return f"{call.id} {likeness_of(call.name, call.arguments)} {state}" if call.id else ""
