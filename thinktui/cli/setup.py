"""Setting up clients and the shell, and checking the result."""

import click
from click.shell_completion import get_completion_class

from thinktui.cli.common import emit, say, spool_option
from thinktui.clients import doctor
from thinktui.clients.install import AGENT_INSTRUCTIONS, CannotEdit, Setup, server_command
from thinktui.clients.known import CLIENT_NAMES, client_named
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.text import visible
from thinktui.core.storage.spool import Spool

_client_choice = click.Choice(CLIENT_NAMES, case_sensitive=False)


@click.command("install")
@click.argument("client", type=_client_choice, required=False, metavar="[CLIENT]")
@click.option("--print", "only_print", is_flag=True, help="Print the entry, and change nothing.")
@spool_option
def install_command(spool: Spool, client: str | None, only_print: bool) -> None:
    """Add thinktui to an MCP client. With no CLIENT, list those found.

    CLIENT is claude-code, claude-desktop, cursor, vscode, codex, gemini or opencode.
    """
    if client is None and not only_print:
        _list_clients()
        return
    setup, command = Setup(client_named(client or "claude-desktop")), server_command(spool)
    if only_print:
        # Only the entry goes to stdout, so that it can be piped.
        click.echo(f"Merge this into {setup.client.file if client else 'your client config'}:", err=True)
        say(setup.snippet(command))
        click.echo(f"\n{_advice()}", err=True)
        return
    try:
        changed = setup.install(command)
    except CannotEdit as error:
        emit([f"Add this to {setup.client.file} yourself:", "", setup.snippet(command), "", _advice()])
        raise ThinktuiError(f"nothing was changed: {error}") from None
    if changed:
        backup = f" (backup: {setup.backup})" if setup.backup.exists() else ""
        emit([f"Added thinktui to {setup.client.file}{backup}", f"Restart {client}, then run: thinktui doctor"])
    else:
        say(f"thinktui is already set up in {setup.client.file}")
    emit(["", _advice()])


@click.command("uninstall")
@click.argument("client", type=_client_choice, metavar="CLIENT")
@spool_option
def uninstall_command(spool: Spool, client: str) -> None:
    """Take thinktui out of an MCP client. Stored thoughts stay."""
    setup = Setup(client_named(client))
    try:
        removed = setup.uninstall()
    except CannotEdit as error:
        raise ThinktuiError(f"nothing was changed: {error}; remove the thinktui entry yourself") from None
    say(f"Removed thinktui from {setup.client.file}" if removed else f"thinktui is not in {setup.client.file}")


@click.command("doctor")
@spool_option
def doctor_command(spool: Spool) -> None:
    """Check the spool, and start the server as each client would."""
    failures = 0
    for finding in doctor.examine(spool):
        failures += finding.level == "FAIL"
        say(visible(f"{finding.level:<5}{finding.text}" + (f"\n     fix: {finding.fix}" if finding.fix else "")))
    if failures:
        raise ThinktuiError(f"{failures} of the checks failed")


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@spool_option
def completion_command(spool: Spool, shell: str) -> None:
    """Print the completion script for a shell.

    For example, in ~/.bashrc: eval "$(thinktui completion bash)"
    """
    completion = get_completion_class(shell)
    assert completion
    say(completion(click.get_current_context().find_root().command, {}, "thinktui", "_THINKTUI_COMPLETE").source())


def _list_clients() -> None:
    found = [Setup(client) for client in map(client_named, CLIENT_NAMES) if client.is_present]
    emit(f"{setup.client.name:<15} {setup.state():<11} {setup.client.file}" for setup in found)
    if found:
        say("\nSet one up with: thinktui install CLIENT")
    else:
        say(f"No MCP client was found. Name one anyway with `thinktui install CLIENT`: {', '.join(CLIENT_NAMES)}")


def _advice() -> str:
    return f"Agents rarely call a tool unprompted. Add these lines to AGENTS.md or CLAUDE.md:\n\n{AGENT_INSTRUCTIONS}"
