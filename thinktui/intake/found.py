"""A stretch of a transcript as lines: no more than a session can keep, however long the stretch is."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable

from thinktui.clients.contract import Reading
from thinktui.clients.events import Began, Call, Ended, Event
from thinktui.core.storage.hook_spool import ACTIVITY_CAP
from thinktui.intake.lines import Workplace, is_thinking, line_of, our_tool, thought_line
from thinktui.intake.sifting import id_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thinktui.intake.line_types import Line


_SPARE_LINES = 200
"""So that a session that has lost lines is full, which is how that shows."""


class Found:
    def __init__(self, number: int, line: Line, at: float, our_call: Call | None = None) -> None:
        self.number, self.line, self.at = number, line, at
        self.our_call = our_call
        """A call that our server may have answered. Once that is settled, only one that it did."""

    @property
    def kind(self) -> str:
        return self.line["kind"]

    @property
    def agent(self) -> str:
        return self.line["by"].get("agent", "")

    @property
    def call_id(self) -> str:
        return self.line["by"].get("call_id", "") if self.kind == "action" else ""

    @property
    def is_shown(self) -> bool:
        return self.kind not in ("turn", "title")

    @property
    def is_entry(self) -> bool:
        """Of a call's two lines, one counts."""
        return self.is_shown and self.line.get("state") not in ("running", "asking")


def lines_of(events: Iterable[Event], reading: Reading, workplace: Workplace) -> list[Found]:
    # Each sort has a cap of its own in a session.
    prompts: deque[Found] = deque(maxlen=ACTIVITY_CAP)
    thoughts: deque[Found] = deque(maxlen=ACTIVITY_CAP)
    others: deque[Found] = deque(maxlen=2 * ACTIVITY_CAP + _SPARE_LINES)
    sorts = {"prompt": prompts, "title": prompts, "rewind": prompts, "thought": thoughts}
    # A call's end says all that its start does, so only the calls that stay open have their start spelt out.
    open_calls: dict[str, tuple[Line, Began]] = {}
    seen: dict[str, None] = {}
    at = 0.0
    for number, event in enumerate(events):
        at = event.at or at
        our_call = event.call if isinstance(event, Began | Ended) and our_tool(event.call) else None
        if event.key in seen or (our_call and isinstance(event, Began)):
            continue
        if (line := _line_of(event, workplace, open_calls)) is None:
            continue
        _remember(seen, event.key)
        line["id"] = id_of(event)
        if reading.git_branch:
            line["by"]["git_branch"] = reading.git_branch
        if reading.context_tokens > 0:
            line["context_tokens"] = reading.context_tokens
        sorts.get(line["kind"], others).append(Found(number, line, at, our_call))
    for start, began in open_calls.values():
        if whole := line_of(began, workplace):
            start.update({**whole, "by": start["by"]})
    return sorted([*prompts, *thoughts, *others], key=lambda item: item.number)


def joined(found: Iterable[Found]) -> list[Found]:
    """A call that begins and ends among them takes one line. It keeps the id of its start."""
    kept: list[Found] = []
    open_calls: dict[str, Found] = {}
    for item in found:
        if began := open_calls.pop(item.call_id, None):
            took = max(0, round((item.at - began.at) * 1000))
            began.line.update({**item.line, "id": began.line["id"], "duration_ms": took})
            continue
        if item.call_id and not item.is_entry:
            open_calls[item.call_id] = item
        kept.append(item)
    return kept


def _line_of(event: Event, workplace: Workplace, open_calls: dict[str, tuple[Line, Began]]) -> Line | None:
    if (
        isinstance(event, Began)
        and event.call.id
        and event.call.id not in open_calls
        and len(open_calls) < ACTIVITY_CAP
    ):
        start: Line = {"kind": "action", "by": {"call_id": event.call.id}, "state": "running"}
        if event.agent:
            start["by"]["agent"] = event.agent
        open_calls[event.call.id] = start, event
        return start
    if isinstance(event, Ended) and is_thinking(event.call):
        return thought_line(event)
    if isinstance(event, Ended) and event.call.name:
        open_calls.pop(event.call.id, None)
    return line_of(event, workplace)


def _remember(seen: dict[str, None], key: str) -> None:
    """A client may write a stretch of its history again."""
    seen[key] = None
    if len(seen) > 8 * ACTIVITY_CAP:
        for oldest in list(seen)[: 4 * ACTIVITY_CAP]:
            del seen[oldest]
