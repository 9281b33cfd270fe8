"""Hides secrets that have a well-known format, or that follow a name such as `password`. Any other secret stays.

A mask never reaches over the end of a line or a shell operator, so it cannot hide a command.

The hook command masks in the path of every tool call. So this module imports only `re`, and a pattern is compiled
only when a text holds one of its cues. Every pattern reads a bounded way past a place where it fails to match.
"""

import re
from functools import lru_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

MASK = "[masked]"

_START = r"()(?<![A-Za-z0-9])"
_WORD = r"[^\s\"'$`;&|<>][^\s\"'`;&|<>]*"
_SAME_COMMAND = r"(?:[^\n|;&]|(?<=\\)\n){0,300}?"
_CURL_USER = rf"(curl {_SAME_COMMAND}(?<!\S)(?:-[a-zA-Z]{{0,4}}u ?|--user[ =])[\"']?"
# Keys that are known by how they begin, after the rules of the gitleaks scanner. By cue, in lower case.
_PREFIXED = {
    ("sk-",): r"sk-(?=[\w-]{0,60}[A-Z0-9]|[a-z]{20})[\w-]{20,}",  # OpenAI, Anthropic
    ("k_live_", "k_test_", "whsec_"): r"(?:[sr]k_live|[sr]k_test|whsec)_\w{16,}",  # Stripe
    ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"): r"(?:gh[pousr]|github_pat)_\w{20,}",
    ("glpat-", "glptt-", "glrt-", "gldt-"): r"gl(?:pat|ptt|rt|dt)-[\w-]{20,}",  # GitLab
    ("akia", "asia"): r"A[KS]IA[A-Z0-9]{16}",  # AWS
    ("aiza", "ya29.", "gocspx-"): r"(?:AIza[\w-]{35,}|(?:ya29\.|GOCSPX-)[\w-]{20,})",  # Google
    ("xox", "xapp-"): r"(?:xox[abeprs]|xapp)-[\w-]{10,}",  # Slack
    # Hugging Face, npm, Linear, RubyGems, DigitalOcean, Shopify
    (
        "hf_",
        "npm_",
        "lin_api_",
        "rubygems_",
        "_v1_",
        "shp",
    ): r"(?:hf|npm|lin_api|rubygems|do[opr]_v1|shp(?:at|ca|pa|ss))_[A-Za-z0-9]{30,}",
    # PyPI, age, Doppler, Vault, Postman
    (
        "pypi-age",
        "age-secret",
        "dp.pt.",
        "hvs.",
        "pmak-",
    ): r"(?:pypi-AgE|AGE-SECRET-KEY-1|dp\.pt\.|hvs\.|PMAK-)[\w-]{30,}",
    # Grafana, Sentry, Perplexity
    ("glsa_", "glc_", "sntry", "pplx-"): r"(?:glsa_|glc_|sntry[su]_|pplx-)[\w+/=]{32,}",
    ("sg.",): r"SG\.[\w-]{20,30}\.[\w-]{30,}",  # SendGrid
    (".eyj",): r"eyJ[\w-]{8,2000}+\.eyJ[\w-]{8,}+(?:\.[\w-]*)?",  # JSON Web Tokens
}
# Each format's cues and its pattern. The group is the part to keep.
_FORMATS = (
    *((cues, _START + pattern) for cues, pattern in _PREFIXED.items()),
    (("bearer ",), r"([Bb]earer )(?=[\w.~+/-]{0,60}[0-9A-Z])(?:\d{1,9}\|)?[\w.~+/-]{16,}=*"),
    (
        ("authorization",),
        r"(?i)(authorization[\\\"': =]{1,8}(?:basic|token|apikey|key|bot|bearer) )[\w+/.!#%*|~-]{8,}=*",
    ),
    (("authorization",), r"(?i)(authorization[\\\"']{0,2}[:=] ?[\\\"']{0,2})(?=[a-z_+/-]{0,60}\d)[\w+/-]{12,}=*"),
    (("://",), r"(://[^\s/:@]{0,100}:)(?!\d{1,5}[/?#]|\$)[^\s\"'<>;&|`]{1,200}(?=@[\w.\[{$-])"),
    (("://",), r"(://)[0-9a-f]{32}(?=@)"),
    (("sig=", "signature="), r"([?&;](?:sig|(?:[\w-]{1,10})?[Ss]ignature)=)[\w%+/-]{20,}"),
    (
        ("hooks.slack.", "webhook"),
        r"(hooks\.slack\.com/\w+/|discord(?:app)?\.com/api/webhooks/|\.webhook\.office\.com/\w+/)[\w/@.-]{20,}",
    ),
    (("curl ",), rf"{_CURL_USER}[^\s:]{{1,100}}:){_WORD}"),
    (("curl ",), rf"{_CURL_USER})[\w-]{{8,200}}(?=:(?:[\s\"']|$))"),
    (("mysql", "mariadb"), rf"((?:mysql\w*|mariadb) {_SAME_COMMAND}(?<!\S)-p[\"']?){_WORD}"),
    (
        (" login ", "sshpass"),
        rf"((?:(?:docker|podman|registry) login|sshpass) {_SAME_COMMAND}(?<!\S)-p ?[\"']?){_WORD}",
    ),
    (("machine ",), r"(machine \S{1,200}\s+login \S{1,200}\s+password )\S+"),
    (
        ("password '", "identified by '"),
        r"((?:PASSWORD|IDENTIFIED BY|with password|identified by) ')[^'\s$]{1,200}(?=')",
    ),
    (
        ("value",),
        rf"(name\"?: \"?\w{{0,60}}(?:PASSWORD|SECRET|TOKEN|_KEY)\"?,?\s[^\n]{{0,60}}?value\"?: [\"']?)(?!\{{){_WORD}",
    ),
)
_FORMAT_CUES = {cue for cues, _ in _FORMATS for cue in cues}
_RANDOM = r"(?=[^\s;\"']{0,99}\d)(?=[^\s;\"']{0,99}[A-Za-z])"
_IN_A_COOKIE = rf"(=){_RANDOM}[\w%.+/:-]{{16,}}=*"
_SETTING = rf"(?<![\w-])((?:[+-]|\\n)?[A-Za-z_][\w.]{{0,120}} ?= ?\\?[\"']?)(?![\w+]{{2,20}}://|[$~.]?/){_RANDOM}"
_IN_AN_ENV_FILE = rf"{_SETTING}[^\s\"'$]{{16,}}"
_ON_THE_WAY_TO_AN_ENV_FILE = rf"{_SETTING}[^\s\"'$`;&|<>\\]{{16,}}"
# A key's lines, and then its short last one.
_OF_A_KEY = r"(?<!\\)(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{40,}=*|(?<=\\n)[A-Za-z0-9+/]{40,}=*"
_END_OF_A_KEY = r"(?<![^\s→:|])(?:[A-Za-z0-9+/=]{4}){1,10}(?=\r?\n[^\n]{0,40}-----END [A-Z ]{0,40}PRIVATE KEY)"
_ENV_FILE = (
    r"(?<![\w.-])(?:(?!process\.env|import\.meta\.env)[\w.-]{0,60}\.env(?:[._-](?!example|sample|dist|template)\w+){0,4}"
    r"|\.envrc|\.npmrc|\.flaskenv|\.dev\.vars|[\w.-]{0,60}\.tfvars)(?=$|[\s\"';|&<>)*:]|-\d+-)"
)
_ENV_CUES = ("env", ".npmrc", "vars")
_PRINTS_THE_ENV = r"(?:^|[;&|\n] ?)(?:printenv\b|env ?(?:$|[|;&\n]))"
# In a search's hits, a diff or the output of `head`, each line or each part says which file it is from.
_PART_OF_AN_ENV_FILE = (
    rf"(?m)^[\w./\\:-]{{0,300}}?{_ENV_FILE}[:-].*"
    rf"|^(?:\+\+\+|---|==>|\*\*\* \w+ File:) \S{{0,300}}?{_ENV_FILE}.*(?:\n(?!diff |==> |\*\*\* |--- ).*)*"
)
_KEY_FILE = r"\.(?:pem|key|p8)\b|\bid_(?:rsa|ed25519|ecdsa)\b(?!\.pub)|kubeconfig|\.kube[/\\]config"

_NAME_CUES = (
    *("passw", "passphrase", "_pass", "pwd", "secret", "token", "key", "credential"),
    *(f"pass{end}" for end in "\"'\\:= "),
)


# A text with none of these holds no secret that we know. They take in the cues of a key and of an env file's name.
_CUES = sorted({*_NAME_CUES, *_ENV_CUES, "cookie", *_FORMAT_CUES})
_native_matchers: "list[Callable[[str], list[str]]]" = []


def use_a_native_matcher() -> None:
    """It finds all cues in one pass. A hook has no time to import it, and looks for one after another."""
    from ahocorasick_rs import AhoCorasick, Implementation

    matcher = AhoCorasick(_CUES, implementation=Implementation.DFA)
    _native_matchers[:] = [lambda text: matcher.find_matches_as_strings(text, overlapping=True)]


def _cues_in(lowered: str) -> set[str]:
    for find in _native_matchers:
        try:
            return set(find(lowered))
        except UnicodeError:  # It has half of a surrogate pair.
            break
    return {cue for cue in _CUES if cue in lowered}


def may_hold_secret(text: str) -> bool:
    """False if neither `mask` nor, for the JSON that the text spells, `mask_json` would change anything."""
    return bool(_cues_in(text.lower()))


def mask(
    text: str, source: str = "", *, is_command: bool = False, has_key: bool = False, found: set[str] | None = None
) -> str:
    """`source` is the path or the command that the text came from. With `has_key`, a private key is near it.

    Each value that is masked is added to `found`.
    """
    present = _cues_in(text.lower())
    if not (present or source or has_key):
        return text
    secrets = set() if found is None else found

    def hide(pattern: str, words: str) -> str:
        return re.sub(pattern, lambda match: _hidden(match, secrets), words, flags=re.ASCII)

    if not present.isdisjoint(_FORMAT_CUES):
        for cues, pattern in _FORMATS:
            if not present.isdisjoint(cues):
                text = hide(pattern, text)
    if has_key or "PRIVATE KEY" in text or _is_key_file(source):
        text = hide(_OF_A_KEY, hide(_END_OF_A_KEY, text))
    if "=" in text and _is_env_file(text if is_command else source):
        text = hide(_ON_THE_WAY_TO_AN_ENV_FILE if is_command else _IN_AN_ENV_FILE, text)
    elif "=" in text and _mentions(text, ".env", ".npmrc", "vars"):
        text = re.sub(_PART_OF_AN_ENV_FILE, lambda part: hide(_IN_AN_ENV_FILE, part[0]), text)
    if "cookie" in present:
        header = r"""(?i)(?:cookie[\\"']{0,2}:|--cookie)[ \\"']{0,4}[^\n"']{1,4000}"""
        text = re.sub(header, lambda line: hide(_IN_A_COOKIE, line[0]), text)
    name_cues = tuple(present.intersection(_NAME_CUES))
    return _mask_named(text, name_cues, is_command, secrets) if name_cues else text


def mask_json(value: object, key: str = "", found: set[str] | None = None) -> object:
    """A copy of a JSON value with every string masked, and with nothing left under a key that names a secret."""
    if isinstance(value, dict):
        return {mask(name, found=found): mask_json(item, name, found) for name, item in value.items()}
    if isinstance(value, list):
        # In a command's arguments, a flag names the item after it.
        flags = []
        for before in [key, *value]:
            is_flag = isinstance(before, str) and before.startswith("--")
            flags.append(before if is_flag else key)
        return [mask_json(item, flag, found) for item, flag in zip(value, flags, strict=False)]
    if type(value) in (str, int) and _may_name_a_secret(key):
        from thinktui.core.model.named_secrets import is_secret

        if is_secret(key, str(value)):
            if found is not None:
                found.add(str(value))
            return MASK
    return mask(value, is_command=key in ("command", "cmd"), found=found) if isinstance(value, str) else value


@lru_cache(1024)
def _may_name_a_secret(key: str) -> bool:
    return _mentions(f"{key.lower()}:", *_NAME_CUES)


def _mentions(text: str, *cues: str) -> bool:
    return any(map(text.__contains__, cues))


def _hidden(match: re.Match[str], found: set[str]) -> str:
    kept = match[1] if match.re.groups else ""
    found.add(match[0][len(kept) :])
    return kept + MASK


def _is_key_file(source: str) -> bool:
    return _mentions(source, ".pem", "key", "id_", "kube", ".p8") and bool(re.search(_KEY_FILE, source))


def _is_env_file(source: str) -> bool:
    return _mentions(source, *_ENV_CUES) and bool(re.search(f"{_ENV_FILE}|{_PRINTS_THE_ENV}", source))


def _mask_named(text: str, cues: tuple[str, ...], is_command: bool, found: set[str]) -> str:
    from thinktui.core.model.named_secrets import spans_in

    pieces, done = [], 0
    for start, end in spans_in(text, cues, is_command=is_command):
        pieces += [text[done:start], MASK]
        found.add(text[start:end])
        done = end
    return "".join(pieces) + text[done:]
