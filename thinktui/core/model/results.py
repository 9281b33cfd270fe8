"""What the store answers. The MCP replies are these, as JSON."""

from typing import Any

from msgspec import Struct

from thinktui.core.model.entries import Recommendation
from thinktui.core.model.our_tools import MESSAGE_HEADING


class Message(Struct, frozen=True):
    """A reply from the user who is watching."""

    text: str
    answers: str
    """What it is about, such as `step 3`."""

    def as_told(self) -> str:
        """As the model gets it."""
        return f"{MESSAGE_HEADING}, about {self.answers}:\n{self.text}"


class StepResult(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The answer to a step."""

    error: str = ""
    """Why the step was refused. It comes first, or a model would take the rest for a success."""
    session_id: str
    thought_number: int
    total_thoughts: int
    next_thought_needed: bool
    branches: list[str]
    history_length: int
    omitted_branches: int = 0
    """How many of the oldest branches are left out of `branches`, to keep the answer small."""
    needs_more_thoughts: bool | None = None
    recommended_tools: list[Recommendation] | None = None
    remaining_steps: list[str] | None = None
    invalid_recommendations: list[dict[str, str]] = []
    security_warnings: list[dict[str, str]] = []
    warnings: list[str] = []
    messages: list[Message] = []


class History(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A page of a session's steps, oldest first."""

    session_id: str
    branches: list[str]
    history_length: int
    thoughts: list[dict[str, Any]]
    omitted: int = 0
    """How many of the page's oldest steps are left out, to keep the answer small."""
    omitted_branches: int = 0
    warnings: list[str] = []


class Cleared(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a clear moved to the trash."""

    session_id: str | None = None
    cleared_sessions: int
    cleared_thoughts: int
