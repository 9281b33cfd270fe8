"""Reads the arguments of the common tools. The clients have copied one another's, and differ little but in spelling."""

import json

from thinktui.clients.events import Call, Edit, Json
from thinktui.clients.payloads import items, label, member, text
from thinktui.core.model.checksum import checksum
from thinktui.core.model.readable import spelt_out

_MOST_ITEMS = 100
_OLD_TEXT = ("old_string", "oldString", "old_str", "oldText")
_NEW_TEXT = ("new_string", "newString", "new_str", "newText", "new_source")


def categories(**names: str) -> dict[str, str]:
    """By tool, from the names of each category's tools."""
    return {name: category for category, spelt in names.items() for name in spelt.split()}


def read_call(name: str, arguments: object, call_id: str, category_of: dict[str, str]) -> Call:
    call = Call(name or "unknown", arguments, call_id, category_of.get(name, "other"))
    match call.category:
        case "shell":
            call.text, call.folder = text(arguments, "command"), _first(arguments, "workdir", "dir_path")
        case "edit":
            call.edits = _edits(arguments)
        case "plan" if plan := text(arguments, "plan"):
            call.subject, call.body = plan.strip().partition("\n")[0].lstrip("# "), plan
        case "plan" if isinstance(todos := member(arguments, "todos") or member(arguments, "plan"), list):
            call.todos = [todo(item, "") for item in todos[:_MOST_ITEMS]]
        case "question":
            call.asks, call.body = True, "\n\n".join(map(_question, items(arguments, "questions")[:_MOST_ITEMS]))
        case "agent":
            call.body = _first(arguments, "prompt", "message")
            call.subject = _first(arguments, "description", "task_name")
    return call


def likeness_of(name: str, arguments: object) -> str:
    return checksum(name + json.dumps(arguments, sort_keys=True))


def todo(item: object, item_id: str) -> Json:
    words = _first(item, "content", "step", "subject") or ("" if item_id else text(item, "description"))
    return {"id": item_id, "text": words, "state": label(item, "status")}


def answers_in(result: object) -> str:
    answers = member(result, "answers")
    if not isinstance(answers, dict):
        return ""
    given = (items(answer, "answers") or [answer] for answer in list(answers.values())[:_MOST_ITEMS])
    return "\n".join(", ".join(map(spelt_out, parts)) for parts in given)


def _first(value: object, *keys: str) -> str:
    return next(filter(None, (text(value, key) for key in keys)), "")


def _question(question: object) -> str:
    options = (
        " — ".join(filter(None, (f"**{text(option, 'label') or text(option)}**", text(option, "description"))))
        for option in items(question, "options")[:_MOST_ITEMS]
    )
    return "\n".join(
        [_first(question, "question", "title"), "", *(f"{at}. {words}" for at, words in enumerate(options, 1))]
    ).strip()


def _edits(arguments: object) -> list[Edit]:
    if patch := text(arguments) or _first(arguments, "command", "patchText", "input"):
        from thinktui.core.model.diffs import files_in_patch

        return [Edit(path, kind, moved_to=moved_to, diff=diff) for path, kind, moved_to, diff in files_in_patch(patch)]
    if not (path := _first(arguments, "file_path", "filePath", "notebook_path", "path")):
        return []
    edit = Edit(path)
    if isinstance(content := member(arguments, "file_text") or member(arguments, "content"), str):
        edit.after = content
    else:
        edit.replaces_all = any(
            member(arguments, key) is True for key in ("replace_all", "replaceAll", "allow_multiple")
        )
        edit.replacements = [
            (_first(part, *_OLD_TEXT), _first(part, *_NEW_TEXT))
            for part in items(arguments, "edits")[:_MOST_ITEMS] or [arguments]
        ]
    return [edit]
