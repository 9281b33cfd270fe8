"""Everything about one entry."""

from collections.abc import Iterable

import msgspec

from thinktui.core.model.entries import Note, Recommendation, Refusal, Reply, Step
from thinktui.core.model.plans import unavailable_tools
from thinktui.core.model.query import Query
from thinktui.core.model.session import Session
from thinktui.core.model.text import duration, one_line, plural
from thinktui.core.recording import guard
from thinktui.render.diff import column_width, side_by_side, word_diff
from thinktui.render.prose import clock_time, hits, prose
from thinktui.render.spans import Line, marked, width_of, wrap
from thinktui.render.tree import intensity, reply_state
from thinktui.view.rows import Row

_REPLY_NOTES = {
    "queued": "It goes out with this session's next thought.",
    "delivered": "The server handed it to the agent's client. The model may still ignore it.",
    "withdrawn": "It was taken back before the agent called again.",
    "imported": "It was still queued when the session was exported.",
}


def bar(fraction: float, cells: int, style: str) -> Line:
    full = min(cells, max(0, round(fraction * cells)))
    return [("▰" * full, style), ("▱" * (cells - full), "faint")]


def detail_title(row: Row, session: Session, now: float) -> str:
    entry = row.entry
    if isinstance(entry, Step):
        parent = session.step(entry.parent)
        gap = f"+{duration((entry.created_at - parent.created_at).total_seconds())}" if parent else ""
        parts = [f"Step {entry.thought_number} of {entry.total_thoughts}", one_line(entry.branch or "", 40)]
        return " · ".join(filter(None, [*parts, clock_time(entry.created_at, now), gap]))
    if isinstance(entry, Reply):
        what = f"Your reply to {one_line(entry.about, 40)}"
    else:
        what = f"Note · {intensity(entry)}" if isinstance(entry, Note) else "Refused call"
    return f"{what} · {clock_time(entry.created_at, now)}"


def draw_detail(row: Row, session: Session, width: int, query: Query | None = None) -> list[Line]:
    entry = row.entry
    page = _Page(width, query)
    if isinstance(entry, Refusal):
        page.item([("✗ ", "error")], prose(entry.reason, "error", query))
    if row.superseded_by:
        page.add([(f"Superseded by step {row.superseded_by.thought_number}.", "warning")])
    if row.repeats:
        page.add([(f"The last of {plural(row.repeats, 'thought')} in a row that repeat one another.", "warning")])
    if isinstance(entry, Step) and guard.security_warnings(entry.arguments()):
        page.add([("Flagged: a phrase here tries to override instructions. History redacts it.", "error")])
    revised = session.step(entry.revises) if isinstance(entry, Step) else None
    if revised and isinstance(entry, Step):
        page.revision(revised, entry)
    else:
        page.section(prose(entry.thought.strip("\n"), "user" if isinstance(entry, Reply) else "", query))
    if isinstance(entry, Reply):
        state = session.state_of(entry)
        page.section([reply_state(state), (f"  {_REPLY_NOTES[state]}", "muted")])
    if isinstance(entry, Step):
        page.loose_ends(entry, session)
        page.plan(entry)
    if isinstance(entry, Step | Note) and entry.extra:
        page.section([("Also sent  ", "heading"), *prose(_json(entry.extra), "muted")])
    return page.lines


class _Page:
    def __init__(self, width: int, query: Query | None) -> None:
        self.lines: list[Line] = []
        self._width = width
        self._query = query

    def add(self, line: Line) -> None:
        self.lines += wrap(line, self._width)

    def section(self, line: Line) -> None:
        if self.lines:
            self.lines.append([])
        self.add(line)

    def item(self, lead: Line, body: Line) -> None:
        indent = width_of(lead)
        for number, line in enumerate(wrap(body, self._width - indent)):
            self.lines.append([*([(" " * indent, "")] if number else lead), *line])

    def bullets(self, heading: str, texts: Iterable[str] | None) -> None:
        if texts:
            self.section([(heading, "heading")])
            for text in texts:
                self.item([("· ", "accent")], prose(text, "", self._query))

    def revision(self, old: Step, new: Step) -> None:
        text = prose(new.thought.strip("\n"), "", self._query)
        if changes := word_diff(old.thought, new.thought):
            self.section([(f"Changes from step {old.thought_number}", "heading")])
            self.add(changes)
            self.section([("Now reads", "heading")])
            self.add(text)
        else:
            was = [(f"Was (step {old.thought_number})\n", "heading"), *prose(old.thought.strip("\n"), "muted")]
            room = column_width(self._width, 2)
            self.lines += side_by_side([wrap(was, room), wrap([("Now\n", "heading"), *text], room)], room)

    def loose_ends(self, step: Step, session: Session) -> None:
        """References that lead nowhere are kept, and said so."""
        if step.revision and not session.step(step.revises):
            target = f"step {step.revises_thought}" if step.revises_thought else "an earlier step"
            fate = "is no longer kept" if step.revises else "could not be found"
            self.section([(f"Revises {target}, which {fate}.", "warning")])
        chain = session.tree.chains.get(step.chain)
        if step.branch and step.branch_from_thought and chain and not chain.resolve(step.branch_from_thought, None):
            self.section([(f"Branches from step {step.branch_from_thought}, which could not be found.", "warning")])

    def plan(self, step: Step) -> None:
        older = step.current_step or {}
        if description := older.get("step_description"):
            self.section([("Doing  ", "heading"), *prose(description, "", self._query)])
        if outcome := older.get("expected_outcome"):
            self.section([("Expects  ", "heading"), *prose(outcome, "", self._query)])
        if step.recommendations:
            self.section([("Recommended tools", "heading")])
        for rank, tool in enumerate(step.recommendations, 1):
            self._recommendation(step, rank, tool)
        self.bullets("Before going on", older.get("next_step_conditions"))
        self.bullets("Still to do", step.remaining_steps)

    def _recommendation(self, step: Step, rank: int, tool: Recommendation) -> None:
        number = f"{tool.get('priority', rank)} "
        title = self._tool_name(step, tool["tool_name"], "accent bold")
        if (confidence := tool.get("confidence")) is not None:
            title += [("  ", ""), *bar(confidence, 5, "success"), (f" {confidence:.0%}", "muted")]
        if rationale := tool.get("rationale"):
            title += [("  ", ""), *prose(rationale, "", self._query)]
        self.item([(number, "muted")], title)
        indent = " " * len(number)
        if inputs := tool.get("suggested_inputs"):
            self.item([(f"{indent}with ", "muted")], prose(_json(inputs), "code"))
        if alternatives := tool.get("alternatives"):
            names = [span for name in alternatives for span in ((", ", "muted"), *self._tool_name(step, name, ""))]
            self.item([(f"{indent}or   ", "muted")], names[1:])

    def _tool_name(self, step: Step, name: str, style: str) -> Line:
        shown = one_line(name)
        warning = [(" (not available)", "error")] if name in unavailable_tools(step) else []
        return [*marked(shown, style, hits(shown, self._query)), *warning]


def _json(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()
