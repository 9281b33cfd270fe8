"""Who is at work in a session, as its hooks tell it. It holds no agent text."""

from typing import assert_never

from thinktui.core.model.entries import Action, Activity, Prompt, ReasoningSummary, Said, Thought, Turn


class Turns:
    def __init__(self) -> None:
        self.known = False
        """False unless hooks report on the agent that wrote last."""
        self.working: set[str | None] = set()
        """The agents that are in mid-turn. None is the main one."""
        self.cut_short = False
        """The client ended while an agent was at work."""
        self.process: str | None = None

    def add_thought(self, thought: Thought) -> None:
        # With hooks, some event would have started a turn before this.
        if self.known and not self.working and thought.by.agent is None:
            self.known = False

    def add(self, line: Activity | Turn) -> None:
        self.known = True
        self.process = line.by.process or self.process
        match line:
            case Prompt():
                self.working.clear()
                self._start(None)
            case Action():
                # An end may be reported after the turn's, and starts nothing.
                if line.is_open:
                    self._start(line.by.agent)
            case Said() | ReasoningSummary():
                pass
            case Turn():
                self._mark(line)
            case _:
                assert_never(line)

    def _mark(self, turn: Turn) -> None:
        match turn.state:
            case "resumed" | "asks":
                self._start(turn.by.agent)
            case "ended" | "moved":
                self.working.discard(turn.by.agent)
            case "interrupted":
                self.working.clear()
            case "closed":
                self.cut_short = self.cut_short or None in self.working
                self.working.clear()
            case _:
                assert_never(turn.state)

    def _start(self, agent: str | None) -> None:
        self.working.add(agent)
        self.cut_short = False
