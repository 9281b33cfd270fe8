"""Where it keeps its files."""

import os

from thinktui.clients.json_lines import lines_with
from thinktui.clients.payloads import (
    items,
    parsed,
    text,
)
from thinktui.core.files import read_regular


def home() -> str:
    return os.path.normpath(os.path.expanduser(os.environ.get("CODEX_HOME") or "~/.codex"))


def home_of(transcript: str) -> str:
    is_archived = os.path.basename(os.path.dirname(transcript)) == "archived_sessions"
    return os.path.normpath(os.path.join(transcript, *[".."] * (2 if is_archived else 5)))


def index_in(home: str) -> str:
    """It has the conversations' names."""
    return os.path.join(home, "session_index.jsonl")


def is_imported_from_a_file(home: str, thread: str) -> bool:
    """It began as a copy of another client's transcript, and that is still there."""
    try:
        imports = parsed(read_regular(os.path.join(home, "external_agent_session_imports.json")).decode())
    except (OSError, ValueError):
        return False
    records = (record for record in items(imports, "records") if text(record, "imported_thread_id") == thread)
    return any(os.path.isfile(text(record, "source_path")) for record in records)


def title_of(home: str, thread: str) -> str:
    if not thread:
        return ""
    named = (line for line in lines_with(index_in(home), thread) if line.get("id") == thread)
    return text(next(named, None), "thread_name")
