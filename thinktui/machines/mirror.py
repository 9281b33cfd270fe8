"""Our copy of another machine's sessions, and how its link stands. The link's keeper writes it, and anyone reads it."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from thinktui.core.files import read_regular
from thinktui.core.model.entries import DECODE_ERRORS
from thinktui.core.model.handles import machine_of
from thinktui.core.model.standing import Counted
from thinktui.core.storage.holds import Hold
from thinktui.core.storage.spool import PULSE, FileStat, SessionFolder, Spool

CONNECTING = "connecting"
TIMED_OUT = "link timed out"
"""Short enough to be whole in a row of the list."""
_FRESH_SECONDS = 5


class Facts(Struct, frozen=True, omit_defaults=True):
    """What only a session's own machine can tell. It tells them of each one that is open, at work or in need."""

    is_running: bool = False
    hold: Hold | None = None
    clash: Annotated[str, Meta(max_length=500)] = ""
    is_answerable: bool = False
    counts_as: Counted | None = None
    """So that a status bar need not read the session."""


class LinkState(Struct, kw_only=True):
    """Sessions go by their handles here, and times by our clock."""

    trouble: str = CONNECTING
    """Why the copy cannot be taken for the present; empty while it can."""
    is_whole: bool = False
    """Every session has been brought up to date since the link came up."""
    facts: dict[str, Facts] = {}
    servers: list[str] = []
    moved: dict[str, str] = {}
    left_out: int = 0
    version: str = ""
    skew: float = 0
    """What to add to a time of its clock."""
    first_seen: float = 0
    """By its clock. Nothing older is unread."""
    failures: int = 0
    failed_at: float = 0
    retry_at: float = 0

    def trouble_of(self, handle: str) -> str:
        if self.trouble or self.is_whole or handle in self.facts:
            return self.trouble
        return CONNECTING


class Mirror:
    def __init__(self, spool: Spool, name: str) -> None:
        self.name, self.root = name, spool.mirrors / name
        self.sessions = SessionFolder(self.root / "sessions", name)
        self.trash = SessionFolder(self.root / "trash", name)
        self.state_file, self.lock = self.root / "link.json", self.root / "lock"
        self.heard = self.root / f"heard{PULSE}"
        """Its time is when we sent the last ping that was answered, and so the time as of which the copy is true."""
        self.wanted = self.root / f"wanted{PULSE}"
        """Its time is when someone last wanted the link up."""
        self._read: tuple[object, LinkState] = None, LinkState()

    def state(self) -> LinkState:
        """A keeper that is stopped, killed or far behind cannot say so itself."""
        state = self.saved_state()
        if state.trouble or abs(age_of(self.heard)) < _FRESH_SECONDS:
            return state
        return replace(state, trouble=TIMED_OUT)

    def saved_state(self) -> LinkState:
        with suppress(OSError, *DECODE_ERRORS):
            found = os.stat(self.state_file)
            stamp = (found.st_ino, found.st_mtime_ns, found.st_size)
            if stamp != self._read[0]:
                self._read = stamp, msgspec.json.decode(read_regular(self.state_file), type=LinkState)
        return self._read[1]


def age_of(pulse: Path) -> float:
    try:
        return time.time() - pulse.stat().st_mtime
    except OSError:
        return float("inf")


class AllFolders(SessionFolder):
    """This machine's sessions and those of the mirrors, as one folder. Mirrors may come and go meanwhile."""

    def __init__(self, spool: Spool, mirrors: Mapping[str, Mirror], *, in_trash: bool) -> None:
        self._here = spool.trash if in_trash else spool.sessions
        super().__init__(self._here.directory)
        self._mirrors, self._in_trash = mirrors, in_trash

    def path(self, file_id: str) -> str:
        mirror = self._mirrors.get(machine_of(file_id))
        return (self._of(mirror) if mirror else self._here).path(file_id)

    def ids(self) -> list[str]:
        return [file_id for folder in self._each() for file_id in folder.ids()]

    def stats(self) -> dict[str, FileStat]:
        stats: dict[str, FileStat] = {}
        for folder in self._each():
            stats |= folder.stats()
        return stats

    def ids_among(self, paths: set[str]) -> set[str]:
        return {file_id for folder in self._each() for file_id in folder.ids_among(paths)}

    def _each(self) -> list[SessionFolder]:
        return [self._here, *map(self._of, list(self._mirrors.values()))]

    def _of(self, mirror: Mirror) -> SessionFolder:
        return mirror.trash if self._in_trash else mirror.sessions
