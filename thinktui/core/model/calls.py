"""Follows tool calls from line to line, so that each is one entry with its latest state.

Clients leave much unsaid: most send nothing when a call is denied or interrupted, and some give calls no id. A call
that is still open when its agent has plainly moved on becomes `unknown`, and a late end still corrects that.
"""

from collections import deque
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from thinktui.core.model.deeds import Planned
from thinktui.core.model.entries import Action, ActionState
from thinktui.core.model.repeats import MIN_RUN

_REMEMBERED = 100
# A loop is over once this many other calls have followed its last failure.
_LOOP_REACH = 10


class Call(Struct):
    """An action as it now stands, with what was settled when it began."""

    action: Action
    carries_out: list[Planned]
    failures_before: int

    def take(self, line: Action) -> None:
        old = self.action
        duration = line.duration_ms if line.duration_ms is not None else old.duration_ms
        if duration is None and line.tool_name and line.state in ("ok", "failed"):
            duration = max(0, round((line.created_at - old.created_at).total_seconds() * 1000))
        exit_code = old.exit_code if line.exit_code is None else line.exit_code
        self.action = replace(old, output=line.output or old.output, exit_code=exit_code, duration_ms=duration)
        # A transcript words Esc during a call as it does a denial, but a call that never asked had begun to run.
        was_cut_off = not line.tool_name and line.state == "skipped" and old.state == "running"
        self.become("unknown" if was_cut_off else line.state)

    def become(self, state: ActionState) -> None:
        self.action = replace(self.action, state=state, failures=self.failures_before + 1 if state == "failed" else 0)

    @property
    def failures_so_far(self) -> int:
        return 0 if self.action.state == "ok" else self.action.failures or self.failures_before


class Calls:
    """A session's latest calls."""

    def __init__(self) -> None:
        self._newest_first: deque[Call] = deque(maxlen=_REMEMBERED)
        self._open: dict[int, Call] = {}
        self.turn_began = 0
        """The latest prompt's seq. Failures before it are no part of a loop."""

    def begin(self, line: Action, recommended: bool | None, carries_out: list[Planned]) -> Call:
        before = next((call for call in self._this_turn() if _is_same(call.action, line)), None)
        call = Call(replace(line, recommended=recommended), carries_out, before.failures_so_far if before else 0)
        call.become(line.state)
        self._newest_first.appendleft(call)
        self._open[line.seq] = call
        return call

    def continued_by(self, line: Action) -> Call | None:
        """The call that a line is about, unless the line begins one."""
        if line.by.call_id is None:
            alike = [call for call in self.open_of(line.by.agent) if call.action.tool_name == line.tool_name]
            best = max(reversed(alike), key=lambda call: call.action.subject == line.subject, default=None)
            return None if line.state == "running" else best
        # Where ids are made from the input, a call that has ended may have the same one.
        states = ("asking",) if line.state == "running" else ("running", "asking", "unknown")
        for call in (*reversed(self._open.values()), *(() if line.state == "running" else self._newest_first)):
            if call.action.by.call_id == line.by.call_id and (call.action.state in states or not line.tool_name):
                return call
        return None

    def open(self) -> list[Call]:
        """Oldest first."""
        self._open = {seq: call for seq, call in self._open.items() if call.action.is_open}
        return list(self._open.values())

    def open_of(self, agent: str | None) -> list[Call]:
        return [call for call in self.open() if call.action.by.agent == agent]

    def forget(self, seq: int) -> None:
        self._open.pop(seq, None)
        if self._newest_first and self._newest_first[-1].action.seq == seq:
            self._newest_first.pop()

    def looping(self) -> Call | None:
        """The latest try of an action that keeps failing."""
        seen: list[Action] = []
        for call, _ in zip(self._this_turn(), range(_LOOP_REACH), strict=False):
            if call.failures_so_far >= MIN_RUN and not any(_is_same(call.action, later) for later in seen):
                return call
            seen.append(call.action)
        return None

    def _this_turn(self) -> Iterator[Call]:
        for call in self._newest_first:
            if call.action.seq < self.turn_began:
                return
            yield call


def _is_same(one: Action, other: Action) -> bool:
    return one.input == other.input and one.tool_name == other.tool_name and one.by.agent == other.by.agent
