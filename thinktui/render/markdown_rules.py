"""What counts as Markdown in agent text, on screen and in the HTML export. No word is lost, and nothing is live.

HTML, links, images, entities and backslash escapes stay as they were typed, so `Vec<String>`, a link's address and
`\\d+\\.` are shown whole. Importing this module loads markdown-it, so import it where it is needed.
"""

import re
from collections.abc import Sequence
from functools import cache
from html import escape

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph, table
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

_DEEPEST = 12
_MOST_COLUMNS = 24
_MARKS = re.compile(r"\*+|_+")
_NOT_A_WORD = re.compile(r"\W+")
_IN_A_NAME = re.compile(r"[A-Za-z0-9_/\\]")
_AFTER_A_GLOB = re.compile(r"/|\.[A-Za-z0-9*]")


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
