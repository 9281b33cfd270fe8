"""Draws what the Markdown parser found."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from markdown_it.tree import SyntaxTreeNode

from thinktui.core.model.query import Query
from thinktui.render.markdown_pieces import pieces
from thinktui.render.prose import notable
from thinktui.render.spans import UNWRAPPED, Line, Mark, hanging, joined_lines, marked, width_of, wrap, wrapped

_INLINE_STYLES = {"strong": "bold", "em": "italic", "s": "strike", "code_inline": "code"}
_HEADING_STYLES = {"h1": "heading underline", "h2": "heading"}
_NARROWEST_COLUMN = 10
_NARROWEST_BLOCK = 8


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
        is_tight = all(block.hidden for item in node.children for block in item.children if block.type == "paragraph")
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
        marks: list[Mark] = [] if info else [(0, len(code), "code")] * bool(code)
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
        return self._marked(text, marks, style)

    def _marked(self, text: str, marks: list[Mark], style: str = "") -> Line:
        return marked(text, f"{self._style} {style}".strip(), marks + notable(text, self._query))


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
