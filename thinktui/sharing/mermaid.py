"""A Mermaid flowchart of the tree, with the start of each thought. Actions that follow one another share a box."""

import re
from collections.abc import Iterator
from itertools import groupby

from thinktui.core.model.entries import (
    Action,
    Reply,
    Reported,
    Step,
    kind_of,
)
from thinktui.core.model.text import one_line
from thinktui.render.facts import agent_name
from thinktui.sharing.document import Document, caption
from thinktui.view.rows import Row

_ACTIONS_NAMED = 6
_STYLES = {
    "superseded": "stroke-dasharray:4 4,opacity:0.6",
    "revision": "stroke:#d97706,stroke-width:2px",
    "refused": "stroke:#dc2626,stroke-width:2px",
    "reply": "stroke:#db2777,stroke-width:2px",
    "think": "stroke:#8b5cf6",
    "prompt": "stroke:#0969da,stroke-width:2px",
    "action": "fill:none,stroke:#9ca3af",
    "compaction": "fill:none,stroke:#9ca3af,stroke-dasharray:2 2",
    "rewind": "fill:none,stroke:#d97706,stroke-dasharray:2 2",
    "said": "stroke:#9ca3af",
    "summary": "stroke:#9ca3af,stroke-dasharray:2 2",
}

_MOST_CHARACTERS, _MOST_EDGES = 50_000, 500
_EDGE = re.compile(r"  n\d+ .* n\d+")

Edge = tuple[int | None, str, int | None]


def mermaid(document: Document) -> Iterator[str]:
    lines = list(_diagram(document))
    size, edges = sum(len(line) + 1 for line in lines), sum(bool(_EDGE.fullmatch(line)) for line in lines)
    if size > _MOST_CHARACTERS or edges > _MOST_EDGES:
        document.too_large = (
            f"it has {size:,} characters and {edges:,} edges, and by default Mermaid draws no more than "
            f"{_MOST_CHARACTERS:,} and {_MOST_EDGES}; raise its maxTextSize and maxEdges, or export as HTML"
        )
    yield from lines


def _diagram(document: Document) -> Iterator[str]:
    boxes = list(_boxes([row for row in document.rows if not row.heading]))
    box_of: dict[int | None, int] = {row.entry.seq: box[0].entry.seq for box in boxes for row in box}
    edges: list[Edge] = []
    latest: dict[str | None, Row] = {}  # By agent. A sub-agent starts from where the main one stood.
    yield "flowchart TD"
    for box in boxes:
        first = box[0]
        look = _look(first)
        whose = [agent_name(agent)] if (agent := first.entry.by.agent) else []
        label = "<br>".join(map(_escape, whose + _label(box, document)))
        yield f'  n{first.entry.seq}["{label}"]' + (f":::{look}" if look else "")
        edges += _edges(first, latest.get(agent) or latest.get(None))
        if not isinstance(first.entry, Reply):
            latest[agent] = first
    for start, arrow, end in edges:
        if start in box_of and end in box_of:
            yield f"  n{box_of[start]} {arrow} n{box_of[end]}"
    yield from (f"  classDef {name} {style}" for name, style in _STYLES.items())


def _boxes(rows: list[Row]) -> Iterator[list[Row]]:
    for (are_actions, _), group in groupby(rows, key=lambda row: (isinstance(row.entry, Action), row.entry.by.agent)):
        members = list(group)
        yield from [members] if are_actions else ([row] for row in members)


def _look(row: Row) -> str:
    if isinstance(row.entry, Step):
        if row.superseded_by:
            return "superseded"
        return "revision" if row.entry.revision else ""
    return kind_of(row.entry)


def _label(box: list[Row], document: Document) -> list[str]:
    entry = box[0].entry
    if isinstance(entry, Action):
        named = [f"{one_line(row.entry.thought, 50)} ({', '.join(caption(row)[1:])})" for row in box[:_ACTIONS_NAMED]]
        return named + ([f"and {len(box) - len(named):,} more"] if len(box) > len(named) else [])
    lines = [caption(box[0])[0], one_line(entry.thought, 100)]
    if isinstance(entry, Step) and (run := document.tools_run(entry)) is not None:
        tools = (tool["tool_name"] for tool in entry.recommendations)
        lines.append(
            one_line("Plan: " + ", ".join(f"{tool} ({'run' if tool in run else 'not run'})" for tool in tools), 200)
        )
    return lines


def _edges(row: Row, previous: Row | None) -> list[Edge]:
    after_previous: Edge = (previous.entry.seq if previous else None, "-.-", row.entry.seq)
    match entry := row.entry:
        case Step():
            arrow = f'-->|"{_escape(one_line(entry.branch, 30))}"|' if row.origin and entry.branch else "-->"
            # A chain hangs from the activity that led to it, but not from another chain.
            follows_activity = not entry.parent and previous and isinstance(previous.entry, Reported)
            first = after_previous if follows_activity else (entry.parent, arrow, entry.seq)
            return [first, (entry.seq, "-.->|revises|", entry.revises)]
        case Reply():
            return [(entry.answers, "-.-", entry.seq)]
    return [after_previous]


def _escape(text: str) -> str:
    # Mermaid reads HTML, Markdown, icons and its own directives in a label, so nearly all punctuation is encoded.
    return re.sub(r"[^A-Za-z0-9 ,.?'\u00a1-\U0010ffff]|(?<=\d)\.(?= )", lambda found: f"#{ord(found[0])};", text)
