"""Tells whether someone holds a file's lock. It asks for a shared one, so those who look never see each other."""

import os
import sys
from pathlib import Path

from thinktui.core.storage.files import open_regular

if sys.platform == "win32":
    import ctypes
    import msvcrt
    from ctypes import wintypes

    from thinktui.core.storage.locking import LOCKED_BYTE

    _FAIL_IMMEDIATELY = 1

    class _Overlapped(ctypes.Structure):
        """The Windows structure that says where in a file a lock begins."""

        _fields_ = (
            ("internal", ctypes.c_void_p * 2),
            ("offset", wintypes.DWORD),
            ("offset_high", wintypes.DWORD),
            ("event", wintypes.HANDLE),
        )

    def _can_share(descriptor: int) -> bool:
        # The standard library has only exclusive locks here.
        handle = wintypes.HANDLE(msvcrt.get_osfhandle(descriptor))
        place = ctypes.byref(_Overlapped(offset=LOCKED_BYTE))
        if not ctypes.windll.kernel32.LockFileEx(handle, _FAIL_IMMEDIATELY, 0, 1, 0, place):
            return False
        ctypes.windll.kernel32.UnlockFileEx(handle, 0, 1, 0, place)
        return True

else:
    import fcntl

    def _can_share(descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True


def is_locked(path: Path) -> bool:
    try:
        descriptor = open_regular(path)
        try:
            return not _can_share(descriptor)
        finally:
            os.close(descriptor)
    except OSError:
        return False
