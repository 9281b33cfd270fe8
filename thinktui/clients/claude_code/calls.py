"""Its tools, and their results. Hooks and the transcript give both in the same shapes."""

import os
import re

from thinktui.clients.calls import answers_in, categories, read_call, todo
from thinktui.clients.claude_code.folders import home
from thinktui.clients.events import UNFINISHED, Call, Edit, Ended
from thinktui.clients.payloads import exit_code, items, label, member, number, result_text, text
from thinktui.core.files import open_regular

_READ_OUTPUT_BYTES = 150_000
_CATEGORIES = categories(
    shell="Bash PowerShell",
    edit="Edit MultiEdit Write NotebookEdit",
    read="Read NotebookRead",
    search="Grep Glob LS LSP ToolSearch",
    web="WebFetch WebSearch web_search web_fetch",
    plan="TodoWrite TaskCreate TaskUpdate TaskList TaskGet EnterPlanMode ExitPlanMode",
    question="AskUserQuestion",
    agent="Agent Task",
)


def exit_code_in(error: str) -> int | None:
    return exit_code(error[:30].partition("\n")[0], "Exit code ")


def call_of(name: str, arguments: object, call_id: str) -> Call:
    call = read_call(name, arguments, call_id, _CATEGORIES)
    call.asks = call.asks or name == "ExitPlanMode"
    if name in ("TaskCreate", "TaskUpdate"):
        call.todos = [todo(arguments, label(arguments, "taskId") or "new")]
    return call


def succeeded(call: Call, result: object) -> Ended:
    plan = text(result, "plan") if call.name == "ExitPlanMode" else ""
    if isinstance(result, dict) and (call.edits or call.todos or plan or "prompt" in result):
        output = result_text(result.get("content")) if call.category == "agent" else ""  # The rest repeats the call.
    else:
        output = answers_in(result) or result_text(result)
    ended = Ended(call_of(call.name, {"plan": plan}, call.id) if plan else call, "ok", output)
    if (
        member(result, "backgroundTaskId")
        or member(result, "interrupted")
        or member(call.arguments, "run_in_background")
    ):
        ended.status = UNFINISHED
    elif member(result, "returnCodeInterpretation") or member(result, "hiddenRunFailure"):
        ended.status = None
    if path := text(result, "persistedOutputPath"):
        ended.output += _rest_of_output(path, len(ended.output.encode(errors="replace")))
    ended.has_failed_tests = text(result, "hiddenRunFailure") == "tests"
    if call.todos and (created := label(result, "task", "id")):
        call.todos[0]["id"] = created
    for edit in call.edits:
        _take_texts(edit, call, result)
    if shell_edits := member(result, "bashEditDiff"):
        call.edits = _edits_of_a_command(shell_edits)
    return ended


def _rest_of_output(path: str, known: int) -> str:
    """A long output is saved whole in a file, which may be gone. A transcript from elsewhere could name any file."""
    path, left_out = os.path.realpath(path.replace("\0", "")), "\n… the rest was truncated\n"
    is_its_own = path.startswith(os.path.join(os.path.realpath(home()), "projects", ""))
    if not is_its_own or os.path.basename(os.path.dirname(path)) != "tool-results":
        return left_out
    try:
        with open(open_regular(path), "rb") as file:
            start = file.seek(max(known, file.seek(0, os.SEEK_END) - _READ_OUTPUT_BYTES))
            return (left_out if start > known else "") + file.read().decode(errors="replace")
    except OSError:
        return left_out


def _edits_of_a_command(told: object) -> list[Edit]:
    edits = {text(path): Edit(text(path)) for path in items(told, "changedFiles")}
    for edit in edits.values():
        edit.shortfall = "unseen"
    for file in items(told, "files"):
        edit = edits[text(file, "filePath")] = Edit(text(file, "filePath"), diff=_diff_of(items(file, "hunks")))
        edit.is_inexact = "\n+  " in edit.diff or "\n   " in edit.diff or "\n-  " in edit.diff
        if member(file, "created") is True:
            edit.kind = "add"
        elif member(file, "deleted") is True:
            edit.kind = "delete"
    return [edit for edit in edits.values() if edit.path]


def _take_texts(edit: Edit, call: Call, result: object) -> None:
    """Its own patch has spaces for tabs, so that is the last resort."""
    before, hunks = member(result, "originalFile"), items(result, "structuredPatch")
    edit.may_lack_cr = call.name != "Write"
    if text(result, "updated_file"):
        edit.before, edit.after = text(result, "original_file"), text(result, "updated_file")
        return
    if call.name == "NotebookEdit":
        edit.is_inexact = True
    if edit.after is not None and text(result, "content"):
        edit.after = text(result, "content")  # The user may have changed it before accepting it.
    if text(result, "oldString"):
        edit.replacements = [(text(result, "oldString"), text(result, "newString"))]
    if text(result, "type") == "create" or (before == "" and len(edit.replacements) == 1):
        edit.kind, edit.before, edit.after = "add", "", edit.replacements[0][1] if edit.replacements else edit.after
        return
    after = edit.after
    if after is None and isinstance(before, str):
        after = _as_it_replaces(edit, before, hunks, is_modified=member(result, "userModified") is True)
    if isinstance(before, str) and after is not None:
        edit.before, edit.after = before, after
    elif hunks:
        given = "".join(old + new for old, new in edit.replacements)
        if not given:
            given = edit.after or ""
        edit.after, edit.diff = None, _diff_of(hunks)
        # Only spaces in what the model wrote show that the patch's spaces are no tabs.
        edit.is_inexact = "\t" in given or ("  " not in given and bool(re.search(r"(?m)^.  ", edit.diff)))
        if "\t" in given:
            edit.diff = re.sub(r"(?m)(?<=^[ +-])(?:  )+", lambda spaces: "\t" * (len(spaces[0]) // 2), edit.diff)


def _as_it_replaces(edit: Edit, before: str, hunks: list[object], *, is_modified: bool) -> str | None:
    """It takes a line's break along with the line, and curls the quotes that it puts in place of curly ones."""
    if len(edit.replacements) != 1:
        return edit.applied_to(before)
    old, new = edit.replacements[0]
    if hunks and (is_modified or any(quote in old for quote in "“”‘’")):
        edit.is_inexact = "\t" in before
        return Edit(edit.path, diff=_diff_of(hunks)).applied_to(before)
    if not new and not old.endswith("\n") and f"{old}\n" in before:
        edit.replacements = [(f"{old}\n", "")]
    return edit.applied_to(before)


def _diff_of(hunks: list[object]) -> str:
    lines = []
    for hunk in hunks:
        old, new = (f"{number(hunk, side + 'Start')},{number(hunk, side + 'Lines')}" for side in ("old", "new"))
        lines += [f"@@ -{old} +{new} @@".replace(",None", ""), *map(text, items(hunk, "lines"))]
    return "".join(f"{line}\n" for line in lines)
