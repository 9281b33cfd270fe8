"""Export and import."""

import os
from pathlib import Path

import click

from thinktui import clients
from thinktui.cli.common import emit, machines_option, named_session, say, session_argument, spool_option
from thinktui.cli.syncing import shortfalls
from thinktui.core.model.entries import Reported
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.identity import Project
from thinktui.core.model.text import one_line, plural
from thinktui.machines.every import Machines
from thinktui.machines.local import LocalMachine
from thinktui.machines.transcripts import NothingInIt, Tally, import_transcript
from thinktui.sharing.document import Document
from thinktui.sharing.export import FORMATS, write_file, write_into_folder
from thinktui.sharing.importing import copy_in_utf8, import_file
from thinktui.sharing.json_file import BadFile


@click.command("export")
@session_argument()
@click.option("--format", "form", type=click.Choice(list(FORMATS)), help="Default: by the file's ending, else md.")
@click.option("-o", "--output", type=click.Path(), help="A file to write, or a folder for one named after the title.")
@click.option("--raw", is_flag=True, help="Do not mask keys, tokens and passwords.")
@machines_option
def export_command(machines: Machines, session: str, form: str | None, output: str | None, raw: bool) -> None:
    """Write a session as Markdown, JSON, HTML or Mermaid."""
    file_id = named_session(machines, session)
    source = machines.sessions().file_of(file_id)
    document = Document(source, raw=raw)
    target = Path(os.path.expanduser(output)) if output and output != "-" else None
    if target is None:
        emit(FORMATS[form or "md"].write(document))
    elif target.is_dir():
        say(one_line(f"Exported to {write_into_folder(document, form or 'md', target)}"))
    elif target.exists() and target.samefile(source.path):
        raise ThinktuiError(f"{target} is the session's own file")
    else:
        by_ending = (name for name, known in FORMATS.items() if known.ending == target.suffix.lower())
        write_file(document, form or next(by_ending, "md"), target)
    for warning in document.warnings:
        click.echo(f"thinktui: {warning}", err=True)


@click.command(
    "import",
    epilog=f"FILE is a transcript of {clients.titles_with_history('or')}, a JSON export, a spool file or a saved "
    "get_thinking_history reply. With -, it is read from stdin.",
)
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True))
@spool_option
def import_command(machine: LocalMachine, file: str) -> None:
    """Add a session from a file."""
    # No shell on Windows expands `~` for a program.
    with click.File("rb").convert(os.path.expanduser(file), None, None) as given, copy_in_utf8(given) as copy:
        try:
            if tally := import_transcript(machine, copy, os.path.abspath(given.name)):
                say(_what_came_of(tally))
                return
            with open(copy, "rb") as opened:
                file_id, session = import_file(machine, opened, Project().id)
        except MemoryError:
            raise ThinktuiError(f"{given.name}: there is not enough memory to read it") from None
        except (BadFile, NothingInIt) as error:
            raise ThinktuiError(f"{given.name}: {error}") from None
    activity = sum(isinstance(entry, Reported) for entry in session.entries.values())
    what = plural(len(session.entries) - activity, "thought") + (
        f" and {plural(activity, 'event')}" if activity else ""
    )
    say(f"Imported {what} as {file_id}" + (f" ({session.skipped()})" if session.skipped() else ""))


def _what_came_of(tally: Tally) -> str:
    what = f"Imported {plural(tally.stored, 'event')} as" if tally.stored else "Nothing new for"
    notes = shortfalls(tally)
    return f"{what} {tally.file_id} ({'; '.join(notes)})" if notes else f"{what} {tally.file_id}"
