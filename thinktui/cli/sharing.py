"""Export and import."""

from pathlib import Path
from typing import BinaryIO

import click

from thinktui.cli.common import emit, say, session_argument, spool_option
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.identity import Project
from thinktui.core.model.text import plural
from thinktui.core.storage.lookup import find_session
from thinktui.core.storage.spool import Spool
from thinktui.sharing import EXTENSIONS
from thinktui.sharing.export import export
from thinktui.sharing.importing import BadFile, import_file


@click.command("export")
@session_argument()
@click.option("--format", "form", type=click.Choice(list(EXTENSIONS)), help="Default: by the file's ending, else md.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write a file, not stdout.")
@click.option("--raw", is_flag=True, help="Do not mask keys and tokens.")
@spool_option
def export_command(spool: Spool, session: str, form: str | None, output: Path | None, raw: bool) -> None:
    """Write a session as Markdown, JSON, HTML or Mermaid."""
    file_id = find_session(spool, session)
    form = form or next((name for name, ending in EXTENSIONS.items() if output and output.suffix == ending), "md")
    document = export(spool.sessions.path(file_id), file_id, form, raw=raw)
    if output and str(output) != "-":
        output.write_bytes(document.encode())
    else:
        emit([document], end="")


@click.command("import")
@click.argument("file", type=click.File("rb"))
@spool_option
def import_command(spool: Spool, file: BinaryIO) -> None:
    """Add a session from a file.

    FILE is a JSON export, a spool file or a saved get_thinking_history reply.
    """
    try:
        file_id, session = import_file(spool, file.read(), Project().id)
    except BadFile as error:
        raise ThinktuiError(f"{file.name}: {error}") from None
    skipped = f" ({session.skipped()})" if session.skipped() else ""
    say(f"Imported {plural(len(session.entries), 'thought')} as {file_id}{skipped}")
