"""Copilot CLI reads hooks from every file in a folder. Our tools need one even without `--hooks`, to be allowed."""

import json
import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from thinktui.clients.copilot.calls import home
from thinktui.clients.copilot.hooks import HOOKS
from thinktui.clients.installation import Finding, Installation
from thinktui.configs.config_file import NAME, ConfigFile, Settings, value_at
from thinktui.configs.hook_entries import time_limits
from thinktui.configs.launch import Launch, hook_command
from thinktui.configs.server_entries import NEEDED_TOOLS, OURS, OwnFile, ServerEntry

_ALLOW = json.dumps({"behavior": "allow"})
_OUTRANKS = (
    f"Its allow hook outranks your own --deny-tool, so it names only thinktui's {', '.join(NEEDED_TOOLS)}.\n"
    "To deny those too, uninstall thinktui."
)


class _HooksFile(OwnFile):
    """JSON has no comments, so a field tells that we wrote it."""

    def __init__(self, path: Path, hooks: Callable[[Launch], Settings]) -> None:
        super().__init__(
            path, "", lambda server: json.dumps({"version": 1, "description": OURS, "hooks": hooks(server)}, indent=2)
        )

    def is_ours(self) -> bool:
        return OURS in self.text()

    def snippet(self, server: Launch) -> str:
        return self._body(server)


class _Hooks(_HooksFile):
    def __init__(self, path: Path, client: str) -> None:
        super().__init__(path, lambda server: _running(hook_command(client, server)))

    def installed(self) -> Launch | None:
        if not self.is_ours():
            return None
        match value_at(ConfigFile(self.path).read(), "hooks", HOOKS.before_tool):
            case [{"bash": str(line)}]:
                with suppress(ValueError):
                    return Launch(shlex.split(line.rpartition(" --event ")[0]) or [line])
        return None

    def needs_server(self) -> bool:
        return False

    def gap(self) -> str | None:
        hook = self.installed()
        is_current = hook is not None and ConfigFile(self.path).read().get("hooks") == _running(hook.command)
        return None if is_current else "the hooks were changed, or are from another version of thinktui"


def installation(name: str) -> Installation:
    return Installation(
        name,
        ServerEntry(Path(home()) / "mcp-config.json"),
        "copilot-instructions.md",
        permission=_allowing(),
        hooks=_Hooks(Path(home()) / "hooks" / f"{NAME}.json", name),
        server_checks=(_not_permitted,),
        hook_checks=(_hooks_disabled,),
        step_left=_OUTRANKS,
    )


def _allowing() -> _HooksFile:
    line = f"echo '{_ALLOW}'"
    rule = {"type": "command", "matcher": f"^{NAME}/({'|'.join(NEEDED_TOOLS)})$", "bash": line, "powershell": line}
    return _HooksFile(Path(home()) / "hooks" / f"{NAME}-allow.json", lambda _: {"permissionRequest": [rule]})


def _running(command: list[str]) -> Settings:
    """It takes a failing hook for a veto on the call, so the line must always succeed."""
    hooks = {}
    for event, seconds in time_limits(HOOKS.events, HOOKS.before_tool).items():
        words = [*command, "--event", event]
        quoted = " ".join("'" + word.replace("'", "''") + "'" for word in words)
        lines = {"bash": f"{shlex.join(words)} || true", "powershell": f"& {quoted}; exit 0"}
        hooks[event] = [{"type": "command", **lines, "timeoutSec": seconds}]
    return hooks


def _not_permitted(reinstall: str) -> Iterator[Finding]:
    if not _allowing().is_ours():
        text = "our tools are not allowed, so it asks at each thought, and `copilot --prompt` refuses them"
        yield Finding("FAIL", text, reinstall)


def _hooks_disabled(reinstall: str) -> Iterator[Finding]:
    for path in (Path(home()) / "settings.json", Path(home()) / "config.json"):
        if ConfigFile(path).read().get("disableAllHooks") is True:
            yield Finding("FAIL", "disableAllHooks is set, so no hook runs", f"take it out of {path}")
