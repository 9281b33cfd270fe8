"""The mod by which a reply starts a turn. Its code is mod.js."""

import json
from contextlib import suppress
from pathlib import Path

from thinktui.configs.config_file import NAME, explaining, text_of
from thinktui.configs.hook_entries import Plugin
from thinktui.configs.launch import Launch
from thinktui.core.files import replace_file


class Mod(Plugin):
    """Claude Code's kind of plugin: a folder in which two manifests lead to the module."""

    def __init__(self, folder: Path, client: str) -> None:
        super().__init__(folder / "hooks" / "register.js", client, Path(__file__).with_name("mod.js"))
        about = {"name": NAME, "description": "Starts a turn with a reply that you send from thinktui"}
        self._folder = folder
        self._manifests = {
            folder / ".claude-plugin" / "plugin.json": json.dumps(about) + "\n",
            folder / "hooks" / "hooks.json": json.dumps({"modules": ["./register.js"]}) + "\n",
        }

    def add(self, server: Launch) -> bool:
        with explaining(self._folder):
            if self._folder.is_dir() and not self.is_ours() and any(path.is_file() for path in self._folder.rglob("*")):
                raise ValueError("thinktui did not write the files that are there")
            has_changed = super().add(server)
            stale = {path: content for path, content in self._manifests.items() if text_of(path) != content}
            for path, content in stale.items():
                replace_file(path, content.encode())
        return has_changed or bool(stale)

    def remove(self) -> bool:
        if not self.is_ours():
            return False
        with explaining(self._folder):
            for path in self._manifests:
                path.unlink(missing_ok=True)
        super().remove()
        for folder in (*(path.parent for path in self._manifests), self._folder, self._folder.parent):
            with suppress(OSError):  # It holds something else.
                folder.rmdir()
        return True

    def snippet(self, server: Launch) -> str:
        return super().snippet(server) + "".join(
            f"\n// Beside it, {path}: {text.strip()}" for path, text in self._manifests.items()
        )
