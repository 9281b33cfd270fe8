"""The [alerts] table of config.toml."""

import os
import shlex
from typing import Literal, NamedTuple, get_args

Occasion = Literal["waiting", "held", "looping", "gone", "done"]


class AlertSettings(NamedTuple):
    """When the monitor calls out, and how."""

    on: tuple[Occasion, ...] = ("waiting", "held", "looping", "gone")
    bell: bool = True
    notice: bool = True
    command: tuple[str, ...] = ()


def read_alerts(table: object) -> AlertSettings:
    """Raises `ValueError` with what is wrong."""
    if not isinstance(table, dict):
        raise ValueError("[alerts] must be a table, with lines such as bell = false")
    if unknown := table.keys() - set(AlertSettings._fields):
        known = ", ".join(AlertSettings._fields)
        raise ValueError(f"unknown setting {min(unknown)!r} under [alerts]; the settings are {known}")
    given = AlertSettings()._asdict() | table
    for name in ("bell", "notice"):
        if not isinstance(given[name], bool):
            raise ValueError(f"{name} under [alerts] must be true or false, without quotes")
    return AlertSettings(_occasions(given["on"]), given["bell"], given["notice"], _command(given["command"]))


def _occasions(value: object) -> tuple[Occasion, ...]:
    chosen = value if isinstance(value, list | tuple) else [value]
    known: tuple[Occasion, ...] = get_args(Occasion)
    for name in chosen:
        if name not in known:
            raise ValueError(f"unknown occasion {name!r} under [alerts]; on takes a list of {', '.join(known)}")
    return tuple(name for name in known if name in chosen)


def _command(value: object) -> tuple[str, ...]:
    if isinstance(value, str):
        try:
            # A backslash separates folders on Windows, and escapes nothing.
            value = shlex.split(value.replace("\\", "\\\\") if os.name == "nt" else value)
        except ValueError as error:
            raise ValueError(f"command under [alerts] cannot be split into words: {str(error).lower()}") from None
    if not isinstance(value, list | tuple) or not all(isinstance(word, str) for word in value):
        raise ValueError('command under [alerts] must be a list of words, such as ["say", "an agent needs you"]')
    return (os.path.expanduser(value[0]), *value[1:]) if value else ()
