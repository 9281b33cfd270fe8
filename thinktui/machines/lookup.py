"""Finds the session that a user means: by id, by name, as `last`, by the start of an id, or by words of its title."""

import re
from collections.abc import Callable, Sequence

from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.handles import machine_of, own_id
from thinktui.core.model.identity import slug
from thinktui.core.model.text import one_line, words_of
from thinktui.core.storage import trash
from thinktui.core.storage.search import Sieve
from thinktui.machines.candidates import Candidate
from thinktui.machines.every import Machines

LAST = "last"
_LISTED = 8


def find_session(machines: Machines, wanted: str) -> str:
    return _find(machines.candidates(), wanted, "session")[0].file_id


def find_trashed(machines: Machines, wanted: str) -> trash.Trashed:
    """Of a session that was cleared several times, the latest copy."""
    found = _find(machines.candidates(in_trash=True), wanted, "session in the trash")
    return next(file.trashed for file in found if file.trashed)


def find_everywhere(machines: Machines, wanted: str, *, by_title: bool) -> tuple[list[str], list[trash.Trashed]]:
    """One session: its present file, if any, and its copies in the trash. A copy's own id means that copy alone."""
    found = _find([*machines.candidates(), *machines.candidates(in_trash=True)], wanted, "session", by_title=by_title)
    file_ids = [file.file_id for file in found if not file.trashed]
    return file_ids, [file.trashed for file in found if file.trashed]


def _find(files: Sequence[Candidate], wanted: str, noun: str, *, by_title: bool = True) -> list[Candidate]:
    """The files of one session, by the first way that matches any. `NAME:` keeps to one machine."""
    ways: list[Callable[[Sequence[Candidate], str], list[Candidate]]] = [_by_name, _as_last, _by_start_of_id]
    if by_title:
        ways.append(_by_title)
    words, machine = wanted, wanted.partition(":")[0]
    if ":" in wanted and (there := [file for file in files if machine_of(file.file_id) == machine]):
        files, words = there, wanted.partition(":")[2]
    found = _by_id(files, wanted) or next(filter(None, (way(files, words) for way in ways)), [])
    if not found:
        raise ThinktuiError(f"no {noun} matches {wanted!r}")
    distinct = list({file.file_id: file for file in found}.values())
    if len(distinct) > 1:
        listed = ", ".join(f"{file.file_id} ({one_line(file.title(), 40)})" for file in distinct[:_LISTED])
        more = f" and {len(distinct) - _LISTED} more" if len(distinct) > _LISTED else ""
        raise ThinktuiError(f"{wanted!r} matches several sessions: {listed}{more}")
    return found


def _by_id(files: Sequence[Candidate], wanted: str) -> list[Candidate]:
    return [file for file in files if wanted in (file.file_id, file.full_id)]


def _by_name(files: Sequence[Candidate], wanted: str) -> list[Candidate]:
    start = f"{slug(wanted)}-"
    likely = (file for file in files if own_id(file.file_id).startswith(start))
    return [file for file in likely if file.name() == wanted]


def _as_last(files: Sequence[Candidate], wanted: str) -> list[Candidate]:
    return _by_id(files, files[0].file_id) if wanted == LAST and files else []


def _by_start_of_id(files: Sequence[Candidate], wanted: str) -> list[Candidate]:
    if not wanted:
        return []
    return [file for file in files if own_id(file.full_id).startswith(wanted)]


def _by_title(files: Sequence[Candidate], wanted: str) -> list[Candidate]:
    """Each word must start one of the title's. A title that has just those words wins."""
    if not (words := words_of(wanted)):
        return []
    # Only a Latin letter or a digit joins a word to what is before it, since Chinese has no spaces.
    starts = [re.compile(rf"(?<![a-z0-9]){word}") for word in words]
    sieve = Sieve(words)
    titles = {}
    for file in files:
        if file.known_title or sieve.passes_file(file.path):
            titles[file] = file.title().lower()
    found = [file for file, title in titles.items() if all(start.search(title) for start in starts)]
    exact = [file for file in found if words_of(titles[file]) == words]
    return exact or found
