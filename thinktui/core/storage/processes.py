"""Names a client's process, so that a reader can tell when it has died without a word to its hooks.

psutil is imported late: a hook needs it once a turn, and a server never does.
"""

import os
import zlib
from functools import cache

PREFIX = "process:"
_ANCESTORS = 4


def find_client(program: str) -> str | None:
    """A name for the nearest ancestor of this process that runs `program`, itself or as an interpreter's script."""
    import psutil

    try:
        for process in psutil.Process().parents()[:_ANCESTORS]:
            words = [process.name(), *process.cmdline()[:3]]
            names = {os.path.basename(word).lstrip(".").partition(".")[0] for word in words}
            # A shell or a launcher that runs the hook may have the client's name as an argument.
            if program in names and not any("thinktui-hook" in word for word in words):
                return name_of(process.pid)
    except (psutil.Error, OSError):
        pass
    return None


def name_of(pid: int) -> str:
    return f"{PREFIX}{_machine()}:{pid}"


def is_running(name: str) -> bool:
    """True if in doubt, as for a client in a container that shares the spool."""
    import psutil

    machine, _, pid = name.removeprefix(PREFIX).partition(":")
    if machine != _machine() or not (pid.isascii() and pid.isdigit() and len(pid) < 10):
        return True
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except (psutil.Error, OSError) as error:
        return not isinstance(error, psutil.NoSuchProcess)


@cache
def _machine() -> str:
    """The same for processes that can see one another. It does not give the host's name away."""
    from platform import node

    return f"{zlib.crc32(os.fsencode(node() + os.path.realpath('/proc/self/ns/pid').rpartition('[')[2])):08x}"
