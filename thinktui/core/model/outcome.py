"""What a turn or a whole session came to: the files that it changed, and how the tests stand. It accuses nobody."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from thinktui.core.model.changes import NetChange, net_changes
from thinktui.core.model.entries import Action, Reply, TestRun
from thinktui.core.model.turns import Turn

_PROSE = (".md", ".mdx", ".markdown", ".rst", ".adoc")


class Tests(NamedTuple):
    last_run: TestRun | None = None
    edits_since: int = 0
    """Of code. Prose cannot break a test."""

    @property
    def result(self) -> Literal["none", "stale", "passed", "failed", "unknown"]:
        if self.last_run is None:
            return "none"
        return "stale" if self.last_run.result == "passed" and self.edits_since else self.last_run.result


class Outcome(NamedTuple):
    files: list[NetChange]
    tests: Tests
    commits: int
    calls: int
    seconds: float


def tests_after(calls: Sequence[Action]) -> Tests:
    edits = 0
    for call in reversed(calls):
        if call.tests:
            return Tests(call.tests, edits)
        is_of_code = not (call.files and all(file.path.lower().endswith(_PROSE) for file in call.files))
        edits += call.category == "edit" and call.state == "ok" and is_of_code
    return Tests()


def outcome_of(turns: Sequence[Turn]) -> Outcome:
    calls = [call for turn in turns for call in turn.calls]
    commits = sum(call.commits for call in calls)
    return Outcome(net_changes(calls), tests_after(calls), commits, len(calls), sum(map(seconds_of, turns)))


def seconds_of(turn: Turn) -> float:
    starts = [entry.created_at for entry in turn.entries.values() if not isinstance(entry, Reply)]
    ends = (call.created_at.timestamp() + call.duration_ms / 1000 for call in turn.calls if call.duration_ms)
    return max([max(starts).timestamp(), *ends]) - starts[0].timestamp() if starts else 0
