"""Mends the seqs of a file in which they do not rise, so that a wrong one costs its own line at most."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import msgspec

from thinktui.core.model.entries import DECODE_ERRORS

_decode_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def with_fields(line: bytes, **changes: Any) -> bytes:
    """A record's line with some fields changed. The others stay as they were written, known or not."""
    try:
        return msgspec.json.encode(_decode_fields(line.removeprefix(b"\xef\xbb\xbf").strip()) | changes)
    except DECODE_ERRORS:
        return line


def corrections(seqs: Sequence[int]) -> dict[int, int | None]:
    """By index, each seq that is out of order: the one that its neighbours leave room for, or None if that is unclear.

    The longest run of rising seqs is taken to be right.
    """
    right = _longest_rise(seqs)
    mended: dict[int, int | None] = {}
    for before, after in pairwise([-1, *right, len(seqs)]):
        if after - before > 1:
            previous = seqs[before] if before >= 0 else 0
            fits = after < len(seqs) and seqs[after] - previous == after - before
            mended |= {index: previous + index - before if fits else None for index in range(before + 1, after)}
    return mended


def _longest_rise(seqs: Sequence[int]) -> list[int]:
    """As indexes. Of equal seqs, the first counts."""
    ends: list[int] = []  # For each length, the index of the lowest seq that ends a rise so long.
    comes_after: dict[int, int] = {}
    for index, seq in enumerate(seqs):
        length = bisect_left(ends, seq, key=seqs.__getitem__)
        if length == len(ends) or seqs[ends[length]] != seq:
            ends[length : length + 1] = [index]
            comes_after[index] = ends[length - 1] if length else -1
    rise = ends[-1:]
    while rise and comes_after[rise[-1]] >= 0:
        rise.append(comes_after[rise[-1]])
    return rise[::-1]
