"""The ways to have a client run the hook command: handlers in its settings, and a plugin."""

import json
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple, Protocol

from thinktui.configs.config_file import NAME, ConfigFile, Settings, list_at, value_at
from thinktui.configs.launch import HOOK_PROGRAM, Launch, hook_command
from thinktui.configs.server_entries import OwnFile, Part
from thinktui.core.model.digest import WAITING_SECONDS
from thinktui.core.model.our_tools import SERVER_TOOL


class HookEntries(Part, Protocol):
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


def time_limits(events: Iterable[str], before_tool: str) -> dict[str, int]:
    """In seconds, for each event that the hook command reads. A hold waits in the hook that runs before a tool."""
    return {event: 600 if event == before_tool else 10 for event in events}


class CommandHooks:
    """One handler under `hooks.EVENT` for each event, after the user's own.

    `spell` gives a handler's fields for a command and a time limit. With `keeps_places`, an empty group stays where
    ours was if others follow it, for a client that knows a hook by its position. `served` has the fields of the
    hooks that can go to the server, and `waits_in` is the hook that waits for an answer from the monitor.
    """

    def __init__(
        self,
        path: Path,
        client: str,
        limits: Mapping[str, int],
        spell: Callable[[list[str], int], Settings],
        *,
        served: Mapping[str, Iterable[str]] = {},
        waits_in: str = "",
        keeps_places: bool = False,
    ) -> None:
        self.path = path
        self._file, self._client, self._limits, self._spell = ConfigFile(path), client, limits, spell
        self._served, self._waits_in, self._keeps_places = served, waits_in, keeps_places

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
        wanted = {}
        for event, limit in self._limits.items():
            if server.serves_hooks and event in self._served:
                wanted[event] = _server_call(self._served[event], limit)
            else:
                waits = server.answers and event == self._waits_in
                wanted[event] = {"type": "command"} | self._spell(command, WAITING_SECONDS if waits else limit)
        return wanted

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

    def __init__(self, path: Path, client: str, source: Path) -> None:
        super().__init__(path, "//", lambda server: self._running(hook_command(client, server)))
        self._client, self._source = client, source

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
        source = self._source.read_text(encoding="utf-8")
        source = source.replace(json.dumps([HOOK_PROGRAM, self._client]), json.dumps(command), 1)
        return f"// It runs: {json.dumps(command)}\n{source}"


def _server_call(fields: Iterable[str], seconds: int) -> Settings:
    arguments = {name: f"${{{name}}}" for name in fields}
    return {"type": "mcp_tool", "server": NAME, "tool": SERVER_TOOL, "input": arguments, "timeout": seconds}


def _our_handlers(settings: Settings) -> Iterator[Handler]:
    if not isinstance(by_event := settings.get("hooks"), dict):
        return
    for event, groups in by_event.items():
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
