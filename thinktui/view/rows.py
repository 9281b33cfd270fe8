"""Turns a session into the rows of its tree. The monitor, `thinktui show` and the exports all draw these."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from thinktui.core.model.entries import Entry, Reply, ReplyState, Step
from thinktui.core.model.repeats import Run
from thinktui.core.model.session import Session
from thinktui.core.model.tree import OPEN_FOR
from thinktui.view.lanes import Graph, Stop, lay_out

Key = tuple[str, int]


class ChainHeading(NamedTuple):
    steps: int
    open: bool
    folded: bool


class Row(Struct, frozen=True, gc=False):
    key: Key
    file_id: str
    entry: Entry
    """For a chain's heading, its first step; for a folded run, its last entry."""
    chain: int | None = None
    heading: ChainHeading | None = None
    graph: Graph = Graph()
    repeats: int = 0
    superseded_by: Step | None = None
    origin: Step | None = None
    """Where the branch forks from, on its first step."""
    state: ReplyState | None = None


def entry_key(seq: int) -> Key:
    return ("entry", seq)


def lone_row(file_id: str, entry: Entry) -> Row:
    """A row outside its tree, in the feed or among search results."""
    return Row((file_id, entry.seq), file_id, entry)


def finished_chains(session: Session) -> set[int]:
    """Those that are folded at first: all but the latest, and any that was still going on beside it."""
    latest = session.tree.latest
    return {
        chain.id
        for chain in session.tree.chains.values()
        if latest and chain is not latest and not (chain.open and chain.written_at >= _began(session, latest.id))
    }


def _began(session: Session, chain_id: int) -> datetime:
    return session.entries[session.tree.chains[chain_id].nodes[0].seq].created_at


def build_rows(
    file_id: str,
    session: Session,
    *,
    folded: Collection[int] = (),
    open_runs: Collection[int] | None = None,
    only_standing: bool = False,
    entries: Iterable[Entry] | None = None,
) -> list[Row]:
    """Runs of repeats are folded, but for those that start at one of `open_runs`. With None, all are open."""
    shown = list(session.entries.values() if entries is None else entries)
    successors = {entry.revises: entry for entry in shown if isinstance(entry, Step) and entry.revises}
    said: list[Entry] = [entry for entry in shown if not isinstance(entry, Reply)]
    closed = [] if open_runs is None else [run for run in session.repeats.runs if run.first not in open_runs]
    said, runs, stand_ins = _fold_runs(said, closed)
    if only_standing:
        said = [entry for entry in said if entry.seq not in successors]

    replies = _replies_by_place(shown, said, stand_ins)

    def reply_rows(seq: int, chain: int | None, lines: str) -> list[Row]:
        graph = Graph(None, lines, lines)
        return [
            Row(entry_key(reply.seq), file_id, reply, chain, graph=graph, state=session.state_of(reply))
            for reply in replies.get(seq, ())
        ]

    rows = reply_rows(0, None, "")
    for block in _blocks(said):
        first = block[0]
        chain = first.chain if isinstance(first, Step) else None
        if chain:
            steps = [entry for entry in block if isinstance(entry, Step)]
            count = len(session.tree.chains[chain].nodes) if entries is None else len(steps)
            heading = ChainHeading(count, steps[-1].next_thought_needed, chain in folded)
            rows.append(Row(("chain", chain), file_id, first, chain, heading=heading))
            if heading.folded:
                continue
        stops = _stops(block, session, stand_ins)
        for entry, stop, graph in zip(block, stops, lay_out(stops), strict=True):
            run = runs.get(entry.seq)
            row = Row(
                entry_key(run.first if run else entry.seq),
                file_id,
                entry,
                chain,
                graph=graph,
                repeats=run.count if run else 0,
                superseded_by=successors.get(entry.seq),
                origin=session.step(entry.parent) if isinstance(entry, Step) and stop.origin is not None else None,
            )
            if entry.seq in replies:
                # Replies sit right under their step, so its branches leave after the last of them.
                *others, last = reply_rows(entry.seq, chain, graph.below)
                rows += [_with_fork(row, ""), *others, _with_fork(last, graph.fork)]
            else:
                rows.append(row)
    return rows


def _with_fork(row: Row, fork: str) -> Row:
    return replace(row, graph=row.graph._replace(fork=fork))


def _replies_by_place(shown: list[Entry], said: list[Entry], stand_ins: dict[int, int]) -> dict[int, list[Reply]]:
    """By the seq of the entry that each goes under: the one it answers, else the one before that, else 0."""
    replies: dict[int, list[Reply]] = {}
    seqs = [entry.seq for entry in said]
    for reply in (entry for entry in shown if isinstance(entry, Reply)):
        place = bisect_right(seqs, stand_ins.get(reply.answers, reply.answers))
        replies.setdefault(seqs[place - 1] if place else 0, []).append(reply)
    return replies


def _fold_runs(said: list[Entry], runs: list[Run]) -> tuple[list[Entry], dict[int, Run], dict[int, int]]:
    """The entries left, each run by the seq of the entry that stands for it, and that seq for each one hidden."""
    folded: dict[int, Run] = {}
    stand_ins: dict[int, int] = {}
    seqs = [entry.seq for entry in said] if runs else []
    for run in runs:
        members = seqs[bisect_left(seqs, run.first) : bisect_right(seqs, run.last)]
        if len(members) > 1:
            folded[members[-1]] = run
            stand_ins |= dict.fromkeys(members[:-1], members[-1])
    return [entry for entry in said if entry.seq not in stand_ins], folded, stand_ins


def _blocks(said: list[Entry]) -> list[list[Entry]]:
    """Each chain with the notes made while it was open, and each other note alone, in the order they began."""
    blocks: list[list[Entry]] = []
    chains: dict[int, list[Entry]] = {}
    last_step: Step | None = None
    for entry in said:
        if isinstance(entry, Step):
            if entry.chain not in chains:
                blocks.append(chains.setdefault(entry.chain, []))
            chains[entry.chain].append(entry)
            last_step = entry
        elif last_step and last_step.next_thought_needed and entry.created_at - last_step.created_at < OPEN_FOR:
            chains[last_step.chain].append(entry)
        else:
            blocks.append([entry])
    return blocks


def _stops(block: list[Entry], session: Session, stand_ins: dict[int, int]) -> list[Stop]:
    places: dict[int, int] = {}
    begun: set[str | None] = {None}
    stops = []
    for index, entry in enumerate(block):
        if not isinstance(entry, Step):
            stops.append(Stop(is_step=False))
            continue
        origin, branch = None, entry.branch
        if branch not in begun:
            begun.add(branch)
            # The fork is drawn from the nearest ancestor that is on show.
            step: Step | None = entry
            while origin is None and step and step.parent and step.parent < step.seq:
                origin = places.get(stand_ins.get(step.parent, step.parent))
                step = session.step(step.parent)
        places[entry.seq] = index
        stops.append(Stop(True, branch, origin))
    return stops
