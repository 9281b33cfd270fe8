"""The spool for the hook command, which must be done before the rest of this package would have loaded.

It appends activity under the same lock as every writer, and reads only the end of a session to do so.
"""

import json
import os
import time
from collections.abc import Mapping, Sequence

from thinktui.core.files import open_regular, write_all
from thinktui.core.storage.locking import lock_within

ACTIVITY_CAP = 2000
"""In lines, of which an action has two or three."""
LOCK_SECONDS = 0.5
_CHUNK_BYTES = 16384
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))

Json = dict[str, object]
Lines = Sequence[Mapping[str, object]]


def encode(value: object) -> bytes:
    return _ENCODER.encode(value).encode(errors="replace")


class HookSpool:
    def __init__(self, root: str | None, lock_seconds: float = LOCK_SECONDS) -> None:
        self.lock_seconds = lock_seconds
        self.root = os.path.abspath(os.path.expanduser(root or os.environ.get("THINKTUI_SPOOL") or "~/.thinktui"))

    def path(self, *parts: str) -> str:
        return os.path.join(self.root, *parts)

    def create(self) -> None:
        os.makedirs(self.root, 0o700, exist_ok=True)

    def has_session(self, file_id: str) -> bool:
        return os.path.exists(self.path("sessions", f"{file_id}.jsonl"))

    def has_mail(self, file_id: str) -> bool:
        return os.path.exists(self.mail_path(file_id))

    def has_hold(self, file_id: str) -> bool:
        return os.path.exists(self.path("holds", file_id))

    def mail_path(self, file_id: str) -> str:
        return self.path("mail", file_id)

    def last_seq(self, file_id: str) -> int:
        descriptor = open_regular(self.path("sessions", f"{file_id}.jsonl"))
        try:
            return _ending(descriptor, os.lseek(descriptor, 0, os.SEEK_END))[0]
        finally:
            os.close(descriptor)

    def append(self, file_id: str, session: object, lines: Lines, dated: float = 0) -> range:
        """Give each line its envelope and store them all, or none. Returns their seqs.

        Sessions are listed by their files' times, so for lines from the past, `dated` is when the last one happened.
        """
        lock = open_regular(self.path("lock"), os.O_RDWR | os.O_CREAT)
        try:
            if not lock_within(lock, self.lock_seconds):
                raise TimeoutError("another process holds the spool's lock")
            return _append(self.path("sessions", f"{file_id}.jsonl"), session, lines, dated)
        finally:
            os.close(lock)


def _append(path: str, session: object, lines: Lines, dated: float) -> range:
    descriptor = open_regular(path, os.O_RDWR | os.O_CREAT | os.O_APPEND)
    size = os.lseek(descriptor, 0, os.SEEK_END)
    dated = dated and max(min(dated, time.time()), os.fstat(descriptor).st_mtime if size else 0)
    try:
        last_seq, is_torn = _ending(descriptor, size)
        seqs = range(last_seq + 1, last_seq + 1 + len(lines))
        data = [b"\n"] if is_torn else []
        now = timestamp(time.time())
        for seq, line in zip(seqs, lines, strict=True):
            head = {"kind": line["kind"], "v": 2, "id": os.urandom(8).hex(), "seq": seq, "created_at": now}
            data += encode({**head, "session": session, "by": line["by"], "keep": ACTIVITY_CAP, **line}), b"\n"
        write_all(descriptor, b"".join(data))
    except OSError:
        os.ftruncate(descriptor, size)
        os.close(descriptor)
        if not size:
            os.unlink(path)
        raise
    os.close(descriptor)
    if dated:
        os.utime(path, (dated, dated))
    return seqs


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)) + f".{int(seconds % 1 * 1e6):06d}Z"


def _ending(descriptor: int, size: int) -> tuple[int, bool]:
    """The highest seq among the file's last lines, and whether a writer died in the middle of the last."""
    reach = _CHUNK_BYTES
    while True:
        start = os.lseek(descriptor, max(0, size - reach), os.SEEK_SET)
        tail = os.read(descriptor, size - start)
        seqs = [seq for line in tail.split(b"\n")[bool(start) :] if (seq := _seq_of(line))]
        if seqs or not start:
            return max(seqs, default=0), tail[-1:] not in (b"", b"\n")
        reach *= 8


def _seq_of(line: bytes) -> int:
    # The first match is the envelope's: inside a string, the quotes would be escaped.
    digits = line.partition(b'"seq":')[2][:20].replace(b"}", b",").partition(b",")[0].strip()
    return int(digits) if digits.isdigit() and len(digits) < 16 else 0
