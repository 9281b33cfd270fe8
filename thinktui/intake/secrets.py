"""Masks in every field of an event's line what masking has found in any one of them, or in an earlier event."""

from __future__ import annotations

import re
from collections.abc import Iterator

from thinktui.clients.events import Asked, Began, Call, Edit, Ended, Event, Prompted, Spoke
from thinktui.clients.payloads import terminal_text, text
from thinktui.core.model.known_secrets import KnownSecrets, without
from thinktui.core.model.masking import MASK, mask, mask_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thinktui.intake.line_types import Line

_READ_CHARACTERS = 20_000
"""Of each end of a text. No more than that is stored."""


def source_of(call: Call) -> str:
    """What says which file a call's output is from."""
    return call.text[:2000] or " ".join(
        filter(None, (text(call.arguments, key) for key in ("file_path", "filePath", "path", "glob", "include")))
    )


def masked_throughout(line: Line, event: Event, known: KnownSecrets) -> Line:
    spelt = "\n".join(_strings(line, []))
    found = known.found_in(spelt)
    # Few lines have a mask, so few events are gone through twice.
    if MASK in spelt:
        _collect(event, found)
        known.learn(found)
    return without(found, line)


def values_in(edit: Edit, file_text: str | None) -> set[str]:
    """An edit may replace a value and name nothing, so that only its file tells that this is a secret."""
    texts = {piece.strip() for pair in edit.replacements for piece in pair}
    values = {piece.strip("\"'`,;") for piece in texts if "\n" not in piece} - {""}
    found: set[str] = set()
    for old, new in edit.replacements:
        places = [*_around(old, file_text or ""), *_around(new, file_text or "")]
        for before, after in places:
            for piece in (old, new):
                mask(before + piece + after, edit.path, found=found)
        if not places:
            from thinktui.core.model.named_secrets import looks_random

            tokens = (value for value in values if re.fullmatch(r"[\w+/=-]{16,}", value))
            found.update(filter(looks_random, tokens))
    secrets = "\n".join(found)
    long_enough = (value for value in values if len(value) > 3)
    return {value for value in long_enough if value in secrets}


def _around(piece: str, file_text: str) -> Iterator[tuple[str, str]]:
    """What stands before and after it in the file, at its first place."""
    if piece and (start := file_text.find(piece)) >= 0:
        end = start + len(piece)
        yield file_text[max(0, start - 200) : start], file_text[end : end + 200].partition("\n")[0]


def _collect(event: Event, found: set[str]) -> None:
    if isinstance(event, Prompted | Spoke):
        mask(_ends(event.text), found=found)
    if not (isinstance(event, Began | Asked | Ended) and (call := event.call)):
        return
    mask(_ends(call.text), is_command=call.category == "shell", found=found)
    for edit in call.edits:
        for words in (edit.diff, edit.after or "", *(piece for pair in edit.replacements for piece in pair)):
            mask(_ends(words), edit.path, found=found)
    if not (call.text or call.edits):
        mask_json(call.arguments, found=found)
    if isinstance(event, Ended):
        mask(terminal_text(_ends(event.output)), source_of(call), found=found)


def _ends(words: str) -> str:
    if len(words) <= 2 * _READ_CHARACTERS:
        return words
    return f"{words[:_READ_CHARACTERS]}\n{words[-_READ_CHARACTERS:]}"


def _strings(value: object, found: list[str]) -> list[str]:
    if isinstance(value, dict):
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        if isinstance(item, str):
            found.append(item)
        elif isinstance(item, dict | list):
            _strings(item, found)
    return found
