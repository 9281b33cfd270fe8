"""Holds. A file under `holds/` is empty while it waits for a call, and names the call while the call waits."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self

import msgspec

from thinktui.core.files import despite_readers, read_regular
from thinktui.core.model.entries import DECODE_ERRORS
from thinktui.core.model.errors import SpoolError
from thinktui.core.storage.presence import is_running
from thinktui.core.storage.spool import Spool

_DEFAULT_SECONDS = 45.0  # Clients give up on a call after 60.


class Hold(msgspec.Struct, frozen=True):
    """The user's wish that a session's next call should wait."""

    until: float | None = None
    """When the waiting call goes on by itself; None until a call waits."""
    waiter: str | None = msgspec.field(default=None, name="server")
    """The server or the hook's process in which the call waits."""
    call: str | None = None
    """The tool call that a hook is holding, in one line. None for a thought, which is stored before it waits."""


def hold_seconds() -> float:
    try:
        seconds = float(os.environ.get("THINKTUI_HOLD_SECONDS", ""))
    except ValueError:
        return _DEFAULT_SECONDS
    return seconds if 0 < seconds < 86400 else _DEFAULT_SECONDS


def current(spool: Spool, file_id: str) -> Hold | None:
    hold = _read(spool, file_id)
    if hold is None:
        return None
    abandoned = hold.waiter is not None and not is_running(spool, hold.waiter)
    has_run_out = hold.until is not None and hold.until < time.time()
    return None if abandoned or has_run_out else hold


def all_current(spool: Spool) -> dict[str, Hold]:
    try:
        return {name: hold for name in os.listdir(spool.holds) if (hold := current(spool, name))}
    except OSError:
        return {}


def place(spool: Spool, file_id: str) -> None:
    with spool.locked():
        if current(spool, file_id) is None:
            remove(spool, file_id)
            spool.overwrite(_path(spool, file_id), b"")


def release(spool: Spool, file_id: str) -> bool:
    """End a hold. False if there was none."""
    with spool.locked():
        was_held = current(spool, file_id) is not None
        remove(spool, file_id)
    return was_held


def remove(spool: Spool, file_id: str) -> None:
    """Call it under the lock."""
    if not os.path.isdir(path := _path(spool, file_id)):
        with suppress(FileNotFoundError):
            despite_readers(os.unlink, path)


class Wait(msgspec.Struct, frozen=True):
    """One call's claim on a hold. Poll `goes_on`; no lock is held in between."""

    spool: Spool
    file_id: str
    hold: Hold
    deadline: float
    """By the monotonic clock, which nobody sets."""

    @classmethod
    def begin(cls, spool: Spool, file_id: str, waiter: str | None, call: str | None = None) -> Self | None:
        """None unless the session is held and no other call is waiting."""
        if current(spool, file_id) is not None:
            # The thought is stored already, so a spool in trouble costs the hold, not the call.
            with suppress(SpoolError), spool.locked():
                if current(spool, file_id) == Hold():
                    hold = Hold(time.time() + hold_seconds(), waiter, call)
                    spool.overwrite(_path(spool, file_id), msgspec.json.encode(hold))
                    return cls(spool, file_id, hold, time.monotonic() + hold_seconds())
        return None

    @property
    def seconds_so_far(self) -> float:
        return hold_seconds() - (self.deadline - time.monotonic())

    def goes_on(self) -> bool:
        return time.monotonic() < self.deadline and _read(self.spool, self.file_id) == self.hold

    @contextmanager
    def ending(self) -> Iterator[None]:
        """However the wait ends, the hold ends with it, unless the user has placed a new one."""
        try:
            yield
        finally:
            with suppress(SpoolError), self.spool.locked():
                if current(self.spool, self.file_id) in (self.hold, None):
                    remove(self.spool, self.file_id)


def _path(spool: Spool, file_id: str) -> str:
    return f"{spool.holds}{os.sep}{file_id}"


def _read(spool: Spool, file_id: str) -> Hold | None:
    path = _path(spool, file_id)
    if not os.access(path, os.F_OK):
        return None
    try:
        return msgspec.json.decode(read_regular(path), type=Hold)
    except OSError:
        return None
    except DECODE_ERRORS:
        return Hold()
