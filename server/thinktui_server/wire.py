"""The process's stdin and stdout as a stream of lines."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Protocol

from thinktui.core.files import write_all
from thinktui.core.model.our_tools import SERVER_TOOL
from thinktui.core.storage.lines import LineSplitter, Oversized
from thinktui.hooks import MAX_EVENT_BYTES

MAX_MESSAGE_BYTES = 4 * 1024 * 1024
REPLAY_ID = f"replay-{os.urandom(8).hex()}"
"""The id of a request that the client has had its answer to already. No client can happen on it."""
_HOOK_TOOL = SERVER_TOOL.encode()


class HookCalls(Protocol):
    def take(self, line: bytes) -> bool: ...

    def finish(self) -> None: ...


class Wire:
    """Takes over stdin and stdout. From then on a stray print goes to stderr, and cannot corrupt the protocol."""

    def __init__(self, open_hook_calls: Callable[["Wire"], HookCalls]) -> None:
        self.input, self.output = os.dup(0), os.dup(1)
        if sys.platform != "win32":
            # Some launchers hand over non-blocking pipes, on which waiting would mean spinning.
            os.set_blocking(self.input, True)
            os.set_blocking(self.output, True)
        with open(os.devnull, "r+b") as nothing:
            os.dup2(nothing.fileno(), 0)
            try:
                os.dup2(2, 1)
            except OSError:
                os.dup2(nothing.fileno(), 1)
        self.lines: deque[bytes | Oversized] = deque()
        self.ended = False
        self._splitter = LineSplitter(MAX_MESSAGE_BYTES)
        self._open_hook_calls = open_hook_calls
        self._hook_calls: HookCalls | None = None
        self._write: Callable[[bytes], object] = partial(write_all, self.output)
        self._writing = threading.Lock()

    def read(self) -> None:
        """Read once, and add the lines that this completes to `lines`, but for those of hooks."""
        try:
            chunk = os.read(self.input, 65536)
        except BlockingIOError:
            return
        except OSError:
            chunk = b""
        for line in self._splitter.feed(chunk or b"\n"):
            if isinstance(line, Oversized):
                self.lines.append(line)
            elif not self._went_to_hooks(line):
                self.lines.append(line if len(line) <= MAX_MESSAGE_BYTES else Oversized.of(line))
        if not chunk and self._hook_calls:
            self._hook_calls.finish()
        self.ended = not chunk

    def send(self, data: bytes) -> None:
        """From any thread. If nobody reads any more, the input ends too."""
        with self._writing, suppress(OSError, RuntimeError):
            self._write(data)

    def send_through(self, write: Callable[[bytes], object]) -> None:
        with self._writing:
            self._write = write

    def _went_to_hooks(self, line: bytes) -> bool:
        if _HOOK_TOOL in line:
            self._hook_calls = self._hook_calls or self._open_hook_calls(self)
        elif not (self._hook_calls and b"cancelled" in line):
            return False
        if is_taken := self._hook_calls.take(line):
            # The event after an edit holds the whole file. It is never the first.
            self._splitter.limit = MAX_EVENT_BYTES
        return is_taken
