"""Between the gate and the SDK: takes requests as clients really send them, and ends sessions that were abandoned."""

from contextlib import suppress
from typing import Any

import msgspec
from mcp_types import INVALID_REQUEST
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from thinktui.core.model.entries import DECODE_ERRORS
from thinktui_server.messages import batch_problem, encode, error_reply, parse, takes_batches

MAX_SESSIONS = 1000
"""Each costs the SDK about 40 KB."""
_PATH = "/mcp"
_SESSION_HEADER = "mcp-session-id"


class _Connection(msgspec.Struct):
    """What is known here of one of the SDK's sessions."""

    takes_batches: bool = False
    has_called: bool = False
    open_requests: int = 0


class Front:
    """Wraps the SDK's app, and speaks to it only in HTTP."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._connections: dict[str, _Connection] = {}
        """By session id, the one longest unused first."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"].removesuffix("/") != _PATH:
            await self._app(scope, receive, send)
            return
        # Every reply is JSON, whatever was asked for: clients that name one type, or none, read it all the same.
        headers = [(name, value) for name, value in scope["headers"] if name != b"accept"]
        scope = {**scope, "path": _PATH, "headers": [*headers, (b"accept", b"application/json, text/event-stream")]}
        session_id = Headers(scope=scope).get(_SESSION_HEADER, "")
        connection = self._connections.pop(session_id, None)
        if connection and scope["method"] != "DELETE":
            self._connections[session_id] = connection
        connection = connection or _Connection()
        connection.open_requests += 1
        try:
            if scope["method"] == "POST":
                await self._post(scope, receive, send, connection)
            else:
                await self._app(scope, receive, send)
        finally:
            connection.open_requests -= 1

    async def _post(self, scope: Scope, receive: Receive, send: Send, connection: _Connection) -> None:
        try:
            body = await Request(scope, receive).body()
        except ClientDisconnect:
            return
        message = None
        with suppress(*DECODE_ERRORS):  # What cannot be mended goes on as it is, for the SDK to refuse.
            message = parse(body)
            body = encode(message)
        if isinstance(message, list):
            response = await self._answer_batch(scope, receive, message, connection)
            await response(scope, receive, send)
        elif _method_of(message) == "initialize":
            await self._initialize(scope, _giving(body, receive), send, message)
        else:
            connection.has_called |= _method_of(message) == "tools/call"
            await self._app(scope, _giving(body, receive), send)

    async def _answer_batch(
        self, scope: Scope, receive: Receive, batch: list[Any], connection: _Connection
    ) -> Response:
        if (session_id := Headers(scope=scope).get(_SESSION_HEADER)) and session_id not in self._connections:
            return JSONResponse(error_reply(INVALID_REQUEST, "Session not found"), 404)
        if problem := batch_problem(batch, agreed=connection.takes_batches):
            return JSONResponse(error_reply(INVALID_REQUEST, problem), 400)
        replies = []
        for message in batch:
            connection.has_called |= _method_of(message) == "tools/call"
            status, reply = await self._ask(scope, _giving(encode(message), receive))
            if status == 404:
                return Response(reply, status, media_type="application/json")  # The session has ended.
            replies += [reply] if reply else []
        return Response(b"[%s]" % b",".join(replies), media_type="application/json") if replies else Response(None, 202)

    async def _initialize(self, scope: Scope, receive: Receive, send: Send, request: Any) -> None:
        async def note_session(message: Message) -> None:
            if message.get("status") == 200 and (session_id := Headers(raw=message["headers"]).get(_SESSION_HEADER)):
                self._connections.setdefault(session_id, _Connection()).takes_batches = takes_batches(request)
            await send(message)

        if len(self._connections) >= MAX_SESSIONS and (abandoned := self._most_likely_abandoned()):
            del self._connections[abandoned]
            ending = {**scope, "method": "DELETE", "headers": [(_SESSION_HEADER.encode(), abandoned.encode())]}
            await self._ask(ending, _giving(b"", receive))
        await self._app(scope, receive, note_session)

    def _most_likely_abandoned(self) -> str | None:
        """A client that reconnects in a loop must push out its own sessions, before those of agents at work."""
        idle = [(session_id, found) for session_id, found in self._connections.items() if not found.open_requests]
        # The newest have not had the time to call.
        unused = (session_id for session_id, found in idle[: -MAX_SESSIONS // 10] if not found.has_called)
        return next(unused, idle[0][0] if idle else None)

    async def _ask(self, scope: Scope, receive: Receive) -> tuple[int, bytes]:
        sent: list[Message] = []

        async def keep(message: Message) -> None:
            sent.append(message)

        await self._app(dict(scope), receive, keep)
        return sent[0]["status"], b"".join(message.get("body", b"") for message in sent)


def _method_of(message: Any) -> Any:
    return message.get("method") if isinstance(message, dict) else None


def _giving(body: bytes, receive: Receive) -> Receive:
    """Gives this body, and then whatever else happens, such as the client leaving."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def receive_body() -> Message:
        return unread.pop() if unread else await receive()

    return receive_body
