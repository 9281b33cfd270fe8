"""Edits one member of a JSON file that may hold comments and trailing commas, leaving every other byte alone."""

import json
import re
from typing import Any, NamedTuple

_STRING = r'"(?:[^"\\]|\\.)*+"'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[}}\]])", re.DOTALL)
_SEPARATORS = re.compile(r"[\s,:]*")


class _Member(NamedTuple):
    start: int
    value_start: int
    end: int


def parse(text: str) -> Any:
    plain = _plain(text)
    return json.loads(plain) if plain.strip() else {}


def with_member(text: str, path: tuple[str, ...], value: Any) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    if not _plain(text).strip():
        text = (text.rstrip() + newline if text.strip() else "") + "{}" + newline
    plain = _plain(text)
    found = re.search(r'^[ \t]+(?=")', plain, re.MULTILINE)
    step = found[0] if found else "  "
    start = plain.index("{")
    for depth, key in enumerate(path):
        members = _members(plain, start)
        indent = _indent_at(text, start)
        if key in members and depth < len(path) - 1 and plain[members[key].value_start] == "{":
            start = members[key].value_start
            continue
        for outer in reversed(path[depth + 1 :]):
            value = {outer: value}
        inner = _indent_at(text, members[key].start) if key in members else indent + step
        written = json.dumps(value, indent=step, ensure_ascii=False).replace("\n", newline + inner)
        if key in members:
            return text[: members[key].value_start] + written + text[members[key].end :]
        # Put first, the new member brings its own comma, and no line of the user's has to change.
        line_rest = re.match(r"[ \t]*(?://[^\r\n]*)?(?=\r?\n)", text[start + 1 :])
        place = start + 1 + (line_rest.end() if line_rest else 0)
        ending = ("," if members else "") + ("" if line_rest else newline + (inner if members else indent))
        return f"{text[:place]}{newline}{inner}{json.dumps(key)}: {written}{ending}{text[place:]}"
    raise ValueError("the path is empty")


def without_member(text: str, path: tuple[str, ...]) -> str:
    plain = _plain(text)
    start = plain.index("{")
    for key in path[:-1]:
        start = _members(plain, start)[key].value_start
    member = _members(plain, start)[path[-1]]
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


def _plain(text: str) -> str:
    """Strict JSON of the same length, so that a position means the same in both."""
    return _blank(_TRAILING_COMMA, _blank(_COMMENT, text))


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: found[1] or re.sub(r"[^\r\n]", " ", found[0]), text)


def _members(plain: str, start: int) -> dict[str, _Member]:
    """Of the object that opens at `start`."""
    decoder = json.JSONDecoder()
    members: dict[str, _Member] = {}
    position = _skip(plain, start + 1)
    while plain[position] != "}":
        key, key_end = decoder.raw_decode(plain, position)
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
