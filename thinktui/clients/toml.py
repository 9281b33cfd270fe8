"""The same three operations as `jsonc`, for TOML."""

import tomllib
from collections.abc import Callable
from difflib import SequenceMatcher
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

parse = tomllib.loads


def with_member(text: str, path: tuple[str, ...], value: Any) -> str:
    def change(table: Any) -> None:
        for key in path[:-1]:
            table = table.setdefault(key, tomlkit.table(is_super_table=True))
        if isinstance(table, InlineTable) and isinstance(value, dict):
            table[path[-1]] = tomlkit.inline_table()
            table[path[-1]].update(value)
        else:
            table[path[-1]] = value

    return _edited(text, change)


def without_member(text: str, path: tuple[str, ...]) -> str:
    def change(table: Any) -> None:
        for key in path[:-1]:
            table = table[key]
        del table[path[-1]]

    edited = _edited(text, change)
    # To tomlkit, the comments that lead up to the next table belong to the one before, and would go with it.
    before, after = text.splitlines(keepends=True), edited.splitlines(keepends=True)
    lines = []
    for verdict, start, end, new_start, new_end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if verdict != "equal":
            lines += [line for line in before[start:end] if line.lstrip().startswith("#")]
        lines += after[new_start:new_end]
    return "".join(lines)


def _edited(text: str, change: Callable[[Any], None]) -> str:
    is_crlf = text.count("\r\n") == text.count("\n") > 0
    document = tomlkit.parse(text.replace("\r\n", "\n") if is_crlf else text)
    change(document)
    return tomlkit.dumps(document).replace("\n", "\r\n" if is_crlf else "\n")
