"""The page: thoughts and words whole, each step under a heading of its facts. A line is drawn when it is asked for."""

from collections.abc import Iterator
from itertools import chain

from thinktui.core.model.entries import Note, Refusal, Reply, Step
from thinktui.core.model.kinds import kind
from thinktui.core.model.text import one_line
from thinktui.render.facts import DOT, as_many_as_fit, branch_name, facts_of, intensity, mark, tools_of
from thinktui.render.margin import margin
from thinktui.render.outline import Look, fold_lines, fork_lines, one_line_of, session_name, turn_end
from thinktui.render.prose import clock_time
from thinktui.render.spans import UNWRAPPED, Line, clip, hanging, joined_lines, spread, width_of, wrapped
from thinktui.render.words import draw_words
from thinktui.view.feed import Label
from thinktui.view.layout import WIDEST_TEXT
from thinktui.view.rows import Row

_LINES_OF_AN_ENDING = 2
_NARROWEST_TEXT = 8
_WIDEST_MARGIN = 6


def page_width(room: int) -> int:
    return min(room, WIDEST_TEXT + _WIDEST_MARGIN)


def page_lines(row: Row, look: Look) -> Iterator[Line]:
    if row.heading or row.folded_turn:
        return iter(fold_lines(row, look, _LINES_OF_AN_ENDING))
    if row.is_call:
        lines: Iterator[Line] = iter([_call(row, look)])
    elif isinstance(row.entry, Step):
        lines = _step(row, look)
    else:
        lines = _other_words(row, look)
    return chain(lines, turn_end(row, look))


def page_gap(row: Row, following: Row | None) -> list[Line]:
    """What comes between two rows: a fork, or a line of space. A call stays right under what led to it."""
    if row.graph.fork:
        return fork_lines(row)
    if following is None or (row.heading and not row.heading.folded):
        return []
    if following.is_call or following.is_under_call > row.is_under_call:
        return []
    return [margin(row, row.graph.below) if following.block == row.block else []]


def estimate_lines(row: Row, width: int) -> int:
    """For the scroll bar, until the row has been drawn to its end."""
    text = row.entry.thought
    return max(text.count("\n"), len(text) // max(1, width)) + 1


def session_rule(row: Row, label: Label, look: Look) -> Line:
    """In the feed, it stands over each run of one session's rows."""
    project = one_line(row.place)
    left = clip([("── ", "faint"), *session_name(label, look.width // 2), DOT, (f"{project} ", "muted")], look.width)
    return [*left, ("─" * (look.width - width_of(left)), "faint")]


def heading_of(row: Row, look: Look, width: int) -> list[Line]:
    """What follows the mark of a thought or a reply. Tools that do not fit beside the rest get lines of their own."""
    names = [_title(row), branch_name(row, look.query)]
    left = joined_lines(filter(None, names), ("  ", ""))
    tools = tools_of(row, look.query)
    are_beside = width_of(tools) <= (width - width_of(left)) // 2
    right = tools if are_beside else []
    if facts := as_many_as_fit(([fact] for fact in facts_of(row)), width - width_of([*left, *right]) - 4):
        left += [("  ", ""), *facts]
    when = clock_time(row.entry.created_at, look.now)
    if look.now and width_of([*left, *right]) + len(when) + 5 <= width:
        right = joined_lines(filter(None, (right, [(when, "quiet")])), ("  ", ""))
    return [spread(left, right, width), *([] if are_beside else wrapped(tools, width))]


def _title(row: Row) -> Line:
    match entry := row.entry:
        case Step():
            return [(str(entry.thought_number), "bold"), (f" of {entry.total_thoughts}", "muted")]
        case Note():
            return [(intensity(entry), "note")]
        case Refusal():
            return [("refused", "error")]
        case Reply():
            return [(" you ", "user reverse bold")]
    return [(kind(entry).title, "muted")]


def _call(row: Row, look: Look) -> Line:
    lead = [*_lanes(row, row.graph.above), mark(row), (" ", "")]
    if not row.graph.in_use and not row.in_sub_agent:
        lead.insert(0, ("  ", ""))
    return [*lead, *one_line_of(row, look, look.width - width_of(lead))]


def _step(row: Row, look: Look) -> Iterator[Line]:
    """Its mark stands in its lane. In the feed, it has none."""
    graph = row.graph
    if graph.lane is None:
        return _other_words(row, look)
    lead = margin(row, graph.above, graph.in_use, mark(row))
    return _headed(row, look, lead, margin(row, graph.below, graph.in_use))


def _other_words(row: Row, look: Look) -> Iterator[Line]:
    lead = [*_lanes(row, row.graph.above), mark(row), (" ", "")]
    under = [*_lanes(row, row.graph.below), ("  ", "")]
    if isinstance(row.entry, Step | Note | Refusal | Reply) or any(facts_of(row)):
        return _headed(row, look, lead, under)
    return hanging(lead, draw_words(row, _beside(lead, look)), under)


def _headed(row: Row, look: Look, lead: Line, under: Line) -> Iterator[Line]:
    heading = heading_of(row, look, max(_NARROWEST_TEXT, look.width - width_of(lead)))
    return hanging(lead, chain(heading, draw_words(row, _beside(lead, look))), under)


def _lanes(row: Row, lanes: str) -> Line:
    return margin(row, lanes, row.graph.in_use)


def _beside(lead: Line, look: Look) -> Look:
    if look.width == UNWRAPPED:
        return look
    return look._replace(width=max(_NARROWEST_TEXT, min(WIDEST_TEXT, look.width - width_of(lead))))
