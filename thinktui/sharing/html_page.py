"""One page that needs no network and runs no script."""

from collections.abc import Iterator
from html import escape
from importlib.resources import files
from itertools import compress

from thinktui.core.model.entries import Action, Step, kind_of
from thinktui.core.model.plans import particulars
from thinktui.core.model.readable import as_left_on_screen
from thinktui.core.model.text import one_line, visible
from thinktui.render.actions import asked_for
from thinktui.render.facts import mark
from thinktui.sharing.document import Document, byline, caption, checklist_of, diff_of, sections, turn_line, utc
from thinktui.view.lanes import SIDES, Graph
from thinktui.view.rows import Row


def html_page(document: Document) -> Iterator[str]:
    title = escape(document.digest.title)
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    yield '<!doctype html>\n<html>\n<head>\n<meta charset="utf-8">'
    yield '<meta name="viewport" content="width=device-width, initial-scale=1">'
    yield """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
    yield f"<title>{title}</title>\n<style>\n{style}</style>\n</head>\n<body>"
    yield f"<h1>{title}</h1>\n<p><small>{escape(byline(document))}</small></p>"
    for heading, rows in sections(document.rows):
        if heading:
            name, *facts = map(escape, heading)
            yield f'<details class="chain" open><summary>{name} <small>{" · ".join(facts)}</small></summary>'
        for row in rows:
            yield _article(row, document)
            if row.ends_turn:
                yield f'<p class="turn-line"><small>{escape(turn_line(row))}</small></p>'
        if heading:
            yield "</details>"
    yield "<footer><small>As the agent and its client reported it. Exported by thinktui.</small></footer>"
    yield "</body>\n</html>"


def _article(row: Row, document: Document) -> str:
    entry = row.entry
    if isinstance(entry, Action):
        look, content = "failed" if entry.has_failed else str(entry.state), _action(row, entry)
    else:
        look = "revision" if isinstance(entry, Step) and entry.revision else ""
        if row.superseded_by:
            look = "superseded"
        content = _words(row, document)
    fork = "".join(_cell(lane, SIDES[glyph]) for lane, glyph in enumerate(row.graph.fork))
    return (
        f'<article id="e{entry.seq}" class="{kind_of(entry)} {look}">{_gutter(row.graph, mark(row)[0])}'
        f"<div>{content}</div></article>" + (f'\n<div class="fork">{fork}</div>' if fork else "")
    )


def _words(row: Row, document: Document) -> str:
    entry = row.entry
    title, *facts = map(escape, caption(row))
    links = [("revised step", entry.revises)] if isinstance(entry, Step) else []
    links += [("revision", row.superseded_by.seq)] if row.superseded_by else []
    facts += [f'<a href="#e{seq}">go to the {name}</a>' for name, seq in links if seq]
    items = particulars(entry, document.tools_run(entry))
    listed = "".join(f"<dt>{label}</dt><dd>{escape(visible(text))}</dd>" for label, text in items)
    return (
        f"<header>{_time(row)}<b>{title}</b> <small>{' · '.join(facts)}</small></header>"
        f'<div class="text">{_rendered(entry.thought)}</div>' + (f"<dl>{listed}</dl>" if listed else "")
    )


def _action(row: Row, action: Action) -> str:
    """One line, which opens on the diff, or on the input and the output."""
    tool, *facts = map(escape, caption(row))
    line = (
        f"{_time(row)}<b>{tool}</b> <code>{escape(one_line(action.subject))}</code> <small>{' · '.join(facts)}</small>"
    )
    if diff := diff_of(action):
        looks = {"+": "plus", "-": "minus", "@": "place"}
        lines = (f'<span class="{looks.get(text[:1], "")}">{escape(text)}</span>' for text in diff.split("\n"))
        error = f"<pre>{escape(visible(action.output))}</pre>" if action.has_failed else ""
        return f'<details><summary>{line}</summary><pre class="diff">' + "\n".join(lines) + f"</pre>{error}</details>"
    asked, output = checklist_of(action) or asked_for(action), as_left_on_screen(action.output)
    texts = (("Input", asked if asked != action.subject else ""), ("Output", output))
    listed = "".join(f"<dt>{label}</dt><dd><pre>{escape(visible(text))}</pre></dd>" for label, text in texts if text)
    return f"<details><summary>{line}</summary><dl>{listed}</dl></details>" if listed else f"<header>{line}</header>"


def _time(row: Row) -> str:
    moment = utc(row.entry.created_at)
    return f'<time title="{moment}">{moment[11:19]}</time>'


def _rendered(text: str) -> str:
    from thinktui.render.markdown import parser

    markdown = parser()
    tokens = markdown.parse(visible(text))
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(6, int(token.tag[1]) + 2)}"  # Below the page's own headings.
    return str(markdown.renderer.render(tokens, markdown.options, {}))


def _gutter(graph: Graph, glyph: str) -> str:
    lanes = max(len(graph.above), len(graph.below), graph.width)
    own = lanes if graph.lane is None else graph.lane
    count = max(lanes, own + 1)
    cells = []
    for lane, (above, below) in enumerate(zip(graph.above.ljust(count), graph.below.ljust(count), strict=True)):
        sides = "".join(compress("ud", (above != " ", below != " ")))
        cells.append(_cell(lane, sides, f"<b>{glyph}</b>" if lane == own else ""))
    return "".join(cells)


def _cell(lane: int, sides: str, content: str = "") -> str:
    strokes = "".join(f'<s class="{side}"></s>' for side in sides)
    return f'<i class="lane{lane}">{strokes}{content}</i>'
