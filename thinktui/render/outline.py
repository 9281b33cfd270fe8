"""Rows of one line: the outline, search hits, and the calls and folds that the page has too."""

from datetime import datetime
from typing import NamedTuple

from thinktui.core.model.digest import gist
from thinktui.core.model.entries import Action, Entry, Note, Refusal, Reply, Step
from thinktui.core.model.kinds import kind
from thinktui.core.model.outcome import Outcome
from thinktui.core.model.query import Query
from thinktui.core.model.text import first_line, one_line, plural
from thinktui.render.actions import action_badges, action_label, action_words, folded_badges, folded_words
from thinktui.render.facts import (
    agent_name,
    as_many_as_fit,
    branch_name,
    facts_of,
    intensity,
    mark,
    text_style,
    tools_of,
)
from thinktui.render.margin import margin
from thinktui.render.outcome import outcome_line
from thinktui.render.prose import clock_time, literal, preview
from thinktui.render.spans import Line, clip, hanging, joined, spread, width_of, wrap
from thinktui.view.feed import Label
from thinktui.view.rows import Heading, Row

_NARROWEST_TEXT = 8


class Look(NamedTuple):
    """How much room a row has, and what to mark in it."""

    width: int
    now: float | None = None
    query: Query | None = None
    is_as_typed: bool = False
    """Markdown is not rendered: in a pipe, and for the first paint, which would have to wait for the parser to load."""


def outline_lines(row: Row, look: Look) -> list[Line]:
    """In a chain, every step's number is in one column. What a thought led to is set in from it."""
    if row.heading or row.folded_turn:
        return fold_lines(row, look, most=1)
    graph = row.graph
    if isinstance(row.entry, Step):
        lead = [
            *margin(row, graph.above, graph.width, mark(row)),
            (f"{row.entry.thought_number:>{graph.digits}}  ", "muted"),
        ]
    else:
        lead = [*margin(row, graph.above, graph.width), (" " * _indent(row), ""), mark(row), (" ", "")]
    return [[*lead, *one_line_of(row, look, look.width - width_of(lead))], *turn_end(row, look)]


def fork_lines(row: Row) -> list[Line]:
    return [margin(row, row.graph.fork)] if row.graph.fork else []


def turn_end(row: Row, look: Look) -> list[Line]:
    if row.ends_turn is None:
        return []
    return [clip([("  ╰ ", "faint"), *outcome_line(row.ends_turn, look.width - 4)], look.width)]


def fold_lines(row: Row, look: Look, most: int) -> list[Line]:
    """A sub-agent's heading, or a folded turn or chain with at `most` so many lines of how it ended."""
    if row.folded_turn:
        return _folded_turn(row, row.folded_turn, look, most)
    assert row.heading
    if row.heading.agent:
        return [_sub_agent(row, row.heading, look)]
    return _folded_chain(row, row.heading, look, most)


def lone_line(row: Row, label: Label, look: Look) -> Line:
    """A row that has to say which session it is from."""
    entry, lead = row.entry, source_of(row, label, look)
    number = f"{entry.thought_number:>2} " if isinstance(entry, Step) else "   "
    lead += [("     ", ""), mark(row), (" ", "")] if row.is_call else [mark(row), (f" {number}", "muted")]
    if entry.by.agent:
        lead.append(("┆ ", "note"))
    excerpt = look.query.excerpt(entry) if look.query else entry.thought
    return [*lead, *one_line_of(row, look, look.width - width_of(lead), None if excerpt == entry.thought else excerpt)]


def source_of(row: Row, label: Label, look: Look) -> Line:
    """The time, the project and the session, in columns."""
    when = clock_time(row.entry.created_at, look.now)
    if look.now and len(when) > 8:
        when = when[5:10].ljust(8)
    if look.width < 70:
        when = when[:5]
    project = [(one_line(row.place), "muted")]
    room = max(10, min(28, look.width // 5))
    name = session_name(label, room)
    return [
        (f"{when} ", "muted"),
        *spread(project, [], max(6, min(14, look.width // 10))),
        (" ", ""),
        *spread(name, [], room),
        (" ", ""),
    ]


def session_name(label: Label, room: int) -> Line:
    colour = f"hue{label.colour}"
    number = f" #{label.number}" if label.number > 1 else ""
    return [*clip([(label.text, colour)], room - len(number)), (number, colour)]


def one_line_of(row: Row, look: Look, width: int, excerpt: str | None = None) -> Line:
    """What follows a row's mark: the start of its text, and its facts at the right."""
    entry, width = row.entry, max(_NARROWEST_TEXT, width)
    facts = as_many_as_fit(_facts(row, look), width // 2)
    text = _label(entry, look.query)
    room = width - width_of([*text, *facts]) - 2
    if row.actions:
        text = folded_words(row.actions)
    elif isinstance(entry, Action):
        style = "" if entry.is_open else text_style(row)
        text += literal(one_line(excerpt or action_words(entry, room)), style, look.query)
    else:
        text += preview(excerpt or entry.thought, room, text_style(row), look.query)
    return spread(text, [(" ", ""), *facts], width) if facts else clip(text, width)


def draw_new_since(moment: float, now: float, width: int) -> Line:
    words = f" new since {clock_time(datetime.fromtimestamp(moment), now)[:-3]} "
    return clip([(words.center(width, "─"), "accent")], width)


def _indent(row: Row) -> int:
    if row.graph.width:
        return row.graph.digits + 2 if row.is_call else row.graph.digits
    return 2 if row.is_call and not row.in_sub_agent else 0


def _label(entry: Entry, query: Query | None) -> Line:
    match entry:
        case Note():
            name, style = intensity(entry), "note"
        case Refusal():
            name, style = "refused", "error"
        case Reply():
            return [(" you ", "user reverse bold"), (" ", "")]
        case Action():
            name, style = action_label(entry), "bold" if entry.is_open else ""
        case _:
            return []
    return [*literal(name, style, query), ("  ", "")] if name else []


def _facts(row: Row, look: Look) -> list[Line]:
    if row.actions:
        return [[fact] for fact in folded_badges(row.actions)]
    if isinstance(row.entry, Action):
        return action_badges(row.entry, row.is_held)
    # In a tree, the lane says which branch a later step is on.
    name = branch_name(row, look.query) if row.origin or not row.graph.width else []
    facts = [[fact] for fact in facts_of(row)]
    return [name, *facts[:1], tools_of(row, look.query), *facts[1:]]


def _folded_turn(row: Row, outcome: Outcome, look: Look, most: int) -> list[Line]:
    prompt = [
        ("▸ ", "accent"),
        mark(row),
        (" ", ""),
        *literal(gist(row.entry.thought), kind(row.entry).text_style, look.query),
    ]
    lines = [spread(prompt, [(" ", ""), *outcome_line(outcome, look.width // 2)], look.width)]
    if row.ending:
        lines += _ending([("  ", ""), kind(row.ending).mark, (" ", "")], row.ending, look, most)
    return lines


def _folded_chain(row: Row, heading: Heading, look: Look, most: int) -> list[Line]:
    last = row.ending
    assert isinstance(last, Step)
    facts: Line = []
    if heading.branches:
        facts.append((f"{heading.branches} {'branch' if heading.branches == 1 else 'branches'}", "muted"))
    if heading.open:
        facts.append(("no conclusion", "warning"))
    elif heading.branches:
        facts.append((f"concluded on {one_line(last.branch or 'the main line', 40)}", "success"))
    left: Line = [("▸ ", "accent"), (plural(heading.steps, "step"), "bold"), ("  ", "")]
    if most == 1:
        right = as_many_as_fit(([fact] for fact in facts), look.width // 2)
        words = preview(last.thought, look.width - width_of([*left, *right]), "", look.query)
        return [spread([*left, *words], right, look.width)]
    when = [(clock_time(row.entry.created_at, look.now), "muted")]
    return [spread([*left, *joined(facts)], when, look.width), *_ending([("  ", "")], last, look, most)]


def _ending(lead: Line, entry: Entry, look: Look, most: int) -> list[Line]:
    room = look.width - width_of(lead)
    return list(hanging(lead, wrap(preview(entry.thought, most * room, "", look.query), room, max_lines=most)))


def _sub_agent(row: Row, heading: Heading, look: Look) -> Line:
    facts: Line = [
        (plural(count, noun), "muted") for count, noun in ((heading.steps, "step"), (heading.calls, "call")) if count
    ]
    facts.append(("open", "muted") if heading.open else ("done", "success"))
    indent = "  " if row.is_under_call else ""
    name = "sub-agent" if heading.task else agent_name(heading.agent or "")
    words = heading.task
    if heading.folded and not words:
        words = row.entry.thought
    left: Line = [
        (f"{indent}{'▸' if heading.folded else '▾'} ", "accent"),
        (name, "note"),
        (f"  {first_line(words)}", ""),
    ]
    return spread(left, joined(facts), look.width)
