"""The same three operations as `jsonc`, for TOML up to version 1.1, which `tomllib` does not read."""

from collections.abc import Callable
from difflib import SequenceMatcher
from typing import Any

import tomlkit
from tomlkit import TOMLDocument
from tomlkit.items import InlineTable

from thinktui.configs.jsonc import Place


def parse(text: str) -> Any:
    return tomlkit.parse(text).unwrap()


def with_member(text: str, path: Place, value: Any) -> str:
    def change(document: TOMLDocument) -> str:
        table = _parent(document, path)
        if isinstance(value, dict) and isinstance(table, InlineTable):
            inline = tomlkit.inline_table()
            inline.update(value)
            table[str(path[-1])] = inline
        elif isinstance(value, dict) and path[-1] not in table:
            return _with_table(document.as_string(), path, value)
        elif isinstance(table, list) and path[-1] == len(table):
            table.append(value)
        else:
            table[path[-1]] = value
        return document.as_string()

    return _edited(text, change)


def without_member(text: str, path: Place) -> str:
    def change(document: TOMLDocument) -> str:
        del _parent(document, path)[path[-1]]
        return document.as_string()

    edited = _edited(text, change)
    # To tomlkit, the comments that lead up to the next table belong to the one before, and would go with it.
    before, after = text.splitlines(keepends=True), edited.splitlines(keepends=True)
    lines = []
    for verdict, start, end, new_start, new_end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if verdict != "equal":
            lines += [line for line in before[start:end] if line.lstrip().startswith("#")]
        lines += after[new_start:new_end]
    return "".join(lines)


def _with_table(text: str, path: Place, table: Any) -> str:
    """A new table goes last. Among dotted keys, where tomlkit would put it, it would take in the keys below it."""
    for key in reversed(path):
        table = {key: table}
    gap = ""
    if text:
        gap = "\n" if text.endswith("\n") else "\n\n"
    return text + gap + tomlkit.dumps(table)


def _parent(table: Any, path: Place) -> Any:
    for key in path[:-1]:
        table = table[key]
    return table


def _edited(text: str, change: Callable[[TOMLDocument], str]) -> str:
    is_crlf = text.count("\r\n") == text.count("\n") > 0
    edited = change(tomlkit.parse(text.replace("\r\n", "\n") if is_crlf else text))
    return edited.replace("\n", "\r\n") if is_crlf else edited
