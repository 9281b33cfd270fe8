"""What the documents say about a row, as plain text that each format then escapes in its own way."""

from datetime import UTC, datetime

from thinktui.core.model.entries import Note, Refusal, Reply
from thinktui.core.model.summary import Summary
from thinktui.core.model.text import one_line, plural
from thinktui.render.sessions import where
from thinktui.render.tree import intensity, reply_state
from thinktui.view.rows import Row


def utc(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def byline(summary: Summary) -> str:
    return " · ".join(filter(None, (where(summary), plural(summary.steps, "step"), utc(summary.updated_at))))


def caption(row: Row) -> list[str]:
    entry = row.entry
    if isinstance(entry, Reply):
        return [f"Reply from the user to {one_line(entry.about)}", reply_state(row.state or "queued")[0]]
    if isinstance(entry, Note):
        return ["Note", intensity(entry)]
    if isinstance(entry, Refusal):
        return ["Refused call"]
    parts = [f"Step {entry.thought_number} of {entry.total_thoughts}"]
    if entry.branch:
        origin = f", from step {row.origin.thought_number}" if row.origin else ""
        parts.append(f"branch {one_line(entry.branch)}{origin}")
    if entry.revision:
        parts.append(f"revises step {entry.revises_thought}" if entry.revises_thought else "revision")
    if row.superseded_by:
        parts.append(f"superseded by step {row.superseded_by.thought_number}")
    return parts
