"""A Mermaid flowchart of the tree, with the start of each thought."""

import re

from thinktui.core.model.entries import Reply, Step, kind_of
from thinktui.core.model.text import one_line
from thinktui.sharing.facts import caption
from thinktui.view.rows import Row

_STYLES = (
    "classDef superseded stroke-dasharray:4 4,opacity:0.6",
    "classDef revision stroke:#d97706,stroke-width:2px",
    "classDef refused stroke:#dc2626,stroke-width:2px",
    "classDef reply stroke:#db2777,stroke-width:2px",
    "classDef think stroke:#8b5cf6",
)


def mermaid(rows: list[Row]) -> str:
    rows = [row for row in rows if not row.heading]
    shown = {row.entry.seq for row in rows}
    nodes, edges = [], []
    previous = None
    for row in rows:
        entry = row.entry
        look = kind_of(entry)
        links: list[tuple[int | None, str, int | None]] = [(previous, "-.-", entry.seq)]
        if isinstance(entry, Step):
            look = "superseded" if row.superseded_by else "revision" if entry.revision else ""
            arrow = f'-->|"{_escape(one_line(entry.branch, 30))}"|' if row.origin and entry.branch else "-->"
            links = [(entry.parent, arrow, entry.seq), (entry.seq, "-.->|revises|", entry.revises)]
        elif isinstance(entry, Reply):
            links = [(entry.answers, "-.-", entry.seq)]
        label = f"{_escape(caption(row)[0])}<br>{_escape(one_line(entry.thought, 100))}"
        nodes.append(f'n{entry.seq}["{label}"]' + (f":::{look}" if look else ""))
        edges += [f"n{start} {arrow} n{end}" for start, arrow, end in links if start in shown and end in shown]
        previous = previous if isinstance(entry, Reply) else entry.seq
    return "\n  ".join(["flowchart TD", *nodes, *edges, *_STYLES]) + "\n"


def _escape(text: str) -> str:
    # Mermaid reads HTML, Markdown, icons and its own directives in a label, so nearly all punctuation is encoded.
    return re.sub(r"[^A-Za-z0-9 ,.?'\u00a1-\U0010ffff]|(?<=\d)\.(?= )", lambda found: f"#{ord(found[0])};", text)
