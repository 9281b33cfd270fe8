"""Finds the value that code, a setting or a sentence gives to a name such as `password`, and judges it.

The nearer a value is to its name, and the surer the name, the less it has to look like a secret.
"""

import re
from collections.abc import Iterator

Span = tuple[int, int]

_NAME_END = (
    r"(?:PASSWORD|SECRET|TOKEN|KEY)_(?:PROD|PRODUCTION|DEV|STAGING|TEST|LIVE|LOCAL|OLD|NEW|\d\d?)"
    r"|(?i:passw(?:or)?d|passphrase|pwd|secret|token|key-data"
    r"|(?:api|access|secret|private|auth|account|encryption|master|signing)[_-]?key(?:_base)?)|_PASS|_KEY"
)
# What joins a name to its value: `=`, `:` and their kin, XML's `>`, or what follows a flag.
_JOINT = r"(?:\\?[\"']\]?)?(?: {0,20}(?:: ?str(?:ing)? ?=|:=|=>|[=:])[ \t]{0,20}|>|, ?| )"
_OPERATOR = r"(?! &&| \|+ |; |\$\()"
_VALUES = {
    '"': rf'(?:{_OPERATOR}[^"\\\n]|\\[^n\n])*+',
    "'": rf"(?:{_OPERATOR}[^'\n])*+",
    '\\"': rf'(?:{_OPERATOR}[^"\\\n]|\\[^"n\n])*+',
    "command": r"(?:(?!\$\()[^\s\"'`&;|<>])*+",
    # `&` and `;` are part of it only if it is the last word on its line, and no other setting follows.
    "other": r"(?:(?!\\[nrt]|\$\()[^\s\"'`&;|<]|[&;](?=[^\s&=\"'`]{0,99}(?:$|[\r\n])))*+",
}
# What a tool puts before a line of a file: its name, its number, or a diff's sign.
_LINE_PREFIX = r"(?:[\w./-]+[:-]\d+[:-]|[\w./-]+:)?[\s\d:+>→|-]*"
_JUDGED_CHARACTERS = 200
# What stands where a secret could, in code or in a sentence about a flag.
_ORDINARY_WORDS = (
    "none null nil undefined true false yes no str string text bytes int bool boolean any required optional "
    "flag option argument parameter value and or is was to in on for with as if that which"
)

_QUOTED = r"""[bBrRuUL@]?(\\?["']|`)((?:(?!\$[({])[^\s"'`\\]){1,4000})(?=\1)"""
_CLOSE = r"""(?:\\?["'`][\])]{0,2})?"""
_BREAK = r"(?:\\?\r?\n|\\n)[\s\d+→|-]{0,40}"
_TYPE = r"(?:\[\d{0,4}\])?(?:: ?[\w&'\[\]|.?<> ]{1,30}?| (?:string|String|As String|TEXT|text))?"
# What surely gives a name a quoted value. Each has what must come before the name, and what follows it.
_FAR_JOINTS = (
    ("", rf"{_CLOSE}{_TYPE} (?:[?:|]{{0,2}}=|<-) ?(?:\(?{_BREAK})?"),
    ("", rf"{_CLOSE}: (?=`)"),
    ("", rf"{_CLOSE}(?: |{_BREAK})(?:\|\||\?\?|\?:) "),
    ("", r"""\\?["'][\])] or """),
    (
        r"""(?i)(?:env|get|fetch|put|set|config|setdefault|property|var)\(\s?\\?["'][\w.-]*$""",
        r"""\\?["'], ?(?:default ?= ?)?""",
    ),
    (r"\b(?:set|with)_?[A-Za-z_]*$", r"\("),
    (r"#define \w*$", r"[ \t]+"),
)
# The same for a value without quotes.
_BARE_JOINTS = (
    (r"(?:\bENV|\bsetenv|\bsetx|\bset -[gxU]+) \w*$", r"[ \t]+[\"']?"),
    (r"\$\{\w*$", r":?[-=]"),
)
_BARE = r"()([^\s\"'`&;|<>$}\\]{1,4000})"
# A value that looks random may lie further off, and follow a name that often means something else.
_LOOSE_NAME = r"(?i:key|(?<!by)pass|credentials?)"
_LOOSE_JOINT = rf"""{_CLOSE},?(?:[^\n"'`;,]|, default){{0,60}}?(?:{_BREAK})?{_QUOTED}"""
_LOOSE_BARE_JOINT = (
    rf"""{_CLOSE}(?:[ \t*|:=?>-]{{1,8}}(?:is |to )?(?:{_BREAK})?)()([\w+/=-]{{16,500}}+)(?![\w+/=(-]|\.\w)"""
)
_NO_SECRET_KEY = r"(?i)(?:public|publishable|primary|foreign|cache|sort|partition|idempotency|row|issue)[_ -]?key$"
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


def spans_in(text: str, cues: tuple[str, ...], *, is_command: bool) -> Iterator[Span]:
    """Where the secrets are, in order."""
    done = 0
    names = re.compile(f"({_NAME_END})(?![A-Za-z0-9_])|{_LOOSE_NAME}(?![A-Za-z0-9_])", re.ASCII)
    for start, end in _lines_with(text, cues):
        for name in names.finditer(text, start, end):
            if name.start() >= done and (span := _value_of(name, is_command)):
                yield span
                done = span[1]


def is_secret(name: str, value: str) -> bool:
    """For a value that stands alone under its name, as in JSON."""
    if re.search(f"(?:{_NAME_END})$", name, re.ASCII):
        return _could_be_secret(name, value)
    return bool(re.search(f"{_LOOSE_NAME}$", name)) and _is_secret_by_its_looks(name, value)


def looks_random(value: str) -> bool:
    """It changes between digits, capitals and small letters too often to be a name."""
    if not re.fullmatch(
        r"(?![./]|.*(?:://|[\[({]|/\w+\.[a-z]|(?i:key|token|secret)))(?=.*\d)(?=.*[A-Za-z])[!-~]{12,}", value
    ):
        return False
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", value)
    words = (piece for piece in pieces if piece[1:].islower())
    in_words = sum(len(word) for word in words if len(word) > 3)
    return len(pieces) >= max(5, len(value) // 4) and in_words < len(value) * 0.6


def _value_of(name: re.Match[str], is_command: bool) -> Span | None:
    text, is_sure = name.string, name[1] is not None
    near = re.compile(f"({_NAME_END})({_JOINT})", re.ASCII).match(text, name.start()) if is_sure else None
    if near and (span := _secret_after(near, is_command)):
        return span
    lead = text[max(0, name.start() - 80) : name.end()].rpartition("\n")[2]
    if is_sure and (span := _surely_given(name, lead)):
        return span
    # Most such names have nothing like a secret near them, which spares a hook compiling the patterns below.
    if not re.search(r"[A-Za-z][!-/:-@]?\d|\d[A-Za-z]", text[name.end() : name.end() + 300]):
        return None
    for joint in (_LOOSE_BARE_JOINT, _LOOSE_JOINT):
        value = re.compile(joint).match(text, name.end())
        if value and (looks_random(value[2]) if is_sure else _is_secret_by_its_looks(lead, value[2], value[0])):
            return value.span(2)
    return None


def _surely_given(name: re.Match[str], lead: str) -> Span | None:
    word = re.split(r"[^\w-]", lead)[-1]
    for joints, spelling in ((_FAR_JOINTS, _QUOTED), (_BARE_JOINTS, _BARE)):
        for before, joint in joints:
            value = re.search(before, lead) and re.compile(joint + spelling).match(name.string, name.end())
            if value and _could_be_secret(word, value[2]) and _is_no_word(value[2]):
                return value.span(2)
    return None


def _is_no_word(value: str) -> bool:
    """Nor the name of a variable that holds the secret."""
    return value.lower() not in _ORDINARY_WORDS.split() and not re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+", value)


def _is_secret_by_its_looks(name: str, value: str, joined: str = "") -> bool:
    if name.lower().endswith("pass") and len(joined) - len(value) < 8:
        return bool(re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z])[^\s/$]{6,}", value)) and "_" not in value.strip("_")
    is_an_id = re.search(_NO_SECRET_KEY, name) or re.fullmatch(_UUID, value)
    return len(value) >= 16 and looks_random(value) and not is_an_id


def _lines_with(text: str, cues: tuple[str, ...]) -> list[Span]:
    """Where each line with a cue starts and ends. To find a cue is many times faster than to search for a name."""
    lowered = text.encode("ascii", "replace").lower().decode() + "\n"  # Unlike text.lower(), it keeps the length.
    lines = set()
    for cue in cues:
        end = 0
        while (at := lowered.find(cue, end)) >= 0:
            lines.add((lowered.rfind("\n", 0, at) + 1, end := lowered.find("\n", at)))
    return sorted(lines)


def _secret_after(found: re.Match[str], is_command: bool) -> Span | None:
    """Where the value is that follows a name and its joint, if it is a secret."""
    text, start, joint = found.string, found.end(), found[2].lstrip("\\\"']")
    line = text[max(0, found.start() - 80) : found.end(1)].rpartition("\n")[2].rpartition("\\n")[2]
    before = line.rstrip("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-")
    name = line[len(before) :]
    is_argument = name.startswith("--") or before.endswith(("define('", 'define("'))
    if joint in (" ", ",", ", ") and not (is_argument and (joint == " " or joint != found[2])):
        return None
    if (joint == ">" and not before.endswith("<")) or (before.endswith("${") and joint.startswith(":")):
        return None
    quote = next((quote for quote in ('"', "'", '\\"') if text.startswith(quote, start)), "")
    if (
        quote
        and joint == found[2]
        and re.sub(r"\w'\w", "", before).count(quote) % 2
        and not text[start + len(quote) :][:1].isalnum()
    ):
        return None  # The quote closes a string that began before the name, as in input("Password: ").
    start += len(quote)
    is_shell = name.startswith("--") or (name.isupper() and joint == "=")
    pattern = re.compile(_VALUES[quote or ("command" if is_command else "other")])

    def value_up_to(limit: int) -> str:
        value = pattern.match(text, start, limit)
        assert value
        return value[0] if quote else value[0].rstrip(".,;:)}\\")

    value = value_up_to(start + _JUDGED_CHARACTERS)
    if not _could_be_secret(name, value, is_verbatim=quote == "'"):
        return None
    after = text[start + len(value) : start + len(value) + 3]
    if quote or _is_literal(before, name, joint, value, after, is_shell):
        return start, start + len(value_up_to(len(text)))
    return None


def _could_be_secret(name: str, value: str, *, is_verbatim: bool = False) -> bool:
    """False for a placeholder or a variable, for the working folder, and for a parser's token or a cache's key."""
    # Between single quotes, a shell takes `$` as it is.
    is_variable = (
        re.match(r"\$[A-Z_]+$|\$?\{.*\}|\$\(|[<\[]", value)
        if is_verbatim
        else value.startswith(("$", "\\$", "{", "<", "["))
    )
    if not value.strip("*.…x ") or is_variable or value.endswith("..."):
        return False
    if name.endswith("_KEY") and not re.search(
        r"(?:API|ACCESS|SECRET|PRIVATE|AUTH|ACCOUNT|ENCRYPTION|MASTER|SIGNING)_KEY", name
    ):
        return len(value) >= 16 and any(map(str.isdigit, value)) and "PUBLIC" not in name
    if name.lower().endswith("pwd"):
        return "/" not in value and "\\" not in value
    if name.lower().endswith("token"):
        is_unlike_a_word = len(value) >= 16 or any(map(str.isdigit, value))
        return len(value) >= 8 and (name.isupper() or is_unlike_a_word)
    return True


def _is_literal(before: str, name: str, joint: str, value: str, after: str, is_shell: bool) -> bool:
    """Whether a value without quotes is the secret itself, and not code or the next word of a sentence."""
    if value.lower() in _ORDINARY_WORDS.split() or value.startswith(("=", ":", "(", "|", ">")):
        return False
    if value.startswith(("-", "#")):
        return joint == "=" and not value[1:].isdigit()
    if is_shell or joint == ">":
        return True
    if re.match(r"[\w.:]+[(\[]|[A-Za-z_]+(?:\.[A-Za-z_]+)+$", value, re.ASCII):
        return False
    if not value.replace("_", "").isalpha():
        return True
    # A plain word is most often a variable or a type. It is a secret in a connection string, or alone on a YAML line.
    if re.search("(?i)pass|pwd|secret|token|key", value) and not name.isupper():
        return False
    if joint == "=":
        return not after.startswith((",", ")"))
    ends_line = after[:1] in ("", "\n", "\r") or after.lstrip(" ").startswith(("#", "\\n"))
    if not (joint.startswith(":") and ends_line):
        return False
    return name.isupper() or bool(re.fullmatch(_LINE_PREFIX, before))
