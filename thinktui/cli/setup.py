"""Setting up clients and the shell, and checking the result."""

import os
from collections.abc import Iterator
from typing import NamedTuple

import click
from click.shell_completion import get_completion_class

from thinktui import clients
from thinktui.cli.common import emit, say, spool_option
from thinktui.clients.installable import CLIENT_NAMES, USUAL_LAYOUT_CLIENT, client_named
from thinktui.clients.installation import Installation
from thinktui.configs.config_file import backup_of
from thinktui.configs.launch import Launch, server_command
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.text import visible
from thinktui.machines.local import LocalMachine
from thinktui.setup import doctor
from thinktui.setup.install import Outcome, Role, Setup

_client_choice = click.Choice(CLIENT_NAMES, case_sensitive=False)
_AGENT_INSTRUCTIONS = (
    "Keep short working notes with the thinktui tools: think for one note, sequentialthinking_tools for several.\n"
    'A block after a tool\'s result that begins "Message from the user watching in thinktui" is from me: act on it.'
)
_STORED = (
    "The hooks store your prompts, each tool call with the start and end of its input and output, each diff,\n"
    "what the agent says, and the reasoning summaries that the client has saved.\n"
    "In a git repository they also store what changed in the working tree, your own uncommitted edits included;\n"
    "ask_git = false in config.toml turns that off.\n"
    "It all stays in {spool}, with well-known secrets masked.\n"
    "THINKTUI_HOOKS=off turns this off for one run, and --no-hooks for good."
)

_ANSWERS = (
    "Answers are on: A in the monitor can now allow a call, once. A program that runs as you, outside any sandbox,\n"
    "could use the same channel, and whoever can write the spool can prompt the agent as you.\n"
    "--no-answers turns this off."
)


class _Wording(NamedTuple):
    """How the output speaks of a part."""

    added: str
    already: str
    noun: str


_WORDING: dict[Role, _Wording] = {
    "server": _Wording("Added thinktui to", "thinktui is already set up in", "thinktui"),
    "permission": _Wording(
        "Allowed thinktui's own tools, and no others, to run unasked in",
        "Its tools are already allowed in",
        "the rules that allowed its tools",
    ),
    "hooks": _Wording("Added its hooks to", "Its hooks are already in", "thinktui's hooks"),
    "waker": _Wording("Added the mod by which a reply starts a turn, as", "Its mod is already", "thinktui's mod"),
}


@click.command("install", epilog=f"CLIENT is one of: {', '.join(CLIENT_NAMES)}.")
@click.argument("name", type=_client_choice, required=False, metavar="[CLIENT]")
@click.option(
    "--hooks/--no-hooks",
    default=None,
    help="Also record prompts and tool calls, or stop doing so. With neither, hooks stay as they are.",
)
@click.option(
    "--answers/--no-answers",
    default=None,
    help="Let a key press in the monitor answer the client's permission prompts, or stop that. It needs the hooks.",
)
@click.option(
    "--hooks-by",
    type=click.Choice(["server", "command"]),
    help="With --hooks, how a client that has the choice reports tool calls: to the running server (the default), "
    "or by a command, which is slower but needs no server.",
)
@click.option("--print", "only_print", is_flag=True, help="Print the entry, and change nothing.")
@spool_option
def install_command(
    machine: LocalMachine,
    name: str | None,
    hooks: bool | None,
    answers: bool | None,
    hooks_by: str | None,
    only_print: bool,
) -> None:
    """Add thinktui to an MCP client. With no CLIENT, list those found."""
    if hooks_by and not hooks:
        raise click.UsageError("--hooks-by needs --hooks")
    keeps_way = hooks is None
    if hooks is not None:
        _check_takes_hooks(name, hooks)
    if answers is not None:
        hooks = _hooks_for_answers(name, hooks, answers)
    if name is None and not only_print:
        _list_clients()
        return
    setup = Setup(client_named(name or USUAL_LAYOUT_CLIENT))
    serves_hooks = setup.hooks_need_server() if keeps_way else hooks_by != "command"
    if only_print:
        server = Launch(server_command(machine.root), answers=bool(answers), serves_hooks=serves_hooks)
        _print_parts(setup, server, is_named=name is not None, hooks=bool(hooks))
        return
    client, server = setup.client, setup.launch(server_command(machine.root))
    server = server._replace(answers=setup.has_answers() if answers is None else answers, serves_hooks=serves_hooks)
    outcomes = list(setup.install(server, hooks=hooks))
    emit(line for outcome in outcomes for line in _report(outcome, server))
    if any(outcome.error for outcome in outcomes):
        emit(["", _advice(client)])
        _raise_errors(outcomes)
    if hooks:
        emit(["", _STORED.format(spool=server.spool_root())])
        if server.answers:
            emit(["", _ANSWERS])
    elif hooks is None and client.hooks and setup.state() == "set up":
        emit(["", "To see prompts and tool calls too, even when the agent keeps no notes, install with --hooks."])
    if reason := client.why_no_reasoning:
        emit(["", f"To see the model's own reasoning too, change a setting that thinktui leaves to you.\n{reason}"])
    steps = [client.step_left, client.hook_step_left if hooks else ""]
    if any(outcome.changed for outcome in outcomes):
        steps.append(f"Restart {name}, then run: thinktui doctor")
    emit(["", *filter(None, steps)] if any(steps) else [])
    emit(["", _advice(client)])


@click.command("uninstall")
@click.argument("name", type=_client_choice, metavar="CLIENT")
@spool_option
def uninstall_command(machine: LocalMachine, name: str) -> None:
    """Take thinktui and its hooks out of an MCP client. Stored thoughts stay."""
    client = client_named(name)
    outcomes = Setup(client).uninstall()
    emit(_removal(outcome) for outcome in outcomes if outcome.changed)
    _raise_errors(outcomes, "; take thinktui out of it yourself")
    if not any(outcome.changed for outcome in outcomes):
        say(f"thinktui is not in {client.file}")


@click.command("doctor")
@spool_option
def doctor_command(machine: LocalMachine) -> None:
    """Check the spool and the hooks, and start the server as each client would."""
    failures = 0
    for finding in doctor.examine(machine):
        failures += finding.level == "FAIL"
        say(visible(f"{finding.level:<5}{finding.text}" + (f"\n     fix: {finding.fix}" if finding.fix else "")))
    if failures:
        raise ThinktuiError(f"{failures} of the checks failed")


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@spool_option
def completion_command(machine: LocalMachine, shell: str) -> None:
    """Print the completion script for a shell.

    For example, in ~/.bashrc: eval "$(thinktui completion bash)"
    """
    completion = get_completion_class(shell)
    assert completion
    say(completion(click.get_current_context().find_root().command, {}, "thinktui", "_THINKTUI_COMPLETE").source())


def _list_clients() -> None:
    found = [Setup(client) for client in map(client_named, CLIENT_NAMES) if client.is_present]
    emit(f"{setup.client.name:<15} {setup.state():<18} {setup.client.file}" for setup in found)
    if found:
        say("\nSet one up with: thinktui install CLIENT")
    else:
        say(f"No MCP client was found. Name one anyway with `thinktui install CLIENT`: {', '.join(CLIENT_NAMES)}")


def _check_takes_hooks(name: str | None, hooks: bool) -> None:
    able = [client.name for client in map(client_named, CLIENT_NAMES) if client.hooks]
    if name is None or (hooks and name not in able):
        raise click.UsageError(f"hooks need one of these as CLIENT: {', '.join(able)}")
    if hooks and (reason := client_named(name).why_no_hooks()):
        raise ThinktuiError(f"{reason}. Install without --hooks for the thinking tools alone.")


def _hooks_for_answers(name: str | None, hooks: bool | None, answers: bool) -> bool | None:
    """The hooks are written again, if they are there or wanted."""
    able = [each.name for each in clients.every().values() if each.hooks.takes_answers]
    if name is None or (answers and name not in able):
        raise click.UsageError(f"answers need one of these as CLIENT: {', '.join(able)}")
    if answers and os.name != "posix":
        raise click.UsageError("answers need Linux or macOS")
    if hooks is None and Setup(client_named(name)).state() == "set up with hooks":
        return True
    if answers and not hooks:
        raise click.UsageError("--answers needs --hooks")
    return hooks


def _print_parts(setup: Setup, server: Launch, *, is_named: bool, hooks: bool) -> None:
    for role, part in setup.parts(hooks=hooks):
        if role == "waker" and not server.answers:
            continue
        click.echo(f"Merge this into {part.path if is_named else 'your client config'}:", err=True)
        # Only the server's entry goes to stdout, so that it can be piped.
        click.echo(part.snippet(server), err=role != "server")
        click.echo(err=True)
    click.echo(_advice(setup.client if is_named else None), err=True)


def _report(outcome: Outcome, server: Launch) -> Iterator[str]:
    path, wording = outcome.part.path, _WORDING[outcome.role]
    if outcome.error:
        if outcome.is_wanted:
            yield f"Add this to {path} yourself:\n\n{outcome.part.snippet(server)}\n"
    elif not outcome.is_wanted:
        yield _removal(outcome) if outcome.changed else f"No hooks of thinktui's are in {path}"
    elif outcome.changed:
        yield f"{wording.added} {path}" + (f" (backup: {backup_of(path)})" if backup_of(path).exists() else "")
    else:
        yield f"{wording.already} {path}"


def _removal(outcome: Outcome) -> str:
    return f"Removed {_WORDING[outcome.role].noun} from {outcome.part.path}"


def _raise_errors(outcomes: list[Outcome], advice: str = "") -> None:
    if errors := dict.fromkeys(str(outcome.error) for outcome in outcomes if outcome.error):
        extent = "a file was left as it was" if any(outcome.changed for outcome in outcomes) else "nothing was changed"
        raise ThinktuiError(f"{extent}: {'; '.join(errors)}{advice}")


def _advice(client: Installation | None) -> str:
    rules = client.rules_file if client else "your client's rules file, such as AGENTS.md"
    purpose = "Agents rarely call a tool unprompted, and may ignore a reply that you have not vouched for."
    return f"{purpose}\nAdd these lines to {rules}:\n\n{_AGENT_INSTRUCTIONS}"
