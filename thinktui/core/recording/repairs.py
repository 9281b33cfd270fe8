"""Undoes what clients' parsers and hasty models do to a call, ahead of the reader.

Only what has one plain meaning is repaired. The rest goes on to the reader as it came.
"""

import ast
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from thinktui.core.model.fields import MAIN_LINE, MAX_STEP_CHARACTERS, Field, field_named

Members = Mapping[str, Any]
Fields = Mapping[str, Field]
Warn = Callable[[str], None]

_NO_NAME = ("None", "undefined")
# Repairs are slow beside reading, so they leave alone what is far larger than any real call.
_MAX_MEMBERS = 40
_MAX_WRAPPERS = 3
_MAX_LITERAL_CHARACTERS = 10_000
# The tags in which models write a call, before their client turns it into JSON.
_MARKUP = {"parameter", "invoke", "function", "function_calls", "tool_call", "arg_key", "arg_value"}
_TAG = re.compile(
    r"</(?:\w+:)?(?P<closes>\w+)>"
    r"""|<(?:\w+:)?parameter(?: name)?=["']?(?P<named>\w+)["']?>"""
    r"|<arg_key>(?P<keyed>\w+)</arg_key>\s*<arg_value>"
    r"|<(?P<bare>\w+)>"
)
_WHOLE_VALUE = re.compile(r"[\w./-]*\w|[\[{].*[\]}]", re.DOTALL)
_MID_SENTENCE = re.compile(r"(?:\w +|[:,(]\s*)\Z")


def repaired(sent: Members, fields: Fields, warn: Warn) -> Members:
    """One object's members as they were meant. Each repair is told to `warn`."""
    if _is_clean(sent, fields) or len(sent) > _MAX_MEMBERS:
        return sent
    for _ in range(_MAX_WRAPPERS):
        outer, sent = sent, _unwrapped(sent, fields, warn)
        if sent is outer:
            break
    sent = _with_swallowed_fields(_with_clean_keys(sent, fields, warn), fields, warn)
    sent = {key: _value(key, value, fields, warn) for key, value in sent.items()}
    return _without_filler(sent, fields, warn)


def structure_in(text: Any) -> Any:
    """An array or object that was sent as a JSON string; anything else as it is."""
    if isinstance(text, str) and text.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(text, strict=False)
    return text


def _is_clean(sent: Members, fields: Fields) -> bool:
    """True of most calls, which then cost one look at each member."""
    for key, value in sent.items():
        name = key if key in fields else field_named(key, fields)
        if name is None or name == "revises_thought":
            return False
        if isinstance(value, str):
            if "</" in value or value in _NO_NAME or fields[name].type in ("array", "object"):
                return False
        elif (isinstance(value, dict) and fields[name].type != "object") or (
            isinstance(value, list) and any(map(_is_wrapped, value))
        ):
            return False
    return True


def _unwrapped(sent: Members, fields: Fields, warn: Warn) -> Members:
    """Takes the members out of one more object, such as `arguments` or `input`."""
    names = {field_named(key, fields): value for key, value in sent.items()}
    if isinstance(names.get("thought"), str) or ("thought" not in fields and names.keys() - {None}):
        return sent
    wanted = {"thought"} if "thought" in fields else set(fields)
    wrappers = {}
    for key, value in sent.items():
        if field_named(key, fields) not in (None, "thought"):
            continue
        inner = _literal_in(structure_in(value))
        if not isinstance(inner, dict):
            continue
        if len(sent) == 1 or any(field_named(name, fields) in wanted for name in inner):
            wrappers[key] = inner
    if len(wrappers) != 1:
        return sent
    [(wrapper, inner)] = wrappers.items()
    if len(inner) > _MAX_MEMBERS or (len(inner) != 1 and not any(field_named(name, fields) for name in inner)):
        return sent
    warn(f"{wrapper} held the fields, which were taken out of it")
    return {key: value for key, value in sent.items() if key != wrapper} | inner


def _with_clean_keys(sent: Members, fields: Fields, warn: Warn) -> Members:
    members = {}
    for key, value in sent.items():
        if isinstance(key, str) and re.search('[<>"]', key):
            words = set(re.findall(r"\w+", key)) - _MARKUP - {"name"}
            if len(words) == 1 and (name := field_named(words.pop(), fields)) and name not in sent:
                warn(f"{name} was read from a key with part of a tag in it")
                key = name
        members[key] = value
    return members


def _with_swallowed_fields(sent: Members, fields: Fields, warn: Warn) -> Members:
    """After a wrong closing tag, a parser leaves the rest of the call at the end of one field's text."""
    members = dict(sent)
    present = {field_named(key, fields) for key in sent}
    for key, text in sent.items():
        if not (isinstance(text, str) and "</" in text and field_named(key, fields)):
            continue
        if len(text) > MAX_STEP_CHARACTERS or not (tail := _tail_of_tags(text, fields)):
            continue
        start, found = tail
        head = text[: start.start()]
        lost = {name: value for given, value in found.items() if (name := field_named(given, fields)) not in present}
        is_needed = any(fields[name].required for name in lost if name)
        if head.strip() and (is_needed or (len(lost) == len(found) and not _speaks_of(start["closes"], head))):
            warn(f"{key} ended in the call's own tags, which were cut off" + (" and read as fields" if found else ""))
            members[key] = head.rstrip()
            members |= {given: value for given, value in found.items() if field_named(given, fields) in lost}
    return members


def _tail_of_tags(text: str, fields: Fields) -> tuple[re.Match[str], dict[str, str]] | None:
    """The closing tag after which the text holds only tags and their values, and those values."""
    start, opened, end = None, None, 0
    found: dict[str, str] = {}
    for tag in _TAG.finditer(text):
        name = tag["closes"] or tag["bare"]
        if name and name not in _MARKUP and not field_named(name, fields):
            continue
        between, end = text[end : tag.start()].strip(), tag.end()
        if opened:
            found[opened] = between
        elif between or not start:
            start, found = tag if tag["closes"] else None, {}
        tag_name = tag["named"] or tag["keyed"] or tag["bare"]
        opened = tag_name if start else None
    rest = text[end:].strip()
    if opened and _WHOLE_VALUE.fullmatch(rest):
        found[opened], rest = rest, ""
    return (start, found) if start and not rest else None


def _speaks_of(tag: str, head: str) -> bool:
    """Whether a tag that follows this text is its subject: named before, in code, or part of a sentence."""
    return bool(re.search(rf"</?(?:\w+:)?{tag}\b", head) or head.count("`") % 2 or _MID_SENTENCE.search(head[-80:]))


def _value(key: str, value: Any, fields: Fields, warn: Warn) -> Any:
    field = fields.get(field_named(key, fields) or "")
    if field and (field.type == "name" or field.choices) and value in _NO_NAME:
        warn(f"{key} was the word {value}, and was taken as absent")
        return None
    if not field or field.type not in ("array", "object"):
        return value
    parsed = structure_in(value)
    if (literal := _literal_in(parsed)) is not parsed:
        warn(f"{key} was read as a Python literal")
        value = parsed = literal
    if field.items and isinstance(parsed, dict) and parsed.keys() in ({"item"}, {"items"}):
        warn(f"{key} was an object around its items, and was read as an array")
        [value] = parsed.values()
    elif field.items and field.items.type == "name" and isinstance(parsed, str) and re.match(r"[\w.:-]+,", parsed):
        warn(f"{key} was split at its commas")
        value = parsed.split(",")
    if field.items and isinstance(listed := structure_in(value), list) and any(map(_is_wrapped, listed)):
        warn(f"{key} had an object around each item, which was taken off")
        value = [next(iter(item.values())) if _is_wrapped(item) else item for item in listed]
    return value


def _is_wrapped(item: Any) -> bool:
    return isinstance(item, dict) and item.keys() == {"item"}


def _literal_in(text: Any) -> Any:
    """An array or object as Python prints it; anything else as it is."""
    if isinstance(text, str) and len(text) <= _MAX_LITERAL_CHARACTERS and text.lstrip().startswith(("[", "{")):
        with suppress(SyntaxError, ValueError, TypeError, MemoryError, RecursionError, OverflowError):
            return json.loads(json.dumps(ast.literal_eval(text.strip())))
    return text


def _without_filler(sent: Members, fields: Fields, warn: Warn) -> Members:
    """A model that fills in every field has step 1 revise itself and branch from itself. It means a new problem."""
    keys = {field_named(key, fields): key for key in sent}
    said = {}
    for name, key in keys.items():
        if isinstance(sent[key], str) or sent[key] in (0, 1):
            said[name] = str(sent[key]).lower()
    if (
        (said.get("thought_number"), said.get("is_revision")) != ("1", "false")
        or not {said.get("revises_thought"), said.get("branch_from_thought")} <= {"0", "1"}
        or said.get("branch_id", "").strip() in ("", "0", "null", MAIN_LINE)
    ):
        return sent
    warn(f"{keys['branch_id']} had no effect: step 1 with every optional field filled in starts a new problem")
    filler = {keys[name] for name in ("branch_id", "branch_from_thought", "revises_thought")}
    return {key: value for key, value in sent.items() if key not in filler}
