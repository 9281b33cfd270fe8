"""A transcript that is a file of JSON lines. It is read a line at a time, so that its size does not matter.

A place in it is `[resume, done, check, carried]`. `done` is how far it has been read. The next reading starts at
`resume`, to learn of the calls that are still open. `check` is a checksum of the bytes before `done`.
"""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from io import BufferedReader
from itertools import islice

from thinktui.clients.contract import Origin, Reading, Rewritten, Source, Transcripts
from thinktui.clients.events import Event, Json
from thinktui.clients.payloads import members
from thinktui.core.files import open_regular
from thinktui.core.model.checksum import checksum

MAX_LINE_BYTES = 32 * 1024 * 1024
_LARGEST_DOCUMENT = 64 * 1024 * 1024
_OPENING_LINES = 200
_REREAD_BYTES = 2_000_000
_CHECKED_BYTES = 1024
_END_BYTES = 2000


class LinesReading(Reading):
    """A client's subclass translates the lines."""

    offset = 0
    """Where the line that is being translated begins."""

    def __init__(self, source: Source, place: object = None, until: object = None) -> None:
        super().__init__()
        self.source, self.place, self._until = source, place, until
        self.carried: Json = {}
        """The little that must be known of all the lines before. It is saved, so it holds nobody's words."""
        if isinstance(place, list) and len(place) == 4:
            self.carried = members(place[3]).copy()

    @property
    def is_settled(self) -> bool:
        """A new reading could take over here: no line so far is needed to understand those to come."""
        return True

    def origin_in(self, lines: Iterable[Json]) -> Origin | None:
        """From the first lines. None unless they are this client's."""
        return None

    def begin(self, first_lines: Iterable[Json]) -> None:
        """For what the file's start says about all the rest."""

    def translate(self, line: Json) -> Iterable[Event]:
        raise NotImplementedError

    def id_of(self, line: Json) -> str:
        """The client's own, if a line has one that stays the same when the line is written again."""
        return ""

    def origin(self) -> Origin | None:
        with open(open_regular(self.source.path), "rb") as file:
            return self.origin_in(self._first_lines(file))

    def events(self) -> Iterator[Event]:
        with open(open_regular(self.source.path), "rb", 1 << 17) as file:
            assert isinstance(file, BufferedReader)
            resume, done = _offsets(file, self.place)
            last = _offsets(file, self._until)[1] if self._until else sys.maxsize
            self.begin(self._first_lines(file))
            carried = self.carried.copy()
            for end, data, line in self._lines(file, max(resume, done - _REREAD_BYTES)):
                if end > last:
                    break
                self.offset, self.records = end - len(data), self.records + 1
                events = list(self.translate(line)) if line else []
                if end > done:
                    done = end
                    if line is None:
                        self.damaged += 1
                    elif events:
                        yield from keyed(events, self._key_of(line, data, end))
                else:
                    # They were counted the last time.
                    self.unknown_records.clear()
                    self.unknown_results.clear()
                if self.is_settled:
                    resume, carried = end, self.carried.copy()
            self.place = [resume, done, _check(file, done), carried]

    def _key_of(self, line: Json, data: bytes, end: int) -> str:
        if own_id := self.id_of(line):
            return own_id
        # Only lines without a time can be the same twice.
        return checksum(data.strip()) if "timestamp" in line else f"{self.source.name} {end} {checksum(data)}"

    def _first_lines(self, file: BufferedReader) -> Iterator[Json]:
        return (line for _, _, line in islice(self._lines(file, 0), _OPENING_LINES) if line)

    def _lines(self, file: BufferedReader, start: int) -> Iterator[tuple[int, bytes, Json | None]]:
        """Where each line ends, its bytes, and what it holds: None if it is damaged."""
        end, decode = file.seek(start), _decoder()
        while data := file.readline(MAX_LINE_BYTES):
            end, is_too_long = end + len(data), len(data) == MAX_LINE_BYTES
            while len(data) == MAX_LINE_BYTES and not data.endswith(b"\n"):
                end += len(data := file.readline(MAX_LINE_BYTES))
            line = None if is_too_long else _value(data, decode)
            self.is_cut_off = line is None and not is_too_long and not data.endswith(b"\n")
            if self.is_cut_off:
                return
            yield end, data, line


class LinesTranscripts(Transcripts):
    reading: type[LinesReading]
    patterns: tuple[str, ...] = ()
    """Of a conversation's file, in any of the watched folders."""
    sub_agent_patterns: tuple[str, ...] = ()

    def name_of(self, path: str) -> str:
        return os.path.basename(path)

    def companions(self, path: str) -> list[str]:
        """The files of its sub-agents, where their place follows from its own."""
        return []

    def recent(self, since: float) -> Iterator[Source]:
        from glob import glob

        for folder in self.watched():
            for pattern in (*self.patterns, *self.sub_agent_patterns):
                for inner in glob(os.path.normpath(pattern), root_dir=folder, include_hidden=True):
                    source = self.source(os.path.join(folder, inner), pattern)
                    if source.stamp and source.modified >= since:
                        yield source

    def changed(self, paths: set[str]) -> Iterator[Source]:
        from pathlib import Path

        for folder in self.watched():
            real = os.path.realpath(folder)
            for inner in (path.relative_to(real) for path in map(Path, paths) if path.is_relative_to(real)):
                for pattern in (*self.patterns, *self.sub_agent_patterns):
                    is_match = inner.match(pattern) and len(inner.parts) == pattern.count("/") + 1
                    if is_match and (source := self.source(os.path.join(folder, inner), pattern)).stamp:
                        yield source

    def source_of(self, origin: Origin) -> Source | None:
        if not origin.transcript:
            return None
        source = self.source(origin.transcript)
        source.first_turn = origin.turn if origin.agent else ""
        return source

    def in_file(self, copy: str, original: str) -> list[Source]:
        source = self.source(copy)
        source.name, source.original = self.name_of(original), original
        if self.origin(source) is None:
            return []
        return [source, *map(self.source, self.companions(original))]

    def origin(self, source: Source) -> Origin | None:
        return self.reading(source).origin()

    def read(self, source: Source, place: object, until: object = None) -> Reading:
        return self.reading(source, place, until)

    def end(self, source: Source) -> object:
        with open(open_regular(source.path), "rb") as file:
            end = file.seek(0, os.SEEK_END)
            # Its last line may be half written.
            while end:
                start = file.seek(max(0, end - 65536))
                whole_lines = file.read(end - start).rfind(b"\n") + 1
                end = start + whole_lines
                if whole_lines:
                    break
            return [end, end, _check(file, end)]

    def bytes_after(self, source: Source, place: object) -> int:
        match source.stamp, place:
            case [_, int(size), *_], [_, int(done), *_]:
                return size - done
            case [_, int(size), *_], _:
                return size
        return 0

    def source(self, path: str, pattern: str = "") -> Source:
        source = Source(path, self.name_of(path))
        source.is_sub_agents = pattern in self.sub_agent_patterns
        try:
            found = os.stat(path)
        except (OSError, ValueError):
            return source
        source.modified, source.stamp = found.st_mtime, [found.st_mtime, found.st_size]
        return source


def document_in(path: str) -> Json:
    """A transcript that is one JSON object. Such a file cannot be read in part, so its size has a limit."""
    with open(open_regular(path), "rb") as file:
        if os.fstat(file.fileno()).st_size > _LARGEST_DOCUMENT:
            raise OSError(f"it is larger than {_LARGEST_DOCUMENT >> 20} MB")
        if (document := _value(file.read(), _decoder())) is None:
            raise OSError("it is cut off, or is not JSON")
    return document


def ends_of(path: str) -> bytes:
    """Its start and its end. A document's small members are in those, in whatever order its keys are."""
    with open(open_regular(path), "rb") as file:
        start = file.read(_END_BYTES)
        file.seek(max(len(start), os.fstat(file.fileno()).st_size - _END_BYTES))
        return start + file.read(_END_BYTES)


def lines_with(path: str, wanted: str, before: int = sys.maxsize) -> Iterator[Json]:
    """The lines that hold some text, last first. Only those are decoded."""
    from mmap import ACCESS_READ, mmap

    try:
        with open(open_regular(path), "rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as content:
            while (found := content.rfind(wanted.encode(), 0, before)) >= 0:
                before = content.rfind(b"\n", 0, found) + 1
                content.seek(before)
                if line := _value(content.readline(), json.loads):
                    yield line
    except (OSError, ValueError):
        return


def _offsets(file: BufferedReader, place: object) -> tuple[int, int]:
    match place:
        case None:
            return 0, 0
        case [int(resume), int(done), check, *_] if 0 <= resume <= done and check == _check(file, done):
            return resume, done
        case [int(resume), int(done)] if 0 <= resume <= done <= file.seek(0, os.SEEK_END):
            return resume, done  # As releases up to 0.3 stored it.
    raise Rewritten


def _check(file: BufferedReader, end: int) -> str:
    start = file.seek(max(0, end - _CHECKED_BYTES))
    return checksum(file.read(end - start))


def keyed(events: list[Event], line_key: str) -> Iterator[Event]:
    """Counted by kind, since whether a line gives a turn's end, say, depends on where the reading began."""
    counts: dict[type[Event], int] = {}
    for event in events:
        number = counts[type(event)] = counts.get(type(event), 0) + 1
        event.key = event.key or f"{line_key} {type(event).__name__} {number}"
        yield event


def _decoder() -> Callable[[bytes], object]:
    """msgspec is the faster, but a hook has no time to import it."""
    return getattr(sys.modules.get("msgspec.json"), "decode", json.loads)


def _value(data: bytes, decode: Callable[[bytes], object]) -> Json | None:
    try:
        value = decode(data)
    except (ValueError, RecursionError):
        try:
            value = json.loads(data.decode("utf-8-sig", "replace").strip() or "{}")
        except (ValueError, RecursionError):
            return None
    return value if isinstance(value, dict) else None
