"""The left margin of a row: the lanes of its chain, and the rule of a sub-agent."""

from thinktui.render.spans import Line, Span
from thinktui.view.lanes import SIDES
from thinktui.view.rows import Row


def margin(row: Row, lanes: str, count: int = 0, mark: Span | None = None) -> Line:
    """Two cells for each lane, and for at least `count` lanes. A `mark` takes the place of the row's own lane."""
    cells = _cells(lanes.ljust(count))
    if mark and row.graph.lane is not None:
        cells[2 * row.graph.lane : 2 * row.graph.lane + 2] = [mark, (" ", "")]
    if not row.in_sub_agent:
        return cells
    # Without a rule of their own, the main agent's next rows would seem to be among these.
    return [("  ┆ " if row.is_under_call else "┆ ", "note"), *cells]


def _cells(lanes: str) -> Line:
    line: Line = []
    # A horizontal stroke takes the colour of the lane it leads to.
    target = max((lane for lane, glyph in enumerate(lanes) if "l" in SIDES[glyph]), default=0)
    for lane, glyph in enumerate(lanes):
        line.append((glyph, f"hue{target if glyph == '─' else lane}"))
        line.append(("─" if "r" in SIDES[glyph] else " ", f"hue{target}"))
    return line
