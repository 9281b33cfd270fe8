"""The ways to have a client run the hook command: handlers in its settings, and a plugin."""

import json
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple, Protocol

from thinktui import adapters
from thinktui.adapters.payloads import members
from thinktui.adapters.plugins import plugin_source
from thinktui.clients.config_file import NAME, ConfigFile, Settings, explaining, list_at, text_of, value_at
from thinktui.clients.launch import HOOK_PROGRAM, Launch, hook_command
from thinktui.clients.parts import OwnFile, Part
from thinktui.core.model.digest import WAITING_SECONDS
from thinktui.core.storage.files import replace_file
from thinktui.hooks import SERVER_TOOL


class Hooks(Part, Protocol):
    """A part that makes a client run `thinktui-hook`."""

    def installed(self) -> Launch | None:
        """The command that the hooks run now, if there are any."""

    def needs_server(self) -> bool:
        """Whether some of them call the running server."""

    def gap(self) -> str | None:
        """How the installed hooks fall short of this version's, if they do."""


class Handler(NamedTuple):
    """One of our hooks, and its place in the file."""

    event: str
    group: int
    position: int
    fields: Settings
    command: list[str]
    """Empty if it calls the server."""


def time_limits(client: str) -> dict[str, int]:
    """In seconds, for each event that the hook command reads. A hold waits in the hook that runs before a tool."""
    adapter = adapters.named(client)
    return {event: 600 if event == adapter.before_tool else 10 for event in adapter.hooks}


class CommandHooks:
    """One handler under `hooks.EVENT` for each event, after the user's own.

    `spell` gives a handler's fields for a command and a time limit. With `keeps_places`, an empty group stays where
    ours was if others follow it, for a client that knows a hook by its position.
    """

    def __init__(
        self,
        path: Path,
        client: str,
        limits: Mapping[str, int],
        spell: Callable[[list[str], int], Settings],
        *,
        keeps_places: bool = False,
    ) -> None:
        self.path = path
        self._file, self._client, self._limits, self._spell = ConfigFile(path), client, limits, spell
        self._keeps_places = keeps_places

    def handlers(self) -> list[Handler]:
        return list(_our_handlers(self._file.read()))

    def installed(self) -> Launch | None:
        return next((Launch(handler.command) for handler in self.handlers() if handler.command), None)

    def needs_server(self) -> bool:
        return any(not handler.command for handler in self.handlers())

    def gap(self) -> str | None:
        present = {handler.event for handler in self.handlers()}
        missing = [event for event in self._limits if event not in present]
        return f"there is no hook for {', '.join(missing)}" if missing else None

    def add(self, server: Launch) -> bool:
        return self._file.edit(lambda settings: self._put(settings, self._wanted(server)))

    def remove(self) -> bool:
        return self._file.edit(lambda settings: self._put(settings, {}))

    def snippet(self, server: Launch) -> str:
        alone: Settings = {}
        self._put(alone, self._wanted(server))
        return self._file.snippet(alone)

    def _wanted(self, server: Launch) -> dict[str, Settings]:
        command = hook_command(self._client, server)
        # In Codex a hook that waits would hide the client's own dialog, so its daemon takes the answers.
        waits = {"PermissionRequest": WAITING_SECONDS} if server.answers and self._client == "claude-code" else {}
        limits = {**self._limits, **waits}
        served = adapters.named(self._client).served_hooks if server.serves_hooks else {}
        return {
            event: _server_call(served[event], limit)
            if event in served
            else {"type": "command"} | self._spell(command, limit)
            for event, limit in limits.items()
        }

    def _put(self, settings: Settings, wanted: dict[str, Settings]) -> None:
        """Leave the wanted handlers as our only ones. One that is there already keeps its place."""
        surplus = []
        for handler in _our_handlers(settings):
            if handler.event in wanted:
                fields = wanted.pop(handler.event)
                if fields["type"] != handler.fields.get("type"):
                    for name in ("command", "args", "server", "tool", "input"):
                        handler.fields.pop(name, None)
                handler.fields.update(fields)
            else:
                surplus.append(handler)
        for handler in reversed(surplus):
            groups = settings["hooks"][handler.event]
            del groups[handler.group]["hooks"][handler.position]
            is_placeholder = self._keeps_places and handler.group < len(groups) - 1
            if not groups[handler.group]["hooks"] and not is_placeholder:
                del groups[handler.group]
        for event, fields in wanted.items():
            list_at(settings, "hooks", event).append({"hooks": [fields]})


class Plugin(OwnFile):
    """A JavaScript file that runs the hook command. A comment repeats the command, for the doctor to read."""

    def __init__(self, path: Path, client: str) -> None:
        super().__init__(path, "//", lambda server: self._running(hook_command(client, server)))
        self._client = client

    def installed(self) -> Launch | None:
        if self.is_ours() and (found := re.search(r"^// It runs: (.*)", self.text(), re.MULTILINE)):
            with suppress(ValueError):
                return Launch.of_entry({"command": json.loads(found[1])})
        return None

    def needs_server(self) -> bool:
        return False

    def gap(self) -> str | None:
        hook = self.installed()
        is_current = hook is not None and self._running(hook.command).strip() in self.text()
        return None if is_current else "the plugin was changed, or is from another version of thinktui"

    def _running(self, command: list[str]) -> str:
        return f"// It runs: {json.dumps(command)}\n{plugin_source(self._client, command)}"


class Mod(Plugin):
    """Claude Code's kind of plugin: a folder in which two manifests lead to the module."""

    def __init__(self, folder: Path, client: str) -> None:
        super().__init__(folder / "hooks" / "register.js", client)
        about = {"name": NAME, "description": "Starts a turn with a reply that you send from thinktui"}
        self._folder = folder
        self._manifests = {
            folder / ".claude-plugin" / "plugin.json": json.dumps(about) + "\n",
            folder / "hooks" / "hooks.json": json.dumps({"modules": ["./register.js"]}) + "\n",
        }

    def add(self, server: Launch) -> bool:
        with explaining(self._folder):
            if self._folder.is_dir() and not self.is_ours() and any(path.is_file() for path in self._folder.rglob("*")):
                raise ValueError("thinktui did not write the files that are there")
            has_changed = super().add(server)
            stale = {path: content for path, content in self._manifests.items() if text_of(path) != content}
            for path, content in stale.items():
                replace_file(path, content.encode())
        return has_changed or bool(stale)

    def remove(self) -> bool:
        if not self.is_ours():
            return False
        with explaining(self._folder):
            for path in self._manifests:
                path.unlink(missing_ok=True)
        super().remove()
        for folder in (*(path.parent for path in self._manifests), self._folder, self._folder.parent):
            with suppress(OSError):  # It holds something else.
                folder.rmdir()
        return True

    def snippet(self, server: Launch) -> str:
        return super().snippet(server) + "".join(
            f"\n// Beside it, {path}: {text.strip()}" for path, text in self._manifests.items()
        )


def _server_call(fields: Iterable[str], seconds: int) -> Settings:
    arguments = {name: f"${{{name}}}" for name in fields}
    return {"type": "mcp_tool", "server": NAME, "tool": SERVER_TOOL, "input": arguments, "timeout": seconds}


def _our_handlers(settings: Settings) -> Iterator[Handler]:
    for event, groups in members(settings.get("hooks")).items():
        for group_number, group in _numbered(groups):
            for position, fields in _numbered(value_at(group, "hooks")):
                line, arguments = value_at(fields, "command"), value_at(fields, "args")
                if command := _our_command(
                    shlex.join(map(str, [line, *arguments])) if isinstance(arguments, list) else line
                ):
                    yield Handler(event, group_number, position, fields, command)
                elif value_at(fields, "tool") == SERVER_TOOL:
                    yield Handler(event, group_number, position, fields, [])


def _numbered(items: object) -> Iterable[tuple[int, Any]]:
    return enumerate(items) if isinstance(items, list) else ()


def _our_command(line: object) -> list[str] | None:
    """The words of a shell line that starts our program. A line that only mentions it is the user's own."""
    if not isinstance(line, str):
        return None
    try:
        words = shlex.split(line.removeprefix("& ").removesuffix(" || true").removesuffix("; exit 0"))
    except ValueError:
        return None
    return words if words and PureWindowsPath(words[0]).stem == HOOK_PROGRAM else None
