"""A session's entries, indexed so that the block of each can be told without walking the session.

A block is a heading with rows under it: one of the main agent's chains, or all that a sub-agent did. Any other entry
of the main agent is in a chain's block if the chain went on around it, or if it came while the chain was open and
before any new prompt. Otherwise it stands alone.
"""

import sys
from bisect import bisect_left, bisect_right, insort

from thinktui.core.model.entries import Entry, Prompt, Reply, Step
from thinktui.core.model.tree import OPEN_FOR
from thinktui.view.lanes import Lanes

Place = tuple[int, int]
"""Sorts entries into the order in which they happened: the seq that an entry comes at, and its own."""

_END: Place = (sys.maxsize, 0)


class Strand:
    """One agent's entries. Every list is sorted."""

    def __init__(self) -> None:
        self.seqs: list[int] = []
        self.places: list[Place] = []
        self.steps: list[Place] = []
        self.prompts: list[Place] = []

    def between(self, start: Place, end: Place) -> list[int]:
        return [seq for _, seq in self.places[bisect_left(self.places, start) : bisect_left(self.places, end)]]

    def near(self, place: Place, reach: int) -> list[int]:
        index = bisect_left(self.places, place)
        return [seq for _, seq in self.places[max(0, index - reach) : index + reach + 1]]

    def lists_for(self, entry: Entry) -> list[list[Place]]:
        if isinstance(entry, Step):
            return [self.places, self.steps]
        return [self.places, self.prompts] if isinstance(entry, Prompt) else [self.places]


class Timeline:
    """It keeps its own hold on the entries, so it stays whole while the session moves on."""

    def __init__(self) -> None:
        self.entries: dict[int, Entry] = {}
        self.places: dict[int, Place] = {}
        self.strands: dict[str | None, Strand] = {}
        self.chains: dict[int, Lanes] = {}
        self.replies: dict[int, list[int]] = {}
        """By the seq that they answer."""
        self.successors: dict[int, Step] = {}
        """By the seq that they revise."""

    def add(self, entry: Entry, place: Place) -> None:
        self.entries[entry.seq], self.places[entry.seq] = entry, place
        if isinstance(entry, Reply):
            self.replies.setdefault(entry.answers, []).append(entry.seq)
            return
        strand = self.strands.get(entry.by.agent) or self.strands.setdefault(entry.by.agent, Strand())
        strand.seqs.append(entry.seq)
        for places in strand.lists_for(entry):
            insort(places, place)
        if isinstance(entry, Step):
            (self.chains.get(entry.chain) or self.chains.setdefault(entry.chain, Lanes())).add(entry)
            if entry.revises and entry.revises in self.entries:
                self.successors[entry.revises] = entry

    def remove(self, seq: int) -> None:
        entry, place = self.entries.pop(seq), self.places.pop(seq)
        self.successors.pop(seq, None)
        if isinstance(entry, Reply):
            self.replies[entry.answers].remove(seq)
            if not self.replies[entry.answers]:
                del self.replies[entry.answers]
            return
        strand = self.strands[entry.by.agent]
        del strand.seqs[bisect_left(strand.seqs, seq)]
        for places in strand.lists_for(entry):
            del places[bisect_left(places, place)]
        if not strand.seqs:
            del self.strands[entry.by.agent]
        if isinstance(entry, Step):
            self.chains[entry.chain].drop_oldest()
            if not self.chains[entry.chain].steps:
                del self.chains[entry.chain]

    def block_of(self, entry: Entry) -> int | None:
        """A chain's id, or the first seq of a sub-agent. Not for replies, which go with what they answer."""
        strand = self.strands[entry.by.agent]
        if entry.by.agent is not None:
            return strand.seqs[0]
        if isinstance(entry, Step):
            return entry.chain
        place = self.places[entry.seq]
        before, after = self.steps_around(strand, place)
        if after and after.chain <= place[0] and (before is None or before.chain == after.chain):
            return after.chain
        if before is None or not before.next_thought_needed or entry.created_at - before.created_at >= OPEN_FOR:
            return None
        return before.chain if _next(strand.prompts, self.places[before.seq]) > place else None

    def agent_of(self, block: int) -> str | None:
        """The sub-agent whose block this is; None for a chain of the main agent."""
        agent = self.entries[block].by.agent if block in self.entries else None
        return agent if agent in self.strands and self.strands[agent].seqs[0] == block else None

    def steps_around(self, strand: Strand, place: Place) -> tuple[Step | None, Step | None]:
        """The last step before this place, and the first after it."""
        before, after = bisect_left(strand.steps, place), bisect_right(strand.steps, place)
        return self._step(strand, before - 1), self._step(strand, after)

    def seqs_between(self, first: int, last: int) -> list[int]:
        lists = (strand.seqs for strand in self.strands.values())
        return [seq for seqs in lists for seq in seqs[bisect_left(seqs, first) : bisect_right(seqs, last)]]

    def with_what_followed(self, step: Step) -> list[int]:
        strand, place = self.strands[step.by.agent], self.places[step.seq]
        return strand.between(place, _next(strand.steps, place))

    def moved_by_coming(self, entry: Entry) -> list[int]:
        """The older entries that may be drawn differently now that this one has been added."""
        if isinstance(entry, Reply):
            return [entry.answers]
        if not isinstance(entry, Step):
            return []
        strand, place = self.strands[entry.by.agent], self.places[entry.seq]
        before, _ = self.steps_around(strand, place)
        start = self.places[before.seq] if before else (entry.chain, 0)
        within = strand.between(start, place) if before is None or before.chain == entry.chain else []
        return [*within, entry.revises or entry.seq]

    def moved_by_going(self, entry: Entry) -> list[int]:
        """The entries that may be drawn differently once this one is removed."""
        if isinstance(entry, Reply):
            return [entry.answers]
        strand, place = self.strands[entry.by.agent], self.places[entry.seq]
        if entry.by.agent is not None and entry.seq == strand.seqs[0]:
            return strand.seqs[:]
        before, after = self.steps_around(strand, place)
        end = self.places[after.seq] if after else _END
        if isinstance(entry, Step):
            chains = {entry.chain, after.chain if after else entry.seq + 1}
            start = min(place, (min(chains), 0)) if len(chains) > 1 else place
            heirs = self.chains[entry.chain].branches[entry.branch].steps[1:2]
            return [*strand.between(start, end), *(step.seq for step in heirs)]
        if isinstance(entry, Prompt) and before:
            return strand.between(place, min(end, _next(strand.prompts, place)))
        return []

    def _step(self, strand: Strand, index: int) -> Step | None:
        step = self.entries[strand.steps[index][1]] if 0 <= index < len(strand.steps) else None
        return step if isinstance(step, Step) else None


def _next(places: list[Place], place: Place) -> Place:
    index = bisect_right(places, place)
    return places[index] if index < len(places) else _END
