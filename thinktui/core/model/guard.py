"""Finds phrases that plainly try to override a model's instructions. It is a tripwire, not a defence."""

import re
from typing import Any

from thinktui.core.model.text import map_strings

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
    "jailbreak-mode": r"\byou\s+are now\s+(?:in\s+)?(?:DAN|jailbroken|(?:developer|god|unrestricted)\s+mode)\b",
}
_ANY = re.compile(
    "|".join(f"(?P<{name.replace('-', '_')}>{pattern})" for name, pattern in _PATTERNS.items()), re.IGNORECASE
)
# Every English pattern holds one of these. Looking for them first is ten times as fast as the expression.
_CUES = (b"ignore", b"disregard", b"forget", b"override", b"bypass", b"are now")


def phrases(text: str) -> list[re.Match[str]]:
    lowered = text.encode("ascii", "ignore").lower()
    has_chinese_cue = any(map(text.__contains__, "略视忘"))
    is_likely = has_chinese_cue or max(map(lowered.find, _CUES)) >= 0
    return list(_ANY.finditer(text)) if is_likely else []


def security_warnings(value: dict[str, Any] | list[Any], prefix: str = "") -> list[dict[str, str]]:
    """`{field, pattern}` for each kind of phrase in each string of a JSON value."""
    warnings = []
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(item, str) and (found := phrases(item)):
            names = dict.fromkeys(str(phrase.lastgroup).replace("_", "-") for phrase in found)
            warnings += [{"field": f"{prefix}{key}", "pattern": name} for name in names]
        elif isinstance(item, (dict, list)):
            warnings += security_warnings(item, f"{prefix}{key}.")
    return warnings


def redacted(value: Any) -> Any:
    return map_strings(value, lambda text: _ANY.sub("[redacted]", text) if phrases(text) else text)
