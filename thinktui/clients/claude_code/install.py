"""Claude Code keeps its servers in one file, and its permissions and hooks in another."""

import shlex
import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from thinktui.clients.claude_code import REASONING_ADVICE
from thinktui.clients.claude_code.hooks import HOOKS
from thinktui.clients.claude_code.mod import Mod
from thinktui.clients.installation import Finding, Installation, folder_from, is_working_in, not_plain_json
from thinktui.clients.payloads import members
from thinktui.configs.config_file import NAME, ConfigFile, Settings, strings_at, value_at
from thinktui.configs.hook_entries import CommandHooks, time_limits
from thinktui.configs.launch import Launch
from thinktui.configs.server_entries import NEEDED_TOOLS, AllowList, ServerEntry
from thinktui.core.model.our_tools import OUR_TOOLS

_SERVER = f"mcp__{NAME}"
_NEEDED_RULES = [f"{_SERVER}__{tool}" for tool in NEEDED_TOOLS]


def installation(name: str) -> Installation:
    settings = _folder() / "settings.json"
    limits = time_limits(HOOKS.events, HOOKS.before_tool)
    return Installation(
        name,
        ServerEntry(_state_file()),
        "CLAUDE.md",
        permission=AllowList(settings, ("permissions", "allow"), [f"{_SERVER}__{tool}" for tool in OUR_TOOLS]),
        hooks=CommandHooks(settings, name, limits, _handler, served=HOOKS.served, waits_in="PermissionRequest"),
        waker=Mod(_folder() / "skills" / NAME, name),
        server_checks=(_disabled_in_projects, _kept_out, _not_permitted, partial(not_plain_json, settings)),
        hook_checks=(_hooks_disabled,),
        lacks_reasoning=_lacks_reasoning,
        home=_folder(),
    )


def _folder() -> Path:
    return folder_from("CLAUDE_CONFIG_DIR") or Path.home() / ".claude"


def _state_file() -> Path:
    return (folder_from("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json"


def _handler(command: list[str], seconds: int) -> Settings:
    if sys.platform == "win32":
        # Its shell there is bash or PowerShell, which quote differently. This form needs neither.
        return {"command": command[0], "args": command[1:], "timeout": seconds}
    return {"command": shlex.join(command), "timeout": seconds}


def _layers() -> dict[Path, Settings]:
    """The settings that apply in the current folder, weakest first."""
    project = Path.cwd() / ".claude"
    paths = (_folder() / "settings.json", project / "settings.json", project / "settings.local.json")
    return {path: ConfigFile(path).read() for path in paths}


def _lacks_reasoning() -> str:
    said = [layer["showThinkingSummaries"] for layer in _layers().values() if "showThinkingSummaries" in layer]
    return "" if said[-1:] == [True] else REASONING_ADVICE


def _disabled_in_projects(reinstall: str) -> Iterator[Finding]:
    projects = ConfigFile(_state_file()).read().get("projects")
    for folder in members(projects):
        if NAME in strings_at(projects, folder, "disabledMcpServers"):
            fix = "start claude in that folder, and enable thinktui in /mcp"
            yield Finding("FAIL" if is_working_in(folder) else "warn", f"the server is disabled in {folder}", fix)


def _kept_out(reinstall: str) -> Iterator[Finding]:
    server = Launch.of_entry(ServerEntry(_state_file()).read())
    spellings = ({"serverName": NAME}, {"serverCommand": server.command if server else None})

    def lists(key: str) -> dict[Path, bool]:
        """The files that have such a list, and whether it names our server."""
        found = {path: layer[key] for path, layer in _layers().items() if isinstance(layer.get(key), list)}
        return {path: any(ours in servers for ours in spellings) for path, servers in found.items()}

    for path, is_named in lists("deniedMcpServers").items():
        if is_named:
            yield Finding("FAIL", "deniedMcpServers names the server", f"take it out of that list in {path}")
    if (allowed := lists("allowedMcpServers")) and not any(allowed.values()):
        fix = f'add {{"serverName": "{NAME}"}} to that list in {next(iter(allowed))}'
        yield Finding("FAIL", "allowedMcpServers leaves the server out", fix)


def _not_permitted(reinstall: str) -> Iterator[Finding]:
    allowed: set[str] = set()
    mode = None
    for path, settings in _layers().items():
        for verdict in ("deny", "ask"):
            for rule in strings_at(settings, "permissions", verdict):
                if _covered_by(rule):
                    text = f"permissions.{verdict} has {rule}, which outranks any rule that allows our tools"
                    yield Finding("FAIL", text, f"take it out of {path}")
        allowed.update(*map(_covered_by, strings_at(settings, "permissions", "allow")))
        mode = value_at(settings, "permissions", "defaultMode") or mode
    if allowed != set(_NEEDED_RULES) and mode != "bypassPermissions":
        text = "our tools are not all allowed, so it asks at each thought, and `claude -p` refuses them"
        yield Finding("FAIL", text, reinstall)


def _covered_by(rule: str) -> set[str]:
    if rule == _SERVER:
        return set(_NEEDED_RULES)
    return {ours for ours in _NEEDED_RULES if fnmatchcase(ours, rule)}


def _hooks_disabled(reinstall: str) -> Iterator[Finding]:
    said = [(path, layer["disableAllHooks"]) for path, layer in _layers().items() if "disableAllHooks" in layer]
    if said and said[-1][1] is True:
        yield Finding("FAIL", "disableAllHooks is set, so no hook runs", f"take it out of {said[-1][0]}")
