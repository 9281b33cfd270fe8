"""All sessions as one list, in the order things were said."""

from collections import Counter
from typing import NamedTuple

from msgspec.structs import replace

from thinktui.core.model.entries import Entry, Reply
from thinktui.core.model.fields import DEFAULT_SESSION
from thinktui.core.model.identity import project_name
from thinktui.core.model.text import one_line
from thinktui.core.storage.cache import SessionCache
from thinktui.view.listing import Listing
from thinktui.view.rows import lone_row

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

    def get(self, file_id: str) -> Label | None:
        return self._labels.get(file_id)

    def of(self, file_id: str, entry: Entry) -> Label:
        if file_id not in self._labels:
            key = entry.session
            text = one_line(project_name(key.project) if key.name == DEFAULT_SESSION else key.name, 60)
            self._uses[text] += 1
            number = self._uses[text]
            self._labels[file_id] = Label(text if number == 1 else f"{text} #{number}", len(self._labels))
        return self._labels[file_id]


class Feed(Listing):
    def __init__(self, cache: SessionCache) -> None:
        super().__init__()
        self._cache = cache
        recent = [
            (file_id, entry)
            for file_id in cache.newest_first()[:_SEED_SESSIONS]
            for entry in list(cache.session(file_id).entries.values())[-_SEED_ENTRIES:]
        ]
        self.add(sorted(recent, key=lambda arrival: arrival[1].created_at), following=True)

    def add(self, arrivals: list[tuple[str, Entry]], *, following: bool) -> None:
        for file_id, entry in arrivals:
            if not self._count_as_repeat(file_id, entry):
                self.rows.append(lone_row(file_id, entry))
        if following:
            del self.rows[:-_ROWS]
            self.move_to(len(self.rows))
        elif len(self.rows) > _ROWS_WHILE_PAUSED:
            # Room is made far below the cursor, where it moves nothing on screen.
            del self.rows[self.cursor + _ROWS : -_ROWS]

    def drop_missing(self) -> None:
        self.replace([row for row in self.rows if row.file_id in self._cache.stats])

    def _count_as_repeat(self, file_id: str, entry: Entry) -> bool:
        """A looping agent gets one row with a count, so that it cannot flood the feed."""
        runs = self._cache.session(file_id).repeats.runs
        run = next((run for run in reversed(runs) if run.first <= entry.seq <= run.last), None)
        if run is None or isinstance(entry, Reply):
            return False
        for index in reversed(range(max(0, len(self.rows) - 200), len(self.rows))):
            row = self.rows[index]
            if row.file_id == file_id:
                if row.entry.seq < run.first or isinstance(row.entry, Reply):
                    return False
                self.rows[index] = replace(row, entry=entry, repeats=(row.repeats or 1) + 1)
                return True
        return False
