"""The monitor's config.toml: the theme, sync, the alerts, other machines, and keys that replace the usual ones."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from itertools import product
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from thinktui import clients
from thinktui.core.files import replace_file
from thinktui.core.model.errors import ThinktuiError
from thinktui.machines.local import LocalMachine
from thinktui.machines.saved import machines_in, words_of_command
from thinktui.settings.commands import COMMANDS, ScreenName

Occasion = Literal["waiting", "held", "clash", "error", "looping", "gone", "your_turn", "done"]
_NAMED_KEY = re.compile(
    r"(ctrl\+)?(shift\+)?(up|down|left|right|home|end|pageup|pagedown|insert|delete|f[1-9]|f1[0-2])"
    r"|(shift\+)?tab|enter|escape|space|backspace"
    # A terminal sends ctrl+h, i, j and m as other keys, and ctrl+q always quits.
    r"|ctrl\+[a-gk-ln-pr-z]"
)
_SHORT_NAMES = {
    "escape": "esc",
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
    "pageup": "pgup",
    "pagedown": "pgdn",
}


class AlertSettings(NamedTuple):
    """When the monitor calls out, and how."""

    on: tuple[Occasion, ...] = ("waiting", "held", "clash", "error", "looping", "gone", "your_turn")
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
    return AlertSettings(
        _occasions(given["on"]),
        given["bell"],
        given["notice"],
        words_of_command(given["command"], "command under [alerts]"),
    )


def _occasions(value: object) -> tuple[Occasion, ...]:
    chosen = value if isinstance(value, list | tuple) else [value]
    known: tuple[Occasion, ...] = get_args(Occasion)
    for name in chosen:
        if name not in known:
            raise ValueError(f"unknown occasion {name!r} under [alerts]; on takes a list of {', '.join(known)}")
    return tuple(name for name in known if name in chosen)


class KeyMap:
    """The keys of each action. Raises `ValueError` for a table that cannot be used."""

    def __init__(self, table: object) -> None:
        self.notices: list[str] = []
        """For each line that names no action. A later release may have dropped it, so the other lines still hold."""
        self._keys = _with_defaults(_keys(table, self.notices))
        self._actions = {place: _actions_by_key(self._keys, place) for place in get_args(ScreenName)}

    def __getitem__(self, command_id: str) -> tuple[str, ...]:
        return self._keys[command_id]

    def command_for(self, place: ScreenName, key: str, character: str | None) -> str | None:
        actions = self._actions[place]
        if key in actions or "+" in key:
            return actions.get(key)
        return actions.get(character or "")

    def label(self, command_id: str, *, every: bool = False) -> str:
        return " ".join(_SHORT_NAMES.get(key, key) for key in self._keys[command_id][: None if every else 1])


def _keys(table: object, notices: list[str]) -> dict[str, tuple[str, ...]]:
    if not isinstance(table, dict):
        raise ValueError('[keys] must be a table, with lines such as clear = "d"')
    keys = {}
    for command_id, value in table.items():
        if command_id not in COMMANDS:
            near = get_close_matches(command_id, COMMANDS, n=1)
            hint = f" Did you mean {near[0]!r}?" if near else ""
            notices.append(f"config.toml: {command_id!r} under [keys] is not an action, and has no effect.{hint}")
            continue
        keys[command_id] = tuple(value) if isinstance(value, list) else (value,)
        for key in keys[command_id]:
            if not isinstance(key, str) or not ((len(key) == 1 and key.isprintable()) or _NAMED_KEY.fullmatch(key)):
                raise ValueError(
                    f'{key!r} for {command_id} is not a key; write one like "d", "ctrl+d", "f2" or "space"'
                )
        keys[command_id] = tuple(key.replace(" ", "space") for key in keys[command_id])
    return keys


def _with_defaults(chosen: Mapping[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    """The user's key displaces a default, so that a new default key breaks nobody's setup."""
    taken: set[tuple[ScreenName, str]] = set()
    for command_id, keys in chosen.items():
        taken.update(product(COMMANDS[command_id].places, keys))
    defaults = {}
    for command in COMMANDS.values():
        displaced = {key for place, key in taken if place in command.places}
        defaults[command.id] = tuple(key for key in command.keys if key not in displaced)
    return {**defaults, **chosen}


def _actions_by_key(keys: Mapping[str, tuple[str, ...]], place: str) -> dict[str, str]:
    actions: dict[str, str] = {}
    for command in COMMANDS.values():
        if place not in command.places:
            continue
        for key in keys[command.id]:
            if actions.setdefault(key, command.id) != command.id:
                raise ValueError(
                    f"the key {key!r} is bound to both {actions[key]} and {command.id}; rebind one of them"
                )
    return actions


class Config:
    """Raises `ThinktuiError` for a file that cannot be used, because Textual would pass over a bad key in silence."""

    def __init__(self, machine: LocalMachine) -> None:
        self._spool = spool = machine.spool
        try:
            settings = _read(spool.config)
            self.theme = _theme(settings)
            self.keys = KeyMap(settings.get("keys", {}))
            self.sync = _sync(settings)
            self.keep_days = _keep_days(settings.get("keep_days"))
            self.alerts = read_alerts(settings.get("alerts", {}))
            self.machines = machines_in(settings.get("machines", {}))
        except (OSError, ValueError) as error:
            raise ThinktuiError(f"{spool.config}: {getattr(error, 'strerror', None) or error}") from None

        self.passed_over = ""
        """Says which settings are not obeyed."""
        if not spool.is_the_users_own:
            self._only_show()

    def _only_show(self) -> None:
        """Whoever made the folder must not get to run a command, copy the user's conversations or delete anything."""
        acting = {
            "sync": self.sync,
            "keep_days": self.keep_days,
            "the alert command": self.alerts.command,
            "machines": self.machines,
        }
        self.machines = {}
        self.sync, self.keep_days, self.alerts = (), None, self.alerts._replace(command=())
        if names := ", ".join(name for name, value in acting.items() if value):
            self.passed_over = (
                f"config.toml: not obeyed in a folder given as --spool: {names}. "
                "If the folder is your own, name it in THINKTUI_SPOOL."
            )

    def remember_theme(self, theme: str) -> None:
        self._save("theme", theme)
        self.theme = theme

    def remember_sync(self, names: tuple[str, ...]) -> None:
        if self._spool.is_the_users_own:
            self._save("sync", list(names))
        self.sync = names

    def remember_machine(self, name: str, command: tuple[str, ...]) -> None:
        import tomlkit

        with self._editing("machine") as document:
            machines = document.setdefault("machines", tomlkit.table(is_super_table=True))
            machines[name] = {"command": list(command)} if command else {}

    def forget_machine(self, name: str) -> None:
        with self._editing("change") as document:
            del document["machines"][name]

    def _save(self, name: str, value: object) -> None:
        with self._editing(name) as document:
            document[name] = value

    @contextmanager
    def _editing(self, what: str) -> Iterator[dict[str, Any]]:
        import tomlkit  # Slow to import.

        # The user's own may be a link into their dotfiles.
        path = self._spool.config.resolve() if self._spool.is_the_users_own else self._spool.config
        try:
            self._spool.create()
            document = tomlkit.parse(path.read_text(encoding="utf-8-sig") if path.exists() else "")
            yield document
            replace_file(path, tomlkit.dumps(document).encode())
        except (OSError, ValueError) as error:
            raise ThinktuiError(f"cannot save the {what} in {path}: {error}") from None


def _read(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    import tomllib

    settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    if unknown := settings.keys() - {"theme", "sync", "keep_days", "ask_git", "keys", "alerts", "machines"}:
        raise ValueError(
            f"unknown setting {min(unknown)!r}; the settings are theme, sync, keep_days, ask_git, [keys], [alerts] "
            "and [machines]"
        )
    if not isinstance(settings.get("ask_git", True), bool):
        raise ValueError("ask_git must be true or false, without quotes")
    return settings


def _theme(settings: Mapping[str, Any]) -> str | None:
    if "theme" not in settings:
        return None
    from textual.theme import BUILTIN_THEMES

    themes = ["thinktui-dark", "thinktui-light", *BUILTIN_THEMES]
    if settings["theme"] not in themes:
        raise ValueError(f"unknown theme {settings['theme']!r}; choose from {', '.join(themes)}")
    return str(settings["theme"])


def _keep_days(days: object) -> float | None:
    if days is not None and not (isinstance(days, int | float) and not isinstance(days, bool) and days >= 1):
        raise ValueError("keep_days takes a number of days, 1 or more, without quotes; leave it out to keep everything")
    return days if isinstance(days, int | float) else None


def _sync(settings: Mapping[str, Any]) -> tuple[str, ...]:
    given = settings.get("sync", [])
    names = given if isinstance(given, list) else [given]
    for name in names:
        if not (isinstance(name, str) and name in clients.with_history()):
            raise ValueError(f"sync takes a list of clients, of which there are {', '.join(clients.with_history())}")
    return tuple(dict.fromkeys(names))
