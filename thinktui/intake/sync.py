"""Finds the clients' recent transcripts, and reads what is new in them: once, or for as long as it is let."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from glob import glob
from pathlib import Path
from threading import Event
from typing import NamedTuple

import msgspec

from thinktui import __version__, adapters
from thinktui.adapters.events import Adapter
from thinktui.core.model.entries import DECODE_ERRORS
from thinktui.core.model.errors import SpoolError
from thinktui.core.storage.files import open_regular, read_regular, replace_file
from thinktui.core.storage.leftovers import forget_the_old
from thinktui.core.storage.spool import Spool
from thinktui.intake.copying import Copier, Reading, open_transcript

RECENT_SECONDS = 7 * 86400
NOTHING_IN_IT = "it holds no conversation that this release can read"
_RESCAN_SECONDS = 60
_SAVE_SECONDS = 10


class Source(NamedTuple):
    """A transcript on disk."""

    is_sub_agents: bool
    modified: float
    path: str
    size: int
    client: str


class Outcome(NamedTuple):
    source: Source
    reading: Reading | None = None
    """None if it has not changed since it was last read, or if there is a problem."""
    problem: str = ""
    """With the transcript."""
    failure: SpoolError | None = None


def recent(clients: Iterable[str], seconds: float = RECENT_SECONDS) -> list[Source]:
    """Conversations before sub-agents, and the oldest first, so that each comes after what it started from."""
    since = time.time() - seconds
    sources = []
    for adapter in map(adapters.named, clients):
        folder = os.path.normpath(adapter.transcript_folder())
        for pattern in adapter.transcript_files:
            for inner in glob(os.path.normpath(pattern), root_dir=folder, include_hidden=True):
                source = _source(adapter, pattern, os.path.join(folder, inner))
                if source and source.modified >= since:
                    sources.append(source)
    return sorted(sources)


def _source(adapter: Adapter, pattern: str, path: str) -> Source | None:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return Source(pattern != adapter.transcript_files[0], found.st_mtime, path, found.st_size, adapter.name)


class _Saved(msgspec.Struct):
    version: str
    """A later release may find more in the same transcript, and so reads it again."""
    places: dict[str, tuple[float, int, tuple[int, int]]]


class Sync:
    """It notes how far it has read each transcript. That only saves time: reading one again stores nothing twice."""

    def __init__(self, spool: Spool) -> None:
        self._copier, self._path = Copier(spool), spool.root / "synced.json"
        self._places: dict[str, tuple[float, int, tuple[int, int]]] = {}
        self._is_saved = True
        with suppress(OSError, *DECODE_ERRORS):
            saved = msgspec.json.decode(read_regular(self._path), type=_Saved)
            if saved.version == __version__:
                self._places = saved.places
        forget_the_old(spool.root)

    def read(self, sources: list[Source]) -> Iterator[Outcome]:
        """No transcript's trouble stops the others."""
        forks = []
        for source in sources:
            if outcome := self._read(source, puts_off_forks=True):
                yield outcome
            else:
                forks.append(source)
        yield from filter(None, (self._read(source, puts_off_forks=False) for source in forks))

    def save(self) -> None:
        if not self._is_saved:
            oldest = time.time() - 4 * RECENT_SECONDS
            newest = {path: place for path, place in self._places.items() if place[0] > oldest or os.path.exists(path)}
            with suppress(OSError, ValueError):
                replace_file(self._path, msgspec.json.encode(_Saved(__version__, newest)))
            self._is_saved = True

    def follow(self, clients: Iterable[str], stop: Event, tell: Callable[[Outcome, int], object]) -> None:
        """Until stopped. `tell` gets each outcome, and how many transcripts are still to be read."""
        chosen, saved_at = [adapters.named(client) for client in clients], time.monotonic()
        try:
            for sources in _changes(chosen, stop):
                changed = [source for source in sources if self._has_changed(source)]
                for count, outcome in enumerate(self.read(changed), 1):
                    tell(outcome, len(changed) - count)
                    if stop.is_set():
                        return
                if time.monotonic() > saved_at + _SAVE_SECONDS:
                    self.save()
                    saved_at = time.monotonic()
        finally:
            self.save()

    def _has_changed(self, source: Source) -> bool:
        return self._places.get(source.path, ())[:2] != (source.modified, source.size)

    def _read(self, source: Source, *, puts_off_forks: bool) -> Outcome | None:
        if not self._has_changed(source):
            return Outcome(source)
        adapter, (_, _, place) = adapters.named(source.client), self._places.get(source.path, (0, 0, (0, 0)))
        try:
            with open(open_regular(source.path), "rb") as opened:
                file = open_transcript(opened, adapter, source.path, place)
                if (origin := file.origin()) is None:
                    return Outcome(source, problem=NOTHING_IN_IT)
                if origin.is_fork and puts_off_forks:
                    return None
                reading = self._copier.copy(adapter, file, origin)
        except SpoolError as error:
            return Outcome(source, failure=error)
        except OSError as error:
            return Outcome(source, problem=error.strerror or str(error))
        self._places[source.path], self._is_saved = (source.modified, source.size, reading.place), False
        return Outcome(source, reading, "" if reading.found or place[1] else NOTHING_IN_IT)


def _changes(chosen: list[Adapter], stop: Event) -> Iterator[list[Source]]:
    """File events are hints. A rescan stands behind them, and finds a folder that was not there before."""
    from thinktui.core.storage.watch import file_events

    def present() -> dict[str, Adapter]:
        return {os.path.realpath(folder): each for each in chosen if os.path.isdir(folder := each.transcript_folder())}

    def sources_at(path: str) -> Iterator[Source | None]:
        for folder, adapter in folders.items():
            inner = Path(path).relative_to(folder) if Path(path).is_relative_to(folder) else Path()
            for pattern in adapter.transcript_files:
                if inner.match(pattern) and len(inner.parts) == pattern.count("/") + 1:
                    yield _source(adapter, pattern, os.path.normpath(adapter.transcript_folder() / inner))

    names = [adapter.name for adapter in chosen]
    while not stop.is_set():
        folders, rescan_at = present(), 0.0
        yield recent(names)
        if not folders:
            stop.wait(1)
            continue
        with suppress(OSError, RuntimeError):
            for events in file_events(folders, stop, 1000):
                paths = {path for _, path in events}
                # Files can be written into a new folder before it is watched.
                if time.monotonic() >= rescan_at or any(map(os.path.isdir, paths)):
                    rescan_at = time.monotonic() + _RESCAN_SECONDS
                    yield recent(names)
                else:
                    changed = (source for path in paths for source in sources_at(path))
                    yield sorted(filter(None, changed))
                if present() != folders:
                    break
        stop.wait(1)
