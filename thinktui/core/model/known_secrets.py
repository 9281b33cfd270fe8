"""A value that was masked in one place is masked wherever else it turns up, with or without its name."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable

from thinktui.core.model.masking import MASK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    _ValueT = TypeVar("_ValueT")

_REMEMBERED = 200
_LONG_WORD = r"[A-Za-z0-9_+-]{16,}"
_NO_ORDINARY_WORD = r"(?=.*[\d!#%*@^&])(?=.*\D).{8}|[^\s_.-]{16}"
_NO_AGENT_TEXT = ("by", "id", "kind", "state", "session", "created_at", "path", "absolute", "moved_from")


def without(secrets: Iterable[str], value: _ValueT, *, are_sure: bool = False) -> _ValueT:
    """A copy of a JSON value. Unless they `are_sure`, secrets that could be ordinary words are left."""
    if not (distinct := {each for each in secrets if MASK not in each}):
        return value
    if not are_sure:
        distinct = {each for each in distinct if re.match(_NO_ORDINARY_WORD, each)}
    # A call's input is JSON within JSON.
    spellings = distinct | {json.dumps(each, ensure_ascii=False)[1:-1] for each in distinct}
    if not spellings:
        return value
    return _replaced(value, sorted(spellings, key=len, reverse=True))  # type: ignore[return-value]


class KnownSecrets:
    """Those of one conversation, as hashes that outlast the hook. Only long ones are kept, which nobody can guess."""

    def __init__(self, hashes: list[str]) -> None:
        self.hashes = hashes

    def learn(self, secrets: Iterable[str]) -> None:
        from thinktui.core.model.named_secrets import looks_random

        long_words = (word for secret in secrets for word in re.findall(_LONG_WORD, secret)[:4])
        words = filter(looks_random, long_words)
        self.remember(sorted(map(_hash, words)))

    def remember(self, hashes: list[str]) -> None:
        self.hashes[:] = list(dict.fromkeys([*self.hashes, *hashes]))[-_REMEMBERED:]

    def found_in(self, text: str) -> set[str]:
        if not self.hashes:
            return set()
        words = set(re.findall(_LONG_WORD, text))
        # In a diff, a sign may stand before it.
        words |= {word.lstrip("+-") for word in words}
        return {word for word in words if _hash(word) in self.hashes}


def _hash(word: str) -> str:
    from hashlib import sha256

    return sha256(word.encode()).hexdigest()[:12]


def _replaced(value: object, secrets: list[str]) -> object:
    if isinstance(value, dict):
        return {name: item if name in _NO_AGENT_TEXT else _replaced(item, secrets) for name, item in value.items()}
    if isinstance(value, list):
        return [_replaced(item, secrets) for item in value]
    for secret in secrets:
        if isinstance(value, str):
            value = value.replace(secret, MASK)
    return value
