"""The commands that print sessions: ls, status, show, tail and search."""

import json
import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from threading import Event, Thread
from typing import get_args

import click

from thinktui.cli.common import catch_up, emit, json_option, machines_option, named_session, session_argument
from thinktui.cli.json_lines import entry_json, session_json
from thinktui.cli.printing import printable, table, width
from thinktui.core.model.digest import Digest
from thinktui.core.model.entries import (
    Action,
    ActionState,
    Entry,
    Reply,
    Step,
    kind_of,
)
from thinktui.core.model.git import find_repository
from thinktui.core.model.identity import is_folder
from thinktui.core.model.query import FILTER_HINT, Query
from thinktui.core.model.session import Session
from thinktui.core.model.standing import Counted, Need, Status
from thinktui.core.model.text import duration, one_line
from thinktui.machines.contract import SessionCache, Trashed
from thinktui.machines.every import Machines
from thinktui.render.printed import printed_entry, printed_session
from thinktui.render.prose import hits as hit_marks
from thinktui.render.sessions import cleared_by, concerns
from thinktui.render.spans import clip, marked
from thinktui.view.feed import Labels
from thinktui.view.rows import lone_row

_EXCERPT_CHARACTERS = 120
_LATER_COLUMNS = ("STEPS", "CALLS", "AGE", "PROJECT", "CLIENT", "NAME")
_STATUS_MARKS = {"needs_you": "?", "your_turn": "❯", "working": "●", "unreachable": "⋯"}
_NEEDS_NOTED: dict[Need | None, str] = {"your_turn": "your turn", "error": "error", "clash": "clash"}


@click.command("ls")
@click.option("--project", metavar="NAME", help="Only this project: part of its name, or its folder, such as `.`")
@click.option(
    "--status",
    "statuses",
    type=click.Choice(get_args(Status), case_sensitive=False),
    multiple=True,
    help="Only sessions with this status. Repeat it for several.",
)
@click.option(
    "--need",
    "needs",
    type=click.Choice(get_args(Need), case_sensitive=False),
    multiple=True,
    help="Only sessions that need this of you. Repeat it for several.",
)
@click.option("--trash", "in_trash", is_flag=True, help="List cleared sessions instead.")
@json_option
@machines_option
def ls_command(
    machines: Machines,
    project: str | None,
    statuses: tuple[str, ...],
    needs: tuple[str, ...],
    in_trash: bool,
    as_json: bool,
) -> None:
    """List sessions, newest first."""
    catch_up(machines)
    cache = machines.sessions(in_trash=True) if in_trash else _cache_for_this_command(machines)
    items = {item.id: item for item in machines.trashed()} if in_trash else {}
    ids: Iterable[str] = items if in_trash else cache.newest_first()
    if project:
        is_meant = _project_test(project)
        ids = (id for id in ids if is_meant(cache.digest(id)))
    if statuses:
        ids = (id for id in ids if cache.standing(id).status in statuses)
    if needs and in_trash:
        ids = iter(())
    elif needs:
        ids = (id for id in ids if cache.standing(id).need in needs)
    if as_json:
        emit(session_json(cache, id, items.get(id)) for id in ids)
    elif rows := [_cells(cache, id, items.get(id)) for id in ids]:
        emit(table([["ID", "CLEARED BY" if in_trash else "STATUS", *_LATER_COLUMNS], *rows]))
    else:
        is_narrowed = project or statuses or needs
        folder = "trash" if in_trash else "sessions"
        which = "matching sessions" if is_narrowed else "sessions"
        click.echo(f"No {which} in {one_line(str(machines.here.root / folder))}", err=True)


@click.command("status")
@json_option
@machines_option
def status_command(machines: Machines, as_json: bool) -> None:
    """Print one short line for a status bar, such as `?2 ❯1 ●3`: needs you, your turn, at work.

    `⋯1` counts the other machines that cannot be reached.
    """
    found = machines.counts()
    counts = {name: found[name] for name in get_args(Counted)}
    if machines.others:
        counts["unreachable"] = len(machines.troubles())
    line = " ".join(f"{_STATUS_MARKS[name]}{count}" for name, count in counts.items() if count)
    emit([json.dumps(counts) if as_json else line])


def _cache_for_this_command(machines: Machines) -> SessionCache:
    cache = click.get_current_context().with_resource(machines.sessions_for_a_command())
    cache.refresh(machines.here.check(map(cache.digest, cache.maybe_active())))
    return cache


def _project_test(wanted: str) -> Callable[[Digest], bool]:
    path = os.path.expanduser(wanted)
    if not is_folder(path) and not (os.path.isdir(path) and (path in (".", "..") or os.path.dirname(path))):
        return lambda digest: wanted.lower() in digest.place.lower()
    # An agent's project is the folder that it was started in, or the repository around that.
    folder = os.path.realpath(path)
    root, _ = find_repository(folder) or (folder, None)
    return lambda digest: digest.project in ((wanted,) if digest.machine else (wanted, folder, root))


def _cells(cache: SessionCache, file_id: str, item: Trashed | None) -> list[str]:
    digest = cache.digest(file_id)
    need = "" if item else _NEEDS_NOTED.get(cache.standing(file_id).need)
    notes = "".join(f"  [{one_line(note)}]" for note in (need, *concerns(digest), cache.trouble(file_id)) if note)
    if item:
        name, standing, age = item.file_id, cleared_by(item), item.age
    else:
        name, standing, age = file_id, cache.standing(file_id).status, time.time() - digest.updated_at.timestamp()
    return [
        one_line(name),
        standing,
        str(digest.steps or "-"),
        str(digest.actions or "-"),
        duration(age),
        one_line(digest.place, 30),
        one_line(digest.client, 30),
        one_line(digest.title, 60) + notes,
    ]


@click.command("show")
@session_argument()
@json_option
@machines_option
def show_command(machines: Machines, session: str, as_json: bool) -> None:
    """Print what a session's agent thought and did."""
    file_id = named_session(machines, session)
    machines.here.check([machines.sessions().digest(file_id)])
    found = machines.session(file_id)
    if as_json:
        emit(entry_json(file_id, entry, found) for entry in found.timeline())
    else:
        emit(map(printable, printed_session(file_id, found, width())))
    if skipped := found.skipped():
        click.echo(f"thinktui: {skipped}", err=True)


@click.command("tail")
@session_argument(required=False)
@json_option
@machines_option
def tail_command(machines: Machines, session: str | None, as_json: bool) -> None:
    """Print new entries as they come, until interrupted.

    An action is printed when it ends, and before that if it asks for permission.
    """
    from thinktui.cli.syncing import follow_if_asked

    only = named_session(machines, session) if session else None
    cache = machines.sessions()
    labels = Labels(cache)
    if sys.stdout.isatty():
        click.echo(f"Following {one_line(only or str(machines.here.root))}. Ctrl+C stops.", err=True)
    stop = Event()
    syncing = Thread(target=follow_if_asked, args=(machines.here, cache, stop), daemon=True)
    syncing.start()
    click.get_current_context().call_on_close(syncing.join)
    click.get_current_context().call_on_close(stop.set)
    changes = machines.changes(cache, stop)
    if only:
        changes = (ids & {only} for ids in changes)
    arrivals = (arrival for ids in changes for arrival in cache.refresh(ids).arrivals)
    for file_id, entry in _worth_printing(arrivals):
        if as_json:
            emit([entry_json(file_id, entry, cache.followed(file_id))])
        else:
            emit(map(printable, printed_entry(lone_row(file_id, entry), labels.of(file_id, entry), width())))


def _worth_printing(arrivals: Iterable[tuple[str, Entry]]) -> Iterator[tuple[str, Entry]]:
    """An action arrives at every change, and what is printed cannot be changed."""
    printed: deque[tuple[str, ActionState]] = deque(maxlen=1000)
    for file_id, entry in arrivals:
        if isinstance(entry, Action):
            if entry.state == "running" or (entry.id, entry.state) in printed:
                continue
            printed.append((entry.id, entry.state))
        yield file_id, entry


@click.command("search", epilog=f"Filters: {FILTER_HINT}")
@click.argument("words", nargs=-1, required=True, metavar="QUERY")
@json_option
@machines_option
def search_command(machines: Machines, words: tuple[str, ...], as_json: bool) -> None:
    """Find thoughts, prompts and actions in every session.

    All words must occur, in any case; "double quotes" keep a phrase together.
    """
    query = Query(" ".join(words), time.time())
    catch_up(machines)
    is_found = False
    for file_id, hits in machines.search(query):
        if hits:
            is_found = True
            emit(_json_lines(machines, file_id, hits) if as_json else _text_lines(one_line(file_id), hits, query))
    if not is_found and sys.stdout.isatty():
        click.echo("Nothing found", err=True)


def _json_lines(machines: Machines, file_id: str, hits: list[Entry]) -> list[str]:
    # Only a reply's state is not in the entry itself.
    session = machines.session(file_id) if any(isinstance(hit, Reply) for hit in hits) else Session()
    return [entry_json(file_id, hit, session) for hit in hits]


def _text_lines(name: str, hits: list[Entry], query: Query) -> list[str]:
    texts = zip(map(_what, hits), [one_line(query.excerpt(hit), _EXCERPT_CHARACTERS) for hit in hits], strict=True)
    if not sys.stdout.isatty():
        return [f"{name}  {what}  {text}" for what, text in texts]
    room = width()
    return [
        printable(clip([(name, "note"), (f"  {what}  ", "muted"), *marked(text, "", hit_marks(text, query))], room))
        for what, text in texts
    ]


def _what(entry: Entry) -> str:
    if isinstance(entry, Step):
        return f"step {entry.thought_number}"
    return (
        f"action ({one_line(entry.tool_name, 40)}, {'failed' if entry.has_failed else entry.state})"
        if isinstance(entry, Action)
        else kind_of(entry)
    )
