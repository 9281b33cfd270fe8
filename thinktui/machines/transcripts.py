"""Reading the transcripts of this machine's clients into its spool."""

from collections.abc import Callable, Iterable, Iterator
from threading import Event

from thinktui import clients
from thinktui.clients import Client
from thinktui.clients.contract import Source
from thinktui.core.model.errors import ThinktuiError
from thinktui.intake.reader import Tally
from thinktui.intake.sync import NOTHING_IN_IT, Outcome, Sync, Transcript, recent
from thinktui.machines.cache import SessionCache
from thinktui.machines.local import LocalMachine
from thinktui.machines.parallel_sync import Digests, ParallelSync

__all__ = ["NothingInIt", "Outcome", "Tally", "Transcript", "follow", "import_transcript", "read", "recent"]


class NothingInIt(ThinktuiError):
    pass


def read(machine: LocalMachine, transcripts: list[Transcript]) -> Iterator[Outcome]:
    digests: Digests = {}
    changed = set()
    for outcome in ParallelSync(machine.spool, digests).read(transcripts):
        if outcome.tally and outcome.tally.stored:
            changed.add(outcome.tally.file_id)
        yield outcome
    if not changed:
        return
    # Or the next `ls` would have to read all that has come in.
    with machine.sessions_for_a_command() as sessions:
        sessions.ready_digests = digests
        for file_id in changed & sessions.stats.keys():
            sessions.digest(file_id)


def follow(
    machine: LocalMachine,
    sessions: SessionCache,
    names: Iterable[str],
    stop: Event,
    tell: Callable[[Outcome, int], object],
) -> None:
    """Until stopped. `tell` gets each outcome, and how many transcripts are still to be read."""
    ParallelSync(machine.spool, sessions.ready_digests).follow([clients.named(name) for name in names], stop, tell)


def import_transcript(machine: LocalMachine, copy: str, original: str) -> Tally | None:
    """None if it is no client's. Its sub-agents' come with it, where they lie beside it."""
    if (found := _transcripts_in(copy, original)) is None:
        return None
    client, sources = found
    sync = Sync(machine.spool)
    tally = sync.bring_in(Transcript(client, sources[0]))
    if tally.is_empty:
        raise NothingInIt(f"it is a transcript of {client.name}, but {NOTHING_IN_IT}")
    for source in sources[1:]:
        try:
            tally.include(sync.bring_in(Transcript(client, source)))
        except OSError:
            tally.unreadable += 1
    return tally


def _transcripts_in(copy: str, original: str) -> tuple[Client, list[Source]] | None:
    """A file may look like one client's and be another's, so a failure counts only if no client takes it."""
    problems = []
    for client in clients.with_history().values():
        try:
            if sources := client.transcripts.in_file(copy, original):
                return client, sources
        except OSError as error:
            problems.append(f"it looks like a transcript of {client.name}, but {error}")
    if problems:
        raise NothingInIt(problems[0])
    return None
