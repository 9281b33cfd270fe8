"""The rows of a tree, of the feed and of search results."""

from typing import NamedTuple

from thinktui.core.model.entries import Note, Refusal, Reply, Step
from thinktui.core.model.plans import particulars
from thinktui.core.model.query import Query
from thinktui.core.model.text import first_line, one_line, plural
from thinktui.core.recording import guard
from thinktui.render.prose import clock_time, hits, prose
from thinktui.render.spans import UNWRAPPED, Line, Span, clip, joined, marked, spread, width_of, wrap
from thinktui.view.feed import Label
from thinktui.view.lanes import SIDES
from thinktui.view.rows import ChainHeading, Row

_NOTE_MARKS = {"harder": "◈", "ultra": "◆"}
_NOTE_WORDS = {"harder": "think harder", "ultra": "ultrathink"}
_STATE_WORDS = {"imported": "imported, never sent"}


class RowOptions(NamedTuple):
    width: int
    now: float | None = None
    lines: int | None = None
    """The most lines that a row may take."""
    whole: bool = True
    """Keep the text's own line breaks, instead of running it together as a preview."""
    query: Query | None = None
    particulars: bool = False
    """Add what came with each thought, for when there is no detail pane."""


def intensity(note: Note) -> str:
    return _NOTE_WORDS.get(note.how_hard, "think")


def reply_state(state: str) -> Span:
    return _STATE_WORDS.get(state, state), {"queued": "warning", "delivered": "success"}.get(state, "muted")


def mark(row: Row) -> Span:
    entry = row.entry
    if isinstance(entry, Note):
        return _NOTE_MARKS.get(entry.how_hard, "◇"), "note"
    if isinstance(entry, Refusal):
        return "✗", "error"
    if isinstance(entry, Reply):
        return "»", "user bold"
    if row.superseded_by:
        return "○", "muted"
    return ("↻", "warning bold") if entry.revision else ("●", f"hue{row.graph.lane or 0}")


def badges(row: Row) -> list[Span]:
    """Short facts about a row, the most telling first."""
    entry = row.entry
    found: list[Span] = [(f"×{row.repeats:,}", "warning bold")] if row.repeats else []
    if row.state:
        found.append(reply_state(row.state))
    if not isinstance(entry, Reply) and guard.phrases(entry.thought[:10_000]):
        found.append(("flagged", "error"))
    if isinstance(entry, Step):
        if row.superseded_by:
            found.append((f"↻ by {row.superseded_by.thought_number}", "warning"))
        if entry.revision and entry.revises_thought:
            found.append((f"revises {entry.revises_thought}{'' if entry.revises else '?'}", "warning"))
        if row.origin:
            is_found = entry.branch_from_thought in (None, row.origin.thought_number)
            origin = row.origin.thought_number if is_found else f"{entry.branch_from_thought}?"
            found.append((f"from {origin}", "muted"))
        if tools := entry.recommendations:
            found.append((plural(len(tools), "tool"), "accent"))
    return found


def draw_row(row: Row, options: RowOptions) -> list[Line]:
    if row.heading:
        return [_heading(row, row.heading, options)]
    graph, entry = row.graph, row.entry
    lead = _lanes(graph.above.ljust((graph.lane or -1) + 1))
    if graph.lane is None:
        lead += [mark(row), (" ", "")]
    else:
        lead[2 * graph.lane : 2 * graph.lane + 2] = [mark(row), (" ", "")]
    lead = [("  ", ""), *lead] if row.chain else lead
    if isinstance(entry, Step):
        lead.append((f"{entry.thought_number:>2} ", "muted"))
    indent = width_of(lead)
    under: Line = [("  " if row.chain else "", ""), *_lanes(graph.below)]
    under.append((" " * (indent - width_of(under)), ""))
    lines = _body(row, _prefix(row, options.query), entry.thought, options, options.width - indent)
    for name, text in particulars(entry) if options.particulars else ():
        lines += wrap([(f"{name}: ", "muted"), *prose(text)], options.width - indent)
    return [[*(under if number else lead), *line] for number, line in enumerate(lines)]


def draw_gap(row: Row, *, airy: bool) -> list[Line]:
    """What comes between a row and the next: its fork, or where there is room, a line of space."""
    lanes = row.graph.fork or (row.graph.below if airy and not row.heading else None)
    return [] if lanes is None else [[("  ", ""), *_lanes(lanes)]]


def draw_lone_row(row: Row, label: Label, options: RowOptions) -> list[Line]:
    """A row that has to say which session it is from."""
    entry = row.entry
    when = clock_time(entry.created_at, options.now)
    when = when[5:10].ljust(8) if len(when) > 8 and options.now else when
    is_wide = options.width >= 70
    name, number = label.text.rpartition(" #")[::2] if " #" in label.text else (label.text, "")
    colour = f"hue{label.colour}"
    room = 16 if is_wide else 10
    tag = [*clip([(name, colour)], room - len(number) - bool(number)), (f"#{number}" if number else "", colour)]
    lead: Line = [(f"{when if is_wide else when[:5]} ", "muted"), *spread(tag, [], room), (" ", "")]
    lead += [(mark(row)[0], mark(row)[1].replace("hue0", colour)), (" ", "")]
    lead.append((f"{entry.thought_number:>2} " if isinstance(entry, Step) else "   ", "muted"))
    indent = width_of(lead)
    text = options.query.excerpt(entry) if options.query and not options.whole else entry.thought
    lines = _body(row, _prefix(row, options.query), text, options, options.width - indent)
    return [[*([(" " * indent, "")] if number else lead), *line] for number, line in enumerate(lines)]


def _prefix(row: Row, query: Query | None) -> Line:
    entry = row.entry
    if isinstance(entry, Step):
        name = one_line(entry.branch or "", 24)
        return [*marked(name, f"hue{row.graph.lane or 1} bold", hits(name, query)), ("  ", "")] if name else []
    if isinstance(entry, Reply):
        return [(" you ", "user reverse bold"), (" ", "")]
    return [(intensity(entry), "note") if isinstance(entry, Note) else ("refused", "error"), ("  ", "")]


def _body(row: Row, prefix: Line, text: str, options: RowOptions, width: int) -> list[Line]:
    width = max(8, width)
    if not options.whole:
        text = one_line(text, 2 * width * (options.lines or 1))
    elif options.lines:
        text = text[: 2 * width * options.lines]
    style = "user" if isinstance(row.entry, Reply) else "muted" if row.superseded_by else ""
    tail = badges(row)
    while len(tail) > 1 and width_of(joined(tail)) > width // 2:
        tail.pop()
    right = joined(tail)
    body = [*prefix, *prose(text.strip("\n"), style, options.query)]
    lines = wrap(body, width, first_width=width - width_of(right) - 2 if right else width, max_lines=options.lines)
    return [spread(lines[0], right, width), *lines[1:]] if right else lines


def _heading(row: Row, heading: ChainHeading, options: RowOptions) -> Line:
    state = ("open", "muted") if heading.open else ("done", "success")
    facts = joined([(plural(heading.steps, "step"), "muted"), state])
    if heading.folded:
        return spread([("▸ ", "accent"), (first_line(row.entry.thought), "")], facts, options.width)
    left: Line = [("▾ ", "accent"), (f"{clock_time(row.entry.created_at, options.now)} ", "muted")]
    rule = "─" * max(0, (options.width if options.width < UNWRAPPED else 72) - width_of(left) - width_of(facts) - 1)
    return clip([*left, (rule, "faint"), (" ", ""), *facts], options.width)


def _lanes(cells: str) -> Line:
    line: Line = []
    # A horizontal stroke takes the colour of the lane it leads to.
    target = max((lane for lane, glyph in enumerate(cells) if "l" in SIDES[glyph]), default=0)
    for lane, glyph in enumerate(cells):
        line.append((glyph, f"hue{target if glyph == '─' else lane}"))
        line.append(("─" if "r" in SIDES[glyph] else " ", f"hue{target}"))
    return line
