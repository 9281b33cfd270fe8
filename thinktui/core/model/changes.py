"""What a run of edits comes to: for each file one net diff, in which a line that was rewritten shows once.

Only the edits' own hunks are known of a file. They are laid over one another, with gaps for the lines never seen.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from thinktui.core.model.checksum import checksum
from thinktui.core.model.diffs import Hunk, hunks_between, read_hunks
from thinktui.core.model.entries import FileChange


class NetChange(NamedTuple):
    path: str
    steps: tuple[FileChange, ...]
    """One, unless the edits do not chain. Then each stretch that does, in order."""
    is_named: bool = True
    """By one of the agent's edit calls. Otherwise a command changed it, or someone else did."""
    edited_by: str = ""
    """Another conversation whose calls name it."""

    @property
    def added(self) -> int:
        return sum(step.added for step in self.steps)

    @property
    def removed(self) -> int:
        return sum(step.removed for step in self.steps)


def net_changes(changes: Iterable[FileChange]) -> list[NetChange]:
    """By path. A file that is back as it was is left out."""
    by_path: dict[str, list[FileChange]] = {}
    for change in changes:
        earlier = by_path.pop(change.moved_from, []) if change.moved_from != change.path else []
        by_path.setdefault(change.path, []).extend([*earlier, change])
    net = (NetChange(path, _stretches(tuple(edits))) for path, edits in sorted(by_path.items()))
    return [change for change in net if change.steps]


def unified(change: FileChange) -> str:
    """With the headers that git wants."""
    old, new = (
        _quoted(f"{side}/{path.lstrip('/')}")
        for side, path in (("a", change.moved_from or change.path), ("b", change.path))
    )
    if change.shortfall == "binary":
        return f"Binary files {old} and {new} differ\n"
    if change.shortfall in ("unseen", "masked"):
        return ""
    head = ""
    if needs_git_header(change):
        modes = {"add": "new file mode 100644\n", "delete": "deleted file mode 100644\n"}
        renaming = f"rename from {_quoted(change.moved_from)}\nrename to {_quoted(change.path)}\n"
        head = f"diff --git {old} {new}\n{modes.get(change.kind, renaming)}"
    if not change.hunks:
        return head
    old, new = "/dev/null" if change.kind == "add" else old, "/dev/null" if change.kind == "delete" else new
    # git looks for a hunk's lines near its number, except that one at line 1 must be there.
    placed = (hunk if hunk.old_start is not None else Hunk(hunk.lines, 1, 1) for hunk in read_hunks(change.hunks))
    return f"{head}--- {old}\n+++ {new}\n" + "".join(line for hunk in placed for line in hunk.text())


def needs_git_header(change: FileChange) -> bool:
    """No other has one, because git would pass it over in a project that is not the top of its repository."""
    if change.shortfall:
        return False
    is_empty_file = bool(change.kind) and not change.hunks
    return bool(change.moved_from) or is_empty_file


def _quoted(path: str) -> str:
    """As git does, or a name could pass for more of the diff."""
    if path.isprintable() and not {'"', "\\", " "} & set(path):
        return path
    spelt = ""
    for byte in path.encode(errors="replace"):
        is_plain = 32 <= byte < 127 and chr(byte) not in '"\\'
        spelt += chr(byte) if is_plain else f"\\{byte:03o}"
    return f'"{spelt}"'


@lru_cache(400)
def _stretches(edits: tuple[FileChange, ...]) -> tuple[FileChange, ...]:
    if len(edits) > 1 and _is_as_it_was(edits[0], edits[-1]):
        return ()
    files = [_File(edits[0])]
    for edit in edits[1:]:
        if not files[-1].take(edit):
            files.append(_File(edit))
    return tuple(change for file in files for change in file.net())


def _is_as_it_was(first: FileChange, last: FileChange) -> bool:
    if first.kind or last.kind:
        return (first.kind, last.kind) == ("add", "delete") and first.path == last.path
    if first.moved_from or first.path != last.path:
        return False
    return bool(first.before) and first.before == last.after


class _File:
    """A file as far as its edits show it."""

    def __init__(self, first: FileChange) -> None:
        self._edits = [first]
        self._original: list[str | None] = []
        """None for a line never seen."""
        self._now: list[int | str] = []
        """Each line's text, or its place in the original."""
        self._is_laid: bool | None = None

    def take(self, edit: FileChange) -> bool:
        """False if it does not follow on from the last."""
        last = self._edits[-1]
        if self._is_laid is None:
            self._is_laid = self._lay(last)
        has_gap = last.after and edit.before and last.after != edit.before
        if not self._is_laid or has_gap or (edit.kind == "add") != (last.kind == "delete") or not self._lay(edit):
            return False
        self._edits.append(edit)
        return True

    def net(self) -> Iterator[FileChange]:
        first, last = self._edits[0], self._edits[-1]
        if first is last:
            if first.hunks or first.kind or first.moved_from or first.shortfall:
                yield first
            return
        hunks = [] if (first.kind, last.kind) == ("add", "delete") else list(self._hunks())
        was_there, is_there = first.kind != "add", last.kind != "delete"
        kind = ""
        if was_there != is_there:
            kind = "add" if is_there else "delete"
        came_from = first.moved_from or first.path
        moved_from = came_from if came_from != last.path and not kind else ""
        if hunks or kind or moved_from:
            path = came_from if kind == "delete" else last.path
            added = sum(hunk.count("+") for hunk in hunks)
            removed = sum(hunk.count("-") for hunk in hunks)
            diff = "".join(line for hunk in hunks for line in hunk.text())
            is_inexact = any(edit.is_inexact for edit in self._edits)
            yield FileChange(path, added, removed, diff, kind, moved_from, last.absolute, is_inexact=is_inexact)

    def _lay(self, edit: FileChange) -> bool:
        """Changes nothing unless every hunk fits."""
        hunks = read_hunks(edit.hunks)
        is_deleted_unseen = edit.kind == "delete" and not hunks and edit.before != checksum("")
        if edit.shortfall or is_deleted_unseen:
            return False
        now, original, shift = self._now.copy(), self._original.copy(), 0
        for hunk in hunks:
            old = hunk.old
            start = hunk.old_start + shift if hunk.old_start is not None else _place_of(old, now, original)
            if start is None or start < 0:
                return False
            missing = start + len(old) - len(now)
            now += range(len(original), len(original) + missing)
            original += [None] * missing
            for cell, text in zip(now[start : start + len(old)], old, strict=True):
                if isinstance(cell, int) and original[cell] is None:
                    original[cell] = text
                if _text(cell, original) != text:
                    return False
            cells = iter(now[start : start + len(old)])
            laid = [(line[0], line[1:] if line[0] == "+" else next(cells)) for line in hunk.lines]
            now[start : start + len(old)] = [cell for sign, cell in laid if sign != "-"]
            shift += hunk.count("+") - hunk.count("-")
        self._now, self._original = now, original
        return True

    def _hunks(self) -> Iterator[Hunk]:
        """Lines never seen are the same in both texts, so what lies between two of them is compared by itself."""
        old, new = self._original, [_text(cell, self._original) for cell in self._now]
        gaps = []
        for side in (old, new):
            unseen = [at for at, line in enumerate(side) if line is None]
            gaps.append([-1, *unseen, len(side)])
        for (a, b), (next_a, next_b) in pairwise(zip(*gaps, strict=True)):
            if next_a > a + 1 or next_b > b + 1:
                yield from hunks_between(
                    list(filter(None, old[a + 1 : next_a])), list(filter(None, new[b + 1 : next_b])), a + 1, b + 1
                )


def _text(cell: int | str, original: list[str | None]) -> str | None:
    return original[cell] if isinstance(cell, int) else cell


def _place_of(lines: list[str], now: list[int | str], original: list[str | None]) -> int | None:
    known = [_text(cell, original) for cell in now]
    if not lines:
        return None
    starts = (at for at, line in enumerate(known) if line == lines[0])
    places = [at for at in starts if known[at : at + len(lines)] == lines]
    return places[0] if len(places) == 1 else None
