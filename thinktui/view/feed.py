"""All sessions as one list, in the order things happened."""

from collections.abc import Callable
from itertools import count, cycle, islice
from typing import NamedTuple

from msgspec.structs import replace

from thinktui.core.model.entries import Action, Entry, Reply, Thought
from thinktui.core.model.repeats import MIN_RUN
from thinktui.core.model.session import Session
from thinktui.core.model.text import first_line
from thinktui.machines.contract import SessionCache
from thinktui.view.listing import Listing
from thinktui.view.rows import Row, lone_row, plan_of

_ROWS = 2000
_ROWS_WHILE_PAUSED = 10_000
_SEED_SESSIONS = 20
_SEED_ENTRIES = 200
_LOOK_BACK = 200
_LABELS = 1000
_COLOURS = 24


class Label(NamedTuple):
    text: str
    colour: int
    number: int = 1
    """Tells apart sessions that have the same title."""


class Labels:
    """Each session's title, as in the list, and a colour that lasts for as long as it is in use."""

    def __init__(self, cache: SessionCache) -> None:
        self._cache = cache
        self._labels: dict[str, Label] = {}
        self._colours = cycle(range(_COLOURS))

    def get(self, file_id: str) -> Label | None:
        return self._labels.get(file_id)

    def of(self, file_id: str, entry: Entry) -> Label:
        label = self._labels.pop(file_id, None)
        if file_id in self._cache.stats:
            title = self._cache.digest(file_id).title
        else:
            title = label.text if label else first_line(entry.session.name)
        if label is None or label.text != title:
            taken = {other.number for other in self._labels.values() if other.text == title}
            number = next(number for number in count(1) if number not in taken)
            label = Label(title, label.colour if label else next(self._colours), number)
        self._labels[file_id] = label
        if len(self._labels) > _LABELS:
            del self._labels[next(iter(self._labels))]
        return label


class Feed(Listing):
    """`shows` picks the sessions. After a change to what it picks, or to `show_activity`, call `rebuild`."""

    def __init__(
        self, cache: SessionCache, shows: Callable[[str], bool] = lambda _: True, show_activity: bool = True
    ) -> None:
        super().__init__()
        self.show_activity = show_activity
        self._cache, self._shows = cache, shows
        self.rebuild()

    def rebuild(self) -> None:
        before, self.rows = self.selected, []
        recent = [
            (file_id, entry)
            for file_id in islice(filter(self._shows, self._cache.newest_first()), _SEED_SESSIONS)
            for entry in self._latest(self._cache.followed(file_id))
        ]
        for file_id, entry in sorted(recent, key=lambda arrival: arrival[1].created_at):
            self._append(file_id, entry, following=True)
        self.add([], following=True)
        self._return_to(before)

    def add(self, arrivals: list[tuple[str, Entry]], *, following: bool) -> None:
        """An action arrives again each time it changes."""
        for file_id, entry in arrivals:
            if isinstance(entry, Action):
                self._tick_plans(file_id)
            if self._shows(file_id) and self._is_wanted(entry) and not self._update(file_id, entry):
                self._append(file_id, entry, following=following)
        if following:
            del self.rows[:-_ROWS]
            self.move_to(len(self.rows))
            self.newest, self.is_chosen = self.cursor, False
            return
        self.newest = None
        if len(self.rows) > _ROWS_WHILE_PAUSED:
            # Room is made far below the cursor, where it moves nothing on screen.
            del self.rows[self.cursor + _ROWS : -_ROWS]

    def settle_replies(self, file_id: str) -> None:
        """A receipt is no entry, and so does not arrive."""
        for index, row in enumerate(self.rows):
            if row.state == "queued" and row.file_id == file_id:
                self.rows[index] = lone_row(file_id, row.entry, self._cache.followed(file_id))

    def drop_missing(self) -> None:
        before, self.rows = self.selected, [row for row in self.rows if row.file_id in self._cache.stats]
        self._return_to(before)

    def _return_to(self, row: Row | None) -> None:
        """Select a row again or, if it is gone, the nearest in time."""
        if row and not self.select(row.key):
            gaps = [abs(other.entry.created_at - row.entry.created_at) for other in self.rows]
            self.cursor = gaps.index(min(gaps)) if gaps else 0
        if row:
            self.newest = None

    def _latest(self, session: Session) -> list[Entry]:
        return list(islice(filter(self._is_wanted, reversed(session.entries.values())), _SEED_ENTRIES))[::-1]

    def _is_wanted(self, entry: Entry) -> bool:
        return self.show_activity or not isinstance(entry, Action)

    def _recent(self, file_id: str) -> list[int]:
        """The indexes of a session's latest rows, newest first."""
        indexes = range(len(self.rows))[-_LOOK_BACK:]
        return [index for index in reversed(indexes) if self.rows[index].file_id == file_id]

    def _update(self, file_id: str, entry: Entry) -> bool:
        """True if the entry is an action that has a row already."""
        if isinstance(entry, Action):
            for index in reversed(range(len(self.rows))):
                row = self.rows[index]
                if row.file_id == file_id and row.entry.id == entry.id:
                    self.rows[index] = replace(row, entry=entry)
                    return True
        return False

    def _tick_plans(self, file_id: str) -> None:
        for index in self._recent(file_id):
            if (row := self.rows[index]).plan:
                self.rows[index] = replace(row, plan=plan_of(row.entry, self._cache.followed(file_id)))

    def _append(self, file_id: str, entry: Entry, *, following: bool) -> None:
        session = self._cache.followed(file_id)
        if (index := self._repeated_row(file_id, entry, session)) is not None:
            row = self.rows[index]
            self.rows[index] = replace(
                row, entry=entry, repeats=(row.repeats or 1) + 1 if isinstance(entry, Thought) else 0
            )
            return
        index = len(self.rows)
        if following and entry.seq != next(reversed(session.entries), None):
            # Words from a transcript go before the action that they led to.
            later = (i for i in self._recent(file_id) if session.time_of(self.rows[i].entry) > session.time_of(entry))
            index = min(later, default=index)
        self.rows.insert(index, lone_row(file_id, entry, session))

    def _repeated_row(self, file_id: str, entry: Entry, session: Session) -> int | None:
        """A looping agent gets one row with a count, so that it cannot flood the feed."""
        if isinstance(entry, Action):
            return next((i for i in self._recent(file_id)[:1] if _is_another_try(self.rows[i].entry, entry)), None)
        run = next((run for run in reversed(session.activity.repeats.runs) if run.first <= entry.seq), None)
        if run is None or entry.seq > run.last or not isinstance(entry, Thought):
            return None
        for index in self._recent(file_id):
            if isinstance(before := self.rows[index].entry, Thought | Reply):
                return index if isinstance(before, Thought) and before.seq >= run.first else None
        return None


def _is_another_try(before: Entry, action: Action) -> bool:
    is_looping = isinstance(before, Action) and before.failures >= MIN_RUN
    return is_looping and before.thought == action.thought and before.by.agent == action.by.agent
