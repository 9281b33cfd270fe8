"""Copying. Textual only asks the terminal (OSC 52), which works over SSH but not in every terminal."""

import os
import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

from textual.app import App


def copy(app: App[Any], text: str) -> None:
    app.copy_to_clipboard(text)
    command = _local_command()
    if command and shutil.which(command[0]) and not app.is_headless and "SSH_CONNECTION" not in os.environ:
        threading.Thread(target=_feed, args=(command, text), daemon=True).start()


def _local_command() -> list[str] | None:
    if os.environ.get("WAYLAND_DISPLAY"):
        return ["wl-copy"]
    if sys.platform == "darwin":
        return ["pbcopy"]
    return ["xclip", "-selection", "clipboard"] if os.environ.get("DISPLAY") else None


def _feed(command: list[str], text: str) -> None:
    with suppress(OSError, subprocess.TimeoutExpired):
        quiet = subprocess.DEVNULL
        subprocess.run(command, input=text.encode(), stdout=quiet, stderr=quiet, timeout=5, check=False)
