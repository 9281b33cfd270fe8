"""The fold from a file's lines to a session. The server, the monitor and the command line all use it."""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator
from datetime import datetime

from thinktui.core.model.activity import Activity, Line
from thinktui.core.model.entries import (
    Action,
    Entry,
    LongKept,
    Notice,
    Prompt,
    ReasoningSummary,
    Receipt,
    Record,
    Reply,
    ReplyState,
    Report,
    Reported,
    Said,
    SessionKey,
    Step,
    Thought,
    Title,
    TreeLook,
    TurnMark,
    Unreadable,
)
from thinktui.core.model.fields import DEFAULT_HISTORY_SIZE
from thinktui.core.model.text import plural
from thinktui.core.model.tree import Tree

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
        self.queued: dict[int, Reply] = {}
        self.next_seq = 1
        self.damaged = 0
        self.newer = 0
        self._last_read = 0
        self._caps = {False: 0, True: 0}
        """By whether a line is a report."""
        self._others: deque[int] = deque()
        self._prompts: deque[int] = deque()
        self._activity: deque[int] = deque()
        self._dropped_steps = 0
        self._dropped_others = 0
        self._dropped_activity = 0

    @property
    def keep(self) -> int:
        """The cap on steps, and on other thoughts."""
        return self._caps[False] or DEFAULT_HISTORY_SIZE

    def keep_for(self, line: Record) -> int:
        """The cap that holds for lines of its sort once this one is in."""
        return max(self._caps[isinstance(line, Report)], line.keep)

    @property
    def due_for_trim(self) -> bool:
        if self._dropped_activity and self._dropped_activity >= len(self._activity) // 2:
            return True
        return max(self._dropped_steps, self._dropped_others) >= self.keep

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
        self._caps[isinstance(line, Report)] = self.keep_for(line)
        if isinstance(line, Receipt):
            self._settle(line)
        elif isinstance(line, Report):
            self._fold_activity(line)
        else:
            self._fold_thought(line)
        return True

    def shows(self, record: Record) -> bool:
        """Whether a line that was folded is still needed to read the session."""
        if isinstance(record, Step):
            return record.seq >= self.tree.nodes[0].seq
        if isinstance(record, Report):
            return record.seq >= (self._prompts if isinstance(record, LongKept) else self._activity)[0]
        seq = record.reply if isinstance(record, Receipt) else record.seq
        return seq in self.queued or (bool(self._others) and seq >= self._others[0])

    def skipped(self) -> str:
        """What could not be read, in words; empty if nothing."""
        counts = ((self.damaged, "damaged line"), (self.newer, "newer-format line"))
        parts = [plural(count, noun) for count, noun in counts if count]
        return f"{' and '.join(parts)} skipped" if parts else ""

    def _fold_thought(self, line: Thought | Reply | Notice) -> None:
        self._keep(line)
        if isinstance(line, Step):
            self.tree.add(line)
        else:
            self._others.append(line.seq)
        if isinstance(line, Reply):
            self.queued[line.seq] = line
        keep = self.keep
        while len(self.tree.nodes) > keep:
            self._dropped_steps += 1
            self._drop(self.tree.drop_oldest())
        while len(self._others) > keep:
            if (seq := self._others.popleft()) not in self.queued:
                self._dropped_others += 1
                self._drop(seq)

    def _fold_activity(self, line: Reported | TurnMark | Title | TreeLook) -> None:
        self._keep(line)
        kept = self._prompts if isinstance(line, LongKept) else self._activity
        kept.append(line.seq)
        while len(kept) > self._caps[isinstance(line, Report)]:
            self._dropped_activity += 1
            self._drop(kept.popleft())

    def _settle(self, receipt: Receipt) -> None:
        if self.queued.pop(receipt.reply, None) and receipt.reply < self._others[0]:
            # It was kept past the limit only because it was queued.
            self._dropped_others += 1
            self._drop(receipt.reply)

    def _keep(self, line: Line) -> None:
        pass

    def _drop(self, seq: int) -> None:
        pass


class Session(SessionShape):
    """A session's shape with its lines, which it keeps in the order in which they happened."""

    def __init__(self) -> None:
        super().__init__()
        self._lines: list[tuple[float, int, Line]] = []
        self._times: dict[int, float] = {}
        self._copied: set[str] = set()
        """The ids of the lines from transcripts, which come again if one is read twice, or if a hook tells the same."""
        self._prompted_at = 0.0
        self._worked_out, self._lines_worked_out = Activity(), 0
        self._settled: dict[int, ReplyState] = {}

    @property
    def activity(self) -> Activity:
        """Worked out when it is asked for, and from the start again if a line has come late."""
        self._work_out(len(self._lines))
        self._mark_cut_turns()
        return self._worked_out

    @property
    def entries(self) -> dict[int, Entry]:
        """By seq, in the order in which they happened."""
        return self.activity.entries

    def lines(self) -> Iterator[Line]:
        return (line for _, _, line in self._lines)

    def timeline(self) -> list[Entry]:
        return list(self.entries.values())

    def time_of(self, entry: Entry) -> float:
        """Sorts entries into that order."""
        return self._times.get(entry.seq, 0)

    def steps(self) -> Iterator[Step]:
        return (entry for entry in self.entries.values() if isinstance(entry, Step))

    def step(self, seq: int | None) -> Step | None:
        entry = self.entries.get(seq or 0)
        return entry if isinstance(entry, Step) else None

    def agent_entries_newest_first(self) -> Iterator[Entry]:
        return (entry for entry in reversed(self.entries.values()) if not isinstance(entry, Reply | Notice))

    def tools_run(self, step: Step) -> set[str] | None:
        """Which of a step's recommended tools were run, as it spelt them. None if no client was there to tell."""
        return self.activity.tools_run.get(step.seq)

    def entries_of(self, records: Iterable[Record]) -> list[Entry]:
        """The entries that these lines added or changed, each once and as it now stands."""
        found, entries = {record.seq: record for record in records}, self.entries
        changed = [entries[seq] for seq, line in self.activity.changed_by.items() if line in found]
        # A thought is news even if the cap has hidden it already.
        added = [line if isinstance(line, Thought | Reply) else entries.get(seq) for seq, line in found.items()]
        by_seq = {entry.seq: entry for entry in (*added, *changed) if entry}
        return [by_seq[seq] for seq in sorted(by_seq)]

    def state_of(self, reply: Reply) -> ReplyState:
        return self._settled.get(reply.seq, "queued")

    def _settle(self, receipt: Receipt) -> None:
        if receipt.reply in self.queued:
            self._settled[receipt.reply] = "unconfirmed" if receipt.is_unconfirmed else receipt.state
        super()._settle(receipt)

    def _keep(self, line: Line) -> None:
        if isinstance(line, Said | ReasoningSummary) or (line.copied_at and isinstance(line, Report)):
            if line.id in self._copied:
                return
            self._copied.add(line.id)
        time = self._times[line.seq] = self._time_for(line)
        if isinstance(line, Prompt):
            self._prompted_at = max(self._prompted_at, time)
        index = bisect_left(self._lines, (time, line.seq))
        self._lines.insert(index, (time, line.seq, line))
        if index < self._lines_worked_out:
            self._worked_out, self._lines_worked_out = Activity(), 0

    def _time_for(self, line: Line) -> float:
        """A line comes last, whatever the clock says, unless it carries the client's own time."""
        if line.copied_at:
            return line.created_at.timestamp()
        last = max(line.created_at.timestamp(), self._lines[-1][0] if self._lines else 0)
        if isinstance(line, Said | ReasoningSummary) and (said_at := time_in(line.said_at or "")):
            return min(last, max(said_at, self._prompted_at))
        return last

    def _mark_cut_turns(self) -> None:
        """A trim leaves no trace of what it dropped. So at the cap, all before the oldest line counts as lost."""
        if not 0 < self._caps[True] <= len(self._activity):
            return
        oldest = next((line for line in self.lines() if _is_capped_activity(line)), None)
        for turn in self._worked_out.turns:
            if oldest and turn.prompt and turn.prompt.created_at > oldest.created_at:
                break
            turn.is_cut = turn.is_work

    def _work_out(self, count: int) -> None:
        while self._lines_worked_out < count:
            self._worked_out.add(self._lines[self._lines_worked_out][2])
            self._lines_worked_out += 1

    def _drop(self, seq: int) -> None:
        self._settled.pop(seq, None)
        if seq not in self._times:
            return
        indexes = list(self._with_later_lines(bisect_left(self._lines, (self._times[seq], seq))))
        self._work_out(indexes[-1] + 1)
        self._lines_worked_out -= len(indexes)
        for index in reversed(indexes):
            _, seq, line = self._lines.pop(index)
            self._copied.discard(line.id)
            del self._times[seq]
            self._worked_out.forget(seq)

    def _with_later_lines(self, index: int) -> Iterator[int]:
        """A call's later lines go with its first, or they would seem to be another call."""
        yield index
        first = self._lines[index][2]
        if not (isinstance(first, Action) and first.is_open):
            return
        for later in range(index + 1, len(self._lines)):
            line = self._lines[later][2]
            if isinstance(line, Action) and line.by.call_id == first.by.call_id:
                yield later
                if not line.is_open:
                    return


def _is_capped_activity(line: Line) -> bool:
    return isinstance(line, Report) and not isinstance(line, LongKept)


def time_in(text: str) -> float | None:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment.timestamp() if moment.tzinfo else None
