"""Digests that outlast a command, so that `ls` and a lookup need not read every file. Losing them is harmless."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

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
    for machine in ("", *sessions.links):
        with suppress(OSError, *DECODE_ERRORS):
            saved = msgspec.json.decode(read_regular(spool.digests_of(machine)), type=_Saved)
            if saved.version == __version__:
                sessions.digests |= {
                    id: digest for id, (stat, digest) in saved.digests.items() if sessions.stats.get(id) == stat
                }


@contextmanager
def remembered(spool: Spool, sessions: SessionCache) -> Iterator[SessionCache]:
    recall(spool, sessions)
    recalled = _worth_keeping(sessions)
    try:
        yield sessions
    finally:
        for machine, digests in _worth_keeping(sessions).items():
            if digests != recalled.get(machine):
                _save(spool.digests_of(machine), sessions, digests)


def _worth_keeping(sessions: SessionCache) -> dict[str, dict[str, Digest]]:
    """By machine."""
    kept: dict[str, dict[str, Digest]] = {machine: {} for machine in ("", *sessions.links)}
    for id, digest in sessions.digests.items():
        is_large = id in sessions.stats and sessions.stats[id].size > _WORTH_KEEPING_BYTES
        if is_large and not sessions.trouble(id):
            kept.get(digest.machine, kept[""])[id] = digest
    return kept


def _save(path: Path, sessions: SessionCache, digests: dict[str, Digest]) -> None:
    # Looked at again, so that nothing of a session that was purged meanwhile is written back.
    present = (id for id in digests if os.path.exists(sessions.file_of(id).path))
    saved = _Saved(__version__, {id: (sessions.stats[id], digests[id]) for id in present})
    with suppress(OSError, UnicodeError):
        if path.parent.is_dir():
            replace_file(path, msgspec.json.encode(saved))
