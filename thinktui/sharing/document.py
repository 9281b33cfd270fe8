"""A session as every format gets it, and the plain words for its rows. Masking comes first, so no format shows more."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from datetime import UTC, date, datetime
from functools import cached_property
from itertools import count, groupby
from typing import NamedTuple

import msgspec

from thinktui.core.model import guard
from thinktui.core.model.checklist import TODO_MARKS
from thinktui.core.model.digest import Digest, digest_of
from thinktui.core.model.entries import (
    DECODE_ERRORS,
    Action,
    Entry,
    Note,
    Refusal,
    Reply,
    Said,
    Step,
    Unreadable,
    decode_line,
)
from thinktui.core.model.kinds import kind
from thinktui.core.model.known_secrets import without
from thinktui.core.model.masking import mask, mask_json, may_hold_secret
from thinktui.core.model.repeats import MIN_RUN
from thinktui.core.model.session import Session
from thinktui.core.model.text import hyphenated, one_line, plural, visible
from thinktui.core.model.tool_names import tool_label
from thinktui.machines.session_file import SessionFile
from thinktui.render.actions import took
from thinktui.render.facts import agent_name, intensity, reply_state
from thinktui.render.outcome import line_counts, outcome_line, run_words
from thinktui.render.sessions import where
from thinktui.render.spans import text_of
from thinktui.view.rows import Row, build_rows

_STATE_WORDS = {"asking": "asks permission", "unknown": "no result"}


class Document:
    """It is read only as far as a format asks, so that JSON can be written a line at a time."""

    def __init__(self, file: SessionFile, *, raw: bool = False) -> None:
        self._file, self._file_id, self._raw = file, file.file_id, raw
        self.skipped = file.skipped()
        """What could not be read, in words; empty if nothing."""
        self.too_large = ""
        """Says so, once it has been written, if the program that it is for would refuse it."""

    @property
    def warnings(self) -> list[str]:
        return list(filter(None, (self.skipped, self.too_large)))

    @property
    def file_stem(self) -> str:
        # The date keeps a title from making a name that means something, such as `agents.md` or `nul.md`.
        return f"{hyphenated(mask(self.digest.title)) or 'session'}-{date.today()}"

    def lines(self) -> Iterator[bytes]:
        """The session's records as JSON, with any fields and records that only a later release knows."""
        secrets = set() if self._raw else self._secrets
        for record in self._records():
            line = msgspec.json.encode(record)
            if not self._raw and (secrets or may_hold_secret(line.decode())):
                line = msgspec.json.encode(without(secrets, mask_json(record)))
            yield line

    def _records(self) -> Iterator[object]:
        for line in self._file.shown_lines():
            record = decode_line(line)
            if not isinstance(record, Unreadable) or record.newer:
                try:
                    yield msgspec.json.decode(line.removeprefix(BOM_UTF8))
                except DECODE_ERRORS:  # In a field that this release otherwise never looks at.
                    self.skipped = self.skipped or "a damaged line skipped"

    @cached_property
    def _secrets(self) -> set[str]:
        """One that a thought names may stand in another without its name."""
        found: set[str] = set()
        for record in self._records():
            if may_hold_secret(msgspec.json.encode(record).decode()):
                mask_json(record, found=found)
        return found

    @cached_property
    def session(self) -> Session:
        session = Session()
        for record in filter(None, map(decode_line, self.lines())):
            session.fold(record)
        return session

    @cached_property
    def digest(self) -> Digest:
        return digest_of(self._file_id, self.session, datetime.now(UTC))

    @cached_property
    def rows(self) -> list[Row]:
        return build_rows(self._file_id, self.session)

    def tools_run(self, entry: Entry) -> set[str] | None:
        return self.session.tools_run(entry) if isinstance(entry, Step) else None


class Section(NamedTuple):
    """A chain, or the rows between two chains."""

    heading: list[str]
    """A title and some facts; empty where no heading is needed."""
    rows: list[Row]


def utc(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def byline(document: Document) -> str:
    digest = document.digest
    steps = plural(digest.steps, "step") if digest.steps or not digest.actions else ""
    actions = plural(digest.actions, "action") if digest.actions else ""
    return " · ".join(filter(None, (where(digest), steps, actions, utc(digest.updated_at), document.skipped)))


def sections(rows: list[Row]) -> Iterator[Section]:
    """A heading never quotes its chain, whose first line is often the document's title already."""
    headings = [row.heading for row in rows if row.heading]
    several = sum(not heading.agent for heading in headings) > 1
    numbers = count(1)
    for _, group in groupby(rows, key=lambda row: row.block):
        first, *others = group
        if not (chain := first.heading):
            yield Section([], [first, *others])
            continue
        facts = [plural(chain.steps, "step"), "open" if chain.open else "done"] if chain.steps else []
        if chain.agent:
            yield Section([f"Work of {agent_name(chain.agent)}", *filter(None, [one_line(chain.task)]), *facts], others)
        else:
            yield Section([f"Chain {next(numbers)}", *facts] if several else [], others)


def caption(row: Row) -> list[str]:
    """A title, and then some facts."""
    match entry := row.entry:
        case Step():
            title = f"Step {entry.thought_number} of {entry.total_thoughts}"
            return [title, *_links(row, entry), *_flag(entry)]
        case Note():
            return [kind(entry).caption, intensity(entry), *_flag(entry)]
        case Refusal():
            return [kind(entry).caption, *_flag(entry)]
        case Reply():
            return [f"{kind(entry).caption} to {one_line(entry.about)}", reply_state(row.state or "queued")[0]]
        case Action():
            return [tool_label(entry.tool_name), *_outcome(entry)]
        case Said() if entry.by.agent:
            return ["The sub-agent said"]
    return [kind(entry).caption]


def turn_line(row: Row) -> str:
    """Empty unless the row ends a turn."""
    return text_of(outcome_line(row.ends_turn)) if row.ends_turn else ""


def diff_of(action: Action) -> str:
    diff = ""
    for file in action.files:
        if len(action.files) > 1:
            diff += f"--- {one_line(file.path)}\n"
        diff += file.hunks
    diff = visible(diff).removesuffix("\n")
    if any(file.shortfall == "cut" for file in action.files):
        diff += "\n… the rest was too long to keep"
    return diff


def checklist_of(action: Action) -> str:
    return "\n".join(f"{TODO_MARKS.get(item.state, '○')} {one_line(item.text)}" for item in action.todos)


def _links(row: Row, step: Step) -> Iterator[str]:
    if step.branch:
        origin = f", from step {row.origin.thought_number}" if row.origin else ""
        yield f"branch {one_line(step.branch)}{origin}"
    if step.revision:
        yield f"revises step {step.revises_thought}" if step.revises_thought else "revision"
    if row.superseded_by:
        yield f"superseded by step {row.superseded_by.thought_number}"
    if row.fate:
        yield row.fate


def _flag(thought: Step | Note | Refusal) -> Iterator[str]:
    if guard.phrases(thought.thought):
        yield "flagged: a phrase here tries to override instructions"


def _outcome(action: Action) -> Iterator[str]:
    if not (action.tests and (action.state == "ok" or action.tests.result == "failed")):
        yield _STATE_WORDS.get(action.state, action.state)
    if action.tests:
        yield from (words for words, _ in run_words(action.tests) if words)
    if counts := text_of(line_counts(action.files)):
        yield counts
    if action.exit_code:
        yield f"exit {action.exit_code}"
    if action.failures >= MIN_RUN:
        yield f"{action.failures} times in a row"
    if action.duration_ms is not None:
        yield took(action)
    if action.recommended is not None:
        yield "in plan" if action.recommended else "not in plan"
