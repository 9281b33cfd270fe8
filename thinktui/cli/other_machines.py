"""Adding, listing and removing other machines, and the command that such a machine is reached by."""

import json
import shlex
from threading import Event

import click

from thinktui.cli.common import emit, json_option, say, spool_option
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.text import plural, visible, visible_json
from thinktui.machines.contract import SessionCache
from thinktui.machines.every import Machines
from thinktui.machines.link.remote import RemoteMachine
from thinktui.machines.local import LocalMachine
from thinktui.machines.mirror import CONNECTING
from thinktui.machines.saved import check_name, words_of_command
from thinktui.settings.config import Config


@click.group("machine")
def machine_command() -> None:
    """Add, list or remove other machines, whose agents then show here too."""


@machine_command.command("add")
@click.argument("name")
@click.option("--command", metavar="COMMAND", help="In place of `ssh NAME`, as in 'docker exec -i box thinktui'.")
@spool_option
def add_command(machine: LocalMachine, name: str, command: str | None) -> None:
    """Connect to a machine that has thinktui, and save it. Run it again to log in again."""
    from thinktui.machines.link.first_contact import meet

    config = _own_config(machine)
    try:
        check_name(name)
        words = words_of_command(command, "--command") if command is not None else config.machines.get(name, ())
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    if command is not None and not words:
        raise click.UsageError("--command is empty")
    if twin := next((other for other in config.machines.keys() - {name} if other.lower() == name.lower()), None):
        raise ThinktuiError(f"there is a machine {twin} already")
    other = RemoteMachine(machine.spool, name, words)
    try:
        meet(other, lambda text: click.echo(visible(text.replace("\r", "")), err=True, nl=False))
    except (ThinktuiError, KeyboardInterrupt):
        if name not in config.machines:
            other.forget()
        raise
    config.remember_machine(name, words)
    other.stop()  # A keeper that is running may have another command.
    machines = Machines(machine)
    machines.wait_for([name])
    say(f"{'Kept' if name in config.machines else 'Added'} {name}: {_how_it_stands(machines.others[name])}")
    say(f"Its sessions are copied to {other.mirror.root}, and it learns nothing of the others.")


@machine_command.command("ls")
@json_option
@spool_option
def ls_command(machine: LocalMachine, as_json: bool) -> None:
    """Try each machine's link, and say how it stands."""
    from thinktui.cli.printing import table

    _own_config(machine)
    machines = Machines(machine)
    machines.wait_for(machines.others)
    if as_json:
        emit(map(_as_json, machines.others.values()))
    elif machines.others:
        rows = [
            [name, shlex.join(other.command) or "ssh", _how_it_stands(other)] for name, other in machines.others.items()
        ]
        emit(table([["NAME", "THROUGH", "LINK"], *rows]))
    else:
        click.echo("No other machines. `thinktui machine add NAME` adds one.", err=True)


@machine_command.command("remove")
@click.argument("name")
@spool_option
def remove_command(machine: LocalMachine, name: str) -> None:
    """Forget a machine, and delete our copies of its sessions. Nothing changes there."""
    config = _own_config(machine)
    if name not in config.machines:
        raise ThinktuiError(f"there is no machine {name!r}; `thinktui machine ls` lists them")
    config.forget_machine(name)
    RemoteMachine(machine.spool, name, config.machines[name]).forget()
    say(f"Removed {name}, and our copies of its sessions")


@click.command("link")
@spool_option
def link_command(machine: LocalMachine) -> None:
    """Serve this machine's sessions on standard input and output, to a thinktui that has added it."""
    from thinktui.machines.link.far_end import serve

    def follow_transcripts(sessions: SessionCache, stop: Event) -> None:
        from thinktui.cli.syncing import follow_if_asked

        follow_if_asked(machine, sessions, stop)

    serve(machine, follow_transcripts)


def _own_config(machine: LocalMachine) -> Config:
    if not machine.spool.is_the_users_own:
        raise ThinktuiError("machines are kept only in your own spool; if this one is, name it in THINKTUI_SPOOL")
    return Config(machine)


def _how_it_stands(other: RemoteMachine) -> str:
    state = other.mirror.state()
    if state.trouble == CONNECTING:
        return "still connecting"
    if state.trouble:
        return f"unreachable: {state.trouble}"
    words = f"up, with thinktui {state.version} and {plural(len(other.mirror.sessions.ids()), 'session')}"
    if not state.is_whole:
        words += " so far"
    if state.left_out:
        words += f"; {state.left_out:,} more cannot be copied"
    return words


def _as_json(other: RemoteMachine) -> str:
    state = other.mirror.state()
    facts = {
        "name": other.name,
        "command": other.command or None,
        "is_up": not state.trouble,
        "cause": state.trouble or None,
        "version": state.version or None,
        "sessions": len(other.mirror.sessions.ids()),
        "left_out": state.left_out,
    }
    return visible_json(json.dumps(facts))
