"""A running Codex: its daemon holds its requests, and its queue starts a turn."""

import os
import shutil
import subprocess
from contextlib import closing, suppress

from thinktui.clients.codex.daemon import Daemon, socket_of
from thinktui.clients.codex.folders import home_of, title_of
from thinktui.clients.contract import Glance, Live, Request, Running
from thinktui.clients.events import Answer
from thinktui.core import processes

_QUEUE_SECONDS = 20


class _Request(Request):
    tool, category = "Command", "shell"

    def __init__(self, home: str, thread: str, call_id: str) -> None:
        self._daemon = Daemon(home)
        try:
            self._id, self.arguments = self._daemon.pending_command(thread, call_id)
        except OSError:
            self.close()
            raise

    def is_open(self) -> bool:
        try:
            return self._daemon.is_open(self._id)
        except OSError:
            return False

    def answer(self, answer: Answer) -> bool:
        self._daemon.answer(self._id, allows=answer.allows)
        return True

    def close(self) -> None:
        self._daemon.close()


class _Live(Live):
    resume = "codex resume"
    can_be_woken = holds_requests = True

    def glance(self, running: Running, agent: str | None) -> Glance | None:
        with closing(Daemon(home_of(running.transcript))) as daemon:
            return daemon.glance(agent or running.conversation)

    def window_title(self, running: Running) -> str:
        return title_of(home_of(running.transcript), running.conversation)

    def has_lost_its_window(self, running: Running, folder: str) -> bool:
        # The app of an editor or of the desktop has a server of its own, which ends with it.
        command = processes.command_of(running.pid)
        if "app-server" not in command or not any(word.startswith("unix:") for word in command):
            return False
        for place, words in processes.in_terminals("codex"):
            if os.path.realpath(folder) == place or not {"resume", "fork", "-C", "--cd"}.isdisjoint(words):
                return False
        return True

    def wake(self, running: Running, prompt: str, *, was_interrupted: bool) -> None:
        if self._is_in_the_daemon(running):
            with closing(Daemon(home_of(running.transcript))) as daemon:
                daemon.start_turn(running.conversation, prompt)
        elif was_interrupted:
            raise OSError("its queue is paused, and only the daemon can start that")
        else:
            _queue_by_command(running, prompt)

    def is_listening(self, running: Running) -> bool:
        return socket_of(home_of(running.transcript)) is not None

    def request(self, running: Running, agent: str | None, call_id: str) -> Request:
        return _Request(home_of(running.transcript), agent or running.conversation, call_id)

    def _is_in_the_daemon(self, running: Running) -> bool:
        with suppress(OSError):
            return bool(self.glance(running, None))
        return False


def _queue_by_command(running: Running, prompt: str) -> None:
    program = shutil.which("codex") or processes.program_of(running.pid) or ""
    if not os.path.basename(program).startswith("codex"):
        raise FileNotFoundError("codex")
    try:
        subprocess.run(
            [program, "queue", f"--thread={running.conversation}", f"--message={prompt}"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=os.environ | {"CODEX_HOME": home_of(running.transcript)},
            timeout=_QUEUE_SECONDS,
            check=True,
        )
    except subprocess.SubprocessError as error:
        raise OSError("codex queue failed") from error


LIVE = _Live()
