"""Searching in a worker, while the user types."""

import time
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from textual.worker import get_current_worker

from thinktui.core.model.errors import InvalidArguments, SpoolError
from thinktui.core.model.query import Query
from thinktui.view import navigation
from thinktui.view.results import MAX_HITS, Results
from thinktui.view.rows import Row, lone_row

if TYPE_CHECKING:
    from thinktui.ui.screens.monitor import MonitorScreen

_BATCH_SECONDS = 0.05


def start(screen: "MonitorScreen", text: str) -> None:
    stop(screen)
    try:
        results = Results(Query(text, screen.monitor.cache.clock())) if text.strip() else Results()
    except InvalidArguments as error:
        results = Results(hint=str(error))
    navigation.show_results(screen.monitor, results)
    if results.query:
        screen.run_worker(partial(_search, screen, results, results.query), "search", "search", "search", thread=True)


def stop(screen: "MonitorScreen") -> None:
    screen.workers.cancel_group(screen, "search")


def _search(screen: "MonitorScreen", results: Results, query: Query) -> None:
    from thinktui.core.storage.search import search

    worker = get_current_worker()
    rows: list[Row] = []
    found, due = 0, 0.0
    with suppress(SpoolError):
        for file_id, hits in search(screen.monitor.cache.spool, query):
            if worker.is_cancelled or found >= MAX_HITS:
                break
            rows += (lone_row(file_id, hit) for hit in hits)
            found += len(hits)
            if rows and time.monotonic() >= due:
                screen.call_later(_take_hits, screen, results, rows, finished=False)
                rows, due = [], time.monotonic() + _BATCH_SECONDS
    if not worker.is_cancelled:
        screen.call_later(_take_hits, screen, results, rows, finished=True)


def _take_hits(screen: "MonitorScreen", results: Results, rows: list[Row], *, finished: bool) -> None:
    results.add(rows)
    results.searching = not finished
    if results is screen.monitor.results:
        with screen.attempt():
            navigation.open_first_hit(screen.monitor)
