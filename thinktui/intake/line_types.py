"""The lines that `lines.py` makes, before they have their envelope. `core/model/entries.py` explains the fields.

They are plain dicts, because a hook has no time to import msgspec or typing. So import this only for type checking.
"""

from typing import Required, TypedDict

from thinktui.clients.events import Json
from thinktui.core.model.test_runs import Verdict


class By(TypedDict, total=False):
    client: str
    conversation: str
    agent: str
    call_id: str
    git_branch: str
    process: str
    repository: str


class Details(TypedDict, total=False):
    """A field that is None or empty is left out."""

    v: int
    thought: str
    state: str
    said_at: str | None
    is_headless: bool
    is_aside: bool | None
    # Of an action.
    tool_name: str
    category: str
    subject: str
    input: str
    output: str
    body: str
    exit_code: int | None
    duration_ms: int | None
    files: list[Json]
    files_left_out: int | None
    does_not_wait: bool
    todos: list[Json]
    tests: Verdict | None
    commits: int | None
    discards_in: str
    # Of a turn's mark.
    question: str
    error: str
    task: str
    approved_by: str
    still_working: list[str] | None
    background_shells: int | None
    was_aside: bool
    retries: str
    # Of a rewind.
    turns: int
    since: float
    # Of a title.
    title: str
    given_by: str
    # Of another server's thought.
    tool: str | None
    sent: object
    refusal: str


class Line(Details, total=False):
    kind: Required[str]
    by: Required[By]
    id: str
    created_at: str
    copied_at: str
    context_tokens: int
