"""The [keys] table of config.toml."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import get_args

from thinktui.settings.actions import ACTIONS, Place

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


class KeyMap:
    """The keys of each action. Raises `ValueError` for a table that cannot be used."""

    def __init__(self, table: object) -> None:
        self._keys = _with_defaults(_keys(table))
        self._actions = {place: _actions_by_key(self._keys, place) for place in get_args(Place)}

    def __getitem__(self, action_id: str) -> tuple[str, ...]:
        return self._keys[action_id]

    def action_for(self, place: Place, key: str, character: str | None) -> str | None:
        actions = self._actions[place]
        return actions.get(key) or (None if "+" in key else actions.get(character or ""))

    def label(self, action_id: str, *, every: bool = False) -> str:
        return " ".join(_SHORT_NAMES.get(key, key) for key in self._keys[action_id][: None if every else 1])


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


def _with_defaults(chosen: Mapping[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    """The user's key displaces a default, so that a new default key breaks nobody's setup."""
    taken = {(place, key) for action_id, keys in chosen.items() for place in ACTIONS[action_id].places for key in keys}
    defaults = {
        action.id: tuple(key for key in action.keys if not any((place, key) in taken for place in action.places))
        for action in ACTIONS.values()
    }
    return {**defaults, **chosen}


def _actions_by_key(keys: Mapping[str, tuple[str, ...]], place: str) -> dict[str, str]:
    actions: dict[str, str] = {}
    for action in ACTIONS.values():
        for key in keys[action.id] if place in action.places else ():
            if actions.setdefault(key, action.id) != action.id:
                raise ValueError(f"the key {key!r} is bound to both {actions[key]} and {action.id}; rebind one of them")
    return actions
