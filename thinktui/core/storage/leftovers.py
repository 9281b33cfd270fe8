"""The spool's small files, known by their names. `--spool` may name a folder that holds the user's own files too."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress

from thinktui.core.files import AnyPath

FILE_ID = r"[a-z0-9-]+-[0-9a-f]{14}(?:-\d+)*"
_CHECKSUM = "[0-9a-f]{16}"
_NAMES = {
    "calls": f"(?:id|words)-{_CHECKSUM}",
    "conversations": rf"[a-z0-9-]+-{_CHECKSUM}\.json|forks-{_CHECKSUM}",
    "drafts": rf"(?:{FILE_ID})?\.[0-9a-f]{{8}}",
    "looks": rf"[a-z0-9-]+-{_CHECKSUM}\.json",
    "monitor/drafts": FILE_ID,
    "moved": FILE_ID,
    "places": _CHECKSUM,
    "requests": rf"{FILE_ID}\.\d+",
    "servers": r"[0-9a-f]{12}(?:\.ended)?",
}
_FORGET_AFTER_DAYS = {"calls": 1, "looks": 1, "moved": 1, "requests": 1, "conversations": 90, "places": 90}


def our_files(root: AnyPath, folder: str) -> Iterator[os.DirEntry[str]]:
    """Whatever deletes files that it finds in the spool finds them here."""
    with suppress(OSError), os.scandir(os.path.join(root, folder)) as files:
        yield from (file for file in files if re.fullmatch(_NAMES[folder], file.name))


def forget_the_old(root: AnyPath) -> None:
    for folder, days in _FORGET_AFTER_DAYS.items():
        for file in our_files(root, folder):
            with suppress(OSError):
                if time.time() - file.stat().st_mtime > days * 86400:
                    os.unlink(file)
