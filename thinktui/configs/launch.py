"""The command lines that clients are given: the server's, and the hook's that goes with it."""

import os
import shutil
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Self

from thinktui.core.model.errors import ThinktuiError
from thinktui.core.storage.spool import Spool, default_root

HOOK_PROGRAM = "thinktui-hook"


class Launch(NamedTuple):
    """How a client starts one of our programs."""

    command: list[str]
    variables: Mapping[str, str] = {}
    answers: bool = False
    """The hooks that go with this server are to take answers from the monitor."""
    serves_hooks: bool = True
    """The hooks around a tool call are to go to this server, in a client that can send them there."""

    @classmethod
    def of_entry(cls, entry: object) -> Self | None:
        """From a server's entry in any client's spelling. None if it starts no program."""
        match entry:
            case {"command": [program, *arguments], **rest}:
                pass
            case {"command": str(program), **rest} if isinstance(given := rest.get("args", []), list):
                arguments = given
            case _:
                return None
        variables = rest.get("env") or rest.get("environment")
        pairs = variables.items() if isinstance(variables, dict) else ()
        return cls([str(word) for word in (program, *arguments)], {str(name): str(value) for name, value in pairs})

    def option(self, name: str) -> str | None:
        """The value of `--NAME`, or else of THINKTUI_NAME."""
        flag = f"--{name}"
        words: list[str] = []
        for word in self._flags():
            words += word.split("=", 1) if f"{flag}=" in word else [word]
        return words[words.index(flag) + 1] if flag in words[:-1] else self.variables.get(f"THINKTUI_{name.upper()}")

    def spool_root(self) -> Path:
        return Path(os.path.realpath(Spool(self.option("spool") or default_root()).root))

    def moved_to(self, command: list[str]) -> "Launch":
        """With a new program and spool, and the other flags and variables that the user has added."""
        words = iter(self._flags())
        kept = []
        for word in words:
            if word == "--spool":
                next(words, None)
            elif word.split("=")[0] in ("--tools", "--project", "--verbose"):
                kept += [word, next(words, "")] if word in ("--tools", "--project") else [word]
        return Launch(command + kept, self.variables)

    def _flags(self) -> list[str]:
        """Without those of a launcher such as `uv run --project DIR`."""
        ours = (n for n, word in enumerate(self.command) if "thinktui-server" in word or word == "thinktui_server")
        return self.command[next(ours, 0) + 1 :]


def server_command(spool: Path) -> list[str]:
    """An absolute path, with the spool in the arguments: clients do not pass on a shell's PATH or variables."""
    program = _installed("thinktui-server")
    command = [program] if program else [sys.executable, "-m", "thinktui_server"]
    return command if spool == default_root() else [*command, "--spool", str(spool)]


def hook_command(client: str, server: Launch) -> list[str]:
    """It has the server's spool and project, or one conversation would be split over two sessions."""
    program = _installed(HOOK_PROGRAM)
    if program is None:
        raise ThinktuiError(f"{HOOK_PROGRAM} was not found beside thinktui; install the thinktui package again")
    command = [Path(program).as_posix(), client]
    for name in ("spool", "project"):
        if value := server.option(name):
            command += [f"--{name}", value]
    if server.answers:
        command += ["--answers", "on"]
    return command


def _installed(program: str) -> str | None:
    folders = [sysconfig.get_path("scripts"), os.path.dirname(os.path.abspath(sys.argv[0]))]
    found = shutil.which(program, path=os.pathsep.join(folders))
    return found and os.path.abspath(found)
