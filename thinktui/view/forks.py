"""Finds the branches to set side by side."""

from typing import NamedTuple

from thinktui.core.model.entries import Step
from thinktui.view.lanes import Lanes


class Alternative(NamedTuple):
    """One way that the chain went on. Its name is None for the main line."""

    name: str | None
    lane: int
    steps: list[Step]


class Fork(NamedTuple):
    origin: Step | None
    """None if the branches do not all leave the same step."""
    alternatives: list[Alternative]


def fork_near(lanes: Lanes, step: Step) -> Fork | None:
    """The fork at this step, else the one that its branch came from, else the chain's nearest."""
    origin = step if step.seq in lanes.forks else lanes.branches[step.branch].origin
    if origin is None and lanes.forks:
        origin = lanes.step_at(min(lanes.forks, key=lambda seq: abs(seq - step.seq)))
    if origin:
        own = lanes.branches[origin.branch]
        found = [Alternative(branch.name, branch.lane, branch.steps[:]) for branch in lanes.forks[origin.seq]]
        rest = Alternative(own.name, own.lane, [later for later in own.steps if later.seq > origin.seq])
        # What follows several branches is usually the choice between them, so it comes last.
        found += [rest] if rest.steps else []
        if len(found) > 1:
            return Fork(origin, found)
    found = [Alternative(name, branch.lane, branch.steps[:]) for name, branch in lanes.branches.items()]
    return Fork(None, found) if len(found) > 1 else None
