"""Agents that share a working tree: one may throw away what another has not committed. Nothing is blocked."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from thinktui.core.model.digest import Digest
from thinktui.core.model.git import find_repository
from thinktui.core.model.text import one_line, plural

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


def may_clash(digest: Digest, now: float) -> bool:
    return digest.discard is not None and now - digest.discard.at <= CLASH_SECONDS


def clash_among(digest: Digest, open_sessions: Iterable[Digest]) -> Clash | None:
    if (discard := digest.discard) is None:
        return None
    for other in open_sessions:
        edited_before = (path for path, at in other.uncommitted.items() if at <= discard.at)
        at_risk = [path for path in edited_before if _tree_of(path) == discard.tree]
        if at_risk:
            return Clash(digest, discard.command, other, len(at_risk))
    return None


def _tree_of(path: str) -> str | None:
    found = find_repository(os.path.dirname(os.path.realpath(path)))
    return found and found[0]
