"""Takes values out of an event, whose shape is never sure, and makes them safe to store: small, and without secrets."""

import json
from collections.abc import Iterator

from thinktui.core.model.masking import mask, mask_json
from thinktui.core.model.readable import as_left_on_screen, spelt_out

TYPE_CHECKING = False
if TYPE_CHECKING:
    from datetime import datetime
else:
    # In Python 3.11, `datetime` first defines all of this in Python, which would cost every hook 2 ms.
    from _datetime import datetime

KEPT_CHARACTERS = 2000
KEPT_WORDS_CHARACTERS = 10_000
# Secrets are masked in a wider piece than is kept, so that the cut cannot leave half of one.
_MARGIN = 2000
_ENCODER = json.JSONEncoder(ensure_ascii=False)
_EDGE = 200
_KEPT_VALUES = 300
_READ_OUTPUT_CHARACTERS = 300_000
_TEXT_KEYS = (
    "stdout",
    "stderr",
    "text",
    "content",
    "output",
    "file",
    "result",
    "results",
    "filenames",
    "message",
    "task",
)


def text(value: object, *path: str) -> str:
    for key in path:  # As in `member`. It is called millions of times in a first sync.
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""


def number(value: object, *path: str) -> int | None:
    found = member(value, *path)
    return round(found) if isinstance(found, (int, float)) and abs(found) < 2**50 else None


def items(value: object, *path: str) -> list[object]:
    found = member(value, *path)
    return found if isinstance(found, list) else []


def member(value: object, *path: str) -> object:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def members(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {}


def label(value: object, *path: str) -> str:
    """A name or an id."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    if not isinstance(value, str):
        return ""
    return value[:200] if value.isascii() else value[:200].encode(errors="replace").decode()


def exit_code(output: str, prefix: str) -> int | None:
    """The number on the last line that is the prefix and a number."""
    start = ("\n" + output).rfind("\n" + prefix)
    digits = output[start + len(prefix) : start + len(prefix) + 12].partition("\n")[0].strip() if start >= 0 else ""
    return int(digits) if digits.isascii() and digits.removeprefix("-").isdigit() else None


def masked_and_cut(words: str, limit: int = KEPT_CHARACTERS, source: str = "", *, is_command: bool = False) -> str:
    """Masked, and with its middle left out if it is long. Of a very long text, only the ends are read."""
    reach = limit // 2 + _MARGIN
    if len(words) <= 2 * reach:
        return cut_short(mask(words, source, is_command=is_command), limit)
    head, tail = (
        mask(end, source, is_command=is_command, has_key="PRIVATE KEY" in words)
        for end in (words[:reach], words[-reach:])
    )
    # However far masking has shrunk an end, what lies at its cut may be half of a secret.
    head, tail = head[:-_EDGE][: limit // 2], tail[_EDGE:][-(limit // 2) :]
    return head + _gap(len(words) - len(head) - len(tail)) + tail


def cut_short(words: str, limit: int = KEPT_CHARACTERS) -> str:
    return _ends(words, limit, _gap(len(words) - limit))


def _gap(characters: int) -> str:
    return f"\n… {characters:,} characters left out …\n"


def parsed(data: str) -> object:
    """The text itself, if it is not JSON."""
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return data


def json_text(value: object, source: str = "") -> str:
    """Masked, value by value. To mask the JSON again would take its quotes and escapes for the text's own."""
    return _ENCODER.encode(_safe(value, source))


def result_text(result: object, depth: int = 0) -> str:
    """What a person would read in a tool's result, in whatever blocks and objects it came."""
    if isinstance(result, str) or result is None:
        return result or ""
    if (kind := text(result, "type").removeprefix("input_")) in ("image", "audio") or member(result, "inlineData"):
        return f"[{kind or 'image'}]"
    parts = result[:_KEPT_VALUES] if isinstance(result, list) else _text_members(result)
    if not parts or depth > 2:
        return spelt_out(_safe(result)) if result else ""
    return "\n".join(filter(None, (result_text(part, depth + 1) for part in parts)))


def terminal_text(output: str) -> str:
    """To be had before it is masked, since a colour code may lie within a secret. Of a huge text, only the ends."""
    reach = _READ_OUTPUT_CHARACTERS
    if len(output) <= 2 * reach:
        return as_left_on_screen(output)
    return as_left_on_screen(output[:reach]) + output[reach:-reach] + as_left_on_screen(output[-reach:])


def _safe(value: object, source: str = "") -> object:
    return mask_json(_shrunk(value, iter(range(_KEPT_VALUES)), source))


def _text_members(result: object) -> list[object]:
    if not isinstance(result, dict):
        return []
    return [result[key] for key in _TEXT_KEYS if key in result]


def _ends(words: str, limit: int, gap: str) -> str:
    return words if len(words) <= limit + len(gap) else words[: limit // 2] + gap + words[-(limit // 2) :]


def _shrunk(value: object, budget: Iterator[int], source: str) -> object:
    if isinstance(value, dict):
        return {key[:200]: _shrunk(item, budget, source) for (key, item), _ in zip(value.items(), budget, strict=False)}
    if isinstance(value, list):
        return [_shrunk(item, budget, source) for item, _ in zip(value, budget, strict=False)]
    is_special = isinstance(value, str) and (source or len(value) > KEPT_CHARACTERS)
    return masked_and_cut(str(value), source=source) if is_special else value


def moment_in_ms(value: object, *path: str) -> float:
    milliseconds = number(value, *path) or 0
    return milliseconds / 1000 if 0 < milliseconds < 2**43 else 0


def moment(value: object, *path: str) -> float:
    """A time such as `2026-12-25T17:49:08.297Z`, in seconds; 0 if it is none."""
    try:
        found = datetime.fromisoformat(text(value, *path))
    except ValueError:
        return 0
    return found.timestamp() if found.tzinfo else 0
