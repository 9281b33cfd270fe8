"""Trims a session in a process of its own, so that no tool call waits for it."""

import os
import subprocess
import sys
from contextlib import suppress


def trim_in_background(root: str, file_id: str) -> None:
    nothing = subprocess.DEVNULL
    # -P keeps the current folder off the import path. With our pipes open, the client would wait for the trim.
    with suppress(OSError):
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, root, file_id],
            stdin=nothing,
            stdout=nothing,
            stderr=nothing,
            start_new_session=True,
        )


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)

    from thinktui.core.storage.spool import Spool
    from thinktui.core.storage.trimming import trim

    trim(Spool(sys.argv[1]), sys.argv[2])
