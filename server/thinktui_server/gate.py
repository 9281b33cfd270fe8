"""Who may reach the server over HTTP."""

import hmac
import ipaddress
import os
from collections.abc import Iterable
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

_LOOPBACK_NAMES = {"localhost", "127.0.0.1", "::1"}


class Gate:
    """Checks Host, Origin and the bearer token, so that a web page cannot reach the server through a browser."""

    def __init__(self, app: ASGIApp, names: Iterable[str], token: str, *, any_address: bool) -> None:
        self._app = app
        self._names = _LOOPBACK_NAMES | {_host_of(f"//{name}") or name.lower() for name in names}
        self._token = os.fsencode(token)
        self._any_address = any_address

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Headers(scope=scope), scope["path"]) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, headers: Headers, path: str) -> PlainTextResponse | None:
        host = _host_of(f"//{headers.get('host', '')}")
        # Rebinding needs a name, so a bare address is safe as a Host. As an Origin it may be anyone's page.
        if host not in self._names and not (self._any_address and _is_address(host)):
            return PlainTextResponse("This Host is not allowed. Start the server with --allow-host NAME.\n", 421)
        if any(_host_of(origin) not in self._names for origin in headers.getlist("origin")):
            return PlainTextResponse("This Origin is not allowed.\n", 403)
        if self._token and path != "/healthz":
            scheme, _, token = headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(token.strip().encode("latin-1"), self._token):
                return PlainTextResponse(
                    "Send the token as Authorization: Bearer.\n", 401, {"WWW-Authenticate": "Bearer"}
                )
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
