"""The entry point. Each command's module is imported only when it runs, so the monitor starts fast."""

import io
import sys
from importlib import import_module

import click

from thinktui import __version__
from thinktui.cli.common import spool_option
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.text import one_line
from thinktui.core.storage.spool import Spool

_MODULES = {
    "reading": ("ls", "show", "tail", "search"),
    "sharing": ("export", "import"),
    "tidying": ("clear", "restore", "purge"),
    "talking": ("reply", "withdraw", "hold", "release"),
    "setup": ("install", "uninstall", "doctor", "completion"),
    "monitor": ("demo",),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in _MODULES.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module, names in _MODULES.items():
            if cmd_name in names:
                command: click.Command = getattr(import_module(f"thinktui.cli.{module}"), f"{cmd_name}_command")
                return command
        return None


@click.group(cls=_Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="thinktui %(version)s")
@spool_option
def thinktui(spool: Spool) -> None:
    """Watch AI agents' working notes, live. With no command, open the monitor."""
    if click.get_current_context().invoked_subcommand is None:
        from thinktui.cli.monitor import run_monitor

        run_monitor(spool)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        status = thinktui.main(prog_name="thinktui", standalone_mode=False)
    except click.Abort:
        status = 130
    except click.ClickException as error:
        status = _fail(error.format_message(), error.exit_code)
    except ThinktuiError as error:
        status = _fail(str(error))
    except OSError as error:
        status = _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    sys.exit(status)


def _fail(message: str, status: int = 1) -> int:
    click.echo(f"thinktui: {one_line(message)}", err=True)
    return status
