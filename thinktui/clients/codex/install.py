"""Codex runs our tools unasked, going by their annotations. It runs a hook only once the user has trusted it."""

import re
import shlex
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from thinktui.clients.codex import REASONING_ADVICE
from thinktui.clients.codex.hooks import HOOKS
from thinktui.clients.installation import Finding, Installation, byte_order_mark, folder_from, not_plain_json
from thinktui.configs.config_file import NAME, ConfigFile, Settings, strings_at, value_at
from thinktui.configs.hook_entries import CommandHooks, Handler, time_limits
from thinktui.configs.server_entries import NEEDED_TOOLS, Layout, ServerEntry, command_and_args

_TRUST = "start codex, and trust the thinktui hooks when it asks, or in /hooks"
_PASSED_ON = ("THINKTUI_HOOKS", "THINKTUI_HOLD_SECONDS", "THINKTUI_PROJECT", "THINKTUI_SPOOL")
"""A hook command has all of Codex's variables. The server, which takes the other hooks, has only those it names."""


def installation(name: str) -> Installation:
    # Codex warns at every start of a longer limit for these two.
    limits = time_limits(HOOKS.events, HOOKS.before_tool) | {"Interrupt": 3, "SessionEnd": 3}
    # A hook that waited for an answer would hide the client's own dialog, so its daemon takes those.
    hooks = CommandHooks(
        _config().with_name("hooks.json"), name, limits, _handler, served=HOOKS.served, keeps_places=True
    )
    return Installation(
        name,
        ServerEntry(_config(), Layout(("mcp_servers",), command_and_args, {"env_vars": _PASSED_ON})),
        "AGENTS.md",
        hooks=hooks,
        server_checks=(_tools_withheld,),
        hook_checks=(
            _hooks_disabled,
            partial(_hooks_untrusted, hooks),
            partial(not_plain_json, hooks.path),
            partial(byte_order_mark, hooks.path),
        ),
        lacks_reasoning=_lacks_reasoning,
        hook_step_left=f"One step is left: {_TRUST}.\nCodex silently skips a new or changed hook until then.",
    )


def _config() -> Path:
    return (folder_from("CODEX_HOME") or Path.home() / ".codex") / "config.toml"


def _handler(command: list[str], seconds: int) -> Settings:
    if sys.platform == "win32":
        line = " ".join(word if re.fullmatch(r"[\w:/.-]+", word) else f'"{word}"' for word in command)
        line = f"& {line}" if line.startswith('"') else line  # Its shell there is PowerShell.
    else:
        line = shlex.join(command)
    return {"command": line, "timeout": seconds}


def _lacks_reasoning() -> str:
    is_asked_for = ConfigFile(_config()).read().get("model_reasoning_summary") in ("concise", "detailed", "auto")
    return "" if is_asked_for else REASONING_ADVICE


def _tools_withheld(reinstall: str) -> Iterator[Finding]:
    entry = value_at(ConfigFile(_config()).read(), "mcp_servers", NAME)
    fix = f"change that in the thinktui entry of {_config()}"
    if hidden := [tool for tool in NEEDED_TOOLS if tool in strings_at(entry, "disabled_tools")]:
        yield Finding("warn", f"disabled_tools hides {', '.join(hidden)}", fix)
    if "enabled_tools" in entry and not set(NEEDED_TOOLS) & set(strings_at(entry, "enabled_tools")):
        yield Finding("FAIL", "enabled_tools names none of the thinking tools", fix)
    if entry.get("default_tools_approval_mode") in ("prompt", "writes"):
        yield Finding("FAIL", "default_tools_approval_mode makes it ask at each thought, and `codex exec` refuse", fix)


def _hooks_disabled(reinstall: str) -> Iterator[Finding]:
    if value_at(ConfigFile(_config()).read(), "features", "hooks") is False:
        yield Finding("FAIL", "features.hooks is off, so no hook runs", f"take it out of {_config()}")


def _hooks_untrusted(hooks: CommandHooks, reinstall: str) -> Iterator[Finding]:
    states = value_at(ConfigFile(_config()).read(), "hooks", "state")
    # Codex names the file as it found it, which may be through a symlink.
    files = (hooks.path, hooks.path.parent.resolve() / hooks.path.name)

    def state_of(handler: Handler, field: str) -> object:
        event = re.sub(r"\B(?=[A-Z])", "_", handler.event).lower()
        found = (value_at(states, f"{file}:{event}:{handler.group}:{handler.position}", field) for file in files)
        return next((value for value in found if value is not None), None)

    handlers = hooks.handlers()
    if untrusted := [handler.event for handler in handlers if not state_of(handler, "trusted_hash")]:
        which = "the hooks" if len(untrusted) == len(handlers) else f"the hooks for {', '.join(untrusted)}"
        yield Finding("warn", f"you have not trusted {which} yet, so Codex skips them", _TRUST)
    if disabled := [handler.event for handler in handlers if state_of(handler, "enabled") is False]:
        yield Finding("FAIL", f"the hooks for {', '.join(disabled)} are switched off", "switch them on in /hooks")
