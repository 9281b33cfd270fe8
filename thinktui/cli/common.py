"""Options and output that the commands share."""

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import wraps
from itertools import islice
from typing import Any

import click
from click.shell_completion import CompletionItem

from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.handles import machine_of
from thinktui.core.model.text import one_line, parse_duration
from thinktui.machines.every import Machines
from thinktui.machines.local import LocalMachine

_LINK_SECONDS = 6
json_option = click.option("--json", "as_json", is_flag=True, help="One JSON object on each line.")


def spool_option(command: Callable[..., None]) -> Callable[..., None]:
    """Adds `--spool`, before or after the command's name, and passes the command this machine, with that spool."""

    @click.option(
        "--spool",
        "folder",
        type=click.Path(file_okay=False, readable=False),
        metavar="DIR",
        help="The spool (THINKTUI_SPOOL; default ~/.thinktui).",
    )
    @wraps(command)
    def with_spool(folder: str | None, **options: Any) -> None:
        command(machine=_machine(click.get_current_context(), folder), **options)

    return with_spool


def machines_option(command: Callable[..., None]) -> Callable[..., None]:
    """The same, for a command that covers every machine."""

    @spool_option
    @wraps(command)
    def with_machines(machine: LocalMachine, **options: Any) -> None:
        machines = Machines(machine)
        if machines.trouble:
            warn(f"other machines are left out: {machines.trouble}")
        command(machines=machines, **options)

    return with_machines


def catch_up(machines: Machines) -> None:
    machines.catch_up()
    for name, cause in machines.troubles().items():
        _warn_of_stale_copy(name, cause)


def named_session(machines: Machines, wanted: str) -> str:
    """Its handle. A session of this machine never waits for a link, and one of another waits only for its own."""
    from thinktui.machines.lookup import LAST, find_session

    if not machines.others:
        return find_session(machines, wanted)
    name = wanted.partition(":")[0]
    if name not in machines.others or ":" not in wanted:
        with suppress(ThinktuiError):
            handle = find_session(machines, wanted)
            if wanted != LAST and not machine_of(handle):
                return handle
        machines.catch_up()
        name = machine_of(find_session(machines, wanted))
    if name:
        machines.wait_for([name], _LINK_SECONDS)
        if cause := machines.troubles().get(name):
            _warn_of_stale_copy(name, cause)
    return find_session(machines, wanted)


def _warn_of_stale_copy(name: str, cause: str) -> None:
    warn(f"{name} is unreachable, so our copy of its sessions may be stale: {cause}")


def duration_option(name: str, metavar: str = "7d", **options: Any) -> Callable[[Any], Any]:
    def seconds(text: str) -> float:
        if (found := parse_duration(text)) is None:
            raise click.UsageError(f"{name} takes a length of time, such as 12h or 30d")
        return found

    return click.option(name, type=seconds, metavar=metavar, **options)


def _machine(context: click.Context, folder: str | None) -> LocalMachine:
    return LocalMachine(folder or context.find_root().params.get("folder"))


def session_argument(*, required: bool = True, trashed: bool = False) -> Callable[[Any], Any]:
    def complete(context: click.Context, _: click.Parameter, start: str) -> list[CompletionItem]:
        from thinktui.cli.completion import session_completions

        return session_completions(Machines(_machine(context, context.params.get("folder"))), start, trashed=trashed)

    return click.argument("session", required=required, shell_complete=complete)


def emit(lines: Iterable[str], end: str = "\n") -> None:
    try:
        pending = iter(lines)
        while batch := list(islice(pending, 100)):
            sys.stdout.write(end.join(batch) + end)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has seen enough, as with `| head`. Python would complain again when it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise click.exceptions.Exit(0) from None


def say(message: str) -> None:
    emit([message])


def warn(message: str) -> None:
    click.echo(f"thinktui: {one_line(message)}", err=True)
