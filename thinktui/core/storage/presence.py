"""Which servers and clients are running.

A server holds a lock on a file of its own, which even `kill -9` lets go. A client is known by its process. psutil is
imported late: a hook needs it once a turn, and a server never does.
"""

import os
import sys
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import msgspec

from thinktui.core.model.entries import DECODE_ERRORS
from thinktui.core.storage.files import is_still_at, read_regular, write_all
from thinktui.core.storage.leftovers import our_files
from thinktui.core.storage.locking import LockableFile, is_locked, lock_within
from thinktui.core.storage.spool import Spool

if TYPE_CHECKING:
    from psutil import Process

_FactT = TypeVar("_FactT")
_STALE_SECONDS = 300
_BETWEEN_CALLS = ".ended"
_PROCESS = "process:"
_ANCESTORS = 4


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
    if runner.startswith(_PROCESS):
        return _process_is_running(runner)
    # The id comes from a spool line, so it is not trusted as a path.
    return runner.isascii() and runner.isalnum() and is_locked(spool.servers / runner)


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
    return sorted(map(Path, our_files(spool.root, "servers")))


def find_client(program: str) -> tuple[str | None, list[str]]:
    """The nearest ancestor of this process that runs `program`: a name for it, and its command line."""
    import psutil

    try:
        for process in psutil.Process().parents()[:_ANCESTORS]:
            if _runs(process, program):
                return process_name(process.pid), process.cmdline()
    except (psutil.Error, OSError):
        pass
    return None, []


def _runs(process: "Process", program: str) -> bool:
    """Itself, or as an interpreter's script."""
    words = [process.name(), *process.cmdline()[:3]]
    names = {os.path.basename(word).lstrip(".").partition(".")[0] for word in words}
    # A shell or a launcher that runs the hook may have the client's name as an argument.
    return program in names and not any("thinktui-hook" in word for word in words)


def pid_of(name: str) -> int | None:
    """None for a process that cannot be seen from here."""
    machine, _, pid = name.removeprefix(_PROCESS).partition(":")
    is_a_pid = pid.isascii() and pid.isdigit() and len(pid) < 10
    return int(pid) if is_a_pid and machine == _machine() else None


def terminal_of(pid: int | None) -> str | None:
    """None for a process that is suspended, since its terminal then shows something else."""
    if os.name != "posix":
        return None
    # psutil keeps its first table of terminals for good, and has no public way to renew it.
    with suppress(ImportError, AttributeError):
        import_module("psutil._psposix").get_terminal_map.cache_clear()
    return _ask(pid, lambda process: None if process.status() == "stopped" else process.terminal())


def program_of(pid: int | None) -> str | None:
    return _ask(pid, lambda process: process.exe())


def descends_from(pid: int, ancestor: int) -> bool:
    return bool(_ask(pid, lambda process: any(each.pid == ancestor for each in (process, *process.parents()))))


def runs_under(pid: int, program: str) -> bool:
    return bool(_ask(pid, lambda top: any(_runs(process, program) for process in (top, *top.children(recursive=True)))))


def _ask(pid: int | None, question: "Callable[[Process], _FactT]") -> _FactT | None:
    import psutil

    try:
        return question(psutil.Process(pid)) if pid else None
    except (psutil.Error, OSError):
        return None


def process_name(pid: int) -> str:
    return f"{_PROCESS}{_machine()}:{pid}"


def _process_is_running(name: str) -> bool:
    """True if in doubt, as for a client in a container that shares the spool."""
    import psutil

    if (pid := pid_of(name)) is None:
        return True
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except (psutil.Error, OSError) as error:
        return not isinstance(error, psutil.NoSuchProcess)


@cache
def _machine() -> str:
    """The same for processes that can see one another. It does not give the host's name away."""
    from platform import node

    host = "" if sys.platform == "darwin" else node()  # A Mac's changes with the network.
    return f"{zlib.crc32(os.fsencode(host + os.path.realpath('/proc/self/ns/pid').rpartition('[')[2])):08x}"
