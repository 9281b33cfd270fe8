"""Notices an agent that goes round in circles."""

from collections import deque

from msgspec import Struct

from thinktui.core.model.entries import Step, Thought

MIN_RUN = 4
_LONGEST_CYCLE = 3


class Run(Struct):
    """Thoughts in a row, each after the first saying again what one of the three before it said."""

    first: int
    last: int
    count: int = 1


class Repeats:
    """The runs among a session's thoughts. Replies and activity between them do not break a run."""

    def __init__(self) -> None:
        self.runs: deque[Run] = deque(maxlen=1000)
        self._recent: deque[tuple[type[Thought], str | None, str]] = deque(maxlen=_LONGEST_CYCLE)
        self._run = Run(0, 0)

    @property
    def goes_on(self) -> bool:
        """The latest thought is part of a run."""
        return self._run.count >= MIN_RUN

    def add(self, entry: Thought) -> None:
        said = (type(entry), entry.branch if isinstance(entry, Step) else None, entry.thought.strip())
        if said in self._recent:
            self._run.last = entry.seq
            self._run.count += 1
            if self._run.count == MIN_RUN:
                self.runs.append(self._run)
        else:
            self._run = Run(entry.seq, entry.seq)
        self._recent.append(said)
