"""A new session file is written under `drafts/`, without the spool's lock, and then moved into place whole."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Self

from thinktui.core.storage.files import despite_readers
from thinktui.core.storage.lock_probe import is_locked
from thinktui.core.storage.locking import LockableFile, try_lock
from thinktui.core.storage.spool import LOCK_SECONDS, Spool


class Draft:
    """A file in the making. Its writer keeps it locked, which tells it from one that a killed writer left behind."""

    def __init__(self, spool: Spool, file_id: str = "", seconds: float = LOCK_SECONDS) -> None:
        """`file_id` is the session that it is to replace, if any."""
        self._spool = spool
        self._path = spool.drafts / f"{file_id}.{os.urandom(4).hex()}"
        with spool.locked(seconds):
            self.has_rival = file_id in discard_abandoned(spool)
            """Someone else was already at work on the same session."""
            spool.drafts.mkdir(0o700, exist_ok=True)
            self._file = LockableFile(spool.open(self._path, os.O_WRONLY | os.O_EXCL))
            try_lock(self._file.descriptor)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        self._file.close()
        with suppress(OSError):
            self._path.unlink()
        if isinstance(error, OSError):
            raise self._spool.write_error(error) from error

    def write(self, lines: Iterable[bytes]) -> None:
        with open(self._file.descriptor, "wb", closefd=False) as file:
            file.writelines(line + b"\n" for line in lines)

    def sync(self) -> None:
        os.fsync(self._file.descriptor)

    def move_to(self, path: str | Path) -> None:
        """Call it under the lock, after `sync`."""
        self._file.close()
        self._spool.create()
        despite_readers(os.replace, self._path, path)

    def add_session(self, wanted_id: str) -> str:
        """Become a session, beside any that has this id already. Returns the id that it got."""
        self.sync()
        with self._spool.locked():
            file_id = self._spool.sessions.free_id(wanted_id)
            self.move_to(self._spool.sessions.path(file_id))
        return file_id


def discard_abandoned(spool: Spool) -> set[str]:
    """Returns the ids of the sessions whose drafts are still being written. Call it under the lock."""
    in_work = set()
    # The last release wrote its drafts to scratch.tmp, and only under the lock.
    for path in (*spool.drafts.glob("*"), spool.root / "scratch.tmp"):
        if is_locked(path):
            in_work.add(path.name.rpartition(".")[0])
        else:
            with suppress(OSError):
                path.unlink()
    return in_work
