"""What the reader asks of a value that was sent, and the words in which it turns one down."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any, NoReturn

from thinktui.core.model.errors import InvalidArguments
from thinktui.core.model.fields import MAX_NUMBER, MAX_STEP_CHARACTERS, Field
from thinktui.core.model.text import cut, well_formed

_PLAIN_NAME = re.compile(r"(?!null$|undefined$)[a-z][a-z0-9_-]{0,99}")


class NoPlainMeaning(InvalidArguments):
    """A value that may be set aside, as against one that is over a limit."""


def is_plain_call(sent: Mapping[str, Any], fields: Mapping[str, Field]) -> bool:
    """Most calls are a thought, its counters and perhaps a session, which reading would leave as they are."""
    thought = sent.get("thought")
    if type(thought) is not str or not 0 < len(thought) <= MAX_STEP_CHARACTERS or thought.isspace() or "</" in thought:
        return False
    for key, raw in sent.items():
        if key not in fields:
            return False
        if key == "session_id":
            if type(raw) is not str or not _PLAIN_NAME.fullmatch(raw):
                return False
        elif key != "thought" and not needs_no_reading(raw, fields[key]):
            return False
    return well_formed(thought) is thought


def needs_no_reading(raw: Any, field: Field) -> bool:
    """Most counters come just as they should."""
    if type(raw) is int:
        return field.type == "integer" and 0 < raw <= (field.cap or MAX_NUMBER)
    return type(raw) is bool and field.type == "boolean"


def is_number(raw: Any) -> bool:
    return isinstance(raw, int | float) and not isinstance(raw, bool)


def is_null(raw: Any) -> bool:
    return isinstance(raw, str) and raw.strip().lower() in ("null", "none")


def is_placeholder(raw: Any) -> bool:
    return is_null(raw) or (is_number(raw) and raw == 0)


def number_in(raw: Any) -> float | None:
    if isinstance(raw, str):
        try:
            raw = float(raw)
        except ValueError:
            return None
    if not is_number(raw):
        return None
    return raw if isinstance(raw, int) or math.isfinite(raw) else None


def refuse(path: str, takes: str, raw: Any) -> NoReturn:
    if isinstance(raw, str | bool) or (is_number(raw) and not abs(raw) > 1e30):
        got = well_formed(json.dumps(cut(raw, 60) if isinstance(raw, str) else raw, ensure_ascii=False))
    else:
        got = {dict: "an object", list: "an array", int: "a huge number"}.get(type(raw), f"a {type(raw).__name__}")
    raise NoPlainMeaning(f"{path} takes {takes}; got {got}.")
