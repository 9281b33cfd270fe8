"""The near end of one pipe to a machine. Threads do all that could block, so every wait here has a limit."""

import os
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Empty, Full, Queue, SimpleQueue
from threading import Event, Thread
from typing import IO, Self

import msgspec

from thinktui.core.files import write_all
from thinktui.core.model.text import one_line
from thinktui.machines.link.messages import (
    MOST_BYTES,
    MOST_FILES,
    FromFar,
    FromNear,
    Greeting,
    LinkError,
    Misbehaved,
    kind_of,
)
from thinktui.machines.link.parser import Allowance, Parser
from thinktui.machines.link.route import Route

_CHUNK_BYTES = 65_536
_CHUNKS_HELD = 16
_NOT_FOUND = 127
_LAST_WORDS_SECONDS = 1


class NoThinktui(LinkError):
    """It is missing there, or too old."""


class CannotDo(LinkError):
    """Its release does not know the message, so that was not sent."""


class Pipe:
    def __init__(self, route: Route, *, show: Callable[[str], object] | None = None) -> None:
        """With `show`, the user is at the terminal: ssh may ask them, and they see what it has to say."""
        words, pipe = route.words(may_ask=show is not None), subprocess.PIPE
        environment = dict(os.environ)
        if show is None:
            environment["SSH_ASKPASS_REQUIRE"] = "never"
        try:
            # In a session of its own it has no terminal to prompt on.
            self._process = subprocess.Popen(
                words,
                0,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                cwd=Path.home(),
                env=environment,
                start_new_session=show is None,
            )
        except OSError as error:
            raise LinkError(f"{one_line(words[0])} cannot be run: {error.strerror}") from None
        self._parser: Parser[FromFar] = Parser(msgspec.json.Decoder(FromFar), skips_to_greeting=True)
        self._incoming: Queue[bytes | Misbehaved] = Queue(_CHUNKS_HELD)
        self._outgoing: SimpleQueue[bytes] = SimpleQueue()
        self._bytes, self._messages = Allowance(2 * MOST_BYTES, 4 << 20), Allowance(5 * MOST_FILES, 2000)
        self._early: list[FromFar] = []
        self._complaints, self._complained_at = b"", 0.0
        self._is_closed, self._has_ended = Event(), Event()
        self.heard_at = self._greeted_at = time.monotonic()
        self.greeting = Greeting("", 0, [])
        self._complainer = Thread(target=self._read_complaints, args=(self._process.stderr, show), daemon=True)
        self._complainer.start()
        Thread(target=self._read, args=(self._process.stdout,), daemon=True).start()
        Thread(target=self._write, args=(self._process.stdin,), daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def has_ended(self) -> bool:
        return self._has_ended.is_set()

    @property
    def far_now(self) -> float:
        """Never ahead of the far end's clock."""
        return self.greeting.now + time.monotonic() - self._greeted_at

    def has_greeted(self, seconds: float) -> bool:
        """It waits that long for the greeting."""
        greeting = self.next_message(seconds)
        if greeting is None:
            return False
        if not isinstance(greeting, Greeting):
            raise Misbehaved("it sent no greeting")
        self.greeting, self._greeted_at = greeting, time.monotonic()
        return True

    def send(self, message: FromNear) -> None:
        if (kind := kind_of(type(message))) not in self.greeting.can:
            raise CannotDo(f"its thinktui {one_line(self.greeting.version)} has no `{kind}`, so upgrade it")
        self._outgoing.put(msgspec.json.encode(message) + b"\n")

    def next_message(self, seconds: float) -> FromFar | None:
        deadline = time.monotonic() + seconds
        while not (messages := self.receive(deadline - time.monotonic())):
            if time.monotonic() >= deadline:
                return None
        self._early = messages[1:]
        return messages[0]

    def receive(self, seconds: float) -> list[FromFar]:
        """Those that have come. It may return none before the time is up."""
        if self._early:
            messages, self._early = self._early, []
            return messages
        try:
            chunk = self._incoming.get(timeout=max(0, seconds))
        except Empty:
            return []
        if isinstance(chunk, Misbehaved):
            raise chunk
        if not chunk:
            raise self._why_it_ended()
        self.heard_at = time.monotonic()
        self._bytes.spend(len(chunk))
        messages = self._parser.feed(chunk)
        self._messages.spend(len(messages))
        return messages

    def close(self) -> None:
        """Only its own process is ended: a shared ssh connection, and its jump host's, must live on."""
        self._is_closed.set()
        self._outgoing.put(b"")
        self._process.kill()
        self._process.wait()

    def _why_it_ended(self) -> LinkError:
        self._complainer.join(0.5)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0.5)
        said = self._complaints.decode(errors="replace").strip()
        if self._complained_at < self.heard_at - _LAST_WORDS_SECONDS:
            said = ""  # The link went on after that, so it is not the cause.
        if not self.greeting.can and "No such command" in said:
            return NoThinktui("its thinktui is too old")
        if not self.greeting.can and self._process.returncode == _NOT_FOUND:
            return NoThinktui("it has no thinktui")
        return LinkError(one_line(said.rpartition("\n")[2], 200).rstrip(".") or "the connection has closed")

    def _read(self, stream: IO[bytes]) -> None:
        with stream, suppress(OSError):
            while not self._is_closed.is_set() and (chunk := stream.read(_CHUNK_BYTES)):
                self._hand_over(chunk)
        self._has_ended.set()
        self._hand_over(b"")

    def _read_complaints(self, stream: IO[bytes], show: Callable[[str], object] | None) -> None:
        allowance = Allowance(1 << 20, 1000)
        try:
            with stream, suppress(OSError):
                while chunk := stream.read(_CHUNK_BYTES):
                    allowance.spend(len(chunk))
                    self._complaints = (self._complaints + chunk)[-2000:]
                    self._complained_at = time.monotonic()
                    if show:
                        show(chunk.decode(errors="replace"))
        except Misbehaved as flood:
            self._hand_over(flood)

    def _hand_over(self, item: bytes | Misbehaved) -> None:
        while not self._is_closed.is_set():
            with suppress(Full):
                self._incoming.put(item, timeout=0.2)
                return

    def _write(self, stream: IO[bytes]) -> None:
        with suppress(OSError), stream:
            while line := self._outgoing.get():
                write_all(stream.fileno(), line)
