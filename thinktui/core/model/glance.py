"""Sessions that let go of their text, for readers that must follow many sessions, or a huge one, in little memory."""

from collections import deque
from typing import Any

from msgspec.structs import replace

from thinktui.core.model.entries import Entry, Record, Reply, Step, Unreadable
from thinktui.core.model.fields import DEFAULT_SESSION
from thinktui.core.model.session import Session
from thinktui.core.model.text import first_line

GLANCE_ENTRIES = 100
_BULK_OF_A_STEP: dict[str, Any] = dict.fromkeys(
    ("remaining_steps", "available_tools", "recommended_tools", "available_mcp_tools", "current_step", "extra")
)


class Glance(Session):
    """After `thin`, only its replies and its latest entries are real.

    Each older entry gives way to a stand-in, often shared with its neighbours, that is right only in what a summary
    reads of it: its kind, the title that it would give the session, and a step's estimate.
    """

    def __init__(self) -> None:
        super().__init__()
        self._real: deque[int] = deque()
        self._stand_ins: dict[type[Entry], Entry] = {}

    def fold(self, line: Record | Unreadable) -> bool:
        is_folded = super().fold(line)
        if is_folded and line.seq in self.entries and not isinstance(line, Reply):
            self._real.append(line.seq)
        return is_folded

    def thin(self, leave: int = GLANCE_ENTRIES) -> None:
        """It also forgets what has lately changed, which only a session on screen needs."""
        for log in (self.dropped, self.activity.changes, self.activity.ticks):
            log.clear()
        while len(self._real) > leave:
            if entry := self.entries.get(self._real.popleft()):
                self.entries[entry.seq] = self._stand_in(entry)

    def has_stand_in(self, seq: int) -> bool:
        return seq in self.entries and not (self._real and seq >= self._real[0])

    def _stand_in(self, entry: Entry) -> Entry:
        prompt = self.first_prompt()
        may_title = entry.session.name == DEFAULT_SESSION and (prompt is None or type(prompt) is type(entry))
        title = first_line(entry.thought) if may_title else ""
        last = self._stand_ins.get(type(entry))
        if last is None or last.thought != title or _estimate(last) != _estimate(entry):
            bulk = _BULK_OF_A_STEP if isinstance(entry, Step) else {}
            last = self._stand_ins[type(entry)] = replace(entry, thought=title, **bulk)
        return last


class TextlessSession(Glance):
    """Knows which lines a session shows, and next to nothing of what they say."""

    def fold(self, line: Record | Unreadable) -> bool:
        is_folded = super().fold(line)
        self.thin(leave=0)
        return is_folded


def _estimate(entry: Entry) -> tuple[int, str | None] | None:
    return (entry.total_thoughts, entry.by.tool) if isinstance(entry, Step) else None
