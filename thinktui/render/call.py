"""The lower pane: all that is known of one call, or the calls that one row stands for."""

from collections.abc import Iterable, Iterator
from itertools import chain

from thinktui.core.model.checklist import TODO_MARKS
from thinktui.core.model.entries import Action, Todo
from thinktui.core.model.query import Query
from thinktui.core.model.readable import as_left_on_screen, without_json
from thinktui.core.model.repeats import MIN_RUN
from thinktui.core.model.text import plural
from thinktui.render.actions import ANSWERED_BY, action_mark, asked_for, result, took
from thinktui.render.changes import draw_files
from thinktui.render.facts import agent_name, entry_name, mark
from thinktui.render.outcome import run_words
from thinktui.render.outline import Look, one_line_of
from thinktui.render.prose import clock_time, literal
from thinktui.render.spans import Line, hanging, joined, spaced, wrapped
from thinktui.render.words import draw_markdown
from thinktui.view.rows import Row, lone_row
from thinktui.view.scroller import Block

Section = Iterable[Line]

_PLAN_NOTES = {True: "in the plan", False: "not in the plan", None: ""}
_OUTPUT_TITLES = {"question": "Answer", "agent": "Result"}
_TODO_STYLES = {"completed": ("success", "muted"), "in_progress": ("accent", "bold")}
_NO_RESULT = "The client never said how this ended. It may have been denied or interrupted."


def call_title(row: Row, now: float) -> str:
    parts = [plural(len(row.actions), "call") if row.actions else entry_name(row.entry)]
    if row.entry.by.agent:
        parts.append(agent_name(row.entry.by.agent))
    return " · ".join([*parts, clock_time(row.entry.created_at, now)])


def draw_call(row: Row, width: int, query: Query | None = None) -> Block[Line]:
    """It is drawn only as far as it is seen."""
    action = row.entry
    assert isinstance(action, Action)
    if row.actions:
        rows = (lone_row(row.file_id, each) for each in row.actions)
        lines = ([mark(each), (" ", ""), *one_line_of(each, Look(width, query=query), width - 2)] for each in rows)
        return Block(lines, estimate=len(row.actions))
    text = "".join([action.body, action.output, *(file.hunks for file in action.files)])
    return Block(
        spaced(_sections(action, row.is_held, width, query)), estimate=max(text.count("\n"), len(text) // width) + 1
    )


def _sections(action: Action, is_held: bool, width: int, query: Query | None) -> Iterator[Section]:
    # For an edit that was made, the diff is all there is to say, and the pane may be small.
    has_changes = bool(action.files or action.todos)
    is_plain = has_changes and action.state == "ok" and action.category != "shell"
    if is_plain and action.recommended is None and not action.answered_by:
        yield _asked_for(action, width, query)
    else:
        yield chain(wrapped(_status(action, is_held), width), _asked_for(action, width, query))
    if action.category == "shell" and action.body:
        yield wrapped([("Its reason for asking: ", "muted"), *literal(action.body, "", query)], width)
    if action.output.strip() and not is_plain:
        yield chain([[(_OUTPUT_TITLES.get(action.category, "Output"), "heading")]], _output(action, width, query))
    elif action.state == "unknown":
        yield wrapped([(_NO_RESULT, "muted")], width)
    if action.files and action.category == "shell":
        yield draw_files(action.files, width, query)


def _status(action: Action, is_held: bool) -> Line:
    glyph, style = action_mark(action, is_held)
    facts = run_words(action.tests) if action.tests else []
    if ending := result(action, is_held)[0]:
        facts.append((ending, style))
    elif not facts:
        facts.append(("done", style))
    facts += [
        (took(action), "muted"),
        (ANSWERED_BY.get(action.answered_by, ""), "user"),
        (_PLAN_NOTES[action.recommended], "muted"),
    ]
    if action.failures >= MIN_RUN:
        facts.append((f"failed {action.failures:,} times in a row", "warning"))
    return [(f"{glyph} ", style), *joined(facts)]


def _asked_for(action: Action, width: int, query: Query | None) -> Section:
    if action.files and action.category != "shell":
        return draw_files(action.files, width, query)
    if action.todos:
        return chain.from_iterable(_todo(item, width, query) for item in action.todos)
    if action.body and action.category in ("plan", "question", "agent"):
        return draw_markdown(action.body, width, "", query)
    return _quoted(asked_for(action) or action.subject, "code", width, query)


def _output(action: Action, width: int, query: Query | None) -> Section:
    if action.category == "agent":
        return draw_markdown(action.output, width, "", query)
    output = as_left_on_screen(action.output)
    return _quoted(output if action.category in ("shell", "read") else without_json(output), "", width, query)


def _todo(item: Todo, width: int, query: Query | None) -> Section:
    mark_style, text_style = _TODO_STYLES.get(item.state, ("muted", ""))
    return hanging(
        [(f"{TODO_MARKS.get(item.state, '○')} ", mark_style)], wrapped(literal(item.text, text_style, query), width - 2)
    )


def _quoted(text: str, style: str, width: int, query: Query | None) -> Section:
    rule: Line = [("│ ", "faint")]
    return hanging(rule, wrapped(literal(text.strip("\n"), style, query), width - 2), rule) if text else []
