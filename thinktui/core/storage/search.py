"""Searches the spool without an index: raw bytes are sifted first, and only likely lines are decoded."""

import json
import re
from collections.abc import Iterator

from thinktui.core.model.entries import Entry, decode_line
from thinktui.core.model.errors import SpoolError
from thinktui.core.model.query import Query
from thinktui.core.storage.reader import read_session
from thinktui.core.storage.spool import Spool

_SIFT_UP_TO_BYTES = 16_000_000


def search(spool: Spool, query: Query) -> Iterator[tuple[str, list[Entry]]]:
    """Each session's id and hits, newest session first. Sessions without any come too, so a caller can stop."""
    needle = _needle(query)
    stats = spool.sessions.stats()
    for file_id in sorted(stats, key=stats.__getitem__, reverse=True):
        if stats[file_id].modified < query.since:
            return
        path = spool.sessions.path(file_id)
        try:
            if needle and stats[file_id].size <= _SIFT_UP_TO_BYTES:
                hits = _sift(path, needle, query)
            else:
                hits = [entry for entry in read_session(path).entries.values() if query.matches(entry)]
        except (OSError, SpoolError):
            continue
        yield file_id, hits


def _needle(query: Query) -> bytes | re.Pattern[bytes] | None:
    """What a matching line must hold once its ASCII letters are lowered: the query's longest word, as JSON."""
    word = max((part for word in query.words for part in word.split()), key=len, default="")
    spellings = [
        {json.dumps(form, ensure_ascii=False)[1:-1].encode().lower() for form in _cases(letter)} for letter in word
    ]
    if all(len(forms) == 1 for forms in spellings):
        return b"".join(min(forms) for forms in spellings) or None
    return re.compile(b"".join(b"(?:%s)" % b"|".join(map(re.escape, sorted(forms))) for forms in spellings))


def _cases(letter: str) -> set[str]:
    forms = {letter, letter.lower(), letter.upper(), letter.upper().lower()}
    # Letters with a third form, which neither of the other two maps to.
    return forms | {odd for odd, plain in ("ςσ", "ẞß", "µμ") if plain in forms}


def _sift(path: str, needle: bytes | re.Pattern[bytes], query: Query) -> list[Entry]:
    with open(path, "rb", buffering=0) as file:
        data = file.readall()
    lowered = data.lower()
    hits: list[Entry] = []
    end = 0
    while (position := _find(lowered, needle, end)) >= 0 and (end := data.find(b"\n", position)) >= 0:
        entry = decode_line(data[data.rfind(b"\n", 0, position) + 1 : end])
        if isinstance(entry, Entry) and query.matches(entry):
            hits.append(entry)
    last = decode_line(data[data.rfind(b"\n", 0, -1) + 1 :]) if hits else None
    if not hits or (isinstance(last, Entry) and last.seq <= min(last.keep, hits[0].keep)):
        return hits
    # The file may still hold entries that the session has stopped showing.
    shown = read_session(path).entries
    return [hit for hit in hits if hit.seq in shown]


def _find(data: bytes, needle: bytes | re.Pattern[bytes], start: int) -> int:
    if isinstance(needle, bytes):
        return data.find(needle, start)
    found = needle.search(data, start)
    return found.start() if found else -1
