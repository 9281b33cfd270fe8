"""Splits a byte stream into lines without ever holding an oversized one."""

from typing import NamedTuple

_EDGE = 256


class Oversized(NamedTuple):
    """What is remembered of a line that was too long to keep."""

    head: bytes
    tail: bytes
    size: int


class LineSplitter:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._pieces: list[bytes] = []
        self._size = 0

    def feed(self, chunk: bytes) -> list[bytes | Oversized]:
        """The lines that this chunk completes, without their newline."""
        *ended, rest = chunk.split(b"\n")
        lines: list[bytes | Oversized] = []
        for piece in ended:
            if self._size or len(piece) > self._limit:
                self._hold(piece)
                lines.append(self.flush())
            else:
                lines.append(piece)
        if rest:
            self._hold(rest)
        return lines

    def flush(self) -> bytes | Oversized:
        """The line so far, though it has not ended."""
        pieces, size = self._pieces, self._size
        self._pieces, self._size = [], 0
        return Oversized(pieces[0], pieces[1], size) if size > self._limit else b"".join(pieces)

    def _hold(self, piece: bytes) -> None:
        self._pieces.append(piece)
        self._size += len(piece)
        if self._size > self._limit:
            held = b"".join(self._pieces)
            self._pieces = [held[:_EDGE], held[-_EDGE:]]
