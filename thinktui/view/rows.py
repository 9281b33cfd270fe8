"""The rows of a session's tree. The monitor, `thinktui show` and the exports all draw these."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple, overload

from msgspec import Struct
from msgspec.structs import replace

from thinktui.core.model.entries import Action, Entry, Reply, ReplyState, Step, Thought
from thinktui.core.model.session import Session
from thinktui.view.lanes import Graph
from thinktui.view.outline import Folds, Outline, Slot, extent, index_of

Key = tuple[str, int]

_ACTIONS_LISTED = 200


class ChainHeading(NamedTuple):
    """Heads a chain, or all that a sub-agent did."""

    steps: int
    open: bool
    folded: bool
    agent: str | None = None


class FoldedActions(NamedTuple):
    total: int
    latest: tuple[Action, ...]


class Row(Struct, frozen=True, gc=False):
    """An entry, or a heading, with what its tree says about it."""

    key: Key
    file_id: str
    entry: Entry
    """For a heading or folded actions, the first; for a folded run of repeats, the last."""
    chain: int | None = None
    """The heading that it is under."""
    heading: ChainHeading | None = None
    graph: Graph = Graph()
    repeats: int = 0
    superseded_by: Step | None = None
    origin: Step | None = None
    """Where the branch forks from, on its first step."""
    state: ReplyState | None = None
    plan: tuple[tuple[str, bool | None], ...] = ()
    """Each recommended tool, and whether it was run. That is None without hooks."""
    actions: FoldedActions | None = None
    folded_steps: int = 0
    """The length of its branch, if that is folded."""
    in_sub_agent: bool = False
    leads_to_action: bool = False
    slot: Slot = Slot(0)
    is_held: bool = False
    """The action has begun, but waits for the user. Only the monitor knows."""


def entry_key(seq: int) -> Key:
    return ("entry", seq)


def lone_row(file_id: str, entry: Entry, session: Session | None = None) -> Row:
    """A row outside its tree, in the feed or among search results."""
    return Row((file_id, entry.seq), file_id, entry, plan=plan_of(entry, session))


def plan_of(entry: Entry, session: Session | None) -> tuple[tuple[str, bool | None], ...]:
    if not isinstance(entry, Step) or not (entry.recommended_tools or entry.current_step):
        return ()
    were_run = session.tools_run(entry) if session else None
    names = (tool["tool_name"] for tool in entry.recommendations)
    return tuple((name, None if were_run is None else name in were_run) for name in names)


def build_rows(file_id: str, session: Session, *, only_standing: bool = False) -> list[Row]:
    """Every row, with nothing folded."""
    return list(TreeRows(file_id, Outline(session, Folds(only_standing))))


class LazyRows(Sequence[Row]):
    """Rows that are made when they are asked for."""

    def row(self, index: int) -> Row:
        raise NotImplementedError

    def index_of(self, key: Key) -> int | None:
        raise NotImplementedError

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        indexes = range(len(self))
        return [*map(self.row, indexes[index])] if isinstance(index, slice) else self.row(indexes[index])


class TreeRows(LazyRows):
    """An outline's rows as they are shown, or with every block open, or those of one open block."""

    def __init__(self, file_id: str, outline: Outline, *, unfolded: bool = False, block: int | None = None) -> None:
        self.file_id, self.outline = file_id, outline
        self._slots = outline.unfolded if unfolded else outline.shown
        self._is_unfolded, self._block = unfolded, block

    def __len__(self) -> int:
        return len(self._indexes)

    def row(self, index: int) -> Row:
        index += self._indexes.start
        slot = self._slots[index]
        if not slot.seq:
            return self._heading(slot)
        following = self._slots[index + 1] if index + 1 < len(self._slots) else None
        return self._entry_row(slot, following)

    def index_of(self, key: Key) -> int | None:
        kind, number = key
        run = self.outline.closed_run(number)
        seq = run.last if run and run.first == number else number
        slot = Slot(number) if kind == "chain" else self.outline.slot_of.get(seq) if kind == "entry" else None
        index = index_of(self._slots, slot) if slot else None
        return index - self._indexes.start if index is not None and index in self._indexes else None

    def count_before(self, slot: Slot) -> int:
        return bisect_left(self._slots, slot, self._indexes.start, self._indexes.stop) - self._indexes.start

    def count_through(self, slot: Slot) -> int:
        return bisect_right(self._slots, slot, self._indexes.start, self._indexes.stop) - self._indexes.start

    @property
    def _indexes(self) -> range:
        indexes = range(len(self._slots))
        return indexes if self._block is None else indexes[extent(self._slots, self._block)]

    def _heading(self, slot: Slot) -> Row:
        timeline, block = self.outline.timeline, slot.block
        is_folded = not self._is_unfolded and self.outline.is_folded(block)
        if (agent := timeline.agent_of(block)) is None:
            steps = timeline.chains[block].steps
            first: Entry = steps[0]
            heading = ChainHeading(len(steps), steps[-1].next_thought_needed, is_folded)
        else:
            strand, is_working = timeline.strands[agent], agent in self.outline.session.turns.working
            first = timeline.entries[strand.places[0][1]]
            heading = ChainHeading(len(strand.steps), is_working, is_folded, agent)
        return Row(("chain", block), self.file_id, first, block, heading, slot=slot)

    def _entry_row(self, slot: Slot, following: Slot | None) -> Row:
        outline, timeline = self.outline, self.outline.timeline
        entry = timeline.entries[slot.seq]
        run = outline.closed_run(entry.seq) if isinstance(entry, Thought) else None
        branch = timeline.chains[entry.chain].branches[entry.branch] if isinstance(entry, Step) else None
        return Row(
            entry_key(run.first if run else entry.seq),
            self.file_id,
            entry,
            None if slot.is_alone else slot.block,
            graph=Graph() if slot.is_alone else self._graph(entry, slot, following),
            repeats=run.count if run else 0,
            superseded_by=timeline.successors.get(entry.seq),
            origin=branch.origin if branch and branch.steps[0] is entry else None,
            state=outline.session.state_of(entry) if isinstance(entry, Reply) else None,
            plan=plan_of(entry, outline.session),
            actions=self._folded_actions(entry) if isinstance(entry, Action) else None,
            folded_steps=len(branch.steps) if branch and outline.step_in_folded_branch(entry) else 0,
            in_sub_agent=not slot.is_alone and timeline.agent_of(slot.block) is not None,
            leads_to_action=following is not None and isinstance(timeline.entries.get(following.seq), Action),
            slot=slot,
        )

    def _graph(self, entry: Entry, slot: Slot, following: Slot | None) -> Graph:
        timeline = self.outline.timeline
        if isinstance(entry, Step):
            chain = entry.chain
        elif (agent := timeline.agent_of(slot.block)) is None:
            chain = slot.block
        elif step := next(filter(None, timeline.steps_around(timeline.strands[agent], (slot.place[0] + 1, 0))), None):
            chain = step.chain
        else:
            return Graph()
        return timeline.chains[chain].graph(
            slot.place[0],
            following.place[0] if following and (following.block, following.is_alone) == (slot.block, False) else None,
            is_step=isinstance(entry, Step),
            folded=self.outline.folds.branches.get(chain, ()),
        )

    def _folded_actions(self, action: Action) -> FoldedActions | None:
        indexes, timeline = self.outline.folded_with(action), self.outline.timeline
        places = timeline.strands[action.by.agent].places
        latest = (timeline.entries[places[index][1]] for index in indexes[-_ACTIONS_LISTED:])
        return FoldedActions(len(indexes), tuple(a for a in latest if isinstance(a, Action))) if indexes else None


class PausedRows(LazyRows):
    """A tree's rows, but those down to the cursor keep the order and the lines that they had."""

    def __init__(self, live: TreeRows, kept: list[Row], *, from_top: bool) -> None:
        self._live, self._kept = live, kept
        self.above = 0 if from_top else live.count_before(kept[0].slot)
        last = live.index_of(kept[-1].key)
        self._resumes_at = live.count_through(kept[-1].slot) if last is None else last + 1

    def __len__(self) -> int:
        return self.above + len(self._kept) + len(self._live) - self._resumes_at

    def row(self, index: int) -> Row:
        offset = index - self.above
        if not 0 <= offset < len(self._kept):
            return self._live.row(index if offset < 0 else self._resumes_at + offset - len(self._kept))
        old = self._kept[offset]
        if (found := self._live.index_of(old.key)) is None:
            return old
        new, graph = self._live.row(found), old.graph
        if old is self._kept[-1]:
            graph = graph._replace(below=new.graph.below, fork=new.graph.fork)
        return replace(new, graph=graph, slot=old.slot)

    def index_of(self, key: Key) -> int | None:
        for offset, row in enumerate(self._kept):
            if row.key == key:
                return self.above + offset
        index = self._live.index_of(key)
        if index is None or index < self.above:
            return index
        return index - self._resumes_at + self.above + len(self._kept) if index >= self._resumes_at else None
