"""Clear, restore and purge."""

import time

import click

from thinktui.cli.common import duration_option, emit, say, session_argument, spool_option
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.text import duration, one_line, plural
from thinktui.machines.local import LocalMachine
from thinktui.machines.lookup import find_everywhere, find_session, find_trashed


def _untouched_for(machine: LocalMachine, file_ids: list[str], seconds: float | None) -> list[str]:
    if seconds is None:
        return file_ids
    limit = time.time() - seconds
    stats = machine.sessions().stats
    old = {id for id, stat in stats.items() if stat.modified <= limit}
    return [id for id in file_ids if id in old]


@click.command("clear")
@session_argument(required=False)
@click.option("--all", "everything", is_flag=True, help="Every session, of every project.")
@duration_option("--older-than", metavar="7d", help="Every session that was last written that long ago.")
@spool_option
def clear_command(machine: LocalMachine, session: str | None, everything: bool, older_than: float | None) -> None:
    """Move sessions to the trash."""
    if (session is not None and everything) or (session is None and not everything and older_than is None):
        raise click.UsageError("give either SESSION, --all or --older-than")
    ids = machine.own_sessions() if session is None else [find_session(machine, session)]
    cleared = machine.clear(_untouched_for(machine, ids, older_than), "command-line")
    what = one_line(cleared[0].file_id) if len(cleared) == 1 else plural(len(cleared), "session")
    say(f"Moved {what} to the trash")


@click.command("restore")
@session_argument(trashed=True)
@spool_option
def restore_command(machine: LocalMachine, session: str) -> None:
    """Bring a session back from the trash."""
    item = find_trashed(machine, session)
    restored = machine.restore(item)
    beside = "" if restored == item.file_id else f", beside {item.file_id}, which is in use again"
    say(one_line(f"Restored {restored}{beside}"))


@click.command("purge")
@session_argument(required=False)
@duration_option("--older-than", metavar="30d", help="Only what was cleared, or last written, that long ago.")
@click.option("--yes", is_flag=True, help="Do not ask.")
@spool_option
def purge_command(machine: LocalMachine, session: str | None, older_than: float | None, yes: bool) -> None:
    """Delete the trash, or one session, for good.

    With SESSION, its copies in the trash go too.
    """
    # Words of a title are a guess, so they count only when the user gets to see what they matched.
    present, items = ([], machine.trashed()) if session is None else find_everywhere(machine, session, by_title=not yes)
    present = _untouched_for(machine, present, older_than)
    if older_than is not None:
        items = [item for item in items if item.age >= older_than]
    if not present and not items:
        machine.purge([])  # A killed writer's scratch file may still hold text.
        say("Nothing to purge")
        return
    emit(f"{one_line(id)}  (not cleared)" for id in present)
    emit(f"{one_line(item.file_id)}  (cleared {duration(item.age)} ago)" for item in items)
    what = plural(len(present) + len(items), "session")
    if not yes and not _agrees(f"Delete {what} for good?"):
        raise ThinktuiError("nothing was deleted; answer y, or pass --yes")
    machine.purge(items, present)
    say(f"Deleted {what}")


def _agrees(question: str) -> bool:
    try:
        return click.confirm(question)
    except click.Abort:  # The input has ended, as it has in a script.
        return False
