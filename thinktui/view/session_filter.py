"""The filter on the session list: the search's own terms, and `status:`."""

import re
from collections.abc import Iterable
from typing import get_args

from msgspec.structs import replace

from thinktui.core.model.entries import Entry
from thinktui.core.model.errors import InvalidArguments
from thinktui.core.model.query import Query
from thinktui.core.model.summary import Status
from thinktui.core.storage.cache import SessionCache

STATUS_WORDS = (*get_args(Status), "looping")

# A quoted phrase is matched too, so that a `status:` inside it is left alone.
_STATUS_TERM = re.compile(r'"[^"]*(?:"|$)|(?<!\S)status:(\S*)', re.IGNORECASE)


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
        return cache.status(file_id) in self._statuses or (
            "looping" in self._statuses and cache.summary(file_id).looping
        )

    def forget(self, file_id: str) -> None:
        self._has_match.pop(file_id, None)

    def _search(self, file_id: str, query: Query) -> bool:
        session, summary = self._cache.session(file_id), self._cache.summary(file_id)
        newest = next(session.agent_entries_newest_first(), None)
        # What the list shows of a session stands in as one more entry.
        shown = f"{summary.title}\n{summary.project_name}"
        if newest and query.matches(replace(newest, thought=shown)):
            return True
        return any(map(query.matches, reversed(session.entries.values())))
