"""Works out what an agent did from a session's lines, taken in the order in which they happened.

Clients leave much unsaid: most send nothing when a call is denied or interrupted, and some give calls no id. A call
that is still open when its agent has plainly moved on becomes `unknown`, and a late end still corrects that.
"""

from datetime import datetime
from typing import NamedTuple, assert_never

from msgspec import Struct
from msgspec.structs import replace

from thinktui.core.model.call_lines import fit_of_request, joined, likeness
from thinktui.core.model.checklist import Checklist, updated, what_changed
from thinktui.core.model.entries import (
    Action,
    ActionState,
    Author,
    Compaction,
    Entry,
    Note,
    Notice,
    Prompt,
    ReasoningSummary,
    Refusal,
    Reply,
    Rewind,
    Said,
    Step,
    Thought,
    Title,
    TreeLook,
    TurnMark,
)
from thinktui.core.model.legacy import upgraded
from thinktui.core.model.repeats import Repeats
from thinktui.core.model.tool_names import QUESTION, SHELL, plain_name, tool_label
from thinktui.core.model.turns import Planned, Turn, sameness

Line = Entry | TurnMark | Title | TreeLook


A_QUESTION = "a question, in its own window"
"""Stands for one of which a client says only that it is open."""


class _Call(Struct):
    """An action as it now stands, with what was settled when it began."""

    action: Action
    turn: Turn
    carries_out: list[Planned]
    failures_before: int
    is_legacy: bool
    listed: tuple[Checklist, str] | None = None
    """The to-do list as the call left it, and what it changed."""


class SubAgent(Struct):
    task: str = ""
    call_id: str | None = None
    """Of the call that started it."""


class Ask(NamedTuple):
    words: str
    """As in `asks to run make`."""
    is_question: bool
    agent: str | None
    does_not_wait: bool = False


class Activity:
    """A session's entries and turns, and who is at work in it. An agent is None for the main one, else its id."""

    def __init__(self) -> None:
        self.entries: dict[int, Entry] = {}
        self.turns = [Turn()]
        self.repeats = Repeats()
        self.tools_run: dict[int, set[str]] = {}
        """By step, which of its recommended tools were run. A step is left out if no client was there to tell."""
        self.changed_by: dict[int, int] = {}
        """By action, the seq of the line that last changed it."""
        self.is_reported = False
        """False unless the client reports on the agent that wrote last."""
        self.cut_short = False
        """The client ended while an agent was at work."""
        self.open_conversations: dict[str | None, str | None] = {}
        """Each with its client's process. Lines that do not say whose they are count as one."""
        self.is_closed = False
        self.error = ""
        """What ended the last turn, if it was an error."""
        self.retries = ""
        """The error after which the client waits to try again."""
        self.background_shells = 0
        self.is_reachable = False
        """A hook or a thinking tool has been heard from, and not only a transcript."""
        self.process: str | None = None
        self.titles: dict[str, str] = {}
        """By who gave them."""
        self.context_tokens: int | None = None
        self.sub_agents: dict[str, SubAgent] = {}
        self.todos: dict[str | None, Checklist] = {}
        """By agent. A list of items with ids is shared, and counts as the main agent's."""
        self.seen_at: datetime | None = None
        """When the agent last showed a sign of life."""
        self._workers: set[tuple[str | None, str | None]] = set()
        """Each as its conversation and its agent."""
        self._turn_of: dict[int, Turn] = {}
        self._open: dict[int, _Call] = {}
        self._latest: dict[str | None, _Call] = {}
        """By id."""
        self._questions: dict[str | None, str] = {}
        """By agent, what it asks that is about no recorded call."""

    @property
    def working(self) -> set[str | None]:
        return {agent for _, agent in self._workers}

    @property
    def open_calls(self) -> list[Action]:
        return [call.action for call in self._open.values()]

    @property
    def ask(self) -> Ask | None:
        """What the user is being asked."""
        asking = (call for call in self.open_calls if call.state == "asking")
        asks = [Ask(_request(call), _is_open_question(call), call.by.agent, call.does_not_wait) for call in asking]
        asks += (Ask(words, words.endswith(A_QUESTION), agent) for agent, words in self._questions.items())
        return min(asks, key=lambda ask: ask.does_not_wait, default=None)

    @property
    def numbered_turns(self) -> list[Turn]:
        """Without what came before the first prompt, unless that is some work."""
        if len(self.turns) == 1 and self.turns[0].entries:
            return list(self.turns)
        return [turn for turn in self.turns if turn.is_work]

    def is_over(self, turn: Turn) -> bool:
        # Some transcripts never say that a turn has ended.
        if turn is not self.turns[-1] or not self.working:
            return True
        return bool(turn.conclusion) and not self.is_reachable

    def turn_of(self, seq: int) -> Turn | None:
        return self._turn_of.get(seq)

    def add(self, line: Line) -> None:
        if line.by.agent and line.by.agent not in self.sub_agents and not isinstance(line, Reply):
            self.sub_agents[line.by.agent] = SubAgent(call_id=self._only_call_for_an_agent())
        match line:
            case Title():
                self.titles[line.given_by] = line.title
                if line.given_by == "user":
                    self.titles.pop("monitor", None)
                return
            case TreeLook():
                self._add_look(line)
                return
            case Reply() | Notice():
                self._show(line)
                return
            case Step() | Note() | Refusal():
                self._add_thought(line)
                return
            case Prompt() if line.is_aside and self.turns[-1].prompt:
                self._show(line)
            case Rewind():
                self._rewind(line)
                self._show(line)
            case Prompt():
                self._stop_all(line)
                self._start_work(line.by)
                self.process = line.by.process
                self.turns.append(Turn(line))
                self._show(line)
            case Action():
                self._add_action(line)
            case Said() | ReasoningSummary() | Compaction():
                self._show(line)
            case TurnMark():
                self._add_mark(line)
            case _:
                assert_never(line)
        self.is_reported, self.process = True, line.by.process or self.process
        if isinstance(line, TurnMark) and line.state == "closed":
            self.process = next(filter(None, self.open_conversations.values()), self.process)
        self.is_reachable = self.is_reachable or not line.copied_at
        self.context_tokens = line.context_tokens or self.context_tokens
        self.retries = line.retries if isinstance(line, TurnMark) else ""
        if not isinstance(line, TurnMark):
            self.seen_at = line.created_at

    def forget(self, seq: int) -> None:
        """A cap has pushed the line out."""
        if turn := self._turn_of.pop(seq, None):
            call_id = self.entries.pop(seq).by.call_id
            if call_id in self._latest and self._latest[call_id].action.seq == seq:
                del self._latest[call_id]
            del turn.entries[seq]
            if not turn.entries and turn is not self.turns[-1] and turn in self.turns:
                self.turns.remove(turn)
        for by_seq in (self.tools_run, self.changed_by, self._open):
            by_seq.pop(seq, None)

    def _show(self, entry: Entry) -> None:
        turn = self._turn_of.setdefault(entry.seq, self.turns[-1])
        self.entries[entry.seq] = turn.entries[entry.seq] = entry

    def _turn_at(self, time: float) -> int:
        for index in reversed(range(1, len(self.turns))):
            prompt = self.turns[index].prompt
            if prompt and prompt.created_at.timestamp() <= time:
                return index
        return 0

    def _add_look(self, look: TreeLook) -> None:
        """It may be stored only after the next prompt."""
        turn = self.turns[self._turn_at(look.asked_at)]
        if look.occasion == "prompt" and turn.opening is None:
            turn.opening = look
        if look.last_asked_at:
            self.turns[self._turn_at(look.last_asked_at)].looks.append(look)

    def _rewind(self, rewind: Rewind) -> None:
        prompted = [(turn, turn.prompt) for turn in self.turns if turn.prompt and not turn.is_rewound]
        count = rewind.turns
        if rewind.since and prompted:
            # A hook dates a prompt a moment before or after the transcript does.
            distances = [abs(prompt.created_at.timestamp() - rewind.since) for _, prompt in prompted]
            count = len(prompted) - distances.index(min(distances))
        for turn, _ in prompted[max(0, len(prompted) - count) :]:
            turn.is_rewound = True

    def _join_last_turn(self) -> None:
        if len(self.turns) < 3:
            return
        aside, turn = self.turns.pop(), self.turns[-1]
        turn.entries |= aside.entries
        turn.looks += aside.looks
        self._turn_of |= dict.fromkeys(aside.entries, turn)

    def _add_thought(self, thought: Thought) -> None:
        self._show(thought)
        self.repeats.add(thought)
        self.is_reachable = self.is_reachable or not thought.copied_at
        self.is_reported = self.is_reported or bool(thought.copied_at)
        # Release 0.2 stored the calls of another server's thinking tool as actions.
        if thought.by.call_id and (call := self._latest.get(thought.by.call_id)) and thought.copied_at:
            self.forget(call.action.seq)
        if isinstance(thought, Step):
            self.turns[-1].plans[thought.by.agent].add(thought)
        if self.is_reported:
            self._questions.pop(thought.by.agent, None)
            if isinstance(thought, Step) and (thought.recommended_tools or thought.current_step):
                self.tools_run[thought.seq] = set()
            # With hooks, some event would have started a turn before this.
            self.is_reported = bool(self.working or thought.by.agent or thought.copied_at)

    def _add_action(self, line: Action) -> None:
        agent, turn = line.by.agent, self.turns[-1]
        self._questions.pop(agent, None)
        # An end may be reported after the turn's, and starts nothing.
        call = self._continued_by(line)
        if call and line.is_open and line.by.call_id and (line.copied_at or call.action.copied_at):
            # Both a hook and the transcript have told of its start. Only the hook has looked at the files.
            if call.action.is_open and line.files and not line.copied_at:
                call.action = replace(call.action, files=line.files)
                self._set_state(call, call.action.state, line.seq)
            return
        if line.is_open:
            self._start_work(line.by)
        if call:
            call.action = joined(call.action, line)
            self._set_state(call, call.action.state, line.seq)
        elif line.tool_name:
            recommended, carries_out = turn.plans[agent].check(line)
            call = _Call(
                replace(line, recommended=recommended),
                turn,
                carries_out,
                turn.failures.get(sameness(line), 0),
                not line.category,
            )
            self._latest[line.by.call_id] = call
            self._set_state(call, line.state, line.seq)
        if call and call.action.state in ("ok", "failed"):
            for step, tool in call.carries_out:
                if step in self.entries:
                    self.tools_run.setdefault(step, set()).add(tool)

    def _continued_by(self, line: Action) -> _Call | None:
        """The call that a line is about, unless the line begins one."""
        if line.by.call_id is None:
            alike = [call for call in self._open_of(line.by.agent) if call.action.tool_name == line.tool_name]
            if line.state == "asking":
                return max(alike, key=lambda call: fit_of_request(call.action, line), default=None)
            best = max(reversed(alike), key=lambda call: likeness(call.action, line), default=None)
            return None if line.state == "running" else best
        call = self._latest.get(line.by.call_id)
        if call and _has_its_id_again(call.action, line):
            return None
        if call is None or line.copied_at or call.action.copied_at or not line.tool_name:
            return call
        if call.action.answered_by == "monitor" and not line.is_open:
            return call  # The client tells of a denial from the monitor once more.
        # Where ids are made from the input, a call that has ended may have the same one.
        states = ("asking",) if line.state == "running" else ("running", "asking", "unknown")
        same = (call for call in (*reversed(self._open.values()), call) if call.action.by.call_id == line.by.call_id)
        return next((call for call in same if call.action.state in states), None)

    def _set_state(self, call: _Call, state: ActionState, line_seq: int) -> None:
        action = replace(call.action, state=state)
        action = upgraded(action) if call.is_legacy else action
        failures = call.failures_before + 1 if action.has_failed else 0
        action = call.action = replace(action, failures=failures)
        if count := failures or (0 if state == "ok" else call.failures_before):
            call.turn.failures[sameness(action)] = count
        elif call.turn.failures:
            call.turn.failures.pop(sameness(action), None)
        if action.is_open:
            self._open[action.seq] = call
        else:
            self._open.pop(action.seq, None)
        self.changed_by[action.seq] = line_seq
        self._show(self._with_checklist(call) if action.todos else action)

    def _with_checklist(self, call: _Call) -> Action:
        action = call.action
        owner = None if action.todos[0].id else action.by.agent
        before = self.todos.get(owner, ())
        if call.listed:
            after, words = call.listed
        else:
            after = updated(before, action.todos)
            words = what_changed(before, after)
        if action.state == "ok" and not call.listed:
            self.todos[owner], call.listed = after, (after, words)
        return replace(
            action,
            todos=after,
            subject=words,
            thought=f"{action.tool_name} {words}" if action.state == "ok" else action.thought,
        )

    def _add_mark(self, mark: TurnMark) -> None:
        agent = mark.by.agent
        if agent and mark.state == "resumed" and not mark.approved_by:
            known = self.sub_agents[agent]
            self.sub_agents[agent] = SubAgent(mark.task or known.task, mark.by.call_id or known.call_id)
        # Not so for a client that is closed hours after its last turn.
        is_repeated = mark.state == "asks" and self.ask is not None
        if (self.working or mark.state in ("resumed", "asks")) and not is_repeated:
            self.seen_at = mark.created_at
        match mark.state:
            case "asks":
                self._start_work(mark.by)
                self._ask(mark)
            case "resumed" if mark.approved_by:
                self._approve(mark)
            case "resumed" if mark.was_aside:
                self._join_last_turn()
            case "resumed":
                self._start_work(mark.by)
                self._stop_asking(agent, mark.seq)
            case "moved" if not agent:
                self._stop_all(mark)
                self._leave(mark.by.conversation)
            case "ended" | "moved":
                self._end_work(agent, mark)
                if not agent:
                    self._end_turn(mark)
            case "interrupted":
                self._stop_all(mark)
            case "closed":
                was_working = None in self.working
                self._stop_all(mark)
                self._leave(mark.by.conversation)
                self.cut_short = self.cut_short or (was_working and self.is_closed)
            case _:
                assert_never(mark.state)

    def _ask(self, mark: TurnMark) -> None:
        running = [call for call in self._open_of(mark.by.agent) if mark.by.call_id in (None, call.action.by.call_id)]
        # Some clients say it twice, and the second time not for whom.
        if self.ask and not self.ask.does_not_wait and not mark.by.call_id:
            return
        if running and mark.question != A_QUESTION:
            self._set_state(running[-1], "asking", mark.seq)
        else:
            self._questions[mark.by.agent] = f"asks: {mark.question}" if mark.question else "asks for permission"

    def _approve(self, mark: TurnMark) -> None:
        self._questions.clear()
        for call in [call for call in self._open.values() if mark.by.call_id in (None, call.action.by.call_id)]:
            if _waits(call.action) or (mark.by.call_id and mark.approved_by != "client"):
                call.action = replace(call.action, answered_by=mark.approved_by)
                self._set_state(call, "running", mark.seq)

    def _stop_all(self, line: Prompt | TurnMark) -> None:
        """All that the line's conversation was doing."""
        self._give_up([call for call in self._open.values() if _is_same(call.action.by.conversation, line)], line.seq)
        self._questions.clear()
        self._workers = {worker for worker in self._workers if not _is_same(worker[0], line)}

    def _leave(self, conversation: str | None) -> None:
        if conversation:
            self.open_conversations.pop(conversation, None)
            self.open_conversations.pop(None, None)
        else:
            self.open_conversations = {}
        self.is_closed = not self.open_conversations

    def _end_work(self, agent: str | None, mark: TurnMark) -> None:
        # Codex may end its turn and leave a question open.
        own = (call for call in self._open_of(agent) if _is_same(call.action.by.conversation, mark))
        if not agent:
            own = (call for call in own if not _is_open_question(call.action))
        self._give_up(list(own), mark.seq)
        self._questions.pop(agent, None)
        its_own = (worker for worker in self._workers if worker[1] == agent)
        self._workers -= {worker for worker in its_own if _is_same(worker[0], mark)}
        if agent:
            self.turns[-1].plans.pop(agent, None)

    def _end_turn(self, mark: TurnMark) -> None:
        self.error = mark.error or self.error
        if mark.still_working is not None:
            for agent in self.working - {None, *mark.still_working}:
                self._end_work(agent, mark)
            self._workers |= {(mark.by.conversation, agent) for agent in mark.still_working}
            self.background_shells = mark.background_shells

    def _only_call_for_an_agent(self) -> str | None:
        """A guess at what started a sub-agent, for clients that never say."""
        taken = {known.call_id for known in self.sub_agents.values()}
        for_agents = (call.by.call_id for call in self.open_calls if call.category == "agent")
        free = [call_id for call_id in for_agents if call_id not in taken]
        return free[0] if len(free) == 1 else None

    def _start_work(self, by: Author) -> None:
        self._workers.add((by.conversation, by.agent))
        self.open_conversations[by.conversation] = by.process
        self.cut_short = self.is_closed = False
        self.error = self.error if by.agent else ""

    def _open_of(self, agent: str | None) -> list[_Call]:
        return [call for call in self._open.values() if call.action.by.agent == agent]

    def _stop_asking(self, agent: str | None, line_seq: int) -> None:
        """The agent has gone on, so the user has answered."""
        self._questions.pop(agent, None)
        self._give_up([call for call in self._open_of(agent) if _waits(call.action)], line_seq)

    def _give_up(self, calls: list[_Call], line_seq: int) -> None:
        for call in calls:
            self._set_state(call, "unknown", line_seq)


def _is_same(conversation: str | None, line: Prompt | TurnMark) -> bool:
    return conversation is None or line.by.conversation in (None, conversation)


def _has_its_id_again(earlier: Action, line: Action) -> bool:
    """Some models number their calls afresh in each answer."""
    if earlier.is_open or earlier.state == "unknown" or not (line.copied_at and earlier.copied_at and line.tool_name):
        return False
    return (earlier.tool_name, earlier.input) != (line.tool_name, line.input) and not earlier.todos


def _waits(action: Action) -> bool:
    return action.state == "asking" and not action.does_not_wait


def _is_open_question(action: Action) -> bool:
    return action.category == "question" and action.state == "asking"


def call_in_words(action: Action) -> str:
    if action.todos:
        return f"To-do {action.subject}"
    return f"{tool_label(action.tool_name)} {action.subject}".strip()


def _request(action: Action) -> str:
    if action.category == "plan":
        return f"asks you to approve a plan: {action.subject}".removesuffix(": ")
    if action.files:
        return f"asks to edit {action.subject}"
    wording = {SHELL: f"asks to run {action.subject}", QUESTION: f"asks: {action.subject}"}
    return wording.get(plain_name(action.tool_name), f"asks to use {call_in_words(action)}")
