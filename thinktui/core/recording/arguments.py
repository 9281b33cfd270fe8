"""The one tolerant step at the edge: reads what a model sent, guided by each field's type."""

import json
import math
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, NoReturn

from thinktui.core.model.errors import InvalidArguments
from thinktui.core.model.fields import (
    DEFAULT_SESSION,
    MAX_DEPTH,
    MAX_NAME_CHARACTERS,
    MAX_NUMBER,
    MAX_STEP_CHARACTERS,
    Field,
)
from thinktui.core.model.text import cut, well_formed

_TRUTH = {"true": True, "false": False}
_LOOSE_TRUTH = _TRUTH | {"yes": True, "no": False, "1": True, "0": False}
_MAX_WARNINGS = 10


class Arguments:
    """A call's arguments in their proper spelling and types. Absent ones are left out of `values`.

    With `strict`, nothing is guessed: an unknown key or a loosely written boolean is an error.
    """

    def __init__(self, sent: Mapping[str, Any], fields: Mapping[str, Field], *, strict: bool = False) -> None:
        self.warnings: list[str] = []
        self.unknown: dict[str, Any] = {}
        self._strict = strict
        self._characters = 0
        self.values = self._members(sent, fields, "")
        if self._characters > MAX_STEP_CHARACTERS:
            raise InvalidArguments(
                f"thought and the fields with it take at most {MAX_STEP_CHARACTERS} characters in all; "
                f"got {self._characters}. Split it into several steps."
            )

    @property
    def session_name(self) -> str:
        name: str = self.values.get("session_id", DEFAULT_SESSION)
        return name

    def _members(self, sent: Mapping[str, Any], fields: Mapping[str, Field], prefix: str) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for key, raw in sent.items():
            name = key if key in fields else field_named(str(key), fields)
            if name is None:
                self._set_aside(prefix + cut(well_formed(str(key)), MAX_NAME_CHARACTERS), raw, fields)
                continue
            field = fields[name]
            value = raw if _needs_no_reading(raw, field) else self._read(raw, field, prefix + key)
            if value is not None and values.setdefault(name, value) != value:
                self._doubt(f"{prefix}{key} was sent twice with different values", "the first was used")
        for name, field in fields.items():
            if field.essential and name not in values:
                raise InvalidArguments(f"{prefix}{name} is required, and takes text that is not empty.")
        return values

    def _set_aside(self, path: str, raw: Any, fields: Mapping[str, Field]) -> None:
        if self._strict:
            raise InvalidArguments(f"{path} is not a field of this tool. It takes {' and '.join(fields)}.")
        self._characters += len(path)
        self.unknown[path] = self._free_form(raw, path, 1)
        if len(self.warnings) < _MAX_WARNINGS:
            near = get_close_matches(path.rpartition(".")[2], fields, n=1)
            self._warn(
                f"{path} is not a known field and had no effect" + (f"; did you mean {near[0]}?" if near else "")
            )

    def _doubt(self, problem: str, assumption: str) -> None:
        if self._strict:
            raise InvalidArguments(f"{problem}.")
        self._warn(f"{problem}; {assumption}")

    def _warn(self, warning: str) -> None:
        if len(self.warnings) < _MAX_WARNINGS:
            self.warnings.append(warning)

    def _read(self, raw: Any, field: Field, path: str) -> Any:
        """The value in its field's type, or None if it stands for "absent"."""
        if raw is None or (isinstance(raw, str) and not raw.strip()):
            return None
        match field.type:
            case "string" | "name":
                return self._text(raw, field, path)
            case "integer":
                return self._integer(raw, field, path)
            case "boolean":
                return self._boolean(raw, path)
            case "fraction":
                return self._fraction(raw, path)
            case "array":
                return self._array(raw, field, path)
            case "object":
                return self._object(raw, field, path)
            case "ignored":
                return True

    def _text(self, raw: Any, field: Field, path: str) -> Any:
        if isinstance(raw, str):
            text = well_formed(raw)
        elif isinstance(raw, Mapping) and field.or_object:
            return self._object(raw, field.or_object, path)
        elif _is_placeholder(raw):
            return None
        elif _is_number(raw) and abs(raw) < 1e30:
            text = str(raw)
        else:
            _refuse(path, f"one of {', '.join(field.choices)}" if field.choices else "text", raw)
        if field.choices:
            if text.strip().lower() not in field.choices:
                _refuse(path, f"one of {', '.join(field.choices)}", raw)
            return text.strip().lower()
        if field.type == "name":
            text = text.strip()
            if text == "null":
                return None
            if len(text) > MAX_NAME_CHARACTERS:
                raise InvalidArguments(f"{path} takes at most {MAX_NAME_CHARACTERS} characters; got {len(text)}.")
        else:
            self._characters += len(text)
        return text

    def _integer(self, raw: Any, field: Field, path: str) -> int | None:
        number = _number(raw)
        if number == 0 or _is_null(raw):
            return None
        if number is not None and field.cap and number > field.cap:
            self._warn(f"{path} is at most {field.cap}; that was used")
            return field.cap
        if number is None or not field.minimum <= number <= MAX_NUMBER or number != int(number):
            _refuse(path, f"a whole number from {field.minimum} to {field.cap or MAX_NUMBER}", raw)
        return int(number)

    def _fraction(self, raw: Any, path: str) -> float | None:
        if _is_null(raw):
            return None
        marked = isinstance(raw, str) and raw.rstrip().endswith("%")
        number = _number(raw.rstrip().removesuffix("%") if marked else raw)
        if number is not None and (0 if marked else 2) <= number <= 100:
            self._warn(f"{path} {number:g} was read as a percentage")
            return number / 100
        if number is None or not 0 <= number <= 1:
            _refuse(path, "a number from 0 to 1", raw)
        return number

    def _boolean(self, raw: Any, path: str) -> bool | None:
        if isinstance(raw, bool):
            return raw
        if _is_null(raw):
            return None
        if _is_number(raw) and (raw == 0 or (raw == 1 and not self._strict)):
            return bool(raw)
        words = _TRUTH if self._strict else _LOOSE_TRUTH
        if not isinstance(raw, str) or raw.strip().lower() not in words:
            _refuse(path, "true or false", raw)
        return words[raw.strip().lower()]

    def _array(self, raw: Any, field: Field, path: str) -> list[Any] | None:
        assert field.items
        raw = _unwrapped(raw)
        if _is_placeholder(raw):
            return None
        if isinstance(raw, str | Mapping):
            raw = [raw]
        if not isinstance(raw, list | tuple):
            _refuse(path, "an array", raw)
        items = (self._read(item, field.items, f"{path}.{index}") for index, item in enumerate(raw))
        return [item for item in items if item is not None]

    def _object(self, raw: Any, field: Field, path: str) -> Any:
        raw = _unwrapped(raw)
        if _is_placeholder(raw):
            return None
        if isinstance(raw, str) and field.fields and not raw.lstrip().startswith(("{", "[")):
            # A bare word stands for the object's first member, such as a tool's name.
            raw = {next(iter(field.fields)): raw}
        if not isinstance(raw, Mapping):
            _refuse(path, "an object", raw)
        return self._members(raw, field.fields, f"{path}.") if field.fields else self._free_form(raw, path, 1)

    def _free_form(self, raw: Any, path: str, depth: int) -> Any:
        """A copy of any JSON value that is safe to store."""
        if isinstance(raw, str):
            self._characters += len(raw)
            return well_formed(raw)
        self._characters += 1
        if raw is None or isinstance(raw, bool):
            return raw
        if _is_number(raw):
            return raw if abs(raw) < 1e308 else None
        if depth > MAX_DEPTH:
            raise InvalidArguments(f"{path} takes at most {MAX_DEPTH} levels of nesting.")
        if isinstance(raw, Mapping):
            return {
                self._free_form(str(key), path, depth): self._free_form(value, path, depth + 1)
                for key, value in raw.items()
            }
        if not isinstance(raw, list | tuple):
            _refuse(path, "JSON values", raw)
        return [self._free_form(item, path, depth + 1) for item in raw]


def field_named(key: str, fields: Mapping[str, Field]) -> str | None:
    """The field that a key means, in snake_case, camelCase or any other spelling."""
    letters = key.replace("_", "").replace("-", "").strip().lower()
    for name, field in fields.items():
        if letters in field.aliases or letters == name.replace("_", ""):
            return name
    return None


def _needs_no_reading(raw: Any, field: Field) -> bool:
    """Most counters come just as they should."""
    if type(raw) is int:
        return field.type == "integer" and 0 < raw <= (field.cap or MAX_NUMBER)
    return type(raw) is bool and field.type == "boolean"


def _is_number(raw: Any) -> bool:
    return isinstance(raw, int | float) and not isinstance(raw, bool)


def _is_null(raw: Any) -> bool:
    return isinstance(raw, str) and raw.strip().lower() in ("null", "none")


def _is_placeholder(raw: Any) -> bool:
    return _is_null(raw) or (_is_number(raw) and raw == 0)


def _number(raw: Any) -> float | None:
    if isinstance(raw, str):
        try:
            raw = float(raw)
        except ValueError:
            return None
    return raw if _is_number(raw) and (isinstance(raw, int) or math.isfinite(raw)) else None


def _unwrapped(raw: Any) -> Any:
    """An array or object that was sent as a JSON string; anything else as it is."""
    if isinstance(raw, str) and raw.lstrip().startswith(("[", "{")):
        try:
            return json.loads(raw, strict=False)
        except (ValueError, RecursionError):
            pass
    return raw


def _refuse(path: str, takes: str, raw: Any) -> NoReturn:
    if isinstance(raw, str | bool) or (_is_number(raw) and not abs(raw) > 1e30):
        got = well_formed(json.dumps(cut(raw, 60) if isinstance(raw, str) else raw, ensure_ascii=False))
    else:
        got = {dict: "an object", list: "an array", int: "a huge number"}.get(type(raw), f"a {type(raw).__name__}")
    raise InvalidArguments(f"{path} takes {takes}; got {got}.")
