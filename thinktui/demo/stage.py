"""Plays the scripted agents through a real server and real hooks, on a spool that is thrown away afterwards."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count, cycle
from pathlib import Path
from typing import Any, assert_never

from thinktui.core.model.our_tools import MESSAGE_HEADING
from thinktui.core.model.text import one_line
from thinktui.demo.stories import STORIES, Beat, Call, Finishes, Hears, Runs, Story, Summarises
from thinktui.machines.local import LocalMachine
from thinktui.setup.connection import Connection, ConnectionFailed

_USERS_SETTINGS = ("MAX_HISTORY_SIZE", "THINK_MAX_LENGTH", "THINKTUI_TOOLS", "THINKTUI_HOOKS", "CLAUDE_CODE_SESSION_ID")
_LONGEST_SHOWN_SECONDS = 2.5


class Client:
    def __init__(self, story: Story, machine: LocalMachine, folder: Path) -> None:
        project = folder / story.project
        (project / ".git").mkdir(parents=True)
        (project / ".git" / "HEAD").write_text(f"ref: refs/heads/{story.git_branch}\n")
        self._story = story
        self._transcript = project / "transcript.jsonl"
        self._flags = ["--spool", str(machine.root), "--project", str(project)]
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


class Agent:
    def __init__(self, story: Story, client: Client, stop: threading.Event, speed: float) -> None:
        self._story, self._client, self._stop, self._speed = story, client, stop, speed
        self._call_numbers = count(1)
        self._unanswered: list[str] = []

    def play(self) -> None:
        with suppress(ConnectionFailed):
            self._pause(self._story.starts_after)
            if self._client.server:
                self._client.server.initialize(self._story.client)
            for beat in chain(self._story.beats, cycle(self._story.for_ever)):
                self._act(beat)
                self._answer_messages()

    def _act(self, beat: Beat) -> None:
        match beat:
            case Hears():
                self._send("UserPromptSubmit", prompt=beat.text)
            case Summarises():
                self._client.save_summary(beat.text)
            case Call():
                self._think(beat)
                self._pause(0 if self._unanswered else self._story.pace)
            case Runs():
                self._run(beat)
            case Finishes():
                while self._send("Stop", last_assistant_message=beat.text):
                    self._answer_messages()
            case _:
                assert_never(beat)

    def _think(self, call: Call) -> None:
        assert self._client.server
        fields = self._call_fields(f"mcp__thinktui__{call.tool}", call.arguments)
        self._send("PreToolUse", **fields)
        params = {"name": call.tool, "arguments": call.arguments, "_meta": {"callId": fields["tool_use_id"]}}
        result = self._client.server.request("tools/call", params, seconds=86400)
        self._unanswered += [block["text"] for block in result["content"][1:]]
        self._send("PostToolUse", **fields)

    def _run(self, beat: Runs) -> None:
        fields = self._call_fields(beat.tool, beat.arguments)
        if self._send("PreToolUse", **fields).get("permissionDecision") == "deny":
            return
        if beat.asks_for:
            self._send("PermissionRequest", **fields)
        self._pause(beat.asks_for + min(beat.seconds, _LONGEST_SHOWN_SECONDS))
        fields["duration_ms"] = beat.seconds * 1000
        if beat.exit_code:
            self._send("PostToolUseFailure", **fields, error=f"Exit code {beat.exit_code}\n{beat.output}")
        else:
            self._send("PostToolUse", **fields, tool_response=beat.output)

    def _answer_messages(self) -> None:
        while self._unanswered:
            self._pause(1)
            message = one_line(self._unanswered.pop(0).partition(MESSAGE_HEADING)[2].partition("\n")[2], 200)
            words = f'You said: "{message}" Noted. I am a script and will carry on, but a model could change course.'
            if self._client.server:
                self._think(Call("think", {"thought": words}))
            else:
                self._client.save_words(words)

    def _call_fields(self, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        call_id = f"{self._story.project}-{next(self._call_numbers)}"
        return {"tool_name": tool, "tool_input": arguments, "tool_use_id": call_id}

    def _send(self, event: str, **fields: object) -> dict[str, Any]:
        answer = self._client.send(event, **fields)
        self._unanswered += [text for text in answer.values() if MESSAGE_HEADING in text]
        return answer

    def _pause(self, seconds: float) -> None:
        if self._stop.wait(seconds / self._speed):
            raise ConnectionFailed("the demo has ended")


@contextmanager
def running_demo(speed: float = 1) -> Iterator[LocalMachine]:
    stop = threading.Event()
    with tempfile.TemporaryDirectory(prefix="thinktui-demo-", ignore_cleanup_errors=True) as folder:
        machine = LocalMachine(Path(folder) / "spool")
        machine.spool.create()
        clients = [Client(story, machine, Path(folder)) for story in STORIES]
        try:
            for story, client in zip(STORIES, clients, strict=True):
                threading.Thread(target=Agent(story, client, stop, speed).play, daemon=True).start()
            yield machine
        finally:
            stop.set()
            for client in clients:
                client.close()
