"""The fold from a file's lines to a session. The server, the monitor and the command line all use it."""

from collections import deque
from collections.abc import Iterator

from thinktui.core.model.entries import Entry, Receipt, Record, Reply, ReplyState, SessionKey, Step, Unreadable
from thinktui.core.model.fields import DEFAULT_HISTORY_SIZE
from thinktui.core.model.repeats import Repeats
from thinktui.core.model.text import plural
from thinktui.core.model.tree import Tree


class SessionShape:
    """All that a writer must know of a session. It holds no agent text, which keeps a server small."""

    def __init__(self) -> None:
        self.key: SessionKey | None = None
        self.keep = DEFAULT_HISTORY_SIZE
        self.tree = Tree()
        self.queued: dict[int, Reply] = {}
        self.next_seq = 1
        self.damaged = 0
        self.newer = 0
        self._last_read = 0
        self._others: deque[int] = deque()
        self._dropped_steps = 0
        self._dropped_others = 0

    @property
    def due_for_trim(self) -> bool:
        return max(self._dropped_steps, self._dropped_others) >= self.keep

    def fold(self, line: Record | Unreadable) -> bool:
        """Take in one line. False if it had to be skipped."""
        self.next_seq = max(self.next_seq, line.seq + 1)
        if isinstance(line, Unreadable) or line.seq <= self._last_read:
            if isinstance(line, Unreadable) and line.newer:
                self.newer += 1
            else:
                self.damaged += 1
            return False
        self._last_read, self.key, self.keep = line.seq, line.session, line.keep
        if isinstance(line, Receipt):
            self._settle(line)
            return True
        self._show(line)
        if isinstance(line, Step):
            self.tree.add(line)
        else:
            self._others.append(line.seq)
            if isinstance(line, Reply):
                self.queued[line.seq] = line
        while len(self.tree.nodes) > self.keep:
            self._dropped_steps += 1
            self._hide(self.tree.drop_oldest())
        while len(self._others) > self.keep:
            if (seq := self._others.popleft()) not in self.queued:
                self._dropped_others += 1
                self._hide(seq)
        return True

    def _settle(self, receipt: Receipt) -> None:
        if self.queued.pop(receipt.reply, None) and receipt.reply < self._others[0]:
            # It was kept past the limit only because it was queued.
            self._dropped_others += 1
            self._hide(receipt.reply)

    def _show(self, entry: Entry) -> None:
        pass

    def _hide(self, seq: int) -> None:
        pass


class Session(SessionShape):
    """A session's shape with the entries that it shows, oldest first."""

    def __init__(self) -> None:
        super().__init__()
        self.entries: dict[int, Entry] = {}
        self.repeats = Repeats()
        self._settled: dict[int, ReplyState] = {}

    def steps(self) -> Iterator[Step]:
        return (entry for entry in self.entries.values() if isinstance(entry, Step))

    def step(self, seq: int | None) -> Step | None:
        entry = self.entries.get(seq or 0)
        return entry if isinstance(entry, Step) else None

    def agent_entries_newest_first(self) -> Iterator[Entry]:
        return (entry for entry in reversed(self.entries.values()) if not isinstance(entry, Reply))

    def state_of(self, reply: Reply) -> ReplyState:
        return self._settled.get(reply.seq, "queued")

    def shows(self, record: Record) -> bool:
        return (record.reply if isinstance(record, Receipt) else record.seq) in self.entries

    def skipped(self) -> str:
        """What could not be read, in words; empty if nothing."""
        counts = ((self.damaged, "damaged line"), (self.newer, "newer-format line"))
        parts = [plural(count, noun) for count, noun in counts if count]
        return f"{' and '.join(parts)} skipped" if parts else ""

    def _settle(self, receipt: Receipt) -> None:
        if receipt.reply in self.queued:
            self._settled[receipt.reply] = receipt.state
        super()._settle(receipt)

    def _show(self, entry: Entry) -> None:
        self.entries[entry.seq] = entry
        self.repeats.add(entry)

    def _hide(self, seq: int) -> None:
        del self.entries[seq]
        self._settled.pop(seq, None)
