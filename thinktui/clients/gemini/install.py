"""Gemini CLI allows single tools through a policy file, and runs no server or hook in a folder that is not trusted."""

import json
import os
import shlex
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from thinktui.clients.gemini.hooks import HOOKS
from thinktui.clients.installation import Finding, Installation, byte_order_mark, folder_from, is_working_in
from thinktui.configs.config_file import NAME, ConfigFile, Settings, strings_at, value_at
from thinktui.configs.hook_entries import CommandHooks, time_limits
from thinktui.configs.launch import Launch
from thinktui.configs.server_entries import NEEDED_TOOLS, OwnFile, ServerEntry
from thinktui.core.model.our_tools import OUR_TOOLS


def installation(name: str) -> Installation:
    return Installation(
        name,
        ServerEntry(_settings_file()),
        "GEMINI.md",
        permission=OwnFile(_policy_file(), "#", _policy),
        hooks=CommandHooks(_settings_file(), name, time_limits(HOOKS.events, HOOKS.before_tool), _handler),
        server_checks=(_untrusted_folder, _kept_out, _not_permitted, partial(byte_order_mark, _settings_file())),
        hook_checks=(_hooks_disabled,),
        step_left="Gemini CLI uses thinktui only in folders that you have told it to trust.",
    )


def _folder() -> Path:
    return (folder_from("GEMINI_CLI_HOME") or Path.home()) / ".gemini"


def _settings_file() -> Path:
    return _folder() / "settings.json"


def _policy_file() -> Path:
    return _folder() / "policies" / f"{NAME}.toml"


def _policy(server: Launch) -> str:
    """The priority is the lowest, so that the user's own rules and settings win."""
    rule = '[[rule]]\nmcpName = "{}"\ntoolName = {}\ndecision = "allow"\npriority = 0\n'
    return rule.format(NAME, json.dumps(OUR_TOOLS))


def _handler(command: list[str], seconds: int) -> Settings:
    """Gemini takes a missing command for a veto on every prompt and tool, so the line must always succeed."""
    if sys.platform == "win32":
        line = "& " + " ".join("'" + word.replace("'", "''") + "'" for word in command) + "; exit 0"
    else:
        line = f"{shlex.join(command)} || true"
    return {"name": NAME, "command": line, "timeout": seconds * 1000}


def _setting(*place: str) -> tuple[Any, Path]:
    """Its value in the current folder, and the file that gives it."""
    project = Path.cwd() / ".gemini" / "settings.json"
    if (value := value_at(ConfigFile(project).read(), *place)) is not None:
        return value, project
    return value_at(ConfigFile(_settings_file()).read(), *place), _settings_file()


def _untrusted_folder(reinstall: str) -> Iterator[Finding]:
    is_asked = value_at(ConfigFile(_settings_file()).read(), "security", "folderTrust", "enabled") is not False
    if not is_asked or os.environ.get("GEMINI_CLI_TRUST_WORKSPACE") == "true":
        return
    rules = ConfigFile(folder_from("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or _folder() / "trustedFolders.json").read()
    here = []
    for path, rule in rules.items():
        covered = Path(path).parent if rule == "TRUST_PARENT" else path
        if is_working_in(covered):
            here.append(path)
    level = rules[max(here, key=len)] if here else None
    if level not in ("TRUST_FOLDER", "TRUST_PARENT"):
        text = f"{Path.cwd()} is not a trusted folder, so no server or hook runs there"
        fix = "start gemini in each project and trust the folder, when it asks or with /permissions"
        yield Finding("FAIL" if level == "DO_NOT_TRUST" else "warn", text, fix)


def _kept_out(reinstall: str) -> Iterator[Finding]:
    if value_at(ConfigFile(_folder() / "mcp-server-enablement.json").read(), NAME, "enabled") is False:
        yield Finding("FAIL", "the server is disabled", f"gemini mcp enable {NAME}")
    excluded, path = _setting("mcp", "excluded")
    if NAME in strings_at(excluded):
        yield Finding("FAIL", "mcp.excluded names the server", f"take it out of that list in {path}")
    allowed, path = _setting("mcp", "allowed")
    if allowed and not {NAME, "*"} & set(strings_at(allowed)):
        yield Finding("FAIL", "mcp.allowed leaves the server out", f"add {NAME} to that list in {path}")
    core, path = _setting("tools", "core")
    if core is not None and not any(NAME in tool for tool in strings_at(core)):
        yield Finding(
            "FAIL", "tools.core refuses every tool that it does not list", f"add mcp_{NAME}_* to it in {path}"
        )
    included, path = _setting("mcpServers", NAME, "includeTools")
    if included is not None and not set(NEEDED_TOOLS) & set(strings_at(included)):
        yield Finding("FAIL", "includeTools names none of the thinking tools", f"change that in {path}")
    hidden, path = _setting("mcpServers", NAME, "excludeTools")
    if ours := [tool for tool in NEEDED_TOOLS if tool in strings_at(hidden)]:
        yield Finding("warn", f"excludeTools hides {', '.join(ours)}", f"change that in the thinktui entry of {path}")


def _not_permitted(reinstall: str) -> Iterator[Finding]:
    if _setting("mcpServers", NAME, "trust")[0] is True or NAME in strings_at(_setting("mcp", "allowed")[0]):
        return
    text = "our tools are not allowed, so it asks at each thought, and `gemini -p` leaves them out"
    # Where policyPaths is set, the usual folder of policies is not read.
    named, path = _setting("policyPaths")
    if not ConfigFile(_policy_file()).read().get("rule"):
        yield Finding("FAIL", text, reinstall)
    elif named and not {_policy_file(), _policy_file().parent} & {
        Path(os.path.expanduser(n)) for n in strings_at(named)
    }:
        yield Finding("FAIL", text, f"add {_policy_file()} to policyPaths in {path}")


def _hooks_disabled(reinstall: str) -> Iterator[Finding]:
    enabled, path = _setting("hooksConfig", "enabled")
    if enabled is False:
        yield Finding("FAIL", "hooksConfig.enabled is off, so no hook runs", f"take it out of {path}")
    disabled, path = _setting("hooksConfig", "disabled")
    if NAME in strings_at(disabled):
        yield Finding("FAIL", "hooksConfig.disabled names our hooks", f"take {NAME} out of that list in {path}")
