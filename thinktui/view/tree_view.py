"""How one session's tree is being looked at: what is folded, what is hidden, and where the cursor is."""

from thinktui.core.model.entries import Step
from thinktui.core.model.session import Session
from thinktui.view.listing import Listing
from thinktui.view.replay import Replay
from thinktui.view.rows import Row, build_rows, entry_key, finished_chains


class TreeView(Listing):
    def __init__(self, file_id: str, session: Session, *, only_standing: bool = False) -> None:
        super().__init__()
        self.file_id = file_id
        self.session = session
        self.only_standing = only_standing
        self.replay: Replay | None = None
        self.is_behind = False
        """Rows above the cursor may be waiting for the user's next move."""
        self._finished: set[int] = set()
        self._folded_by_user: dict[int, bool] = {}
        self._open_runs: set[int] = set()
        self.show_newest()

    def show_newest(self) -> None:
        self._finished = finished_chains(self.session)
        self.rows = self._build()
        self.select_newest()

    def take_in_arrivals(self) -> None:
        if self._has_started_over():
            self.replay = None
            self.rebuild()
        elif not self.replay:
            self.extend_below_cursor(self._build())
            self.is_behind = True

    def _has_started_over(self) -> bool:
        """It was cleared or cut short, and the rows are of entries that it never had."""
        last = self.rows[-1].entry if self.rows else None
        return bool(
            last and (last.seq >= self.session.next_seq or self.session.entries.get(last.seq, last).id != last.id)
        )

    def rebuild(self) -> None:
        self.is_behind = False
        self.replace(self._build())

    def toggle_fold(self) -> None:
        row = self.selected
        if row is None or self.replay:
            return
        run = self._run_start(row.entry.seq)
        if run and (row.repeats or run in self._open_runs) and not row.heading:
            self._open_runs ^= {run}
            self.rebuild()
            self.select(entry_key(run))
        elif row.chain:
            self._folded_by_user[row.chain] = not (row.heading and row.heading.folded)
            self.rebuild()
            self.select(("chain", row.chain))

    def reveal(self, seq: int) -> bool:
        """Select an entry, opening whatever hides it. False if it is no longer kept."""
        if seq not in self.session.entries:
            return False
        if self.replay and self.select(entry_key(seq)):
            return True
        self.replay = None
        row = next(row for row in self._all_rows() if row.key == entry_key(seq))
        if row.chain:
            self._folded_by_user[row.chain] = False
        run = self._run_start(seq)
        if run:
            self._open_runs.add(run)
        self.only_standing = self.only_standing and not row.superseded_by
        self.rebuild()
        return self.select(row.key)

    def linked(self) -> int | None:
        """What the selected row points to: the step it revises or answers, its revision, or its branch's fork."""
        row = self.selected
        if row is None or row.heading:
            return None
        step = row.entry
        if not isinstance(step, Step):
            return getattr(step, "answers", None)
        if step.revises or (row.superseded_by and not step.branch):
            return step.revises or (row.superseded_by.seq if row.superseded_by else None)
        first = next((s for s in self.session.steps() if (s.chain, s.branch) == (step.chain, step.branch)), step)
        return first.parent if step.branch else None

    def start_replay(self) -> bool:
        chain = self.selected.chain if self.selected else None
        entries = [row.entry for row in self._all_rows() if chain and row.chain == chain and not row.heading]
        if entries:
            self.replay = Replay(sorted(entries, key=lambda entry: entry.seq))
            self.show_newest()
        return bool(entries)

    def _run_start(self, seq: int) -> int | None:
        return next((run.first for run in self.session.repeats.runs if run.first <= seq <= run.last), None)

    def _all_rows(self) -> list[Row]:
        return build_rows(self.file_id, self.session)

    def _build(self) -> list[Row]:
        if self.replay:
            entries = self.replay.entries[: self.replay.shown]
            return build_rows(self.file_id, self.session, entries=entries, only_standing=self.only_standing)
        folded = {
            chain for chain in self.session.tree.chains if self._folded_by_user.get(chain, chain in self._finished)
        }
        return build_rows(
            self.file_id, self.session, folded=folded, open_runs=self._open_runs, only_standing=self.only_standing
        )
