"""What is said about a row beside its text: its mark, its name, and short facts, for the page and the outline alike."""

from collections.abc import Iterable, Iterator

from thinktui.core.model import guard
from thinktui.core.model.entries import Action, AgentWords, Entry, Note, Reply, Step
from thinktui.core.model.kinds import kind
from thinktui.core.model.query import Query
from thinktui.core.model.text import one_line, plural
from thinktui.core.model.tool_names import tool_label
from thinktui.render.actions import action_mark
from thinktui.render.prose import literal
from thinktui.render.spans import Line, Span, joined_lines, width_of
from thinktui.view.lanes import Fate
from thinktui.view.rows import Row

DOT: Span = (" · ", "muted")
_NOTE_MARKS = {"harder": "◈", "ultra": "◆"}
_NOTE_WORDS = {"harder": "think harder", "ultra": "ultrathink"}
_STATE_WORDS = {"imported": "imported, never sent", "unconfirmed": "sent, perhaps not seen"}
_RUN_MARKS: dict[bool | None, Span] = {True: (" ✓", "success"), False: (" ○", "muted"), None: ("", "")}
_MOST_TOOLS_NAMED = 12
_GUARDED_CHARACTERS = 10_000


def intensity(note: Note) -> str:
    return _NOTE_WORDS.get(note.how_hard, "think")


def reply_state(state: str) -> Span:
    styles = {"queued": "warning", "unconfirmed": "warning", "delivered": "success"}
    return _STATE_WORDS.get(state, state), styles.get(state, "muted")


def agent_name(agent: str) -> str:
    """Clients give long ids, whose ends differ most."""
    return f"sub-agent {one_line(agent if len(agent) <= 16 else agent[-6:])}"


def entry_name(entry: Entry) -> str:
    match entry:
        case Step():
            return f"Step {entry.thought_number} of {entry.total_thoughts}"
        case Reply():
            # `about` is worded for the agent.
            return f"Your reply to {one_line(entry.about, 40).replace('your ', 'the ').replace('you ', 'it ')}"
        case Action():
            return tool_label(entry.tool_name)
    return kind(entry).title


def mark(row: Row) -> Span:
    match entry := row.entry:
        case Step() if row.superseded_by:
            return "○", "muted"
        case Step() if entry.revision:
            return "↻", "warning bold"
        case Step():
            return "●", f"hue{row.graph.lane or 0}"
        case Note() if entry.how_hard in _NOTE_MARKS:
            return _NOTE_MARKS[entry.how_hard], "note"
        case Action():
            return ("▸", "accent") if row.actions else action_mark(entry, row.is_held)
    return kind(entry).mark


def text_style(row: Row) -> str:
    return "muted" if row.superseded_by else kind(row.entry).text_style


def branch_name(row: Row, query: Query | None) -> Line:
    if not (isinstance(row.entry, Step) and row.entry.branch):
        return []
    return literal(one_line(row.entry.branch, 40), f"hue{row.graph.lane or 1} bold", query)


def fate_words(fate: Fate) -> Span:
    return fate, "muted italic" if fate == "not continued" else "success"


def facts_of(row: Row) -> Iterator[Span]:
    """The most telling first."""
    entry = row.entry
    if row.repeats:
        yield f"×{row.repeats:,}", "warning bold"
    if isinstance(entry, AgentWords) and guard.phrases(entry.thought[:_GUARDED_CHARACTERS]):
        yield "flagged", "error"
    if row.state:
        yield reply_state(row.state)
    if isinstance(entry, Step):
        yield from _links(row, entry)


def tools_of(row: Row, query: Query | None = None) -> Line:
    """The recommended tools by name, each with whether it was run, if a client was there to tell."""
    if not row.plan:
        return []
    tools = [
        [*literal(tool_label(name), "accent", query), _RUN_MARKS[was_run]]
        for name, was_run in row.plan[:_MOST_TOOLS_NAMED]
    ]
    if len(row.plan) > _MOST_TOOLS_NAMED:
        tools.append([(f"and {len(row.plan) - _MOST_TOOLS_NAMED:,} more", "muted")])
    separator = ", " if row.plan[0][1] is None else " "
    return [("tools: ", "muted"), *joined_lines(tools, (separator, "muted"))]


def as_many_as_fit(facts: Iterable[Line], room: int) -> Line:
    """The later ones give way. The first stays, even if it has to be cut."""
    kept = [fact for fact in facts if width_of(fact)]
    while len(kept) > 1 and width_of(joined_lines(kept, DOT)) > room:
        kept.pop()
    return joined_lines(kept, DOT)


def _links(row: Row, step: Step) -> Iterator[Span]:
    if row.folded_steps:
        yield f"▸ {plural(row.folded_steps, 'step')}", "accent"
    if row.superseded_by:
        yield f"revised by {row.superseded_by.thought_number}", "warning"
    if step.revision:
        yield _revises(row, step), "warning"
    if row.concludes:
        yield "conclusion", "success bold"
    elif row.fate:
        yield fate_words(row.fate)
    if row.origin and step.branch_from_thought in (None, row.origin.thought_number):
        yield f"from {row.origin.thought_number}", "muted"
    elif row.origin:
        yield f"from {step.branch_from_thought} (not found)", "warning"


def _revises(row: Row, step: Step) -> str:
    if not step.revises_thought:
        return "revision"
    if not step.revises:
        return f"revises {step.revises_thought} (not found)"
    if row.graph.width and not row.revised:
        return f"revises {step.revises_thought} (no longer kept)"
    return f"revises {step.revises_thought}"
