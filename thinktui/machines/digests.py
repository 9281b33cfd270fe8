"""Digests that outlast a command, so that `ls` and a lookup need not read every file. Losing them is harmless."""

from contextlib import suppress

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


class RememberingCache(SessionCache):
    """Call `save` when done."""

    def __init__(self, spool: Spool) -> None:
        super().__init__(spool)
        with suppress(OSError, *DECODE_ERRORS):
            saved = msgspec.json.decode(read_regular(spool.digests), type=_Saved)
            if saved.version == __version__:
                self.digests = {
                    id: digest for id, (stat, digest) in saved.digests.items() if self.stats.get(id) == stat
                }
        self._loaded = self.digests.copy()

    def save(self) -> None:
        present = (id for id in self.digests if id in self.stats)
        large = (id for id in present if self.stats[id].size > _WORTH_KEEPING_BYTES)
        worth = (id for id in large if not self.trouble(id))
        digests = {id: self.digests[id] for id in worth}
        if digests != self._loaded:
            # Looked at again, so that nothing of a session that was purged meanwhile is written back.
            kept = {id: (self.stats[id], digest) for id, digest in digests.items() if self._folder.stat_of(id)}
            with suppress(OSError, UnicodeError):
                replace_file(self._spool.digests, msgspec.json.encode(_Saved(__version__, kept)))
