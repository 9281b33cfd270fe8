"""The part of a session's fold that reads what the hooks wrote: prompts, actions, words and turns."""

from collections import defaultdict, deque
from datetime import datetime
from itertools import islice
from typing import NamedTuple, assert_never

from thinktui.core.model.calls import Call, Calls
from thinktui.core.model.deeds import Plan
from thinktui.core.model.entries import Action, Activity, Entry, Prompt, ReasoningSummary, Said, Step, Thought, Turn
from thinktui.core.model.tool_names import QUESTION, SHELL, plain_name
from thinktui.core.model.turns import Turns

_LATE_REACH = 50


class Change(NamedTuple):
    """An entry that was already there has changed: an action's state, or which of a step's tools were run."""

    line: int
    entry: int


class ActivityLog:
    """Writes into the session's own `entries`."""

    def __init__(self, entries: dict[int, Entry]) -> None:
        self.calls = Calls()
        self.actions = 0
        self.changes: deque[Change] = deque(maxlen=1000)
        """The latest changes to actions, oldest first."""
        self.ticks: deque[Change] = deque(maxlen=1000)
        """The latest changes to `tools_run`, oldest first."""
        self.seen_at: datetime | None = None
        """When the agent last showed a sign of life."""
        self._entries = entries
        self._plans: defaultdict[str | None, Plan] = defaultdict(Plan)
        self._tools_run: dict[int, set[str]] = {}
        self._questions: dict[str | None, str] = {}
        """By agent, what it asks that is about no recorded call."""
        self._merged_into: dict[int, int] = {}
        self._belongs_before: dict[int, int] = {}

    @property
    def has_late_words(self) -> bool:
        return bool(self._belongs_before)

    @property
    def asks(self) -> str:
        """What the user is being asked, as in `asks to run make`; empty if nothing."""
        asking = [_request(call.action) for call in self.calls.open() if call.action.state == "asking"]
        return next(iter([*asking, *self._questions.values()]), "")

    def place_of(self, entry: Entry) -> tuple[int, int]:
        """Sorts entries into the order in which they happened."""
        before = self._belongs_before.get(entry.seq)
        return (before - 1, entry.seq) if before else (entry.seq, 0)

    def entry_seq(self, line_seq: int) -> int:
        return self._merged_into.get(line_seq, line_seq)

    def tools_run(self, step: Step) -> set[str] | None:
        return self._tools_run.get(step.seq)

    def add_plan(self, step: Step) -> None:
        self._plans[step.by.agent].add(step)

    def add_thought(self, thought: Thought) -> None:
        """A thought of an agent whose hooks are on."""
        self._stop_asking(thought.by.agent, thought.seq)
        if isinstance(thought, Step):
            self.add_plan(thought)
            if thought.recommended_tools or thought.current_step:
                self._tools_run[thought.seq] = set()

    def add(self, line: Activity | Turn, turns: Turns) -> None:
        """`turns` is as it stood before this line."""
        match line:
            case Prompt():
                self._give_up(self.calls.open(), line.seq)
                self._questions.clear()
                self._plans.clear()
                self.calls.turn_began = line.seq
                self._entries[line.seq] = line
            case Action():
                self._add_action(line)
            case Said() | ReasoningSummary():
                self._add_words(line)
            case Turn():
                self._add_turn(line)
                if not turns.working and line.state != "resumed" and line.state != "asks":
                    return  # Such as a client that is closed hours after its last turn.
            case _:
                assert_never(line)
        self.seen_at = line.created_at

    def forget(self, seq: int) -> None:
        self.actions -= isinstance(self._entries.pop(seq, None), Action)
        self._merged_into.pop(seq, None)
        self._belongs_before.pop(seq, None)
        self.calls.forget(seq)

    def forget_step(self, seq: int) -> None:
        self._tools_run.pop(seq, None)

    def _add_action(self, line: Action) -> None:
        agent = line.by.agent
        self._questions.pop(agent, None)
        if call := self.calls.continued_by(line):
            self._merged_into[line.seq] = call.action.seq
            call.take(line)
            self._changed(call, line.seq)
        elif line.tool_name:
            self._stop_asking(agent, line.seq)
            call = self.calls.begin(line, *self._plans[agent].check(line))
            self._entries[line.seq] = call.action
            self.actions += 1
        if call and call.action.state in ("ok", "failed"):
            for step, tool in call.carries_out:
                if step in self._entries and tool not in self._tools_run.setdefault(step, set()):
                    self._tools_run[step].add(tool)
                    self.ticks.append(Change(line.seq, step))

    def _add_words(self, words: Said | ReasoningSummary) -> None:
        said_at = _time_in(words.said_at or "")
        for entry in islice(reversed(self._entries.values()), _LATE_REACH):
            if entry.by.agent != words.by.agent or isinstance(entry, Said | ReasoningSummary):
                continue
            if not said_at or isinstance(entry, Prompt) or entry.created_at <= said_at:
                break
            self._belongs_before[words.seq] = entry.seq
        self._entries[words.seq] = words

    def _add_turn(self, turn: Turn) -> None:
        agent = turn.by.agent
        match turn.state:
            case "asks":
                # Some clients say it twice, and the second time not for whom.
                if self.asks:
                    return
                if running := self.calls.open_of(agent):
                    running[-1].become("asking")
                    self._changed(running[-1], turn.seq)
                else:
                    self._questions[agent] = f"asks: {turn.question}" if turn.question else "asks for permission"
            case "resumed":
                self._stop_asking(agent, turn.seq)
            case "ended" | "moved":
                self._give_up(self.calls.open_of(agent), turn.seq)
                self._questions.pop(agent, None)
                if agent:
                    self._plans.pop(agent, None)
            case "interrupted" | "closed":
                self._give_up(self.calls.open(), turn.seq)
                self._questions.clear()
            case _:
                assert_never(turn.state)

    def _stop_asking(self, agent: str | None, line_seq: int) -> None:
        """The agent has gone on, so the user has answered."""
        self._questions.pop(agent, None)
        self._give_up([call for call in self.calls.open_of(agent) if call.action.state == "asking"], line_seq)

    def _give_up(self, calls: list[Call], line_seq: int) -> None:
        for call in calls:
            call.become("unknown")
            self._changed(call, line_seq)

    def _changed(self, call: Call, line_seq: int) -> None:
        if call.action.seq in self._entries:
            self._entries[call.action.seq] = call.action
            self.changes.append(Change(line_seq, call.action.seq))


def _request(action: Action) -> str:
    wording = {SHELL: f"asks to run {action.subject}", QUESTION: f"asks: {action.subject}"}
    return wording.get(plain_name(action.tool_name), f"asks to use {action.thought}")


def _time_in(text: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment if moment.tzinfo else None
