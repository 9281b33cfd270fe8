"""The search command."""

import sys
import time
from typing import assert_never

import click

from thinktui.cli.common import emit, json_option, spool_option
from thinktui.cli.json_lines import entry_json
from thinktui.cli.terminal import printable, width
from thinktui.core.model.entries import (
    Action,
    Entry,
    Note,
    Prompt,
    ReasoningSummary,
    Refusal,
    Reply,
    Said,
    Step,
    kind_of,
)
from thinktui.core.model.query import FILTER_HINT, Query
from thinktui.core.model.session import Session
from thinktui.core.model.text import one_line
from thinktui.core.storage.reader import read_session
from thinktui.core.storage.search import search
from thinktui.core.storage.spool import Spool
from thinktui.render.prose import hits as hit_marks
from thinktui.render.spans import clip, marked

_EXCERPT_CHARACTERS = 120


@click.command("search", epilog=f"Filters: {FILTER_HINT}")
@click.argument("words", nargs=-1, required=True, metavar="QUERY")
@json_option
@spool_option
def search_command(spool: Spool, words: tuple[str, ...], as_json: bool) -> None:
    """Find thoughts, prompts and actions in every session.

    All words must occur, in any case; "double quotes" keep a phrase together.
    """
    query = Query(" ".join(words), time.time())
    is_found = False
    for file_id, hits in search(spool, query):
        if hits:
            is_found = True
            emit(_json_lines(spool, file_id, hits) if as_json else _text_lines(one_line(file_id), hits, query))
    if not is_found and sys.stdout.isatty():
        click.echo("Nothing found", err=True)


def _json_lines(spool: Spool, file_id: str, hits: list[Entry]) -> list[str]:
    # Only a reply's state is not in the entry itself.
    session = read_session(spool.sessions.path(file_id)) if any(isinstance(hit, Reply) for hit in hits) else Session()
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
    if isinstance(entry, Step):  # Ahead of the match, which takes several times as long.
        return f"step {entry.thought_number}"
    match entry:
        case Action():
            return f"action ({one_line(entry.tool_name, 40)}, {entry.state})"
        case Note() | Refusal() | Reply() | Prompt() | Said() | ReasoningSummary():
            return kind_of(entry)
        case _:
            assert_never(entry)
