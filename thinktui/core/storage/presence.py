"""Which servers are running. Each holds a lock on a file of its own, which even `kill -9` lets go."""

import os
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from thinktui.core.model.entries import DECODE_ERRORS
from thinktui.core.storage import processes
from thinktui.core.storage.files import is_still_at, read_regular, write_all
from thinktui.core.storage.lock_probe import is_locked
from thinktui.core.storage.locking import LockableFile, lock_within
from thinktui.core.storage.spool import Spool

_STALE_SECONDS = 60


class ServerInfo(msgspec.Struct, frozen=True):
    """What a running server has written of itself, for `doctor`."""

    client: str = "unknown"
    project: str = ""


class Presence:
    """This server's own sign of life."""

    def __init__(self, spool: Spool) -> None:
        self.id = os.urandom(6).hex()
        self._spool = spool
        self._path = str(spool.servers / self.id)
        self._file: LockableFile | None = None
        self._stat: os.stat_result | None = None

    def announce(self, client: str, project: str) -> bool:
        """Make sure that this server is seen as running, even in a spool that was deleted or put back from a copy."""
        if self._file and self._stat and is_still_at(self._stat, self._path):
            return True
        self.withdraw()
        try:
            self._file = LockableFile(self._spool.open(self._path, os.O_RDWR))
            self._stat = os.fstat(self._file.descriptor)
            lock_within(self._file.descriptor, 0.5)
            write_all(self._file.descriptor, msgspec.json.encode(ServerInfo(client, project)))
        except OSError:
            return self._file is not None
        _sweep(self._spool)
        return True

    def withdraw(self) -> None:
        file, self._file = self._file, None
        if file:
            file.close()
            with suppress(OSError):
                os.unlink(self._path)


def is_running(spool: Spool, server_id: str) -> bool:
    if server_id.startswith(processes.PREFIX):
        return processes.is_running(server_id)
    # The id comes from a spool line, so it is not trusted as a path.
    return server_id.isascii() and server_id.isalnum() and is_locked(spool.servers / server_id)


def running_servers(spool: Spool) -> list[ServerInfo]:
    servers = []
    for path in _files(spool):
        if is_running(spool, path.name):
            try:
                servers.append(msgspec.json.decode(read_regular(path), type=ServerInfo))
            except (OSError, *DECODE_ERRORS):
                servers.append(ServerInfo())
    return servers


def _sweep(spool: Spool) -> None:
    for path in _files(spool):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _STALE_SECONDS and not is_running(spool, path.name):
                path.unlink()


def _files(spool: Spool) -> list[Path]:
    try:
        return sorted(spool.servers.iterdir())
    except OSError:
        return []
