"""The entry point. Each command's module is imported only when it runs, so the monitor starts fast."""

import io
import sys
from importlib import import_module

import click

from thinktui import __version__
from thinktui.cli.common import spool_option
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.text import one_line
from thinktui.machines.local import LocalMachine

_MODULES = {
    "reading": ("ls", "status", "show", "tail", "search"),
    "reviewing": ("turns", "diff"),
    "sharing": ("export", "import"),
    "syncing": ("sync",),
    "clearing": ("clear", "restore", "purge"),
    "talking": ("reply", "jump", "withdraw", "hold", "release"),
    "setup": ("install", "uninstall", "doctor", "completion"),
    "other_machines": ("machine", "link"),
    "monitor": ("demo",),
    "main": ("help",),
}
_GROUPS = {
    "Watch and read": ("demo", "ls", "status", "show", "tail", "search", "turns", "diff"),
    "Talk back": ("reply", "withdraw", "hold", "release", "jump"),
    "Bring in and share": ("sync", "import", "export"),
    "Clear": ("clear", "restore", "purge"),
    "Set up": ("install", "uninstall", "doctor", "machine", "completion", "help"),
}


class _Commands(click.Group):
    """Loads a command when it is asked for, and suggests one for a name that is mistyped."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in _GROUPS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module, names in _MODULES.items():
            if cmd_name in names:
                command: click.Command = getattr(import_module(f"thinktui.cli.{module}"), f"{cmd_name}_command")
                return command
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """In groups, each with its whole first sentence, which click would cut to one line."""
        widest = max(map(len, self.list_commands(ctx)))
        for title, names in _GROUPS.items():
            commands = {name: self.get_command(ctx, name) for name in names}
            with formatter.section(title):
                formatter.write_dl(
                    [
                        (name.ljust(widest), command.get_short_help_str(500))
                        for name, command in commands.items()
                        if command
                    ]
                )

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        names = self.list_commands(ctx)
        if self.get_command(ctx, args[0]) is None and not args[0].startswith("-") and not ctx.resilient_parsing:
            from difflib import get_close_matches

            near = get_close_matches(args[0].lower(), names, n=1)
            hint = f"Did you mean {near[0]!r}?" if near else "`thinktui help` lists them."
            ctx.fail(f"No such command {args[0]!r}. {hint}")
        return super().resolve_command(ctx, args)


@click.group(cls=_Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="thinktui %(version)s")
@spool_option
def thinktui(machine: LocalMachine) -> None:
    """Watch AI agents reason, live. With no command, open the monitor.

    Where a command takes SESSION, give its name, its id or the start of it, words of its title, or `last`.

    The server is a command of its own: thinktui-server --help
    """
    if click.get_current_context().invoked_subcommand is None:
        from thinktui.cli.monitor import run_monitor

        run_monitor(machine)


@click.command("help")
@click.argument("command", required=False)
@click.pass_context
def help_command(context: click.Context, command: str | None) -> None:
    """List the commands, or explain one."""
    words = [command, "--help"] if command else ["--help"]
    thinktui.main(words, context.find_root().info_name, standalone_mode=False)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        # On Windows, click would expand `*`, `~` and `%NAME%` in every argument, a reply's text included.
        status = thinktui.main(prog_name="thinktui", standalone_mode=False, windows_expand_args=False)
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
