"""The reply that is being written, and what it answers."""

from thinktui.core.model.entries import Entry, Reply
from thinktui.core.recording.talkback import usual_subject
from thinktui.core.storage.cache import SessionCache
from thinktui.core.storage.holds import Hold


class Composer:
    """It keeps its own session and entry, since the selection can move, or be cleared, while the user types."""

    def __init__(self, cache: SessionCache, file_id: str, selected: Entry) -> None:
        self._cache = cache
        self.file_id = file_id
        self.title = cache.summary(file_id).title
        entries = cache.session(file_id).entries
        self.subject = entries.get(selected.answers, selected) if isinstance(selected, Reply) else selected
        self.hold: Hold | None = None
        """The hold whose call is waiting for this reply."""
        self.is_late = False
        """A call was waiting, and has gone on."""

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
