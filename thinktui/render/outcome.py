"""The few words for what a call, a turn or a session came to: lines changed, and the tests."""

from collections.abc import Sequence

from thinktui.core.model.changes import NetChange
from thinktui.core.model.entries import FileChange, TestRun
from thinktui.core.model.outcome import Outcome, Tests
from thinktui.core.model.text import duration, one_line, plural
from thinktui.render.spans import UNWRAPPED, Line, Span, joined_lines, width_of

_TEST_MARKS = {
    "passed": ("✓", "success"),
    "failed": ("✗", "error"),
    "unknown": ("?", "muted"),
    "stale": ("✓*", "warning"),
}


def line_counts(files: Sequence[FileChange | NetChange]) -> Line:
    added, removed = sum(file.added for file in files), sum(file.removed for file in files)
    counts: list[Line] = [
        [(f"{sign}{count:,}", style)]
        for sign, count, style in (("+", added, "success"), ("−", removed, "error"))
        if count
    ]
    return joined_lines(counts, (" ", ""))


def short_path(path: str, room: int) -> str:
    """A path gives way at its start."""
    while len(path) > room and "/" in path.removeprefix("…/"):
        path = "…/" + path.removeprefix("…/").partition("/")[2]
    return path


def run_words(run: TestRun) -> list[Span]:
    """The most telling first."""
    passed = f"{run.passed:,} passed" if run.passed else ""
    if run.result == "failed":
        return [(f"{run.failed:,} failed" if run.failed else "tests failed", "error"), (passed, "muted")]
    return [(passed or "tests passed", "success") if run.result == "passed" else ("result unknown", "muted")]


def tests_in_brief(tests: Tests) -> Line:
    """It cannot be cut to a tick that the tests have not earned."""
    if tests.last_run is None:
        return []
    glyph, style = _TEST_MARKS[tests.result]
    if tests.result == "stale":
        return [("tests stale", style)]
    failed = tests.last_run.failed if tests.result == "failed" else None
    return [(f"tests {glyph} {failed:,}" if failed else f"tests {glyph}", style)]


def tests_words(tests: Tests) -> Line:
    """A star says that code has been edited since they passed, even where the words after it are cut off."""
    if (run := tests.last_run) is None:
        return []
    glyph, style = _TEST_MARKS[tests.result]
    if tests.have_others_passed and tests.result == "unknown":
        return [(f"tests {glyph}", style), (", a failure not run again", "warning")]
    count = run.failed if run.result == "failed" else run.passed
    line = [(f"tests {glyph} {count:,}" if count else f"tests {glyph}", style)]
    if tests.edits_since and run.result != "unknown":
        line.append((f", {plural(tests.edits_since, 'edit')} since", "warning"))
    return line


def outcome_line(outcome: Outcome, room: int = UNWRAPPED) -> Line:
    """As in `2 files +31 −4 · tests ✓ 58 · 6m`. Where it does not fit, the least telling goes first."""
    if outcome.is_rewound:
        return [("rewound", "warning")]
    files = _files_words(outcome)
    counted = joined_lines(filter(None, (files, line_counts(outcome.files))), (" ", ""))
    if outcome.is_cut:
        return _with_the_cut(outcome, counted, room)
    tests, brief = tests_words(outcome.tests), tests_in_brief(outcome.tests)
    commits: Line = [(plural(outcome.commits, "commit"), "accent")] if outcome.commits else []
    calls: Line = [(plural(outcome.calls, "call"), "muted")] if outcome.calls and not outcome.files else []
    took: Line = [(duration(outcome.seconds), "muted")]
    for parts in (
        (counted, calls, tests, commits, took),
        (counted, tests, commits),
        (counted, tests),
        (files, tests),
        (files, brief),
    ):
        if width_of(line := joined_lines(filter(None, parts), (" · ", "muted"))) <= room:
            break
    return line


def _files_words(outcome: Outcome) -> Line:
    count = len(outcome.files) + outcome.changed.left_out
    if count:
        return [(plural(count, "file"), "muted")]
    return [("no edit calls" if outcome.changed.may_lack_shell_changes else "no edits", "muted")]


def _with_the_cut(outcome: Outcome, counted: Line, room: int) -> Line:
    """Only what is known to have happened, since what is missing cannot be told from what never was."""
    known = [counted if outcome.files else [], tests_in_brief(outcome.tests)]
    for words in ("earlier calls no longer kept", "calls cut"):
        line = joined_lines(filter(None, ([(words, "warning")], *known)), (" · ", "muted"))
        if width_of(line) <= room:
            break
    return line


def source_words(outcome: Outcome) -> str:
    """Where the list of files is from."""
    if not outcome.changed.is_from_the_tree:
        return "From its edit calls. Shell changes are not seen."
    if branch := outcome.changed.switched_to:
        return f"From git, without the switch to {one_line(branch, 40)}."
    return "From git."
