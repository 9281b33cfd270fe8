"""Generated thoughts and spools."""

import os
import random
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec

from thinktui.core.model.entries import Author, SessionKey, Step
from thinktui.core.model.identity import file_id_of
from thinktui.core.storage.spool import Spool
from thinktui.core.storage.writer import envelope

MARKER = "Considering"
RARE_WORD = "quokka"
STEPS_PER_SESSION = 100
_WORDS = (
    "the cache is stale after a deploy so check whether the handler retries now before its connection returns "
    "to the pool and compare that with the log of the failing request — then `rebuild` the index"
)
_random = random.Random(1)
_FILLERS = [" ".join(_random.choices(_WORDS.split(), k=200)) for _ in range(997)]


def thought(start: str = MARKER) -> str:
    return f"{start} {_random.choice(_FILLERS)}"[:600]


def step_arguments(number: int, session: str, start: str = MARKER) -> dict:
    counters = {"thought_number": number, "total_thoughts": 100_000, "next_thought_needed": True}
    return {"thought": thought(start), **counters, "session_id": session}


def make_spool(root: Path, sessions: int) -> Spool:
    """Finished sessions of ten chains each, a minute apart. One thought in a thousand holds the rare word."""
    shutil.rmtree(root, ignore_errors=True)
    spool = Spool(root)
    spool.create()
    author = Author("bench", "sequentialthinking_tools", "0123456789ab", "main")
    for index in range(sessions):
        key = SessionKey(f"job-{index}", f"/projects/app-{index % 7}")
        when = datetime.now(UTC) - timedelta(minutes=60 + index)
        path = spool.sessions.path(file_id_of(key))
        with open(path, "wb") as file:
            for seq in range(1, STEPS_PER_SESSION + 1):
                number = (seq - 1) % 10 + 1
                step = Step(
                    **envelope(seq, key, author, 1000) | {"created_at": when},
                    chain=seq - number + 1,
                    parent=seq - 1 if number > 1 else None,
                    thought=thought(f"{MARKER} {RARE_WORD}" if index % 10 == 0 and seq == 50 else MARKER),
                    thought_number=number,
                    total_thoughts=10,
                    next_thought_needed=number < 10,
                )
                file.write(msgspec.json.encode(step) + b"\n")
        os.utime(path, (when.timestamp(), when.timestamp()))
    return spool


def make_log(spool: Spool, path: Path) -> Path:
    """The same lines in one file, for toolong."""
    with open(path, "wb") as log:
        for file in spool.sessions.directory.iterdir():
            log.write(file.read_bytes())
    return path
