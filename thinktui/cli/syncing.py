"""The command that reads in the clients' own transcripts."""

import sys
from contextlib import suppress

import click

from thinktui import adapters
from thinktui.cli.common import duration_option, emit, spool_option
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.text import one_line, plural
from thinktui.core.storage import trash
from thinktui.core.storage.digests import RememberingCache
from thinktui.core.storage.spool import Spool
from thinktui.intake.sync import Outcome, Sync, recent
from thinktui.settings.config import Config

_PROBLEMS_LISTED = 10


@click.command("sync")
@click.argument("client", type=click.Choice(adapters.WITH_TRANSCRIPTS, case_sensitive=False), required=False)
@duration_option("--since", default="7d", help="Conversations that changed in this time. Default 7d.")
@spool_option
def sync_command(spool: Spool, client: str | None, since: float) -> None:
    """Read in recent conversations from the transcripts of Claude Code and Codex.

    Their files are only read. To keep doing so live, press I in the monitor.
    """
    clients = [client] if client else adapters.WITH_TRANSCRIPTS
    sources, sync = recent(clients, since), Sync(spool)
    outcomes, cache = [], RememberingCache(spool)
    try:
        with click.progressbar(
            sync.read(sources), len(sources), "Reading", file=sys.stderr, hidden=not (sources and sys.stderr.isatty())
        ) as bar:
            for outcome in bar:
                outcomes.append(outcome)
                if outcome.reading and outcome.reading.stored:
                    # Or the next `ls` would have to read all that has come in.
                    cache.refresh([outcome.reading.file_id])
                    cache.digest(outcome.reading.file_id)
    finally:
        cache.save()
        sync.save()
    if failures := [outcome.failure for outcome in outcomes if outcome.failure]:
        raise ThinktuiError(f"{len(failures)} of {plural(len(outcomes), 'transcript')} not stored: {failures[0]}")
    for name in clients:
        emit(map(one_line, _report(name, [outcome for outcome in outcomes if outcome.source.client == name])))
    with suppress(ThinktuiError):  # `doctor` and the monitor tell of a broken config.toml.
        config = Config(spool)
        emit(filter(None, (config.passed_over, trash.clear_the_old(spool, config.keep_days))))


def _report(client: str, outcomes: list[Outcome]) -> list[str]:
    folder = adapters.named(client).transcript_folder()
    if not outcomes:
        return [f"{client}: no recent transcripts in {folder}"]
    readings = [outcome.reading for outcome in outcomes if outcome.reading]
    stored = sum(each.stored for each in readings)
    sessions = {each.file_id for each in readings if each.stored}
    problems = [f"Passed over {outcome.source.path}: {outcome.problem}" for outcome in outcomes if outcome.problem]
    counts = (
        (sum(not (outcome.reading or outcome.problem) for outcome in outcomes), "unchanged transcript"),
        (sum(each.cleared for each in readings), "cleared event"),
        (sum(each.damaged for each in readings), "damaged line"),
        (sum(each.is_cut_off for each in readings), "unfinished last line"),
        (len(problems), "unreadable transcript"),
    )
    parts = [
        f"found {plural(len(outcomes), 'transcript')}",
        f"stored {plural(stored, 'event')} in {plural(len(sessions), 'session')}" if stored else "nothing new",
    ]
    if passed := ", ".join(plural(count, noun) for count, noun in counts if count):
        parts.append(f"passed over {passed}")
    return [f"{client}: {'; '.join(parts)}", *problems[:_PROBLEMS_LISTED]]
