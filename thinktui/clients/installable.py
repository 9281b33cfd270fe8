"""The clients that `install` knows: each package with an `install.py`, and a table of those that have only MCP.

A row is a function, since the client's files depend on the environment.
"""

import sys
from collections.abc import Callable
from pathlib import Path

from thinktui import clients
from thinktui.clients.installation import Installation, app_settings, folder_from
from thinktui.configs.server_entries import Layout, ServerEntry, command_and_args

_ALLOW_ON_SCREEN = "When it first asks about a thinktui tool, choose to allow it always."


def _claude_desktop(name: str) -> Installation:
    local = folder_from("LOCALAPPDATA") if sys.platform == "win32" else None
    store_builds = sorted(local.glob("Packages/Claude_*/LocalCache/Roaming/Claude")) if local else []
    server = ServerEntry(next(iter(store_builds), app_settings() / "Claude") / "claude_desktop_config.json")
    return Installation(name, server, "the preferences in its settings", step_left=_ALLOW_ON_SCREEN)


def _cursor(name: str) -> Installation:
    return Installation(
        name, ServerEntry(Path.home() / ".cursor" / "mcp.json"), "AGENTS.md", step_left=_ALLOW_ON_SCREEN
    )


def _vscode(name: str) -> Installation:
    layout = Layout(("servers",), lambda command: {"type": "stdio"} | command_and_args(command))
    server = ServerEntry(app_settings() / "Code" / "User" / "mcp.json", layout)
    return Installation(name, server, "AGENTS.md", step_left=_ALLOW_ON_SCREEN)


_ONLY_MCP: dict[str, Callable[[str], Installation]] = {
    "claude-desktop": _claude_desktop,
    "cursor": _cursor,
    "vscode": _vscode,
}
USUAL_LAYOUT_CLIENT = "claude-desktop"
"""Its entry is the one to print when no client is named."""
CLIENT_NAMES = tuple(sorted([*_ONLY_MCP, *(name for name, each in clients.every().items() if each.has("install"))]))


def client_named(name: str) -> Installation:
    make = _ONLY_MCP.get(name) or clients.named(name).part("install", "installation")
    assert callable(make)
    installation: Installation = make(name)
    return installation
