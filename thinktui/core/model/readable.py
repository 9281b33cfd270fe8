"""A tool's arguments and output as a person reads them. The hooks use it, so it needs only `json` and `re`."""

import json
import re
from collections.abc import Iterator

_UP = r"\x1b\[(\d{0,4})[AF]"
_TO_LINE_START = r"\x1b\[(?:[01]?G|2K)"
_CODES = r"\x1b(?:\[[0-?]{0,64}[ -/]?[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|[()][0-B]|[=>78Mc])"


def as_left_on_screen(output: str) -> str:
    """Without colour codes, and with only the last state of what was drawn over, such as a progress bar."""
    if "\x1b" not in output and "\r" not in output:
        return output
    lines: list[str] = []
    for line in output.split("\n"):
        if "\x1b" in line:
            for count in re.findall(_UP, line):
                del lines[max(0, len(lines) - int(count or 1)) :]
            line = re.sub(_CODES, "", re.sub(_TO_LINE_START, "\r", line))
        lines.append(line.rstrip("\r").rpartition("\r")[2])
    return "\n".join(lines)


def spelt_out(value: object, deepest: int = 12) -> str:
    """A JSON value as `name: value` lines, with real line breaks."""
    return "\n".join(_lines(value, deepest))


def without_json(text: str) -> str:
    """Spelt out if it is a JSON object or list, and otherwise as it is."""
    value = parsed(text)
    return spelt_out(value) if isinstance(value, dict | list) else text


def parsed(text: str) -> object:
    """None unless it is a JSON object or list. One that was cut within a string still is."""
    try:
        return json.loads(text, strict=False) if text.startswith(("{", "[")) else None
    except (ValueError, RecursionError):
        return None


def _lines(value: object, depth: int) -> Iterator[str]:
    if not isinstance(value, dict | list):
        yield from (value if isinstance(value, str) else json.dumps(value)).split("\n")
        return
    for name, item in value.items() if isinstance(value, dict) else (("", item) for item in value):
        first, *others = list(_lines(item if depth else "…", depth - 1)) or ["none"]
        if not isinstance(value, dict):
            yield f"- {first}"
        elif others or (item and isinstance(item, dict | list)):
            yield from (f"{name}:", f"  {first}")
        else:
            yield f"{name}: {first}"
        yield from (f"  {line}" for line in others)
