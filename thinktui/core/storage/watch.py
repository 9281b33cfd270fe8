"""Tells which sessions may have changed. File events are only hints, so a slow rescan stands behind them."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from threading import Event
from typing import cast

import watchfiles

from thinktui.core.model.errors import SpoolError
from thinktui.core.storage.spool import PULSE, FileStat, SessionFolder, Spool

_RESCAN_SECONDS = 2.0
# A rescan may take this share of the time, so that a huge spool is rescanned less often.
_RESCAN_SHARE = 0.002
_BRISK_SECONDS = 30
_BRISK_MS, _IDLE_MS = 3, 25


class _Step:
    """How long watchfiles sleeps between looks. It asks again for each batch, so an idle monitor can look seldom."""

    def __init__(self) -> None:
        self.brisk_until = 0.0

    def __index__(self) -> int:
        return _BRISK_MS if time.monotonic() < self.brisk_until else _IDLE_MS


def file_events(folders: Iterable[str], stop: Event, quiet_ms: int) -> Iterator[set[tuple[watchfiles.Change, str]]]:
    """Each batch of changes under the folders, or an empty one after so long without any."""
    step = _Step()
    for batch in watchfiles.watch(
        *folders,
        watch_filter=None,
        debounce=40,
        step=cast("int", step),
        stop_event=stop,
        rust_timeout=quiet_ms,
        yield_on_timeout=True,
    ):
        events = {event for event in batch if not event[1].endswith(PULSE)}
        if events:
            step.brisk_until = time.monotonic() + _BRISK_SECONDS
        yield events


def watch(
    spool: Spool, known: dict[str, FileStat], stop: Event, folder: SessionFolder | None = None
) -> Iterator[set[str]]:
    """Yield session ids until stopped. An empty set means that something else changed, such as a hold.

    The caller keeps `known` up to date, from any thread. A rescan yields whatever differs from it.
    """
    folder, next_rescan = folder or spool.sessions, 0.0
    for paths in _events(spool, stop):
        changed = folder.ids_among(paths) if paths else set()
        if paths:
            yield changed
        if time.monotonic() >= next_rescan or (paths and not changed and any(map(os.path.isdir, paths))):
            started = time.thread_time()
            stats: dict[str, FileStat] = {}
            with suppress(SpoolError):
                stats = folder.stats()
            seen = known.copy()
            missed = {file_id for file_id, _ in stats.items() ^ seen.items()} if stats != seen else set()
            next_rescan = time.monotonic() + max(_RESCAN_SECONDS, (time.thread_time() - started) / _RESCAN_SHARE)
            if missed:
                yield missed


def _events(spool: Spool, stop: Event) -> Iterator[set[str]]:
    """Changed paths, or an empty set twice a second. A new watch starts by naming the spool, to ask for a rescan."""
    with suppress(OSError):
        spool.create()
    while not stop.is_set():
        root = os.path.realpath(spool.root)
        try:
            identity = os.stat(root).st_ino
            is_new = True
            for events in file_events([root], stop, 500):
                yield {path for _, path in events} | ({root} if is_new else set())
                is_new = False
                if (watchfiles.Change.deleted, root) in events or os.stat(root).st_ino != identity:
                    break
        except (OSError, RuntimeError):
            # No folder to watch, or no watches left to have. Rescans carry on meanwhile.
            yield set()
            stop.wait(0.5)
