"""What is remembered of one conversation between events, in a small file under `conversations/`."""

import json
import os
from collections.abc import Callable

from thinktui.adapters.events import Adapter, Json, Origin
from thinktui.core.model import git
from thinktui.core.storage.claims import checksum
from thinktui.core.storage.files import open_regular
from thinktui.core.storage.hook_spool import LOCK_SECONDS, HookSpool, encode
from thinktui.core.storage.locking import lock_within
from thinktui.intake.ledger import Note
from thinktui.intake.lines import Place

FOLDER = "conversations"
_MAIN = ""
_REMEMBERED = 50


class Memory:
    """Losing it is harmless: the conversation goes back to its `default` session, and misses some summaries."""

    def __init__(self) -> None:
        self.project = ""
        """Settled at the first event, since the agent may change its folder."""
        self.head_file: str | None = None
        self.process: str | None = None
        self.default_id = ""
        self.routes: dict[str, list[str]] = {}
        """By agent, the name and the file id of the session that its last thought named."""
        self.file_ids: list[str] = []
        """Every named session that it has been in."""
        self.places: dict[str, list[int]] = {}
        """How far the hooks have read each transcript: its `resume` and its `done`."""
        self.notes: list[Note] = []
        """The ledger of what was stored lately."""
        self.claims: list[str] = []
        """The names of the latest claims that its hooks left for the server."""
        self.secrets: list[str] = []
        """Hashes of the long values that were masked."""
        self.prompted_at = 0.0
        """When a hook last told of a prompt."""
        self.context_tokens = 0
        self.lost_at = 0.0
        """When its session was found to be gone, with no note of a purge."""
        self.conversation = self.folder = self.transcript = ""
        self.window: dict[str, str] = {}
        """The variables by which terminals name a pane."""
        self.is_headless = self.answers = self.watches_mail = self.has_reviewer = self.has_asked = False
        self.agents: list[str] = []
        """The sub-agents that are at work."""
        self.is_in_turn = False


class Conversation:
    """Open, it keeps the conversation's other hooks waiting, so that parallel calls read no transcript twice."""

    def __init__(self, spool: HookSpool, adapter: Adapter, origin: Origin, project: str | None) -> None:
        self.spool = spool
        self.adapter, self.origin = adapter, origin
        self.owner = f"conversation:{origin.conversation}"
        self.path = spool.path(FOLDER, f"{adapter.name}-{checksum(origin.conversation)}.json")
        self.is_locked = self.is_new = False
        self.is_cancelled: Callable[[], bool] | None = None
        """In the server, whether the client has stopped waiting for this event's answer."""
        self.memory = Memory()
        self._given_project = project
        self._descriptor: int | None = None
        self._saved = b""

    def __enter__(self) -> "Conversation":
        self.spool.create()
        self._descriptor = open_regular(self.path, os.O_RDWR | os.O_CREAT)
        self.is_locked = lock_within(self._descriptor, self.spool.lock_seconds)
        self._saved = os.read(self._descriptor, 1 << 20)
        if not self.is_locked:
            # The event is still recorded. The hook that is stuck keeps the right to save.
            self.origin.transcript = ""
            self.release(save=False)
        self._recall()
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self.release(save=error is None)

    def release(self, *, save: bool = True) -> None:
        if self._descriptor is None:
            return
        descriptor, self._descriptor = self._descriptor, None
        try:
            memory = self.memory
            memory.places = dict(list(memory.places.items())[-_REMEMBERED:])
            if save and (data := encode(vars(memory))) != self._saved:
                os.lseek(descriptor, 0, os.SEEK_SET)
                os.ftruncate(descriptor, os.write(descriptor, data))
        finally:
            os.close(descriptor)

    @property
    def session_name(self) -> str:
        return self._route[0]

    @property
    def file_id(self) -> str:
        return self._route[1]

    @property
    def reachable_ids(self) -> list[str]:
        """Where the user may have left a reply or a hold for this agent."""
        return list(dict.fromkeys([self.file_id, self.memory.default_id, *self.memory.file_ids[-_REMEMBERED:]]))

    def place(self, *, is_now: bool = False) -> Place:
        project, folder = self.memory.project, self.origin.folder
        is_folder = os.path.isabs(project) or project[1:3] in (":\\", ":/")
        root = project if is_folder else self.origin.workspace
        if not root:
            repository = git.find_repository(folder)
            root = repository[0] if repository else folder
        return Place(root, folder or root, is_now=is_now, secrets=self.memory.secrets)

    def key(self, name: str) -> dict[str, str]:
        return {"name": name, "project": self.memory.project} | ({"owner": self.owner} if name == "default" else {})

    def change_session(self, name: str) -> bool:
        """True if the session that the agent leaves went with it."""
        from thinktui.core.model.entries import SessionKey
        from thinktui.core.model.identity import file_id_of
        from thinktui.core.model.text import well_formed
        from thinktui.core.storage.rewriting import move_activity
        from thinktui.core.storage.spool import Spool

        key, left = SessionKey(**self.key(well_formed(name))), self.file_id
        is_own = left == self.memory.default_id and not self.origin.agent
        has_moved = is_own and move_activity(Spool(self.spool.root), left, key, LOCK_SECONDS)
        self.memory.routes[self.origin.agent] = [key.name, file_id_of(key)]
        if key.name != "default" and self.file_id not in self.memory.file_ids:
            self.memory.file_ids.append(self.file_id)
        return has_moved

    def follow_folder(self) -> None:
        """The branch is that of the worktree that the agent is in, if that belongs to the project's repository."""
        found, head = git.find_repository(self.origin.folder) if self.origin.folder else None, self.memory.head_file
        if found and head and git.repository_of(found[1]) == git.repository_of(head):
            self.memory.head_file = found[1]

    def author(self) -> Json:
        head = self.memory.head_file
        facts = {"git_branch": head and git.branch_in(head), "agent": self.origin.agent}
        known = {name: value for name, value in (facts | {"process": self.memory.process}).items() if value}
        return {"client": self.adapter.name, "conversation": checksum(self.origin.conversation), **known}

    @property
    def _route(self) -> list[str]:
        routes = self.memory.routes
        return routes.get(self.origin.agent) or routes.get(_MAIN) or ["default", self.memory.default_id]

    def _recall(self) -> None:
        try:
            known = json.loads(self._saved)
        except ValueError:
            known = None
        if not (isinstance(known, dict) and known.get("default_id")):
            self._begin()
            return
        memory = self.memory
        vars(memory).update({name: known[name] for name in known.keys() & vars(memory).keys()})
        # As release 0.1 wrote it, which left no note of a purge.
        if offsets := known.get("offsets"):
            memory.places = {path: [offset, offset] for path, offset in offsets.items()}
            memory.prompted_at, memory.file_ids = 1, [file_id for _, file_id in memory.routes.values()]
            if not any(map(self.spool.has_session, self.reachable_ids)):
                memory.lost_at = os.stat(self.path).st_mtime

    def _begin(self) -> None:
        from thinktui.core.model.entries import SessionKey
        from thinktui.core.model.identity import Project, file_id_of

        # The project must be the one that the server would choose.
        project = Project(self._given_project, folder=self.origin.folder, workspace=self.origin.workspace)
        self.memory.project, self.memory.head_file = project.id, project.head_file
        self.memory.default_id = file_id_of(SessionKey(**self.key("default")))
        self.is_new = True
