"""Runs one of our modules in a process of its own, so that no agent waits for it."""

import os
import sys


def start_detached(module: str, *arguments: str) -> None:
    # -P keeps the current folder off the import path. With our pipes open, the client would wait.
    command = [sys.executable, "-P", "-m", module, *arguments]
    try:
        # A hook has no time to import subprocess, and ends too soon to have to reap a child.
        if sys.platform != "win32" and "subprocess" not in sys.modules:
            silence = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in (0, 1, 2)]
            os.posix_spawn(sys.executable, command, os.environ, file_actions=silence, setpgroup=0)
            return
        import subprocess

        nothing = subprocess.DEVNULL
        subprocess.Popen(command, stdin=nothing, stdout=nothing, stderr=nothing, start_new_session=True)
    except OSError:
        pass
