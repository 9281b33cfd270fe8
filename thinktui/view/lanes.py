"""Lays a chain out in lanes, as in a git graph, so that depth costs two columns and never more than a few.

A branch holds the lowest free lane from its fork to its last step. Only that is stored, and the lines beside a row
are worked out when it is drawn, so a new step costs the same however long the chain is.
"""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Collection
from operator import attrgetter
from typing import NamedTuple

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
_ORDER = attrgetter("order")
_SEQ = attrgetter("seq")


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


class Branch:
    """The kept steps of one branch, or of the main line."""

    __slots__ = ("lane", "name", "origin", "steps")

    def __init__(self, first: Step, origin: Step | None) -> None:
        self.name, self.steps, self.origin = first.branch, [first], origin
        self.lane = MAX_LANES if self.name else 0

    @property
    def order(self) -> tuple[int, int]:
        """Where its line starts, and its first step."""
        return (self.origin or self.steps[0]).seq, self.steps[0].seq

    @property
    def end(self) -> int:
        return self.steps[-1].seq


class Lanes:
    """One chain. Steps come at its end, and go from its start."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.branches: dict[str | None, Branch] = {}
        self.forks: dict[int, list[Branch]] = {}
        """By the seq of the step that they leave."""
        self._beside: list[Branch] = []
        self._in_lane: dict[int, list[Branch]] = {}

    def add(self, step: Step) -> None:
        if branch := self.branches.get(step.branch):
            end = branch.end
            branch.steps.append(step)
            if 0 < branch.lane < MAX_LANES:
                self._share_out((end, 0), step.seq)
        else:
            parent = self.step_at(step.parent) if step.branch and step.parent else None
            branch = self.branches[step.branch] = Branch(step, parent if parent and parent.seq == step.parent else None)
            if branch.origin:
                self.forks.setdefault(branch.origin.seq, []).append(branch)
            self._enter(branch)
            self._share_out(branch.order, step.seq)
        self.steps.append(step)

    def drop_oldest(self) -> None:
        step = self.steps.pop(0)
        own = self.branches[step.branch]
        moved = [own, *self.forks.pop(step.seq, ())]
        until = max((branch.end for branch in moved if branch.name), default=0)
        for branch in moved:
            self._leave(branch)
            branch.origin = None
        del own.steps[0]
        for branch in moved:
            if branch.steps:
                self._enter(branch)
            else:
                del self.branches[branch.name]
        self._share_out((0, 0), until)

    def step_at(self, seq: int) -> Step | None:
        """The last step that is not later than this."""
        index = bisect_right(self.steps, seq, key=_SEQ)
        return self.steps[index - 1] if index else None

    def graph(self, seq: int, next_seq: int | None, *, is_step: bool, folded: Collection[str | None] = ()) -> Graph:
        """For a row at `seq`, above one at `next_seq`. The line of a folded branch ends at its first step."""
        step, width = self.step_at(seq), max(self._in_lane) + 1
        digits = max(2, len(str(self.steps[-1].thought_number)))
        if step is None:
            return Graph(width=width, digits=digits)
        own = self.branches[step.branch]
        reaching = self._reaching(step.seq, folded)
        below = {branch.lane for branch in (*reaching, own) if _end(branch, folded) > step.seq}
        below |= {own.lane} if step.seq in self.forks else set()
        above = {branch.lane for branch in reaching} if is_step else below
        following = self.step_at(next_seq) if next_seq else None
        fork = self._fork(step, following, below, folded) if following and following is not step else ""
        return Graph(
            own.lane if is_step else None, _lines(above), _lines(below if next_seq else ()), fork, width, digits
        )

    def _fork(self, step: Step, following: Step, incoming: set[int], folded: Collection[str | None]) -> str:
        """Branches leave just before the next step, so that what followed a step stays right under it."""
        outgoing = self._reaching(following.seq, folded)
        leaving = [(b.origin, b.lane) for b in outgoing if b.origin and b.origin.seq >= step.seq]
        origins = {self.branches[origin.branch].lane for origin, _ in leaving}
        ends = origins | {lane for _, lane in leaving}
        if len(ends) < 2:
            return ""
        up, down, left, right = incoming | origins, {branch.lane for branch in outgoing}, min(ends), max(ends)
        cells = (
            "u" * (n in up) + "d" * (n in down) + "l" * (left < n <= right) + "r" * (left <= n < right)
            for n in range(max(up | down) + 1)
        )
        return "".join(_GLYPHS[sides] for sides in cells)

    def _reaching(self, seq: int, folded: Collection[str | None]) -> list[Branch]:
        """The branches whose lines come down to this step from above."""
        before = (self._last_in(lane, (seq, 0)) for lane in self._in_lane if lane < MAX_LANES)
        return [branch for branch in before if branch and _end(branch, folded) >= seq]

    def _last_in(self, lane: int, before: tuple[int, int]) -> Branch | None:
        branches = self._in_lane.get(lane, [])
        index = bisect_left(branches, before, key=_ORDER)
        return branches[index - 1] if index else None

    def _share_out(self, since: tuple[int, int], until: int) -> None:
        """Give lanes afresh to the branches that start in this stretch, and to any that this disturbs."""
        for index in range(bisect_left(self._beside, since, key=_ORDER), len(self._beside)):
            branch = self._beside[index]
            if branch.order[0] > until:
                return
            if (lane := self._free_lane(branch)) != branch.lane:
                self._leave(branch)
                branch.lane = lane
                self._enter(branch)
                until = max(until, branch.end)

    def _free_lane(self, branch: Branch) -> int:
        for lane in range(1, MAX_LANES):
            last = self._last_in(lane, branch.order)
            if last is None or last.end <= branch.order[0]:
                return lane
        return MAX_LANES

    def _enter(self, branch: Branch) -> None:
        insort(self._in_lane.setdefault(branch.lane, []), branch, key=_ORDER)
        if branch.name:
            insort(self._beside, branch, key=_ORDER)

    def _leave(self, branch: Branch) -> None:
        for branches in (self._in_lane[branch.lane], self._beside) if branch.name else (self._in_lane[0],):
            del branches[bisect_left(branches, branch.order, key=_ORDER)]
        if not self._in_lane[branch.lane]:
            del self._in_lane[branch.lane]


def _end(branch: Branch, folded: Collection[str | None]) -> int:
    return branch.steps[0].seq if branch.name in folded else branch.end


def _lines(lanes: Collection[int]) -> str:
    return "".join("│" if lane in lanes else " " for lane in range(MAX_LANES)).rstrip()
