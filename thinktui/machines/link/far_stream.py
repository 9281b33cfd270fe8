"""The far end of a link that follows. It sends what the near end lacks, newest first, and then each change."""

import heapq
import os
import time
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import NamedTuple

from thinktui.core.files import open_regular
from thinktui.core.model.text import one_line
from thinktui.core.storage import presence
from thinktui.core.storage.spool import FileStat, SessionFolder
from thinktui.core.storage.watch import watch
from thinktui.machines.cache import SessionCache
from thinktui.machines.link.messages import (
    LARGEST_FILE,
    MOST_BYTES,
    MOST_FACTS,
    MOST_FILES,
    PIECE_BYTES,
    Follow,
    FromFar,
    FromNear,
    Piece,
    Ping,
    Pong,
    Removed,
    Stands,
    Summary,
    is_a_file_name,
    mark_of,
)
from thinktui.machines.local import LocalMachine
from thinktui.machines.mirror import Facts

_TICK_SECONDS = 0.5
_SILENCE_SECONDS = 60
_COARSE_CLOCK_SECONDS = 2


class _Copy(NamedTuple):
    """What the near end has of a file."""

    size: int = 0
    mark: str = ""
    modified: float | None = None
    """None for a copy from before this link."""
    is_finished: bool = True


def stream(
    machine: LocalMachine,
    follow: Follow,
    inbox: SimpleQueue[FromNear | set[str] | None],
    send: Callable[[FromFar], None],
    while_followed: Callable[[SessionCache, Event], object],
) -> None:
    """Until the input ends, or the pings do."""
    stop = Event()
    with machine.sessions_for_a_command() as sessions:

        def pass_on_changes() -> None:
            try:
                for file_ids in watch(machine.spool, sessions.stats, stop):
                    inbox.put(file_ids)
            finally:
                inbox.put(None)  # Without it, the link would look live and be stale.

        def check_the_clients() -> None:
            try:
                while not stop.wait(_TICK_SECONDS):
                    machine.check(sessions.digests.copy().values())
            finally:
                inbox.put(None)

        jobs = (pass_on_changes, check_the_clients, lambda: while_followed(sessions, stop))
        threads = [Thread(target=job, daemon=True) for job in jobs]
        for thread in threads:
            thread.start()
        try:
            _Stream(machine, sessions, follow, send).run(inbox)
        finally:
            stop.set()
            for thread in threads:
                thread.join(5)


class _Stream:
    def __init__(
        self, machine: LocalMachine, sessions: SessionCache, follow: Follow, send: Callable[[FromFar], None]
    ) -> None:
        self._machine, self._spool, self._sessions, self._send = machine, machine.spool, sessions, send
        self._copies = {name: _Copy(*copy) for name, copy in follow.have.items()}
        self._to_send: list[tuple[float, str]] = []
        """A heap, with the newest file on top."""
        self._up_to_date: set[str] = set()
        """The files that have been so, since the link came up."""
        self._left_out: set[str] = set()
        self._trash: dict[str, FileStat] = {}
        self._trash_time = 0.0
        self._facts: dict[str, Facts] = {}
        self._summary: Summary | None = None
        self._is_whole, self._may_have_grown = False, True

    def run(self, inbox: SimpleQueue[FromNear | set[str] | None]) -> None:
        self._trash = self._spool.trash.stats()
        self._leave_out_what_does_not_fit()
        for name in self._copies.keys() - self._sessions.stats.keys() - self._trash.keys():
            self._remove(name)
        self._queue([*self._sessions.stats, *self._trash])
        pinged_at = next_tick = time.monotonic()
        while time.monotonic() - pinged_at < _SILENCE_SECONDS:
            for item in _arrivals(inbox, 0 if self._to_send else next_tick - time.monotonic()):
                if isinstance(item, Ping):
                    self._send(Pong(item.sent_at, time.time()))
                    pinged_at = time.monotonic()
                elif isinstance(item, set):
                    self._queue(item)
                    # An empty set tells of something else, such as a hold.
                    next_tick = next_tick if item else 0
                else:
                    return
            if self._to_send:
                self._send_more_of(heapq.heappop(self._to_send)[1])
            elif not self._is_whole:
                self._is_whole, next_tick = True, 0
            if time.monotonic() >= next_tick:
                self._tick()
                next_tick = time.monotonic() + _TICK_SECONDS

    def _queue(self, names: Iterable[str]) -> None:
        for name in names:
            stat = self._folder_of(name).stat_of(name)
            heapq.heappush(self._to_send, (-stat.modified if stat else -time.time(), name))
            self._may_have_grown = True

    def _tick(self) -> None:
        """Looks at what changes while no session's file does."""
        self._look_at_the_trash()
        if self._may_have_grown:
            self._leave_out_what_does_not_fit()
        self._sessions.check_servers()
        summary = Summary(self._is_whole, len(self._left_out), presence.running_ids(self._spool)[:1000])
        if summary != self._summary:
            self._summary = summary
            self._send(summary)
        for file_id in self._up_to_date & {*self._facts, *self._sessions.holds}:
            self._tell_facts(file_id)

    def _look_at_the_trash(self) -> None:
        with suppress(OSError):
            changed_at = os.stat(self._spool.trash.directory).st_mtime
            if changed_at != self._trash_time or time.time() - changed_at < _COARSE_CLOCK_SECONDS:
                before, self._trash, self._trash_time = self._trash, self._spool.trash.stats(), changed_at
                self._queue({name for name, _ in before.items() ^ self._trash.items()})

    def _leave_out_what_does_not_fit(self) -> None:
        stats = self._sessions.stats | self._trash
        left_out, room, places = set(), MOST_BYTES, MOST_FILES
        for name in sorted(stats, key=stats.__getitem__, reverse=True):
            if places and stats[name].size <= min(room, LARGEST_FILE) and is_a_file_name(name):
                room, places = room - stats[name].size, places - 1
            else:
                left_out.add(name)
        for name in left_out & self._copies.keys():
            self._remove(name)
        before, self._left_out = self._left_out, left_out
        self._queue(before - left_out)
        self._may_have_grown = False

    def _send_more_of(self, name: str) -> None:
        """The near end must never see an agent as gone that is not. So it hears of a start before the lines that show
        it, and of an end after them."""
        is_session = "@" not in name
        if is_session and self._is_whole and not self._facts.get(name, Facts()).is_running:
            self._sessions.refresh([name])
            self._tell_facts(name)
        if not self._send_piece(name):
            self._queue([name])
        elif is_session:
            self._sessions.refresh([name])
            self._tell_facts(name)

    def _send_piece(self, name: str) -> bool:
        """False if more is to come."""
        if name in self._left_out or not is_a_file_name(name):
            return True
        copy, stat = self._copies.get(name, _Copy()), self._folder_of(name).stat_of(name)
        if stat is None or stat.size > LARGEST_FILE:
            self._remove(name)
            return True
        try:
            with open(open_regular(self._folder_of(name).path(name)), "rb") as file:
                offset = copy.size if mark_of(file, copy.size) == copy.mark else 0
                file.seek(offset)
                data = file.read(PIECE_BYTES)
                mark = mark_of(file, offset + len(data))
        except OSError:
            self._remove(name)
            return True
        is_last = len(data) < PIECE_BYTES
        self._copies[name] = _Copy(offset + len(data), mark, stat.modified, is_last)
        # A sync sets a file's time back after it has written.
        has_new_time = copy.modified not in (None, stat.modified)
        if data or has_new_time or not copy.is_finished:
            self._send(Piece(name, offset, zlib.compress(data, 1), max(0, min(stat.modified, 2**35)), is_last))
        if is_last:
            self._up_to_date.add(name)
        return is_last

    def _remove(self, name: str) -> None:
        if self._copies.pop(name, None) is None:
            return
        moved_to = self._spool.moved_to(name)
        if moved_to and is_a_file_name(moved_to):
            self._send_more_of(moved_to)
            self._send(Removed(name, moved_to))
        else:
            self._send(Removed(name))
        self._up_to_date.discard(name)
        if self._facts.pop(name, None):
            self._send(Stands(name, None))

    def _tell_facts(self, file_id: str) -> None:
        if file_id in self._left_out or not is_a_file_name(file_id):
            return
        if len(self._facts) >= MOST_FACTS and file_id not in self._facts:
            return
        facts = self._facts_of(file_id)
        if facts == self._facts.get(file_id):
            return
        stat, copy = self._spool.sessions.stat_of(file_id), self._copies.get(file_id, _Copy())
        is_running = facts is not None and facts.is_running
        if stat and stat.size != copy.size and not is_running:
            return  # Its last lines go first.
        self._send(Stands(file_id, facts))
        if facts:
            self._facts[file_id] = facts
        else:
            del self._facts[file_id]

    def _facts_of(self, file_id: str) -> Facts | None:
        sessions = self._sessions
        if file_id not in sessions.stats or not sessions.may_be_active(file_id):
            return None
        around, standing = sessions.surroundings(file_id), sessions.standing(file_id)
        if not (around.is_running or standing.need or standing.is_open or standing.is_at_work):
            return None
        is_answerable = bool(self._machine.answerable([sessions.digest(file_id)]))
        clash = one_line(sessions.clash_of(file_id), 500)
        return Facts(around.is_running, sessions.holds.get(file_id), clash, is_answerable, standing.counts_as)

    def _folder_of(self, name: str) -> SessionFolder:
        return self._spool.trash if "@" in name else self._spool.sessions


def _arrivals(inbox: SimpleQueue[FromNear | set[str] | None], seconds: float) -> list[FromNear | set[str] | None]:
    """All that have come. It waits only for the first."""
    items = []
    with suppress(Empty):
        items.append(inbox.get(timeout=max(0, seconds)))
        while True:
            items.append(inbox.get_nowait())
    return items
