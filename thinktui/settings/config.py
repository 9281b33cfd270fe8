"""The monitor's config.toml: the theme, the alerts, and keys that replace the usual ones."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from thinktui.core.model.errors import ThinktuiError
from thinktui.core.storage.files import replace_file
from thinktui.core.storage.spool import Spool
from thinktui.settings.alerts import read_alerts
from thinktui.settings.keys import KeyMap


class Config:
    """Raises `ThinktuiError` for a file that cannot be used, because Textual would pass over a bad key in silence."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        try:
            settings = _read(spool.config)
            self.theme = _theme(settings)
            self.keys = KeyMap(settings.get("keys", {}))
            self.alerts = read_alerts(settings.get("alerts", {}))
        except (OSError, ValueError) as error:
            raise ThinktuiError(f"{spool.config}: {getattr(error, 'strerror', None) or error}") from None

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
    if unknown := settings.keys() - {"theme", "keys", "alerts"}:
        raise ValueError(f"unknown setting {min(unknown)!r}; the settings are theme, [keys] and [alerts]")
    return settings


def _theme(settings: Mapping[str, Any]) -> str | None:
    if "theme" not in settings:
        return None
    from textual.theme import BUILTIN_THEMES

    themes = ["thinktui-dark", "thinktui-light", *BUILTIN_THEMES]
    if settings["theme"] not in themes:
        raise ValueError(f"unknown theme {settings['theme']!r}; choose from {', '.join(themes)}")
    return str(settings["theme"])
