"""The search box, and the thread that searches while the user types."""

import time
from contextlib import suppress
from functools import partial

from textual.message import Message
from textual.widgets import Input
from textual.worker import get_current_worker

from thinktui.core.model.errors import InvalidArguments, SpoolError
from thinktui.core.model.query import Query
from thinktui.core.storage.cache import SessionCache
from thinktui.core.storage.search import search
from thinktui.view.results import MAX_HITS, Results
from thinktui.view.rows import Row, lone_row

_BATCH_SECONDS = 0.05


class SearchBox(Input):
    class Begun(Message):
        def __init__(self, results: Results) -> None:
            super().__init__()
            self.results = results

    class Found(Message):
        def __init__(self, results: Results, rows: list[Row], finished: bool) -> None:
            super().__init__()
            self.results, self.rows, self.finished = results, rows, finished

    def __init__(self, cache: SessionCache) -> None:
        super().__init__(id="query", placeholder="Search: words, project:, client:, tool:, since:2h, is:revision")
        self._cache = cache

    def on_input_changed(self) -> None:
        self.begin()

    def begin(self) -> None:
        self.cancel()
        try:
            results = Results(Query(self.value, self._cache.clock()))
        except InvalidArguments as error:
            results = Results(hint=str(error))
        self.post_message(self.Begun(results))
        if results.query:
            self.run_worker(partial(self._search, results, results.query), thread=True)

    def cancel(self) -> None:
        self.workers.cancel_node(self)

    def _search(self, results: Results, query: Query) -> None:
        worker = get_current_worker()
        rows: list[Row] = []
        found, due = 0, 0.0
        with suppress(SpoolError):
            for file_id, hits in search(self._cache.spool, query):
                if worker.is_cancelled or found >= MAX_HITS:
                    break
                rows += (lone_row(file_id, hit) for hit in hits)
                found += len(hits)
                if rows and time.monotonic() >= due:
                    self.post_message(self.Found(results, rows, finished=False))
                    rows, due = [], time.monotonic() + _BATCH_SECONDS
        self.post_message(self.Found(results, rows, finished=True))
