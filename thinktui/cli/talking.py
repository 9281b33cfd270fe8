"""Talking back to an agent."""

import click

from thinktui.cli.common import say, session_argument, spool_option
from thinktui.core import holds, talkback
from thinktui.core.lookup import find_session
from thinktui.core.spool import Spool
from thinktui.core.text import one_line


@click.command("reply")
@session_argument()
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
@spool_option
def reply_command(spool: Spool, session: str, words: tuple[str, ...]) -> None:
    """Answer a session's latest step. The agent gets it with its next call."""
    reply = talkback.send_reply(spool, find_session(spool, session), " ".join(words))
    say(f"Queued a reply to {reply.about}")


@click.command("withdraw")
@session_argument()
@spool_option
def withdraw_command(spool: Spool, session: str) -> None:
    """Take back the newest reply that is still queued."""
    reply = talkback.withdraw(spool, find_session(spool, session))
    say(f"Withdrew: {one_line(reply.thought, 100)}")


@click.command("hold")
@session_argument()
@spool_option
def hold_command(spool: Spool, session: str) -> None:
    """Make a session's next call wait. A reply, a release or a time-out lets it go."""
    session_id = find_session(spool, session)
    talkback.hold(spool, session_id)
    say(f"Holding the next call of {session_id}")


@click.command("release")
@session_argument()
@spool_option
def release_command(spool: Spool, session: str) -> None:
    """End a hold."""
    session_id = find_session(spool, session)
    say(one_line(f"Released {session_id}" if holds.release(spool, session_id) else f"{session_id} was not held"))
