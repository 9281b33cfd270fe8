"""Lays a chain out in lanes, as in a git graph, so that depth costs two columns and never more than a few.

A branch holds the lowest free lane from its fork to its last step.
"""

from collections.abc import Collection
from functools import cache
from itertools import compress, pairwise
from typing import Literal, NamedTuple

from thinktui.core.model.entries import Step

MAX_LANES = 5
"""The branches that find no lane share this column, without lines."""
# Each glyph by the sides of its cell that it touches: up, down, left, right.
SIDES = {
    " ": "",
    "│": "ud",
    "─": "lr",
    "├": "udr",
    "┤": "udl",
    "┬": "dlr",
    "┴": "ulr",
    "┼": "udlr",
    "╮": "dl",
    "╭": "dr",
    "╰": "ur",
    "╯": "ul",
    "╵": "u",
    "╷": "d",
}
_GLYPHS = {sides: glyph for glyph, sides in SIDES.items()}

Fate = Literal["holds the conclusion", "leads to the conclusion", "has its own conclusion", "not continued"]


class Graph(NamedTuple):
    """The lines beside one row. Each string has one character for each lane."""

    lane: int | None = None
    above: str = ""
    below: str = ""
    fork: str = ""
    """A line of its own under the row, where branches leave it."""
    width: int = 0
    """How many lanes the chain has at its widest."""
    digits: int = 2
    """The room that its step numbers need."""
    in_use: int = 0
    """How many lanes reach this row."""


class Branch:
    """The kept steps of one branch, or of the main line. `start` and `end` are the seqs that its line runs between."""

    def __init__(self, first: Step, origin: Step | None) -> None:
        self.name, self.steps, self.origin = first.branch, [first], origin
        self.start, self.end = (origin or first).seq, first.seq
        self.lane = 0


class Alternative(NamedTuple):
    """One way that the chain went on. Its name is None for the main line."""

    name: str | None
    lane: int
    steps: list[Step]
    fate: Fate | None


class Fork(NamedTuple):
    origin: Step | None
    """None if the branches do not all leave the same step."""
    alternatives: list[Alternative]


class Lanes:
    """One chain. The line of a folded branch ends at its first step."""

    def __init__(self, steps: list[Step], folded: Collection[str | None] = ()) -> None:
        self.steps = steps
        self.branches: dict[str | None, Branch] = {}
        self.forks: dict[int, list[Branch]] = {}
        """By the seq of the step that they leave."""
        self._reaching: dict[int, list[Branch]] = {}
        """By step, the branches whose lines come down to it from above. It is left empty for a single line."""
        if any(step.branch_id for step in steps):
            self._lay_out(folded)
        else:
            line = self.branches[None] = Branch(steps[0], None)
            line.steps, line.end = steps, steps[-1].seq
        self._width = max(branch.lane for branch in self.branches.values()) + 1
        self._plain_graphs: dict[tuple[bool, ...], Graph] = {}
        self._digits = max(2, len(str(steps[-1].thought_number)))
        self.conclusion = None if steps[-1].next_thought_needed else steps[-1]
        self.fates = self._fates()
        """By the first step of each way on from a fork. It is empty until the chain has concluded."""

    def _lay_out(self, folded: Collection[str | None]) -> None:
        steps = self.steps
        earlier: dict[int | None, Step] = {}
        for step in steps:
            if branch := self.branches.get(step.branch):
                branch.steps.append(step)
                branch.end = step.seq
            else:
                origin = earlier.get(step.parent) if step.branch else None
                branch = self.branches[step.branch] = Branch(step, origin)
                if origin:
                    self.forks.setdefault(origin.seq, []).append(branch)
            earlier[step.seq] = step
        index_of = {step.seq: index for index, step in enumerate(steps)}
        busy_until: dict[int, int] = {}
        for branch in sorted(self.branches.values(), key=lambda branch: branch.start):
            if branch.name:
                free = (lane for lane in range(1, MAX_LANES) if busy_until.get(lane, 0) <= branch.start)
                branch.lane = next(free, MAX_LANES)
                busy_until[branch.lane] = branch.end
            if branch.name in folded:
                branch.end = branch.steps[0].seq
            if branch.lane < MAX_LANES:
                for step in steps[index_of[branch.start] + 1 : index_of[branch.end] + 1]:
                    self._reaching.setdefault(step.seq, []).append(branch)

    def graph(self, step: Step | None, following: Step | None, *, is_step: bool) -> Graph:
        """For a row at or under `step`. `following` is the same for the next row, and None at the end."""
        if step is None:
            return Graph(width=self._width, digits=self._digits)
        if len(self.branches) > 1:
            return self._graph(step, following, is_step)
        # Along one line, all but the rows at its ends look alike.
        place = step is self.steps[0], step is self.steps[-1], following is None, is_step
        if place not in self._plain_graphs:
            self._plain_graphs[place] = self._graph(step, following, is_step)
        return self._plain_graphs[place]

    def _graph(self, step: Step, following: Step | None, is_step: bool) -> Graph:
        own, reaching = self.branches[step.branch], self._reaching.get(step.seq, [])
        if not self._reaching and step is not self.steps[0] and own.name is None:
            reaching = [own]
        below = frozenset(branch.lane for branch in (*reaching, own) if branch.end > step.seq)
        if step.seq in self.forks:
            below |= {own.lane}
        above = frozenset(branch.lane for branch in reaching) if is_step else below
        fork = ""
        if self.forks and following and following is not step:
            fork = self._fork(step, following, below)
        lanes_in_use = 1 + max(branch.lane for branch in (own, *reaching))
        return Graph(
            own.lane if is_step else None,
            _lines(above),
            _lines(below) if following else "",
            fork,
            self._width,
            self._digits,
            lanes_in_use,
        )

    def fork_near(self, step: Step) -> Fork | None:
        """The fork at this step, else the one that its branch came from, else the chain's nearest."""
        origin = step if step.seq in self.forks else self.branches[step.branch].origin
        if origin is None and self.forks:
            origin = self.forks[min(self.forks, key=lambda seq: abs(seq - step.seq))][0].origin
        if origin:
            ways = [branch.steps for branch in self.forks[origin.seq]]
            # What follows several branches is usually the choice between them, so it comes last.
            if rest := [later for later in self.branches[origin.branch].steps if later.seq > origin.seq]:
                ways.append(rest)
            if len(ways) > 1:
                return Fork(origin, list(map(self._alternative, ways)))
        found = [self._alternative(branch.steps) for branch in self.branches.values()]
        return Fork(None, found) if len(found) > 1 else None

    def _alternative(self, steps: list[Step]) -> Alternative:
        branch = self.branches[steps[0].branch]
        return Alternative(branch.name, branch.lane, steps, self.fates.get(steps[0].seq))

    def _fates(self) -> dict[int, Fate]:
        if self.conclusion is None or len(self.branches) < 2:
            return {}
        way: set[int | None] = {self.conclusion.seq}
        for step in reversed(self.steps):
            if step.seq in way:
                way.add(step.parent)
        openings = [branch.steps[0] for branch in self.branches.values() if branch.name]
        for branch in self.branches.values():
            openings += (step for before, step in pairwise(branch.steps) if before.seq in self.forks)
        return {step.seq: self._fate(step, is_on_the_way=step.seq in way) for step in openings}

    def _fate(self, opening: Step, *, is_on_the_way: bool) -> Fate:
        last = self.branches[opening.branch].steps[-1]
        if last is self.conclusion:
            return "holds the conclusion"
        if is_on_the_way:
            return "leads to the conclusion"
        return "not continued" if last.next_thought_needed else "has its own conclusion"

    def _fork(self, step: Step, following: Step, incoming: frozenset[int]) -> str:
        """Branches leave just before the next step, so that what followed a step stays right under it."""
        outgoing = self._reaching.get(following.seq, [])
        leaving = [(b.origin, b.lane) for b in outgoing if b.origin and b.origin.seq >= step.seq]
        origins = {self.branches[origin.branch].lane for origin, _ in leaving}
        ends = origins | {lane for _, lane in leaving}
        if len(ends) < 2:
            return ""
        up, down, left, right = incoming | origins, {branch.lane for branch in outgoing}, min(ends), max(ends)
        cells = (
            "".join(compress("udlr", (n in up, n in down, left < n <= right, left <= n < right)))
            for n in range(max(up | down) + 1)
        )
        return "".join(_GLYPHS[sides] for sides in cells)


@cache
def _lines(lanes: frozenset[int]) -> str:
    return "".join("│" if lane in lanes else " " for lane in range(MAX_LANES)).rstrip()
