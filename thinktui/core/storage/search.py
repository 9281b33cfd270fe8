"""Searches the spool without an index: raw bytes are sifted first, and only likely lines are decoded."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from thinktui.core.model.entries import DECODE_ERRORS, Entry, Notice, Record, Reply, Reported, Thought, decode_line
from thinktui.core.model.errors import SpoolError
from thinktui.core.model.query import Query
from thinktui.core.storage.reader import read_session
from thinktui.core.storage.spool import Spool

_SIFT_UP_TO_BYTES = 16_000_000
_SAMPLE_BYTES = 4096
_WRITTEN_ONCE = Thought | Reply | Notice
_decode_lines = msgspec.json.Decoder(Record).decode_lines


class Sieve:
    """Finds the places in a file's raw bytes where the longest of some words may be, in any case."""

    def __init__(self, words: Iterable[str]) -> None:
        word = max((part for word in words for part in word.split()), key=len, default="")
        spellings = [
            {json.dumps(form, ensure_ascii=False)[1:-1].encode().lower() for form in _cases(letter)} for letter in word
        ]
        self._needle = b"".join(map(min, spellings))
        self._pattern = None
        if any(len(forms) > 1 for forms in spellings):
            either = (b"(?:%s)" % b"|".join(map(re.escape, sorted(forms))) for forms in spellings)
            self._pattern = re.compile(b"".join(either))

    def lines(self, data: bytes) -> Iterator[bytes]:
        """The whole lines that may hold the word."""
        lowered, start = data.lower(), 0
        while (position := self._find(lowered, start)) >= 0 and (end := data.find(b"\n", position)) >= 0:
            yield data[data.rfind(b"\n", 0, position) + 1 : end]
            start = end + 1

    def passes_most_of(self, data: bytes) -> bool:
        """Going by the first few lines."""
        sample = data[:_SAMPLE_BYTES]
        return 2 * len(list(self.lines(sample))) > sample.count(b"\n")

    def passes_file(self, path: str) -> bool:
        try:
            return os.path.getsize(path) > _SIFT_UP_TO_BYTES or any(self.lines(Path(path).read_bytes()))
        except OSError:
            return False

    def _find(self, lowered: bytes, start: int) -> int:
        if self._pattern is None:
            return lowered.find(self._needle, start)
        found = self._pattern.search(lowered, start)
        return found.start() if found else -1


def search(spool: Spool, query: Query) -> Iterator[tuple[str, list[Entry]]]:
    """Each session's id and hits, newest session first. Sessions without any come too, so a caller can stop."""
    sieve = Sieve(query.words)
    stats = spool.sessions.stats()
    for file_id in sorted(stats, key=stats.__getitem__, reverse=True):
        if stats[file_id].modified < query.since:
            return
        path = spool.sessions.path(file_id)
        try:
            hits = _sift(path, sieve, query) if stats[file_id].size <= _SIFT_UP_TO_BYTES else None
            if hits is None:
                hits = query.select(read_session(path).timeline())
        except (OSError, SpoolError):
            continue
        yield file_id, hits


def _cases(letter: str) -> set[str]:
    forms = {letter, letter.lower(), letter.upper(), letter.upper().lower()}
    # Letters with a third form, which neither of the other two maps to.
    return forms | {odd for odd, plain in ("ςσ", "ẞß", "µμ") if plain in forms}


def _sift(path: str, sieve: Sieve, query: Query) -> list[Entry] | None:
    """The hits, or None if single lines cannot tell, and the session must be read."""
    with open(path, "rb", buffering=0) as file:
        data = file.readall()
    likely = _likely_records(data, sieve)
    entries: list[Entry] = [record for record in likely if isinstance(record, _WRITTEN_ONCE)]
    if len(entries) < len(likely) and any(isinstance(record, Reported) for record in likely):
        return None  # An action is spread over several lines.
    if not (hits := query.select(entries)):
        return hits
    # The file may still hold entries that the session has stopped showing.
    last = decode_line(data[data.rfind(b"\n", 0, -1) + 1 :])
    return hits if isinstance(last, Record) and last.seq <= hits[0].keep else None


def _likely_records(data: bytes, sieve: Sieve) -> Sequence[object]:
    if sieve.passes_most_of(data) and data.endswith(b"\n"):
        # One call for the whole file is twice as fast as picking out its lines, but stops at a damaged one.
        with suppress(*DECODE_ERRORS):
            return _decode_lines(data)
    return [decode_line(line) for line in sieve.lines(data)]
