"""opencode runs any tool unasked by default, has two layouts of its file, and takes hooks as a plugin."""

import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from thinktui.clients.installation import Finding, Installation, folder_from
from thinktui.configs.config_file import NAME, CannotEdit, ConfigFile, Settings
from thinktui.configs.hook_entries import Plugin
from thinktui.configs.server_entries import NEEDED_TOOLS, Layout, ServerEntry

_VERSION_1 = Layout(("mcp",), lambda command: {"type": "local", "command": command})
# In code mode, version 2 hides tools behind a script runner.
_VERSION_2 = Layout(("mcp", "servers"), lambda command: _VERSION_1.spell(command) | {"codemode": False})


def installation(name: str) -> Installation:
    return Installation(
        name,
        ServerEntry(_config(), _layout),
        "AGENTS.md",
        hooks=Plugin(_config().parent / "plugins" / f"{NAME}.js", name, Path(__file__).with_name("plugin.js")),
        server_checks=(_not_permitted,),
        hook_checks=(_plugin_cannot_load,),
        why_no_hooks=_why_no_hooks,
    )


def _config() -> Path:
    folder = (folder_from("XDG_CONFIG_HOME") or Path.home() / ".config") / "opencode"
    with_comments = folder / "opencode.jsonc"
    return with_comments if with_comments.exists() else folder / "opencode.json"


def _layout(settings: Settings) -> Layout:
    """The one that the file already has, else that of the installed program."""
    if isinstance(table := settings.get("mcp"), dict) and table:
        return _VERSION_2 if isinstance(table.get("servers"), dict) and "type" not in table["servers"] else _VERSION_1
    if program := shutil.which("opencode"):
        with suppress(OSError, subprocess.SubprocessError):
            said = subprocess.run([program, "--version"], capture_output=True, timeout=10, check=True).stdout
            if (major := re.search(rb"(\d+)\.\d+", said)) and int(major[1]) >= 2:
                return _VERSION_2
    return _VERSION_1


def _why_no_hooks() -> str:
    with suppress(CannotEdit):
        if _layout(ConfigFile(_config()).read()) is _VERSION_2 or _layout({}) is _VERSION_2:
            return "opencode 2 has another plugin interface, and cannot load thinktui's plugin"
    return ""


def _plugin_cannot_load(reinstall: str) -> Iterator[Finding]:
    if reason := _why_no_hooks():
        yield Finding("FAIL", reason, "thinktui install opencode --no-hooks; its thinking tools still work")


def _not_permitted(reinstall: str) -> Iterator[Finding]:
    settings = ConfigFile(_config()).read()
    switches, permission = settings.get("tools"), settings.get("permission")
    rules = []
    if isinstance(switches, dict):
        rules = [(name, "allow" if on else "deny") for name, on in switches.items()]
    if permission:
        rules += permission.items() if isinstance(permission, dict) else [("*", permission)]
    verdicts: dict[str, object] = {}
    for pattern, verdict in rules:  # The last rule that matches decides.
        verdicts |= {tool: verdict for tool in NEEDED_TOOLS if fnmatchcase(f"{NAME}_{tool}", pattern)}
    fix = f'end the permission table in {_config()} with "{NAME}_*": "allow"'
    if "deny" in verdicts.values():
        yield Finding("FAIL", "its settings deny our tools", fix)
    elif "ask" in verdicts.values():
        yield Finding("FAIL", "its settings make it ask at each thought, and `opencode run` refuses our tools", fix)
