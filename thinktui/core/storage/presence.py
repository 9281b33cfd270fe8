"""Which servers are running. Each holds a lock on a file of its own, which even `kill -9` lets go."""

import os
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from thinktui.core import processes
from thinktui.core.files import is_still_at, read_regular, write_all
from thinktui.core.model.entries import DECODE_ERRORS
from thinktui.core.storage.leftovers import our_files
from thinktui.core.storage.locking import LockableFile, is_locked, lock_within
from thinktui.core.storage.spool import Spool

_STALE_SECONDS = 300
_BETWEEN_CALLS = ".ended"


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

    def withdraw(self, *, may_come_back: bool = False) -> None:
        file, self._file = self._file, None
        if file is None:
            return
        with suppress(OSError):
            if may_come_back:
                os.close(self._spool.open(self._path + _BETWEEN_CALLS, os.O_WRONLY))
        file.close()
        with suppress(OSError):
            os.unlink(self._path)


def may_go_on(spool: Spool, runner: str) -> bool:
    """It is running, or has only just ended in a way that suggests a client which connects for each call."""
    if is_running(spool, runner):
        return True
    try:
        return (
            runner.isalnum()
            and time.time() - (spool.servers / f"{runner}{_BETWEEN_CALLS}").stat().st_mtime < _STALE_SECONDS
        )
    except OSError:
        return False


def is_running(spool: Spool, runner: str) -> bool:
    """A server by its id, or a client or a hook by the name of its process."""
    if runner.startswith(processes.NAME_PREFIX):
        return processes.is_running(runner)
    # The id comes from a spool line, so it is not trusted as a path.
    return runner.isascii() and runner.isalnum() and is_locked(spool.servers / runner)


def running_ids(spool: Spool) -> list[str]:
    return [path.name for path in _files(spool) if is_running(spool, path.name)]


def running_servers(spool: Spool) -> list[ServerInfo]:
    servers = []
    for server_id in running_ids(spool):
        try:
            servers.append(msgspec.json.decode(read_regular(spool.servers / server_id), type=ServerInfo))
        except (OSError, *DECODE_ERRORS):
            servers.append(ServerInfo())
    return servers


def _sweep(spool: Spool) -> None:
    for path in _files(spool):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _STALE_SECONDS and not is_running(spool, path.name):
                path.unlink()


def _files(spool: Spool) -> list[Path]:
    return sorted(map(Path, our_files(spool.root, "servers")))
