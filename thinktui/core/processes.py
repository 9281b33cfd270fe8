"""The clients' processes. psutil is imported late: a hook needs it once a turn, and a server seldom does."""

import os
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from psutil import Process

_FactT = TypeVar("_FactT")
NAME_PREFIX = "process:"
_ANCESTORS = 4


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
    machine, _, pid = name.removeprefix(NAME_PREFIX).partition(":")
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


def command_of(pid: int | None) -> list[str]:
    return _ask(pid, lambda process: process.cmdline()) or []


def in_terminals(program: str) -> list[tuple[str, list[str]]]:
    """The folder and the command line of each process that runs it at a terminal."""
    import psutil

    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.name().startswith(program) and _has_a_terminal(process):
                found.append((process.cwd(), process.cmdline()))
    return found


def _has_a_terminal(process: "Process") -> bool:
    return os.name != "posix" or terminal_of(process.pid) is not None or process.status() == "stopped"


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
    return f"{NAME_PREFIX}{_machine()}:{pid}"


def is_running(name: str) -> bool:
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
