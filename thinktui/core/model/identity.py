"""Who is calling, from which project, and which file their session lives in."""

import os
import re
from functools import lru_cache
from hashlib import sha256
from pathlib import Path

from msgspec import Struct

from thinktui.core.model.entries import Author, SessionKey
from thinktui.core.model.fields import DEFAULT_SESSION
from thinktui.core.model.text import well_formed

_COPY = re.compile(r"-[0-9a-f]{14}(-[0-9]{1,9})+$")


class Caller(Struct, frozen=True):
    project: str
    owner: str
    """What the caller's `default` session is private to."""
    author: Author

    def key(self, name: str) -> SessionKey:
        return SessionKey(name, self.project, self.owner if name == DEFAULT_SESSION else None)


def slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower())[:32].strip("-") or "session"


def project_tag(project: str) -> str:
    """The part of an id that a project's sessions share, so that they can be found without opening others."""
    return sha256(project.encode()).hexdigest()[:4]


@lru_cache(maxsize=1024)
def file_id_of(key: SessionKey) -> str:
    digest = sha256("\0".join((key.project, key.owner or "", key.name)).encode()).hexdigest()
    return f"{slug(key.name)}-{project_tag(key.project)}{digest[:10]}"


def is_copy(file_id: str) -> bool:
    """Whether a restore or an import put this session beside another, as `ID-2`. No agent writes to such a copy."""
    return _COPY.search(file_id) is not None


def project_name(project: str) -> str:
    """A folder's last part; a plain name as it is."""
    return (re.split(r"[/\\]", project.rstrip("/\\"))[-1] or project) if is_folder(project) else project


def is_folder(project: str) -> bool:
    # By its spelling, because a spool may come from another system.
    return re.match(r"[/\\]|[A-Za-z]:[/\\]", project) is not None


class Project:
    """The project that this process works in: a name that was given, or a folder."""

    def __init__(self, given: str | None = None) -> None:
        given = given or os.environ.get("THINKTUI_PROJECT")
        workspace = os.environ.get("CLAUDE_PROJECT_DIR") or os.environ.get("WORKSPACE_FOLDER_PATHS", "").split(",")[0]
        if given and (is_folder(given) or (given.startswith(("~", ".")) and os.path.isdir(os.path.expanduser(given)))):
            workspace, given = os.path.expanduser(given), None
        try:
            folder = Path(workspace or ".").resolve()
        except OSError:
            folder = Path(os.sep)  # The working directory has been deleted.
        root = next((path for path in (folder, *folder.parents) if os.path.exists(path / ".git")), None)
        self.id = well_formed(given or str(folder if workspace else root or folder))
        self._head = _head_file(root) if root else None

    def git_branch(self) -> str | None:
        if self._head is None:
            return None
        try:
            descriptor = os.open(self._head, os.O_RDONLY)
            try:
                head = os.read(descriptor, 300).decode(errors="replace").strip()
            finally:
                os.close(descriptor)
        except OSError:
            return None
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else head[:7]


def _head_file(root: Path) -> str:
    try:
        # In a worktree or a submodule, .git is a file that points to the real folder.
        folder = root / os.fsdecode((root / ".git").read_bytes()).removeprefix("gitdir:").strip()
    except OSError:
        folder = root / ".git"
    return str(folder / "HEAD")
