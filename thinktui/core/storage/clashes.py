"""Agents that share a working tree: one may throw away what another has not committed. Nothing is blocked."""

import os
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

from thinktui.core.model.digest import Digest
from thinktui.core.model.git import find_repository
from thinktui.core.model.text import one_line, plural
from thinktui.core.storage.cache import SessionCache

CLASH_SECONDS = 3600
"""A clash needs the user for this long, or until they prompt the agent that caused it."""


class Clash(NamedTuple):
    culprit: Digest
    command: str
    other: Digest
    files: int

    @property
    def words(self) -> str:
        culprit, other = one_line(self.culprit.title, 40), one_line(self.other.title, 40)
        return f"{one_line(self.command, 60)} in “{culprit}” endangers {plural(self.files, 'file')} of “{other}”"


def clash_of(cache: SessionCache, file_id: str) -> Clash | None:
    digest = cache.digest(file_id)
    if (discard := digest.discard) is None or cache.clock() - discard.at > CLASH_SECONDS:
        return None
    recent = takewhile(cache.is_recent, cache.newest_first())
    for other in _open_among(cache, recent, file_id):
        edited_before = (path for path, at in other.uncommitted.items() if at <= discard.at)
        at_risk = [path for path in edited_before if _tree_of(path) == discard.tree]
        if at_risk:
            return Clash(digest, discard.command, other, len(at_risk))
    return None


def shared_files(cache: SessionCache, file_id: str) -> dict[str, str]:
    """By the absolute path of each file that another open session has edited too, that session's title."""
    own = cache.digest(file_id).uncommitted
    if not own or not cache.is_open(file_id):
        return {}
    alike = [id for id, other in cache.digests.items() if not own.keys().isdisjoint(other.uncommitted)]
    others = _open_among(cache, alike, file_id)
    return {path: other.title for other in others for path in own.keys() & other.uncommitted.keys()}


def _open_among(cache: SessionCache, file_ids: Iterable[str], but: str) -> Iterator[Digest]:
    return (cache.digest(id) for id in file_ids if id != but and cache.is_open(id))


def _tree_of(path: str) -> str | None:
    found = find_repository(os.path.dirname(os.path.realpath(path)))
    return found and found[0]
