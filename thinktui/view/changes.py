"""Tells what has happened to a session since it was last looked at, without walking the session."""

from collections.abc import Container
from itertools import islice, takewhile
from typing import NamedTuple

from thinktui.core.model.entries import Entry
from thinktui.core.model.session import Session


class News(NamedTuple):
    gone: list[int]
    fresh: list[Entry]
    """The changed entries, then the new ones in order."""


class Bookmark:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.next_seq = session.next_seq
        self._dropped = session.dropped_count
        self._change = next(reversed(session.activity.changes), None)

    def news(self, known: Container[int]) -> News | None:
        """None if so much has happened that the session no longer remembers it all."""
        session, changes = self._session, self._session.activity.changes
        dropped = session.dropped_count - self._dropped
        changed = list(takewhile(lambda change: change is not self._change, reversed(changes)))
        if dropped > len(session.dropped) or len(changed) == changes.maxlen:
            return None
        gone = list(islice(reversed(session.dropped), dropped))
        new = list(takewhile(lambda seq: seq not in known, reversed(session.entries)))
        seqs = [*(change.entry for change in changed if change.entry in known), *reversed(new)]
        return News(gone[::-1], [session.entries[seq] for seq in seqs if seq in session.entries])
