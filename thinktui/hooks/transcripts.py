"""Reads what is new in the transcript that an event names: summaries, visible text, and how calls ended.

No client promises its transcript's format, so a line that is not understood is passed over.
"""

import json
import os
from collections.abc import Callable, Iterable

from thinktui.core.storage.quick import Json, open_file

_REACH_BYTES = 2_000_000
_MAX_FINDINGS = 40


class Transcript:
    """One client's format."""

    def __init__(self, cues: tuple[bytes, ...], read_line: Callable[[Json], Iterable[Json]]) -> None:
        self._cues = cues
        """Only a line that holds one of these is decoded. Most of a transcript is of no use to us."""
        self._read_line = read_line
        """Yields what `words`, `ending` and `INTERRUPTED` make."""

    def read_new(self, path: str, offsets: dict[str, int], *, skip_unseen: bool) -> list[Json]:
        """With `skip_unseen`, a transcript that is new to us is history, and is read from its end on."""
        try:
            with open(open_file(path, os.O_RDONLY), "rb") as file:
                size = file.seek(0, os.SEEK_END)
                offset = min(size, offsets.pop(path, size if skip_unseen else 0))
                start = file.seek(max(offset, size - _REACH_BYTES))
                data = file.read(size - start)
        except (OSError, ValueError):
            offsets.setdefault(path, 0)  # Clients make it only after the first prompt.
            return []
        whole = data.rfind(b"\n") + 1
        offsets[path] = start + whole
        lines = (line for line in data[:whole].split(b"\n") if any(cue in line for cue in self._cues))
        return [finding for line in lines for finding in self._findings(line)][-_MAX_FINDINGS:]

    def _findings(self, line: bytes) -> Iterable[Json]:
        try:
            value = json.loads(line)
        except (ValueError, RecursionError):
            return ()
        return self._read_line(value) if isinstance(value, dict) else ()


def words(kind: str, thought: str, said_at: str = "") -> Json:
    """A `said` or a `summary`."""
    return {"kind": kind, "thought": thought, "said_at": said_at[:40]}


def ending(call_id: str, state: str, exit_code: int | None = None) -> Json:
    """How a call ended, where its hook did not say."""
    return {"kind": "action", "call_id": call_id, "state": state, "exit_code": exit_code}


INTERRUPTED: Json = {"kind": "turn", "state": "interrupted"}
