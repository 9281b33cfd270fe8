"""The commands that print sessions."""

import sys
import time
from collections import deque
from collections.abc import Iterable, Iterator
from threading import Event

import click

from thinktui.cli.common import emit, json_option, session_argument, spool_option
from thinktui.cli.json_lines import entry_json
from thinktui.cli.terminal import printable, width
from thinktui.core.model.entries import Action, ActionState, Entry
from thinktui.core.model.text import one_line
from thinktui.core.storage.cache import SessionCache
from thinktui.core.storage.lookup import find_session
from thinktui.core.storage.reader import read_session
from thinktui.core.storage.spool import Spool
from thinktui.render.tree import RowOptions, draw_gap, draw_lone_row, draw_row
from thinktui.view.feed import Labels
from thinktui.view.rows import build_rows, lone_row


@click.command("show")
@session_argument()
@json_option
@spool_option
def show_command(spool: Spool, session: str, as_json: bool) -> None:
    """Print what a session's agent thought and did."""
    file_id = find_session(spool, session)
    found = read_session(spool.sessions.path(file_id))
    if as_json:
        emit(entry_json(file_id, entry, found) for entry in found.timeline())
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
    """Print new entries as they come, until interrupted.

    An action is printed when it ends, and before that if it asks for permission.
    """
    from thinktui.core.storage.watch import watch

    only = find_session(spool, session) if session else None
    cache = SessionCache(spool)
    labels = Labels(cache)
    if sys.stdout.isatty():
        click.echo(f"Following {one_line(only or str(spool.root))}. Ctrl+C stops.", err=True)
    changes = watch(spool, dict(cache.stats), Event())
    arrivals = (arrival for ids in changes for arrival in cache.refresh(ids & {only} if only else ids).arrivals)
    for file_id, entry in _worth_printing(arrivals):
        if as_json:
            emit([entry_json(file_id, entry, cache.glance(file_id))])
        else:
            options = RowOptions(width(), time.time())
            emit(map(printable, draw_lone_row(lone_row(file_id, entry), labels.of(file_id, entry), options)))


def _worth_printing(arrivals: Iterable[tuple[str, Entry]]) -> Iterator[tuple[str, Entry]]:
    """An action arrives at every change, and what is printed cannot be changed."""
    printed: deque[tuple[str, ActionState]] = deque(maxlen=1000)
    for file_id, entry in arrivals:
        if isinstance(entry, Action):
            if entry.state == "running" or (entry.id, entry.state) in printed:
                continue
            printed.append((entry.id, entry.state))
        yield file_id, entry
