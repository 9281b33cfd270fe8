"""A hook's word to the server: which conversation and agent the next call of one of our tools comes from.

The hook that runs before the call leaves a small file in `calls/`, and the server takes it. The file is named after
the call's id, or after the tool and the thought where the client gives the server no id.
"""

import json
import os
import time

from thinktui.core.files import open_regular
from thinktui.core.model.checksum import checksum
from thinktui.core.storage.hook_spool import Json, encode

FOLDER = "calls"
# A call that was denied leaves its claim behind, and another conversation may send the same words later.
_WORDS_HOLD_SECONDS = 600


def by_id(call_id: str) -> str:
    return f"id-{checksum(call_id)}"


def by_words(tool: str, thought: object) -> str:
    return f"words-{checksum(tool + (thought if isinstance(thought, str) else ''))}"


def leave(root: str, name: str, claim: Json) -> None:
    with open(open_regular(os.path.join(root, FOLDER, name), os.O_WRONLY | os.O_CREAT | os.O_TRUNC), "wb") as file:
        file.write(encode(claim))


def is_left(root: str, name: str) -> bool:
    return os.path.exists(os.path.join(root, FOLDER, name))


def take_for_call(root: str, call_id: str | None, tool: str, thought: object) -> object:
    # The folder is missing until a hook first leaves a claim, which spares other servers the checksum of each thought.
    if not os.access(f"{root}{os.sep}{FOLDER}", os.F_OK):
        return None
    return (call_id and take(root, by_id(call_id))) or take(root, by_words(tool, thought))


def take(root: str, name: str) -> object:
    """The claim, once; None if there is none."""
    path = f"{root}{os.sep}{FOLDER}{os.sep}{name}"
    if not os.access(path, os.F_OK):
        return None
    try:
        with open(open_regular(path, os.O_RDONLY), "rb") as file:
            data, age = file.read(65536), time.time() - os.fstat(file.fileno()).st_mtime
        os.unlink(path)
        return None if name.startswith("words") and age > _WORDS_HOLD_SECONDS else json.loads(data)
    except (OSError, ValueError):
        return None
