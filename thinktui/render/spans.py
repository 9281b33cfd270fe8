"""Styled lines, and fitting them to a width in terminal cells."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate, islice

from rich.cells import cell_len, get_character_cell_size

Span = tuple[str, str]
"""Text, and the space-separated names of its styles."""
Line = list[Span]
Mark = tuple[int, int, str]

UNWRAPPED = 1_000_000
"""The width of a pipe. Nothing is padded out to it."""

_HANG = re.compile(r" *(?:(?:[-*+•]|\d{1,3}[.)]) +)?")
_NEVER_STARTS_A_LINE = "，。、；：！？）》」』】”’,.;:!?)"
_AS_EMOJI = re.compile("(?<!\u200d)(.)\ufe0f(\u20e3?)(?!\u200d)")


def steady(text: str) -> str:
    """Text as it goes to a terminal. Terminals disagree on the width of `⚠️`, so it becomes `⚠` and a space."""

    def padded(found: re.Match[str]) -> str:
        bare = found[1] + found[2]
        return bare + " " * (cell_len(found[0]) - cell_len(bare))

    return _AS_EMOJI.sub(padded, text) if "\ufe0f" in text else text


def text_of(line: Line) -> str:
    return "".join(text for text, _ in line)


def width_of(line: Line) -> int:
    return sum(len(text) if text.isascii() else cell_len(text) for text, _ in line)


def marked(text: str, style: str, marks: Iterable[Mark] = ()) -> Line:
    """Text with more styles over parts of it. The parts may overlap."""
    edges: dict[int, list[tuple[str, bool]]] = {len(text): []}
    for start, end, name in marks:
        edges.setdefault(start, []).append((name, True))
        edges.setdefault(end, []).append((name, False))
    line: Line = []
    styles, position = [style], 0
    for edge in sorted(edges):
        if edge > position:
            line.append((text[position:edge], " ".join(styles)))
        position = edge
        for name, begins in edges[edge]:
            if begins:
                styles.append(name)
            else:
                styles.remove(name)
    return line


def clip(line: Line, width: int) -> Line:
    """Cut to the width, with an ellipsis where anything was cut."""
    if width_of(line) <= width:
        return line
    return _with_ellipsis(line, width) if width > 0 else []


def spread(left: Line, right: Line, width: int) -> Line:
    """Exactly the width, with one part at each end. The left one gives way."""
    right = clip(right, width)
    left = clip(left, width - width_of(right) - bool(right))
    gap = 2 if width > UNWRAPPED // 2 else width - width_of(left) - width_of(right)
    return [*left, (" " * gap, ""), *right]


def joined(parts: Iterable[Span], separator: str = " · ") -> Line:
    line: Line = []
    for part in parts:
        if part[0]:
            line += [(separator, "muted"), part] if line else [part]
    return line


def joined_lines(lines: Iterable[Line], separator: Span) -> Line:
    return [span for line in lines for span in (separator, *line)][1:]


def hanging(lead: Line, lines: Iterable[Line], under: Line | None = None) -> Iterator[Line]:
    """`lead` before the first line, and `under`, or as much space, before the others."""
    under = under or [(" " * width_of(lead), "")]
    return ([*(under if number else lead), *line] for number, line in enumerate(lines))


def spaced(sections: Iterable[Iterable[Line]]) -> Iterator[Line]:
    """A blank line between sections, of which some may be empty."""
    has_begun = False
    for section in sections:
        for number, line in enumerate(section):
            if has_begun and not number:
                yield []
            has_begun = True
            yield line


def wrap(line: Line, width: int, *, first_width: int | None = None, max_lines: int | None = None) -> list[Line]:
    return list(wrapped(line, width, first_width=first_width, max_lines=max_lines))


def wrapped(line: Line, width: int, *, first_width: int | None = None, max_lines: int | None = None) -> Iterator[Line]:
    """Break between words, or between CJK characters. List items hang under their first word."""
    text = text_of(line)
    width = max(2, width)
    spans = _Slicer(line)
    breaks = islice(_breaks(text, width, max(2, first_width or width)), max_lines)
    for number, (start, end, indent, room) in enumerate(breaks, 1):
        if number == max_lines and text[end:].strip():
            rest = [(piece.replace("\n", " "), style) for piece, style in spans.take(start, end + room)]
            yield _with_ellipsis([(" " * indent, ""), *rest], room + indent)
        else:
            yield [(" " * indent, ""), *spans.take(start, end)] if indent else spans.take(start, end)


def _breaks(text: str, width: int, first_width: int) -> Iterator[tuple[int, int, int, int]]:
    """The start, end, indent and room of each line."""
    start, room = 0, first_width
    for paragraph in text.split("\n"):
        stop, indent = start + len(paragraph), 0
        hang = _HANG.match(paragraph)
        while True:
            end = start + _fitting(text[start : min(stop, start + 2 * room)], room)
            if end < stop:
                end = _break_before(text, start, end)
            yield start, end, indent, room
            start = end
            while start < stop and text[start] == " ":
                start += 1
            if start >= stop:
                break
            indent = hang.end() if hang and hang.end() <= width // 3 else 0
            room = width - indent
        start, room = stop + 1, width


def _fitting(text: str, room: int) -> int:
    """How many characters fit."""
    if text[: room + 1].isascii():
        return min(len(text), room)
    count = bisect_right(list(accumulate(map(get_character_cell_size, text))), room)
    # Joiners and variation selectors make a sequence's width differ from the sum of its parts.
    while count and cell_len(text[:count]) > room:
        count -= 1
    return count


def _break_before(text: str, start: int, end: int) -> int:
    for place in range(end, start + (end - start) // 3, -1):
        if text[place] == " ":
            return place
        if (_is_ideograph(text[place]) or _is_ideograph(text[place - 1])) and text[place] not in _NEVER_STARTS_A_LINE:
            return place
    return max(end, start + 1)


def _is_ideograph(character: str) -> bool:
    return "\u3000" <= character <= "\u9fff" or "\uff01" <= character <= "\uff60"


def _with_ellipsis(line: Line, width: int) -> Line:
    text = text_of(line)[: 4 * width]
    kept = _Slicer(line).take(0, len(text[: _fitting(text, width - 1)].rstrip()))
    return [*kept, ("…", "muted")]


class _Slicer:
    """Cuts pieces out of a line, from left to right."""

    def __init__(self, line: Line) -> None:
        self._line = line
        self._index = self._offset = 0

    def take(self, start: int, end: int) -> Line:
        pieces: Line = []
        while self._index < len(self._line) and self._offset < end:
            text, style = self._line[self._index]
            if piece := text[max(0, start - self._offset) : end - self._offset]:
                pieces.append((piece, style))
            if self._offset + len(text) > end:
                break
            self._index, self._offset = self._index + 1, self._offset + len(text)
        return pieces
