"""Markdown that reads well as plain text too. Agent text is quoted, and each action is one line."""

from collections.abc import Iterator
from itertools import groupby

from thinktui.core.model.entries import Action
from thinktui.core.model.plans import particulars
from thinktui.core.model.text import one_line, visible
from thinktui.render.tree import mark
from thinktui.sharing.document import Document
from thinktui.sharing.facts import byline, caption, sections
from thinktui.sharing.markdown_escaping import code_block, code_span, inline, quotation
from thinktui.view.rows import Row


def markdown(document: Document) -> Iterator[str]:
    yield f"# {inline(document.summary.title)}"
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
    if action.state == "failed" and action.output.strip():
        yield from (f"  {line}".rstrip() for line in code_block(visible(action.output)))
