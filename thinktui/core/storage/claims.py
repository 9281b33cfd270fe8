"""A hook's word to the server: which conversation and agent the next call of one of our tools comes from.

The hook that runs before the call leaves a small file in `calls/`, and the server takes it. The file is named after
the call's id, or after the tool and the thought where the client gives the server no id.
"""

import json
import os
import time
import zlib

from thinktui.core.storage.quick import Json, encode, open_file

FOLDER = "calls"
# A call that was denied leaves its claim behind, and another conversation may send the same words later.
_WORDS_HOLD_SECONDS = 600


def by_id(call_id: str) -> str:
    return f"id-{digest(call_id)}"


def by_words(tool: str, thought: object) -> str:
    return f"words-{digest(tool + (thought if isinstance(thought, str) else ''))}"


def digest(text: str) -> str:
    """Tells texts apart, and is no secret. hashlib would take a quarter of a hook's time to import."""
    data = text.encode(errors="replace")
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}"


def are_in_use(root: str) -> bool:
    """False until a hook first leaves one, which spares other servers the digest of each thought."""
    return os.access(f"{root}{os.sep}{FOLDER}", os.F_OK)


def leave(root: str, name: str, claim: Json) -> None:
    with open(open_file(os.path.join(root, FOLDER, name), os.O_WRONLY | os.O_CREAT | os.O_TRUNC), "wb") as file:
        file.write(encode(claim))


def take(root: str, name: str) -> object:
    """The claim, once; None if there is none."""
    path = f"{root}{os.sep}{FOLDER}{os.sep}{name}"
    if not os.access(path, os.F_OK):
        return None
    try:
        with open(open_file(path, os.O_RDONLY), "rb") as file:
            data, age = file.read(65536), time.time() - os.fstat(file.fileno()).st_mtime
        os.unlink(path)
        return None if name.startswith("words") and age > _WORDS_HOLD_SECONDS else json.loads(data)
    except (OSError, ValueError):
        return None
