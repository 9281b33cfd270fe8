"""Talking back to an agent."""

import io
import sys
import time

import click

from thinktui.cli.common import say, session_argument, spool_option
from thinktui.core.model.entries import Reply
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.replies import MAX_REPLY_CHARACTERS, check_reachable
from thinktui.core.model.text import one_line
from thinktui.machines.local import LocalMachine
from thinktui.machines.lookup import find_session

_WAKING_SECONDS = 10


@click.command("reply")
@session_argument()
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
@spool_option
def reply_command(machine: LocalMachine, session: str, words: tuple[str, ...]) -> None:
    """Send a message to a session's agent. It goes with the agent's next call, or wakes an idle client.

    With - as TEXT, the message is read from stdin.
    """
    file_id = find_session(machine, session)
    check_reachable(machine.session(file_id))
    sent = machine.reply(file_id, _read_reply() if words == ("-",) else " ".join(words))
    sessions, deadline = machine.sessions(), time.monotonic() + _WAKING_SECONDS
    while sent == "waking" and sessions.session(file_id).queued and time.monotonic() < deadline:
        time.sleep(0.05)
        sessions.refresh([file_id])
    found = sessions.session(file_id)
    replies = (entry for entry in reversed(found.timeline()) if isinstance(entry, Reply))
    about = next((reply.about for reply in replies), "the agent")
    has_arrived = sent == "waking" and not found.queued
    say(one_line(f"{'Sent' if has_arrived else 'Queued'} a reply to {about} in {file_id}"))


def _read_reply() -> str:
    limit = MAX_REPLY_CHARACTERS
    try:
        # Room is left for white space at the ends, which does not count.
        text = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig").read(2 * limit)
    except UnicodeDecodeError:
        raise ThinktuiError("the reply on stdin is not UTF-8 text") from None
    if len(text) == 2 * limit:
        raise ThinktuiError(f"a reply takes 1 to {limit} characters; stdin holds more")
    return text


@click.command("jump")
@session_argument()
@spool_option
def jump_command(machine: LocalMachine, session: str) -> None:
    """Focus the terminal pane in which a session's agent runs."""
    machine.jump(machine.sessions().digest(find_session(machine, session)))


@click.command("withdraw")
@session_argument()
@spool_option
def withdraw_command(machine: LocalMachine, session: str) -> None:
    """Take back the newest reply that is still queued."""
    reply = machine.withdraw(find_session(machine, session))
    say(f"Withdrew: {one_line(reply.thought, 100)}")


@click.command("hold")
@session_argument()
@spool_option
def hold_command(machine: LocalMachine, session: str) -> None:
    """Make a session's next call wait. A reply, a release or a time-out lets it go."""
    file_id = find_session(machine, session)
    machine.hold(file_id)
    say(f"Holding the next call of {file_id}")


@click.command("release")
@session_argument()
@spool_option
def release_command(machine: LocalMachine, session: str) -> None:
    """End a hold."""
    file_id = find_session(machine, session)
    say(one_line(f"Released {file_id}" if machine.release(file_id) else f"{file_id} was not held"))
