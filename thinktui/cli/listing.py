"""The list of sessions."""

import os
import time
from collections.abc import Callable, Iterable
from typing import get_args

import click

from thinktui.cli.common import emit, json_option, spool_option
from thinktui.cli.json_lines import session_json
from thinktui.cli.terminal import table
from thinktui.core.model.git import find_repository
from thinktui.core.model.identity import is_folder, project_name
from thinktui.core.model.summary import Status
from thinktui.core.model.text import duration, one_line
from thinktui.core.storage import trash
from thinktui.core.storage.cache import SessionCache
from thinktui.core.storage.spool import Spool
from thinktui.render.sessions import cleared_by, concerns


@click.command("ls")
@click.option("--project", metavar="NAME", help="Only this project: part of its name, or its folder, such as `.`")
@click.option(
    "--status",
    "statuses",
    type=click.Choice(get_args(Status), case_sensitive=False),
    multiple=True,
    help="Only sessions with this status. Repeat it for several.",
)
@click.option("--trash", "in_trash", is_flag=True, help="List cleared sessions instead.")
@json_option
@spool_option
def ls_command(spool: Spool, project: str | None, statuses: tuple[str, ...], in_trash: bool, as_json: bool) -> None:
    """List sessions, newest first."""
    cache = SessionCache(spool, spool.trash if in_trash else spool.sessions)
    items = {item.id: item for item in trash.contents(spool)} if in_trash else {}
    ids: Iterable[str] = items if in_trash else cache.newest_first()
    if project:
        is_meant = _project_test(project)
        ids = (id for id in ids if is_meant(cache.summary(id).project))
    if statuses:
        ids = (id for id in ids if cache.status(id) in statuses)
    if as_json:
        emit(session_json(cache, id, items.get(id)) for id in ids)
    elif rows := [_cells(cache, id, items.get(id)) for id in ids]:
        emit(
            table([["ID", "CLEARED BY" if in_trash else "STATUS", "STEPS", "AGE", "PROJECT", "CLIENT", "NAME"], *rows])
        )
    else:
        which = "matching sessions" if project or statuses else "sessions"
        click.echo(f"No {which} in {one_line(str(cache.folder.directory))}", err=True)


def _project_test(wanted: str) -> Callable[[str], bool]:
    path = os.path.expanduser(wanted)
    if not is_folder(path) and not (os.path.isdir(path) and (path in (".", "..") or os.path.dirname(path))):
        return lambda project: wanted.lower() in project_name(project).lower()
    # An agent's project is the folder that it was started in, or the repository around that.
    folder = os.path.realpath(path)
    root, _ = find_repository(folder) or (folder, None)
    return lambda project: project in (wanted, folder, root)


def _cells(cache: SessionCache, file_id: str, item: trash.Trashed | None) -> list[str]:
    summary = cache.summary(file_id)
    notes = "".join(f"  [{one_line(note)}]" for note in (*concerns(summary), cache.trouble(file_id)) if note)
    return [
        one_line(item.file_id if item else file_id),
        cleared_by(item) if item else cache.status(file_id),
        str(summary.steps),
        duration(item.age if item else time.time() - summary.updated_at.timestamp()),
        one_line(summary.project_name, 30),
        one_line(summary.client, 30),
        one_line(summary.title, 60) + notes,
    ]
