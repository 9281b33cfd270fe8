"""Edits one member of a JSON file that may hold comments and trailing commas, leaving every other byte alone."""

import json
import re
from typing import Any, NamedTuple

_BLANKS = " \t\r\n"
_STRING = r'"(?:[^"\\]|\\.)*+"'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[}}\]])", re.DOTALL)
_LINE_REST = re.compile(r"[ \t]*(?://[^\r\n]*)?(?=\r?\n)")
_SEPARATORS = re.compile(r"[\s,:]*")


Place = tuple[str | int, ...]
"""The keys and list positions that lead to a member."""


class _Member(NamedTuple):
    """Where a member of an object, or an item of a list, stands in the text."""

    start: int
    value_start: int
    end: int


def parse(text: str) -> Any:
    plain = _plain(text)
    return json.loads(plain) if plain.strip(_BLANKS) else {}


def with_member(text: str, path: Place, value: Any) -> str:
    """Set a member of an object or a list that exists. A new one goes first in an object, and last in a list."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if not _plain(text).strip(_BLANKS):
        text = (text.rstrip() + newline if text.strip() else "") + "{" + newline + "}" + newline
    plain = _plain(text)
    found = re.search(r'^[ \t]+(?=")', plain, re.MULTILINE)
    step = found[0] if found else "  "
    start, key = _start_of(plain, path[:-1]), path[-1]
    members = _members(plain, start)
    indent = _indent_at(text, start)
    inner = _indent_at(text, members[key].start) if key in members else indent + step
    written = json.dumps(value, indent=step, ensure_ascii=False).replace("\n", newline + inner)
    if key in members:
        return text[: members[key].value_start] + written + text[members[key].end :]
    if isinstance(key, int) and members:
        return _after(text, members[key - 1].end, newline + inner + written)
    # Put first, the new member brings its own comma, and no line of the user's has to change.
    label = f"{json.dumps(key)}: " if isinstance(key, str) else ""
    line_rest = _LINE_REST.match(text, start + 1)
    place = line_rest.end() if line_rest else start + 1
    ending = "," if members else ""
    if not line_rest:
        ending += newline + (inner if members else indent)
    return f"{text[:place]}{newline}{inner}{label}{written}{ending}{text[place:]}"


def without_member(text: str, path: Place) -> str:
    plain = _plain(text)
    member = _members(plain, _start_of(plain, path[:-1]))[path[-1]]
    uncommented = _blank(_COMMENT, text)
    before, after = uncommented[: member.start].rstrip(), uncommented[member.end :]
    cuts = [(len(text[: member.start].rstrip(" \t").removesuffix("\n").removesuffix("\r")), member.end)]
    if "//" in text[len(before) : member.start] and not re.match(r"[ \t,]*\r?\n", text[member.end :]):
        cuts = [(member.start, member.end)]  # The line break ends a comment, so it has to stay.
    if after.lstrip().startswith(","):
        comma = member.end + after.index(",")
        cuts.append((comma, comma + 1))
    elif before.endswith(","):
        cuts.append((len(before) - 1, len(before)))
    for cut_start, cut_end in sorted(cuts, reverse=True):
        text = text[:cut_start] + text[cut_end:]
    return text


def _after(text: str, end: int, item: str) -> str:
    """Add an item after a list's last one, which keeps any comment on its line."""
    if trailing_comma := re.match(r"\s*,", _blank(_COMMENT, text)[end:]):
        end, comma, item = end + trailing_comma.end(), "", f"{item},"
    else:
        comma = ","
    line_rest = _LINE_REST.match(text, end)
    place = line_rest.end() if line_rest else end
    return text[:end] + comma + text[end:place] + item + text[place:]


def _plain(text: str) -> str:
    """Strict JSON of the same length, so that a position means the same in both."""
    return _blank(_TRAILING_COMMA, _blank(_COMMENT, text))


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: found[1] or re.sub(r"[^\r\n]", " ", found[0]), text)


def _start_of(plain: str, path: Place) -> int:
    start = plain.index("{")
    for key in path:
        start = _members(plain, start)[key].value_start
    return start


def _members(plain: str, start: int) -> dict[str | int, _Member]:
    """Of the object or list that opens at `start`."""
    decoder = json.JSONDecoder()
    members: dict[str | int, _Member] = {}
    position = _skip(plain, start + 1)
    while plain[position] not in "}]":
        key, key_end = decoder.raw_decode(plain, position) if plain[start] == "{" else (len(members), position)
        if key in members:
            raise ValueError(f"the key {key!r} is there twice")
        value_start = _skip(plain, key_end)
        members[key] = _Member(position, value_start, decoder.raw_decode(plain, value_start)[1])
        position = _skip(plain, members[key].end)
    return members


def _skip(plain: str, position: int) -> int:
    found = _SEPARATORS.match(plain, position)
    return found.end() if found else position


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]
