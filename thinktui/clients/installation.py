"""What a client's `install.py` gives, and the checks that several clients share."""

import codecs
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from thinktui.configs.config_file import CannotEdit, explaining, text_of
from thinktui.configs.hook_entries import HookEntries
from thinktui.configs.server_entries import Part, ServerEntry


class Finding(NamedTuple):
    """One line of the doctor's report."""

    level: Literal["ok", "note", "warn", "FAIL"]
    text: str
    fix: str = ""


Check = Callable[[str], Iterable[Finding]]
"""Finds what in the client's settings would stop thinktui. It is given the command that installs afresh."""


class Installation(NamedTuple):
    """The parts that a client is given, and the checks that are particular to it."""

    name: str
    server: ServerEntry
    rules_file: str
    """Where the user writes standing instructions for the agent."""
    permission: Part | None = None
    """Lets our tools run unasked. None where they do anyway, or where only the client's own screen can allow them."""
    hooks: HookEntries | None = None
    waker: HookEntries | None = None
    """Lets a reply start a turn as the user's own prompt, so it comes only with `--answers`."""
    server_checks: tuple[Check, ...] = ()
    hook_checks: tuple[Check, ...] = ()
    step_left: str = ""
    """What only the user can do, after an install."""
    hook_step_left: str = ""
    lacks_reasoning: Callable[[], str] = str
    """Gives advice, while its own settings leave the model's reasoning out of what it saves."""
    why_no_hooks: Callable[[], str] = str
    """Gives the reason, if the installed version cannot take them."""
    home: Path | None = None
    """A folder that shows the client to be installed, where the file's own folder does not."""

    @property
    def file(self) -> Path:
        return self.server.path

    @property
    def why_no_reasoning(self) -> str:
        """Empty if nothing is known to stand in the way."""
        with suppress(CannotEdit):
            return self.lacks_reasoning()
        return ""

    @property
    def is_present(self) -> bool:
        return self.file.exists() or (self.home or self.file.parent).is_dir()


def not_plain_json(path: Path, reinstall: str) -> Iterator[Finding]:
    """For a file that we can read with comments in it, and that its client then ignores."""
    with explaining(path):
        text = text_of(path)
    try:
        json.loads(text.strip() or "{}")
    except ValueError as error:
        yield Finding(
            "FAIL", f"it ignores {path}, which is not plain JSON ({error})", "take out any comment or trailing comma"
        )


def byte_order_mark(path: Path, reinstall: str) -> Iterator[Finding]:
    """For a file that its client cannot read as some Windows editors save it."""
    with explaining(path):
        has_mark = path.exists() and path.read_bytes().startswith(codecs.BOM_UTF8)
    if has_mark:
        yield Finding("FAIL", f"it cannot read {path}, which starts with a BOM", "save it as UTF-8 without one")


def folder_from(variable: str) -> Path | None:
    return Path(value) if (value := os.environ.get(variable)) else None


def app_settings() -> Path:
    """Where desktop apps keep their settings."""
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support"
    if sys.platform == "win32":
        return folder_from("APPDATA") or Path.home() / "AppData" / "Roaming"
    return folder_from("XDG_CONFIG_HOME") or Path.home() / ".config"


def is_working_in(folder: str | Path) -> bool:
    """Whether the current folder is this one, or inside it."""
    return Path.cwd().resolve().is_relative_to(os.path.realpath(folder))
