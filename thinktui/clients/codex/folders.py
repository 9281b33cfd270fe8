"""Where it keeps its files."""

import os

from thinktui.clients.payloads import (
    parsed,
    text,
)
from thinktui.core.files import read_regular


def home() -> str:
    return os.path.normpath(os.path.expanduser(os.environ.get("CODEX_HOME") or "~/.codex"))


def home_of(transcript: str) -> str:
    return os.path.normpath(os.path.join(transcript, *[".."] * 5))


def title_of(home: str, thread: str) -> str:
    try:
        lines = read_regular(os.path.join(home, "session_index.jsonl")).decode(errors="replace").split("\n")
    except (OSError, ValueError):
        return ""
    for line in reversed(lines):
        if thread and thread in line:
            return text(parsed(line), "thread_name")
    return ""
