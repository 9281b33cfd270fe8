"""Generated thoughts and spools."""

import os
import random
import shutil
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import msgspec

from thinktui.core.model.entries import Author, SessionKey, Step, envelope
from thinktui.core.model.identity import file_id_of
from thinktui.core.storage.hook_spool import ACTIVITY_CAP
from thinktui.core.storage.spool import Spool

MARKER = "Considering"
RARE_WORD = "quokka"
STEPS_PER_SESSION = 100
AGENTS = 20
_AUTHOR = Author("bench", "sequentialthinking_tools", "0123456789ab", "main")
_WORDS = (
    "the cache is stale after a deploy so check whether the handler retries now before its connection returns "
    "to the pool and compare that with the log of the failing request — then `rebuild` the index"
)
_random = random.Random(1)
_FILLERS = [" ".join(_random.choices(_WORDS.split(), k=200)) for _ in range(997)]


def thought(start: str = MARKER) -> str:
    """As real ones are at the median: 840 characters, with a list."""
    words = _random.choice(_FILLERS)
    items = "".join(f"{number}. **Check** {words[300 + 80 * number :][:70]}\n" for number in (1, 2, 3))
    return f"{start} {words[:300].strip()}:\n\n{items}\n{words[600:]}"[:840]


def unique_word() -> str:
    return "".join(_random.choices("ghjkmnpqrstvwxyz", k=10))


def step_arguments(number: int, session: str, start: str = MARKER) -> dict:
    counters = {"thought_number": number, "total_thoughts": 100_000, "next_thought_needed": True}
    return {"thought": thought(start), **counters, "session_id": session}


def stored_step(seq: int, key: SessionKey, text: str, *, keep: int = 1000, **more) -> Step:
    """The next step of one endless chain, unless `more` says otherwise."""
    fields = {"chain": 1, "parent": seq - 1 or None, "thought_number": seq, "total_thoughts": 10**6}
    return Step(**envelope(seq, key, _AUTHOR, keep) | fields | {"thought": text, "next_thought_needed": True} | more)


def action_lines(call_id: str) -> list[dict]:
    """A shell command's start and end, as a hook gives them to the spool."""
    command = f"grep -rn {call_id} src"
    start = {"kind": "action", "by": {"client": "bench", "call_id": call_id}, "thought": f"Bash {command}"}
    start |= {"tool_name": "Bash", "subject": command, "input": command, "state": "running"}
    return [start, start | {"state": "ok", "output": thought("src/app.py:"), "duration_ms": 40}]


def make_spool(root: Path, sessions: int, *, activity: bool) -> Spool:
    """Sessions of ten chains each, a minute apart. One thought in a thousand holds the rare word.

    With `activity`, each has a prompt and 20 actions too. The newest 20 are then in mid-turn, with an action after
    every step, and four of those ask for permission.
    """
    shutil.rmtree(root, ignore_errors=True)
    spool = Spool(root)
    spool.create()
    for index in range(sessions):
        key = SessionKey(f"job-{index}", f"/projects/app-{index % 7}")
        is_working = activity and index < AGENTS
        when = datetime.now(UTC) - timedelta(minutes=index / 10 if is_working else 60 + index)
        path = spool.sessions.path(file_id_of(key))
        with open(path, "wb") as file:
            file.writelines(
                msgspec.json.encode(line) + b"\n" for line in _session(index, key, when, activity, is_working)
            )
        os.utime(path, (when.timestamp(), when.timestamp()))
    return spool


def _session(index, key, when, activity, is_working):
    seqs = count(1)

    def hook_line(line):
        return (
            {"kind": line["kind"]}
            | envelope(next(seqs), key, _AUTHOR, ACTIVITY_CAP)
            | {"v": 2, "created_at": when}
            | line
        )

    if activity:
        yield hook_line({"kind": "prompt", "thought": "Find out why the cache is stale."})
    for position in range(STEPS_PER_SESSION):
        seq, number = next(seqs), position % 10 + 1
        if number == 1:
            chain, parent = seq, None
        text = thought(f"{MARKER} {RARE_WORD}" if index % 10 == 0 and position == 49 else MARKER)
        counters = {"thought_number": number, "total_thoughts": 10, "next_thought_needed": number < 10}
        yield stored_step(seq, key, text, created_at=when, chain=chain, parent=parent, **counters)
        parent = seq
        if is_working or (activity and number % 5 == 0):
            yield from map(hook_line, action_lines(f"call-{position}"))
    if is_working and index % 5 == 4:
        yield hook_line(action_lines("last")[0] | {"state": "asking"})
    elif activity and not is_working:
        yield hook_line({"kind": "turn", "state": "ended"})


def make_log(spool: Spool, path: Path) -> Path:
    """The same lines in one file, for toolong."""
    with open(path, "wb") as log:
        for file in spool.sessions.directory.iterdir():
            log.write(file.read_bytes())
    return path
