"""The commands that say what a session came to: turns and diff."""

import sys
from collections.abc import Iterator
from datetime import UTC, datetime

import click

from thinktui.cli.common import emit, json_option, machines_option, named_session, session_argument
from thinktui.cli.json_lines import turn_json
from thinktui.cli.printing import printable, width
from thinktui.core.model.changes import NetChange, needs_git_header, unified
from thinktui.core.model.diffs import UNPLACED
from thinktui.core.model.digest import digest_of, gist
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.identity import is_folder
from thinktui.core.model.outcome import Outcome, outcome_of
from thinktui.core.model.text import one_line, plural, visible
from thinktui.core.model.turns import Turn
from thinktui.machines.every import Machines
from thinktui.render.outcome import outcome_line
from thinktui.render.spans import Line, spread

_SHORTFALLS = {
    "binary": "is binary, and is left out",
    "cut": "has a diff that was too long to keep whole",
    "masked": "changed only in a masked secret, and is left out",
    "unseen": "changed, but its text was not kept, so it is left out",
}
_STYLES = {"+": "success", "-": "error", "@": "accent"}


@click.command("turns")
@session_argument()
@json_option
@machines_option
def turns_command(machines: Machines, session: str, as_json: bool) -> None:
    """List a session's turns: each prompt, what it changed and how the tests stood."""
    turns = enumerate(_turns(machines, session), 1)
    emit(turn_json(number, turn) if as_json else printable(_turn_line(number, turn)) for number, turn in turns)


def _turn_line(number: int, turn: Turn) -> Line:
    words = gist(turn.prompt.thought) if turn.prompt else "(before any prompt)"
    return spread(
        [(f"{number:>3}  ", "muted"), (words, "")], outcome_line(outcome_of([turn]), width() * 2 // 3), width()
    )


@click.command("diff")
@session_argument()
@click.option("--turn", "number", type=int, metavar="N", help="Only this turn, as `thinktui turns` numbers it.")
@machines_option
def diff_command(machines: Machines, session: str, number: int | None) -> None:
    """Print the net diff of a session's changes, for `git apply`. Where it may not be exact, stderr says why."""
    turns = _turns(machines, session)
    if number is not None and not 1 <= number <= len(turns):
        raise ThinktuiError(f"there is no turn {number}: the session has {plural(len(turns), 'turn')}")
    outcome = outcome_of(turns if number is None else [turns[number - 1]])
    files = outcome.files
    for caveat in _caveats(outcome):
        click.echo(f"thinktui: {caveat}", err=True)
    inside = sorted(
        (file for file in files if not _is_outside(file)), key=lambda file: any(map(needs_git_header, file.steps))
    )
    diff = "".join(unified(step) for file in inside for step in file.steps)
    if sys.stdout.isatty():
        emit(printable([(line, _STYLES.get(line[:1], ""))]) for line in visible(diff, keep_tabs=True).split("\n")[:-1])
    else:
        # For git, every byte as it was. On Windows, the stream would turn each LF into CRLF.
        sys.stdout.reconfigure(newline="")  # type: ignore[union-attr]
        emit([diff], end="")


def _turns(machines: Machines, session: str) -> list[Turn]:
    file_id = named_session(machines, session)
    found = machines.session(file_id)
    if found.activity.is_reachable:
        machines.of(file_id).look(digest_of(file_id, found, datetime.now(UTC)))
        found = machines.session(file_id)
    return found.activity.numbered_turns


def _caveats(outcome: Outcome) -> Iterator[str]:
    changed = outcome.changed
    if changed.may_lack_shell_changes:
        yield "From its edit calls. Shell changes are not seen."
    if changed.may_lack_rewound_edits:
        yield "the edits of a rewound turn are left out, though the rewind may have left them in place"
    if outcome.is_cut:
        yield "its earlier calls are no longer kept, so edits may be missing"
    if changed.left_out:
        yield f"{plural(changed.left_out, 'more file')} changed than can be kept"
    if changed.switched_to:
        yield f"what only the switch to {one_line(changed.switched_to)} changed is left out"
    for file in changed.others:
        yield f"{one_line(file.path)} was edited by another session, and is left out"
    for file in changed.own:
        if caveat := _caveat(file):
            yield f"{one_line(file.path)} {caveat}"


def _is_outside(file: NetChange) -> bool:
    return is_folder(file.path)


def _caveat(file: NetChange) -> str:
    if _is_outside(file):
        return "is outside the project, and is left out; the monitor and `show --json` have its diff"
    if shortfall := next((step.shortfall for step in file.steps if step.shortfall), ""):
        return _SHORTFALLS.get(shortfall, "has a diff that is not whole")
    if any(step.is_inexact or UNPLACED in step.hunks for step in file.steps):
        return "has a diff whose white space or line numbers the client did not give, so git may not take it"
    if any("[masked]" in step.hunks for step in file.steps):
        return "has a secret masked, so git may not take its diff"
    return "has edits that do not chain, so they are given in order" if len(file.steps) > 1 else ""
