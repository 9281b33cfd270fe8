"""Ways of writing a file that lose nothing."""

import os
from contextlib import suppress
from pathlib import Path


def write_all(descriptor: int, data: bytes) -> None:
    """A single write may be short."""
    while data:
        data = data[os.write(descriptor, data) :]


def replace_file(path: Path, content: bytes) -> None:
    """Write atomically, through any symlink, keeping the file's permissions and owner. A new file is private."""
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
    try:
        with open(scratch, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            before = target.stat()
            scratch.chmod(before.st_mode & 0o7777)
            if hasattr(os, "chown"):
                with suppress(PermissionError):
                    os.chown(scratch, before.st_uid, before.st_gid)
        os.replace(scratch, target)
    finally:
        scratch.unlink(missing_ok=True)


def create_beside(path: Path, content: bytes) -> Path:
    """Write a new file at the path, or under a numbered name if that is taken."""
    candidate, number = path, 1
    while True:
        try:
            with open(candidate, "xb") as file:
                file.write(content)
            return candidate
        except FileExistsError:
            number += 1
            candidate = path.with_stem(f"{path.stem}-{number}")
