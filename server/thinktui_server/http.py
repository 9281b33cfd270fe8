"""Streamable HTTP, for running headless."""

import ipaddress
import os
import signal
import socket
import sys
from types import FrameType

import uvicorn
from mcp.server.transport_security import RequestBodyLimitMiddleware, TransportSecuritySettings
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from thinktui import __version__
from thinktui.core.model.errors import ThinktuiError
from thinktui_server.gate import Gate
from thinktui_server.http_front import Front
from thinktui_server.service import Service
from thinktui_server.settings import Settings
from thinktui_server.wire import MAX_MESSAGE_BYTES

# An agent may go quiet overnight, and not every client recovers when its session is forgotten.
_SESSION_IDLE_SECONDS = 86400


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
    gate = Gate(RequestBodyLimitMiddleware(Front(app), MAX_MESSAGE_BYTES), names, token, any_address=not is_loopback)
    config = uvicorn.Config(gate, log_config=None, access_log=settings.verbose, timeout_graceful_shutdown=2, ws="none")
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
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise ThinktuiError(f"cannot listen on {host}:{port}: {reason}") from None
    # Asyncio turns off Nagle's delay, 40 ms a reply, only on a socket that names its protocol.
    return socket.socket(family, socket.SOCK_STREAM, protocol, listener.detach()), is_loopback
