"""Which servers are running. Each holds a lock on a file of its own, which even `kill -9` lets go."""

import os
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from thinktui.core.model.entries import DECODE_ERRORS
from thinktui.core.storage import processes
from thinktui.core.storage.files import write_all
from thinktui.core.storage.locking import lock_within, try_lock
from thinktui.core.storage.spool import Spool

_STALE_SECONDS = 60


class ServerInfo(msgspec.Struct, frozen=True):
    client: str = "unknown"
    project: str = ""


class Presence:
    def __init__(self, spool: Spool) -> None:
        self.id = os.urandom(6).hex()
        self._spool = spool
        self._path = str(spool.servers / self.id)
        self._descriptor: int | None = None

    def announce(self, client: str, project: str) -> bool:
        """Make sure that this server is seen as running, even in a spool that was deleted and made again."""
        if self._descriptor is not None and os.access(self._path, os.F_OK):
            return True
        self.withdraw()
        try:
            self._descriptor = self._spool.open(self._path, os.O_RDWR)
            lock_within(self._descriptor, 0.5)
            write_all(self._descriptor, msgspec.json.encode(ServerInfo(client, project)))
        except OSError:
            return self._descriptor is not None
        _sweep(self._spool)
        return True

    def withdraw(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None
            with suppress(OSError):
                os.unlink(self._path)


def is_running(spool: Spool, server_id: str) -> bool:
    if server_id.startswith(processes.PREFIX):
        return processes.is_running(server_id)
    # The id comes from a spool line, so it is not trusted as a path.
    if not (server_id.isascii() and server_id.isalnum()):
        return False
    try:
        descriptor = os.open(spool.servers / server_id, os.O_RDONLY)
        try:
            return not try_lock(descriptor, shared=True)
        finally:
            os.close(descriptor)
    except OSError:
        return False


def running_servers(spool: Spool) -> list[ServerInfo]:
    servers = []
    for path in _files(spool):
        if is_running(spool, path.name):
            try:
                servers.append(msgspec.json.decode(path.read_bytes(), type=ServerInfo))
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
