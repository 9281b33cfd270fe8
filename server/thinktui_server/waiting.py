"""The ways in which a call waits: for its turn, for the spool's lock, and for the user. None holds up the loop."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from typing import TypeVar

import anyio
import anyio.lowlevel
import anyio.to_thread

from thinktui import clients
from thinktui.core.model.errors import SpoolError
from thinktui.core.model.identity import Caller
from thinktui.core.model.results import Message
from thinktui.core.recording.delivery import POLL_SECONDS, Stored, listening
from thinktui.core.storage.spool import LOCK_SECONDS
from thinktui.core.storage.writer import Writer

T = TypeVar("T")

_LAST_TRY_SECONDS = 0.05

_CALLING_FROM_SCRIPTS = [each.hooks.mcp_name for each in clients.every().values() if each.hooks.hears_by_hook]


class Line:
    """One connection's calls that could not be done at once. They go on one by one, in the order received."""

    def __init__(self) -> None:
        self.lock = anyio.Lock(fast_acquire=True)
        self.length = 0
        self._moved_at = 0.0

    def patience(self, arrived: float) -> float:
        """How long to wait for the spool's lock. Time spent behind a call that waited in vain counts."""
        return max(_LAST_TRY_SECONDS, max(arrived, self._moved_at) + LOCK_SECONDS - time.monotonic())

    def moved(self) -> None:
        self._moved_at = time.monotonic()


@asynccontextmanager
async def turn_in(lines: dict[str, Line], connection: str) -> AsyncIterator[Line]:
    """A connection is in `lines` only while a call of its own waits. A cancelled call keeps its place."""
    line = lines.setdefault(connection, Line())
    line.length += 1
    try:
        with anyio.CancelScope(shield=True):
            async with line.lock:
                yield line
    finally:
        line.length -= 1
        if not line.length:
            del lines[connection]


async def in_thread(work: Callable[[], T]) -> T:
    """Runs to its end even if the call is cancelled, and never waits for a thread that another call has."""
    with anyio.CancelScope(shield=True):
        result = await anyio.to_thread.run_sync(work, limiter=anyio.CapacityLimiter(1))
    return result  # noqa: RET504 (to mypy, a scope may swallow a return)


async def hear_from_user(
    writer: Writer,
    stored: Stored,
    caller: Caller,
    is_leaving: Callable[[], Awaitable[bool]],
    is_closing: Callable[[], bool],
) -> list[Message]:
    """Wait out any hold, and take the replies that this call's answer will carry."""
    hold = ExitStack()
    listener = await in_thread(lambda: hold.enter_context(listening(writer, stored, caller.author)))
    try:
        while listener.is_held() and not await is_leaving():
            await anyio.sleep(POLL_SECONDS)
    finally:
        # Whether by a cancellation or by leaving, the client has not waited for the hold's end.
        if listener.is_held() and not is_closing():
            await in_thread(listener.note_giving_up)
        await in_thread(hold.close)
    if caller.hears_by_hook or not listener.may_have_mail:
        return []
    if not await in_thread(lambda: _is_writable(writer, stored.file_id)):
        return []
    if listener.wait and await is_leaving():
        return []  # The client may never read this answer.
    # A cancelled call gets no answer, so it must leave the messages in the queue. Nothing is awaited after this.
    await anyio.lowlevel.checkpoint_if_cancelled()
    return listener.take_messages(may_go_unseen=caller.author.client in _CALLING_FROM_SCRIPTS)


def _is_writable(writer: Writer, file_id: str) -> bool:
    with suppress(SpoolError), writer.open(file_id):
        return True
    return False
