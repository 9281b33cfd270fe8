"""What an install puts into a client's files, other than hooks. Each part can add itself and take itself out."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Protocol

from thinktui.configs.config_file import (
    NAME,
    CannotEdit,
    ConfigFile,
    Settings,
    explaining,
    list_at,
    strings_at,
    table_at,
    text_of,
    value_at,
)
from thinktui.configs.launch import Launch
from thinktui.core.files import replace_file
from thinktui.core.model.our_tools import OUR_TOOLS

# A user may well keep an agent from clearing history, so doctor does not call that a fault.
OURS = "Written by `thinktui install`, which replaces any changes to this file."
NEEDED_TOOLS = tuple(tool for tool in OUR_TOOLS if tool != "clear_thinking_history")


class Part(Protocol):
    """One thing that is installed, in one file. `add` and `remove` return whether they changed it."""

    @property
    def path(self) -> Path: ...

    def add(self, server: Launch) -> bool: ...

    def remove(self) -> bool: ...

    def snippet(self, server: Launch) -> str:
        """What `add` would write, for someone who does it by hand."""


class Layout(NamedTuple):
    """Where a client's file keeps its servers, and how it spells a command line."""

    table: tuple[str, ...]
    spell: Callable[[list[str]], Settings]
    lists: Mapping[str, tuple[str, ...]] = {}
    """Lists in the entry that must hold these items, beside any of the user's."""

    def entry(self, command: list[str], present: object = None) -> Settings:
        merged = {}
        for key, items in self.lists.items():
            own = _items_at(present, key)
            merged[key] = [*own, *(item for item in items if item not in own)]
        return self.spell(command) | merged


def _items_at(entry: object, key: str) -> list[object]:
    return list(items) if isinstance(items := value_at(entry, key), list) else []


def command_and_args(command: list[str]) -> Settings:
    return {"command": command[0], "args": command[1:]}


USUAL_LAYOUT = Layout(("mcpServers",), command_and_args)


class ServerEntry:
    """The entry that makes a client start the server."""

    def __init__(self, path: Path, layout: Layout | Callable[[Settings], Layout] = USUAL_LAYOUT) -> None:
        self.path = path
        self.file = ConfigFile(path)
        self._layout_for = layout if callable(layout) else lambda settings: layout

    def read(self) -> object:
        """The entry as the file has it now, or None."""
        settings = self.file.read()
        with explaining(self.path):
            return table_at(settings, *self._layout_for(settings).table).get(NAME)

    def add(self, server: Launch) -> bool:
        def change(settings: Settings) -> None:
            layout = self._layout_for(settings)
            servers = table_at(settings, *layout.table)
            if NAME not in servers:
                servers[NAME] = layout.entry(server.command)
            elif Launch.of_entry(entry := servers[NAME]) is None:
                raise ValueError("its thinktui entry does not start a program")
            else:
                # The user's own settings in the entry stay.
                entry |= {
                    key: new for key, new in layout.entry(server.command, entry).items() if entry.get(key, []) != new
                }

        return self.file.edit(change)

    def remove(self) -> bool:
        def change(settings: Settings) -> None:
            if isinstance(servers := value_at(settings, *self._layout_for(settings).table), dict):
                servers.pop(NAME, None)

        return self.file.edit(change)

    def snippet(self, server: Launch) -> str:
        present: Settings = {}
        with suppress(CannotEdit):
            present = self.file.read()
        layout = self._layout_for(present)
        alone: Settings = {}
        table_at(alone, *layout.table)[NAME] = layout.entry(server.command)
        return self.file.snippet(alone)


class AllowList:
    """Rules in a list of the user's. A receipt beside the file tells ours from the same rules written by the user."""

    def __init__(self, path: Path, place: tuple[str, ...], rules: list[str]) -> None:
        self.path = path
        self._file, self._place, self._rules = ConfigFile(path), place, rules
        self._receipt = path.with_name(f"{path.name}.thinktui-added")

    def add(self, server: Launch) -> bool:
        present = strings_at(self._file.read(), *self._place)
        missing = [rule for rule in self._rules if rule not in present]
        if not self._file.edit(lambda settings: list_at(settings, *self._place).extend(missing)):
            return False
        with explaining(self._receipt):
            replace_file(self._receipt, "".join(f"{rule}\n" for rule in sorted({*self._added(), *missing})).encode())
        return True

    def remove(self) -> bool:
        added = self._added()

        def change(settings: Settings) -> None:
            if isinstance(rules := value_at(settings, *self._place), list):
                rules[:] = [rule for rule in rules if rule not in added]

        changed = bool(added) and self._file.edit(change)
        with explaining(self._receipt):
            self._receipt.unlink(missing_ok=True)
        return changed

    def snippet(self, server: Launch) -> str:
        alone: Settings = {}
        list_at(alone, *self._place).extend(self._rules)
        return self._file.snippet(alone)

    def _added(self) -> list[str]:
        with explaining(self._receipt):
            return text_of(self._receipt).split()


class OwnFile:
    """A whole file of ours in a client's folder, known by its first line. Any other file of that name is left alone."""

    def __init__(self, path: Path, comment_mark: str, body: Callable[[Launch], str]) -> None:
        self.path = path
        self._heading = f"{comment_mark} {OURS}"
        self._body = body

    def text(self) -> str:
        with explaining(self.path):
            return text_of(self.path).replace("\r\n", "\n")

    def is_ours(self) -> bool:
        return self.text().startswith(self._heading)

    def add(self, server: Launch) -> bool:
        wanted = self.snippet(server) + "\n"
        if self.text() == wanted:
            return False
        with explaining(self.path):
            if self.text() and not self.is_ours():
                raise ValueError("thinktui did not write the file that is there")
            replace_file(self.path.resolve(), wanted.encode())
        return True

    def remove(self) -> bool:
        if not self.is_ours():
            return False
        with explaining(self.path):
            self.path.unlink()
        return True

    def snippet(self, server: Launch) -> str:
        return f"{self._heading}\n{self._body(server).strip()}"
