"""Markdown, in which agent text is quoted and escaped so that it renders as the characters that were sent."""

import re

from thinktui.core.model.plans import particulars
from thinktui.core.model.summary import Summary
from thinktui.core.model.text import first_line, visible
from thinktui.sharing.facts import byline, caption
from thinktui.view.rows import Row

# An underscore inside a word means nothing, and is left alone to keep names readable.
_ACTIVE = re.compile(r"[\\`*\[\]<>&~|$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])")


def markdown(summary: Summary, rows: list[Row]) -> str:
    blocks = [f"# {_escape(summary.title)}", _escape(byline(summary))]
    for row in rows:
        if row.heading:
            blocks.append(f"## {_escape(first_line(row.entry.thought, 80))}")
            continue
        title, *facts = map(_escape, caption(row))
        blocks.append(" · ".join([f"**{title}**", *facts]))
        paragraphs = re.split(r"\n\s*\n", visible(row.entry.thought).strip("\n"))
        quoted = ("  \n".join(f"> {_escape(line)}" for line in text.split("\n")) for text in paragraphs)
        blocks.append("\n>\n".join(quoted))
        items = [f"- {label}: {_escape(' '.join(visible(text).split()))}" for label, text in particulars(row.entry)]
        blocks.append("\n".join(items))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _escape(line: str) -> str:
    text = line.lstrip(" ")
    escaped = _LIST_NUMBER.sub(r"\1\\\2", _ACTIVE.sub(r"\\\g<0>", text))
    return "&nbsp;" * (len(line) - len(text)) + escaped
