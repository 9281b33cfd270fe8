"""The fold from a file's lines to a session. The server, the monitor and the command line all use it."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import assert_never

from thinktui.core.model.activity import ActivityLog
from thinktui.core.model.entries import (
    ACTIVITY_VERSION,
    FORMAT_VERSION,
    Action,
    Activity,
    Entry,
    Note,
    Prompt,
    ReasoningSummary,
    Receipt,
    Record,
    Refusal,
    Reply,
    ReplyState,
    Said,
    SessionKey,
    Step,
    Thought,
    Turn,
    Unreadable,
)
from thinktui.core.model.fields import DEFAULT_HISTORY_SIZE
from thinktui.core.model.repeats import Repeats
from thinktui.core.model.text import plural
from thinktui.core.model.tree import Tree
from thinktui.core.model.turns import Turns

# Counting on from here could pass the largest seq that can be read back.
_WILD_SEQ = 2**52


class SessionShape:
    """All that a writer must know of a session. It holds no agent text, which keeps a server small.

    Steps, other thoughts, prompts and the rest of the activity each have a cap of their own, so that none of them
    pushes out another. A cap is the largest that any of the session's writers has asked for.
    """

    def __init__(self) -> None:
        self.key: SessionKey | None = None
        self.tree = Tree()
        self.turns = Turns()
        self.queued: dict[int, Reply] = {}
        self.next_seq = 1
        self.damaged = 0
        self.newer = 0
        self._last_read = 0
        self._caps = {FORMAT_VERSION: 0, ACTIVITY_VERSION: 0}
        self._others: deque[int] = deque()
        self._prompts: deque[int] = deque()
        self._activity: deque[int] = deque()
        self._dropped_steps = 0
        self._dropped_others = 0
        self._dropped_activity = 0

    @property
    def keep(self) -> int:
        """The cap on steps, and on other thoughts."""
        return self._caps[FORMAT_VERSION] or DEFAULT_HISTORY_SIZE

    def keep_for(self, line: Record) -> int:
        """The cap that holds for lines of its sort once this one is in."""
        return max(self._caps[line.v], line.keep)

    @property
    def due_for_trim(self) -> bool:
        if self._dropped_activity and self._dropped_activity >= len(self._activity) // 2:
            return True
        return max(self._dropped_steps, self._dropped_others) >= self.keep

    @property
    def other_count(self) -> int:
        """Notes, refused calls and replies."""
        return len(self._others)

    def fold(self, line: Record | Unreadable) -> bool:
        """Take in one line. False if it had to be skipped."""
        if line.seq >= _WILD_SEQ:
            line = Unreadable("its seq is out of range")
        self.next_seq = max(self.next_seq, line.seq + 1)
        if isinstance(line, Unreadable) or line.seq <= self._last_read:
            if isinstance(line, Unreadable) and line.newer:
                self.newer += 1
            else:
                self.damaged += 1
            return False
        self._last_read, self.key = line.seq, line.session
        self._caps[line.v] = self.keep_for(line)
        match line:
            case Step() | Note() | Refusal() | Reply():
                self._fold_thought(line)
            case Receipt():
                self._settle(line)
            case Prompt() | Action() | Said() | ReasoningSummary() | Turn():
                self._fold_activity(line)
            case _:
                assert_never(line)
        return True

    def _fold_thought(self, line: Thought | Reply) -> None:
        self._show(line)
        if isinstance(line, Step):
            self.tree.add(line)
        else:
            self._others.append(line.seq)
        if isinstance(line, Reply):
            self.queued[line.seq] = line
        else:
            self.turns.add_thought(line)
        keep = self.keep
        while len(self.tree.nodes) > keep:
            self._dropped_steps += 1
            self._hide(self.tree.drop_oldest())
        while len(self._others) > keep:
            if (seq := self._others.popleft()) not in self.queued:
                self._dropped_others += 1
                self._hide(seq)

    def _fold_activity(self, line: Activity | Turn) -> None:
        self._show_activity(line)
        self.turns.add(line)
        kept = self._prompts if isinstance(line, Prompt) else self._activity
        kept.append(line.seq)
        while len(kept) > self._caps[line.v]:
            self._dropped_activity += 1
            self._hide_activity(kept.popleft())

    def _settle(self, receipt: Receipt) -> None:
        if self.queued.pop(receipt.reply, None) and receipt.reply < self._others[0]:
            # It was kept past the limit only because it was queued.
            self._dropped_others += 1
            self._hide(receipt.reply)

    def _show(self, entry: Thought | Reply) -> None:
        pass

    def _hide(self, seq: int) -> None:
        pass

    def _show_activity(self, line: Activity | Turn) -> None:
        pass

    def _hide_activity(self, seq: int) -> None:
        pass


class Session(SessionShape):
    """A session's shape with the entries that it shows, in the order of their seqs."""

    def __init__(self) -> None:
        super().__init__()
        self.entries: dict[int, Entry] = {}
        self.repeats = Repeats()
        self.activity = ActivityLog(self.entries)
        self.dropped: deque[int] = deque(maxlen=1000)
        """The latest seqs that a cap has pushed out, of `dropped_count` in all."""
        self.dropped_count = 0
        self._settled: dict[int, ReplyState] = {}

    def steps(self) -> Iterator[Step]:
        return (entry for entry in self.entries.values() if isinstance(entry, Step))

    def step(self, seq: int | None) -> Step | None:
        entry = self.entries.get(seq or 0)
        return entry if isinstance(entry, Step) else None

    def agent_entries_newest_first(self) -> Iterator[Entry]:
        return (entry for entry in reversed(self.entries.values()) if not isinstance(entry, Reply))

    def timeline(self) -> list[Entry]:
        """The entries in the order in which they happened. Only words from a transcript differ from their seq."""
        entries = list(self.entries.values())
        return sorted(entries, key=self.activity.place_of) if self.activity.has_late_words else entries

    def first_prompt(self) -> Entry | None:
        return self.entries[self._prompts[0]] if self._prompts else None

    def tools_run(self, step: Step) -> set[str] | None:
        """Which of a step's recommended tools were run, as it spelt them. None if no hooks were there to tell."""
        return self.activity.tools_run(step)

    def entries_of(self, records: Iterable[Record]) -> list[Entry]:
        """The entries that these lines added or changed, each once and as it now stands."""
        found = {record.seq: record for record in records}
        changed = [self.entries.get(seq) for line, seq in self.activity.changes if line in found]
        # A thought is news even if the cap has hidden it already.
        added = [line if isinstance(line, Thought | Reply) else self.entries.get(seq) for seq, line in found.items()]
        by_seq = {entry.seq: entry for entry in (*added, *changed) if entry}
        return [by_seq[seq] for seq in sorted(by_seq)]

    def state_of(self, reply: Reply) -> ReplyState:
        return self._settled.get(reply.seq, "queued")

    def shows(self, record: Record) -> bool:
        """Whether the line is needed to read the session as it now is."""
        if isinstance(record, Turn):
            return bool(self._activity) and record.seq >= self._activity[0]
        return (record.reply if isinstance(record, Receipt) else self.activity.entry_seq(record.seq)) in self.entries

    def skipped(self) -> str:
        """What could not be read, in words; empty if nothing."""
        counts = ((self.damaged, "damaged line"), (self.newer, "newer-format line"))
        parts = [plural(count, noun) for count, noun in counts if count]
        return f"{' and '.join(parts)} skipped" if parts else ""

    def _settle(self, receipt: Receipt) -> None:
        if receipt.reply in self.queued:
            self._settled[receipt.reply] = receipt.state
        super()._settle(receipt)

    def _show(self, entry: Thought | Reply) -> None:
        self.entries[entry.seq] = entry
        if not isinstance(entry, Reply):
            self.repeats.add(entry)
            if self.turns.known:
                self.activity.add_thought(entry)
            elif isinstance(entry, Step):
                self.activity.add_plan(entry)

    def _hide(self, seq: int) -> None:
        del self.entries[seq]
        self._settled.pop(seq, None)
        self.activity.forget_step(seq)
        self._note_dropped(seq)

    def _show_activity(self, line: Activity | Turn) -> None:
        self.activity.add(line, self.turns)

    def _hide_activity(self, seq: int) -> None:
        self.activity.forget(seq)
        self._note_dropped(seq)

    def _note_dropped(self, seq: int) -> None:
        self.dropped.append(seq)
        self.dropped_count += 1
