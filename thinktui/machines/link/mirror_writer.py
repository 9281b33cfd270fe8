"""Stores what the far end sends. Its names have been checked, and never lead outside the mirror."""

import os
import shutil
import time
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from thinktui.core.files import AnyPath, despite_readers, open_at_once, open_regular, write_all
from thinktui.core.model.handles import handle_of, own_id
from thinktui.core.model.text import cut, one_line
from thinktui.core.storage.holds import Hold
from thinktui.machines.link.messages import (
    LARGEST_FILE,
    MOST_BYTES,
    MOST_FACTS,
    MOST_FILES,
    FromFar,
    Greeting,
    Misbehaved,
    Piece,
    Pong,
    Removed,
    Stands,
    Summary,
    is_a_file_name,
    mark_of,
)
from thinktui.machines.link.parser import Allowance, inflated
from thinktui.machines.mirror import CONNECTING, Facts, Mirror

# Between the far end's counts, it may pass the limits for a moment.
_SLACK_BYTES, _SLACK_FILES = 2 * LARGEST_FILE, 1000
_MOVES_KEPT = 100
_LONGEST_HOLD_SECONDS = 86400
_QUICK_PING_SECONDS = 1
_SKEW_WORTH_SAVING = 0.25


class MirrorWriter:
    """Only the holder of the mirror's lock may make one."""

    def __init__(self, mirror: Mirror) -> None:
        self._mirror, self._incoming = mirror, mirror.root / "incoming"
        last = mirror.saved_state()
        self.state = replace(last, trouble=last.trouble or CONNECTING, is_whole=False, facts={}, moved={})
        self._is_saved = False
        self._sizes: dict[str, int] = {}
        self._incoming_sizes: dict[str, int] = {}
        self._total = 0
        self._writes = Allowance(2 * MOST_BYTES, 4 << 20)

    def take_stock(self) -> dict[str, tuple[int, str]]:
        """The size and the mark of each copy."""
        shutil.rmtree(self._incoming, ignore_errors=True)
        have = {}
        self._incoming.mkdir(0o700, exist_ok=True)
        for folder in (self._mirror.sessions, self._mirror.trash):
            folder.directory.mkdir(0o700, exist_ok=True)
            for name in filter(is_a_file_name, map(own_id, folder.ids())):
                with open(open_regular(folder.path(name)), "rb") as file:
                    size = os.fstat(file.fileno()).st_size
                    have[name] = size, mark_of(file, size)
        self._sizes = {name: size for name, (size, _) in have.items()}
        self._total = sum(self._sizes.values())
        return have

    def begin(self, greeting: Greeting) -> None:
        first_seen = self.state.first_seen or greeting.now
        self._change(version=one_line(greeting.version), first_seen=first_seen)
        self._note_skew(time.time() - greeting.now)
        self.save()

    def take(self, message: FromFar) -> None:
        match message:
            case Pong():
                self._take_pong(message)
            case Piece():
                self._take_piece(message)
            case Removed():
                self._remove(message)
            case Stands():
                self._take_facts(handle_of(self._mirror.name, message.id), message.facts)
            case Summary():
                self._change(is_whole=message.is_whole, left_out=message.left_out, servers=message.servers)
            case _:
                raise Misbehaved("it sent what was not asked for")

    def save(self) -> None:
        if self._is_saved:
            return
        content, scratch = msgspec.json.encode(self.state), self._mirror.state_file.with_suffix(".new")
        _write(scratch, os.O_CREAT | os.O_TRUNC, content)
        despite_readers(os.replace, scratch, self._mirror.state_file)
        self._is_saved = True
        if not self.state.trouble:
            self._writes.spend(len(content))

    def end(self, trouble: str, *, retry_in: float = 0) -> None:
        """With `retry_in`, it has failed."""
        self._change(trouble=trouble, is_whole=False, facts={}, servers=[])
        if retry_in:
            self._change(failures=self.state.failures + 1, failed_at=time.time(), retry_at=time.time() + retry_in)
        self.save()

    def _change(self, **changes: object) -> None:
        self.state, self._is_saved = replace(self.state, **changes), False

    def _note_skew(self, skew: float) -> None:
        """A small difference is the time that the message took, and would only shuffle two machines' sessions."""
        if abs(skew - self.state.skew) > _SKEW_WORTH_SAVING:
            self._change(skew=skew)

    def _take_pong(self, pong: Pong) -> None:
        now = time.time()
        sent_at = min(pong.sent_at, now)
        _write(self._mirror.heard, os.O_CREAT, b"")
        os.utime(self._mirror.heard, (sent_at, sent_at))
        if now - sent_at < _QUICK_PING_SECONDS:
            self._note_skew((sent_at + now) / 2 - pong.now)
        if self.state.trouble:
            self._change(trouble="", failed_at=0, retry_at=0)

    def _take_piece(self, piece: Piece) -> None:
        data, name = inflated(piece.deflated), piece.name
        if self.state.is_whole:
            self.save()  # Or a new session would show as gone, until it is known that its agent is running.
        flags = os.O_APPEND
        if piece.offset == 0:
            self._total -= self._incoming_sizes.get(name, 0)
            self._incoming_sizes[name], flags = 0, os.O_CREAT | os.O_TRUNC
        is_new_copy = name in self._incoming_sizes
        sizes = self._incoming_sizes if is_new_copy else self._sizes
        if sizes.get(name) != piece.offset:
            raise Misbehaved("it sent a piece of a file out of order")
        sizes[name] += len(data)
        self._total += len(data)
        self._check_room(sizes[name])
        self._writes.spend(len(data))
        path = str(self._incoming / name) if is_new_copy else self._path(name)
        _write(path, flags, data)
        modified = max(1, min(piece.modified + self.state.skew, time.time()))
        os.utime(path, (modified, modified))
        if is_new_copy and piece.is_last:
            despite_readers(os.replace, path, self._path(name))
            self._total -= self._sizes.get(name, 0)
            self._sizes[name] = self._incoming_sizes.pop(name)

    def _check_room(self, size: int) -> None:
        if size > LARGEST_FILE:
            raise Misbehaved(f"it sent a session of over {LARGEST_FILE >> 20} MB")
        if self._total > MOST_BYTES + _SLACK_BYTES:
            raise Misbehaved(f"it sent over {MOST_BYTES >> 30} GB of sessions")
        if len(self._sizes) + len(self._incoming_sizes) > MOST_FILES + _SLACK_FILES:
            raise Misbehaved(f"it sent over {MOST_FILES:,} sessions")

    def _remove(self, removed: Removed) -> None:
        name, handle = removed.name, handle_of(self._mirror.name, removed.name)
        if removed.moved_to:
            kept = list(self.state.moved.items())[-_MOVES_KEPT:]
            self._change(moved={**dict(kept), handle: handle_of(self._mirror.name, removed.moved_to)})
            self.save()
        self._total -= self._sizes.pop(name, 0) + self._incoming_sizes.pop(name, 0)
        for path in (self._path(name), self._incoming / name):
            with suppress(FileNotFoundError):
                despite_readers(os.unlink, path)

    def _take_facts(self, handle: str, facts: Facts | None) -> None:
        self._is_saved = False
        if facts is None:
            self.state.facts.pop(handle, None)
            return
        if len(self.state.facts) >= MOST_FACTS and handle not in self.state.facts:
            raise Misbehaved(f"it tells of over {MOST_FACTS:,} open sessions")
        if hold := facts.hold:
            until = hold.until and max(1, min(hold.until + self.state.skew, time.time() + _LONGEST_HOLD_SECONDS))
            facts = replace(facts, hold=Hold(until, call=hold.call and cut(hold.call, 500)))
        self.state.facts[handle] = facts

    def _path(self, name: str) -> str:
        return (self._mirror.trash if "@" in name else self._mirror.sessions).path(name)


def _write(path: AnyPath, flags: int, content: bytes) -> None:
    """Unlike `open_regular`, it never makes a folder, so a mirror that has been removed stays so."""
    descriptor = open_at_once(path, os.O_WRONLY | flags)
    try:
        write_all(descriptor, content)
    finally:
        os.close(descriptor)
