"""What is stored of an edit: for each file its counts and its diff, masked, and cut if it is very long."""

import os
import re

from thinktui.clients.events import Edit, Json
from thinktui.core.files import open_regular
from thinktui.core.model.checksum import checksum
from thinktui.core.model.diffs import Hunk, hunks_of_replacement, hunks_of_texts, lines_of, read_hunks
from thinktui.core.model.git import find_repository, repository_of
from thinktui.core.model.masking import mask
from thinktui.intake.secrets import values_in

KEPT_DIFF_CHARACTERS = 100_000
"""For all the files of one call together."""
KEPT_FILES = 2000
_LARGEST_FILE_READ = 2_000_000
_ENOUGH_FOR_LINE_ENDINGS = 4096
_IN_A_WORKTREE = r"\.(?:\w+/)?worktrees/[^/]+/"


def files_of(edits: list[Edit], root: str, folder: str) -> list[Json]:
    """Paths are made relative to `root`. Those that are relative already start from `folder`."""
    files: list[Json] = []
    room = KEPT_DIFF_CHARACTERS
    for edit in edits[:KEPT_FILES]:
        is_binary = any("\0" in content for content in filter(None, (edit.before, edit.after, edit.diff)))
        shortfall = "binary" if is_binary else edit.shortfall
        hunks = [] if shortfall else _hunks_of(edit)
        diff, is_cut = _stored(
            hunks, room, edit.path, has_key="PRIVATE KEY" in (edit.before or "") + (edit.after or "")
        )
        room -= len(diff)
        absolute = _absolute(edit.moved_to or edit.path, folder)
        facts: Json = {"kind": edit.kind, "absolute": absolute, "hunks": diff}
        if edit.moved_to:
            facts["moved_from"] = _relative(_absolute(edit.path, folder), root)
        if shortfall or is_cut:
            facts["shortfall"] = shortfall or "cut"
        facts["is_inexact"] = edit.is_inexact
        if edit.after is not None:
            facts["after"] = checksum(edit.after)
            if edit.before is not None:
                facts["before"] = checksum(edit.before)
        facts |= edit.facts
        counts = {"added": sum(hunk.count("+") for hunk in hunks), "removed": sum(hunk.count("-") for hunk in hunks)}
        files.append(
            {"path": _relative(absolute, root), **counts, **{name: fact for name, fact in facts.items() if fact}}
        )
    return files


def secret_values(edits: list[Edit], folder: str) -> set[str]:
    values = set()
    for edit in edits:
        if any("\n" not in new.strip() for _, new in edit.replacements):
            known = edit.before or edit.diff or _text_in(_absolute(edit.path, folder))
            values |= values_in(edit, known)
    return values


def look_before(edit: Edit, folder: str) -> None:
    """The edit is about to be made, so the file as it is now gives it line numbers and context."""
    path = _absolute(edit.path, folder)
    if edit.kind == "add" and edit.diff:
        edit.after = "".join(line for hunk in read_hunks(edit.diff) for line in hunk.new)
    if not os.path.lexists(path):
        if edit.after is not None:
            edit.kind, edit.before = "add", ""
        return
    if (now := _text_in(path)) is None:
        return
    after = "" if edit.kind == "delete" else edit.after
    if after is None:
        after = edit.applied_to(now)
    if after is not None:
        edit.before, edit.after, edit.kind = now, after, "delete" if edit.kind == "delete" else ""


def look_after(edit: Edit, folder: str) -> None:
    """Only the file can tell that it has CRLF, where the client reports it with LF."""
    if not edit.may_lack_cr or edit.kind == "add" or "\r" in (edit.before or ""):
        return
    path = _absolute(edit.path, folder)
    if "\r\n" not in (_text_in(path, _ENOUGH_FOR_LINE_ENDINGS) or ""):
        return
    if edit.before and edit.after and _text_in(path) == edit.after.replace("\n", "\r\n"):
        edit.before, edit.after = edit.before.replace("\n", "\r\n"), edit.after.replace("\n", "\r\n")
    else:
        edit.is_inexact = True


def _text_in(path: str, only_the_first: int = 0) -> str | None:
    try:
        with open(open_regular(path), "rb") as file:
            data = file.read(only_the_first or _LARGEST_FILE_READ + 1)
    except (OSError, ValueError):
        return None
    return data.decode(errors="replace") if len(data) <= _LARGEST_FILE_READ else None


def _hunks_of(edit: Edit) -> list[Hunk]:
    if edit.before is not None and edit.after is not None:
        return hunks_of_texts(edit.before, edit.after)
    if edit.after is not None:
        return [Hunk(["+" + line for line in lines_of(edit.after)])]
    if edit.kind == "add":
        return [Hunk(hunk.lines, 0, 0) for hunk in read_hunks(edit.diff)]
    if hunks := read_hunks(edit.diff):
        return hunks
    return [hunk for old, new in edit.replacements for hunk in hunks_of_replacement(old, new)]


def _stored(hunks: list[Hunk], room: int, path: str, *, has_key: bool) -> tuple[str, bool]:
    lines: list[str] = []
    size = 0
    for line in (line for hunk in hunks for line in hunk.text()):
        if size > room:
            break
        # With a margin, so that the cut cannot leave half of a secret.
        lines.append(line[: room - size + 4000])
        size += len(line)
    signs, texts = (
        zip(*((line[0], line[1:]) for line in "".join(lines).removesuffix("\n").split("\n")), strict=True)
        if lines
        else ((), ())
    )
    masked = mask("\n".join(texts), path, has_key=has_key).split("\n")
    diff = "".join(f"{sign}{text}\n" for sign, text in zip(signs, masked, strict=False))
    return (diff[:room].removesuffix("\n") + "\n" if room > 0 else "", True) if size > room else (diff, False)


def _absolute(path: str, folder: str) -> str:
    path = path[:4096].replace("\0", "").encode(errors="replace").decode()
    return path if path[1:3] in (":\\", ":/") else os.path.normpath(os.path.join(folder, path))


def _relative(path: str, root: str) -> str:
    """A file in a worktree of the project has the path that it has in the repository."""
    if (inner := _within(path, root)) is not None and "worktrees/" not in inner:
        return inner
    if inner is not None and (worktree := re.match(_IN_A_WORKTREE, inner)):
        return inner[worktree.end() :]
    if os.path.isabs(path) and os.path.isabs(root):
        its, projects = find_repository(os.path.dirname(path)), find_repository(root)
        if its and projects and its != projects and repository_of(its[1]) == repository_of(projects[1]):
            same_place = os.path.join(projects[0], os.path.relpath(path, its[0]))
            return _within(same_place, root) or path
    return inner or path


def _within(path: str, root: str) -> str | None:
    # A transcript may come from another system, so either kind of slash counts.
    for spell in (str, os.path.realpath if os.path.isabs(path) else str):
        if root and (spelt := spell(path)).startswith((root.rstrip("/") + "/", root.rstrip("\\") + "\\")):
            return spelt[len(root.rstrip("/\\")) + 1 :].replace("\\", "/")
    return None
