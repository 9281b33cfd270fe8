"""Locks that the operating system frees when their holder dies. Closing the descriptor frees them too.

The hook command imports this module, so it must load nothing that is slow to import.
"""

import os
import sys
import time

from thinktui.core.files import open_regular

# On Windows a locked byte cannot be read, so the one that is locked lies far past the file's content.
_LOCKED_BYTE = 1 << 30

if sys.platform == "win32":
    import msvcrt

    def _apply(descriptor: int, mode: int) -> bool:
        position = os.lseek(descriptor, 0, os.SEEK_CUR)
        os.lseek(descriptor, _LOCKED_BYTE, os.SEEK_SET)
        try:
            msvcrt.locking(descriptor, mode, 1)
        except PermissionError:
            return False
        finally:
            os.lseek(descriptor, position, os.SEEK_SET)
        return True

    def try_lock(descriptor: int) -> bool:
        return _apply(descriptor, msvcrt.LK_NBLCK)

    def _unlock(descriptor: int) -> None:
        _apply(descriptor, msvcrt.LK_UNLCK)

    def _can_share(descriptor: int) -> bool:
        # The standard library has only exclusive locks here.
        import ctypes
        from ctypes import wintypes

        class Overlapped(ctypes.Structure):
            _fields_ = (("internal", ctypes.c_void_p * 2), ("offset", wintypes.DWORD * 2), ("event", wintypes.HANDLE))

        handle, fail_at_once = wintypes.HANDLE(msvcrt.get_osfhandle(descriptor)), 1
        place = ctypes.byref(Overlapped(offset=(_LOCKED_BYTE, 0)))
        if not ctypes.windll.kernel32.LockFileEx(handle, fail_at_once, 0, 1, 0, place):
            return False
        ctypes.windll.kernel32.UnlockFileEx(handle, 0, 1, 0, place)
        return True

else:
    import fcntl

    def try_lock(descriptor: int, mode: int = fcntl.LOCK_EX) -> bool:
        try:
            fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def _unlock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_UN)

    def _can_share(descriptor: int) -> bool:
        return try_lock(descriptor, fcntl.LOCK_SH)


def is_locked(path: str | os.PathLike[str]) -> bool:
    """It asks for a shared lock, so those who look never see each other."""
    try:
        descriptor = open_regular(path)
        try:
            return not _can_share(descriptor)
        finally:
            os.close(descriptor)
    except OSError:
        return False


def lock_within(descriptor: int, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not try_lock(descriptor):
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.0005)
    return True


class LockableFile:
    """Owns a descriptor in a program that may fork. A child's copy of it would otherwise keep the lock alive."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self._owner = os.getpid()
        _open_files.add(self)

    def close(self) -> None:
        if self not in _open_files:
            return
        _open_files.remove(self)
        try:
            # A child may not have closed its copy yet, and Windows takes its time over the locks of a closed file.
            if self._owner == os.getpid():
                _unlock(self.descriptor)
        finally:
            os.close(self.descriptor)


_open_files: set[LockableFile] = set()


def _close_inherited() -> None:
    for file in list(_open_files):
        file.close()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_close_inherited)
