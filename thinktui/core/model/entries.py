"""Format version 1: the records that the lines of a session file hold."""

from datetime import datetime
from typing import Annotated, Any, Literal, NotRequired, TypedDict

import msgspec
from msgspec import Meta, Struct

from thinktui.core.model.fields import MAIN_LINE, NUMBERING

FORMAT_VERSION = 1
MAX_LINE_BYTES = 8 * 1024 * 1024

Positive = Annotated[int, Meta(ge=1, le=2**53)]
ReplyState = Literal["queued", "delivered", "withdrawn", "imported"]


class SessionKey(Struct, frozen=True, omit_defaults=True, gc=False):
    name: str
    project: str
    owner: str | None = None
    """The conversation or connection that a `default` session is private to."""


class Author(Struct, frozen=True, omit_defaults=True, gc=False):
    client: str
    tool: str | None = None
    server: str | None = None
    git_branch: str | None = None
    call_id: str | None = None


class Recommendation(TypedDict):
    """A tool that the agent plans to use."""

    tool_name: str
    confidence: NotRequired[Annotated[float, Meta(ge=0, le=1)]]
    rationale: NotRequired[str]
    priority: NotRequired[int]
    suggested_inputs: NotRequired[dict[str, Any]]
    alternatives: NotRequired[list[str]]


class DescribedTool(TypedDict):
    name: str
    description: NotRequired[str]


class CurrentStep(TypedDict, total=False):
    step_description: str
    expected_outcome: str
    recommended_tools: list[Recommendation]
    next_step_conditions: list[str]


class Envelope(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="kind", gc=False):
    v: Literal[1]
    id: str
    seq: Positive
    created_at: Annotated[datetime, Meta(tz=True)]
    session: SessionKey
    by: Author
    keep: Positive

    def __post_init__(self) -> None:
        # Local time cannot be worked out at the ends of the calendar.
        if not 1971 <= self.created_at.year < 3000:
            raise ValueError("created_at is out of range")


class Step(Envelope, tag="step", frozen=True, kw_only=True):
    chain: Positive
    parent: Positive | None = None
    revises: Positive | None = None
    thought: str
    thought_number: Positive
    total_thoughts: Positive
    next_thought_needed: bool
    is_revision: bool | None = None
    revises_thought: int | None = None
    branch_from_thought: int | None = None
    branch_id: str | None = None
    needs_more_thoughts: bool | None = None
    remaining_steps: list[str] | None = None
    available_tools: list[str | DescribedTool] | None = None
    recommended_tools: list[Recommendation] | None = None
    available_mcp_tools: list[str | DescribedTool] | None = None
    current_step: CurrentStep | None = None
    extra: dict[str, Any] | None = None

    @property
    def branch(self) -> str | None:
        return branch_of(self.branch_id)

    @property
    def revision(self) -> bool:
        return is_revision(self.is_revision, self.revises_thought)

    @property
    def recommendations(self) -> list[Recommendation]:
        """Those of either dialect, by priority."""
        older = self.current_step.get("recommended_tools", []) if self.current_step else []
        return sorted([*(self.recommended_tools or []), *older], key=lambda tool: tool.get("priority", 2**53))

    def arguments(self) -> dict[str, Any]:
        return {name: value for name in STEP_ARGUMENTS if (value := getattr(self, name)) is not None}


class Note(Envelope, tag="think", frozen=True, kw_only=True):
    thought: str
    how_hard: str
    extra: dict[str, Any] | None = None


class Refusal(Envelope, tag="refused", frozen=True, kw_only=True):
    thought: str
    reason: str


class Reply(Envelope, tag="reply", frozen=True, kw_only=True):
    """A message from the user to the agent."""

    thought: str
    answers: Positive
    about: str
    """Names the entry answered, in words that outlast it."""


class Receipt(Envelope, tag="receipt", frozen=True, kw_only=True):
    """Takes a reply out of the queue."""

    reply: Positive
    state: Literal["delivered", "withdrawn", "imported"]


class Unreadable(Struct, frozen=True):
    """A damaged line, or one that a later release wrote."""

    problem: str
    newer: bool = False
    seq: int = 0


class _Header(Struct):
    v: int
    kind: Any = None
    seq: Any = None


Entry = Step | Note | Refusal | Reply
Record = Entry | Receipt

STEP_ARGUMENTS = (
    "thought",
    *NUMBERING,
    "remaining_steps",
    "available_tools",
    "recommended_tools",
    "available_mcp_tools",
    "current_step",
)
DECODE_ERRORS = (msgspec.DecodeError, ValueError, RecursionError)
_KINDS = ("step", "think", "refused", "reply", "receipt")
_decode_record = msgspec.json.Decoder(Record).decode
_decode_header = msgspec.json.Decoder(_Header).decode


def branch_of(branch_id: str | None) -> str | None:
    """The branch that a `branch_id` names, or None for the main line."""
    return None if branch_id == MAIN_LINE else branch_id or None


def is_revision(flag: bool | None, revises_thought: int | None) -> bool:
    return bool(revises_thought) if flag is None else flag


def kind_of(record: Record) -> str:
    return str(record.__struct_config__.tag)


def decode_line(line: bytes) -> Record | Unreadable | None:
    """What a line holds; None if it is blank."""
    try:
        record: Record = _decode_record(line)
        return record
    except DECODE_ERRORS as error:
        problem = str(error)
    bare = line.removeprefix(b"\xef\xbb\xbf").strip()
    if not bare:
        return None
    if line.startswith(b"\xef\xbb\xbf") and bare.startswith(b"{"):
        return decode_line(bare)
    try:
        header = _decode_header(bare)
    except DECODE_ERRORS:
        return Unreadable(problem)
    seq = header.seq if isinstance(header.seq, int) and header.seq < 2**52 else 0
    if header.v > FORMAT_VERSION:
        return Unreadable(f"format version {header.v} is newer than this release reads", newer=True, seq=seq)
    if header.v == FORMAT_VERSION and isinstance(header.kind, str) and header.kind not in _KINDS:
        return Unreadable(f"kind {header.kind!r} is newer than this release reads", newer=True, seq=seq)
    return Unreadable(problem)
