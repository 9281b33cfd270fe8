"""The command that gives a pipe to a machine's thinktui: the user's own, or else their `ssh`."""

import os
import shlex
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from thinktui.machines.mirror import Mirror

# The far end is not trusted, so it gets no agent, display, ticket or port, whatever the user's ssh config grants.
_OPTIONS = (
    "ForwardAgent=no",
    "ForwardX11=no",
    "GSSAPIDelegateCredentials=no",
    "ClearAllForwardings=yes",
    "PermitLocalCommand=no",
    "RemoteCommand=none",
    "RequestTTY=no",
    "ConnectTimeout=10",
    "ServerAliveInterval=5",
    "ServerAliveCountMax=3",
)
USUAL_FOLDERS = "$HOME/.local/bin:/opt/homebrew/bin:/usr/local/bin"
"""A shell that only runs a command often lacks them on its PATH."""
_LONGEST_SOCKET_PATH = 85  # A system takes about 104 bytes, and ssh adds 17 while it sets up.
_SECONDS = 5


class Route(NamedTuple):
    name: str
    command: tuple[str, ...]
    """Empty for `ssh NAME`."""
    socket: Path

    def words(self, *, may_ask: bool = False) -> list[str]:
        if self.command:
            return [*self.command, "link"]
        options = [*_OPTIONS, *self._sharing()]
        if not may_ask:
            options.append("BatchMode=yes")
        # Through sh, since the login shell may be fish or csh.
        there = shlex.join(["sh", "-c", f'PATH="$PATH:{USUAL_FOLDERS}"; exec thinktui link'])
        return ["ssh", *(f"-o{option}" for option in options), "--", self.name, there]

    def log_out(self) -> None:
        """Ends the shared connection, if it is ours."""
        if self.socket.exists():
            _ssh(f"-o{self._control_path}", "-O", "exit", "--", self.name)

    def _sharing(self) -> list[str]:
        """One login serves for later ones, which matters with a second factor. The user's own sharing comes first."""
        if os.name == "nt" or len(os.fsencode(self.socket)) > _LONGEST_SOCKET_PATH:
            return []
        if b"\ncontrolpath " in _ssh("-G", "--", self.name):
            return []
        return ["ControlMaster=auto", "ControlPersist=10m", self._control_path]

    @property
    def _control_path(self) -> str:
        return 'ControlPath="{}"'.format(str(self.socket).replace("%", "%%"))


def route_to(mirror: Mirror, command: tuple[str, ...]) -> Route:
    return Route(mirror.name, command, mirror.root / "ssh")


def _ssh(*words: str) -> bytes:
    with suppress(OSError, subprocess.TimeoutExpired):
        done = subprocess.run(
            ["ssh", *words], stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS, check=False
        )
        return done.stdout
    return b""
