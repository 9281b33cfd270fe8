"""Markdown that reads well as plain text too. Agent text is quoted, and each action is a line, with any diff.

Its lists, emphasis and code stay as they are. What is escaped is what could pass for the document's own structure
(headings, rules, tables), load or hide something (HTML, images, links, definitions), or be drawn (formulas, diagrams).
"""

import re
from collections.abc import Iterator
from itertools import groupby

from thinktui.core.model.entries import Action
from thinktui.core.model.plans import particulars
from thinktui.core.model.readable import as_left_on_screen
from thinktui.core.model.text import one_line, visible
from thinktui.render.facts import mark
from thinktui.sharing.document import Document, byline, caption, checklist_of, diff_of, sections, turn_line
from thinktui.view.rows import Row

_BACKTICKS = re.compile(r"`+")
_LIVE = re.compile(r"`|<(?=[A-Za-z/!?]|[^\s<]{1,64}@)|&(?=#?\w{1,32};)|(?<=\])\(|(?<=!)\[")
# Backslashes that could undo one of ours, or escape the start of a code span.
_BACKSLASHES = re.compile(r"(?<!\\)\\++(?=[`<&$*]|\Z)")
_MARKERS = re.compile(r"(?: *+(?:(?:[-+*]|\d{1,9}[.)])(?= )|>))*+ *")
_STARTS_A_BLOCK = re.compile(r"#{1,6}(?: |$)|~~~|\[(?![ xX]\] )|[-=*_|: ]+$")
# Sites such as GitHub and GitLab draw these, and some of them fetch what the text names.
_DRAWN = "mermaid|math|plantuml|puml|graphviz|dot|vega|kroki|geojson|topojson|stl"
_LANGUAGE = re.compile(rf"(?!{_DRAWN})[\w+#.-]{{0,20}}", re.IGNORECASE)


def markdown(document: Document) -> Iterator[str]:
    yield f"# {inline(document.digest.title)}"
    yield f"\n*{inline(byline(document))}*"
    is_under_heading = False
    for heading, rows in sections(document.rows):
        if heading:
            yield f"\n## {inline(' · '.join(heading))}"
        elif is_under_heading:
            yield "\n---"
        is_under_heading = bool(heading)
        for are_actions, group in groupby(rows, key=lambda row: isinstance(row.entry, Action)):
            if are_actions:
                yield ""
            for row in group:
                yield from _action(row, row.entry) if isinstance(row.entry, Action) else _words(row, document)
                if row.ends_turn:
                    yield f"\n*This turn: {turn_line(row)}*"


def _words(row: Row, document: Document) -> Iterator[str]:
    title, *facts = caption(row)
    yield f"\n**{inline(title)}**" + (f" · {inline(' · '.join(facts))}" if facts else "")
    yield f"\n{quotation(row.entry.thought)}"
    if items := list(particulars(row.entry, document.tools_run(row.entry))):
        yield ""
        yield from (f"- {label}: {inline(text)}" for label, text in items)


def _action(row: Row, action: Action) -> Iterator[str]:
    tool, *facts = caption(row)
    subject = one_line(action.subject)
    # Another bullet than that of a step's particulars, or the two lists would run together.
    yield " ".join(
        filter(None, ("*", mark(row)[0], inline(tool), subject and code_span(subject), "·", " · ".join(facts)))
    )
    body = action.body if action.category in ("plan", "question") else ""
    texts = [(diff_of(action), "diff"), (checklist_of(action) or body, "")]
    if action.has_failed or action.category == "question":
        texts.append((as_left_on_screen(action.output), ""))
    for text, language in texts:
        if text.strip():
            yield from (f"  {line}".rstrip() for line in code_block(visible(text), language))


def quotation(text: str) -> str:
    """Whatever the text leaves open ends with the quotation."""
    text = visible(text).strip("\n")
    lines = _lines(text, has_formula=text.count("$") > 1)
    return "\n".join(f"> {line}" if line else ">" for line in lines)


def inline(text: str) -> str:
    """One line, for the middle of one of the document's own, where not even emphasis is the agent's to use."""
    text = " ".join(visible(text).split())
    return _escape(text, "*$" if text.count("$") > 1 else "*")


def code_span(text: str) -> str:
    ticks = _longer_than_any_in(text, 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"{ticks}{text}{ticks}"


def code_block(text: str, info: str = "") -> list[str]:
    """A renderer hides the `info` after the fence, so any but a plain language's name moves inside."""
    language, text = (info, text) if _LANGUAGE.fullmatch(info) else ("", f"{info}\n{text}")
    fence = _longer_than_any_in(text, 3)
    return [fence + language, *text.rstrip("\n").split("\n"), fence]


def _lines(text: str, *, has_formula: bool) -> Iterator[str]:
    lines, blocks = text.split("\n"), _code_blocks(text)
    index = 0
    while index < len(lines):
        if index in blocks:
            index, block = blocks[index]
            yield from block
            continue
        line = lines[index].rstrip(" ")
        index += 1
        start = _end_of_markers(line)
        rest = _escape(line[start:], "$" if has_formula else "")
        escaped = line[:start] + ("\\" if _STARTS_A_BLOCK.match(rest) else "") + rest
        # Two spaces at the end keep the line break.
        is_followed = index < len(lines) and lines[index].strip()
        yield f"{escaped}  " if line and is_followed else escaped


def _code_blocks(text: str) -> dict[int, tuple[int, list[str]]]:
    """By its first line, where each block ends and the lines to put in its place: a fence that nothing in it closes."""
    if not any(mark in text for mark in ("```", "~~~", "    ")):
        return {}
    from thinktui.render.markdown import parser

    lines, blocks = text.split("\n"), {}
    for token in parser().parse(text):
        if token.type in ("fence", "code_block") and token.map:
            start, end = token.map
            # One that shares its first line with a list's marker is left to be escaped as text.
            if token.level == 0 or not lines[start][: _end_of_markers(lines[start])].strip():
                blocks[start] = end, code_block(token.content, token.info.strip())
    return blocks


def _end_of_markers(line: str) -> int:
    """Where the text starts, after any marks of lists and quotations."""
    found = _MARKERS.match(line)
    return found.end() if found else 0


def _escape(line: str, also: str) -> str:
    """Code spans stay whole. Every other backtick is escaped, so that a renderer finds the same spans."""
    pieces, done = [], 0
    for start, end in _code_spans(line):
        pieces += [_escape_text(line[done:start], also), line[start:end]]
        done = end
    return "".join(pieces) + _escape_text(line[done:], also)


def _escape_text(text: str, also: str) -> str:
    text = _LIVE.sub(r"\\\g<0>", _BACKSLASHES.sub(r"\g<0>\g<0>", text))
    for character in also:
        text = text.replace(character, f"\\{character}")
    return text


def _code_spans(line: str) -> Iterator[tuple[int, int]]:
    runs = [found.span() for found in _BACKTICKS.finditer(line)]
    closers: dict[int, int] = {}
    nearest: dict[int, int] = {}
    for index, (start, end) in reversed(list(enumerate(runs))):
        closers[index] = nearest.get(end - start, 0)
        nearest[end - start] = index
    index = 0
    while index < len(runs):
        start = runs[index][0]
        # An address that runs into a backtick takes it along, where bare addresses become links.
        word = line[runs[index - 1][1] if index else 0 : start].rpartition(" ")[2].lower()
        if closers[index] and "://" not in word and "www." not in word:
            index = closers[index]
            yield start, runs[index][1]
        index += 1


def _longer_than_any_in(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in _BACKTICKS.findall(text))])
