"""Its tools, and their results. Hooks and the transcript give both in the same shapes."""

from thinktui.clients.calls import answers_in, categories, read_call, todo
from thinktui.clients.events import UNFINISHED, Call, Edit, Ended
from thinktui.clients.payloads import exit_code, items, label, member, number, result_text, text

_CATEGORIES = categories(
    shell="Bash PowerShell",
    edit="Edit MultiEdit Write NotebookEdit",
    read="Read NotebookRead",
    search="Grep Glob LS LSP ToolSearch",
    web="WebFetch WebSearch",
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
    elif member(result, "returnCodeInterpretation") or member(result, "persistedOutputPath"):
        ended.status = None if member(result, "returnCodeInterpretation") else 0
        if member(result, "persistedOutputPath"):
            ended.output += "\n… the rest was truncated"
    if call.todos and (created := label(result, "task", "id")):
        call.todos[0]["id"] = created
    for edit in call.edits:
        _take_texts(edit, result)
    return ended


def _take_texts(edit: Edit, result: object) -> None:
    """Its own patch has spaces for tabs, so that is the last resort."""
    before, is_new = member(result, "originalFile"), text(result, "type") == "create"
    if text(result, "oldString"):
        edit.replacements = [(text(result, "oldString"), text(result, "newString"))]
    if is_new or (before == "" and len(edit.replacements) == 1):
        edit.kind, edit.before, edit.after = "add", "", edit.replacements[0][1] if edit.replacements else edit.after
    elif (
        isinstance(before, str) and (after := edit.applied_to(before) if edit.after is None else edit.after) is not None
    ):
        edit.before, edit.after = before, after
    elif hunks := items(result, "structuredPatch"):
        edit.after, edit.diff = (
            None,
            "".join(
                f"@@ -{number(hunk, 'oldStart')} +{number(hunk, 'newStart')} @@\n"
                + "".join(f"{line}\n" for line in items(hunk, "lines"))
                for hunk in hunks
            ),
        )
