"""What counts as Markdown in agent text, on screen and in the HTML export. No word is lost, and nothing is live.

HTML, images, entities and backslash escapes stay as they were typed, so `Vec<String>` and `\\d+\\.` are shown whole.
So is a link's address, except on screen where it only says where a named file lies. Importing this module loads
markdown-it, so import it where it is needed.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from html import escape
from itertools import zip_longest
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph, table
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from thinktui.core.model.query import Query
from thinktui.render.prose import notable
from thinktui.render.spans import UNWRAPPED, Line, Mark, hanging, joined_lines, marked, width_of, wrap, wrapped

_DEEPEST = 12
_MOST_COLUMNS = 24
_MARKS = re.compile(r"\*+|_+")
_NOT_A_WORD = re.compile(r"\W+")
_IN_A_NAME = re.compile(r"[A-Za-z0-9_/\\]")
_AFTER_A_GLOB = re.compile(r"/|\.[A-Za-z0-9*]")
_LINK = re.compile(
    r"(?<![\w!\]])\[(?P<label>[^\[\]\n]{1,200})\](?P<address>\(<?(?:https?:|[/~.]|[A-Z]:)[^()\n]{1,500}\))"
)
_LEFT_OUT = "left-out"
_CHARACTERS = 2500
_LINES = 50
_BLANK_LINES = re.compile(r"(?: *\n)*")
_INLINE_STYLES = {"strong": "bold", "em": "italic", "s": "strike", "code_inline": "code"}
_HEADING_STYLES = {"h1": "heading underline", "h2": "heading"}
_NARROWEST_COLUMN = 10
_NARROWEST_BLOCK = 8


@cache
def parser() -> MarkdownIt:
    """The one parser. Give it `visible` text."""
    markdown = MarkdownIt("commonmark", {"html": False, "breaks": True, "xhtmlOut": False})
    markdown.enable(["table", "strikethrough"])
    markdown.disable(["html_block", "html_inline", "link", "image", "autolink", "reference", "entity", "escape"])
    markdown.block.ruler.at("table", _whole_table, {"alt": ["paragraph"]})
    markdown.block.ruler.before("table", "too_deep", _too_deep)
    markdown.inline.ruler.before("emphasis", "literal_marks", _literal_marks)
    markdown.core.ruler.push("own_numbers", _own_numbers)
    markdown.add_render_rule("fence", _fence_as_html)
    return markdown


def _whole_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A table drops the cells that its header has no column for. Such a one stays text, as does a very wide one."""
    if state.src.count("|", state.bMarks[start], state.eMarks[start]) > _MOST_COLUMNS:
        return False
    count, line = len(state.tokens), state.line
    found = table(state, start, end, silent)
    if silent or not found:
        return found
    kept = "".join(token.content for token in state.tokens[count:])
    if _NOT_A_WORD.sub("", kept) == _NOT_A_WORD.sub("", state.getLines(start, state.line, state.blkIndent, False)):
        return True
    del state.tokens[count:]
    state.line = line
    return False


def _too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """The parser drops whatever is nested past its limit, so nesting stops short of that."""
    return state.level >= _DEEPEST and paragraph(state, start, end, silent)


def _literal_marks(state: StateInline, silent: bool) -> bool:
    """Underscores are never emphasis, as in `__init__.py`; nor are the stars of `2*3*4` or `src/**/*.py`."""
    run = _MARKS.match(state.src, state.pos, state.posMax)
    if run is None:
        return False
    before = state.src[max(0, state.pos - 1) : state.pos]
    is_inside = _IN_A_NAME.match(before) and _IN_A_NAME.match(state.src, run.end())
    is_glob = (before == "/" and len(run[0]) == 1) or _AFTER_A_GLOB.match(state.src, run.end())
    if run[0][0] == "*" and not is_inside and not is_glob:
        return False
    if not silent:
        state.pending += run[0]
    state.pos = run.end()
    return True


def _own_numbers(state: StateCore) -> None:
    """A browser would number a list afresh, and the agent may refer to its own numbers."""
    for token in state.tokens:
        if token.type == "list_item_open" and token.info:
            token.attrSet("value", token.info)


def _fence_as_html(_renderer: object, tokens: Sequence[Token], index: int, *_: object) -> str:
    token = tokens[index]
    info = f'<div class="fence-info">{escape(token.info.strip())}</div>' if token.info.strip() else ""
    return f"{info}<pre><code>{escape(token.content)}</code></pre>\n"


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
    starts = []
    for index, token in enumerate(tokens):
        outermost = 1 if token.type == "list_item_open" else 0
        if token.map and token.level == outermost:
            starts.append((index, token.map[0]))
    return max(starts)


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


class Blocks:
    def __init__(self, style: str, query: Query | None) -> None:
        self._style = style
        self._query = query
        self._columns: list[int] = []
        """The widths of the last table, for when it goes on in the next piece."""

    def draw(self, text: str, width: int) -> Iterator[Line]:
        for piece in pieces(text):
            if piece.follows_gap and piece.root.children:
                yield []
            yield from self._blocks(piece.root.children, width, goes_on=piece.goes_on)

    def _blocks(
        self, nodes: Sequence[SyntaxTreeNode], width: int, *, tight: bool = False, goes_on: bool = False
    ) -> Iterator[Line]:
        for number, node in enumerate(nodes):
            if number and not tight and not _introduces(nodes[number - 1], node):
                yield []
            yield from self._block(node, width, goes_on and not number)

    def _block(self, node: SyntaxTreeNode, width: int, goes_on: bool) -> Iterator[Line]:
        match node.type:
            case "paragraph":
                yield from wrapped(self._inline(node), width)
            case "heading":
                yield from wrapped(self._inline(node, _HEADING_STYLES.get(node.tag, "bold")), width)
            case "bullet_list" | "ordered_list":
                yield from self._list(node, width)
            case "blockquote":
                yield from self._inside(node, [("▎ ", "muted")], width, repeat=True)
            case "fence" | "code_block":
                yield from self._code(node, width, goes_on)
            case "table":
                yield from self._table(node, width, goes_on)
            case "hr":
                yield [("─" * min(width, 40), "faint")]
            case other:
                raise ValueError(f"the parser is set to give no {other}")

    def _list(self, node: SyntaxTreeNode, width: int) -> Iterator[Line]:
        markers = [f"{item.info}{item.markup}" if item.info else "•" for item in node.children]
        room = max(map(len, markers), default=0)
        blocks = (block for item in node.children for block in item.children)
        is_tight = all(block.hidden for block in blocks if block.type == "paragraph")
        for number, (marker, item) in enumerate(zip(markers, node.children, strict=True)):
            if number and not is_tight:
                yield []
            yield from self._inside(item, [(f"{marker:>{room}} ", "accent")], width, tight=is_tight)

    def _inside(
        self, node: SyntaxTreeNode, lead: Line, width: int, *, tight: bool = False, repeat: bool = False
    ) -> Iterator[Line]:
        room = width - width_of(lead)
        if room < _NARROWEST_BLOCK:
            yield from wrap(lead, width)
            yield from self._blocks(node.children, width, tight=tight)
        elif node.children:
            yield from hanging(lead, self._blocks(node.children, room, tight=tight), lead if repeat else None)
        else:
            yield lead

    def _code(self, node: SyntaxTreeNode, width: int, goes_on: bool) -> Iterator[Line]:
        code, info = node.content.removesuffix("\n"), node.info.strip()
        marks: list[Mark] = [(0, len(code), "code")] if code and not info else []
        bar: Line = [("│ ", "faint")]
        if info:
            from thinktui.render.code import code_marks

            marks = code_marks(code, info.split()[0])
            if not goes_on:
                yield from hanging([("╭ ", "faint")], wrapped(self._marked(info, [], "muted"), width - 2), bar)
        if code:
            yield from hanging(bar, wrapped(self._marked(code, marks), width - 2), bar)

    def _table(self, node: SyntaxTreeNode, width: int, goes_on: bool) -> Iterator[Line]:
        head, *body = (row.children for part in node.children for row in part.children)
        names = [self._inline(cell, "bold") for cell in head]
        rows = [[self._inline(cell) for cell in row] for row in body]
        if not goes_on or len(self._columns) != len(head):
            self._columns = _column_widths([names, *rows], width)
        if not self._columns:
            yield from _records(names, rows, width)
            return
        aligns = [str(cell.attrs.get("style", "")).removeprefix("text-align:") for cell in head]
        rule: Line = [("─┼─".join("─" * column for column in self._columns), "faint")]
        drawn = [list(_table_row(row, self._columns, aligns)) for row in rows]
        is_ruled = any(len(lines) > 1 for lines in drawn)
        if not goes_on:
            yield from _table_row(names, self._columns, aligns)
        for number, lines in enumerate(drawn):
            if is_ruled or not (number or goes_on):
                yield rule
            yield from lines

    def _inline(self, node: SyntaxTreeNode, style: str = "") -> Line:
        text = ""
        marks: list[Mark] = []
        starts: list[int] = []
        for token in (child for inline in node.children if inline.token for child in inline.token.children or ()):
            if token.nesting > 0:
                starts.append(len(text))
                continue
            start = starts.pop() if token.nesting else len(text)
            text += "\n" if token.type.endswith("break") else token.content
            if (name := _INLINE_STYLES.get(token.type.removesuffix("_close"))) and start < len(text):
                marks.append((start, len(text), name))
        line = self._marked(text, [*marks, *_links(text, marks)], style)
        return [span for span in line if _LEFT_OUT not in span[1]]

    def _marked(self, text: str, marks: list[Mark], style: str = "") -> Line:
        return marked(text, f"{self._style} {style}".strip(), marks + notable(text, self._query))


def _links(text: str, marks: list[Mark]) -> Iterator[Mark]:
    code = [(start, end) for start, end, name in marks if name == "code"]
    for link in _LINK.finditer(text):
        if any(start <= link.start() < end for start, end in code):
            continue
        label, address = link.span("label"), link.span("address")
        yield from ((link.start(), label[0], _LEFT_OUT), (*label, "underline"), (label[1], label[1] + 1, _LEFT_OUT))
        names_file = re.split(r"[:#( ]", link["label"])[0] in link["address"] and "://" not in link["address"]
        yield (*address, _LEFT_OUT if names_file else "muted")


def _introduces(first: SyntaxTreeNode, second: SyntaxTreeNode) -> bool:
    """A list right under its heading or its opening words stays there."""
    is_adjacent = first.map and second.map and first.map[1] == second.map[0]
    return bool(is_adjacent) and first.type in ("paragraph", "heading") and second.type != "heading"


def _column_widths(rows: list[list[Line]], width: int) -> list[int]:
    """The widest columns give way first. Empty if they would become too narrow to read."""
    wanted = [max(2, *map(width_of, column)) for column in zip(*rows, strict=True)]
    room = width - 3 * (len(wanted) - 1)
    limit = UNWRAPPED
    for done, column in enumerate(sorted(wanted)):
        if column > (share := room // (len(wanted) - done)):
            limit = share
            break
        room -= column
    return [min(column, limit) for column in wanted] if limit >= _NARROWEST_COLUMN else []


def _table_row(cells: list[Line], columns: list[int], aligns: list[str]) -> Iterator[Line]:
    blank: Line = []
    for parts in zip_longest(*map(wrap, cells, columns), fillvalue=blank):
        padded = []
        for part, column, align in zip(parts, columns, aligns, strict=True):
            spare = column - width_of(part)
            left = {"right": spare, "center": spare // 2}.get(align, 0)
            padded.append([(" " * left, ""), *part, (" " * (spare - left), "")])
        yield joined_lines(padded, (" │ ", "faint"))


def _records(names: list[Line], rows: list[list[Line]], width: int) -> Iterator[Line]:
    """A table too wide for the screen, as one cell to a line."""
    if not rows:
        yield from wrapped(joined_lines(names, (" │ ", "faint")), width)
    for number, row in enumerate(rows):
        if number:
            yield []
        for name, cell in zip(names, row, strict=True):
            yield from wrapped([*name, (": ", "muted"), *cell], width)
