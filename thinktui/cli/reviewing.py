"""The commands that say what a session came to: turns and diff."""

import sys

import click

from thinktui.cli.common import emit, json_option, session_argument, spool_option
from thinktui.cli.json_lines import turn_json
from thinktui.cli.printing import printable, width
from thinktui.core.model.changes import NetChange, needs_git_header, unified
from thinktui.core.model.digest import gist
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.identity import is_folder
from thinktui.core.model.outcome import outcome_of
from thinktui.core.model.text import one_line, plural, visible
from thinktui.core.model.turns import Turn
from thinktui.machines.local import LocalMachine
from thinktui.machines.lookup import find_session
from thinktui.render.outcome import outcome_line
from thinktui.render.spans import Line, spread

_STYLES = {"+": "success", "-": "error", "@": "accent"}


@click.command("turns")
@session_argument()
@json_option
@spool_option
def turns_command(machine: LocalMachine, session: str, as_json: bool) -> None:
    """List a session's turns: each prompt, what it changed and how the tests stood."""
    turns = enumerate(_turns(machine, session), 1)
    emit(turn_json(number, turn) if as_json else printable(_turn_line(number, turn)) for number, turn in turns)


def _turn_line(number: int, turn: Turn) -> Line:
    words = gist(turn.prompt.thought) if turn.prompt else "(before any prompt)"
    return spread(
        [(f"{number:>3}  ", "muted"), (words, "")], outcome_line(outcome_of([turn]), width() * 2 // 3), width()
    )


@click.command("diff")
@session_argument()
@click.option("--turn", "number", type=int, metavar="N", help="Only this turn, as `thinktui turns` numbers it.")
@spool_option
def diff_command(machine: LocalMachine, session: str, number: int | None) -> None:
    """Print the net diff of a session's edits, for `git apply`. Changes made by shell commands are not seen."""
    turns = _turns(machine, session)
    if number is not None and not 1 <= number <= len(turns):
        raise ThinktuiError(f"there is no turn {number}: the session has {plural(len(turns), 'turn')}")
    files = outcome_of(turns if number is None else [turns[number - 1]]).files
    for file in files:
        if caveat := _caveat(file):
            click.echo(f"thinktui: {one_line(file.path)} {caveat}", err=True)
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


def _turns(machine: LocalMachine, session: str) -> list[Turn]:
    return machine.session(find_session(machine, session)).activity.numbered_turns


def _is_outside(file: NetChange) -> bool:
    return is_folder(file.path)


def _caveat(file: NetChange) -> str:
    if _is_outside(file):
        return "is outside the project, and is left out; the monitor and `show --json` have its diff"
    if shortfall := next((step.shortfall for step in file.steps if step.shortfall), ""):
        return "is binary, and is left out" if shortfall == "binary" else "has a diff that was too long to keep whole"
    if any("[masked]" in step.hunks for step in file.steps):
        return "has a secret masked, so git may not take its diff"
    return "has edits that do not chain, so they are given in order" if len(file.steps) > 1 else ""
