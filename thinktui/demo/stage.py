"""Plays the scripted agents, on a spool that is thrown away afterwards."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count, cycle
from pathlib import Path
from typing import Any, assert_never

from thinktui.clients.connection import ConnectionFailed
from thinktui.core.model.fields import MESSAGE_HEADING
from thinktui.core.model.text import one_line
from thinktui.core.storage.spool import Spool
from thinktui.demo.beats import Beat, Call, Finishes, Hears, Runs, Story, Summarises
from thinktui.demo.client import Client
from thinktui.demo.stories import STORIES

_LONGEST_SHOWN_SECONDS = 2.5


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
def running_demo(speed: float = 1) -> Iterator[Spool]:
    stop = threading.Event()
    with tempfile.TemporaryDirectory(prefix="thinktui-demo-", ignore_cleanup_errors=True) as folder:
        spool = Spool(Path(folder) / "spool")
        spool.create()
        clients = [Client(story, spool, Path(folder)) for story in STORIES]
        try:
            for story, client in zip(STORIES, clients, strict=True):
                threading.Thread(target=Agent(story, client, stop, speed).play, daemon=True).start()
            yield spool
        finally:
            stop.set()
            for client in clients:
                client.close()
