"""The search command."""

import sys
import time
from collections.abc import Iterator

import click

from thinktui.cli.common import emit, json_option, spool_option
from thinktui.cli.json_lines import entry_json
from thinktui.cli.terminal import printable, width
from thinktui.core.model.entries import Entry, Reply, Step, kind_of
from thinktui.core.model.query import Query
from thinktui.core.model.session import Session
from thinktui.core.model.text import one_line
from thinktui.core.storage.reader import read_session
from thinktui.core.storage.search import search
from thinktui.core.storage.spool import Spool
from thinktui.render.prose import hits as hit_marks
from thinktui.render.spans import clip, marked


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
            needs_state = any(isinstance(hit, Reply) for hit in hits)
            session = read_session(spool.sessions.path(file_id)) if needs_state else Session()
            emit(entry_json(file_id, hit, session) for hit in hits)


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
