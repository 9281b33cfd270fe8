"""Agent text, made safe to store and to show."""

import re
from collections.abc import Callable
from itertools import islice
from typing import Any

_SURROGATE = re.compile("[\ud800-\udfff]")
# Controls, bidi overrides, and characters that hide text or break lines.
_HIDDEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ud800-\udfff\ufeff"
    "\U000e0000-\U000e007f]"
    # A joiner that joins neither emoji nor Arabic or Indic letters would throw out the count of cells.
    "|\u200d(?<![\u0600-\u0dff]\u200d)(?![\u2100-\u2bff\U0001f000-\U0001faff])"
    "|\u200c(?<![\u0600-\u0dff]\u200c)"
)
_FIRST_LINE = re.compile(r"\S[^\n]*")


def well_formed(text: str) -> str:
    """Replace lone surrogates, which UTF-8 cannot hold."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text)
    return text


def visible(text: str, *, keep_tabs: bool = False) -> str:
    """Spell out every character that a terminal would obey or hide. Line breaks stay."""
    text = _HIDDEN.sub(lambda found: found[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))
    return text if keep_tabs else text.expandtabs(4)


def visible_json(document: str) -> str:
    """The same JSON, with the characters that `visible` spells out written as escapes."""

    def escape(found: re.Match[str]) -> str:
        units = found[0].encode("utf-16-be", "surrogatepass").hex(" ", 2)
        return "".join(f"\\u{unit}" for unit in units.split())

    return document if document.isprintable() else _HIDDEN.sub(escape, document)


def one_line(text: str, limit: int = 2000) -> str:
    """`visible` text with its whitespace collapsed, cut to `limit` characters."""
    text = cut(text.strip(), limit).replace("\n", " ")
    # Most text has nothing to hide, and this test is several times as fast as looking for it.
    if text.isprintable() and "  " not in text:
        return text
    return " ".join(visible(text.replace("\r ", " ")).split())


def first_line(text: str, limit: int = 200) -> str:
    found = _FIRST_LINE.search(text)
    return one_line(found[0], limit) if found else ""


def opening_words(text: str, limit: int = 200) -> str:
    """The first line and, if that ends in a colon, the line that it introduces."""
    first, second = [*(found[0] for found in islice(_FIRST_LINE.finditer(text), 2)), "", ""][:2]
    if second and first.rstrip("*\r ").endswith((":", "：")):
        return one_line(f"{cut(first, limit // 2)} {second}", limit)
    return one_line(first, limit)


def cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    """A length of time in its largest whole unit: `9s`, `4m`, `3h`, `12d`."""
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= size:
            return f"{int(seconds // size)}{unit}"
    return f"{max(0, int(seconds))}s"


def parse_duration(text: str) -> float | None:
    """The seconds in `90s`, `15m`, `2h`, `30d` or `1w`."""
    found = re.fullmatch(r"(\d{1,6}(?:\.\d+)?)([smhdw])", text.strip().lower())
    return float(found[1]) * {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}[found[2]] if found else None


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of a JSON value with every string changed, keys included."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {change(key): map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_strings(item, change) for item in value]
    return value


def words_of(text: str) -> list[str]:
    """The runs of letters and digits, in lower case."""
    return re.findall(r"[^\W_]+", text.lower())


def hyphenated(title: str) -> str:
    """A title's first words as one word that is safe in a shell and in a file's name; empty if it has none."""
    return "-".join(words_of(title)[:8])[:50].rstrip("-")
