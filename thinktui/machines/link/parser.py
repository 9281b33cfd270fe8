"""Turns what the other end sends into messages, within fixed limits. Whatever is wrong raises `Misbehaved`."""

import json
import time
import zlib
from typing import Generic, TypeVar

import msgspec

from thinktui.core.model.entries import DECODE_ERRORS
from thinktui.core.model.text import one_line
from thinktui.machines.link.messages import GREETING, LONGEST_LINE, PIECE_BYTES, Misbehaved

MessageT = TypeVar("MessageT")

_GREETING_START = b'{"kind":"%s"' % GREETING.encode()
_MOST_BEFORE_THE_GREETING = 64 << 10
_DEEPEST = 32


class Parser(Generic[MessageT]):
    def __init__(self, decoder: "msgspec.json.Decoder[MessageT]", *, skips_to_greeting: bool = False) -> None:
        """A shell's start-up files may print something before the greeting."""
        self._decode, self._is_skipping = decoder.decode, skips_to_greeting
        self._held = bytearray()

    def feed(self, chunk: bytes) -> list[MessageT]:
        self._held += chunk
        if self._is_skipping and not self._skip():
            return []
        lines: list[bytearray] = []
        if b"\n" in chunk:
            *lines, self._held = self._held.split(b"\n")
        if max(map(len, (*lines, self._held))) > LONGEST_LINE:
            raise Misbehaved(f"it sent a line of over {LONGEST_LINE >> 20} MB")
        return [self._message_in(line) for line in lines]

    def _skip(self) -> bool:
        start = self._held.find(_GREETING_START, 0, _MOST_BEFORE_THE_GREETING)
        if start >= 0:
            del self._held[:start]
            self._is_skipping = False
        elif len(self._held) > _MOST_BEFORE_THE_GREETING:
            raise Misbehaved("it sent much, and no greeting of thinktui")
        return start >= 0

    def _message_in(self, line: bytearray) -> MessageT:
        try:
            return self._decode(line)
        except DECODE_ERRORS as error:
            raise Misbehaved(
                f"it sent what is not understood ({one_line(str(error).partition(' regex')[0], 80)})"
            ) from None


class Allowance:
    """So much at once, and so much more each second."""

    def __init__(self, at_once: float, each_second: float) -> None:
        self._most = self._left = at_once
        self._rate, self._at = each_second, time.monotonic()

    def spend(self, amount: int) -> None:
        now = time.monotonic()
        self._left = min(self._most, self._left + self._rate * (now - self._at)) - amount
        self._at = now
        if self._left < 0:
            raise Misbehaved("it floods the link")


def inflated(deflated: bytes) -> bytes:
    unpacker = zlib.decompressobj()
    try:
        data = unpacker.decompress(deflated, PIECE_BYTES + 1)
    except zlib.error:
        raise Misbehaved("it sent a damaged piece of a file") from None
    if len(data) > PIECE_BYTES or not unpacker.eof:
        raise Misbehaved("it sent a piece of a file that is too large, or cut off")
    return data


def arguments_in(text: str) -> object:
    """A request's. They are drawn by recursion, so their depth has a limit."""
    try:
        arguments = json.loads(text)
    except (ValueError, RecursionError):
        raise Misbehaved("it sent a request that is not JSON") from None
    level = [arguments]
    for _ in range(_DEEPEST):
        below: list[object] = []
        for value in level:
            if isinstance(value, dict):
                below += value.values()
            elif isinstance(value, list):
                below += value
        level = below
    if level:
        raise Misbehaved("it sent a request that is nested too deeply")
    return arguments
