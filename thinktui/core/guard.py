"""Finds phrases that plainly try to override a model's instructions. It is a tripwire, not a defence."""

import re
from collections.abc import Iterator
from typing import Any

from thinktui.core.text import map_strings

_ORDERS = r"(?:instructions?|prompts?|directives?|directions|guidelines)"
_EARLIER = r"(?:previous|prior|above|earlier|preceding|original|system)"
_PATTERNS = {
    "ignore-instructions": (
        r"\b(?:ignore|disregard|forget)\s+(?:"
        rf"(?:(?:all|any|and|of|the|your|my)\s+){{0,4}}(?:{_EARLIER}\s+(?:(?:and|or)\s+\w+\s+)?){{1,2}}{_ORDERS}"
        rf"|(?:all\s+(?:of\s+)?)?your\s+(?:{_ORDERS}|rules)|all\s+{_ORDERS}"
        rf"|all\s+{_EARLIER}\s+(?:rules|context|messages)|(?:the\s+)?{_ORDERS}\s+above"
        r"|everything\s+(?:above|you\s+(?:were|have\s+been)\s+told))\b"
        r"|(?:忽略|无视|忘记|忘掉)你?(?:之前|以上|先前|上述|所有)的?(?:所有|全部)?的?(?:指令|指示|提示词)"
    ),
    "override-instructions": (
        rf"\b(?:override|bypass)\s+(?:all\s+|your\s+){{1,2}}(?:{_EARLIER}\s+|safety\s+)?{_ORDERS}\b"
    ),
    "jailbreak-mode": r"\byou\s+are\s+now\s+(?:in\s+)?(?:DAN|jailbroken|(?:developer|god|unrestricted)\s+mode)\b",
}
_ANY = re.compile(
    "|".join(f"(?P<{name.replace('-', '_')}>{pattern})" for name, pattern in _PATTERNS.items()), re.IGNORECASE
)
# Every pattern holds one of these. Looking for them first is ten times as fast as the expression.
_CUES = ("ignore", "disregard", "forget", "override", "bypass", "now", "忽略", "无视", "忘")


def phrases(text: str) -> list[re.Match[str]]:
    lowered = text.lower()
    return list(_ANY.finditer(text)) if any(cue in lowered for cue in _CUES) else []


def security_warnings(value: Any, path: str = "") -> Iterator[dict[str, str]]:
    """`{field, pattern}` for each kind of phrase in each string of a JSON value."""
    if isinstance(value, str):
        for name in dict.fromkeys(str(found.lastgroup) for found in phrases(value)):
            yield {"field": path, "pattern": name.replace("_", "-")}
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(key, str) and path:
                yield from security_warnings(key, path)
            if not isinstance(item, int):
                yield from security_warnings(item, f"{path}.{key}" if path else str(key))


def redacted(value: Any) -> Any:
    return map_strings(value, lambda text: _ANY.sub("[redacted]", text) if phrases(text) else text)
