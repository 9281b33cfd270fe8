"""Reads and edits a file of a client's. An edit touches only what differs, and is read back before it is written."""

import codecs
import copy
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from json import JSONDecodeError
from pathlib import Path
from typing import Any

from tomlkit.exceptions import TOMLKitError

from thinktui.configs import jsonc, toml
from thinktui.core.files import replace_file
from thinktui.core.model.errors import ThinktuiError

Settings = dict[str, Any]
NAME = "thinktui"
_FORMATS = {".json": jsonc, ".jsonc": jsonc, ".toml": toml}


class CannotEdit(ThinktuiError):
    """A client's file cannot be read, or cannot be changed safely. The message names the file."""


class ConfigFile:
    """A JSON or TOML file that belongs to the user, seen as nested dicts and lists."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.backup = backup_of(path)
        self._format = _FORMATS[path.suffix]

    def read(self) -> Settings:
        """Empty if there is no such file."""
        with explaining(self.path):
            return self._parse(text_of(self.path))

    def snippet(self, settings: Settings) -> str:
        """A file that holds only these settings."""
        return self._patched("", settings).strip()

    def edit(self, change: Callable[[Settings], object]) -> bool:
        """Save what `change` does to the settings. False if it did nothing."""
        with explaining(self.path):
            content = _read(self.path)
            text = _text(content)
            old = self._parse(text)
            new = copy.deepcopy(old)
            change(new)
            if new == old:
                return False
            _drop_emptied(new, old, self._backed_up())
            # Through a run of our own additions and removals, the backup stays the file from before them all. Each
            # edit starts from it, so that the file is back byte for byte when the last of ours is taken out.
            original = self._original(text) if _only_ours_added(old, new) or _only_ours_added(new, old) else None
            edited = self._patched(text if original is None else original, new)
            if content is not None and not os.access(self.path, os.W_OK):
                raise ValueError("it is read-only")
            self._write(content, edited, keeps_backup=original is not None)
            return True

    def _parse(self, text: str) -> Settings:
        settings = self._format.parse(text)
        if not isinstance(settings, dict):
            raise ValueError("it does not hold an object")
        return settings

    def _backed_up(self) -> Settings:
        with suppress(CannotEdit), explaining(self.backup):
            return self._parse(text_of(self.backup))
        return {}

    def _original(self, text: str) -> str | None:
        """The backup's text, if our own additions are all that has happened to the file since."""
        with suppress(CannotEdit), explaining(self.backup):
            original, now = text_of(self.backup), self._parse(text)
            before = self._parse(original)
            if before != now and _only_ours_added(before, now) and self._patched(original, now) == text:
                return original
        return None

    def _patched(self, text: str, new: Settings) -> str:
        for path, value in _differences(self._parse(text), new, ()):
            if value is _REMOVED:
                text = self._format.without_member(text, path)
            else:
                text = self._format.with_member(text, path, value)
        if _without_empty_tables(self._parse(text)) != _without_empty_tables(new):
            raise ValueError("the edit would have changed other settings")
        return text

    def _write(self, before: bytes | None, text: str, keeps_backup: bool) -> None:
        if before is None:
            self.backup.unlink(missing_ok=True)  # It is of a file that no longer exists.
        elif not keeps_backup:
            replace_file(self.backup, before)
        if _read(self.path) != before:
            raise ValueError("another program is writing it; try again")
        if text or self.backup.exists():
            has_bom = (before or b"").startswith(codecs.BOM_UTF8)
            replace_file(Path(os.path.realpath(self.path)), text.encode("utf-8-sig" if has_bom else "utf-8"))
        else:
            Path(os.path.realpath(self.path)).unlink()


def backup_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.thinktui-backup")


def value_at(settings: object, *path: str) -> Any:
    """None if the path leads nowhere."""
    for key in path:
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings


def strings_at(settings: object, *path: str) -> list[str]:
    found = value_at(settings, *path)
    if not isinstance(found, list):
        return []
    return [item for item in found if isinstance(item, str)]


def table_at(settings: Settings, *path: str) -> Settings:
    """The table to add to. Missing tables are added on the way."""
    for key in path:
        if settings.get(key) is None:
            settings[key] = {}
        settings = settings[key]
        if not isinstance(settings, dict):
            raise ValueError(f"its {key} is not a table")
    return settings


def list_at(settings: Settings, *path: str) -> list[Any]:
    """The list to add to, which is added if it is missing."""
    table = table_at(settings, *path[:-1])
    if table.get(path[-1]) is None:
        table[path[-1]] = []
    if not isinstance(found := table[path[-1]], list):
        raise ValueError(f"its {path[-1]} is not a list")
    return found


def text_of(path: Path) -> str:
    """Empty if there is no such file."""
    return _text(_read(path))


@contextmanager
def explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise CannotEdit(f"{path}: it is not UTF-8") from None
    except (JSONDecodeError, TOMLKitError) as error:
        raise CannotEdit(f"{path}: its syntax is wrong ({error})") from None
    except (OSError, ValueError, RecursionError) as error:
        raise CannotEdit(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def _text(content: bytes | None) -> str:
    return (content or b"").decode("utf-8-sig")


_REMOVED = object()


def _differences(old: Any, new: Any, path: jsonc.Place) -> Iterator[tuple[jsonc.Place, Any]]:
    """The members to set or remove, in an order in which each place is right when its turn comes."""
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        yield from (((*path, key), _REMOVED) for key in old if key not in new)
        # Each new member of a JSON object is put first.
        yield from (((*path, key), new[key]) for key in reversed(new) if key not in old)
        for key in old:
            if key in new:
                yield from _differences(old[key], new[key], (*path, key))
    elif isinstance(old, list) and isinstance(new, list):
        kept = list(old)
        for index in reversed(range(len(old))):
            if len(kept) > len(new) and kept.count(old[index]) > new.count(old[index]):
                del kept[index]
                yield (*path, index), _REMOVED
        for index, item in enumerate(new):
            yield from _differences(kept[index] if index < len(kept) else _REMOVED, item, (*path, index))
    else:
        yield path, new


def _drop_emptied(new: Settings, old: Settings, backed_up: object) -> None:
    """A table or list that held only what we have just taken out goes too, unless the user had it empty before."""
    for key, value in list(new.items()):
        if value == old.get(key) or key == NAME:
            continue
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            _drop_emptied(value, old[key], value_at(backed_up, key))
        if value in ({}, []):
            if isinstance(backed_up, dict) and key in backed_up and not backed_up[key]:
                new[key] = backed_up[key]
            else:
                del new[key]


def _only_ours_added(old: Any, new: Any) -> bool:
    if old == new:
        return True
    if isinstance(new, dict) and new and isinstance(old := old or {}, dict):
        added = new.keys() - old.keys()
        if not old.keys() <= new.keys():
            return False
        others = new.keys() - (added & {NAME})
        return all(_only_ours_added(old.get(key), new[key]) for key in others)
    if isinstance(new, list) and new and isinstance(old := old or [], list):
        return new[: len(old)] == old and all(NAME in repr(item) for item in new[len(old) :])
    return False


def _without_empty_tables(settings: Settings) -> Settings:
    """TOML may drop a table that has become empty."""
    return {key: value for key, value in settings.items() if value != {}}
