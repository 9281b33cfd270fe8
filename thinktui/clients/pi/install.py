"""pi offers its model a server's tools only if the entry says so, and takes hooks as an extension."""

from collections.abc import Iterator
from pathlib import Path

from thinktui.clients.installation import Finding, Installation
from thinktui.clients.pi.calls import home
from thinktui.configs.config_file import NAME, value_at
from thinktui.configs.hook_entries import Plugin
from thinktui.configs.server_entries import Layout, ServerEntry, command_and_args

_LAYOUT = Layout(("mcpServers",), lambda command: command_and_args(command) | {"exposure": "direct"})


def installation(name: str) -> Installation:
    hooks = Plugin(Path(home()) / "extensions" / f"{NAME}.js", name, Path(__file__).with_name("extension.js"))
    return Installation(name, _server(), "AGENTS.md", hooks=hooks, server_checks=(_not_offered,))


def _server() -> ServerEntry:
    return ServerEntry(Path(home()) / "mcp.json", _LAYOUT)


def _not_offered(reinstall: str) -> Iterator[Finding]:
    if value_at(_server().read(), "exposure") != "direct":
        yield Finding("FAIL", 'its entry lacks "exposure": "direct", so the model is not offered our tools', reinstall)
