"""The commands that open the monitor."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable

import click

from thinktui.cli.common import say, spool_option
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.text import one_line
from thinktui.machines.local import LocalMachine


def _need_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise ThinktuiError("the monitor needs a terminal; use `thinktui tail` to follow thoughts in a pipe")


def _when_ended_from_outside(tidy: Callable[[], None]) -> None:
    """Closing the window is a way to quit too."""

    def end(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        try:
            tidy()
        finally:
            signal.raise_signal(number)

    for name in ("SIGHUP", "SIGTERM"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), end)
    if sys.platform != "win32":
        threading.Thread(target=_hang_up_with_the_terminal, daemon=True).start()


def _hang_up_with_the_terminal() -> None:
    """A program that started this one, such as make, may not pass the signal on."""
    while os.isatty(0):
        time.sleep(1)
    os.kill(os.getpid(), signal.SIGHUP)


def run_monitor(machine: LocalMachine, banner: str = "") -> None:
    _need_terminal()
    gc.disable()  # Starting makes almost no garbage, and looking for it delays the first paint.
    from thinktui.ui.app import ThinktuiApp

    app = ThinktuiApp(machine, banner=banner)
    gc.freeze()
    gc.enable()
    _when_ended_from_outside(app.put_away)
    app.run()
    for words in app.parting_words:
        say(one_line(words))
    raise click.exceptions.Exit(app.return_code or 0)


@click.command("demo")
@spool_option
def demo_command(machine: LocalMachine) -> None:
    """Watch four scripted agents, on a temporary spool."""
    from thinktui.demo.stage import running_demo

    _need_terminal()
    with running_demo() as temporary:
        run_monitor(temporary, "demo: scripted agents. Try r to reply")
