"""Keeps one machine's mirror up to date, as a process of its own, for all monitors and commands at once.

It ends when its link does, or when nobody has wanted that for a while. Whoever wants it starts it again.
"""

import os
import sys
import time
from contextlib import closing, suppress

from thinktui.core.files import open_at_once
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.storage.locking import LockableFile, lock_within
from thinktui.core.storage.spool import Spool
from thinktui.machines.link.messages import Follow, LinkError, Misbehaved, Ping
from thinktui.machines.link.mirror_writer import MirrorWriter
from thinktui.machines.link.pipe import Pipe
from thinktui.machines.link.route import Route, route_to
from thinktui.machines.mirror import CONNECTING, TIMED_OUT, Mirror, age_of
from thinktui.machines.saved import saved_machines

_LINGER_SECONDS = 90
"""Long enough for a status bar's next call."""
_PING_SECONDS = 1
_SILENCE_SECONDS = 15
_RETRY_SECONDS = (1, 2, 4, 8, 15, 30)
_RETRY_AFTER_MISBEHAVING_SECONDS = 600
_STEADY_SECONDS = 10


def keep(mirror: Mirror, route: Route) -> None:
    with closing(LockableFile(open_at_once(mirror.lock, os.O_RDWR | os.O_CREAT))) as lock:
        if not lock_within(lock.descriptor, 0.2):
            return
        writer, began_at = MirrorWriter(mirror), time.monotonic()
        try:
            writer.save()
            with Pipe(route) as pipe:
                _follow(pipe, mirror, writer)
        except Misbehaved as error:
            writer.end(str(error), retry_in=_RETRY_AFTER_MISBEHAVING_SECONDS)
        except LinkError as error:
            if writer.state.is_whole and time.monotonic() - began_at > _STEADY_SECONDS:
                writer.state.failures = 0
            writer.end(str(error), retry_in=_RETRY_SECONDS[min(writer.state.failures, len(_RETRY_SECONDS) - 1)])
        except OSError as error:
            writer.end(f"its copy cannot be written here: {error.strerror}", retry_in=_RETRY_SECONDS[-1])
        except Exception as error:  # Nobody would see its traceback.
            writer.end(f"our end has failed: {error!r}", retry_in=_RETRY_SECONDS[-1])
        else:
            writer.end(CONNECTING)


def _follow(pipe: Pipe, mirror: Mirror, writer: MirrorWriter) -> None:
    have = writer.take_stock()
    deadline = time.monotonic() + _SILENCE_SECONDS
    while not pipe.has_greeted(_PING_SECONDS):
        if not _is_wanted(mirror):
            return
        if time.monotonic() > deadline:
            raise LinkError(TIMED_OUT)
    writer.begin(pipe.greeting)
    pipe.send(Follow(have))
    while _is_wanted(mirror):
        pipe.send(Ping(time.time()))
        next_ping = time.monotonic() + _PING_SECONDS
        while (seconds := next_ping - time.monotonic()) > 0:
            for message in pipe.receive(seconds):
                writer.take(message)
            writer.save()
        if time.monotonic() - pipe.heard_at > _SILENCE_SECONDS:
            raise LinkError(TIMED_OUT)


def _is_wanted(mirror: Mirror) -> bool:
    return abs(age_of(mirror.wanted)) < _LINGER_SECONDS


def _main(spool: Spool, name: str) -> None:
    os.closerange(3, 256)  # A status bar may be waiting for a pipe that the command had.
    with suppress(ThinktuiError, OSError):
        if (command := saved_machines(spool).get(name)) is not None:
            mirror = Mirror(spool, name)
            keep(mirror, route_to(mirror, command))


if __name__ == "__main__":
    _main(Spool(sys.argv[1]), sys.argv[2])
