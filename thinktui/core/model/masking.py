"""Hides keys and tokens in well-known formats. It cannot recognise a secret that has no format."""

import re

_SECRET = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----|\Z)"
    r"|(?<![A-Za-z0-9])(?:"
    r"sk-(?=[\w-]{0,60}[A-Z0-9]|[a-z]{20})[\w-]{20,}"  # OpenAI, Anthropic
    r"|[sr]k_(?:live|test)_\w{16,}"  # Stripe
    r"|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}"  # AWS
    r"|AIza[\w-]{35,}|ya29\.[\w-]{20,}"  # Google
    r"|xox[abeprs]-[\w-]{10,}|xapp-[\w-]{10,}"  # Slack
    r"|(?:hf|npm)_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{30,}"
    r"|eyJ[\w-]{8,2000}\.eyJ[\w-]{8,}\.[\w-]*"  # JSON Web Tokens
    r")"
    r"|(?<=[Bb]earer )(?=[\w.~+/-]{0,60}[0-9A-Z])[\w.~+/-]{16,}=*"
    r"|(?P<kept>://[^\s/:@]{0,100}:|(?i:aws_secret_access_key)[\"']?\s{0,5}[=:]\s{0,5}[\"']?)"
    r"(?:[^\s/@]{1,200}(?=@)|[A-Za-z0-9/+]{40})",
    re.ASCII | re.DOTALL,
)


def mask(text: str) -> str:
    return _SECRET.sub(lambda found: f"{found['kept'] or ''}[masked]", text)
