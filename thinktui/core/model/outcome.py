"""What a turn or a whole session came to: the files that it changed, and how the tests stand. It accuses nobody."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from thinktui.core.model.changes import NetChange
from thinktui.core.model.entries import Action, FileChange, Reply, TestRun, TreeLook
from thinktui.core.model.shell_writes import effect_of
from thinktui.core.model.test_scopes import makes_up_for
from thinktui.core.model.turn_files import Files, files_of, is_covered, is_seen
from thinktui.core.model.turns import Turn

_PROSE = (".md", ".mdx", ".markdown", ".rst", ".adoc")


class Tests(NamedTuple):
    last_run: TestRun | None = None
    """Or else one that failed, if those after it were of other tests."""
    edits_since: int = 0
    """Of code. Prose cannot break a test."""
    have_others_passed: bool = False

    @property
    def result(self) -> Literal["none", "stale", "passed", "failed", "unknown"]:
        if self.last_run is None:
            return "none"
        if self.have_others_passed and self.edits_since:
            return "unknown"
        return "stale" if self.last_run.result == "passed" and self.edits_since else self.last_run.result


class Outcome(NamedTuple):
    changed: Files
    tests: Tests
    commits: int
    calls: int
    seconds: float
    is_rewound: bool = False
    is_cut: bool = False
    """Some of its calls are no longer kept."""

    @property
    def files(self) -> list[NetChange]:
        return self.changed.own


def outcome_of(turns: Sequence[Turn]) -> Outcome:
    """Among several turns, one that was rewound is in no total."""
    standing = [turn for turn in turns if not turn.is_rewound]
    calls = [call for turn in standing for call in turn.calls]
    return Outcome(
        files_of(turns),
        _tests_after(calls, turns),
        sum(call.commits for call in calls),
        len(calls),
        sum(map(seconds_of, standing)),
        is_rewound=bool(turns) and not standing,
        is_cut=any(turn.is_cut for turn in turns),
    )


def seconds_of(turn: Turn) -> float:
    starts = [entry.created_at for entry in turn.entries.values() if not isinstance(entry, Reply)]
    ends = (call.created_at.timestamp() + call.duration_ms / 1000 for call in turn.calls if call.duration_ms)
    return max([max(starts).timestamp(), *ends]) - starts[0].timestamp() if starts else 0


def _tests_after(calls: list[Action], turns: Sequence[Turn]) -> Tests:
    runs = [call for call in calls if call.tests]
    if not runs:
        return Tests()
    run = _failure_left(runs) or runs[-1]
    looks = [look for turn in filter(is_seen, turns) for look in turn.looks]
    if len(turns) == 1:
        looks = [look for look in looks if not look.is_between_turns]
    # A rewind may have left its edits in place.
    with_the_rewound = (call for turn in turns for call in turn.calls)
    later = [call for call in with_the_rewound if (call.created_at, call.seq) > (run.created_at, run.seq)]
    return Tests(run.tests, _edits_since(run, later, looks), have_others_passed=run is not runs[-1])


def _failure_left(runs: list[Action]) -> Action | None:
    """Where the last run passed, the latest that failed and was not run again."""
    if not (runs[-1].tests and runs[-1].tests.result == "passed"):
        return None
    for index in reversed(range(len(runs))):
        run = runs[index]
        if run.tests and run.tests.result == "failed" and not any(makes_up_for(later, run) for later in runs[index:]):
            return run
    return None


def _edits_since(run: Action, later: list[Action], looks: list[TreeLook]) -> int:
    edits = [call for call in later if _is_edit_of_code(call)]
    named = {file.path for call in edits for file in call.files}
    in_the_tree = (file for look in looks for file in look.files)
    newer = (file for file in in_the_tree if file.modified_at > _end_of(run))
    unnamed = {file.path for file in newer if _is_code(file)} - named
    return len(edits) + len(unnamed) + sum(_is_an_unseen_write(call, looks) for call in later)


def _is_an_unseen_write(call: Action, looks: list[TreeLook]) -> bool:
    if call.category != "shell" or call.state == "skipped":
        return False
    if call.files or is_covered(looks, call):
        return False
    return effect_of(call.input) == "writes"


def _is_edit_of_code(call: Action) -> bool:
    if call.state != "ok":
        return False
    return any(map(_is_code, call.files)) if call.files else call.category == "edit"


def _is_code(file: FileChange) -> bool:
    return not file.path.lower().endswith(_PROSE)


def _end_of(call: Action) -> float:
    return max(call.ended_at, call.created_at.timestamp() + (call.duration_ms or 0) / 1000)
