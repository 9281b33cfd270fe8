"""All sessions as one list, in the order things were said."""

from collections import Counter
from typing import NamedTuple

from msgspec.structs import replace

from thinktui.core.board import Board
from thinktui.core.entries import Entry, Reply
from thinktui.core.fields import DEFAULT_SESSION
from thinktui.core.identity import project_name
from thinktui.core.monitor.listing import Listing
from thinktui.core.monitor.rows import lone_row
from thinktui.core.text import one_line

_ROWS = 2000
_ROWS_WHILE_PAUSED = 10_000
_SEED_SESSIONS = 20
_SEED_ENTRIES = 200


class Label(NamedTuple):
    text: str
    colour: int


class Labels:
    """A name and a colour for each session. Unlike a title, they last for as long as the program runs."""

    def __init__(self) -> None:
        self._labels: dict[str, Label] = {}
        self._uses: Counter[str] = Counter()

    def get(self, session_id: str) -> Label | None:
        return self._labels.get(session_id)

    def of(self, session_id: str, entry: Entry) -> Label:
        if session_id not in self._labels:
            key = entry.session
            text = one_line(project_name(key.project) if key.name == DEFAULT_SESSION else key.name, 60)
            self._uses[text] += 1
            number = self._uses[text]
            self._labels[session_id] = Label(text if number == 1 else f"{text} #{number}", len(self._labels))
        return self._labels[session_id]


class Feed(Listing):
    def __init__(self, board: Board) -> None:
        super().__init__()
        self._board = board
        recent = [
            (session_id, entry)
            for session_id in board.newest_first()[:_SEED_SESSIONS]
            for entry in list(board.session(session_id).entries.values())[-_SEED_ENTRIES:]
        ]
        self.add(sorted(recent, key=lambda arrival: arrival[1].created_at), following=True)

    def add(self, arrivals: list[tuple[str, Entry]], *, following: bool) -> None:
        for session_id, entry in arrivals:
            if not self._count_as_repeat(session_id, entry):
                self.rows.append(lone_row(session_id, entry))
        if following:
            del self.rows[:-_ROWS]
            self.move_to(len(self.rows))
        elif len(self.rows) > _ROWS_WHILE_PAUSED:
            # Room is made far below the cursor, where it moves nothing on screen.
            del self.rows[self.cursor + _ROWS : -_ROWS]

    def drop_missing(self) -> None:
        self.replace([row for row in self.rows if row.session_id in self._board.stamps])

    def _count_as_repeat(self, session_id: str, entry: Entry) -> bool:
        """A looping agent gets one row with a count, so that it cannot flood the feed."""
        runs = self._board.session(session_id).repeats.runs
        run = next((run for run in reversed(runs) if run.first <= entry.seq <= run.last), None)
        if run is None or isinstance(entry, Reply):
            return False
        for index in reversed(range(max(0, len(self.rows) - 200), len(self.rows))):
            row = self.rows[index]
            if row.session_id == session_id:
                if row.entry.seq < run.first or isinstance(row.entry, Reply):
                    return False
                self.rows[index] = replace(row, entry=entry, repeats=(row.repeats or 1) + 1)
                return True
        return False
