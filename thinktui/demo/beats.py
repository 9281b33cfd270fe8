"""The parts that a scripted agent's story is made of."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class Hears(NamedTuple):
    """The user's prompt."""

    text: str


class Summarises(NamedTuple):
    """A summary of its reasoning, which goes to the client's transcript."""

    text: str


class Call(NamedTuple):
    """A call of one of our tools."""

    tool: str
    arguments: dict[str, Any]


class Runs(NamedTuple):
    """A call of any other tool. Nothing is really run."""

    tool: str
    arguments: dict[str, Any]
    output: str = ""
    exit_code: int = 0
    seconds: float = 0.05
    """The duration that is reported."""
    asks_for: float = 0
    """How many seconds it first waits for permission."""


class Finishes(NamedTuple):
    """The last words of the turn."""

    text: str


Beat = Hears | Summarises | Call | Runs | Finishes


class Story(NamedTuple):
    client: str
    project: str
    git_branch: str
    starts_after: float
    pace: float
    """The seconds between thoughts."""
    beats: Sequence[Beat]
    for_ever: Sequence[Beat] = ()

    @property
    def has_hooks(self) -> bool:
        return isinstance(self.beats[0], Hears)

    @property
    def calls(self) -> list[Call]:
        return [beat for beat in self.beats if isinstance(beat, Call)]
