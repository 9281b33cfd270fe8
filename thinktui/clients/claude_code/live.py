"""The file in which a running Claude Code says what it is doing. Its format is not promised, so it is only a hint."""

import json
import os

from thinktui.clients.claude_code.folders import home, sessions_beside
from thinktui.clients.contract import Glance, Live, Running
from thinktui.clients.payloads import (
    label,
    number,
    text,
)
from thinktui.core.files import read_regular

_STATES = {"busy": "working", "idle": "idle", "shell": "idle", "waiting": "asking"}


class _Live(Live):
    resume = "claude --resume"

    def glance(self, running: Running, agent: str | None) -> Glance | None:
        if not running.pid:
            return None
        path = os.path.join(sessions_beside(running.transcript), f"{running.pid}.json")
        said = json.loads(read_regular(path))
        state, at = _STATES.get(text(said, "status")), number(said, "statusUpdatedAt")
        if state is None or text(said, "sessionId") != running.conversation:
            raise ValueError(f"{path} gives no known status for this conversation")
        # The user has opened a menu of their own.
        is_menu = state == "asking" and text(said, "waitingFor") == "dialog open"
        return Glance("menu" if is_menu else state, at / 1000 if at else os.stat(path).st_mtime)

    def conversation_in(self, pid: int) -> str:
        try:
            return label(json.loads(read_regular(os.path.join(home(), "sessions", f"{pid}.json"))), "sessionId")
        except (OSError, ValueError):
            return ""


LIVE = _Live()
