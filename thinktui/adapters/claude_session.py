"""The file in which a running Claude Code says what it is doing. Its format is not promised, so it is only a hint."""

import json
import os

from thinktui.adapters.events import Glance
from thinktui.adapters.payloads import label, number, text
from thinktui.core.storage.files import read_regular

_STATES = {"busy": "working", "idle": "idle", "shell": "idle", "waiting": "asking"}


def folder_beside(transcript: str) -> str:
    return os.path.normpath(os.path.join(transcript, "..", "..", "..", "sessions"))


def glance(transcript: str, conversation: str, pid: int) -> Glance:
    """Raises OSError or ValueError, with the reason, if the file does not tell."""
    path = os.path.join(folder_beside(transcript), f"{pid}.json")
    said = json.loads(read_regular(path))
    state, at = _STATES.get(text(said, "status")), number(said, "statusUpdatedAt")
    if state is None or text(said, "sessionId") != conversation:
        raise ValueError(f"{path} gives no known status for this conversation")
    # The user has opened a menu of their own.
    is_menu = state == "asking" and text(said, "waitingFor") == "dialog open"
    return Glance("menu" if is_menu else state, at / 1000 if at else os.stat(path).st_mtime)


def conversation_in(folder: str, pid: int) -> str:
    try:
        return label(json.loads(read_regular(os.path.join(folder, f"{pid}.json"))), "sessionId")
    except (OSError, ValueError):
        return ""
