"""How one session's tree is being looked at: what is folded, what is hidden, and where the cursor is."""

import math
from collections.abc import Callable
from itertools import islice, takewhile

from msgspec.structs import replace

from thinktui.core.model.digest import is_bare_command
from thinktui.core.model.entries import Action, AgentWords, Entry, Prompt, Reply, Step, Thought
from thinktui.core.model.repeats import Run
from thinktui.core.model.session import Session
from thinktui.view import past
from thinktui.view.lanes import Fork, Lanes
from thinktui.view.listing import Listing
from thinktui.view.past import Room
from thinktui.view.replay import Replay
from thinktui.view.rows import Folds, Key, Row, build_rows, entry_key, rows_so_far, with_crowded_calls_folded

_RECENT_ENTRIES = 8


class TreeView(Listing):
    """After a change to `session`, `folds` or `replay`, call `rebuild` or `show_newest`."""

    def __init__(
        self,
        file_id: str,
        session: Session,
        *,
        only_standing: bool = False,
        show_activity: bool = True,
        room: Room | None = None,
        unread_after: float = math.inf,
    ) -> None:
        super().__init__()
        self.file_id = file_id
        self.session = session
        self.folds = Folds(
            only_standing,
            show_activity,
            folds_lookups=True,
            folds_sub_agents=True,
            open_runs=set(),
            heads_open_chains=False,
        )
        self.room = room or Room()
        self.replay: Replay | None = None
        self.is_behind = False
        """Rows above the cursor may be waiting for the user's next move."""
        self.share_built = 1.0
        """While the view is at the end of a long session, the rows far above it are not built."""
        self.read_until = 0.0
        """When the user last read this session, if there was news on opening it."""
        self.chosen_at = 0
        """The session's next seq when the user last moved the cursor."""
        self._unread: set[int] = set()
        """The turns and chains that were past before they were read. They stay open."""
        self.show_newest(unread_after)

    def show_newest(self, unread_after: float = math.inf) -> None:
        """The past folds only here, so that nothing folds away under a reader."""
        if not self.replay:
            self._fold_the_past(unread_after)
        self.folds.crowded_out = set()
        end = None if self.replay else past.the_end(self.session, self.room)
        self.rows = self._fresh_rows(end)
        if end and not past.are_enough(self.rows, end, self.room):
            self.rows, end = self._fresh_rows(), None
        self.is_behind = end is not None
        self.share_built = len(end) / len(self.session.entries) if end else 1
        self.newest, self.is_chosen = self._newest_words(), False
        self.move_to(self.newest)

    def build_the_rest(self) -> None:
        if self.share_built < 1:
            newest = None if self.newest is None else self.rows[self.newest].key
            self.rebuild()
            self.newest = None if newest is None else self.index_of(newest)

    def go_to_waiting_call(self, held: str | None) -> None:
        """If one asks for permission, or is the call that a hold names."""
        for call in self.session.activity.open_calls:
            if call.state == "asking" or call.thought == held:
                self.select(entry_key(call.seq))
                return
        if self.newest is not None:
            self.move_to(self.newest)

    def make_room(self, lines: int, lines_of: Callable[[int], int]) -> None:
        """Fold the oldest of the calls after the newest words, until all that follows those fits in so many lines."""
        if self.newest is None:
            return
        start, selected = self.newest + 1, self.rows[self.cursor].key
        for kept in range(max(1, lines), 0, -1):
            after = range(start, len(self.rows))
            if len(after) <= lines and sum(map(lines_of, after)) <= lines:
                break
            self.folds.crowded_out.update(row.entry.seq for row in self.rows[start:-kept])
            self.rows[start:] = with_crowded_calls_folded(self.rows[start:], self.folds)
        if self.cursor >= start:
            self.select(selected)

    def _fold_the_past(self, unread_after: float) -> None:
        session, folds = self.session, self.folds
        turns, chains = past.past_turns(session), past.past_chains(session)
        self._unread |= past.with_unread_words(session, unread_after) & (turns | chains)
        staying_open = self._unread | past.with_room(session, self.room)
        folds.past_turns, folds.past_chains = turns - staying_open, chains - staying_open
        if recent := list(islice(reversed(session.entries.values()), _RECENT_ENTRIES)):
            folds.recent_from = session.time_of(recent[-1]), recent[-1].seq

    def _newest_words(self) -> int:
        """The row of what the agent last thought or said in the latest turn. Failing that, the last row."""
        places = {row.entry.seq: index for index, row in enumerate(self.rows) if not row.heading}
        entries = self.replay.entries[: self.replay.shown] if self.replay else self.session.entries.values()
        is_at_work = bool(self.session.activity.working)
        for entry in reversed(entries):
            if isinstance(entry, AgentWords) and entry.seq in places:
                return places[entry.seq]
            # A last /exit is not what the user has come to read.
            if isinstance(entry, Prompt) and (is_at_work or not is_bare_command(entry)):
                break
        return max(0, len(self.rows) - 1)

    def mark_news(self, read_until: float) -> None:
        """The line that says where the reading stopped is not drawn above the very first entry."""
        first = next(iter(self.session.entries.values()), None)
        if first and first.created_at.timestamp() <= read_until:
            self.read_until = read_until
        self.build_the_rest()

    def first_new_row(self) -> int | None:
        if not self.read_until or self.replay:
            return None
        if self.share_built < 1 and self.rows[0].entry.created_at.timestamp() > self.read_until:
            return None
        newest = ((row.actions[-1] if row.actions else row.entry) for row in self.rows)
        return next(
            (index for index, entry in enumerate(newest) if entry.created_at.timestamp() > self.read_until), None
        )

    def go_to_prompt(self, by: int) -> bool:
        """False if there is none that way."""
        self.rebuild()
        ahead = range(self.cursor + by, len(self.rows) if by > 0 else -1, by)
        index = next((index for index in ahead if isinstance(self.rows[index].entry, Prompt)), None)
        self.choose(self.cursor if index is None else index)
        return index is not None

    def take_in_arrivals(self) -> None:
        """Take in new rows without anything down to the cursor moving. What belongs above it waits for `rebuild`."""
        if not self.replay:
            self.newest = None
        if not self.rows or self._has_started_over():
            self.replay = None
            self.rebuild()
        elif not self.replay:
            kept, fresh = self.rows[: self.cursor + 1], self._fresh_rows()
            places, keys = {row.key: index for index, row in enumerate(fresh)}, {row.key for row in kept}
            last = next((places[row.key] for row in reversed(kept) if row.key in places), -1)
            self.rows = [
                _as_it_stood(fresh[places[old.key]], old, old is kept[-1]) if old.key in places else old for old in kept
            ]
            self.rows += (row for row in fresh[last + 1 :] if row.key not in keys)
            self.is_behind = True

    def rebuild(self, key: Key | None = None) -> None:
        """Show the rows as they now are. If the one that was selected is gone, take what stands for it."""
        above, self.rows, self.is_behind = self.rows[: self.cursor + 1], self._fresh_rows(), False
        self.newest, self.share_built = None, 1
        if above and self.select(key or above[-1].key):
            return
        places = {row.key: index for index, row in enumerate(self.rows)}
        index = next((places[row.key] for row in reversed(above) if row.key in places), -1)
        row = self.rows[index] if index >= 0 else None
        if row and (row.actions or row.folded_steps or row.folded_turn or (row.heading and row.heading.folded)):
            self.move_to(index)  # The lost row has been folded into this one.
        else:
            self.move_to(index + 1)

    def toggle_fold(self) -> None:
        """Fold or open the smallest thing that the selected row is part of."""
        if self.replay:
            return
        self.rebuild()
        if (row := self.selected) is None:
            return
        entry, folds, key = row.entry, self.folds, None
        turn = self.session.activity.turn_of(entry.seq)
        if isinstance(entry, Prompt):
            folds.turns[entry.seq] = not row.folded_turn
        elif row.heading and row.block:
            folds.blocks[row.block] = not row.heading.folded
            key = None if row.heading.agent else entry_key(entry.seq)
        elif (run := self._run_of(entry)) and folds.open_runs is not None:
            folds.open_runs ^= {run.first}
            key = entry_key(run.first)
        elif row.actions:
            folds.open_actions.update(action.seq for action in row.actions)
        elif entry.seq in folds.open_actions:
            sides = self.rows[self.cursor :: -1], self.rows[self.cursor :]
            opened = (takewhile(folds.open_actions.__contains__, (row.entry.seq for row in side)) for side in sides)
            folds.open_actions -= {seq for side in opened for seq in side}
        elif isinstance(entry, Step) and entry.branch:
            folds.branches[entry.chain] = folds.branches.get(entry.chain, set()) ^ {entry.branch}
            key = entry_key(self._lanes(entry.chain).branches[entry.branch].steps[0].seq)
        elif row.block:
            folds.blocks[row.block], key = True, ("block", row.block)
        elif turn and turn.prompt:
            folds.turns[turn.prompt.seq], key = True, entry_key(turn.prompt.seq)
        self.rebuild(key)

    def reveal(self, seq: int) -> bool:
        """Select an entry, opening whatever hides it. False if it is no longer kept."""
        if (entry := self.session.entries.get(seq)) is None:
            return False
        self.newest, self.is_chosen = None, True
        if self.replay and self.select(entry_key(seq)):
            return True
        self.replay, folds = None, self.folds
        subject = self.session.entries.get(entry.answers, entry) if isinstance(entry, Reply) else entry
        turn = self.session.activity.turn_of(subject.seq)
        if turn and turn.prompt and turn.prompt is not entry:
            folds.turns[turn.prompt.seq] = False
        whole = build_rows(self.file_id, self.session, Folds(past_turns=folds.past_turns, turns=folds.turns))
        index = next(index for index, row in enumerate(whole) if row.key == entry_key(seq))
        row = whole[index]
        folds.only_standing = folds.only_standing and not row.superseded_by
        folds.show_activity = folds.show_activity or isinstance(entry, Action)
        if (run := self._run_of(subject)) and folds.open_runs is not None:
            folds.open_runs.add(run.first)
        if row.block:
            # A sub-agent's block may lie within a chain's.
            outer = next((other.block for other in whole[index::-1] if not other.entry.by.agent), None)
            folds.blocks |= dict.fromkeys(filter(None, (row.block, outer)), False)
            before = (other.entry for other in whole[index::-1] if other.block == row.block)
            if step := next((other for other in before if isinstance(other, Step)), None):
                folds.branches.get(step.chain, set()).discard(step.branch)
        self.rebuild()
        if hiding := next((other.actions for other in self.rows if entry in other.actions), ()):
            folds.open_actions.update(action.seq for action in hiding)
            self.rebuild()
        return self.select(entry_key(seq))

    def linked(self) -> int | None:
        """What the selected row points to: the step it revises or answers, its revision, or its branch's fork."""
        row = self.selected
        if row is None or row.heading:
            return None
        step = row.entry
        if not isinstance(step, Step):
            return step.answers if isinstance(step, Reply) else None
        if step.revises or (row.superseded_by and not step.branch):
            return step.revises or (row.superseded_by.seq if row.superseded_by else None)
        own = (other for other in self.session.steps() if (other.chain, other.branch) == (step.chain, step.branch))
        return next(own, step).parent if step.branch else None

    def fork(self) -> Fork | None:
        """The branches around the selected row; None if its chain has none."""
        row = self.selected
        if row is None:
            return None
        chain = row.entry.chain if isinstance(row.entry, Step) else row.block
        if chain is None or chain not in self.session.tree.chains:
            return None
        lanes = self._lanes(chain)
        return lanes.fork_near(
            next((step for step in reversed(lanes.steps) if step.seq <= row.entry.seq), lanes.steps[0])
        )

    def start_replay(self) -> bool:
        """Of the selected row's block or, outside a block, of its turn."""
        if (row := self.selected) is None:
            return False
        rows, turn = (
            build_rows(self.file_id, self.session, Folds(False, self.folds.show_activity)),
            self.session.activity.turn_of(row.entry.seq),
        )
        seqs: set[int] = set()
        if row.block:
            seqs = {other.entry.seq for other in rows if other.block == row.block}
        elif turn and turn.is_work:
            seqs = turn.entries.keys() & {other.entry.seq for other in rows}
        if seqs:
            self.replay = Replay([entry for seq, entry in self.session.entries.items() if seq in seqs])
            self.show_newest()
        return bool(seqs)

    def _fresh_rows(self, end: list[Entry] | None = None) -> list[Row]:
        folds = self.folds
        folds.folds_calls_in_chains = self.room.is_outline
        if self.replay:
            unfolded = Folds(
                folds.only_standing, folds.show_activity, crowded_out=folds.crowded_out, heads_open_chains=False
            )
            return rows_so_far(self.file_id, self.session, unfolded, self.replay.entries[: self.replay.shown])
        return build_rows(self.file_id, self.session, folds, end)

    def _has_started_over(self) -> bool:
        """It was cleared or cut short, and the rows are of entries that it never had."""
        last = self.rows[-1].entry
        return last.seq >= self.session.next_seq or self.session.entries.get(last.seq, last).id != last.id

    def _run_of(self, entry: Entry) -> Run | None:
        runs = self.session.activity.repeats.runs if isinstance(entry, Thought) else ()
        return next((run for run in runs if run.first <= entry.seq <= run.last), None)

    def _lanes(self, chain: int) -> Lanes:
        return Lanes([step for step in self.session.steps() if step.chain == chain])


def _as_it_stood(new: Row, old: Row, is_last: bool) -> Row:
    """With the lines that it had, but for those that lead on below the cursor."""
    graph = old.graph._replace(below=new.graph.below, fork=new.graph.fork) if is_last else old.graph
    return replace(new, graph=graph)
