"""Adds the server to a client's file and takes it out again. Every edit is checked by reading it back first."""

import codecs
import os
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tomlkit.exceptions import TOMLKitError

from thinktui.clients import jsonc, toml
from thinktui.clients.known import Client, command_of
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.storage.files import replace_file
from thinktui.core.storage.spool import Spool, default_root

AGENT_INSTRUCTIONS = (
    "Keep short working notes with the thinktui tools: think for one note, sequential thinking for several steps.\n"
    'A block after their result that begins "Message from the user watching in thinktui" is from me: act on it.'
)


class CannotEdit(ThinktuiError):
    pass


def server_command(spool: Spool) -> list[str]:
    """An absolute path, with the spool in the arguments: clients do not pass on a shell's PATH or variables."""
    folders = [sysconfig.get_path("scripts"), os.path.dirname(os.path.abspath(sys.argv[0]))]
    program = shutil.which("thinktui-server", path=os.pathsep.join(folders))
    command = [os.path.abspath(program)] if program else [sys.executable, "-m", "thinktui_server"]
    return command if spool.root == default_root() else [*command, "--spool", str(spool.root)]


class Setup:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.backup = client.file.with_name(f"{client.file.name}.thinktui-backup")
        self._format = toml if client.file.suffix == ".toml" else jsonc

    def entry(self) -> Any:
        """The thinktui entry as the file has it now, or None."""
        with self._explaining():
            return self._entry_in(_text(_read(self.client.file)))

    def state(self) -> str:
        try:
            return "not set up" if self.entry() is None else "set up"
        except CannotEdit:
            return "unreadable"

    def snippet(self, command: list[str]) -> str:
        settings: dict[str, Any] = {}
        with suppress(CannotEdit), self._explaining():
            settings = self._settings(_text(_read(self.client.file)))
        path = self.client.entry_path(settings)
        return str(self._format.with_member("", path, self.client.entry(command, path))).strip()

    def install(self, command: list[str]) -> bool:
        """False if it was set up like this already."""
        with self._explaining():
            before = _read(self.client.file)
            return self._write(before, self._with_entry(_text(before), command))

    def uninstall(self) -> bool:
        """False if there was no entry."""
        with self._explaining():
            before = _read(self.client.file)
            text = _text(before)
            if (entry := self._entry_in(text)) is None:
                return False
            # If nothing has changed since the install, the file goes back byte for byte.
            with suppress(ValueError, OSError, TOMLKitError):
                original = _text(_read(self.backup))
                if self._entry_in(original) is None and self._with_entry(original, command_of(entry) or [""]) == text:
                    if self.backup.exists():
                        return self._write(before, original)
                    Path(os.path.realpath(self.client.file)).unlink()
                    return True
            expected = self._settings(text)
            path = self.client.entry_path(expected)
            del _table_at(expected, path[:-1])[path[-1]]
            return self._write(before, self._checked(self._format.without_member(text, path), expected, path))

    def _settings(self, text: str) -> dict[str, Any]:
        settings = self._format.parse(text)
        if not isinstance(settings, dict):
            raise ValueError("it does not hold an object")
        return settings

    def _entry_in(self, text: str) -> Any:
        settings = self._settings(text)
        path = self.client.entry_path(settings)
        return _table_at(settings, path[:-1]).get(path[-1])

    def _with_entry(self, text: str, command: list[str]) -> str:
        expected = self._settings(text)
        path = self.client.entry_path(expected)
        servers = _table_at(expected, path[:-1])
        if path[-1] not in servers:
            servers[path[-1]] = self.client.entry(command, path)
            return self._checked(self._format.with_member(text, path, servers[path[-1]]), expected, path)
        entry = servers[path[-1]]
        old = command_of(entry)
        if old is None:
            raise ValueError("its thinktui entry does not start a program")
        # The user's own flags and settings stay.
        for key, value in self.client.entry(command + _own_flags(old), path).items():
            if entry.get(key, []) != value:
                entry[key] = value
                text = self._format.with_member(text, (*path, key), value)
        return self._checked(text, expected, path)

    def _checked(self, text: str, expected: dict[str, Any], path: tuple[str, ...]) -> str:
        result = self._settings(text)
        _table_at(result, path[:-1])  # TOML drops a table that has become empty.
        if result != expected:
            raise ValueError("the edit would have changed other settings")
        return text

    def _write(self, before: bytes | None, text: str) -> bool:
        file = self.client.file
        if text == _text(before):
            return False
        if before is None:
            self.backup.unlink(missing_ok=True)  # It is of a file that no longer exists.
        elif not os.access(file, os.W_OK):
            raise ValueError("it is read-only")
        else:
            replace_file(self.backup, before)
        if _read(file) != before:
            raise ValueError("another program is writing it; try again")
        replace_file(file, text.encode("utf-8-sig" if (before or b"").startswith(codecs.BOM_UTF8) else "utf-8"))
        return True

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except UnicodeDecodeError:
            raise CannotEdit(f"{self.client.file}: it is not UTF-8") from None
        except (OSError, ValueError, RecursionError, TOMLKitError) as error:
            raise CannotEdit(f"{self.client.file}: {getattr(error, 'strerror', None) or error}") from None


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def _text(content: bytes | None) -> str:
    return (content or b"").decode("utf-8-sig")


def _table_at(settings: dict[str, Any], path: tuple[str, ...]) -> dict[str, Any]:
    """Missing tables are added on the way."""
    for key in path:
        if settings.get(key) is None:
            settings[key] = {}
        settings = settings[key]
        if not isinstance(settings, dict):
            raise ValueError(f"its {key} is not a table of servers")
    return settings


def _own_flags(command: list[str]) -> list[str]:
    """The server's flags in a command line, less the spool."""
    names = (index for index, word in enumerate(command) if "thinktui-server" in word or word == "thinktui_server")
    words = iter(command[next(names, 0) + 1 :])
    flags = []
    for word in words:
        if word == "--spool":
            next(words, None)
        elif word.split("=")[0] in ("--tools", "--project", "--verbose"):
            flags += [word, next(words, "")] if word in ("--tools", "--project") else [word]
    return flags
