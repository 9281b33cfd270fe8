"""What the monitor keeps in the spool: replies that are not sent yet, and how far the user has read.

Both are changed in memory by the thread that draws, and saved by another.
"""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from threading import Lock

import msgspec

from thinktui.core.files import read_regular, replace_file
from thinktui.core.model.entries import DECODE_ERRORS
from thinktui.core.model.errors import SpoolError
from thinktui.core.model.handles import handle_of
from thinktui.core.storage import trash
from thinktui.core.storage.leftovers import our_files
from thinktui.core.storage.spool import Spool


class Drafts:
    """By their session's file id. `put` is cheap enough for every key, and `save` writes."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._typed: dict[str, str] = {}
        self._written: dict[str, str] = {}
        self._at_start: set[str] = set()
        self._has_failed = False
        self._saving = Lock()
        with suppress(OSError):
            self._at_start = set(os.listdir(spool.reply_drafts))
        self._at_start |= {handle_of(path.parts[-3], path.name) for path in spool.mirrors.glob("*/drafts/*")}

    def __contains__(self, file_id: str) -> bool:
        return bool(self._typed[file_id]) if file_id in self._typed else file_id in self._at_start

    @property
    def is_saved(self) -> bool:
        return self._typed == self._written

    def get(self, file_id: str) -> str:
        if self._typed.get(file_id) != self._written.get(file_id):
            return self._typed[file_id]
        with suppress(OSError):
            return read_regular(self._spool.reply_draft(file_id)).decode("utf-8-sig", "replace")
        return ""

    def put(self, file_id: str, text: str) -> None:
        self._typed[file_id] = text if text.strip() else ""

    def drop(self, file_id: str, sent: str) -> None:
        """Unless the user has changed it since it was sent."""
        if self._typed.get(file_id) == sent:
            self._typed[file_id] = ""
            with suppress(SpoolError):
                self.save()

    def save(self) -> None:
        """What cannot be written is kept for the next try. Only the first failure in a row raises `SpoolError`."""
        try:
            with self._saving:
                for file_id, text in self._typed.copy().items() - self._written.items():
                    if text:
                        replace_file(self._spool.reply_draft(file_id), text.encode(errors="replace"))
                    else:
                        self._spool.reply_draft(file_id).unlink(missing_ok=True)
                    self._written[file_id] = text
        except OSError as error:
            if not self._has_failed:
                self._has_failed = True
                raise SpoolError(
                    f"The draft is kept only until you quit: {self._spool.reply_drafts}: {error.strerror}."
                ) from error
        else:
            self._has_failed = False

    def expire(self) -> None:
        """A draft outlasts its session for as long as the trash can bring that back."""
        for file in our_files(self._spool.root, "monitor/drafts"):
            with suppress(OSError):
                is_old = time.time() - file.stat().st_mtime > trash.EXPIRY_SECONDS
                if is_old and not self._spool.sessions.stat_of(file.name):
                    os.unlink(file)


class _Marks(msgspec.Struct):
    since: float
    """When a monitor first opened this spool. Nothing older is unread."""
    read: dict[str, float] = {}
    """By file id, the time of the newest entry that has been read."""


class ReadMarks:
    def __init__(self, spool: Spool, now: float, present: Callable[[], set[str]]) -> None:
        """`present` gives the sessions that there are, also in the trash."""
        self._spool, self._present = spool, present
        saved = self._load()
        self._marks = saved or _Marks(now)
        self.is_saved = saved is not None
        self._saving = Lock()

    def read_until(self, file_id: str) -> float:
        return self._marks.read.get(file_id, self._marks.since)

    def mark(self, file_id: str, until: float) -> None:
        if until > self.read_until(file_id):
            self._marks.read[file_id] = until
            self.is_saved = False

    def save(self) -> None:
        """Merges in what other monitors have saved. A spool that cannot be written costs only the marks."""
        with self._saving:
            if self.is_saved or not self._spool.root.is_dir():
                return
            for file_id, until in (self._load() or _Marks(0)).read.items():
                self.mark(file_id, until)
            self.is_saved = True
            try:
                # Looked at afresh, so that the name of a session that was purged is not written back.
                present = self._present()
                read = {id: mark for id, mark in self._marks.read.copy().items() if id in present}
                replace_file(self._spool.read_marks, msgspec.json.encode(_Marks(self._marks.since, read)))
            except (OSError, SpoolError):
                self.is_saved = False

    def _load(self) -> _Marks | None:
        with suppress(OSError, *DECODE_ERRORS):
            return msgspec.json.decode(read_regular(self._spool.read_marks), type=_Marks)
        return None
