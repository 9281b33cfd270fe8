"""Diffs of files, with line numbers, syntax colours and the changed words marked."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, groupby, pairwise

from thinktui.core.model.changes import NetChange
from thinktui.core.model.diffs import BoundedMatcher, Hunk
from thinktui.core.model.entries import FileChange
from thinktui.core.model.query import Query
from thinktui.core.model.text import one_line, visible
from thinktui.render.outcome import line_counts, short_path
from thinktui.render.prose import hits
from thinktui.render.spans import Line, Mark, clip, marked, width_of, wrapped
from thinktui.view.changes_view import ChangeLine, lines_of_file

_COLOURED_AT_ONCE = 80
_LONGEST_COLOURED = 500
_MOST_WRAPPED = 8
_LOOKS = {"+": ("plus", "success"), "-": ("minus", "error"), " ": ("", "")}
_SHORTFALLS = {
    "binary": "A binary file, which is not shown.",
    "cut": "Too long to keep: only its start is shown.",
    "masked": "Only a masked secret changed.",
    "unseen": "It changed, but its text was not kept.",
}


def draw_files(files: Iterable[FileChange], width: int, query: Query | None) -> Iterator[Line]:
    for number, file in enumerate(files):
        if number:
            yield []
        for line in lines_of_file(NetChange(file.path, (file,))):
            yield from draw_change_line(line, width, query)


def draw_change_line(line: ChangeLine, width: int, query: Query | None = None, also_by: str = "") -> list[Line]:
    match line.kind:
        case "listed" | "heading":
            style = "heading" if line.kind == "heading" else ""
            return [draw_file(line.file, width, style, _whose(line, also_by))]
        case "gap":
            return [[("     ⋮", "faint")]]
        case "step":
            return list(wrapped([(_about(line), "warning" if len(line.file.steps) > 1 else "muted")], width))
    assert line.hunk
    hunk, start = line.hunk, line.place - line.place % _COLOURED_AT_ONCE
    number, text, marks = _coloured(hunk, start, line.file.path)[line.place - start]
    sign = hunk.lines[line.place][0]
    backdrop, colour = _LOOKS[sign]
    room = max(8, width - 7)
    drawn = []
    for count, part in enumerate(
        wrapped(marked(text, backdrop, marks + hits(text, query)), room, max_lines=_MOST_WRAPPED)
    ):
        label, mark = ("", " ") if count else (number or "", sign)
        gutter: Line = [(f"{label:>4} ", "muted"), (f"{mark} ", f"{backdrop} {colour}")]
        padding = room - width_of(part) if backdrop else 0
        drawn.append([*gutter, *part, (" " * padding, backdrop)])
    return drawn


def _whose(line: ChangeLine, also_by: str) -> str:
    """Git says what changed, and not who changed it."""
    other = f"“{also_by}”" if also_by else "another session"
    if line.is_between_turns:
        return "between turns, not counted"
    if line.file.is_named:
        return f"⇄ also edited in {other}" if also_by or line.file.edited_by else ""
    return f"edited in {other}, not counted" if line.file.edited_by else "by a command, or by someone else"


def draw_file(file: NetChange, width: int, style: str = "", whose: str = "") -> Line:
    last = file.steps[-1]
    kind = "new" if file.steps[0].kind == "add" else ""
    if last.kind == "delete":
        kind = "deleted"
    notes = [kind, last.moved_from and f"moved from {last.moved_from}", whose]
    counts = line_counts([file])
    path = short_path(one_line(file.path), width - width_of(counts) - len(kind) - 4)
    return clip(
        [(path, style), ("  ", ""), *counts, *((f"  {one_line(note)}", "muted") for note in notes if note)], width
    )


def _about(line: ChangeLine) -> str:
    assert line.step
    step, count = line.step, len(line.file.steps)
    words = ""
    if count > 1:
        if not line.place:
            words = "The edits do not chain, as when something else changes the file, so they are shown in order. "
        words += f"Part {line.place + 1} of {count}. "
    if step.shortfall in _SHORTFALLS:
        return words + _SHORTFALLS[step.shortfall]
    return words if step.hunks else f"{words}No lines to show."


@lru_cache(16)
def _coloured(hunk: Hunk, start: int, path: str) -> list[tuple[int | None, str, list[Mark]]]:
    """Each side is coloured as a whole, so that a string or a comment may span lines."""
    from thinktui.render.code import code_marks, language_of

    lines = hunk.lines[start : start + _COLOURED_AT_ONCE]
    texts = [
        visible(line[1 : 2 * _MOST_WRAPPED * _LONGEST_COLOURED].removesuffix("\n").removesuffix("\r")) for line in lines
    ]
    marks: list[list[Mark]] = [[] for _ in lines]
    for other in "+-":
        side = [at for at, line in enumerate(lines) if line[0] != other and len(texts[at]) <= _LONGEST_COLOURED]
        found = code_marks("".join(texts[at] + "\n" for at in side), language_of(path))
        for at, end in zip(side, accumulate(len(texts[at]) + 1 for at in side), strict=True):
            begin = end - len(texts[at]) - 1
            marks[at] = [
                (max(a, begin) - begin, min(b, end - 1) - begin, style)
                for a, b, style in found
                if max(a, begin) < min(b, end - 1)
            ]
    runs = [(sign, list(run)) for sign, run in groupby(range(len(lines)), lambda at: lines[at][0])]
    for (sign, removed), (next_sign, added) in pairwise(runs):
        if (sign, next_sign) != ("-", "+"):
            continue
        for old, new in zip(removed, added, strict=False):
            for at, changed in zip((old, new), _changed_words(texts[old], texts[new]), strict=True):
                marks[at] += [(*span, _LOOKS[lines[at][0]][0] + "_word") for span in changed]
    return list(zip(hunk.numbers()[start:], texts, marks, strict=False))


def _changed_words(old: str, new: str) -> list[list[tuple[int, int]]]:
    """For each of two lines, the parts that the other lacks. None, if they are too unlike for that to help."""
    sides = [re.findall(r"\w+|\s+|.", text[:_LONGEST_COLOURED]) for text in (old, new)]
    codes = BoundedMatcher(sides[0], sides[1], 20_000, autojunk=False).get_opcodes()
    edges = [[0, *accumulate(map(len, words))] for words in sides]
    spans: list[list[tuple[int, int]]] = [[], []]
    for tag, *ranges in codes:
        for side, (start, end) in enumerate((ranges[:2], ranges[2:])):
            if tag != "equal" and start < end:
                spans[side].append((edges[side][start], edges[side][end]))
    changed = sum(end - start for side in spans for start, end in side)
    return spans if 2 * changed < len(old.strip()) + len(new.strip()) else [[], []]
