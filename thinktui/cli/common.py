"""Options and output that the commands share."""

import os
import sys
from collections.abc import Callable, Iterable
from functools import wraps
from itertools import islice
from typing import Any

import click
from click.shell_completion import CompletionItem

from thinktui.core.model.text import parse_duration
from thinktui.machines.local import LocalMachine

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

        return session_completions(_machine(context, context.params.get("folder")), start, trashed=trashed)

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
