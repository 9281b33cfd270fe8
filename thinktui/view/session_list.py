"""The list of sessions: those that need the user, those whose turn has ended, those at work, then the rest by day.

Only a session written in the last day can need the user or be at work, so only those are read. They, the rows in
view and whatever a filter must look at are read a few at a time, by `catch_up`, between paints.
"""

import re
import time
from collections import deque
from collections.abc import Iterable
from datetime import date
from itertools import takewhile
from typing import Literal, get_args

from msgspec.structs import replace

from thinktui.core.model.entries import Entry
from thinktui.core.model.errors import InvalidArguments
from thinktui.core.model.query import Query
from thinktui.core.model.standing import Status
from thinktui.machines.contract import Changes, SessionCache
from thinktui.machines.every import Machines
from thinktui.view.needs import Needs

STATUS_WORDS = (*get_args(Status), "looping")

# A quoted phrase is matched too, so that a `status:` inside it is left alone.
_STATUS_TERM = re.compile(r'"[^"]*(?:"|$)|(?<!\S)status:(\S*)', re.IGNORECASE)
Group = Literal["needy", "your turn", "working"] | date


class SessionFilter:
    """A session passes if it has one of the statuses, and its title or any entry matches the other terms."""

    def __init__(self, text: str, cache: SessionCache) -> None:
        self.text = text.strip()
        self._cache = cache
        terms = (found[1] for found in _STATUS_TERM.finditer(text) if found[1] is not None)
        self._statuses = {word for term in terms for word in term.strip('",').lower().split(",")}
        if not self._statuses <= set(STATUS_WORDS):
            raise InvalidArguments(f"status: takes one of {', '.join(STATUS_WORDS)}")
        others = _STATUS_TERM.sub(lambda found: found[0] if found[1] is None else "", text)
        self._query = Query(others, cache.clock()) if others.strip(' "') else None
        self._has_match: dict[str, bool] = {}

    def passes(self, file_id: str, arrivals: Iterable[Entry] = ()) -> bool:
        """A session is searched once. After that, only its `arrivals` are."""
        cache, query = self._cache, self._query
        if query and cache.stats[file_id].modified < query.since:
            return False
        if query and file_id not in self._has_match:
            self._has_match[file_id] = self._search(file_id, query)
        if query and not self._has_match[file_id]:
            if not any(map(query.matches, arrivals)):
                return False
            self._has_match[file_id] = True
        if not self._statuses:
            return True
        return cache.standing(file_id).status in self._statuses or (
            "looping" in self._statuses and cache.digest(file_id).looping
        )

    def forget(self, file_id: str) -> None:
        self._has_match.pop(file_id, None)

    def _search(self, file_id: str, query: Query) -> bool:
        session, digest = self._cache.followed(file_id), self._cache.digest(file_id)
        newest = next(session.agent_entries_newest_first(), None)
        # What the list shows of a session stands in as one more entry.
        shown = f"{digest.title}\n{digest.place}"
        if newest and query.matches(replace(newest, thought=shown)):
            return True
        return any(map(query.matches, reversed(session.entries.values())))


class SessionList:
    """The order of the sessions, by file id."""

    def __init__(self, cache: SessionCache) -> None:
        self.cache = cache
        self.needs = Needs(cache)
        self.filter: SessionFilter | None = None
        self.order: list[str] = []
        self._places: dict[str, int] = {}
        self._passed: set[str] = set()
        self._unfiltered: deque[str] = deque()
        self._newest_first = cache.newest_first()
        self._is_sorted = True
        self._unreviewed = deque(self._recent())
        self._wanted: dict[str, None] = {}
        self._arrange()

    @property
    def is_behind(self) -> bool:
        return bool(self._wanted or self._unreviewed or self._unfiltered)

    @property
    def is_reviewing(self) -> bool:
        return bool(self._unreviewed)

    @property
    def is_filtering(self) -> bool:
        return bool(self._unfiltered)

    def index(self, file_id: str) -> int | None:
        place = self._places.get(file_id)
        if place is None and file_id in self.cache.stats and self.shows(file_id) and file_id in self.order:
            place = self._places[file_id] = self.order.index(file_id)
        return place

    def shows(self, file_id: str) -> bool:
        return self.filter is None or file_id in self._passed

    def admits(self, file_id: str) -> bool:
        """Whether the filter lets a session through, even if the list has not come to it yet."""
        return self.filter is None or self.filter.passes(file_id)

    def group(self, file_id: str) -> Group:
        if file_id in self.needs.needy:
            return "needy"
        if file_id in self.needs.your_turn:
            return "your turn"
        return "working" if file_id in self.needs.working else _day(self.cache.stats[file_id].modified)

    def is_ready(self, file_id: str) -> bool:
        """Whether its row can be drawn without reading. If not, it is read next."""
        if file_id not in self.cache.digests:
            self._wanted[file_id] = None
        return file_id in self.cache.digests

    def set_filter(self, chosen: SessionFilter | None) -> None:
        self.filter, self._passed = chosen, set()
        self._unfiltered = deque(self.cache.newest_first() if chosen else ())
        self._arrange()

    def catch_up(self, seconds: float) -> None:
        """Read on for about so long, and at least one session."""
        deadline, has_moved = time.monotonic() + seconds, False
        while self.is_behind:
            if self._wanted:
                file_id = next(iter(self._wanted))
                del self._wanted[file_id]
                if file_id in self.cache.stats:
                    self.cache.digest(file_id)
            elif self._unreviewed:
                has_moved |= self.needs.review(self._unreviewed.popleft())
            else:
                has_moved |= self._sift(self._unfiltered.popleft(), Changes([], []))
            if time.monotonic() >= deadline:
                break
        if has_moved:
            self._arrange()

    def take_in(self, changes: Changes) -> None:
        has_moved = False
        self._is_sorted = self._is_sorted and not changes.changed
        heard_from = {file_id for file_id, _ in changes.arrivals}
        for file_id in changes.changed:
            was_active = self.needs.of(file_id) is not None or file_id in self.needs.working
            has_moved |= not was_active
            if was_active or file_id in self.cache.digests or file_id in heard_from or file_id not in self.cache.stats:
                has_moved |= self.needs.review(file_id, has_news=file_id in heard_from)
                has_moved |= self._sift(file_id, changes)
                continue
            # Such as the thousands that an undo brings back.
            if self.cache.may_be_active(file_id):
                self._unreviewed.append(file_id)
            if self.filter:
                self._unfiltered.append(file_id)
        held = self.cache.holds.keys() | {id for id, need in self.needs.needy.items() if need == "held"}
        self._review(held & self.cache.stats.keys(), has_moved)

    def tick(self) -> None:
        self._review(set(self.needs.unsettled()), False)

    def _review(self, file_ids: set[str], has_moved: bool) -> None:
        stirred = self.cache.take_stirred()
        file_ids |= stirred.intersection(self.needs.unsettled())
        newly_active = filter(self.cache.may_be_active, stirred - file_ids)
        self._unreviewed.extend(sorted(newly_active, key=self.cache.stats.__getitem__, reverse=True))
        if self.filter:
            self._unfiltered.extend(stirred - file_ids)
        for file_id in file_ids:
            has_moved |= self.needs.review(file_id) | self._sift(file_id, Changes([], []))
        if has_moved:
            self._arrange()

    def _sift(self, file_id: str, changes: Changes) -> bool:
        """True if the filter has changed its mind about the session."""
        if self.filter is None:
            return False
        passed_before = file_id in self._passed
        if file_id not in self.cache.stats:
            self.filter.forget(file_id)
        arrivals = (entry for id, entry in changes.arrivals if id == file_id)
        if file_id in self.cache.stats and self.filter.passes(file_id, arrivals):
            self._passed.add(file_id)
        else:
            self._passed.discard(file_id)
        return passed_before != (file_id in self._passed)

    def _recent(self) -> list[str]:
        held = self.cache.holds.keys() & self.cache.stats.keys()
        return [*held, *filter(self.cache.may_be_active, takewhile(self.cache.is_recent, self._newest_first))]

    def _arrange(self) -> None:
        self.order, self._places = self._in_order(), {}

    def _in_order(self) -> list[str]:
        if not self._is_sorted:
            self._newest_first, self._is_sorted = self.cache.newest_first(), True
        active = dict.fromkeys(self.needs.in_order())
        order = [*active, *(id for id in self._newest_first if id not in active)]
        if not self.filter:
            return order
        return [id for id in order if id in self._passed]


class TrashList(SessionList):
    """The cleared sessions, the last one first. None of them needs anyone."""

    def __init__(self, cache: SessionCache, machines: Machines) -> None:
        self._machines = machines
        self.items = {item.id: item for item in machines.trashed()}
        super().__init__(cache)

    def look_again(self) -> set[str]:
        """The ids that have come or gone."""
        before, self.items = self.items, {item.id: item for item in self._machines.trashed()}
        return self.items.keys() ^ before.keys()

    def group(self, file_id: str) -> Group:
        return _day(self.items[file_id].cleared_at.timestamp())

    def take_in(self, changes: Changes) -> None:
        self._arrange()

    def tick(self) -> None:
        """Nothing in the trash changes with the clock."""

    def _recent(self) -> list[str]:
        return []

    def _in_order(self) -> list[str]:
        return [id for id in self.items if id in self.cache.stats]


def _day(timestamp: float) -> date:
    # A file can carry any time at all, and the calendar has ends.
    return date.fromtimestamp(min(max(timestamp, 86400), 2**34))
