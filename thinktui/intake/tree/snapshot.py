"""One look at a working tree: HEAD, and each file that `git status` lists, with its text masked."""

import os
import stat
import time
from collections.abc import Iterator
from typing import NamedTuple

from thinktui.core.files import open_regular
from thinktui.core.model.checksum import checksum
from thinktui.core.model.known_secrets import KnownSecrets, without
from thinktui.core.model.masking import mask
from thinktui.core.storage.memory import Remembered
from thinktui.intake.tree.repository import NoLook, Repository

MOST_DIRTY_FILES = 2000
LARGEST_FILE = 300_000
_KEPT_BYTES = 3_000_000
_FIELDS_BEFORE_THE_PATH = {b"1": 8, b"u": 10, b"?": 1}
_RACY_SECONDS = 0.02


class State(NamedTuple):
    """A file at one time."""

    exists: bool
    stamp: str = ""
    checksum: str = ""
    """Of its text before masking, if it was read."""
    text: str | None = None
    is_binary: bool = False


ABSENT = State(False)


class Snapshot(Remembered):
    def __init__(self) -> None:
        self.top = self.head = self.branch = self.occasion = ""
        self.asked_at = self.began_at = self.ended_at = 0.0
        self.files: dict[str, State] = {}
        self.changed_in_turns: list[str] = []
        self.settings: dict[str, str] = {}
        self.config_time = 0

    @classmethod
    def of(cls, saved: bytes) -> "Snapshot":
        """An empty one, if it is damaged."""
        snapshot = cls()
        try:
            snapshot.recall(saved)
            snapshot.files = {path: State(*state) for path, state in snapshot.files.items()}
        except TypeError:
            return cls()
        return snapshot

    def take(self, repository: Repository, last: "Snapshot", secrets: KnownSecrets, *, is_in_turn: bool) -> None:
        """The text of an untracked file is kept only once it has appeared or changed in a turn."""
        self.top, self.began_at = repository.top, time.time()
        listed = dict(self._listed(repository))
        if len(listed) > MOST_DIRTY_FILES:
            raise NoLook("too many files are dirty")
        room, touched = _KEPT_BYTES, set(last.changed_in_turns)
        for path, is_untracked in listed.items():
            known = last.files.get(path, ABSENT)
            state = _state_on_disk(self.top, path, known, last.began_at, room, secrets)
            has_changed = (state.checksum or state.stamp) != (known.checksum or known.stamp)
            is_the_agents = path in touched or (is_in_turn and has_changed)
            may_be_kept = not is_untracked or known.text is not None or is_the_agents
            room -= len(state.text or "")
            self.files[path] = state if may_be_kept else state._replace(text=None)
        self.ended_at = time.time()

    def note_changes(self, last: "Snapshot", paths: list[str]) -> None:
        self.changed_in_turns = list(dict.fromkeys([*last.changed_in_turns, *paths]))[-MOST_DIRTY_FILES:]

    def _listed(self, repository: Repository) -> Iterator[tuple[str, bool]]:
        """Each path, with whether it is untracked. Git would read a submodule's own config to look into it."""
        options = ("--porcelain=v2", "--branch", "-z", "-uall", "--no-renames", "--ignore-submodules=dirty")
        for record in repository.run("status", *options).split(b"\0"):
            if record.startswith(b"# branch.oid "):
                self.head = record.split()[2].decode().replace("(initial)", "")
            elif record.startswith(b"# branch.head "):
                self.branch = record.split()[2].decode(errors="replace")
            elif fields := _FIELDS_BEFORE_THE_PATH.get(record[:1]):
                yield os.fsdecode(record.split(b" ", fields)[-1]).rstrip("/"), record.startswith(b"?")


def state_of(content: bytes, path: str, secrets: KnownSecrets, stamp: str = "") -> State:
    try:
        text = content.decode()
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        return State(True, stamp, checksum(content), is_binary=True)
    found = secrets.found_in(text)
    masked = mask(text, path, found=found)
    return State(True, stamp, checksum(text), without(found, masked))


def _state_on_disk(top: str, path: str, known: State, known_at: float, room: int, secrets: KnownSecrets) -> State:
    absolute = os.path.join(top, path)
    try:
        found = os.lstat(absolute)
    except OSError:
        return ABSENT
    if stat.S_ISDIR(found.st_mode):
        is_repository = os.path.lexists(os.path.join(absolute, ".git"))
        return State(True, "repository") if is_repository else ABSENT
    stamp = f"{found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"
    # A file's time is coarse, so one that was written just before the last look may have been written again.
    if stamp == known.stamp and found.st_ctime < known_at - _RACY_SECONDS:
        return known
    if not stat.S_ISREG(found.st_mode) or found.st_size > min(LARGEST_FILE, room):
        return State(True, stamp)
    try:
        with open(open_regular(absolute, os.O_RDONLY | getattr(os, "O_NOFOLLOW", 0)), "rb") as file:
            return state_of(file.read(LARGEST_FILE), path, secrets, stamp)
    except OSError:
        return State(True, stamp)
