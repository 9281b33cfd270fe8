"""The command that reads in the clients' own transcripts."""

import sys
from contextlib import suppress
from threading import Event

import click

from thinktui import clients
from thinktui.cli.common import duration_option, emit, spool_option, warn
from thinktui.clients import Client
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.text import one_line, plural
from thinktui.machines import transcripts
from thinktui.machines.contract import SessionCache
from thinktui.machines.local import LocalMachine
from thinktui.machines.transcripts import Outcome, Tally
from thinktui.settings.config import Config

_PROBLEMS_LISTED = 10


@click.command("sync", epilog=f"CLIENT is one of: {', '.join(clients.with_history())}.")
@click.argument(
    "name", metavar="[CLIENT]", type=click.Choice(list(clients.with_history()), case_sensitive=False), required=False
)
@duration_option("--since", default="7d", help="Conversations that changed in this time. Default 7d.")
@spool_option
def sync_command(machine: LocalMachine, name: str | None, since: float) -> None:
    """Read in recent conversations from the clients' own transcripts.

    Their files are only read. To keep doing so live, press I in the monitor.
    """
    chosen = [clients.named(name)] if name else list(clients.with_history().values())
    recent = transcripts.recent(chosen, since)
    is_hidden = not (recent and sys.stderr.isatty())
    with click.progressbar(
        transcripts.read(machine, recent), len(recent), "Reading", file=sys.stderr, hidden=is_hidden
    ) as bar:
        outcomes = list(bar)
    if failures := [outcome.failure for outcome in outcomes if outcome.failure]:
        raise ThinktuiError(f"{len(failures)} of {plural(len(outcomes), 'transcript')} not stored: {failures[0]}")
    found = {outcome.transcript.client for outcome in outcomes}
    for client in (client for client in chosen if client in found or not found):
        emit(map(one_line, _report(client, [outcome for outcome in outcomes if outcome.transcript.client is client])))
    with suppress(ThinktuiError):  # `doctor` and the monitor tell of a broken config.toml.
        config = Config(machine)
        emit(filter(None, (config.passed_over, machine.clear_the_old(config.keep_days))))


def follow_if_asked(machine: LocalMachine, sessions: SessionCache, stop: Event) -> None:
    """Until stopped, if config.toml has `sync`."""
    try:
        config = Config(machine)
    except ThinktuiError as error:
        warn(f"no transcripts are read: {error}")
        return
    if config.passed_over:
        warn(config.passed_over)
    if config.sync:
        transcripts.follow(machine, sessions, config.sync, stop, lambda *_: None)


def _report(client: Client, outcomes: list[Outcome]) -> list[str]:
    if not outcomes:
        return [f"{client.name}: no recent transcripts in {client.transcripts.watched()[0]}"]
    total, sessions = Tally(), set()
    for tally in filter(None, (outcome.tally for outcome in outcomes)):
        total.include(tally)
        if tally.stored:
            sessions.add(tally.file_id)
    problems = [
        f"Passed over {outcome.transcript.source.path}: {outcome.problem}" for outcome in outcomes if outcome.problem
    ]
    total.unreadable += len(problems)
    unchanged = sum(not (outcome.tally or outcome.problem) for outcome in outcomes)
    parts = [
        f"found {plural(len(outcomes), 'transcript')}",
        f"stored {plural(total.stored, 'event')} in {plural(len(sessions), 'session')}" if sessions else "nothing new",
        *shortfalls(total, unchanged),
    ]
    return [f"{client.name}: {'; '.join(parts)}", *problems[:_PROBLEMS_LISTED]]


def shortfalls(tally: Tally, unchanged: int = 0) -> list[str]:
    """What was not stored, or not understood."""
    counts = (
        (unchanged, "unchanged transcript"),
        (tally.cleared, "cleared event"),
        (tally.damaged, "damaged line"),
        (tally.unknown_records, "unknown record"),
        (tally.cut_off, "unfinished last line"),
        (tally.unreadable, "unreadable transcript"),
    )
    parts = []
    if passed := ", ".join(plural(count, noun) for count, noun in counts if count):
        parts.append(f"passed over {passed}")
    if tally.unknown_results:
        parts.append(f"{plural(tally.unknown_results, 'result')} not understood, and shown as unknown")
    return parts
