"""Replies that are not sent yet: one for each session, kept in the spool so that they outlast the monitor."""

import os
import time
from contextlib import suppress

from thinktui.core.model.errors import SpoolError
from thinktui.core.storage.files import replace_file
from thinktui.core.storage.spool import Spool
from thinktui.core.storage.trash import EXPIRY_SECONDS


class Drafts:
    """The drafts by their session's file id. `put` is cheap enough for every key, and `save` writes."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._folder = spool.root / "monitor" / "drafts"
        self._unsaved: dict[str, str] = {}
        self._saved: set[str] = set()
        self._has_failed = False
        with suppress(OSError):
            self._saved = set(os.listdir(self._folder))

    def __contains__(self, file_id: str) -> bool:
        return bool(self._unsaved[file_id]) if file_id in self._unsaved else file_id in self._saved

    def get(self, file_id: str) -> str:
        if file_id in self._unsaved:
            return self._unsaved[file_id]
        path = self._folder / file_id
        with suppress(OSError):
            if path.is_file():
                return path.read_text(encoding="utf-8-sig", errors="replace")
        return ""

    def put(self, file_id: str, text: str) -> None:
        self._unsaved[file_id] = text if text.strip() else ""

    def save(self) -> None:
        """What cannot be written is kept for the next try. Only the first failure in a row raises `SpoolError`."""
        try:
            for file_id, text in list(self._unsaved.items()):
                if text:
                    replace_file(self._folder / file_id, text.encode(errors="replace"))
                    self._saved.add(file_id)
                else:
                    (self._folder / file_id).unlink(missing_ok=True)
                    self._saved.discard(file_id)
                del self._unsaved[file_id]
        except OSError as error:
            if not self._has_failed:
                self._has_failed = True
                raise SpoolError(f"The draft is kept only until you quit: {self._folder}: {error.strerror}.") from error
        else:
            self._has_failed = False

    def expire(self) -> None:
        """A draft outlasts its session for as long as the trash can bring that back."""
        for file_id in list(self._saved):
            path = self._folder / file_id
            with suppress(OSError):
                if not self._spool.sessions.stat_of(file_id) and time.time() - path.stat().st_mtime > EXPIRY_SECONDS:
                    path.unlink()
                    self._saved.discard(file_id)
