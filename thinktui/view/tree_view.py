"""How one session's tree is being looked at: what is folded, what is hidden, and where the cursor is."""

from itertools import islice, takewhile

from thinktui.core.model.entries import Action, Entry, Prompt, Reply, Step, Thought
from thinktui.core.model.session import Session
from thinktui.view.changes import Bookmark
from thinktui.view.forks import Fork, fork_near
from thinktui.view.listing import Listing
from thinktui.view.outline import Folds, Outline
from thinktui.view.replay import Replay
from thinktui.view.rows import Key, PausedRows, Row, TreeRows, entry_key

_RECENT_ENTRIES = 8
_ROWS_KEPT_STILL = 100


class TreeView(Listing):
    """After a change to `session`, `only_standing`, `show_activity` or `replay`, call `rebuild` or `show_newest`."""

    def __init__(
        self, file_id: str, session: Session, *, only_standing: bool = False, show_activity: bool = True
    ) -> None:
        super().__init__()
        self.file_id = file_id
        self.session = session
        self.only_standing = only_standing
        self.show_activity = show_activity
        self.replay: Replay | None = None
        self.is_behind = False
        """Rows above the cursor may be waiting for the user's next move."""
        self.folds = Folds(going_on=_chains_going_on(session), open_runs=set(), recent_from=_start_of_recent(session))
        self._build()
        self.show_newest()

    def show_newest(self) -> None:
        self._catch_up()
        if not self.replay:
            self._fold_the_past()
        self.rows, self.is_behind = self._live, False
        self.select_newest()

    def select_newest(self) -> None:
        timeline = self._outline.timeline
        newest = sorted(islice(reversed(timeline.entries), _RECENT_ENTRIES), key=timeline.places.__getitem__)
        if not any(self.select(entry_key(seq)) for seq in reversed(newest)):
            self.move_to(len(self.rows))

    def take_in_arrivals(self) -> None:
        """Take in new rows without anything down to the cursor moving. What belongs above it waits for `rebuild`."""
        if not self.rows or self._has_started_over():
            self.replay = None
            self.rebuild()
        elif not self.replay:
            first = max(0, self.cursor - _ROWS_KEPT_STILL)
            kept = list(self.rows[first : self.cursor + 1])
            self._catch_up()
            self.rows = rows = PausedRows(self._live, kept, from_top=not first)
            self.cursor, self.is_behind = rows.above + len(kept) - 1, True

    def rebuild(self) -> None:
        before = self.selected
        self._catch_up()
        self._return_to(before)

    def toggle_fold(self) -> None:
        """Fold or open the smallest thing that the selected row is part of."""
        if self.replay:
            return
        self.rebuild()
        if (row := self.selected) is None:
            return
        entry, folds, outline = row.entry, self.folds, self._outline
        run = outline.run_of(entry.seq) if isinstance(entry, Thought) else None
        if row.heading:
            self._fold_block(row.slot.block, not row.heading.folded)
        elif run:
            self._open_run(entry.seq, is_open=bool(row.repeats))
            self._return_to(row, entry_key(run.first))
        elif isinstance(entry, Action) and row.actions:
            self._open_actions(entry)
        elif entry.seq in folds.open_actions:
            self._close_actions(entry)
            self._return_to(row)
        elif isinstance(entry, Step) and entry.branch:
            first = self._fold_branch(entry, not row.folded_steps)
            self._return_to(row, entry_key(first.seq))
        elif row.chain:
            self._fold_block(row.chain, True)
            self.select(("chain", row.chain))

    def reveal(self, seq: int) -> bool:
        """Select an entry, opening whatever hides it. False if it is no longer kept."""
        if (entry := self.session.entries.get(seq)) is None:
            return False
        if self.replay and self.select(entry_key(seq)):
            return True
        self.replay = None
        self.rebuild()
        self.only_standing = self.only_standing and seq not in self._outline.timeline.successors
        self.show_activity = self.show_activity or isinstance(entry, Action)
        self.rebuild()
        if isinstance(entry, Action):
            self._open_actions(entry)
        if isinstance(entry, Thought):
            self._open_run(seq, is_open=True)
        if step := self._outline.step_in_folded_branch(entry):
            self._fold_branch(step, False)
        if not (slot := self._outline.slot_of[seq]).is_alone:
            self._fold_block(slot.block, False)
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
        lanes = self._outline.timeline.chains.get(step.chain)
        branch = lanes.branches.get(step.branch) if lanes else None
        return branch.steps[0].parent if branch and step.branch else None

    def fork(self) -> Fork | None:
        """The branches around the selected row; None if its chain has none."""
        row = self.selected
        chain = row.entry.chain if row and isinstance(row.entry, Step) else row.chain if row else None
        lanes = self._outline.timeline.chains.get(chain or 0)
        return fork_near(lanes, lanes.step_at(row.entry.seq) or lanes.steps[0]) if row and lanes else None

    def page_rows(self) -> TreeRows:
        """The selected row's chain, open. Outside a chain, the whole session."""
        row = self.selected
        return TreeRows(self.file_id, self._outline, unfolded=True, block=row.chain if row else None)

    def start_replay(self) -> bool:
        """Of the selected row's chain or, outside a chain, of its turn."""
        if (row := self.selected) is None:
            return False
        whole = Outline(self.session, Folds(show_activity=self.show_activity))
        slots = [slot for slot in whole.unfolded if slot.seq and not slot.is_alone and slot.block == row.chain]
        entries = [whole.timeline.entries[slot.seq] for slot in slots] if row.chain else _turn_of(row.entry, whole)
        if entries:
            self.replay = Replay(sorted(entries, key=lambda entry: whole.timeline.places[entry.seq]))
            self.show_newest()
        return bool(entries)

    @property
    def _live(self) -> TreeRows:
        return TreeRows(self.file_id, self._outline)

    @property
    def _basis(self) -> tuple[object, ...]:
        """A change to any of these takes a new outline."""
        replay = self.replay
        return self.session, replay and (replay, replay.shown, self.only_standing, self.show_activity)

    def _build(self) -> None:
        self._built_on, self._bookmark = self._basis, Bookmark(self.session)
        self.folds.only_standing, self.folds.show_activity = self.only_standing, self.show_activity
        if self.replay:
            entries = sorted(self.replay.entries[: self.replay.shown], key=lambda entry: entry.seq)
            self._outline = Outline(self.session, Folds(self.only_standing, self.show_activity), entries)
        else:
            self._outline = Outline(self.session, self.folds)

    def _catch_up(self) -> None:
        if self.replay and self._built_on == self._basis:
            return
        self._keep_new_chains_open()
        news = self._bookmark.news(self._outline.timeline.entries) if self._built_on == self._basis else None
        if news is None:
            self._build()
        else:
            self._bookmark = Bookmark(self.session)
            self._outline.update(*news)
            self._outline.set_filters(only_standing=self.only_standing, show_activity=self.show_activity)

    def _keep_new_chains_open(self) -> None:
        since, chains = self._bookmark.next_seq, reversed(self.session.tree.chains.values())
        written = takewhile(lambda chain: chain.nodes[-1].seq >= since, chains)
        if self.folds.going_on is not None:
            self.folds.going_on.update(chain.id for chain in written if chain.id >= since)

    def _fold_the_past(self) -> None:
        """Only while following, so that nothing folds away under a reader."""
        folds, outline = self.folds, self._outline
        going_on, recent_from = _chains_going_on(self.session), _start_of_recent(self.session)
        changed, folds.going_on = going_on ^ (folds.going_on or set()), going_on
        for block in changed:
            outline.refold(block)
        since, folds.recent_from = min(folds.recent_from, recent_from), recent_from
        outline.reconsider(takewhile(lambda seq: seq >= since, reversed(outline.timeline.entries)))

    def _has_started_over(self) -> bool:
        """It was cleared or cut short, and the rows are of entries that it never had."""
        last = self.rows[-1].entry
        return last.seq >= self.session.next_seq or self.session.entries.get(last.seq, last).id != last.id

    def _return_to(self, row: Row | None, key: Key | None = None) -> None:
        """Show the rows as they now are. If the one that was selected is gone, take what stands for it."""
        rows = self.rows = self._live
        self.is_behind = False
        if row is None or self.select(key or row.key):
            self.move_to(self.cursor if row else 0)
            return
        index = rows.count_before(row.slot)
        above = rows[index - 1] if index else None
        stands_for_it = above and (above.actions or above.folded_steps or (above.heading and above.heading.folded))
        self.move_to(index - 1 if stands_for_it else index)

    def _fold_block(self, block: int, is_folded: bool) -> None:
        self.folds.blocks[block] = is_folded
        self._outline.refold(block)

    def _fold_branch(self, step: Step, is_folded: bool) -> Step:
        """Returns the branch's first step, which stands for it."""
        names, timeline = self.folds.branches.setdefault(step.chain, set()), self._outline.timeline
        (names.add if is_folded else names.discard)(step.branch)
        steps = timeline.chains[step.chain].branches[step.branch].steps
        self._outline.reconsider(seq for member in steps for seq in timeline.with_what_followed(member))
        return steps[0]

    def _open_run(self, seq: int, *, is_open: bool) -> None:
        if (run := self._outline.run_of(seq)) and (runs := self.folds.open_runs) is not None:
            (runs.add if is_open else runs.discard)(run.first)
            self._outline.reconsider(self._outline.timeline.seqs_between(run.first, run.last))

    def _open_actions(self, action: Action) -> None:
        places = self._outline.timeline.strands[action.by.agent].places
        seqs = [places[index][1] for index in self._outline.folded_with(action)]
        self.folds.open_actions.update(seqs)
        self._outline.reconsider(seqs)

    def _close_actions(self, action: Entry) -> None:
        seqs, opened = self._outline.timeline.strands[action.by.agent].seqs, self.folds.open_actions
        index = seqs.index(action.seq)
        run = {seq for side in (seqs[index::-1], seqs[index:]) for seq in takewhile(opened.__contains__, side)}
        opened -= run
        self._outline.reconsider(run)


def _chains_going_on(session: Session) -> set[int]:
    """The main agent's latest chain, and any that was still going on beside it."""
    if (latest := session.tree.latest_of(None)) is None:
        return set()
    beside = takewhile(lambda chain: chain.nodes[-1].seq >= latest.nodes[0].seq, reversed(session.tree.chains.values()))
    return {latest.id, *(chain.id for chain in beside if chain.open)}


def _start_of_recent(session: Session) -> int:
    return min(islice(reversed(session.entries), _RECENT_ENTRIES), default=0)


def _turn_of(entry: Entry, outline: Outline) -> list[Entry]:
    """From the prompt before this entry up to the next. Empty in a session without hooks."""
    timeline = outline.timeline
    prompts = [seq for seq, other in timeline.entries.items() if isinstance(other, Prompt)]
    start = max((seq for seq in prompts if seq <= entry.seq), default=0)
    end = min((seq for seq in prompts if seq > entry.seq), default=outline.session.next_seq)
    has_hooks = prompts or outline.session.activity.actions
    return [timeline.entries[seq] for seq in outline.slot_of if start <= seq < end] if has_hooks else []
