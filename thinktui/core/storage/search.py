"""Searches the spool without an index: a session is read only if its raw bytes may hold the words."""

import json
import os
import re
from collections.abc import Iterable, Iterator

from thinktui.core.files import read_regular
from thinktui.core.model.entries import Entry
from thinktui.core.model.errors import SpoolError
from thinktui.core.model.query import Query
from thinktui.core.storage.reader import read_session
from thinktui.core.storage.spool import SessionFolder

_SIFT_UP_TO_BYTES = 16_000_000


class Sieve:
    """Tells whether a file's raw bytes may hold the longest of some words, in any case."""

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

    def passes_file(self, path: str) -> bool:
        try:
            if os.path.getsize(path) > _SIFT_UP_TO_BYTES:
                return True
            lowered = read_regular(path).lower()
        except OSError:
            return False
        return bool(self._pattern.search(lowered)) if self._pattern else self._needle in lowered


def search(folder: SessionFolder, query: Query) -> Iterator[tuple[str, list[Entry]]]:
    """Each session's id and hits, newest session first. Sessions without any come too, so a caller can stop."""
    sieve = Sieve(query.words)
    stats = folder.stats()
    for file_id in sorted(stats, key=stats.__getitem__, reverse=True):
        if stats[file_id].modified < query.since:
            return
        path = folder.path(file_id)
        try:
            hits = query.select(read_session(path).timeline()) if sieve.passes_file(path) else []
        except (OSError, SpoolError):
            continue
        yield file_id, hits


def _cases(letter: str) -> set[str]:
    forms = {letter, letter.lower(), letter.upper(), letter.upper().lower()}
    # Letters with a third form, which neither of the other two maps to.
    return forms | {odd for odd, plain in ("ςσ", "ẞß", "µμ") if plain in forms}
