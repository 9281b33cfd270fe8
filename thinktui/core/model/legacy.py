"""Release 0.1 stored only a call's text. This works out of that text what later releases store beside it."""

from typing import Any

import msgspec
from msgspec.structs import replace

from thinktui.core.model.diffs import Hunk, files_in_patch, hunks_of_replacement, read_hunks
from thinktui.core.model.entries import Action, FileChange, TestRun
from thinktui.core.model.readable import as_left_on_screen, parsed, spelt_out
from thinktui.core.model.shell import commits_made
from thinktui.core.model.test_runs import verdict_of
from thinktui.core.model.text import one_line
from thinktui.core.model.tool_names import category_of

_CUT = " characters left out …"


def upgraded(action: Action) -> Action:
    category, arguments = category_of(action.tool_name), parsed(action.input)
    facts: dict[str, Any] = {"category": category}
    if category == "shell" and action.state in ("ok", "failed"):
        output = as_left_on_screen(action.output)
        # Codex's hooks give no status.
        status = action.exit_code or None
        if status is None and action.state == "failed":
            status = -1
        elif status is None and action.by.client != "codex":
            status = 0
        verdict = verdict_of(action.input, output, status, is_cut=_CUT in output)
        facts["tests"] = verdict and msgspec.convert(verdict, TestRun)
        facts["commits"] = commits_made(action.input, output, succeeded=status == 0)
    if category == "edit":
        facts["files"] = _files(action, arguments if isinstance(arguments, dict) else {})
    if isinstance(arguments, dict) and isinstance(plan := arguments.get("plan"), str):
        facts |= {"body": plan, "subject": one_line(plan.strip().partition("\n")[0].lstrip("# "), 200)}
    elif arguments and action.subject.startswith("{"):
        facts["subject"] = one_line(spelt_out(arguments), 200)
    return replace(action, **facts)


def _files(action: Action, arguments: dict[str, object]) -> tuple[FileChange, ...]:
    def change(path: str, hunks: list[Hunk], kind: str = "") -> FileChange:
        added, removed = (sum(hunk.count(sign) for hunk in hunks) for sign in "+-")
        diff = "".join(line for hunk in hunks for line in Hunk(hunk.lines).text())
        path = path.removeprefix(action.session.project + "/")
        return FileChange(path, added, removed, diff, kind, shortfall="cut" if _CUT in action.input else "")

    given = {name.replace("_", "").lower(): value for name, value in arguments.items() if isinstance(value, str)}
    if "filepath" not in given:
        patch = given.get("patchtext", action.input)
        return tuple(change(path, read_hunks(diff), kind) for path, kind, _, diff in files_in_patch(patch))
    old, new = given.get("oldstring", ""), given.get("newstring", given.get("content", ""))
    return (change(given["filepath"], hunks_of_replacement(old, new)),)
