"""A pane's border, with its titles and its scroll bar, around its lines."""

from collections.abc import Sequence
from typing import NamedTuple

from thinktui.render.spans import Line, clip, spread, width_of

PADDING = 4
"""The cells of each line that are not text: the borders, the cursor's bar and a margin."""


class Titles(NamedTuple):
    """The words in a border. Those on the left give way."""

    top_left: Line
    top_right: Line = []  # noqa: RUF012
    bottom_left: Line = []  # noqa: RUF012
    bottom_right: Line = []  # noqa: RUF012


class Contents(NamedTuple):
    """What is in view in a pane."""

    lines: Sequence[Line | None]
    selected: Sequence[bool] = ()
    extent: tuple[float, float] = (0.0, 1.0)
    tints_all: bool = True
    """Otherwise only the first selected line has a backdrop, since a long text reads badly on one."""


def draw_frame(titles: Titles, contents: Contents, width: int, height: int, *, active: bool) -> list[Line]:
    border = "primary" if active else "faint"
    backdrop = "selected" if active else "inactive"
    usual = "heading" if active else ""
    title = [(text, style or usual) for text, style in titles.top_left]
    lines = [_edge("╭╮", title, titles.top_right, width, border)]
    thumb = _thumb(contents.extent, height - 2)
    selected = [y for y, is_selected in enumerate(contents.selected) if is_selected]
    tinted = selected if contents.tints_all else selected[:1]
    for y in range(height - 2):
        text = spread((contents.lines[y] if y < len(contents.lines) else None) or [], [], max(0, width - PADDING))
        inner: Line = [(" ", ""), *text, (" ", "")]
        if y in selected:
            inner[0] = ("▌", "primary")
        if y in tinted:
            inner = [(words, f"{backdrop} {style}") for words, style in inner]
        lines.append([("│", border), *inner, ("▐", "primary" if active else "muted") if y in thumb else ("│", border)])
    return [*lines, _edge("╰╯", titles.bottom_left, titles.bottom_right, width, border)]


def _edge(corners: str, left: Line, right: Line, width: int, border: str) -> Line:
    right = _padded(clip(right, (width - 6) * 2 // 3 if left else width - 6))
    left = _padded(clip(left, width - 6 - width_of(right) - bool(right)))
    rule = "─" * max(0, width - 4 - width_of(left) - width_of(right))
    return [(corners[0] + "─", border), *left, (rule, border), *right, ("─" + corners[1], border)]


def _padded(words: Line) -> Line:
    return [(" ", ""), *words, (" ", "")] if width_of(words) else []


def _thumb(extent: tuple[float, float], height: int) -> range:
    share = extent[1] - extent[0]
    if share >= 1:
        return range(0)
    length = max(1, min(height - 1, round(height * share)))
    start = round((height - length) * extent[0] / (1 - share))
    return range(start, start + length)
