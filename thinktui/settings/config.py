"""The monitor's config.toml: the theme, and keys that replace the usual ones."""

import os
import re
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from thinktui.core.model.errors import ThinktuiError
from thinktui.core.storage.files import replace_file
from thinktui.core.storage.spool import Spool
from thinktui.settings.actions import ACTIONS, Place

_NAMED_KEY = re.compile(
    r"(ctrl\+)?(shift\+)?(up|down|left|right|home|end|pageup|pagedown|insert|delete|f[1-9]|f1[0-2])"
    r"|(shift\+)?tab|enter|escape|space|backspace"
    # A terminal sends ctrl+h, i, j and m as other keys, and ctrl+q always quits.
    r"|ctrl\+[a-gk-ln-pr-z]"
)


class Config:
    """Raises `ThinktuiError` for a file that cannot be used, because Textual would pass over a bad key in silence."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        try:
            settings = _read(spool.config)
            self.theme = _theme(settings)
            self.keys = {action.id: action.keys for action in ACTIONS.values()} | _keys(settings.get("keys", {}))
            self._actions = {place: _actions_by_key(self.keys, place) for place in ("monitor", "trash")}
        except (OSError, ValueError) as error:
            raise ThinktuiError(f"{spool.config}: {getattr(error, 'strerror', None) or error}") from None

    def action_for(self, place: Place, key: str, character: str | None) -> str | None:
        actions = self._actions[place]
        return actions.get(key) or (None if "+" in key else actions.get(character or ""))

    def key_label(self, action_id: str, *, every: bool = False) -> str:
        short = {
            "escape": "esc",
            "up": "↑",
            "down": "↓",
            "left": "←",
            "right": "→",
            "pageup": "pgup",
            "pagedown": "pgdn",
        }
        return " ".join(short.get(key, key) for key in self.keys[action_id][: None if every else 1])

    def remember_theme(self, theme: str) -> None:
        import tomlkit  # Only needed here, and slow to import.

        path = Path(os.path.realpath(self._spool.config))
        try:
            document = tomlkit.parse(path.read_text(encoding="utf-8-sig") if path.exists() else "")
            document["theme"] = self.theme = theme
            replace_file(path, tomlkit.dumps(document).encode())
        except (OSError, ValueError) as error:
            raise ThinktuiError(f"cannot save the theme in {path}: {error}") from None


def _read(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    import tomllib

    settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    if unknown := settings.keys() - {"theme", "keys"}:
        raise ValueError(f"unknown setting {min(unknown)!r}; the settings are theme and [keys]")
    return settings


def _theme(settings: Mapping[str, Any]) -> str | None:
    if "theme" not in settings:
        return None
    from textual.theme import BUILTIN_THEMES

    themes = ["thinktui-dark", "thinktui-light", *BUILTIN_THEMES]
    if settings["theme"] not in themes:
        raise ValueError(f"unknown theme {settings['theme']!r}; choose from {', '.join(themes)}")
    return str(settings["theme"])


def _keys(table: object) -> dict[str, tuple[str, ...]]:
    if not isinstance(table, dict):
        raise ValueError('[keys] must be a table, with lines such as clear = "d"')
    keys = {}
    for action_id, value in table.items():
        if action_id not in ACTIONS:
            near = get_close_matches(action_id, ACTIONS, n=1)
            hint = f"did you mean {near[0]!r}?" if near else f"the actions are {', '.join(ACTIONS)}"
            raise ValueError(f"unknown action {action_id!r} under [keys]; {hint}")
        keys[action_id] = tuple(value) if isinstance(value, list) else (value,)
        for key in keys[action_id]:
            if not isinstance(key, str) or not ((len(key) == 1 and key.isprintable()) or _NAMED_KEY.fullmatch(key)):
                raise ValueError(f'{key!r} for {action_id} is not a key; write one like "d", "ctrl+d", "f2" or "space"')
        keys[action_id] = tuple(key.replace(" ", "space") for key in keys[action_id])
    return keys


def _actions_by_key(keys: Mapping[str, tuple[str, ...]], place: str) -> dict[str, str]:
    actions: dict[str, str] = {}
    for action in ACTIONS.values():
        for key in keys[action.id] if place in action.places else ():
            if actions.setdefault(key, action.id) != action.id:
                raise ValueError(f"the key {key!r} is bound to both {actions[key]} and {action.id}; rebind one of them")
    return actions
