"""Answers a client's first requests from the catalogue while the SDK loads.

Importing the SDK takes most of a second, and one major client leaves out a server that is not ready in one. Only
well-formed requests with a fixed answer are served here; the first message of any other kind, every tool call among
them, goes to the SDK. A test holds these answers equal to the SDK's own.
"""

import gc
import json
import os
import sys
import threading
from functools import cache
from typing import TYPE_CHECKING, Any

from thinktui import __version__
from thinktui.core.model.text import well_formed
from thinktui_server import catalogue
from thinktui_server.settings import Settings
from thinktui_server.wire import REPLAY_ID, HookCalls, Wire

if TYPE_CHECKING:
    from thinktui_server.service import Service

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_VERSION = "2026-07-28"
_META = "io.modelcontextprotocol/"
_SERVER_INFO = {"name": catalogue.NAME, "version": __version__}
_CAPABILITIES = {"prompts": {"listChanged": False}, "tools": {"listChanged": False}}
# Long enough for a client to send its opening requests without the import competing for the interpreter.
_LOAD_DELAY_SECONDS = 0.05
# A hook that comes during the import waits this long for the interpreter after each of its many system calls.
_TURN_SECONDS = 0.0002


class EarlyAnswers:
    """The connection until the SDK takes it over."""

    def __init__(self, tools: tuple[str, ...]) -> None:
        self.client = ""
        self.version: str | None = None
        self._capabilities: dict[str, Any] = {}
        self._tools = tools
        self._offer = {"capabilities": _CAPABILITIES, "instructions": catalogue.instructions(tools)}

    @property
    def replay(self) -> list[dict[str, Any]]:
        """The messages that put the SDK in the state that the client believes it is in."""
        client = {"name": well_formed(self.client), "version": ""}
        if self.version == STATELESS_VERSION:
            meta = {f"{_META}protocolVersion": self.version, f"{_META}clientCapabilities": {}}
            return [{"jsonrpc": "2.0", "id": REPLAY_ID, "method": "server/discover", "params": {"_meta": meta}}]
        params = {"protocolVersion": self.version, "capabilities": self._capabilities, "clientInfo": client}
        handshake: list[dict[str, Any]] = [
            {"jsonrpc": "2.0", "id": REPLAY_ID, "method": "initialize", "params": params},
            {"jsonrpc": "2.0", "method": "notifications/initialized"},
        ]
        return handshake if self.version else []

    def answer(self, line: bytes) -> bytes | None:
        """The bytes to send back, which may be none. None if the SDK has to take over."""
        if not line.strip():
            return b""
        try:
            message = json.loads(line.decode())
        except (ValueError, RecursionError):
            return None
        match message:
            case {"jsonrpc": "2.0", "method": "notifications/initialized"} if "id" not in message:
                return b""
            case {"jsonrpc": "2.0", "id": int() | str() as id, "method": str(method)} if type(id) is not bool:
                if (result := self._result(method, message.get("params", {}))) is not None:
                    reply = {"jsonrpc": "2.0", "id": id, "result": result}
                    return json.dumps(reply, separators=(",", ":")).encode() + b"\n"
        return None

    def _result(self, method: str, params: Any) -> dict[str, Any] | None:
        if not isinstance(params, dict) or not isinstance(meta := params.get("_meta", {}), dict):
            return None
        if method == "initialize":
            # A client that gave up waiting for server/discover falls back to this.
            return None if self.version in HANDSHAKE_VERSIONS else self._initialize(params)
        if params.keys() - {"_meta"}:
            return None
        if f"{_META}protocolVersion" in meta:
            return None if self.version in HANDSHAKE_VERSIONS else self._stateless(method, meta)
        if self.version not in HANDSHAKE_VERSIONS:
            return None
        return {} if method == "ping" else self._listing(method)

    def _initialize(self, params: dict[str, Any]) -> dict[str, Any] | None:
        match params:
            case {
                "protocolVersion": str(wanted),
                "capabilities": dict(capabilities),
                "clientInfo": {"name": str(name), "version": str()},
            }:
                self.client, self.version = name, wanted if wanted in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
                self._capabilities = {"roots": {}} if isinstance(capabilities.get("roots"), dict) else {}
                return {"protocolVersion": self.version, "serverInfo": _SERVER_INFO, **self._offer}
        return None

    def _stateless(self, method: str, meta: dict[str, Any]) -> dict[str, Any] | None:
        result = (
            {"supportedVersions": [STATELESS_VERSION], **self._offer}
            if method == "server/discover"
            else self._listing(method)
        )
        has_capabilities = isinstance(meta.get(f"{_META}clientCapabilities"), dict)
        if result is None or meta[f"{_META}protocolVersion"] != STATELESS_VERSION or not has_capabilities:
            return None
        self.version = STATELESS_VERSION
        match meta.get(f"{_META}clientInfo"):
            case {"name": str(name)}:
                self.client = name
        return result | catalogue.UNCACHED | {"_meta": {f"{_META}serverInfo": _SERVER_INFO}}

    def _listing(self, method: str) -> dict[str, Any] | None:
        return catalogue.LISTS[method](self._tools) if method in catalogue.LISTS else None


def serve_stdio(settings: Settings) -> None:
    def open_hook_calls(wire: Wire) -> HookCalls:
        from thinktui_server import hook_calls

        return hook_calls.HookCalls(settings, wire, early.client)

    wire, early = Wire(open_hook_calls), EarlyAnswers(settings.tools)

    @cache
    def load() -> "Service":
        gc.disable()  # Imports make no garbage, and looking for it slows them.
        usual_turn = sys.getswitchinterval()
        sys.setswitchinterval(_TURN_SECONDS)
        from thinktui_server.service import Service

        service = Service(settings)
        service.start(early.client)
        sys.setswitchinterval(usual_turn)
        gc.enable()
        return service

    loader = threading.Timer(_LOAD_DELAY_SECONDS, load)
    loader.daemon = True
    needs_sdk = _answer_while_possible(wire, early, loader)
    loader.cancel()
    if not needs_sdk and not load.cache_info().currsize:
        os._exit(0)  # The client has left. An orderly exit would have to wait for the import.
    if loader.is_alive():
        loader.join()
    from thinktui_server.stdio import serve

    serve(load(), wire, early.replay)


def _answer_while_possible(wire: Wire, early: EarlyAnswers, loader: threading.Thread) -> bool:
    """False if the client left before it needed the SDK."""
    while wire.lines or not wire.ended:
        if not wire.lines:
            wire.read()
            continue
        line = wire.lines[0]
        reply = early.answer(line) if isinstance(line, bytes) else None
        if reply is None:
            return True
        wire.lines.popleft()
        wire.send(reply)
        if early.version and loader.ident is None:
            loader.start()
    return False
