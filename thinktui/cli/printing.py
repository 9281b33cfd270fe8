"""Styled lines as terminal output: coloured and fitted on a terminal, plain and unwrapped in a pipe."""

import os
import shutil
import sys
from collections.abc import Iterator

import click

from thinktui.render.spans import UNWRAPPED, Line, clip, spread, steady, text_of, width_of

_COLOURS = {"accent": "cyan", "code": "cyan", "success": "green", "warning": "yellow", "error": "red"}
_COLOURS |= {"note": "magenta", "user": "bright_magenta", "heading": "blue", "flagged": "red", "hit": "yellow"}
_COLOURS |= {"keyword": "magenta", "string": "green", "number": "yellow", "function": "blue", "prompt": "cyan"}
_HUES = ("blue", "green", "magenta", "yellow", "cyan", "red")


def table(rows: list[list[str]]) -> Iterator[str]:
    widths = [max(width_of([(row[column], "")]) for row in rows) for column in range(len(rows[0]) - 1)]
    for row in rows:
        line = [span for cell, room in zip(row, widths, strict=False) for span in spread([(cell, "")], [], room + 2)]
        yield printable(clip([*line, (row[-1], "")], width()))


def width() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else UNWRAPPED


def printable(line: Line) -> str:
    if not sys.stdout.isatty():
        return text_of(line).rstrip()
    if os.environ.get("NO_COLOR"):
        return steady(text_of(line)).rstrip()
    return "".join(_styled(steady(text), style.split()) for text, style in line)


def _styled(text: str, names: list[str]) -> str:
    colours = (_HUES[int(name[3:]) % len(_HUES)] if name.startswith("hue") else _COLOURS.get(name) for name in names)
    return click.style(
        text,
        fg=next(filter(None, reversed(list(colours))), None),
        bold="bold" in names or "prompt" in names or None,
        dim=not {"muted", "quiet", "faint", "comment"}.isdisjoint(names) or None,
        italic="italic" in names or None,
        underline="underline" in names or None,
        strikethrough="strike" in names or None,
        reverse="hit" in names or "reverse" in names or None,
    )
