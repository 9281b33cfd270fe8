"""Unified diffs: making one from two texts, and reading one back. The hooks use it, so it needs only difflib and re.

A line keeps its ending, so that CRLF and a missing last newline come out as they went in.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher
from io import StringIO
from itertools import accumulate, compress, count, pairwise
from operator import ne

UNPLACED = "@@ @@\n"
"""Heads a hunk whose place in its file is not known."""
_CONTEXT = 3
_STRIDE, _MARGIN_LINES = 512, 4 * _CONTEXT
_NO_NEWLINE = "\n\\ No newline at end of file\n"
_MOST_COMPARISONS = 400_000
_MOST_LINES_COMPARED = 50_000
_MANY_LINES = 1000
_FEW_CHANGES = 300
_HEADER = r"@@ -(\d{1,6})(?:,(\d+))? \+(\d{1,6})(?:,(\d+))? @@"


class BoundedMatcher(SequenceMatcher[str]):
    """difflib is cubic on repetitive text. This one stops looking for matches once it has done its share of work."""

    def __init__(self, before: Sequence[str], after: Sequence[str], comparisons: int, *, autojunk: bool) -> None:
        super().__init__(None, before, after, autojunk)
        self._cost_until = [0, *accumulate(len(self.b2j.get(item, ())) + 3 for item in before)]  # type: ignore[attr-defined]
        self._budget = comparisons

    def find_longest_match(self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None) -> Match:
        cost = self._cost_until[-1 if ahi is None else ahi] - self._cost_until[alo]
        if cost > self._budget:
            return Match(alo, blo, 0)
        self._budget -= cost
        return super().find_longest_match(alo, ahi, blo, bhi)


class Hunk:
    def __init__(self, lines: list[str], old_start: int | None = None, new_start: int | None = None) -> None:
        self.lines = lines
        """Each begins with a space, `-` or `+`."""
        self.old_start, self.new_start = old_start, new_start
        """How many lines come before it in each text. None if that is not known."""

    @property
    def old(self) -> list[str]:
        return [line[1:] for line in self.lines if line[0] != "+"]

    @property
    def new(self) -> list[str]:
        return [line[1:] for line in self.lines if line[0] != "-"]

    def count(self, sign: str) -> int:
        return [line[0] for line in self.lines].count(sign)

    def numbers(self) -> list[int | None]:
        """Each line's number: in the old text if it is removed, and otherwise in the new."""
        if self.old_start is None or self.new_start is None:
            return [None] * len(self.lines)
        old = accumulate(line[0] != "+" for line in self.lines)
        new = accumulate(line[0] != "-" for line in self.lines)
        return [
            self.old_start + a if line[0] == "-" else self.new_start + b
            for line, a, b in zip(self.lines, old, new, strict=True)
        ]

    def text(self) -> Iterator[str]:
        if self.old_start is None or self.new_start is None:
            yield UNPLACED
        else:
            old, new = len(self.lines) - self.count("+"), len(self.lines) - self.count("-")
            yield f"@@ -{self.old_start + bool(old)},{old} +{self.new_start + bool(new)},{new} @@\n"
        yield from (line if line.endswith("\n") else line + _NO_NEWLINE for line in self.lines)


def lines_of(text: str) -> list[str]:
    # `splitlines` is the faster, but also splits at a form feed and the like.
    lines = text.splitlines(keepends=True)
    if len(lines) == text.count("\n") + (not text.endswith("\n")):
        return lines
    return StringIO(text, newline="\n").readlines()


def hunks_of_texts(old: str, new: str) -> list[Hunk]:
    """Most edits change little of a long file, so what the two share at either end is not split into lines."""
    shorter = min(len(old), len(new))
    head = tail = 0
    while head + _STRIDE <= shorter and old[head : head + _STRIDE] == new[head : head + _STRIDE]:
        head += _STRIDE
    while head + tail + 2 * _STRIDE <= shorter and old.endswith(
        new[-tail - _STRIDE : len(new) - tail], 0, len(old) - tail
    ):
        tail += _STRIDE
    start, end = head, len(old) - tail
    for _ in range(_MARGIN_LINES):
        start = old.rfind("\n", 0, max(0, start - 1)) + 1
        end = old.find("\n", end) + 1 or len(old)
    skipped, new_end = old.count("\n", 0, start), end + len(new) - len(old)
    return hunks_between(lines_of(old[start:end]), lines_of(new[start:new_end]), skipped, skipped)


def hunks_between(old: list[str], new: list[str], old_start: int = 0, new_start: int = 0) -> list[Hunk]:
    # git takes a hunk with no context after it to be at the file's end. So the last lines are matched first.
    tail = _shared(old[: -_CONTEXT - 1 : -1], new[: -_CONTEXT - 1 : -1])
    head = _shared(old[: len(old) - tail], new[: len(new) - tail])
    tail = _shared(old[head:][::-1], new[head:][::-1])
    before, after = old[head : len(old) - tail], new[head : len(new) - tail]
    middle = _matching_blocks(before, after)
    same = [
        (0, 0, head),
        *((head + a, head + b, size) for a, b, size in middle if size),
        (len(old) - tail, len(new) - tail, tail),
    ]
    hunks: list[Hunk] = []
    is_open = False
    for (a, b, size), (next_a, next_b, next_size) in pairwise(same):
        removed, added = old[a + size : next_a], new[b + size : next_b]
        if not (removed or added):
            continue
        if not is_open:
            lead = min(size, _CONTEXT)
            context = [" " + line for line in old[a + size - lead : a + size]]
            hunks.append(Hunk(context, old_start + a + size - lead, new_start + b + size - lead))
        is_open = next_size <= 2 * _CONTEXT and (next_a + next_size, next_b + next_size) != (len(old), len(new))
        hunks[-1].lines += ["-" + line for line in removed] + ["+" + line for line in added]
        hunks[-1].lines += (
            " " + line for line in old[next_a : next_a + (next_size if is_open else min(next_size, _CONTEXT))]
        )
    return hunks


def _matching_blocks(before: list[str], after: list[str]) -> Sequence[tuple[int, int, int]]:
    if not (before and after):
        return []
    size = len(before) + len(after)
    if size > _MANY_LINES and (blocks := _between_few_changes(before, after)):
        return blocks
    if size >= _MOST_LINES_COMPARED:
        return []
    return BoundedMatcher(before, after, _MOST_COMPARISONS, autojunk=True).get_matching_blocks()


def _between_few_changes(before: list[str], after: list[str]) -> list[tuple[int, int, int]]:
    """Myers's algorithm, for long texts on which difflib gives up. Empty if they differ in more than a few lines."""
    # By diagonal, how far into `before` the best path has come, and the blocks along it.
    paths: dict[int, tuple[int, list[tuple[int, int, int]]]] = {1: (0, [])}
    budget = _MOST_COMPARISONS + len(before)
    for changes in range(_FEW_CHANGES):
        for diagonal in range(-changes, changes + 1, 2):
            added, removed = paths.get(diagonal + 1, (-1, [])), paths.get(diagonal - 1, (-2, []))
            start, blocks = added if added[0] > removed[0] else (removed[0] + 1, removed[1])
            end, limit = start, min(len(before), len(after) + diagonal)
            while end < limit and before[end] == after[end - diagonal]:
                end += 1
            if end > start:
                blocks = [*blocks, (start, start - diagonal, end - start)]
            if end >= len(before) and end - diagonal >= len(after):
                return blocks
            paths[diagonal] = end, blocks
            budget -= end - start
        if budget < 0:
            break
    return []


def hunks_of_replacement(old: str, new: str) -> list[Hunk]:
    """Where nothing is known of the file around it."""
    before, after = (lines_of(text and text.removesuffix("\n") + "\n") for text in (old, new))
    return [Hunk(hunk.lines) for hunk in hunks_between(before, after)]


def read_hunks(diff: str) -> list[Hunk]:
    """Of one file. Its headers are passed over, and a hunk's own counts are not relied on."""
    hunks: list[Hunk] = []
    for line in lines_of(diff if diff.endswith("\n") or not diff else diff + "\n"):
        if line.startswith("@@"):
            found = re.match(_HEADER, line)
            starts = [max(0, int(found[at]) - (found[at + 1] != "0")) for at in (1, 3)] if found else []
            hunks.append(Hunk([], *starts))
        elif hunks and line.startswith("\\") and hunks[-1].lines:
            hunks[-1].lines[-1] = hunks[-1].lines[-1].removesuffix("\n")
        elif hunks and line[0] in " +-\n":
            hunks[-1].lines.append(" \n" if line == "\n" else line)
    return [hunk for hunk in hunks if hunk.lines]


def files_in_patch(patch: str) -> list[tuple[str, str, str, str]]:
    """Each file's path, kind of change, new path and hunks, from a patch in the form that Codex and opencode take."""
    pieces = re.split(r"(?m)^\*\*\* (Add|Update|Delete) File: (.*)\n?(?:\*\*\* Move to: (.*)\n)?", patch)
    files = zip(pieces[1::4], pieces[2::4], pieces[3::4], pieces[4::4], strict=True)
    changes = []
    for verb, path, moved_to, diff in files:
        kind = "" if verb == "Update" else verb.lower()
        hunks = "@@\n" + diff.partition("*** End Patch")[0]
        changes.append((path.strip(), kind, (moved_to or "").strip(), hunks))
    return changes


def _shared(old: list[str], new: list[str]) -> int:
    return next(compress(count(), map(ne, old, new)), min(len(old), len(new)))
