"""The rows of a session's tree, as a pure function of the session and its folds.

The monitor, `thinktui show` and the exports all draw these. A block is a heading with rows under it: one of the main
agent's chains, or all that a sub-agent did. Any other entry of the main agent is in a chain's block if the chain went
on around it, or if it came while the chain was open and before any new prompt. Otherwise it stands alone.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from thinktui.core.model.entries import (
    Action,
    AgentWords,
    Entry,
    Prompt,
    ReasoningSummary,
    Reply,
    ReplyState,
    Said,
    Step,
    Thought,
)
from thinktui.core.model.handles import handle_of, machine_of
from thinktui.core.model.identity import project_of
from thinktui.core.model.outcome import Outcome, outcome_of
from thinktui.core.model.repeats import Run
from thinktui.core.model.session import Session
from thinktui.core.model.tree import OPEN_FOR
from thinktui.core.model.turns import Turn
from thinktui.view.lanes import Fate, Graph, Lanes

Key = tuple[str, int]

_MIN_FOLDED_ACTIONS = 4
LOOKUPS = ("read", "search", "web")


@dataclass
class Folds:
    """What is folded or hidden. At first nothing is."""

    only_standing: bool = False
    show_activity: bool = True
    past_chains: set[int] = field(default_factory=set)
    past_turns: set[int] = field(default_factory=set)
    turns: dict[int, bool] = field(default_factory=dict)
    """By its prompt, whether a turn is folded, where the user has said. Otherwise it is if it is a past turn."""
    folds_lookups: bool = False
    folds_sub_agents: bool = False
    """Those that have ended, where the call that started them stands for them."""
    blocks: dict[int, bool] = field(default_factory=dict)
    """Whether a block is folded, where the user has said. Otherwise it is if it is a past chain."""
    branches: dict[int, set[str | None]] = field(default_factory=dict)
    """The folded branches of each chain."""
    open_runs: set[int] | None = None
    """Runs of repeats are folded, but for those that start at one of these. With None, all are open."""
    recent_from: tuple[float, int] = (0, 0)
    """The time and seq from which on actions are never folded."""
    open_actions: set[int] = field(default_factory=set)
    crowded_out: set[int] = field(default_factory=set)
    """Actions of any kind that fold, because they would push the newest words off the screen."""
    folds_calls_in_chains: bool = False
    """For the outline, so that a chain's steps stand close together."""
    heads_open_chains: bool = True


class Heading(NamedTuple):
    """Heads a chain, or all that a sub-agent did."""

    steps: int
    open: bool
    folded: bool
    agent: str | None = None
    task: str = ""
    calls: int = 0
    branches: int = 0


class Row(Struct, frozen=True, gc=False):
    """An entry, or a heading, with what its tree says about it."""

    key: Key
    file_id: str
    entry: Entry
    """For a heading or folded actions, the first; for a folded run of repeats, the last."""
    block: int | None = None
    """The heading that it is under: a chain's id, or a sub-agent's first seq."""
    heading: Heading | None = None
    graph: Graph = Graph()
    repeats: int = 0
    superseded_by: Step | None = None
    revised: Step | None = None
    fate: Fate | None = None
    concludes: bool = False
    """It is the last of several steps, and asks for no more."""
    origin: Step | None = None
    """Where the branch forks from, on its first step."""
    state: ReplyState | None = None
    plan: tuple[tuple[str, bool | None], ...] = ()
    """Each recommended tool, and whether it was run. That is None without hooks."""
    actions: tuple[Action, ...] = ()
    """Those that are folded into it."""
    folded_steps: int = 0
    """The length of its branch, if that is folded."""
    in_sub_agent: bool = False
    is_under_call: bool = False
    folded_turn: Outcome | None = None
    """On a prompt that stands for its whole turn."""
    ending: Entry | None = None
    """How a folded turn or chain ended: its answer or conclusion, or else its last words."""
    ends_turn: Outcome | None = None
    """On the last row of a turn that is over."""
    is_held: bool = False
    """The action has begun, but waits for the user. Only the monitor knows."""

    @property
    def place(self) -> str:
        """Its project, after its machine if that is another."""
        return handle_of(machine_of(self.file_id), project_of(self.entry))

    @property
    def opens(self) -> bool:
        """It stands for other rows."""
        return any((self.heading, self.repeats, self.actions, self.folded_steps, self.folded_turn))

    @property
    def is_call(self) -> bool:
        """Or a run of calls."""
        return isinstance(self.entry, Action) and not self.heading


def entry_key(seq: int) -> Key:
    return ("entry", seq)


def lone_row(file_id: str, entry: Entry, session: Session | None = None) -> Row:
    """A row outside its tree, in the feed or among search results."""
    revised = session.step(entry.revises) if session and isinstance(entry, Step) else None
    state = session.state_of(entry) if session and isinstance(entry, Reply) else None
    return Row((file_id, entry.seq), file_id, entry, plan=plan_of(entry, session), revised=revised, state=state)


def plan_of(entry: Entry, session: Session | None) -> tuple[tuple[str, bool | None], ...]:
    if not isinstance(entry, Step) or not (entry.recommended_tools or entry.current_step):
        return ()
    were_run = session.tools_run(entry) if session else None
    names = (tool["tool_name"] for tool in entry.recommendations)
    return tuple((name, None if were_run is None else name in were_run) for name in names)


def build_rows(file_id: str, session: Session, folds: Folds | None = None, end: list[Entry] | None = None) -> list[Row]:
    """Of all the session's entries, or only of those at its `end`."""
    folds, activity = folds or Folds(), session.activity
    prompted = {turn.prompt.seq: turn for turn in activity.turns if turn.prompt}
    folded = {seq: turn for seq, turn in prompted.items() if folds.turns.get(seq, seq in folds.past_turns)}
    hidden = {seq for turn in folded.values() for seq in turn.entries} - folded.keys()
    entries = []
    for entry in end or session.entries.values():
        place = entry.answers if isinstance(entry, Reply) else entry.seq
        if place not in hidden:
            entries.append(entry)
    # A lane runs from its fork, however far up that is.
    steps = [step for step in session.steps() if step.seq not in hidden]
    rows = list(_Builder(file_id, session, folds, entries, steps).rows())
    last_rows = {
        activity.turn_of(row.entry.seq): index for index, row in enumerate(rows) if not isinstance(row.entry, Reply)
    }
    for seq, turn in prompted.items():
        if (index := last_rows.get(turn)) is not None and seq in folded:
            rows[index] = replace(rows[index], folded_turn=outcome_of([turn]), ending=_ending_of(turn))
        elif index is not None and _has_an_outcome(turn) and activity.is_over(turn):
            rows[index] = replace(rows[index], ends_turn=outcome_of([turn]))
    return with_crowded_calls_folded(rows, folds)


def _has_an_outcome(turn: Turn) -> bool:
    return bool(turn.calls) or turn.is_rewound or turn.is_cut


def rows_so_far(file_id: str, session: Session, folds: Folds, entries: list[Entry]) -> list[Row]:
    """As though nothing had come after these entries, for a replay."""
    steps = [entry for entry in entries if isinstance(entry, Step)]
    return with_crowded_calls_folded(list(_Builder(file_id, session, folds, entries, steps).rows()), folds)


def with_crowded_calls_folded(rows: list[Row], folds: Folds) -> list[Row]:
    if not (folds.crowded_out or folds.folds_calls_in_chains):
        return rows

    def is_to_fold(row: Row) -> bool:
        is_in_chain = folds.folds_calls_in_chains and row.graph.width > 0
        if not (is_in_chain or row.entry.seq in folds.crowded_out):
            return False
        return _may_give_way(row) and row.entry.seq not in folds.open_actions

    folded: list[Row] = []
    for (is_crowded, _), group in groupby(rows, lambda row: (is_to_fold(row), row.block)):
        run = list(group)
        if is_crowded and len(run) > 1:
            entries: list[Entry] = []
            for row in run:
                entries += row.actions or [row.entry]
            actions = tuple(entry for entry in entries if isinstance(entry, Action))
            run = [replace(run[-1], key=run[0].key, entry=run[0].entry, actions=actions)]
        folded += run
    return folded


def _may_give_way(row: Row) -> bool:
    """A call that has not ended stays in sight, and so does one that heads a sub-agent's rows."""
    call = row.entry
    if not (row.is_call and isinstance(call, Action)):
        return False
    return not call.is_open and call.category != "agent"


def _ending_of(turn: Turn) -> Entry | None:
    own = (entry for entry in reversed(turn.entries.values()) if not entry.by.agent)
    if turn.conclusion:
        return turn.conclusion
    return next((entry for entry in own if isinstance(entry, AgentWords)), None)


class _Member(NamedTuple):
    """An entry of a block, with its agent's latest step in that block."""

    entry: Entry
    step: Step | None


class _Builder:
    def __init__(self, file_id: str, session: Session, folds: Folds, entries: list[Entry], steps: list[Step]) -> None:
        self._file_id, self._session, self._folds = file_id, session, folds
        self._entries = {entry.seq: entry for entry in entries if not isinstance(entry, Reply)}
        self._chains: defaultdict[int, list[Step]] = defaultdict(list)
        self._successors: dict[int | None, Step] = {}
        for step in steps:
            self._chains[step.chain].append(step)
            self._successors[step.revises] = step
        self._lanes: dict[int, Lanes] = {}
        self._closed_runs = self._find_closed_runs()
        self._replies: defaultdict[int, list[Reply]] = defaultdict(list)
        """By the entry that they go under, or 0 if that is no longer kept."""
        for reply in (entry for entry in entries if isinstance(entry, Reply)):
            run = self._closed_runs.get(reply.answers)
            subject = reply.answers if reply.answers in self._entries else 0
            self._replies[run.last if run else subject].append(reply)
        self._all_blocks = self._blocks()
        calls = {entry.by.call_id: entry for entry in entries if isinstance(entry, Action) and entry.by.call_id}
        self._starters: dict[str | None, Action] = {}
        """By sub-agent, the call that its work goes under."""
        self._started: defaultdict[int, list[tuple[int, list[_Member]]]] = defaultdict(list)
        for block, members in self._all_blocks:
            about = session.activity.sub_agents.get(agent := members[0].entry.by.agent or "")
            if not (about and about.call_id and folds.show_activity):
                continue
            starter = calls.get(about.call_id)
            if block and starter and not starter.by.agent:
                self._starters[agent] = starter
                self._started[starter.seq].append((block, members))
        self._folded_actions = self._find_folded_actions()

    def rows(self) -> Iterator[Row]:
        listed: list[_Member] = [_Member(reply, None) for reply in self._replies[0]]
        for block, members in self._all_blocks:
            if members[0].entry.by.agent in self._starters:
                continue
            if block is None:
                listed += self._shown(members)
                continue
            yield from self._rows_of(None, listed)
            listed = []
            yield from self._block(block, members)
        yield from self._rows_of(None, listed)

    def _block(self, block: int, members: list[_Member]) -> Iterator[Row]:
        heading = self._heading(block, members)
        is_folded = bool(heading.heading and heading.heading.folded)
        is_headed = is_folded or heading.entry.by.agent or self._folds.heads_open_chains
        # A block whose rows are all hidden has no heading either.
        if is_headed and next(self._shown(members), None):
            yield heading
        if not is_folded:
            yield from self._rows_of(heading, list(self._shown(members)))

    def _blocks(self) -> list[tuple[int | None, list[_Member]]]:
        """Each comes where its first entry does."""
        entries = list(self._entries.values())
        steps = (entry for entry in reversed(entries) if isinstance(entry, Step))
        coming = [step for step in steps if not step.by.agent]
        latest: dict[str | None, Step] = {}
        blocks: dict[object, tuple[int | None, list[_Member]]] = {}
        is_prompted = False
        for entry in entries:
            agent = entry.by.agent
            if isinstance(entry, Step):
                latest[agent] = entry
            step = latest.get(agent)
            if agent:
                block = blocks.setdefault(agent, (entry.seq, []))
            else:
                is_prompted = entry is not step and (is_prompted or isinstance(entry, Prompt))
                chain = coming.pop().chain if entry is step else _chain_around(entry, step, coming[-1:], is_prompted)
                block = blocks.setdefault(chain or entry_key(entry.seq), (chain, []))
                step = step if chain else None
            block[1].append(_Member(entry, step))
        return list(blocks.values())

    def _heading(self, block: int, members: list[_Member]) -> Row:
        first, activity = members[0].entry, self._session.activity
        if agent := first.by.agent:
            starter, about = self._starters.get(agent), activity.sub_agents.get(agent)
            is_past = bool(starter) and self._folds.folds_sub_agents and agent not in activity.working
            steps, calls = (
                sum(entry is step for entry, step in members),
                sum(isinstance(entry, Action) for entry, _ in members),
            )
            task = about.task if about else ""
            if starter and starter.subject:
                task = starter.subject
            heading = Heading(
                steps, agent in activity.working, self._folds.blocks.get(block, is_past), agent, task, calls
            )
            return Row(("block", block), self._file_id, first, block, heading, is_under_call=bool(starter))
        chain = self._chains[block]
        heading = Heading(
            len(chain),
            chain[-1].next_thought_needed,
            self._folds.blocks.get(block, block in self._folds.past_chains),
            branches=len({step.branch for step in chain} - {None}),
        )
        return Row(("block", block), self._file_id, chain[0], block, heading, ending=chain[-1])

    def _shown(self, members: list[_Member]) -> Iterator[_Member]:
        for member in members:
            if not self._is_hidden(*member):
                yield member
            for reply in self._replies.get(member.entry.seq, ()):
                yield _Member(reply, member.step)

    def _is_hidden(self, entry: Entry, step: Step | None) -> bool:
        if (
            step
            and self._is_in_folded_branch(step)
            and isinstance(entry, Step | Action | Said | ReasoningSummary)
            and entry is not self._lanes_of(step).branches[step.branch].steps[0]
        ):
            return True
        if isinstance(entry, Action):
            return not self._folds.show_activity or self._folded_actions.get(entry.seq, (entry,))[0] is not entry
        run = self._closed_runs.get(entry.seq)
        if self._folds.only_standing and entry.seq in self._successors:
            return True
        return run is not None and run.last != entry.seq

    def _rows_of(self, heading: Row | None, members: list[_Member]) -> Iterator[Row]:
        block, in_sub_agent = (heading.block, bool(heading.entry.by.agent)) if heading else (None, False)
        first_step = next((step for _, step in members if step), None)
        for index, (entry, step) in enumerate(members, 1):
            after = members[index] if index < len(members) else None
            graph = Graph()
            if heading and (lanes_step := step or first_step):
                following = after.step if after else None
                graph = self._lanes_of(lanes_step).graph(step, following, is_step=isinstance(entry, Step))
            run = self._closed_runs.get(entry.seq)
            first_seq, repeats = (run.first, run.count) if run else (entry.seq, 0)
            row = Row(
                entry_key(first_seq),
                self._file_id,
                entry,
                block,
                graph=graph,
                repeats=repeats,
                state=self._session.state_of(entry) if isinstance(entry, Reply) else None,
                actions=self._folded_actions.get(entry.seq, ()),
                in_sub_agent=in_sub_agent,
                is_under_call=bool(heading and heading.is_under_call),
            )
            yield self._with_links(row, entry) if isinstance(entry, Step) else row
            for started in self._started.get(entry.seq, ()):
                yield from self._block(*started)

    def _with_links(self, row: Row, step: Step) -> Row:
        lanes = self._lanes_of(step)
        branch = lanes.branches[step.branch]
        concludes = step is lanes.conclusion and len(lanes.steps) > 1
        origin = branch.origin if branch.steps[0] is step else None
        return replace(
            row,
            superseded_by=self._successors.get(step.seq),
            revised=self._session.step(step.revises) if step.revises else None,
            origin=origin,
            fate=lanes.fates.get(step.seq),
            concludes=concludes,
            plan=plan_of(step, self._session),
            folded_steps=len(branch.steps) if self._is_in_folded_branch(step) else 0,
        )

    def _lanes_of(self, step: Step) -> Lanes:
        if step.chain not in self._lanes:
            self._lanes[step.chain] = Lanes(self._chains[step.chain], self._folds.branches.get(step.chain, ()))
        return self._lanes[step.chain]

    def _is_in_folded_branch(self, step: Step) -> bool:
        return step.chain in self._folds.branches and step.branch in self._folds.branches[step.chain]

    def _find_closed_runs(self) -> dict[int, Run]:
        """By each thought in a folded run of repeats. The run's last thought stands for the others."""
        if (opened := self._folds.open_runs) is None:
            return {}
        closed = (run for run in self._session.activity.repeats.runs if run.first not in opened)
        runs_by_seq = {}
        for run in closed:
            if run.last not in self._entries:
                continue
            for seq in range(run.first, run.last + 1):
                if isinstance(self._entries.get(seq), Thought):
                    runs_by_seq[seq] = run
        return runs_by_seq

    def _find_folded_actions(self) -> dict[int, tuple[Action, ...]]:
        """By each action in a run of quiet ones, the run. Its first stands for the others."""
        by_agent: defaultdict[str | None, list[Entry]] = defaultdict(list)
        for entry in self._entries.values():
            by_agent[entry.by.agent].append(entry)
        folded = {}
        for entries in by_agent.values():
            # Where a run of quiet actions is long enough, it takes in the lookups among them.
            for kind_of_run, least in ((self._is_lookup, 2), (self._quietness, _MIN_FOLDED_ACTIONS)):
                for is_quiet, group in groupby(entries, kind_of_run):
                    if not is_quiet:
                        continue
                    run = tuple(entry for entry in group if isinstance(entry, Action))
                    if len(run) >= least:
                        folded.update(dict.fromkeys((action.seq for action in run), run))
        return folded

    def _is_lookup(self, entry: Entry) -> bool:
        is_done = isinstance(entry, Action) and entry.category in LOOKUPS and entry.state == "ok"
        return is_done and self._folds.folds_lookups and self._may_fold(entry)

    def _quietness(self, entry: Entry) -> str:
        """Actions that say nothing new fold with their like: those that went well, or failed as they had before."""
        if self._is_lookup(entry):
            return "went well"
        if not (isinstance(entry, Action) and self._may_fold(entry)):
            return ""
        if (self._session.time_of(entry), entry.seq) >= self._folds.recent_from:
            return ""
        is_notable = entry.tests or entry.commits or entry.discards_in
        is_plain = entry.category in ("shell", "other", *LOOKUPS) and not is_notable
        if entry.failures > 1:
            return "failed again"
        return "went well" if is_plain and entry.state in ("ok", "unknown") else ""

    def _may_fold(self, entry: Entry) -> bool:
        return not any(entry.seq in kept for kept in (self._folds.open_actions, self._replies, self._started))


def _chain_around(entry: Entry, before: Step | None, after: list[Step], is_prompted: bool) -> int | None:
    # With no step before it, the chain is around it only if the chain's first steps are no longer kept.
    if after and (before.chain == after[0].chain if before else after[0].chain <= entry.seq < after[0].seq):
        return after[0].chain
    is_open = before and before.next_thought_needed and entry.created_at - before.created_at < OPEN_FOR
    if before and is_open and not is_prompted:
        return before.chain
    return None
