"""Searches the spool without an index: raw bytes are sifted first, and only likely lines are decoded."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from thinktui.core.model.entries import Entry, decode_line
from thinktui.core.model.errors import SpoolError
from thinktui.core.model.query import Query
from thinktui.core.storage.reader import read_session
from thinktui.core.storage.spool import Spool

_SIFT_UP_TO_BYTES = 16_000_000


def search(spool: Spool, query: Query) -> Iterator[tuple[str, list[Entry]]]:
    """Each session's id and hits, newest session first. Sessions without any come too, so a caller can stop."""
    sieve = Sieve(query.words)
    stats = spool.sessions.stats()
    for file_id in sorted(stats, key=stats.__getitem__, reverse=True):
        if stats[file_id].modified < query.since:
            return
        path = spool.sessions.path(file_id)
        try:
            if sieve.word and stats[file_id].size <= _SIFT_UP_TO_BYTES:
                hits = _sift(path, sieve, query)
            else:
                hits = [entry for entry in read_session(path).entries.values() if query.matches(entry)]
        except (OSError, SpoolError):
            continue
        yield file_id, hits


class Sieve:
    """Finds the places in a file's raw bytes where the longest of some words may be, in any case."""

    def __init__(self, words: Iterable[str]) -> None:
        self.word = max((part for word in words for part in word.split()), key=len, default="")
        spellings = [
            {json.dumps(form, ensure_ascii=False)[1:-1].encode().lower() for form in _cases(letter)}
            for letter in self.word
        ]
        self._needle = b"".join(map(min, spellings))
        self._pattern = None
        if any(len(forms) > 1 for forms in spellings):
            either = (b"(?:%s)" % b"|".join(map(re.escape, sorted(forms))) for forms in spellings)
            self._pattern = re.compile(b"".join(either))

    def find(self, lowered: bytes, start: int = 0) -> int:
        if self._pattern is None:
            return lowered.find(self._needle, start)
        found = self._pattern.search(lowered, start)
        return found.start() if found else -1

    def passes_file(self, path: str) -> bool:
        try:
            return os.path.getsize(path) > _SIFT_UP_TO_BYTES or self.find(Path(path).read_bytes().lower()) >= 0
        except OSError:
            return False


def _cases(letter: str) -> set[str]:
    forms = {letter, letter.lower(), letter.upper(), letter.upper().lower()}
    # Letters with a third form, which neither of the other two maps to.
    return forms | {odd for odd, plain in ("ςσ", "ẞß", "µμ") if plain in forms}


def _sift(path: str, sieve: Sieve, query: Query) -> list[Entry]:
    with open(path, "rb", buffering=0) as file:
        data = file.readall()
    lowered = data.lower()
    hits: list[Entry] = []
    end = 0
    while (position := sieve.find(lowered, end)) >= 0 and (end := data.find(b"\n", position)) >= 0:
        entry = decode_line(data[data.rfind(b"\n", 0, position) + 1 : end])
        if isinstance(entry, Entry) and query.matches(entry):
            hits.append(entry)
    last = decode_line(data[data.rfind(b"\n", 0, -1) + 1 :]) if hits else None
    if not hits or (isinstance(last, Entry) and last.seq <= min(last.keep, hits[0].keep)):
        return hits
    # The file may still hold entries that the session has stopped showing.
    shown = read_session(path).entries
    return [hit for hit in hits if hit.seq in shown]
