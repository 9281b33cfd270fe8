"""Cuts long Markdown into pieces that can be parsed one by one, between blocks wherever that is possible."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from thinktui.render.markdown_rules import parser

_CHARACTERS = 2500
_LINES = 50
_BLANK_LINES = re.compile(r"(?: *\n)*")


class Piece(NamedTuple):
    root: SyntaxTreeNode
    follows_gap: bool
    goes_on: bool
    """Its first block is the rest of a fence or a table, whose opening lines were given again."""


def pieces(text: str) -> Iterator[Piece]:
    start, opening, follows_gap = 0, "", False
    while start < len(text):
        end = _end_of_piece(text, start)
        source, goes_on = opening + text[start:end], bool(opening)
        tokens, lines = parser().parse(source), source.split("\n")
        opening = ""
        if end < len(text) and tokens:
            index, line = _last_start(tokens)
            if line:
                # The last block may be cut short, so it is left for the next piece.
                end = max(start, end - len("\n".join(lines[line:])))
                tokens = _without_the_rest(tokens, index)
            else:
                opening = _opening(tokens[0], lines)
        yield Piece(SyntaxTreeNode(tokens), follows_gap, goes_on)
        blank = None if opening else _BLANK_LINES.match(text, end)
        start = blank.end() if blank else end
        follows_gap = bool(blank) and text[max(0, start - 200) : start].replace(" ", "").endswith("\n\n")


def _end_of_piece(text: str, start: int) -> int:
    part = text[start : start + _CHARACTERS]
    *lines, rest = part.split("\n", _LINES)
    if len(lines) < _LINES and start + len(part) == len(text):
        return len(text)
    if lines:
        return start + len(part) - len(rest)
    # One very long line. After a sentence, the cut looks like a new paragraph and seldom parts a pair of marks.
    return start + next((part.rfind(mark) + len(mark) for mark in (". ", "。", " ") if mark in part), len(part))


def _last_start(tokens: list[Token]) -> tuple[int, int]:
    """The token and the line at which the last outermost block, or item of an outermost list, begins."""
    return max(
        (index, token.map[0])
        for index, token in enumerate(tokens)
        if token.map and token.level == (token.type == "list_item_open")
    )


def _without_the_rest(tokens: list[Token], index: int) -> list[Token]:
    return tokens[:index] + (tokens[-1:] if tokens[index].level else [])


def _opening(first: Token, lines: list[str]) -> str:
    """What must be said again for a block that fills its piece to go on in the next."""
    if first.type == "fence" and first.content.count("\n") >= len(lines) - 2:
        opening = lines[:1]
    elif first.type == "table_open" and first.map and first.map[1] >= len(lines) - 1:
        opening = lines[:2]
    else:
        return ""
    return "".join(f"{line}\n" for line in opening)
