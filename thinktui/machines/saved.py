"""The other machines, as config.toml names them."""

import os
import re
import shlex

from thinktui.core.model.errors import ThinktuiError
from thinktui.core.storage.spool import Spool

Commands = dict[str, tuple[str, ...]]
"""By its name, the command that leads to each. An empty one stands for `ssh NAME`."""

_NAME = re.compile(r"\w(?:[\w.@-]{0,61}\w)?", re.ASCII)


def saved_machines(spool: Spool) -> Commands:
    """None for a spool that was opened with `--spool`: whoever made that must not get to run a command."""
    try:
        content = spool.config.read_bytes() if spool.config.is_file() else b""
        if b"machines" not in content or not spool.is_the_users_own:
            return {}
        import tomllib  # Slow to import, for a status bar.

        return machines_in(tomllib.loads(content.decode("utf-8-sig")).get("machines", {}))
    except (OSError, ValueError) as error:
        raise ThinktuiError(f"{spool.config}: {getattr(error, 'strerror', None) or error}") from None


def machines_in(table: object) -> Commands:
    """Raises `ValueError` with what is wrong."""
    if not isinstance(table, dict):
        raise ValueError("each machine must be a table, as in [machines.devbox]")
    commands = {}
    for name, settings in table.items():
        check_name(name)
        if not isinstance(settings, dict) or settings.keys() - {"command"}:
            raise ValueError(
                f'[machines.{name}] takes only a command; put a name with dots in quotes, as in [machines."a.b"]'
            )
        commands[name] = words_of_command(settings.get("command", []), f"command under [machines.{name}]")
    if len({name.lower() for name in commands}) < len(commands):
        raise ValueError("two machines have names that differ only in case")
    return commands


def check_name(name: str) -> None:
    """It names a folder, and is an argument of ssh."""
    if not _NAME.fullmatch(name):
        raise ValueError(
            f"{name!r} cannot name a machine: use up to 63 letters and digits, with any of . - _ @ between them"
        )


def words_of_command(value: object, what: str) -> tuple[str, ...]:
    if isinstance(value, str):
        try:
            # A backslash separates folders on Windows, and escapes nothing.
            value = shlex.split(value.replace("\\", "\\\\") if os.name == "nt" else value)
        except ValueError as error:
            raise ValueError(f"{what} cannot be split into words: {str(error).lower()}") from None
    if not isinstance(value, list | tuple) or not all(isinstance(word, str) for word in value):
        raise ValueError(f'{what} must be a list of words, such as ["program", "its argument"]')
    return (os.path.expanduser(value[0]), *value[1:]) if value else ()
