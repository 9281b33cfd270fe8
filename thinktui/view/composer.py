"""The reply that is being written, and those that are not sent yet. They are kept in the spool."""

import os
import time
from contextlib import suppress

from thinktui.core.model.entries import Entry, Reply
from thinktui.core.model.errors import SpoolError
from thinktui.core.recording.talkback import usual_subject
from thinktui.core.storage.cache import SessionCache
from thinktui.core.storage.files import replace_file
from thinktui.core.storage.holds import Hold
from thinktui.core.storage.leftovers import our_files
from thinktui.core.storage.spool import Spool
from thinktui.core.storage.trash import EXPIRY_SECONDS


class Composer:
    """It keeps its own session and entry, since the selection can move, or be cleared, while the user types."""

    def __init__(self, cache: SessionCache, file_id: str, selected: Entry) -> None:
        self._cache = cache
        self.file_id = file_id
        self.title = cache.digest(file_id).title
        entries = cache.session(file_id).entries
        self.subject = entries.get(selected.answers, selected) if isinstance(selected, Reply) else selected
        self.hold: Hold | None = None
        """The hold whose call is waiting for this reply."""
        self.is_late = False
        """A call was waiting, and has gone on."""

    def move_to(self, file_id: str) -> None:
        """Its entries keep their ids there, but not their seqs."""
        self.file_id, entries = file_id, self._cache.session(file_id).entries.values()
        self.subject = next((entry for entry in entries if entry.id == self.subject.id), self.subject)

    def watch_hold(self) -> bool:
        """True if a call has just begun to wait. It becomes the subject."""
        before, hold = self.hold, self._cache.holds.get(self.file_id)
        self.hold = hold if hold and hold.until else None
        self.is_late = not self.hold and (self.is_late or before is not None)
        if not self.hold:
            return False
        # Asked each time, because a held call's entry can come a moment after its hold.
        subject, self.subject = self.subject, usual_subject(self._cache.session(self.file_id), hold) or self.subject
        return subject.seq != self.subject.seq or before is None


class Drafts:
    """The drafts by their session's file id. `put` is cheap enough for every key, and `save` writes."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._folder = spool.reply_drafts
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
        for file in our_files(self._spool.root, "monitor/drafts"):
            with suppress(OSError):
                if not self._spool.sessions.stat_of(file.name) and time.time() - file.stat().st_mtime > EXPIRY_SECONDS:
                    os.unlink(file)
                    self._saved.discard(file.name)
