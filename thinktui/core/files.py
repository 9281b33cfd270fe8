"""Ways of opening and writing a file that never hang and lose nothing. It is light enough for the hook command."""

import errno
import os
import stat
import sys
import time
from collections.abc import Callable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

AnyPath = str | os.PathLike[str]

_FLAGS = getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)
_SHARING_SECONDS = 0.5 if sys.platform == "win32" else 0


def open_at_once(path: AnyPath, flags: int) -> int:
    """Open whatever is there, without waiting as a FIFO would have us. A new file is private."""
    return os.open(path, flags | _FLAGS, 0o600)


def open_regular(path: AnyPath, flags: int = os.O_RDONLY) -> int:
    """Anything but a regular file is an error: a device, for one, would swallow what is written to it."""
    try:
        descriptor = open_at_once(path, flags)
    except FileNotFoundError:
        if not flags & os.O_CREAT:
            raise
        _make_private_folder(os.path.dirname(path))
        descriptor = open_at_once(path, flags)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(errno.EINVAL, "Not a regular file", str(path))
    return descriptor


def _make_private_folder(path: str) -> None:
    """`os.makedirs` would give the mode to the last folder alone."""
    if (parent := os.path.dirname(path)) != path and parent and not os.path.exists(parent):
        _make_private_folder(parent)
    os.makedirs(path, 0o700, exist_ok=True)


def read_regular(path: AnyPath) -> bytes:
    with open(open_regular(path), "rb") as file:
        return file.read()


def is_still_at(opened: os.stat_result, path: AnyPath) -> bool:
    """Whether the path still names a file that is open, and so cannot have passed its inode on."""
    try:
        return os.path.samestat(opened, os.stat(path))
    except OSError:
        return False


def despite_readers(change: Callable[..., None], *paths: AnyPath) -> None:
    """Rename or unlink. Windows refuses to for the moment that a reader has the file open."""
    deadline = time.monotonic() + _SHARING_SECONDS
    while time.monotonic() < deadline:
        try:
            return change(*paths)
        except PermissionError:
            time.sleep(0.001)
    return change(*paths)


def write_all(descriptor: int, data: bytes) -> None:
    """A single write may be short."""
    while data:
        data = data[os.write(descriptor, data) :]


def replace_file(path: "Path", content: bytes) -> None:
    """Write atomically, keeping the file's permissions and owner. A new file is private.

    A link is replaced, and not followed: one in a spool from elsewhere could lead to any of the user's files.
    """
    from contextlib import suppress

    _make_private_folder(str(path.parent))
    scratch = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with open(scratch, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.is_file() and not path.is_symlink():
            with suppress(FileNotFoundError, PermissionError):
                before = path.stat()
                scratch.chmod(before.st_mode & 0o7777)
                if hasattr(os, "chown"):
                    os.chown(scratch, before.st_uid, before.st_gid)
        os.replace(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)


def create_beside(path: "Path", content: bytes) -> "Path":
    """Write a new file at the path, or under a numbered name if that is taken."""
    candidate, number = path, 1
    while True:
        try:
            with open(candidate, "xb") as file:
                file.write(content)
            return candidate
        except FileExistsError:
            number += 1
            candidate = path.with_stem(f"{path.stem}-{number}")
