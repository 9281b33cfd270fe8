"""The commands that print sessions."""

import sys
import time
from collections.abc import Iterator
from threading import Event
from typing import Any

import click
import msgspec

from thinktui.cli.common import as_json_line, emit, json_option, session_argument, spool_option
from thinktui.cli.terminal import printable, table, width
from thinktui.core.model.entries import Entry, Reply, ReplyState, Step, kind_of
from thinktui.core.model.identity import is_folder, project_name
from thinktui.core.model.query import Query
from thinktui.core.model.text import duration, one_line
from thinktui.core.storage import trash
from thinktui.core.storage.cache import SessionCache
from thinktui.core.storage.lookup import find_session
from thinktui.core.storage.reader import read_session
from thinktui.core.storage.search import search
from thinktui.core.storage.spool import Spool
from thinktui.render.prose import hits as hit_marks
from thinktui.render.sessions import cleared_by, concerns
from thinktui.render.spans import clip, marked
from thinktui.render.tree import RowOptions, draw_gap, draw_lone_row, draw_row
from thinktui.view.feed import Labels
from thinktui.view.rows import build_rows, lone_row


@click.command("ls")
@click.option("--trash", "in_trash", is_flag=True, help="List cleared sessions instead.")
@json_option
@spool_option
def ls_command(spool: Spool, in_trash: bool, as_json: bool) -> None:
    """List sessions, newest first."""
    cache = SessionCache(spool, spool.trash if in_trash else spool.sessions)
    items = {item.id: item for item in trash.contents(spool)} if in_trash else {}
    ids = list(items) if in_trash else cache.newest_first()
    if as_json:
        emit(as_json_line(_session_facts(cache, id, items.get(id))) for id in ids)
    elif ids:
        heading = ["ID", "CLEARED BY" if in_trash else "STATUS", "STEPS", "AGE", "PROJECT", "CLIENT", "NAME"]
        emit(table([heading, *(_session_cells(cache, id, items.get(id)) for id in ids)]))
    else:
        click.echo(f"No sessions in {one_line(str(cache.folder.directory))}", err=True)


@click.command("show")
@session_argument()
@json_option
@spool_option
def show_command(spool: Spool, session: str, as_json: bool) -> None:
    """Print a session's tree."""
    file_id = find_session(spool, session)
    found = read_session(spool.sessions.path(file_id))
    if as_json:
        entries = found.entries.values()
        emit(_entry_json(file_id, e, found.state_of(e) if isinstance(e, Reply) else None) for e in entries)
    else:
        options = RowOptions(width(), particulars=True)
        for row in build_rows(file_id, found):
            emit(map(printable, draw_row(row, options) + draw_gap(row, airy=False)))
    if skipped := found.skipped():
        click.echo(f"thinktui: {skipped}", err=True)


@click.command("tail")
@session_argument(required=False)
@json_option
@spool_option
def tail_command(spool: Spool, session: str | None, as_json: bool) -> None:
    """Print new entries as they come, until interrupted."""
    from thinktui.core.storage.watch import watch

    only = find_session(spool, session) if session else None
    cache, labels = SessionCache(spool), Labels()
    if sys.stdout.isatty():
        click.echo(f"Following {one_line(only or str(spool.root))}. Ctrl+C stops.", err=True)
    for changed in watch(spool, dict(cache.stats), Event()):
        for file_id, entry in cache.refresh(changed & {only} if only else changed).arrivals:
            state = cache.session(file_id).state_of(entry) if isinstance(entry, Reply) else None
            if as_json:
                emit([_entry_json(file_id, entry, state)])
            else:
                options = RowOptions(width(), time.time())
                emit(map(printable, draw_lone_row(lone_row(file_id, entry), labels.of(file_id, entry), options)))


@click.command("search")
@click.argument("words", nargs=-1, required=True, metavar="QUERY")
@json_option
@spool_option
def search_command(spool: Spool, words: tuple[str, ...], as_json: bool) -> None:
    """Find thoughts in every session.

    All words must occur, in any case; "double quotes" keep a phrase together.
    Filters: project:NAME, client:NAME, tool:NAME, since:2h, is:revision.
    """
    query = Query(" ".join(words), time.time())
    for file_id, hits in search(spool, query):
        if not as_json:
            emit(_hit_lines(file_id, hits, query))
        elif hits:
            found = read_session(spool.sessions.path(file_id)) if any(isinstance(h, Reply) for h in hits) else None
            emit(_entry_json(file_id, h, found.state_of(h) if found and isinstance(h, Reply) else None) for h in hits)


def _session_facts(cache: SessionCache, file_id: str, item: trash.Trashed | None) -> dict[str, Any]:
    summary = cache.summary(file_id)
    return {
        "id": item.file_id if item else file_id,
        "name": summary.name,
        "title": summary.title,
        "project": summary.project_name,
        "project_path": summary.project if is_folder(summary.project) else None,
        "git_branch": summary.git_branch,
        "client": summary.client,
        "status": cache.status(file_id),
        "steps": summary.steps,
        "updated_at": summary.updated_at,
    } | ({"cleared_at": item.cleared_at, "cleared_by": item.by} if item else {})


def _session_cells(cache: SessionCache, file_id: str, item: trash.Trashed | None) -> list[str]:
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


def _entry_json(file_id: str, entry: Entry, state: ReplyState | None) -> str:
    stored = msgspec.to_builtins(entry)
    facts = {"session": file_id, "session_id": entry.session.name, "project": project_name(entry.session.project)}
    facts |= stored.pop("by")
    for internal in ("v", "id", "session", "keep", "about"):
        stored.pop(internal, None)
    facts.pop("server", None)
    links = {"parent": entry.parent, "revises": entry.revises} if isinstance(entry, Step) else {}
    return as_json_line(stored | links | ({"state": state} if state else {}) | facts)


def _hit_lines(file_id: str, hits: list[Entry], query: Query) -> Iterator[str]:
    name, is_piped = one_line(file_id), not sys.stdout.isatty()
    for hit in hits:
        what = f"step {hit.thought_number}" if isinstance(hit, Step) else kind_of(hit)
        text = one_line(query.excerpt(hit), 120)
        if is_piped:
            yield f"{name}  {what}  {text}"
        else:
            line = [(name, "note"), (f"  {what}  ", "muted"), *marked(text, "", hit_marks(text, query))]
            yield printable(clip(line, width()))
