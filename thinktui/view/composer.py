"""The reply that is being written."""

from thinktui.core.model.entries import Entry, Reply
from thinktui.core.model.replies import usual_subject
from thinktui.machines.contract import Hold, SessionCache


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
        subject, self.subject = (
            self.subject,
            usual_subject(self._cache.session(self.file_id), self.hold.call) or self.subject,
        )
        return subject.seq != self.subject.seq or before is None
