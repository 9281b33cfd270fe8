"""The table of clients. A row is a function, since the client's files depend on the environment."""

import sys
from collections.abc import Callable
from pathlib import Path

from thinktui.clients import claude_code, codex, gemini, opencode
from thinktui.clients.client import Client, app_settings, folder_from
from thinktui.clients.parts import Layout, ServerEntry, command_and_args

_ALLOW_ON_SCREEN = "When it first asks about a thinktui tool, choose to allow it always."


def _claude_desktop(name: str) -> Client:
    local = folder_from("LOCALAPPDATA") if sys.platform == "win32" else None
    store_builds = sorted(local.glob("Packages/Claude_*/LocalCache/Roaming/Claude")) if local else []
    server = ServerEntry(next(iter(store_builds), app_settings() / "Claude") / "claude_desktop_config.json")
    return Client(name, server, "the preferences in its settings", step_left=_ALLOW_ON_SCREEN)


def _cursor(name: str) -> Client:
    return Client(name, ServerEntry(Path.home() / ".cursor" / "mcp.json"), "AGENTS.md", step_left=_ALLOW_ON_SCREEN)


def _vscode(name: str) -> Client:
    layout = Layout(("servers",), lambda command: {"type": "stdio"} | command_and_args(command))
    server = ServerEntry(app_settings() / "Code" / "User" / "mcp.json", layout)
    return Client(name, server, "AGENTS.md", step_left=_ALLOW_ON_SCREEN)


CLIENTS: dict[str, Callable[[str], Client]] = {
    "claude-code": claude_code.client,
    "claude-desktop": _claude_desktop,
    "cursor": _cursor,
    "vscode": _vscode,
    "codex": codex.client,
    "gemini": gemini.client,
    "opencode": opencode.client,
}
CLIENT_NAMES = tuple(CLIENTS)


def client_named(name: str) -> Client:
    return CLIENTS[name](name)
