"""One page that needs no network and runs no script."""

from html import escape
from importlib.resources import files

from thinktui.core.model.entries import Step, kind_of
from thinktui.core.model.plans import particulars
from thinktui.core.model.summary import Summary
from thinktui.core.model.text import first_line, plural, visible
from thinktui.render.prose import prose
from thinktui.render.tree import mark
from thinktui.sharing.facts import byline, caption, utc
from thinktui.view.lanes import SIDES, Graph
from thinktui.view.rows import Row


def html_page(summary: Summary, rows: list[Row]) -> str:
    body = []
    chain = None
    for row in rows:
        if chain and row.chain != chain:
            body.append("</details>")
        chain = row.chain
        if row.heading:
            facts = f"{plural(row.heading.steps, 'step')} · {'open' if row.heading.open else 'done'}"
            title = escape(first_line(row.entry.thought, 90))
            body.append(f"<details open><summary>{title} <small>{facts}</small></summary>")
        else:
            body.append(_entry(row))
    if chain:
        body.append("</details>")
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    return "\n".join(
        [
            '<!doctype html>\n<html>\n<head>\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">""",
            f"<title>{escape(summary.title)}</title>\n<style>\n{style}</style>\n</head>\n<body>",
            f"<h1>{escape(summary.title)}</h1>\n<p><small>{escape(byline(summary))}</small></p>",
            *body,
            "<footer><small>Working notes as the agent reported them. Exported by thinktui.</small></footer>",
            "</body>\n</html>\n",
        ]
    )


def _entry(row: Row) -> str:
    entry = row.entry
    title, *facts = map(escape, caption(row))
    links = [("revised step", entry.revises)] if isinstance(entry, Step) else []
    links += [("revision", row.superseded_by.seq)] if row.superseded_by else []
    facts += [f'<a href="#e{seq}">go to the {name}</a>' for name, seq in links if seq]
    text = "".join(
        f'<span class="{style.strip()}">{escape(piece)}</span>' if style.strip() else escape(piece)
        for piece, style in prose(entry.thought.strip("\n"))
    )
    items = "".join(f"<dt>{label}</dt><dd>{escape(visible(value))}</dd>" for label, value in particulars(row.entry))
    look = "superseded" if row.superseded_by else "revision" if isinstance(entry, Step) and entry.revision else ""
    fork = "".join(_cell(lane, SIDES[glyph]) for lane, glyph in enumerate(row.graph.fork))
    return (
        f'<article id="e{entry.seq}" class="{kind_of(entry)} {look}">{_gutter(row.graph, mark(row)[0])}<div>'
        f'<header><b>{title}</b> <small>{" · ".join(facts)}</small><time title="{utc(entry.created_at)}">'
        f"{utc(entry.created_at)[11:19]}</time></header><p>{text}</p>{f'<dl>{items}</dl>' if items else ''}"
        "</div></article>" + (f'\n<div class="fork">{fork}</div>' if fork else "")
    )


def _gutter(graph: Graph, glyph: str) -> str:
    own = len(graph.above) if graph.lane is None else graph.lane
    count = max(len(graph.above), len(graph.below), own + 1)
    return "".join(
        _cell(lane, "u" * (above != " ") + "d" * (below != " "), f"<b>{glyph}</b>" if lane == own else "")
        for lane, (above, below) in enumerate(zip(graph.above.ljust(count), graph.below.ljust(count), strict=True))
    )


def _cell(lane: int, sides: str, content: str = "") -> str:
    strokes = "".join(f'<s class="{side}"></s>' for side in sides)
    return f'<i class="lane{lane}">{strokes}{content}</i>'
