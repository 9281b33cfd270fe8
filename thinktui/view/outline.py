"""Which of a session's entries have a row, and in what order.

Each row has a slot that sorts it, and a slot depends only on the entry's neighbours. So when an entry comes, changes
or goes, a few slots are worked out again, and the length of the session does not matter.
"""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import assert_never

from msgspec import Struct
from msgspec.structs import replace

from thinktui.core.model.entries import (
    Action,
    Entry,
    Note,
    Prompt,
    ReasoningSummary,
    Refusal,
    Reply,
    Said,
    Step,
    Thought,
)
from thinktui.core.model.repeats import Run
from thinktui.core.model.session import Session
from thinktui.view.timeline import Place, Timeline

MIN_FOLDED_ACTIONS = 4
_FIRST = attrgetter("first")


class Slot(Struct, frozen=True, order=True, gc=False):
    """Where a row goes. A heading has the lowest slot of its block."""

    block: int
    is_alone: bool = False
    """It is in no block, and `block` only says where among them it goes."""
    place: Place = (0, 0)
    seq: int = 0


@dataclass
class Folds:
    """What is folded or hidden. At first nothing is."""

    only_standing: bool = False
    show_activity: bool = True
    going_on: set[int] | None = None
    """The main agent's other chains are folded. With None, none is."""
    blocks: dict[int, bool] = field(default_factory=dict)
    """Whether a block is folded, where the user has said."""
    branches: dict[int, set[str | None]] = field(default_factory=dict)
    """The folded branches of each chain."""
    open_runs: set[int] | None = None
    """Runs of repeats are folded, but for those that start at one of these. With None, all are open."""
    recent_from: int = 0
    """Actions from this seq on are never folded."""
    open_actions: set[int] = field(default_factory=set)


class Outline:
    def __init__(self, session: Session, folds: Folds, entries: Iterable[Entry] | None = None) -> None:
        self.session, self.folds = session, folds
        self.timeline = timeline = Timeline()
        self._runs = [replace(run) for run in session.repeats.runs]
        for entry in session.entries.values() if entries is None else entries:
            timeline.add(entry, self._place(entry))
        self._stops = {
            agent: [place for place in strand.places if not self._is_quiet(timeline.entries[place[1]])]
            for agent, strand in timeline.strands.items()
        }
        """By agent, the entries at which a run of quiet actions ends."""
        self.slot_of = {seq: slot for seq, entry in timeline.entries.items() if (slot := self._slot(entry))}
        blocks = {slot.block for slot in self.slot_of.values() if not slot.is_alone}
        folded = set(filter(self.is_folded, blocks))
        self.unfolded = sorted([*self.slot_of.values(), *map(Slot, blocks)])
        """The rows that there would be with every block open."""
        self.shown = [slot for slot in self.unfolded if slot.block not in folded or slot.is_alone or not slot.seq]

    def update(self, gone: Iterable[int], fresh: Iterable[Entry]) -> None:
        """Take in what has happened to the session. `fresh` has the new entries and the changed ones."""
        timeline, stale = self.timeline, set()
        for entry in filter(None, map(timeline.entries.get, gone)):
            stale |= {entry.seq, *timeline.moved_by_going(entry), *self._neighbours(entry)}
            if (run := self.closed_run(entry.seq)) and run.last == entry.seq:
                stale.update(timeline.seqs_between(run.first, run.last))
            self._set_stop(entry, False)
            self.folds.open_actions.discard(entry.seq)
            timeline.remove(entry.seq)
            if entry.by.agent not in timeline.strands:
                del self._stops[entry.by.agent]
        for entry in fresh:
            if entry.seq in timeline.entries:
                timeline.entries[entry.seq] = entry
            else:
                timeline.add(entry, self._place(entry))
                stale.update(timeline.moved_by_coming(entry))
            stale.add(entry.seq)
        self.reconsider(stale | self._take_in_runs())

    def reconsider(self, seqs: Iterable[int]) -> None:
        """Work out the slots of these entries again, after a change to them or to their folds."""
        entries, stale = self.timeline.entries, set(seqs)
        for entry in list(filter(None, map(entries.get, stale))):
            if self._set_stop(entry, not self._is_quiet(entry)):
                stale.update(self._neighbours(entry))
        stale.update([reply for seq in stale for reply in self.timeline.replies.get(seq, ())])
        slots = {seq: self._slot(entries[seq]) if seq in entries else None for seq in stale}
        moved = {seq: slot for seq, slot in slots.items() if slot != self.slot_of.get(seq)}
        for seq in moved.keys() & self.slot_of.keys():
            self._take_out(self.slot_of.pop(seq))
        for slot in filter(None, moved.values()):
            self._put_in(slot)

    def set_filters(self, *, only_standing: bool, show_activity: bool) -> None:
        folds, timeline = self.folds, self.timeline
        stale = list(timeline.successors) if only_standing != folds.only_standing else []
        if show_activity != folds.show_activity:
            stale += (seq for seq, entry in timeline.entries.items() if isinstance(entry, Action))
        folds.only_standing, folds.show_activity = only_standing, show_activity
        self.reconsider(stale)

    def is_folded(self, block: int) -> bool:
        going_on = self.folds.going_on
        is_finished = going_on is not None and block not in going_on and self.timeline.agent_of(block) is None
        return self.folds.blocks.get(block, is_finished)

    def refold(self, block: int) -> None:
        """Fold or open a block, after a change to its folds."""
        slots = self.unfolded[extent(self.unfolded, block)]
        self.shown[extent(self.shown, block)] = slots[:1] if self.is_folded(block) else slots

    def run_of(self, seq: int) -> Run | None:
        index = bisect_right(self._runs, seq, key=_FIRST)
        return self._runs[index - 1] if index and seq <= self._runs[index - 1].last else None

    def closed_run(self, seq: int) -> Run | None:
        """The folded run of repeats that spans this seq. Its last thought stands for the others."""
        run = self.run_of(seq) if self._runs and self.folds.open_runs is not None else None
        is_open = run is None or run.first in (self.folds.open_runs or ()) or run.last not in self.timeline.entries
        return None if is_open else run

    def folded_with(self, action: Action) -> range:
        """The actions that one row stands for, as indexes into their strand. Empty if this one is not folded."""
        if not self._is_quiet(action):
            return range(0)
        places, stops = self.timeline.strands[action.by.agent].places, self._stops.get(action.by.agent, [])
        index = bisect_left(stops, self.timeline.places[action.seq])
        start = bisect_right(places, stops[index - 1]) if index else 0
        end = bisect_left(places, stops[index]) if index < len(stops) else len(places)
        return range(start, end if end - start >= MIN_FOLDED_ACTIONS else start)

    def step_in_folded_branch(self, entry: Entry) -> Step | None:
        """The step of a folded branch that this entry is, or that it followed."""
        if not self.folds.branches:
            return None
        step: Step | None
        match entry:
            case Step():
                step = entry
            case Action() | Said() | ReasoningSummary():
                step, _ = self.timeline.steps_around(
                    self.timeline.strands[entry.by.agent], self.timeline.places[entry.seq]
                )
                step = step if self.timeline.block_of(entry) else None
            case Note() | Refusal() | Reply() | Prompt():
                step = None
            case _:
                assert_never(entry)
        return step if step and step.branch in self.folds.branches.get(step.chain, ()) else None

    def _slot(self, entry: Entry) -> Slot | None:
        if isinstance(entry, Reply):
            return self._slot_of_reply(entry)
        return None if self._is_hidden(entry) else self._slot_at(entry, entry.seq)

    def _slot_at(self, entry: Entry, seq: int) -> Slot:
        block, place = self.timeline.block_of(entry), self.timeline.places[entry.seq]
        return Slot(block or place[0], block is None, place, seq)

    def _slot_of_reply(self, reply: Reply) -> Slot | None:
        """Right under what it answers, or at the top if that is no longer kept."""
        answered = self.timeline.entries.get(reply.answers)
        if answered is None or isinstance(answered, Reply):
            return Slot(0, True, seq=reply.seq)
        if isinstance(answered, Thought) and (run := self.closed_run(answered.seq)):
            answered = self.timeline.entries[run.last]
        return self._slot_at(answered, reply.seq)

    def _is_hidden(self, entry: Entry) -> bool:
        timeline = self.timeline
        if (step := self.step_in_folded_branch(entry)) and entry is not timeline.chains[step.chain].branches[
            step.branch
        ].steps[0]:
            return True
        match entry:
            case Step() | Note() | Refusal():
                run = self.closed_run(entry.seq)
                is_superseded = self.folds.only_standing and entry.seq in timeline.successors
                return is_superseded or (run is not None and run.last != entry.seq)
            case Action():
                if not self.folds.show_activity:
                    return True
                folded = self.folded_with(entry)
                return bool(folded) and timeline.strands[entry.by.agent].places[folded[0]][1] != entry.seq
            case Reply() | Prompt() | Said() | ReasoningSummary():
                return False
            case _:
                assert_never(entry)

    def _is_quiet(self, entry: Entry) -> bool:
        """An action that says nothing new: it went well, or failed as it had before."""
        return (
            isinstance(entry, Action)
            and entry.seq < self.folds.recent_from
            and (entry.state in ("ok", "unknown") or entry.failures > 1)
            and entry.seq not in self.folds.open_actions
            and entry.seq not in self.timeline.replies
        )

    def _place(self, entry: Entry) -> Place:
        return self.session.activity.place_of(entry)[0], entry.seq

    def _neighbours(self, entry: Entry) -> list[int]:
        """Those near enough for it to decide whether they are folded."""
        strand = self.timeline.strands.get(entry.by.agent)
        return strand.near(self.timeline.places[entry.seq], MIN_FOLDED_ACTIONS) if strand else []

    def _set_stop(self, entry: Entry, is_stop: bool) -> bool:
        """True if that was a change."""
        stops, place = self._stops.setdefault(entry.by.agent, []), self.timeline.places[entry.seq]
        index = bisect_left(stops, place)
        was_stop = stops[index : index + 1] == [place]
        if isinstance(entry, Reply) or was_stop == is_stop:
            return False
        stops[index : index + was_stop] = [place] * is_stop
        return True

    def _take_in_runs(self) -> set[int]:
        """The entries that a new, longer or forgotten run of repeats concerns."""
        runs, spans = self.session.repeats.runs, []
        known = self._runs[-1] if self._runs else Run(0, 0)
        newer: list[Run] = []
        for run in reversed(runs):
            if run.last <= known.last:
                break
            newer.insert(0, replace(run))
            spans.append((known.last if run.first == known.first else run.first, run))
        if newer and newer[0].first == known.first:
            self._runs.pop()
        self._runs += newer
        while len(self._runs) > len(runs):
            forgotten = self._runs.pop(0)
            spans.append((forgotten.first, forgotten))
        stale = {seq for since, run in spans for seq in self.timeline.seqs_between(since, run.last)}
        return stale | {seq for _, run in spans for seq in self.timeline.replies if run.first <= seq <= run.last}

    def _put_in(self, slot: Slot) -> None:
        self.slot_of[slot.seq] = slot
        if not slot.is_alone and index_of(self.unfolded, Slot(slot.block)) is None:
            insort(self.unfolded, Slot(slot.block))
            insort(self.shown, Slot(slot.block))
        insort(self.unfolded, slot)
        if slot.is_alone or not self.is_folded(slot.block):
            insort(self.shown, slot)

    def _take_out(self, slot: Slot) -> None:
        rows = extent(self.unfolded, slot.block)
        was_last = not slot.is_alone and rows.stop - rows.start == 2
        for slots in (self.unfolded, self.shown):
            for leaving in (slot, Slot(slot.block)) if was_last else (slot,):
                if (index := index_of(slots, leaving)) is not None:
                    del slots[index]


def extent(slots: list[Slot], block: int) -> slice:
    """Where a block is, with its heading."""
    return slice(bisect_left(slots, Slot(block)), bisect_left(slots, Slot(block, True)))


def index_of(slots: list[Slot], slot: Slot) -> int | None:
    index = bisect_left(slots, slot)
    return index if index < len(slots) and slots[index] == slot else None
