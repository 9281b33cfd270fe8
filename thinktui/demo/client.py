"""A stand-in for an agent's client. It runs a real server and real hooks, with events shaped as Claude Code's are."""

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from thinktui.clients.connection import Connection, ConnectionFailed
from thinktui.core.storage.spool import Spool
from thinktui.demo.beats import Story

_USERS_SETTINGS = ("MAX_HISTORY_SIZE", "THINK_MAX_LENGTH", "THINKTUI_TOOLS", "THINKTUI_HOOKS", "CLAUDE_CODE_SESSION_ID")


class Client:
    def __init__(self, story: Story, spool: Spool, folder: Path) -> None:
        project = folder / story.project
        (project / ".git").mkdir(parents=True)
        (project / ".git" / "HEAD").write_text(f"ref: refs/heads/{story.git_branch}\n")
        self._story = story
        self._transcript = project / "transcript.jsonl"
        self._flags = ["--spool", str(spool.root), "--project", str(project)]
        self._env = {name: value for name, value in os.environ.items() if name not in _USERS_SETTINGS}
        self._hook: subprocess.Popen[bytes] | None = None
        self._is_closed = False
        self._closing = threading.Lock()
        command = [sys.executable, "-P", "-m", "thinktui_server", *self._flags]
        self.server = Connection(command, env=self._env) if story.calls else None

    def send(self, name: str, **fields: object) -> dict[str, Any]:
        """Runs the hook for one event, and returns its answer."""
        if not self._story.has_hooks:
            return {}
        event = {"hook_event_name": name, "session_id": self._story.project, "transcript_path": str(self._transcript)}
        command = [sys.executable, "-P", "-m", "thinktui.hooks", self._story.client, *self._flags]
        with self._closing:
            if self._is_closed:
                raise ConnectionFailed("the demo has ended")
            self._hook = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=self._env)
        answer: dict[str, Any] = json.loads(self._hook.communicate(json.dumps(event | fields).encode())[0] or "{}")
        specific: dict[str, Any] = answer.get("hookSpecificOutput", answer)
        return specific

    def save_summary(self, text: str) -> None:
        self._write({"type": "assistant", "message": {"content": [{"type": "thinking", "thinking": text}]}})

    def save_words(self, text: str) -> None:
        self._write({"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}})

    def close(self) -> None:
        with self._closing:
            self._is_closed = True
        if self._hook:
            self._hook.kill()
            self._hook.wait()
        if self.server:
            self.server.close(patience=0)

    def _write(self, line: object) -> None:
        with suppress(OSError), self._transcript.open("a", encoding="utf-8") as file:
            file.write(json.dumps(line) + "\n")
