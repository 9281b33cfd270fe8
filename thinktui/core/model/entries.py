"""The records that the lines of a session file hold.

Thoughts and replies are in format version 1, which every release reads. What a client reports is in versions 2 and 3,
notices in version 4, and rewinds and looks at a working tree in version 5. Older releases pass over
those, and keep them.
"""

import os
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, NotRequired, TypedDict, get_args

import msgspec
from msgspec import Meta, Struct

from thinktui.core.model.fields import MAIN_LINE, NUMBERING

FORMAT_VERSION = 1
ACTIVITY_VERSION = 2
LATEST_VERSION = 5
MAX_LINE_BYTES = 8 * 1024 * 1024

Positive = Annotated[int, Meta(ge=1, le=2**53)]
ReplyState = Literal["queued", "delivered", "unconfirmed", "withdrawn", "imported"]
ActionState = Literal["running", "asking", "ok", "failed", "skipped", "unknown"]
MarkState = Literal["resumed", "asks", "ended", "interrupted", "moved", "closed"]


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
    agent: str | None = None
    """A sub-agent's id, where the client tells it apart. None is the agent that the user talks to."""
    process: str | None = None
    """Names the client's process, so that its end is noticed even if no hook tells of it."""
    conversation: str | None = None
    """A checksum of its id. Several conversations may write to one named session."""
    repository: str | None = None
    """Its name, if the project is a worktree of it."""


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


class FileChange(Struct, frozen=True, omit_defaults=True, gc=False):
    path: str
    """Relative to the project, if it lies inside it."""
    added: int
    removed: int
    hunks: str = ""
    """A unified diff without the file's headers."""
    kind: str = ""
    """`add` or `delete`."""
    moved_from: str = ""
    absolute: str = ""
    shortfall: str = ""
    """Why the hunks are not all of it: `binary`, `cut`, `masked`, or `unseen` where no text was to be had."""
    before: str = ""
    after: str = ""
    """Checksums of the whole file, where it was seen. They tell whether something else changed it between edits."""
    is_inexact: bool = False
    """The client's account of it may have other white space than the file."""
    modified_at: float = 0
    """The file's time, in a look."""
    edited_by: str = ""
    """In a look, another conversation whose calls edited it meanwhile."""


class TestRun(Struct, frozen=True, omit_defaults=True, gc=False):
    result: Literal["passed", "failed", "unknown"]
    passed: int | None = None
    failed: int | None = None
    failing: tuple[str, ...] = ()
    """The names of the tests that failed, if the output gave them all."""


class Todo(Struct, frozen=True, omit_defaults=True, gc=False):
    id: str = ""
    text: str = ""
    state: str = ""
    """`in_progress`, `completed`, `cancelled` or `deleted`. With any other, it is still to do."""


class Envelope(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="kind", gc=False):
    """The fields that every record starts with."""

    v: int
    id: str
    seq: Positive
    created_at: Annotated[datetime, Meta(tz=True)]
    session: SessionKey
    by: Author
    keep: Positive
    copied_at: Annotated[datetime, Meta(tz=True)] | None = None
    """When it was read from a transcript. `created_at` is then the transcript's own time."""

    def __post_init__(self) -> None:
        # Local time cannot be worked out at the ends of the calendar.
        if not 1971 <= self.created_at.year < 3000:
            raise ValueError("created_at is out of range")


class _Version1(Envelope, frozen=True, kw_only=True):
    v: Literal[1]


class Report(Envelope, frozen=True, kw_only=True):
    """What a client reported. Its `keep` is the cap on the session's activity, and leaves the cap on thoughts alone."""

    context_tokens: Positive | None = None


class _Version2(Report, frozen=True, kw_only=True):
    v: Literal[2]


class _Version3(Report, frozen=True, kw_only=True):
    v: Literal[3]


class _Version5(Report, frozen=True, kw_only=True):
    v: Literal[5]


class Step(_Version1, tag="step", frozen=True, kw_only=True):
    """A numbered thought. `chain`, `parent` and `revises` are seqs, settled when it was written."""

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


class Note(_Version1, tag="think", frozen=True, kw_only=True):
    """A call of the `think` tool."""

    thought: str
    how_hard: str
    extra: dict[str, Any] | None = None


class Refusal(_Version1, tag="refused", frozen=True, kw_only=True):
    """What could be made out of a call that was refused."""

    thought: str
    reason: str


class Reply(_Version1, tag="reply", frozen=True, kw_only=True):
    """A message from the user to the agent."""

    thought: str
    answers: Positive
    about: str
    """Names the entry answered, in words that outlast it."""
    to: str | None = None
    """The sub-agent whose entry it answers."""
    conversation: str | None = None
    """The one that it is for, where hooks tell them apart."""

    def is_for(self, conversation: str | None) -> bool:
        return None in (self.conversation, conversation) or self.conversation == conversation


class Receipt(_Version1, tag="receipt", frozen=True, kw_only=True):
    """Takes a reply out of the queue."""

    reply: Positive
    state: Literal["delivered", "withdrawn", "imported"]
    is_unconfirmed: bool = False
    """It went into a result that the client may not have shown to its model."""


class Prompt(_Version2, tag="prompt", frozen=True, kw_only=True):
    """What the user asked. It starts a turn, unless it is an aside."""

    thought: str
    is_headless: bool = False
    is_aside: bool = False
    """The agent took it in while it worked on an earlier one."""


class Action(_Version2, tag="action", frozen=True, kw_only=True):
    """One call of a tool that is not ours. It is written at each change of state, and shown as one entry."""

    thought: str
    """The tool's name and the subject, in one line."""
    tool_name: str
    """Empty in a line that only says how the call `by.call_id` ended."""
    category: str = ""
    """`shell`, `edit`, `read`, `search`, `web`, `plan`, `question`, `agent` or `other`."""
    subject: str = ""
    """The part of the input that says most: a command, a path, a pattern."""
    input: str = ""
    output: str = ""
    state: ActionState
    exit_code: int | None = None
    duration_ms: Annotated[int, Meta(ge=0, le=2**53)] | None = None
    body: str = ""
    """A plan, a question or a brief in Markdown, or else the arguments spelt out where `input` had to be cut."""
    files: tuple[FileChange, ...] = ()
    files_left_out: int = 0
    tests: TestRun | None = None
    does_not_wait: bool = False
    """A question that stays open while the agent works on."""
    todos: tuple[Todo, ...] = ()
    """As stored, what the call sent. On reading, the whole list as the call left it."""
    commits: int = 0
    discards_in: str = ""
    """The working tree in which this command throws away uncommitted work."""
    answered_by: str = ""
    """Where its request was answered, `client` or `monitor`; or `time-out`, for a hold. Worked out on reading."""
    recommended: bool | None = None
    """Whether a plan named the tool; None if there was no plan. Worked out on reading."""
    ended_at: float = 0
    """The time of the line that ended it, since a duration leaves out a wait for permission. Worked out on reading."""
    failures: int = 0
    """How many times in a row this same action has now failed. Worked out on reading."""

    @property
    def is_open(self) -> bool:
        return self.state in ("running", "asking")

    @property
    def has_failed(self) -> bool:
        """A pipe may have given a failing test run the state `ok`."""
        return self.state == "failed" or (self.tests is not None and self.tests.result == "failed")


class _Words(_Version2, frozen=True, kw_only=True):
    thought: str
    said_at: str | None = None
    """A time as the client's transcript gives it. That is often written after the action that the words led to."""


class Said(_Words, tag="said", frozen=True, kw_only=True):
    """The agent's visible text."""


class ReasoningSummary(_Words, tag="summary", frozen=True, kw_only=True):
    """A summary of the model's reasoning that the client had already saved or sent."""


class TurnMark(_Version2, tag="turn", frozen=True, kw_only=True):
    """A change in what the agent `by.agent` is doing. It is no entry: it only decides the session's status."""

    state: MarkState
    question: str = ""
    """What is asked, if the state is `asks`."""
    error: str = ""
    """What ended the turn, if it was an error."""
    task: str = ""
    """What a sub-agent is to do, where it begins. `by.call_id` is then the call that started it."""
    approved_by: str = ""
    """With `resumed`, what ended the wait of the call `by.call_id`, or of all: `client`, `monitor` or `time-out`."""
    still_working: list[str] | None = None
    """With `ended`, the sub-agents that go on, where the client says."""
    background_shells: int = 0
    was_aside: bool = False
    """With `resumed`: the last prompt, of which a hook told, has turned out to be an aside."""
    retries: str = ""
    """With `resumed`: the error after which the client waits to try again."""


class Compaction(_Version3, tag="compaction", frozen=True, kw_only=True):
    """The client put a summary in place of the conversation so far."""

    thought: str


class Title(_Version3, tag="title", frozen=True, kw_only=True):
    """A name for the session. It is no entry."""

    title: str
    given_by: str
    """`monitor` for a name given here, and `user` for one given in the client. Otherwise `client`."""


class Rewind(_Version5, tag="rewind", frozen=True, kw_only=True):
    """The user took the conversation back, by so many `turns`, or to before the prompt of the time `since`."""

    thought: str
    turns: int = 0
    since: float = 0


class TreeLook(_Version5, tag="tree", frozen=True, kw_only=True):
    """What changed in the git working tree since the last look at it. It is no entry. Times are in seconds."""

    top: str
    occasion: Literal["prompt", "end", "glance"]
    asked_at: float
    ended_at: float
    last_asked_at: float = 0
    last_ended_at: float = 0
    """Both are 0 if there was no last look to compare with."""
    is_between_turns: bool = False
    files: tuple[FileChange, ...] = ()
    files_left_out: int = 0
    hidden: tuple[str, ...] = ()
    """The files that calls have edited in the tree, and that git does not see."""
    switched_to: str = ""
    """Another branch. What only the switch changed is left out."""


class Notice(Envelope, tag="notice", frozen=True, kw_only=True):
    """What thinktui itself has to tell the user about the session."""

    v: Literal[4]
    thought: str


class Unreadable(Struct, frozen=True):
    """A damaged line, or one that a later release wrote."""

    problem: str
    newer: bool = False
    seq: int = 0


class _Header(Struct):
    v: int
    kind: Any = None
    seq: Any = None


Thought = Step | Note | Refusal
Reported = Prompt | Action | Said | ReasoningSummary | Compaction | Rewind
AgentWords = Thought | Said | ReasoningSummary
Entry = Thought | Reply | Notice | Reported
Record = Entry | Receipt | TurnMark | Title | TreeLook
LongKept = Prompt | Title | Rewind | TreeLook
"""They have a cap of their own, and so outlast the calls of a long session."""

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
_VERSION_OF_KIND = {
    kind.__struct_config__.tag: version
    for version, base in enumerate((_Version1, _Version2, _Version3, Notice, _Version5), 1)
    for kind in get_args(Record)
    if issubclass(kind, base)
}
_decode_record = msgspec.json.Decoder(Record).decode
_decode_header = msgspec.json.Decoder(_Header).decode


def envelope(seq: int, key: SessionKey, author: Author, keep: int) -> dict[str, Any]:
    """The fields that every new record starts with."""
    return {
        "v": FORMAT_VERSION,
        "id": os.urandom(8).hex(),
        "seq": seq,
        "created_at": datetime.now(UTC),
        "session": key,
        "by": author,
        "keep": keep,
    }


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
    known_in = _VERSION_OF_KIND.get(header.kind) if isinstance(header.kind, str) else FORMAT_VERSION
    if header.v > (known_in or LATEST_VERSION):
        return Unreadable(f"format version {header.v} is newer than this release reads", newer=True, seq=seq)
    if header.v >= FORMAT_VERSION and known_in is None:
        return Unreadable(f"kind {header.kind!r} is newer than this release reads", newer=True, seq=seq)
    return Unreadable(problem)
