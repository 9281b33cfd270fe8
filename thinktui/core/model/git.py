"""Finds a folder's git repository and reads its branch, without running git. The hooks use it, so it needs only os."""

import os


def find_repository(folder: str) -> tuple[str, str] | None:
    """The top of the work tree that a folder is in, and its HEAD file."""
    while True:
        if head := _head_file(folder):
            return folder, head
        if (parent := os.path.dirname(folder)) == folder:
            return None
        folder = parent


def repository_of(head_file: str) -> str:
    """The same for a repository and all its worktrees."""
    folder = os.path.dirname(os.path.realpath(head_file))
    above = os.path.dirname(folder)
    return os.path.dirname(above) if os.path.basename(above) == "worktrees" else folder


def repository_behind(head_file: str) -> str | None:
    """For a worktree, the name of its repository."""
    folder = repository_of(head_file)
    if folder == os.path.dirname(os.path.realpath(head_file)):
        return None
    above, name = os.path.split(folder)
    if name.startswith("."):
        name = os.path.basename(above)
    return name.removesuffix(".git").encode(errors="replace").decode()


def branch_in(head_file: str) -> str | None:
    """The branch, or the commit's short id. None where HEAD does not say, as with reftable."""
    head = _start_of(head_file)
    name = head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else head[:7]
    return None if name in ("", ".invalid") else name.encode(errors="replace").decode()


def _head_file(folder: str) -> str | None:
    git = os.path.join(folder, ".git")
    # In a worktree or a submodule, .git is a file that points to the real folder, which a container may not have.
    if os.path.isfile(git) and (pointer := _start_of(git)).startswith("gitdir:"):
        return os.path.join(folder, pointer.removeprefix("gitdir:").strip(), "HEAD")
    head = os.path.join(git, "HEAD")
    return head if os.path.isfile(head) else None


def _start_of(path: str) -> str:
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            return os.read(descriptor, 4096).decode(errors="surrogateescape").strip()
        finally:
            os.close(descriptor)
    except (OSError, ValueError):
        return ""
