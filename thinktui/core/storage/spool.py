"""The spool folder: where things are, and the one lock."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from thinktui.core.files import open_at_once, open_regular, read_regular
from thinktui.core.model.errors import SpoolBusy, SpoolError
from thinktui.core.model.handles import handle_of, machine_of, own_id
from thinktui.core.storage.leftovers import FILE_ID
from thinktui.core.storage.locking import LockableFile, lock_within

LOCK_SECONDS = 2.0
SUFFIX = ".jsonl"
PULSE = ".pulse"
"""The ending of a file that only has a time, which changes every second. No watcher wakes for it."""


class FileStat(NamedTuple):
    """Enough of a session file's status to tell that it has changed, and to sort it by age."""

    modified: float
    size: int


class SessionFolder:
    """A folder of session files, each known by its id: the file's name less the suffix."""

    def __init__(self, directory: Path, machine: str = "") -> None:
        """In the mirror of another machine, the ids are handles."""
        self.directory, self._prefix = directory, handle_of(machine, "")

    def path(self, file_id: str) -> str:
        return f"{self.directory}{os.sep}{file_id.removeprefix(self._prefix)}{SUFFIX}"

    def ids(self) -> list[str]:
        return [self._prefix + file.name.removesuffix(SUFFIX) for file in self._files()]

    def ids_among(self, paths: set[str]) -> set[str]:
        """Those of the real paths that are its sessions'."""
        start = f"{os.path.realpath(self.directory)}{os.sep}"
        names = (path.removeprefix(start) for path in paths if path.startswith(start))
        return {self._prefix + name.removesuffix(SUFFIX) for name in names if name.endswith(SUFFIX)}

    def stat_of(self, file_id: str) -> FileStat | None:
        """None unless there is such a session."""
        try:
            found = os.stat(self.path(file_id))
        except OSError:
            return None
        return FileStat(found.st_mtime, found.st_size) if found.st_size and stat.S_ISREG(found.st_mode) else None

    def stats(self) -> dict[str, FileStat]:
        stats = {}
        for file in self._files():
            try:
                found = file.stat()
            except OSError:
                continue
            if found.st_size:
                stats[self._prefix + file.name.removesuffix(SUFFIX)] = FileStat(found.st_mtime, found.st_size)
        return stats

    def free_id(self, wanted: str) -> str:
        """The wanted id, or one beside it if that is taken. Call it under the lock."""
        candidates = (wanted if number == 1 else f"{wanted}-{number}" for number in count(1))
        return next(candidate for candidate in candidates if not os.path.lexists(self.path(candidate)))

    def _files(self) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(self.directory) as files:
                return [file for file in files if file.name.endswith(SUFFIX) and _is_file(file)]
        except FileNotFoundError:
            return []
        except OSError as error:
            raise SpoolError(f"cannot read {self.directory}: {error.strerror}") from error

    def is_ours(self, file_id: str) -> bool:
        """Another program's file is listed as unreadable, but never cleared. One of ours may have been renamed."""
        if re.fullmatch(FILE_ID, file_id):
            return True
        try:
            with open(open_regular(self.path(file_id)), "rb") as file:
                start = file.read(65536)
        except OSError:
            return False
        return all(field in start for field in (b'"kind"', b'"seq"', b'"created_at"', b'"session"'))


def _is_file(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_file()
    except OSError:
        return False  # Such as a link that leads back to itself.


class Spool:
    """The folder that every server, hook and monitor of one user shares."""

    def __init__(self, root: str | os.PathLike[str] | None = None) -> None:
        # Not from XDG variables or AppData: some clients strip those, and the server would then write elsewhere.
        chosen = root or os.environ.get("THINKTUI_SPOOL") or default_root()
        self.root = Path(os.path.abspath(os.path.expanduser(chosen)))
        self.sessions = SessionFolder(self.root / "sessions")
        self.trash = SessionFolder(self.root / "trash")
        self.holds = self.root / "holds"
        self.requests = self.root / "requests"
        self.moved = self.root / "moved"
        self.reply_drafts = self.root / "monitor" / "drafts"
        self.digests = self.root / "digests.json"
        self.servers = self.root / "servers"
        self.mail = self.root / "mail"
        """An empty file here tells the hooks that a reply may be queued in the session with that id."""
        self.mirrors = self.root / "machines"
        self.hook_log = self.root / "hooks.log"
        self.drafts = self.root / "drafts"
        self.purged = self.root / "purged"
        """An empty file for each deleted session, dated when that was cleared, so that no transcript brings it back."""
        self.kept = self.root / "kept"
        """An empty file for each old session that the user has brought in or back, dated when they did."""
        self.read_marks = self.root / "monitor" / "read.json"
        self.config = self.root / "config.toml"
        self._lock = str(self.root / "lock")

    @property
    def is_the_users_own(self) -> bool:
        """It is the one that they get without `--spool`. Any other folder may have come from anywhere."""
        return os.path.realpath(self.root) == os.path.realpath(Spool().root)

    def create(self) -> None:
        for folder in (self.root, self.sessions.directory, self.trash.directory, self.holds, self.servers, self.mail):
            folder.mkdir(0o700, parents=True, exist_ok=True)

    def open(self, path: str | Path, flags: int) -> int:
        """Open or create a private file, making the spool's folders again if they are gone."""
        try:
            return open_at_once(path, flags | os.O_CREAT)
        except FileNotFoundError:
            self.create()
            return open_at_once(path, flags | os.O_CREAT)

    def overwrite(self, path: str | Path, content: bytes) -> None:
        """For a small file that is written only under the lock."""
        with open(self.open(path, os.O_WRONLY | os.O_TRUNC), "wb") as file:
            file.write(content)

    @contextmanager
    def locked(self, seconds: float = LOCK_SECONDS) -> Iterator[None]:
        """Exclude every other writer, or raise `SpoolBusy` after `seconds`; 0 means one try.

        An `OSError` inside becomes a `SpoolError` that names the cause.
        """
        try:
            lock = LockableFile(self.open(self._lock, os.O_RDWR))
            try:
                if not lock_within(lock.descriptor, seconds):
                    raise SpoolBusy(f"another process has held the lock {self._lock} too long; it may be stopped")
                yield
            finally:
                lock.close()
        except OSError as error:
            raise self.write_error(error) from error

    def moved_to(self, file_id: str) -> str | None:
        """The session that this one became, when its agent named it."""
        try:
            target = read_regular(self.moved / file_id).decode(errors="replace")
        except OSError:
            return None
        return target if target in self.sessions.ids() and not self.sessions.stat_of(file_id) else None

    def digests_of(self, machine: str) -> Path:
        return self.mirrors / machine / self.digests.name if machine else self.digests

    def reply_draft(self, handle: str) -> Path:
        """One for another machine lies in its mirror, and goes with that."""
        if machine := machine_of(handle):
            return self.mirrors / machine / "drafts" / own_id(handle)
        return self.reply_drafts / handle

    def mark_mail(self, file_id: str) -> None:
        """Call it under the lock. A mark with no reply behind it only costs one hook some time."""
        os.close(self.open(self.mail / file_id, os.O_WRONLY))

    def unmark_mail(self, file_id: str) -> None:
        with suppress(OSError):
            os.unlink(self.mail / file_id)

    def write_error(self, error: OSError) -> SpoolError:
        file = f" ({os.path.basename(error.filename)})" if isinstance(error.filename, str) else ""
        return SpoolError(f"cannot write to the spool {self.root}: {error.strerror or error}{file}")


def default_root() -> Path:
    return Path.home() / ".thinktui"
