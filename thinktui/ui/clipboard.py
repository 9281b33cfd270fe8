"""Copying. Textual only asks the terminal (OSC 52), which works over SSH but not in every terminal."""

import os
from contextlib import suppress
from functools import partial
from typing import Any

import pyperclip
from textual.app import App


def copy(app: App[Any], text: str) -> None:
    app.copy_to_clipboard(text)
    if not app.is_headless and "SSH_CONNECTION" not in os.environ:
        app.run_worker(partial(_copy_locally, text), thread=True, exit_on_error=False)


def _copy_locally(text: str) -> None:
    with suppress(pyperclip.PyperclipException):
        pyperclip.copy(text)
