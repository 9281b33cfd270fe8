"""Who is calling, from which project, and which file their session lives in."""

import os
import re
from functools import lru_cache
from hashlib import sha256
from pathlib import Path

from msgspec import Struct

from thinktui.core.model import git
from thinktui.core.model.entries import Author, Envelope, SessionKey
from thinktui.core.model.fields import DEFAULT_SESSION
from thinktui.core.model.text import well_formed

_COPY = re.compile(r"-[0-9a-f]{14}(-[0-9]{1,9})+$")


# Where tools put worktrees. One that still exists is known by its `.git` file, wherever it lies.
_KEPT_BY_REPOSITORY = re.compile(
    r"/(?:\.codex/worktrees/[^/]+|\.cursor/worktrees|\.claude-worktrees|conductor/workspaces)/([^/]+)"
)
_KEPT_IN_OR_BESIDE_IT = re.compile(r"(?:/\.(?:\w+/)?|[.-])worktrees/")


class Caller(Struct, frozen=True):
    """Who made a call, and so which sessions it can reach."""

    project: str
    owner: str
    """What the caller's `default` session is private to."""
    author: Author
    notes_go_to: str = DEFAULT_SESSION
    """The session for a note that names none. With hooks, it is the one where the agent is at work."""
    hears_by_hook: bool = False
    """Replies are left for a hook to deliver, because the model may never see this call's result."""
    is_shared: bool = False
    """Other agents may have the same `owner`, as all the stateless clients of one name have."""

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
    """A folder's last part, or that of the repository whose worktree it is; a plain name as it is."""
    if not is_folder(project):
        return project
    folder = project.replace("\\", "/").rstrip("/")
    if found := _KEPT_BY_REPOSITORY.search(folder):
        return found[1]
    return _KEPT_IN_OR_BESIDE_IT.split(folder)[0].rpartition("/")[2] or project


def project_of(entry: Envelope) -> str:
    return entry.by.repository or project_name(entry.session.project)


def is_folder(project: str) -> bool:
    # By its spelling, because a spool may come from another system.
    return re.match(r"[/\\]|[A-Za-z]:[/\\]", project) is not None


class Project:
    """The project that this process works in: a name that was given, a workspace, or the repository around a folder."""

    def __init__(self, given: str | None = None, *, folder: str = ".", workspace: str | None = None) -> None:
        given = os.environ.get("THINKTUI_PROJECT") if given is None else given
        if workspace is None:
            workspace = (
                os.environ.get("CLAUDE_PROJECT_DIR") or os.environ.get("WORKSPACE_FOLDER_PATHS", "").split(",")[0]
            )
        if given and (is_folder(given) or (given.startswith(("~", ".")) and os.path.isdir(os.path.expanduser(given)))):
            workspace, given = os.path.expanduser(given), None
        try:
            folder = workspace or folder
            # A transcript may come from another system.
            folder = folder if is_folder(folder) and not os.path.isabs(folder) else str(Path(folder).resolve())
        except (OSError, ValueError):
            folder = os.sep  # The working directory has been deleted.
        root, head_file = git.find_repository(folder) or (folder, None)
        self.head_file: str | None = head_file
        self.repository = git.repository_behind(head_file) if head_file and not given else None
        self.id = well_formed(given or (folder if workspace else root))

    def git_branch(self) -> str | None:
        return git.branch_in(self.head_file) if self.head_file else None
