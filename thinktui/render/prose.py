"""Agent text with its Markdown highlighted in place. Only a preview takes characters out."""

import re
from datetime import datetime

from thinktui.core.model import guard
from thinktui.core.model.query import Query
from thinktui.core.model.text import cut, one_line, visible
from thinktui.render.spans import Line, Mark, marked

_MARKDOWN = re.compile(
    r"(?P<code>^```.*?(?:^```|\Z)|`[^`\n]{1,300}`)"
    r"|(?P<bold>\*\*[^*\n]{1,300}\*\*|^#{1,6} [^\n]*)"
    r"|(?P<accent>^ *(?:[-*+•]|\d{1,3}[.)])(?= ))",
    re.MULTILINE | re.DOTALL,
)
_MARKED = re.compile(
    r"`(?P<code>[^`\n]{1,300})`|(?<![\w*/])\*\*(?P<bold>[^*\s][^*\n]{0,300})\*\*|^#{1,6} (?P<title>.+)"
    r"|\[(?P<underline>[^\[\]\n]{1,200})\]\((?:https?:|/)[^()\s]{1,500}\)",
    re.MULTILINE,
)
_NO_WORDS = re.compile(r"```\w*|[-|: ]{3,}")
_LEAD_IN = re.compile(r"(?:(?![.!?] |。).)*[:：]\**")
_HIGHLIGHTED = 10_000
_LONGEST_LEAD_IN = 400


def prose(text: str, style: str = "", query: Query | None = None) -> Line:
    text = visible(text)
    marks: list[Mark] = [(*found.span(), str(found.lastgroup)) for found in _MARKDOWN.finditer(text, 0, _HIGHLIGHTED)]
    return marked(text, style, marks + notable(text, query))


def preview(text: str, room: int, style: str = "", query: Query | None = None) -> Line:
    """The start of a text, run together to fill so many cells, with Markdown's styles in place of its marks."""
    limit = 2 * max(room, 10) + _LONGEST_LEAD_IN
    lines = [one_line(line, limit) for line in cut(text.strip(), limit).split("\n")]
    lines = [line for line in filter(None, lines) if not _NO_WORDS.fullmatch(line)]
    if len(lines) > 1 and len(lines[0]) > room // 2 and _LEAD_IN.fullmatch(lines[0]):
        # What a colon introduces says more than the sentence before it.
        start = lines[0].replace("**", "").replace("`", "")[: max(10, room // 3)]
        lines[0] = f"{start.rpartition(' ')[0] or start}…:"
    source = "\n".join(lines)
    shown, marks, done = "", [], 0
    for found in _MARKED.finditer(source):
        shown, kind, done = shown + source[done : found.start()], str(found.lastgroup), found.end()
        words = found[kind] if kind == "code" else _MARKED.sub(lambda inner: inner[str(inner.lastgroup)], found[kind])
        marks.append((len(shown), len(shown) + len(words), "bold" if kind == "title" else kind))
        shown += words
    shown = (shown + source[done:]).replace("\n", " ") or one_line(text, limit)
    return marked(shown, style, marks + notable(shown, query))


def literal(text: str, style: str = "", query: Query | None = None) -> Line:
    """For what is no prose, such as a command or its output."""
    text = visible(text)
    return marked(text, style, notable(text, query))


def notable(text: str, query: Query | None) -> list[Mark]:
    """What stands out however the text is drawn: phrases that the guard flags, and the hits of a search."""
    return [(*found.span(), "flagged") for found in guard.phrases(text)] + hits(text, query)


def hits(text: str, query: Query | None) -> list[Mark]:
    return [(*span, "hit") for span in query.hits_in(text)] if query else []


def clock_time(moment: datetime, now: float | None = None) -> str:
    """Local time, with the date unless it is today's."""
    local = moment.astimezone()
    is_today = now is not None and local.date() == datetime.fromtimestamp(now).date()
    return f"{local:%H:%M:%S}" if is_today else f"{local:%Y-%m-%d %H:%M:%S}"
