"""The terminal pane in which an agent runs. A wrong jump is worse than none, so the pane is checked first."""

import json
import os
import re
import shlex
import subprocess
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from thinktui.clients.payloads import items, number, text
from thinktui.core import processes
from thinktui.core.model.digest import Digest
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.storage import presence
from thinktui.core.storage.spool import Spool
from thinktui.intake.hooked import Hooked, hooked_of
from thinktui.machines.mac_terminals import SCRIPTS

_ResultT = TypeVar("_ResultT")
_SECONDS = 3
_SECONDS_TO_CONSENT = 60


class _Failed(ThinktuiError):
    """A terminal's own command has."""


class Pane:
    """In a terminal that has a command to focus it."""

    def __init__(self, *focus: str, variables: dict[str, str] | None = None) -> None:
        self._focus, self._variables = focus, variables

    def focus(self) -> None:
        _run(*self._focus, variables=self._variables)

    def select(self) -> str:
        """For a user on another machine. Returns the command that attaches to it, if there is one."""
        self.focus()
        return ""


class MacPane(Pane):
    """macOS asks the user once before one app may script another, so this may take long."""

    def focus(self) -> None:
        if _run(*self._focus, seconds=_SECONDS_TO_CONSENT).strip() != "found":
            raise _Failed("no one pane fits")


class TmuxPane(Pane):
    def __init__(self, server: str, pane: str) -> None:
        self._server, self._pane = server, pane

    def focus(self) -> None:
        attach = self.select()
        clients = self._tmux("list-clients", "-F", "#{client_activity}\t#{client_name}\t#{client_session}").splitlines()
        is_inside = os.environ.get("TMUX", "").split(",")[0] == self._server
        if clients and (is_inside or self._ask("#{session_attached}") == "0"):
            # The client in which a key was pressed last is the one that the user sits at.
            self._tmux("switch-client", "-c", max(clients).split("\t")[1], "-t", self._pane)
        elif not (clients or is_inside):
            raise ThinktuiError(f"its pane is selected, but nobody is attached: {attach}")

    def select(self) -> str:
        self._tmux("select-window", "-t", self._pane, ";", "select-pane", "-t", self._pane)
        return shlex.join(["tmux", "-S", self._server, "attach", "-t", self._ask("#{session_name}")])

    @property
    def is_in_view(self) -> bool:
        clients = self._tmux("list-clients", "-F", "#{pane_id} #{client_flags}").splitlines()
        return any(line.startswith(f"{self._pane} ") and "focused" in line for line in clients)

    def _ask(self, question: str) -> str:
        return self._tmux("display-message", "-p", "-t", self._pane, question).strip()

    def _tmux(self, *words: str) -> str:
        return _run("tmux", "-u", "-S", self._server, *words)


def jump(spool: Spool, digest: Digest) -> None:
    _with_its_pane(spool, digest, lambda pane: pane.focus())


def select(spool: Spool, digest: Digest) -> str:
    return _with_its_pane(spool, digest, lambda pane: pane.select())


def _with_its_pane(spool: Spool, digest: Digest, act: Callable[[Pane], _ResultT]) -> _ResultT:
    if (hooked := hooked_of(spool, digest.id)) is None:
        raise ThinktuiError(f"only hooks can tell where an agent runs. This one works in {digest.project}.")
    memory = hooked.memory
    if digest.is_closed or (memory.process and not presence.is_running(spool, memory.process)):
        resume = hooked.client.live.resume
        way_back = f" In {memory.folder}, run: {resume} {memory.conversation}" if resume else ""
        raise ThinktuiError(f"this conversation is closed.{way_back}")
    try:
        if pane := pane_of(hooked):
            return act(pane)
    except _Failed:
        pass  # Such as a Zellij without that action. Its usage message would not help.
    terminal = processes.terminal_of(hooked.pid)
    facts = [
        terminal and memory.window.get("TERM_PROGRAM"),
        terminal,
        memory.folder,
        hooked.pid and f"process {hooked.pid}",
    ]
    where = ", ".join(map(str, filter(None, facts)))
    raise ThinktuiError(f"its pane cannot be reached from here. The agent is in: {where}")


def is_in_view(spool: Spool, digest: Digest) -> bool:
    """Whether the user is looking at the agent's pane. Only tmux can tell."""
    with suppress(ThinktuiError):
        hooked = hooked_of(spool, digest.id)
        return isinstance(pane := hooked and pane_of(hooked), TmuxPane) and pane.is_in_view
    return False


def pane_of(hooked: Hooked) -> Pane | None:
    window, terminal = hooked.memory.window, processes.terminal_of(hooked.pid)
    server = window.get("TMUX", "").split(",")[0]
    with suppress(ThinktuiError, ValueError):
        if not terminal:
            return _by_title(hooked, server)
        if server:
            panes = _run("tmux", "-S", server, "list-panes", "-a", "-F", "#{pane_tty} #{pane_id}").splitlines()
            return next((TmuxPane(server, line.split()[1]) for line in panes if line.split()[0] == terminal), None)
        if (pane := window.get("ZELLIJ_PANE_ID", "")).isdigit():
            # Zellij does not say what a pane holds, but a process cannot leave its pane.
            return Pane("zellij", f"--session={window.get('ZELLIJ_SESSION_NAME')}", "action", "focus-pane-id", pane)
        if "WEZTERM_PANE" in window:
            variables = {"WEZTERM_UNIX_SOCKET": window.get("WEZTERM_UNIX_SOCKET", "")}
            for listed in items(
                json.loads(_run("wezterm", "cli", "--no-auto-start", "list", "--format", "json", variables=variables))
            ):
                if text(listed, "tty_name") == terminal:
                    return Pane(
                        "wezterm", "cli", "activate-pane", f"--pane-id={number(listed, 'pane_id')}", variables=variables
                    )
        if (address := window.get("KITTY_LISTEN_ON", "")).startswith("unix:"):
            tabs = (
                tab
                for top in items(json.loads(_run("kitty", "@", "--to", address, "ls")))
                for tab in items(top, "tabs")
            )
            for listed in (each for tab in tabs for each in items(tab, "windows")):
                if any(number(process, "pid") == hooked.pid for process in items(listed, "foreground_processes")):
                    return Pane("kitty", "@", "--to", address, "focus-window", f"--match=id:{number(listed, 'id')}")
        if script := SCRIPTS.get(window.get("TERM_PROGRAM", "")):
            return MacPane("osascript", "-e", script, terminal, hooked.memory.folder)
    return None


def _by_title(hooked: Hooked, server: str) -> Pane | None:
    """Under a client's daemon the hooks get another window's variables. Only a title that is unique tells."""
    name = hooked.client.live.window_title(hooked.running)
    if not name:
        return None
    ending = re.compile(rf"(?:^\W*|.* \| ){re.escape(name)} \| {re.escape(os.path.basename(hooked.memory.folder))}")
    found = []
    for each in {server, os.environ.get("TMUX", "").split(",")[0]} - {""}:
        with suppress(ThinktuiError):
            for line in _run(
                "tmux", "-u", "-S", each, "list-panes", "-a", "-F", "#{pane_id} #{pane_pid} #{pane_title}"
            ).splitlines():
                pane, pid, title = line.split(" ", 2)
                if ending.fullmatch(title) and processes.runs_under(int(pid), hooked.client.hooks.program):
                    found.append(TmuxPane(each, pane))
    return found[0] if len(found) == 1 else None


def _run(*command: str, variables: dict[str, str] | None = None, seconds: float = _SECONDS) -> str:
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=os.environ | (variables or {}),
            timeout=seconds,
            check=False,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        raise _Failed(f"{command[0]} could not be run: {error}") from error
    if done.returncode:
        raise _Failed(f"{command[0]} failed: {done.stderr.strip()}")
    return done.stdout
