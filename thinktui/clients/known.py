"""Where each client keeps its servers, and what an entry looks like there."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

CLIENT_NAMES = ("claude-code", "claude-desktop", "cursor", "vscode", "codex", "gemini", "opencode")
ENTRY_NAME = "thinktui"


class Client(NamedTuple):
    name: str
    file: Path
    table: str = "mcpServers"
    home: Path | None = None
    """A folder that shows the client to be installed, where the file's own folder does not."""

    @property
    def is_present(self) -> bool:
        return self.file.exists() or (self.home or self.file.parent).is_dir()

    def entry_path(self, settings: dict[str, Any]) -> tuple[str, ...]:
        if self.name == "opencode" and _is_opencode_2(settings.get("mcp")):
            return ("mcp", "servers", ENTRY_NAME)
        return (self.table, ENTRY_NAME)

    def entry(self, command: list[str], path: tuple[str, ...]) -> dict[str, Any]:
        if self.name == "opencode":
            # In code mode, version 2 hides tools behind a script runner.
            return {"type": "local", "command": command} | ({"codemode": False} if "servers" in path else {})
        return ({"type": "stdio"} if self.name == "vscode" else {}) | {"command": command[0], "args": command[1:]}


def command_of(entry: object) -> list[str] | None:
    """The command line that an entry starts, in any client's spelling."""
    match entry:
        case {"command": [*words]}:
            return [str(word) for word in words] or None
        case {"command": str(program), **rest} if isinstance(arguments := rest.get("args", []), list):
            return [program, *map(str, arguments)]
    return None


def client_named(name: str) -> Client:
    home = Path.home()
    match name:
        case "claude-code":
            folder = _from_environment("CLAUDE_CONFIG_DIR")
            return Client(name, (folder or home) / ".claude.json", home=folder or home / ".claude")
        case "claude-desktop":
            local = _from_environment("LOCALAPPDATA") if sys.platform == "win32" else None
            store_builds = sorted(local.glob("Packages/Claude_*/LocalCache/Roaming/Claude")) if local else []
            return Client(name, next(iter(store_builds), _app_settings() / "Claude") / "claude_desktop_config.json")
        case "cursor":
            return Client(name, home / ".cursor" / "mcp.json")
        case "vscode":
            return Client(name, _app_settings() / "Code" / "User" / "mcp.json", "servers")
        case "codex":
            return Client(name, (_from_environment("CODEX_HOME") or home / ".codex") / "config.toml", "mcp_servers")
        case "gemini":
            return Client(name, home / ".gemini" / "settings.json")
        case _:
            folder = (_from_environment("XDG_CONFIG_HOME") or home / ".config") / "opencode"
            with_comments = folder / "opencode.jsonc"
            return Client(name, with_comments if with_comments.exists() else folder / "opencode.json", "mcp")


def _app_settings() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support"
    if sys.platform == "win32":
        return _from_environment("APPDATA") or Path.home() / "AppData" / "Roaming"
    return _from_environment("XDG_CONFIG_HOME") or Path.home() / ".config"


def _from_environment(variable: str) -> Path | None:
    return Path(value) if (value := os.environ.get(variable)) else None


def _is_opencode_2(table: object) -> bool:
    """By the layout that the file already has, else by the installed program."""
    if isinstance(table, dict) and table:
        return isinstance(table.get("servers"), dict) and "type" not in table["servers"]
    if program := shutil.which("opencode"):
        with suppress(OSError, subprocess.SubprocessError):
            said = subprocess.run([program, "--version"], capture_output=True, timeout=10, check=True).stdout
            major = re.search(rb"(\d+)\.\d+", said)
            return major is not None and int(major[1]) >= 2
    return False
