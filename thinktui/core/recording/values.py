"""What the reader asks of a value that was sent, and the words in which it turns one down."""

import json
import math
from typing import Any, NoReturn

from thinktui.core.model.errors import InvalidArguments
from thinktui.core.model.fields import MAX_NUMBER, Field
from thinktui.core.model.text import cut, well_formed


class NoPlainMeaning(InvalidArguments):
    """A value that may be set aside, as against one that is over a limit."""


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
