"""Tells whether a line is stored already, because a hook and a transcript both told of the same thing.

A call is known by its id. Words are known by how they end and by their time: the same time if both lines are from a
transcript, and nearly the same if one is a hook's. Each stored line stands for one other at most.
"""

from thinktui.adapters.events import Json
from thinktui.adapters.payloads import text
from thinktui.core.model.masking import MASK
from thinktui.core.storage.claims import checksum

NEAR_SECONDS = 300
_SAME_SECONDS = 0.0005
_ENDING_CHARACTERS = 60

Note = tuple[str, float, bool]
"""A stored line's key, its time (0 if it has none), and whether that time is the transcript's."""


def key_of(line: Json) -> str:
    """It holds no agent text."""
    kind, agent, state = text(line, "kind"), text(line, "by", "agent"), text(line, "state")
    if kind == "action" and (call_id := text(line, "by", "call_id")):
        return f"call {call_id} {'began' if state in ('running', 'asking') else state}"
    if kind == "thought":
        return f"call {text(line, 'by', 'call_id')} thought"
    if kind == "action":
        return _key_without_id(line)
    if kind == "title":
        return f"title {text(line, 'given_by')} {checksum(text(line, 'title'))}"
    # The end, because a client may put a tag before a prompt in one place and not in the other.
    words = text(line, "thought")[-8 * _ENDING_CHARACTERS :].split()
    ending = ""
    while words and len(ending) < _ENDING_CHARACTERS:
        if not _may_be_masked(word := words.pop()):
            ending = word + ending
    ending = ending[-_ENDING_CHARACTERS:]
    return f"{kind} {checksum(agent + state + ending)}"


def _may_be_masked(word: str) -> bool:
    """One reading may know a secret that another did not know yet."""
    if len(word) < len(MASK) or not word.isascii():
        return False
    return MASK in word or (len(word) >= 16 and not word.isalpha())


def _key_without_id(line: Json) -> str:
    return f"tool {checksum(text(line, 'by', 'agent') + text(line, 'tool_name'))}"


class Ledger:
    def __init__(self, notes: list[Note]) -> None:
        self._notes: dict[str, list[tuple[float, bool]]] = {}
        for key, at, is_copied in notes:
            self._notes.setdefault(key, []).append((at, is_copied))

    def notes(self, most: int) -> list[Note]:
        return [(key, *note) for key, notes in self._notes.items() for note in notes][-most:]

    def note(self, line: Json, at: float, is_copied: bool) -> None:
        keys = [key_of(line)]
        if keys[0].startswith("call") and not keys[0].endswith(("began", "thought")):
            # An end tells of the start too. And a transcript may know the call without its id.
            keys.append(key_of(line | {"state": "running"}))
            if not is_copied:
                keys.append(_key_without_id(line))
        if keys[0].startswith("title"):
            self._notes = {key: notes for key, notes in self._notes.items() if key.split()[:2] != keys[0].split()[:2]}
        for key in keys:
            self._notes[key] = [*self._notes.pop(key, []), (at, is_copied)]

    def has(self, line: Json, at: float, is_copied: bool) -> bool:
        key = key_of(line)
        notes = self._notes.get(key, [])
        if key.startswith(("call", "title")):
            # Between two hooks' events, an id may be made from the input, and come again.
            return any(is_copied or was_copied for _, was_copied in notes)
        if is_copied and any(was_copied and (abs(at - then) < _SAME_SECONDS or not at) for then, was_copied in notes):
            return True
        # A turn's marks are always stored from both: to miss one would cost more than to have two.
        if key.startswith("turn"):
            return False
        near = []
        for then, was_copied in notes:
            is_undated = not (at and then)
            if was_copied != is_copied and (is_undated or abs(at - then) < NEAR_SECONDS):
                near.append((then, was_copied))
        if near:
            notes.remove(min(near, key=lambda note: abs(at - note[0])))
        return bool(near)

    def begin_turn(self) -> None:
        """What the transcript said in the last turn is no match for what a hook says in this one."""
        for key in [key for key in self._notes if key.startswith(("said", "summary"))]:
            self._notes[key] = [note for note in self._notes[key] if not note[1]]
