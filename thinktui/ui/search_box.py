"""The search box, and the thread that searches while the user types."""

import time
from contextlib import suppress
from functools import partial

from textual.message import Message
from textual.widgets import Input
from textual.worker import get_current_worker

from thinktui.core.board import Board
from thinktui.core.errors import InvalidArguments, SpoolError
from thinktui.core.monitor.results import MAX_HITS, Results
from thinktui.core.monitor.rows import Row, lone_row
from thinktui.core.query import Query
from thinktui.core.search import search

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

    def __init__(self, board: Board) -> None:
        super().__init__(id="query", placeholder="Search: words, project:, client:, tool:, since:2h, is:revision")
        self._board = board

    def on_input_changed(self) -> None:
        self.begin()

    def begin(self) -> None:
        self.cancel()
        try:
            results = Results(Query(self.value, self._board.clock()))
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
            for session_id, hits in search(self._board.spool, query):
                if worker.is_cancelled or found >= MAX_HITS:
                    break
                rows += (lone_row(session_id, hit) for hit in hits)
                found += len(hits)
                if rows and time.monotonic() >= due:
                    self.post_message(self.Found(results, rows, finished=False))
                    rows, due = [], time.monotonic() + _BATCH_SECONDS
        self.post_message(self.Found(results, rows, finished=True))
