"""Clear, restore and purge."""

import time

import click

from thinktui.cli.common import duration_option, emit, machines_option, named_session, say, session_argument
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.text import duration, one_line, plural
from thinktui.machines.every import Machines
from thinktui.machines.lookup import find_everywhere, find_trashed


def _untouched_for(machines: Machines, file_ids: list[str], seconds: float | None) -> list[str]:
    if seconds is None:
        return file_ids
    limit = time.time() - seconds
    stats = machines.sessions().stats
    old = {id for id, stat in stats.items() if stat.modified <= limit}
    return [id for id in file_ids if id in old]


@click.command("clear")
@session_argument(required=False)
@click.option("--all", "everything", is_flag=True, help="Every session of this machine, of every project.")
@duration_option(
    "--older-than", metavar="7d", help="Every session of this machine that was last written that long ago."
)
@machines_option
def clear_command(machines: Machines, session: str | None, everything: bool, older_than: float | None) -> None:
    """Move sessions to the trash."""
    if (session is not None and everything) or (session is None and not everything and older_than is None):
        raise click.UsageError("give either SESSION, --all or --older-than")
    ids = machines.here.own_sessions() if session is None else [named_session(machines, session)]
    cleared = machines.clear(_untouched_for(machines, ids, older_than), "command-line")
    what = one_line(cleared[0].file_id) if len(cleared) == 1 else plural(len(cleared), "session")
    say(f"Moved {what} to the trash")


@click.command("restore")
@session_argument(trashed=True)
@machines_option
def restore_command(machines: Machines, session: str) -> None:
    """Bring a session back from the trash."""
    machines.catch_up()
    item = find_trashed(machines, session)
    restored = machines.of(item.file_id).restore(item)
    beside = "" if restored == item.file_id else f", beside {item.file_id}, which is in use again"
    say(one_line(f"Restored {restored}{beside}"))


@click.command("purge")
@session_argument(required=False)
@duration_option("--older-than", metavar="30d", help="Only what was cleared, or last written, that long ago.")
@click.option("--yes", is_flag=True, help="Do not ask.")
@machines_option
def purge_command(machines: Machines, session: str | None, older_than: float | None, yes: bool) -> None:
    """Delete this machine's trash, or one session, for good.

    With SESSION, its copies in the trash go too.
    """
    present: list[str] = []
    if session is None:
        items = machines.here.trashed()
    else:
        machines.catch_up()
        # Words of a title are a guess, so they count only when the user gets to see what they matched.
        present, items = find_everywhere(machines, session, by_title=not yes)
    present = _untouched_for(machines, present, older_than)
    if older_than is not None:
        items = [item for item in items if item.age >= older_than]
    if not present and not items:
        machines.purge([])  # A killed writer's scratch file may still hold text.
        say("Nothing to purge")
        return
    emit(f"{one_line(id)}  (not cleared)" for id in present)
    emit(f"{one_line(item.file_id)}  (cleared {duration(item.age)} ago)" for item in items)
    what = plural(len(present) + len(items), "session")
    if not yes and not _agrees(f"Delete {what} for good?"):
        raise ThinktuiError("nothing was deleted; answer y, or pass --yes")
    machines.purge(items, present)
    say(f"Deleted {what}")


def _agrees(question: str) -> bool:
    try:
        return click.confirm(question)
    except click.Abort:  # The input has ended, as it has in a script.
        return False
