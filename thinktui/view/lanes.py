"""Lays a chain out in lanes, as in a git graph, so that depth costs two columns and never more than a few."""

from collections.abc import Sequence
from typing import NamedTuple

MAX_LANES = 5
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
}
_GLYPHS = {sides: glyph for glyph, sides in SIDES.items()}


class Stop(NamedTuple):
    """One row of a chain."""

    is_step: bool
    branch: str | None = None
    origin: int | None = None
    """For a branch's first step, the index of the row it forks from."""


class Graph(NamedTuple):
    """The lines beside one row. Each string has one character for each lane."""

    lane: int | None = None
    above: str = ""
    below: str = ""
    fork: str = ""
    """A line of its own under the row, where branches leave it."""


def lay_out(stops: Sequence[Stop]) -> list[Graph]:
    last = {stop.branch: index for index, stop in enumerate(stops) if stop.is_step}
    forks: dict[int, list[str | None]] = {}
    for stop in stops:
        if stop.origin is not None:
            forks.setdefault(stop.origin, []).append(stop.branch)
    lanes: dict[str | None, int] = {}
    drawn = ""
    graphs = []
    for index, stop in enumerate(stops):
        above = drawn
        if not stop.is_step:
            graphs.append(Graph(None, above, above))
            continue
        lane = lanes.get(stop.branch)
        if lane is None:
            lane = 0 if stop.branch is None else _free_lane(lanes)
            if lane < MAX_LANES:
                lanes[stop.branch] = lane
            drawn = _lines(lanes)
        if last[stop.branch] != index and index not in forks:
            graphs.append(Graph(lane, above, drawn))
            continue
        if last[stop.branch] == index:
            lanes.pop(stop.branch, None)
        opened = _open_lanes(lanes, forks.get(index, ()) if lane < MAX_LANES else ())
        drawn = _lines(lanes)
        if opened - {lane}:
            incoming = (set(lanes.values()) - opened) | {lane}
            below = "".join("│" if number in incoming else " " for number in range(max(incoming) + 1))
            graphs.append(Graph(lane, above, below, _fork(lane, opened, incoming, set(lanes.values()))))
        else:
            graphs.append(Graph(lane, above, drawn))
    return graphs


def _free_lane(lanes: dict[str | None, int]) -> int:
    """`MAX_LANES` when there is none: the branches that do not fit share that column, without lines."""
    return next((lane for lane in range(1, MAX_LANES) if lane not in lanes.values()), MAX_LANES)


def _open_lanes(lanes: dict[str | None, int], branches: Sequence[str | None]) -> set[int]:
    opened = set()
    for branch in branches:
        if (lane := _free_lane(lanes)) < MAX_LANES:
            lanes[branch] = lane
            opened.add(lane)
    return opened


def _lines(lanes: dict[str | None, int]) -> str:
    used = set(lanes.values())
    return "".join("│" if lane in used else " " for lane in range(max(used, default=-1) + 1))


def _fork(lane: int, opened: set[int], incoming: set[int], outgoing: set[int]) -> str:
    left, right = min(opened | {lane}), max(opened | {lane})
    cells = (
        "u" * (n in incoming) + "d" * (n in outgoing) + "l" * (left < n <= right) + "r" * (left <= n < right)
        for n in range(max(incoming | outgoing) + 1)
    )
    return "".join(_GLYPHS[sides] for sides in cells)
