"""Digests that outlast a command, so that `ls` and a lookup need not read every file. Losing them is harmless."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec

from thinktui import __version__
from thinktui.core.files import read_regular, replace_file
from thinktui.core.model.digest import Digest
from thinktui.core.model.entries import DECODE_ERRORS
from thinktui.core.storage.spool import FileStat, Spool
from thinktui.machines.cache import SessionCache

_WORTH_KEEPING_BYTES = 32_000
"""A smaller session is read about as fast as its digest."""


class _Saved(msgspec.Struct):
    version: str
    digests: dict[str, tuple[FileStat, Digest]]


def recall(spool: Spool, sessions: SessionCache) -> None:
    with suppress(OSError, *DECODE_ERRORS):
        saved = msgspec.json.decode(read_regular(spool.digests), type=_Saved)
        if saved.version == __version__:
            sessions.digests = {
                id: digest for id, (stat, digest) in saved.digests.items() if sessions.stats.get(id) == stat
            }


@contextmanager
def remembered(spool: Spool, sessions: SessionCache) -> Iterator[SessionCache]:
    recall(spool, sessions)
    recalled = sessions.digests.copy()
    try:
        yield sessions
    finally:
        _save(spool, sessions, recalled)


def _save(spool: Spool, sessions: SessionCache, recalled: dict[str, Digest]) -> None:
    present = (id for id in sessions.digests if id in sessions.stats)
    large = (id for id in present if sessions.stats[id].size > _WORTH_KEEPING_BYTES)
    worth = (id for id in large if not sessions.trouble(id))
    digests = {id: sessions.digests[id] for id in worth}
    if digests != recalled:
        # Looked at again, so that nothing of a session that was purged meanwhile is written back.
        kept = {
            id: (sessions.stats[id], digest)
            for id, digest in digests.items()
            if os.path.exists(sessions.file_of(id).path)
        }
        with suppress(OSError, UnicodeError):
            replace_file(spool.digests, msgspec.json.encode(_Saved(__version__, kept)))
