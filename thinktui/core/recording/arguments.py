"""The one tolerant step at the edge: reads what a model sent, guided by each field's type."""

from collections.abc import Mapping, Sized
from difflib import get_close_matches
from typing import Any

from thinktui.core.model.errors import InvalidArguments
from thinktui.core.model.fields import (
    DEFAULT_SESSION,
    MAX_DEPTH,
    MAX_ITEMS,
    MAX_NAME_CHARACTERS,
    MAX_NUMBER,
    MAX_STEP_CHARACTERS,
    Field,
    field_named,
)
from thinktui.core.model.text import cut, well_formed
from thinktui.core.recording.repairs import repaired, structure_in
from thinktui.core.recording.values import (
    NoPlainMeaning,
    is_null,
    is_number,
    is_placeholder,
    needs_no_reading,
    number_in,
    refuse,
)

_TRUTH = {"true": True, "false": False}
_LOOSE_TRUTH = _TRUTH | {"yes": True, "no": False, "1": True, "0": False}
_MAX_WARNINGS = 10
# Gemini CLI adds this to every tool's schema, for its own scheduling.
_CLIENTS_OWN_KEYS = ("wait_for_previous",)


class Arguments:
    """A call's arguments in their proper spelling and types. Absent ones are left out of `values`.

    A call with a thought is not refused for another field: what cannot be read goes to `set_aside`, as does the
    original of what was repaired. With `strict`, nothing is repaired or guessed, and an unknown key is an error.
    """

    def __init__(self, sent: Mapping[str, Any], fields: Mapping[str, Field], *, strict: bool = False) -> None:
        self.warnings: list[str] = []
        self.set_aside: dict[str, Any] = {}
        self._strict = strict
        self._has_thought = "thought" in fields
        self._characters = self._original_characters = 0
        self.values = self._members(sent, fields, "")

    @property
    def session_name(self) -> str:
        name: str = self.values.get("session_id", DEFAULT_SESSION)
        return name

    def _members(self, sent: Mapping[str, Any], fields: Mapping[str, Field], prefix: str) -> dict[str, Any]:
        _check_items(sent, prefix.rstrip(".") or "A call")
        values: dict[str, Any] = {}
        for key, raw in (sent if self._strict else self._repaired(sent, fields, prefix)).items():
            name = key if key in fields else field_named(key, fields)
            if name is None:
                if key not in _CLIENTS_OWN_KEYS:
                    self._keep_unknown(prefix + _label(key), raw, fields)
                continue
            field = fields[name]
            value = raw if needs_no_reading(raw, field) else self._read_or_set_aside(raw, field, prefix + key)
            if value is not None and values.setdefault(name, value) != value:
                self._doubt(f"{prefix}{key} was sent twice with different values", "the first was used")
                self.set_aside[prefix + key] = value
        for name, field in fields.items():
            if field.essential and name not in values:
                raise NoPlainMeaning(f"{prefix}{name} is required, and takes text that is not empty.")
        return values

    def _repaired(self, sent: Mapping[str, Any], fields: Mapping[str, Field], prefix: str) -> Mapping[str, Any]:
        repairs: list[str] = []
        members = repaired(sent, fields, repairs.append)
        if repairs:
            for repair in repairs:
                self._warn(prefix + well_formed(cut(repair, 400)))
            # The originals have a limit of their own, so that a repair does not halve the room for a thought.
            read, self._characters = self._characters, self._original_characters
            for key, raw in sent.items():
                if key not in members or members[key] is not raw:
                    path = prefix + _label(key)
                    self.set_aside[f"{path} (as sent)"] = self._free_form(raw, path, 1)
            self._original_characters, self._characters = self._characters, read
        return members

    def _read_or_set_aside(self, raw: Any, field: Field, path: str) -> Any:
        characters = self._characters
        try:
            return self._read(raw, field, path)
        except NoPlainMeaning as error:
            if field.insists or not self._has_thought:
                raise
            self._characters = characters + len(path)
            self.set_aside[path] = self._free_form(raw, path, 1)
            self._warn(f"{path} was set aside: {str(error).removesuffix('.').replace(f'{path} takes', 'it takes', 1)}")
            return None

    def _keep_unknown(self, path: str, raw: Any, fields: Mapping[str, Field]) -> None:
        if self._strict:
            raise InvalidArguments(f"{path} is not a field of this tool. It takes {' and '.join(fields)}.")
        self._count(len(path))
        self.set_aside[path] = self._free_form(raw, path, 1)
        if len(self.warnings) < _MAX_WARNINGS:
            near = get_close_matches(path.rpartition(".")[2], fields, n=1)
            self._warn(
                f"{path} is not a known field and had no effect" + (f"; did you mean {near[0]}?" if near else "")
            )

    def _count(self, characters: int) -> None:
        self._characters += characters
        if self._characters > MAX_STEP_CHARACTERS:
            raise InvalidArguments(
                f"thought and the fields with it take at most {MAX_STEP_CHARACTERS} characters in all; "
                f"got {self._characters} or more. Split it into several steps."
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
        elif is_placeholder(raw):
            return None
        elif is_number(raw) and abs(raw) < 1e30:
            text = str(raw)
        else:
            refuse(path, f"one of {', '.join(field.choices)}" if field.choices else "text", raw)
        if (
            field.choices
            and text.strip().lower() not in field.choices
            and (is_null(text) or text.strip() == "undefined")
        ):
            return None
        if field.choices:
            if text.strip().lower() not in field.choices:
                refuse(path, f"one of {', '.join(field.choices)}", raw)
            return text.strip().lower()
        if field.type == "name":
            return self._name(text.strip(), path)
        self._count(len(text))
        return text

    def _name(self, name: str, path: str) -> str | None:
        is_in_list = "." in path
        if is_in_list and name.startswith(("[", "{")):
            refuse(path, "a name", name)
        if len(name) > MAX_NAME_CHARACTERS:
            raise InvalidArguments(f"{path} takes at most {MAX_NAME_CHARACTERS} characters; got {len(name)}.")
        if is_in_list:
            self._count(len(name))
        return None if name == "null" else name

    def _integer(self, raw: Any, field: Field, path: str) -> int | None:
        number = number_in(raw)
        if number == 0 or is_null(raw):
            return None
        if number is not None and field.cap and number > field.cap:
            self._warn(f"{path} is at most {field.cap}; that was used")
            return field.cap
        if number is None or not field.minimum <= number <= MAX_NUMBER or number != int(number):
            refuse(path, f"a whole number from {field.minimum} to {field.cap or MAX_NUMBER}", raw)
        return int(number)

    def _fraction(self, raw: Any, path: str) -> float | None:
        if is_null(raw):
            return None
        marked = isinstance(raw, str) and raw.rstrip().endswith("%")
        number = number_in(raw.rstrip().removesuffix("%") if marked else raw)
        if number is not None and (0 if marked else 2) <= number <= 100:
            self._warn(f"{path} {number:g} was read as a percentage")
            return number / 100
        if number is None or not 0 <= number <= 1:
            refuse(path, "a number from 0 to 1", raw)
        return number

    def _boolean(self, raw: Any, path: str) -> bool | None:
        if isinstance(raw, bool):
            return raw
        if is_null(raw):
            return None
        if is_number(raw) and (raw == 0 or (raw == 1 and not self._strict)):
            return bool(raw)
        words = _TRUTH if self._strict else _LOOSE_TRUTH
        if not isinstance(raw, str) or raw.strip().lower() not in words:
            refuse(path, "true or false", raw)
        return words[raw.strip().lower()]

    def _array(self, raw: Any, field: Field, path: str) -> list[Any] | None:
        assert field.items
        raw = structure_in(raw)
        if is_placeholder(raw):
            return None
        if isinstance(raw, str | Mapping):
            raw = [raw]
        if not isinstance(raw, list | tuple):
            refuse(path, "an array", raw)
        _check_items(raw, path)
        read = self._read if field.whole else self._read_or_set_aside
        items = (read(item, field.items, f"{path}.{index}") for index, item in enumerate(raw))
        return [item for item in items if item is not None]

    def _object(self, raw: Any, field: Field, path: str) -> Any:
        raw = structure_in(raw)
        if is_placeholder(raw):
            return None
        if isinstance(raw, str) and field.fields and not raw.lstrip().startswith(("{", "[")):
            # A bare word stands for the object's first member, such as a tool's name.
            raw = {next(iter(field.fields)): raw}
        if not isinstance(raw, Mapping):
            refuse(path, "an object", raw)
        return self._members(raw, field.fields, f"{path}.") if field.fields else self._free_form(raw, path, 1)

    def _free_form(self, raw: Any, path: str, depth: int) -> Any:
        """A copy of any JSON value that is safe to store."""
        if isinstance(raw, str):
            self._count(len(raw))
            return well_formed(raw)
        self._count(1)
        if raw is None or isinstance(raw, bool):
            return raw
        if is_number(raw):
            return raw if abs(raw) < 1e308 else None
        if depth > MAX_DEPTH:
            raise InvalidArguments(f"{path} takes at most {MAX_DEPTH} levels of nesting.")
        if isinstance(raw, Mapping):
            return {
                self._free_form(str(key), path, depth): self._free_form(value, path, depth + 1)
                for key, value in raw.items()
            }
        if not isinstance(raw, list | tuple):
            self._warn(f"{path} takes JSON values; a {type(raw).__name__} was kept as text")
            return self._free_form(str(raw), path, depth)
        return [self._free_form(item, path, depth + 1) for item in raw]


def _label(key: object) -> str:
    return cut(well_formed(str(key)), MAX_NAME_CHARACTERS)


def _check_items(items: Sized, path: str) -> None:
    if len(items) > MAX_ITEMS:
        raise InvalidArguments(f"{path} takes at most {MAX_ITEMS} items; got {len(items)}.")
