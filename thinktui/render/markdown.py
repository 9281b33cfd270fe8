"""Agent text with its Markdown rendered. It is parsed a piece at a time, so a long text costs only what is seen."""

import re
from collections.abc import Iterator

from thinktui.core.model.query import Query
from thinktui.core.model.text import visible
from thinktui.render.prose import prose
from thinktui.render.spans import Line, wrapped

# Text with none of these reads the same unparsed, and the parser need not even be loaded.
_MAY_BE_MARKDOWN = re.compile(r"[*`|]|~~|^ *(?:[-+#>]|===|___|\d{1,9}[.)])", re.MULTILINE)


def draw_markdown(text: str, width: int, style: str = "", query: Query | None = None) -> Iterator[Line]:
    if not _MAY_BE_MARKDOWN.search(text):
        return wrapped(prose(text.strip("\n"), style, query), width)
    from thinktui.render.markdown_blocks import Blocks

    return Blocks(style, query).draw(visible(text).strip("\n"), width)
