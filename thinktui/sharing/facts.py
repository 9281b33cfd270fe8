"""What the documents say about a row, as plain text that each format then escapes in its own way."""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import count, groupby
from typing import NamedTuple, assert_never

from thinktui.core.model.entries import Action, Note, Prompt, ReasoningSummary, Refusal, Reply, Said, Step
from thinktui.core.model.repeats import MIN_RUN
from thinktui.core.model.text import one_line, plural
from thinktui.core.recording import guard
from thinktui.render.actions import took, tool_label
from thinktui.render.sessions import where
from thinktui.render.tree import agent_name, intensity, reply_state
from thinktui.sharing.document import Document
from thinktui.view.rows import Row

_STATE_WORDS = {"asking": "asks permission", "unknown": "no result"}


class Section(NamedTuple):
    """A chain, or the rows between two chains."""

    heading: list[str]
    """A title and some facts; empty where no heading is needed."""
    rows: list[Row]


def utc(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def byline(document: Document) -> str:
    summary = document.summary
    steps = plural(summary.steps, "step") if summary.steps or not summary.actions else ""
    actions = plural(summary.actions, "action") if summary.actions else ""
    return " · ".join(filter(None, (where(summary), steps, actions, utc(summary.updated_at), document.skipped)))


def sections(rows: list[Row]) -> Iterator[Section]:
    """A heading never quotes its chain, whose first line is often the document's title already."""
    several = sum(1 for row in rows if row.heading and not row.heading.agent) > 1
    numbers = count(1)
    for _, group in groupby(rows, key=lambda row: row.chain):
        first, *others = group
        if not (chain := first.heading):
            yield Section([], [first, *others])
            continue
        facts = [plural(chain.steps, "step"), "open" if chain.open else "done"] if chain.steps else []
        if chain.agent:
            yield Section([f"Work of {agent_name(chain.agent)}", *facts], others)
        else:
            yield Section([f"Chain {next(numbers)}", *facts] if several else [], others)


def caption(row: Row) -> list[str]:
    """A title, and then some facts."""
    match entry := row.entry:
        case Step():
            title = f"Step {entry.thought_number} of {entry.total_thoughts}"
            return [title, *_links(row, entry), *_flag(entry)]
        case Note():
            return ["Note", intensity(entry), *_flag(entry)]
        case Refusal():
            return ["Refused call", *_flag(entry)]
        case Reply():
            return [f"Reply from the user to {one_line(entry.about)}", reply_state(row.state or "queued")[0]]
        case Prompt():
            return ["Prompt from the user"]
        case Action():
            return [tool_label(entry.tool_name), *_outcome(entry)]
        case Said():
            return ["The sub-agent said" if entry.by.agent else "The agent said"]
        case ReasoningSummary():
            return ["Summary of reasoning"]
        case _:
            assert_never(entry)


def _links(row: Row, step: Step) -> Iterator[str]:
    if step.branch:
        origin = f", from step {row.origin.thought_number}" if row.origin else ""
        yield f"branch {one_line(step.branch)}{origin}"
    if step.revision:
        yield f"revises step {step.revises_thought}" if step.revises_thought else "revision"
    if row.superseded_by:
        yield f"superseded by step {row.superseded_by.thought_number}"


def _flag(thought: Step | Note | Refusal) -> Iterator[str]:
    if guard.phrases(thought.thought):
        yield "flagged: a phrase here tries to override instructions"


def _outcome(action: Action) -> Iterator[str]:
    yield _STATE_WORDS.get(action.state, action.state)
    if action.exit_code:
        yield f"exit {action.exit_code}"
    if action.failures >= MIN_RUN:
        yield f"{action.failures} times in a row"
    if action.duration_ms is not None:
        yield took(action)
    if action.recommended is not None:
        yield "in plan" if action.recommended else "not in plan"
