"""The process's stdin and stdout as a stream of lines."""

import os
import sys
from collections import deque

from thinktui.core.storage.lines import LineSplitter, Oversized

MAX_MESSAGE_BYTES = 4 * 1024 * 1024
REPLAY_ID = f"replay-{os.urandom(8).hex()}"
"""The id of a request that the client has had its answer to already. No client can happen on it."""


class Wire:
    """Takes over stdin and stdout. From then on a stray print goes to stderr, and cannot corrupt the protocol."""

    def __init__(self) -> None:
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

    def read(self) -> None:
        """Read once, and add the lines that this completes to `lines`."""
        try:
            chunk = os.read(self.input, 65536)
        except BlockingIOError:
            return
        except OSError:
            chunk = b""
        self.lines.extend(self._splitter.feed(chunk or b"\n"))
        self.ended = not chunk
