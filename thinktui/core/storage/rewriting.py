"""Replaces a session's file while agents go on writing to it.

The new file is made without the lock. Only the lines that were added meanwhile are copied under it.
"""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from thinktui.core.model.entries import MAX_LINE_BYTES
from thinktui.core.model.glance import TextlessSession
from thinktui.core.storage.drafts import Draft
from thinktui.core.storage.files import is_still_at, open_regular, write_all
from thinktui.core.storage.lines import whole_lines
from thinktui.core.storage.reader import Reader
from thinktui.core.storage.spool import LOCK_SECONDS, Spool


class Original:
    """A session file that is kept open while its replacement is made."""

    def __init__(self, path: str) -> None:
        """Call it under the lock, where no write can be half done or about to be taken back."""
        self.path = path
        self.file = open(open_regular(path, os.O_RDWR | os.O_APPEND), "rb", buffering=0)  # noqa: SIM115
        self.reader = Reader(path, TextlessSession)
        try:
            self._size = self._end_last_line()
        except OSError:
            self.file.close()
            raise

    def read(self) -> TextlessSession:
        """The session as it stood when the file was opened."""
        self.reader.catch_up(self.file.fileno(), self._size)
        return self.reader.session

    def lines(self) -> Iterator[bytes]:
        """Every line that `read` saw."""
        return (line for line, _ in self.reader.lines_read(self.file.fileno()))

    def is_in_place(self) -> bool:
        descriptor = self.file.fileno()
        return is_still_at(os.fstat(descriptor), self.path) and self.reader.is_same_file(descriptor)

    def replace(self, draft: Draft, carry_over: Callable[[bytes], bytes] = bytes) -> None:
        """Add the lines that `read` did not see to the draft, and put it in place. Call it under the lock."""
        added = whole_lines(self.file.fileno(), self.reader.offset, self._end_last_line(), MAX_LINE_BYTES)
        draft.write(carry_over(line) for _, line in added if isinstance(line, bytes))
        # Elsewhere it stays open, so that the slow freeing of its blocks comes after the lock is let go.
        if sys.platform == "win32":
            self.file.close()
        draft.move_to(self.path)

    def _end_last_line(self) -> int:
        """A writer that died mid-line may have left it whole but for the newline. Returns the file's size."""
        self.file.seek(max(0, self.file.seek(0, os.SEEK_END) - 1))
        if self.file.read(1) not in (b"", b"\n"):
            write_all(self.file.fileno(), b"\n")
        return self.file.seek(0, os.SEEK_END)


@contextmanager
def opened(spool: Spool, path: str, seconds: float = LOCK_SECONDS) -> Iterator[Original]:
    with spool.locked(seconds):
        original = Original(path)
    with original.file:
        yield original
