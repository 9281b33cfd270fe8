"""Replies and holds, as a hook meets them. It is imported only once the user has left one."""

import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import msgspec

from thinktui.core import processes
from thinktui.core.model.checksum import checksum
from thinktui.core.model.entries import Author, Record, Reply, TurnMark
from thinktui.core.model.errors import SpoolError
from thinktui.core.model.session import Session
from thinktui.core.recording import offers
from thinktui.core.recording.delivery import POLL_SECONDS, deliver
from thinktui.core.storage import holds, presence
from thinktui.core.storage.hook_spool import LOCK_SECONDS
from thinktui.core.storage.reader import SessionReader, read_session
from thinktui.core.storage.spool import Spool
from thinktui.core.storage.writer import Writer
from thinktui.intake.conversation import Conversation

MAX_HOLD_SECONDS = 590
"""Just under the time that `install` asks the client to give a hook before a tool."""
_ROOM = 9000
"""Claude Code passes on at most 10,000 characters of a hook's answer, and Codex about as many."""


class Interrupted(Exception):
    """The client gave up on a held call."""


class RanOut(Exception):
    """Nobody ended the hold in time, and the call goes on."""


def writer_for(conversation: Conversation) -> tuple[Writer, Author]:
    return Writer(Spool(conversation.spool.root)), msgspec.convert(conversation.author(), Author)


def take_messages(conversation: Conversation, file_ids: list[str], *, everything: bool) -> str:
    """What it returns has left the queue, and must reach the model."""
    writer, by = writer_for(conversation)
    working = conversation.memory.agents
    taken = (
        deliver(writer, id, by, everything=everything, seconds=LOCK_SECONDS, room=_ROOM, working=working)
        for id in file_ids
    )
    # Those of another session wait for the next call, so that one answer is never too long.
    messages = next(filter(None, taken), [])
    return "\n\n".join(message.as_told() for message in messages)


def confirm_offers(conversation: Conversation, file_ids: list[str], prompt: str) -> None:
    writer, by = writer_for(conversation)
    for file_id in file_ids:
        with suppress(SpoolError):
            offers.confirm(writer, file_id, by, prompt)


def wait_out_hold(conversation: Conversation, file_id: str, call: str, call_seq: int) -> str:
    """If the user has replied since the call was stopped, what to tell the model in place of the call's result."""
    spool = Spool(conversation.spool.root)
    if file_id != conversation.file_id or not call_seq:
        # The hold is on a session that the agent has left, or the call was stored from its transcript.
        call_seq = read_session(spool.sessions.path(file_id)).next_seq - 1
    reader, whose = SessionReader(spool.sessions.path(file_id), Session), checksum(conversation.origin.conversation)

    def has_left() -> bool:
        """On Esc, some clients leave the hook running, and only their transcript tells."""
        news: list[Record] = []
        reader.refresh(news.append)
        for line in news:
            is_an_interruption = isinstance(line, TurnMark) and line.state == "interrupted"
            if is_an_interruption and line.seq > call_seq and line.by.conversation == whose:
                return True
        return has_gone()

    with _watching_the_client(conversation, spool) as has_gone:
        if wait := holds.Wait.begin(spool, file_id, processes.process_name(os.getpid()), call):
            with wait.ending():
                _wait_while(wait.goes_on, has_left)
        else:
            # A call made in parallel is being held, and this one must not slip past it.
            _wait_while(
                lambda: (hold := holds.current(spool, file_id)) is not None and hold.until is not None, has_left
            )
    if not wait:
        # The file of a hold whose waiter was killed would send every later call down this slow path.
        with suppress(SpoolError), spool.locked(LOCK_SECONDS):
            if holds.current(spool, file_id) is None:
                holds.remove(spool, file_id)
    reader.refresh()
    entries = reader.session.entries.values()
    if not any(isinstance(entry, Reply) and entry.seq > call_seq for entry in entries):
        if wait and time.monotonic() >= wait.deadline:
            raise RanOut
        return ""
    # The call is skipped even if another has carried the message off first.
    messages = take_messages(conversation, [file_id], everything=True) if wait else ""
    return f"The user stopped this call before it ran.\n\n{messages}".strip()


@contextmanager
def _watching_the_client(conversation: Conversation, spool: Spool) -> Iterator[Callable[[], bool]]:
    """Yields what tells that the client no longer waits."""
    if conversation.is_cancelled:
        yield conversation.is_cancelled
        return
    parent, client = os.getppid(), conversation.memory.process
    signal.signal(signal.SIGTERM, _interrupt)
    signal.signal(signal.SIGINT, _interrupt)
    try:
        # The hook's parent may be only a shell, which outlives a client that is killed.
        yield lambda: os.getppid() != parent or bool(client and not presence.is_running(spool, client))
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _wait_while(is_held: Callable[[], bool], has_left: Callable[[], bool]) -> None:
    deadline = time.monotonic() + MAX_HOLD_SECONDS
    while True:
        goes_on = is_held() and time.monotonic() < deadline
        if has_left():
            raise Interrupted
        if not goes_on:
            return
        time.sleep(POLL_SECONDS)


def _interrupt(*_: object) -> None:
    raise Interrupted
