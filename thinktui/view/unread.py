"""How much the user has not read in each session."""

from thinktui.core.model.session import Session
from thinktui.machines.contract import SessionCache
from thinktui.machines.monitor_files import ReadMarks


class Unread:
    """Counts what agents have thought or said. Their actions are too many to be worth a mark."""

    def __init__(self, cache: SessionCache, marks: ReadMarks) -> None:
        self._cache, self.marks = cache, marks

    def read_until(self, file_id: str) -> float:
        return max(self.marks.read_until(file_id), self._cache.first_seen(file_id))

    def count(self, file_id: str) -> int:
        mark = self.read_until(file_id)
        return sum(time > mark for time in self._cache.digest(file_id).word_times)

    def mark_read(self, file_id: str, session: Session) -> None:
        if newest := next(reversed(session.entries.values()), None):
            self.marks.mark(file_id, newest.created_at.timestamp())
