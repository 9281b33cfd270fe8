"""Streamable HTTP, for running headless: who may reach it, requests as clients really send them, and idle sessions."""

import hmac
import ipaddress
import os
import signal
import socket
import sys
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from types import FrameType
from typing import Any
from urllib.parse import urlsplit

import msgspec
import uvicorn
from mcp.server.transport_security import TransportSecuritySettings
from mcp_types import INVALID_REQUEST
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from thinktui import __version__
from thinktui.core.model.entries import DECODE_ERRORS
from thinktui.core.model.errors import ThinktuiError
from thinktui_server.accounts import Address, Listener, can_tell
from thinktui_server.messages import batch_problem, encode, error_reply, parse, takes_batches
from thinktui_server.service import Service
from thinktui_server.settings import Settings
from thinktui_server.wire import MAX_MESSAGE_BYTES

_LOOPBACK_NAMES = {"localhost", "127.0.0.1", "::1"}
MAX_SESSIONS = 1000
"""Each costs the SDK about 40 KB."""
_PATH = "/mcp"
_SESSION_HEADER = "mcp-session-id"
# An agent may go quiet overnight, and not every client recovers when its session is forgotten.
_SESSION_IDLE_SECONDS = 86400
_ABOUT_THE_TOKEN = "set THINKTUI_TOKEN to a long random text, and have each client send it as Authorization: Bearer"
_ONLY_ITS_USER = f"This server answers only the account that started it. To let others in, {_ABOUT_THE_TOKEN}.\n"


class Gate:
    """Keeps out web pages, by Host and Origin, and other people, by the token or else by their account."""

    def __init__(
        self, app: ASGIApp, names: Iterable[str], token: str, *, any_address: bool, own_peers: Container[Address] = ()
    ) -> None:
        self._own_peers = own_peers
        self._app = app
        self._names = _LOOPBACK_NAMES | {_host_of(f"//{name}") or name.lower() for name in names}
        self._token = os.fsencode(token)
        self._any_address = any_address

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> PlainTextResponse | None:
        headers = Headers(scope=scope)
        host = _host_of(f"//{headers.get('host', '')}")
        # Rebinding needs a name, so a bare address is safe as a Host. As an Origin it may be anyone's page.
        if host not in self._names and not (self._any_address and _is_address(host)):
            return PlainTextResponse("This Host is not allowed. Start the server with --allow-host NAME.\n", 421)
        if any(_host_of(origin) not in self._names for origin in headers.getlist("origin")):
            return PlainTextResponse("This Origin is not allowed.\n", 403)
        if scope["path"] == "/healthz":
            return None
        if not self._token:
            return None if scope.get("client") in self._own_peers else PlainTextResponse(_ONLY_ITS_USER, 403)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(token.strip().encode("latin-1"), self._token):
            return PlainTextResponse("Send the token as Authorization: Bearer.\n", 401, {"WWW-Authenticate": "Bearer"})
        return None


def _host_of(url: str) -> str | None:
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    return None if "@" in parts.netloc else parts.hostname


def _is_address(host: str | None) -> bool:
    try:
        ipaddress.ip_address(host or "")
    except ValueError:
        return False
    return True


class _Connection(msgspec.Struct):
    """What is known here of one of the SDK's sessions."""

    takes_batches: bool = False
    has_called: bool = False
    open_requests: int = 0


class Front:
    """Wraps the SDK's app, and speaks to it only in HTTP."""

    def __init__(self, app: ASGIApp, on_end: Callable[[str], None]) -> None:
        self._app, self._on_end = app, on_end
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
        if scope["method"] == "DELETE":
            self._on_end(session_id)
        elif connection:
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
            body = await _body_within_limit(Request(scope, receive))
        except ClientDisconnect:
            return
        if body is None:
            await PlainTextResponse(f"A request takes at most {MAX_MESSAGE_BYTES} bytes.\n", 413)(scope, receive, send)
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
            self._on_end(abandoned)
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


async def _body_within_limit(request: Request) -> bytes | None:
    if int(request.headers.get("content-length", 0)) > MAX_MESSAGE_BYTES:
        return None
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_MESSAGE_BYTES:
            return None
    return bytes(body)


def _method_of(message: Any) -> Any:
    return message.get("method") if isinstance(message, dict) else None


def _giving(body: bytes, receive: Receive) -> Receive:
    """Gives this body, and then whatever else happens, such as the client leaving."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def receive_body() -> Message:
        return unread.pop() if unread else await receive()

    return receive_body


class _Server(uvicorn.Server):
    """Lets held calls go as soon as it is told to end."""

    def __init__(self, config: uvicorn.Config, service: Service) -> None:
        super().__init__(config)
        self._service = service

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._service.closing = True
        super().handle_exit(sig, frame)


async def _health(request: Request) -> JSONResponse:
    return JSONResponse({"status": "ok", "version": __version__})


def serve_http(settings: Settings) -> None:
    token = os.environ.get("THINKTUI_TOKEN", "").strip()
    listener, is_loopback = _listen(settings.host, settings.port, has_token=bool(token))
    service = Service(settings)
    app = service.server.streamable_http_app(
        json_response=True,
        json_cancel_on_disconnect=True,
        session_idle_timeout=_SESSION_IDLE_SECONDS,
        # The gate checks Host and Origin, on every route and on any address.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        custom_starlette_routes=[Route("/healthz", _health)],
    )
    names = {settings.host, *settings.allowed_hosts} | (set() if is_loopback else {socket.gethostname()})
    own_peers = listener.own_peers if isinstance(listener, Listener) else set()
    gate = Gate(Front(app, service.end_connection), names, token, any_address=not is_loopback, own_peers=own_peers)
    config = uvicorn.Config(
        gate,
        log_config=None,
        access_log=settings.verbose,
        timeout_graceful_shutdown=2,
        ws="none",
        # Another loop would not call the listener's `accept`, and a proxy's header could name any caller.
        loop="asyncio",
        proxy_headers=False,
    )
    # Uvicorn raises the signal again once it has shut down. This turns that into a normal exit.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    service.start("http")
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    print(f"thinktui-server: listening on http://{host}:{listener.getsockname()[1]}/mcp", file=sys.stderr, flush=True)
    try:
        _Server(config, service).run([listener])
    finally:
        service.stop()


def _listen(host: str, port: int, *, has_token: bool) -> tuple[socket.socket, bool]:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, _, protocol, _, address = min(found, key=lambda info: info[0] != socket.AF_INET)
        is_loopback = ipaddress.ip_address(address[0]).is_loopback
        if not is_loopback and not has_token:
            raise ThinktuiError(f"set THINKTUI_TOKEN to listen on {host}, which other machines can reach")
        if not has_token and not can_tell(str(address[0]), family):
            raise ThinktuiError(f"this system does not say which account is calling, so {_ABOUT_THE_TOKEN}")
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise ThinktuiError(f"cannot listen on {host}:{port}: {reason}") from None
    # Asyncio turns off Nagle's delay, 40 ms a reply, only on a socket that names its protocol.
    kind = socket.socket if has_token else Listener
    return kind(family, socket.SOCK_STREAM, protocol, listener.detach()), is_loopback
