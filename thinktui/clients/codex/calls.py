"""Its tools, and the changes that a patch has made."""

from thinktui.clients.calls import categories, read_call
from thinktui.clients.events import Call, Edit
from thinktui.clients.payloads import items, members, text

_CATEGORIES = categories(
    shell="Bash shell exec_command",
    edit="apply_patch",
    read="view_image read_file",
    search="tool_search list_dir grep_files",
    web="web_search",
    plan="update_plan",
    question="request_user_input request_user_input_async",
    agent="spawn_agent collaborationspawn_agent",
)


def call_of(name: str, arguments: object, call_id: str) -> Call:
    call = read_call(name, arguments, call_id, _CATEGORIES)
    call.does_not_wait = name == "request_user_input_async"
    if call.category in ("shell", "edit"):
        words = [word for word in items(arguments, "command") if isinstance(word, str)]
        words = words[2:] if words[1:2] in (["-lc"], ["-c"], ["-Command"]) else words
        spellings = (text(arguments), text(arguments, "command"), text(arguments, "cmd"), " ".join(words))
        call.text = next(filter(None, spellings), "")
    return call


def is_accepted(output: str) -> bool:
    """A question that does not wait returns this at once. It is no answer."""
    return "accepted" in output[:40] and "false" not in output[:40]


def edits_in(changes: object) -> list[Edit]:
    edits = []
    for path, change in members(changes).items():
        edit = Edit(path, moved_to=text(change, "move_path"), diff=text(change, "unified_diff"))
        if (kind := text(change, "type")) in ("add", "delete"):
            content = text(change, "content")
            edit.kind = kind
            edit.before, edit.after = ("", content) if kind == "add" else (content, "")
        edits.append(edit)
    return edits


def patch_of(changes: object) -> str:
    parts = ["*** Begin Patch"]
    for path, change in members(changes).items():
        added = "".join(
            f"+{line}" for line in text(change, "content").splitlines(keepends=True) if text(change, "type") == "add"
        )
        parts.append(
            f"*** {text(change, 'type').title()} File: {path}\n{text(change, 'unified_diff') or added}".rstrip("\n")
        )
    return "\n".join([*parts, "*** End Patch"])
