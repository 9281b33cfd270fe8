"""A second client of Codex's daemon, which alone knows of an approval. The daemon is labelled experimental.

Whatever goes wrong is an OSError with the reason.
"""

import json
import os
import time
from contextlib import ExitStack, suppress
from uuid import uuid4

from thinktui import __version__
from thinktui.clients.contract import Glance
from thinktui.clients.events import Json
from thinktui.clients.payloads import items, member, text

_SECONDS = 1.0
_APPROVAL = "item/commandExecution/requestApproval"
_OWN_FIELDS = ("threadId", "turnId", "itemId", "approvalId", "startedAtMs", "commandActions", "availableDecisions")


def socket_of(home: str) -> str | None:
    path = os.path.realpath(os.path.join(home, "app-server-control", "app-server-control.sock"))
    return path if os.name == "posix" and os.path.exists(path) else None


class Daemon:
    def __init__(self, home: str) -> None:
        if (path := socket_of(home)) is None:
            raise FileNotFoundError("its daemon is not running")
        from websockets.exceptions import WebSocketException
        from websockets.sync.client import unix_connect

        self._failures = (WebSocketException, ValueError)
        self._calls, self._closing = 0, ExitStack()
        self._requests: dict[object, object] = {}
        """By id, the approvals that are still open."""
        try:
            connecting = unix_connect(path, compression=None, open_timeout=_SECONDS, close_timeout=0.1, max_size=None)
            self._socket = self._closing.enter_context(connecting)
        except WebSocketException as error:
            raise OSError(f"its daemon refused the connection: {error}") from error
        try:
            # Without this capability, a request is told without the further permissions that it asks for.
            capabilities = {"experimentalApi": True}
            self._call(
                "initialize", {"clientInfo": {"name": "thinktui", "version": __version__}, "capabilities": capabilities}
            )
            self._send({"method": "initialized"})
        except OSError:
            self.close()
            raise

    def close(self) -> None:
        self._closing.close()

    def glance(self, thread: str) -> Glance:
        status = member(self._call("thread/read", {"threadId": thread}), "thread", "status")
        if text(status, "type") == "systemError":
            return Glance("failed", time.time())
        if text(status, "type") not in ("active", "idle"):
            raise OSError("its daemon does not run this conversation")
        if text(status, "type") == "idle":
            return Glance("idle", time.time())
        if "waitingOnApproval" in (flags := items(status, "activeFlags")):
            return Glance("asking", time.time())
        return Glance("questioning" if "waitingOnUserInput" in flags else "working", time.time())

    def pending_command(self, thread: str, call_id: str) -> tuple[object, Json]:
        """The id of a call's request, and all that it says of what would run."""
        # Only for a thread that asks, since this would also load one that is not running.
        if self.glance(thread).state == "asking":
            self._call("thread/resume", {"threadId": thread, "excludeTurns": True})
            with suppress(TimeoutError):
                while True:
                    for request_id, asked in self._requests.items():
                        own_id = text(asked, "approvalId") or text(asked, "itemId")
                        if isinstance(asked, dict) and (asked.get("threadId"), own_id) == (thread, call_id):
                            return request_id, _shown(asked)
                    self._receive(_SECONDS / 2)
        raise OSError("its daemon does not have this request")

    def start_turn(self, thread: str, prompt: str) -> None:
        """Through its queue, which keeps the thread's mode and model. If this fails, the prompt is not left there."""
        about: Json = {"threadId": thread}
        if self.glance(thread).state not in ("idle", "failed") or self._queue(thread):
            raise OSError("it is at work, or has other messages queued")
        message = {"clientUserMessageId": str(uuid4()), "input": [{"type": "text", "text": prompt}]}
        added = about | {
            "queuedSubmissionId": text(self._call("thread/queue/add", about | message), "queuedSubmission", "id")
        }
        try:
            # After an interruption the queue is paused. Otherwise the turn has begun, and this is refused.
            self._call("thread/queue/start", added)
        except OSError:
            if self._queue(thread) and member(self._call("thread/queue/delete", added), "deleted"):
                raise

    def _queue(self, thread: str) -> list[object]:
        return items(self._call("thread/queue/list", {"threadId": thread}), "data")

    def is_open(self, request_id: object) -> bool:
        with suppress(TimeoutError):
            while True:
                self._receive(0)
        return request_id in self._requests

    def answer(self, request_id: object, *, allows: bool) -> None:
        self._send({"id": request_id, "result": {"decision": "accept" if allows else "decline"}})
        while request_id in self._requests:
            self._receive(2 * _SECONDS)

    def _call(self, method: str, params: Json) -> object:
        self._calls += 1
        self._send({"id": self._calls, "method": method, "params": params})
        deadline = time.monotonic() + _SECONDS
        while True:
            message = self._receive(max(0, deadline - time.monotonic()))
            if member(message, "id") == self._calls and not text(message, "method"):
                if member(message, "error"):
                    raise OSError(f"its daemon refused {method}: {text(message, 'error', 'message')}")
                return member(message, "result")

    def _send(self, message: Json) -> None:
        try:
            self._socket.send(json.dumps(message))
        except self._failures as error:
            raise OSError(f"its daemon has gone: {error}") from error

    def _receive(self, seconds: float) -> object:
        try:
            message: object = json.loads(self._socket.recv(seconds))
        except self._failures as error:
            raise OSError(f"its daemon has gone, or is not understood: {error}") from error
        if text(message, "method") == _APPROVAL and isinstance(request_id := member(message, "id"), int | str):
            self._requests[request_id] = member(message, "params")
        elif text(message, "method") == "serverRequest/resolved":
            resolved = member(message, "params", "requestId")
            self._requests = {key: asked for key, asked in self._requests.items() if key != resolved}
        return message


def _shown(asked: Json) -> Json:
    """What is only proposed is not granted by allowing once."""
    shown = {}
    for name, value in asked.items():
        is_its_own = name in _OWN_FIELDS or name.startswith("proposed")
        if value and not is_its_own and (name, value) != ("kind", "command"):
            shown[name] = value
    return shown
