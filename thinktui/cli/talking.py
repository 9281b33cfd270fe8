"""Talking back to an agent."""

import io
import sys
import time

import click

from thinktui.cli.common import machines_option, named_session, say, session_argument
from thinktui.core.model.entries import Reply
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.replies import MAX_REPLY_CHARACTERS, check_reachable
from thinktui.core.model.text import one_line
from thinktui.machines.every import Machines

_WAKING_SECONDS = 10


@click.command("reply")
@session_argument()
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
@machines_option
def reply_command(machines: Machines, session: str, words: tuple[str, ...]) -> None:
    """Send a message to a session's agent. It goes with the agent's next call, or wakes an idle client.

    With - as TEXT, the message is read from stdin.
    """
    file_id = named_session(machines, session)
    check_reachable(machines.session(file_id))
    sent = machines.of(file_id).reply(file_id, _read_reply() if words == ("-",) else " ".join(words))
    sessions, deadline = machines.sessions(), time.monotonic() + _WAKING_SECONDS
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
@machines_option
def jump_command(machines: Machines, session: str) -> None:
    """Focus the terminal pane in which a session's agent runs."""
    file_id = named_session(machines, session)
    if step_left := machines.of(file_id).jump(machines.sessions().digest(file_id)):
        say(step_left)


@click.command("withdraw")
@session_argument()
@machines_option
def withdraw_command(machines: Machines, session: str) -> None:
    """Take back the newest reply that is still queued."""
    file_id = named_session(machines, session)
    say(f"Withdrew: {one_line(machines.of(file_id).withdraw(file_id), 100)}")


@click.command("hold")
@session_argument()
@machines_option
def hold_command(machines: Machines, session: str) -> None:
    """Make a session's next call wait. A reply, a release or a time-out lets it go."""
    file_id = named_session(machines, session)
    machines.of(file_id).hold(file_id)
    say(f"Holding the next call of {file_id}")


@click.command("release")
@session_argument()
@machines_option
def release_command(machines: Machines, session: str) -> None:
    """End a hold."""
    file_id = named_session(machines, session)
    say(one_line(f"Released {file_id}" if machines.of(file_id).release(file_id) else f"{file_id} was not held"))
