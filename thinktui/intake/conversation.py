"""One conversation, while its lock is held: what is remembered of it, its transcript's bookmark, and its session."""

from __future__ import annotations

import os
from collections.abc import Callable

from thinktui.clients import Client
from thinktui.clients.contract import Origin, Source
from thinktui.core.files import open_regular, read_regular
from thinktui.core.model import git
from thinktui.core.model.checksum import checksum
from thinktui.core.storage import memory as memories
from thinktui.core.storage.hook_spool import LOCK_SECONDS, HookSpool, encode
from thinktui.core.storage.locking import lock_within
from thinktui.core.storage.memory import Memory
from thinktui.intake.bookmark import Bookmark, Gap
from thinktui.intake.lines import Workplace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thinktui.intake.line_types import By

_MAIN = ""
_REACHABLE_SESSIONS = 50


class Route:
    """The session that an agent's actions go to."""

    def __init__(self, name: str, file_id: str) -> None:
        self.name, self.file_id = name, file_id


class Conversation:
    """Open, it keeps the conversation's other hooks waiting, so that parallel calls read no transcript twice."""

    def __init__(
        self, spool: HookSpool, client: Client, origin: Origin, project: str | None, source: Source | None = None
    ) -> None:
        self.spool = spool
        self.client, self.origin = client, origin
        self.path = self._path_of(origin.conversation)
        self.is_locked = self.is_new = False
        self.is_cancelled: Callable[[], bool] | None = None
        """In the server, whether the client has stopped waiting for this event's answer."""
        self.memory = Memory()
        self.source = source
        """Its transcript: by default, the one that the origin names."""
        self.bookmark = Bookmark(origin.conversation)
        self._given_project = project
        self._descriptor: int | None = None
        self._saved = self._saved_bookmark = b""

    def __enter__(self) -> Conversation:
        self.spool.create()
        self._descriptor = open_regular(self.path, os.O_RDWR | os.O_CREAT)
        self.is_locked = lock_within(self._descriptor, self.spool.lock_seconds)
        self._saved = os.read(self._descriptor, 1 << 20)
        if memory := Memory.of(self._saved):
            self.memory = memory
        else:
            self._begin()
        if self.is_locked:
            self._open_bookmark()
        else:
            # The event is still recorded. The hook that is stuck keeps the right to read and to save.
            self.source = None
            self.release(save=False)
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self.release(save=error is None)

    def release(self, *, save: bool = True) -> None:
        if self._descriptor is None:
            return
        descriptor, self._descriptor = self._descriptor, None
        try:
            if save:
                self._save(descriptor)
        finally:
            os.close(descriptor)

    @property
    def first_id(self) -> str:
        """Its id, or that of the conversation which it carries on."""
        return self.memory.continues or self.origin.conversation

    @property
    def owner(self) -> str:
        return f"conversation:{self.first_id}"

    @property
    def session_name(self) -> str:
        return self._route.name

    @property
    def file_id(self) -> str:
        return self._route.file_id

    @property
    def reachable_ids(self) -> list[str]:
        """Where the user may have left a reply or a hold for this agent."""
        latest = self.memory.file_ids[-_REACHABLE_SESSIONS:]
        return list(dict.fromkeys([self.file_id, self.memory.default_id, *latest]))

    def workplace(self, *, is_now: bool = False) -> Workplace:
        project, folder = self.memory.project, self.origin.folder
        is_folder = os.path.isabs(project) or project[1:3] in (":\\", ":/")
        root = project if is_folder else self.origin.workspace
        if not root:
            repository = git.find_repository(folder)
            root = repository[0] if repository else folder
        return Workplace(root, folder or root, is_now=is_now, secrets=self.memory.secrets)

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
            self.memory.tree, self.memory.head_file = found

    def author(self) -> By:
        by: By = {"client": self.client.name, "conversation": checksum(self.first_id)}
        if self.memory.head_file and (branch := git.branch_in(self.memory.head_file)):
            by["git_branch"] = branch
        if self.memory.repository:
            by["repository"] = self.memory.repository
        if self.origin.agent:
            by["agent"] = self.origin.agent
        if self.memory.process:
            by["process"] = self.memory.process
        return by

    @property
    def _route(self) -> Route:
        for agent in (self.origin.agent, _MAIN):
            if agent in self.memory.routes:
                return Route(*self.memory.routes[agent])
        return Route("default", self.memory.default_id)

    def _open_bookmark(self) -> None:
        self.source = self.source or self.client.transcripts.source_of(self.origin)
        if self.source is None:
            return
        saved = Bookmark.load(self.spool, self.client.name, self.source)
        if saved and saved.conversation == self.origin.conversation:
            self.bookmark, self._saved_bookmark = saved, saved.encoded()
        elif place := self.memory.places.pop(self.source.path, None):
            self._take_over(place)

    def _take_over(self, place: object) -> None:
        """From the hooks of an earlier release, which may have stored a prompt or last words ahead of that place."""
        bookmark, memory = self.bookmark, self.memory
        bookmark.place, bookmark.hooked_since = place, memory.prompted_at
        bookmark.pass_over(Gap(None, place))
        if memory.is_in_turn:
            bookmark.prompts = [memory.prompted_at]
        else:
            bookmark.last_words_by = bookmark.made_at + 1

    def _save(self, descriptor: int) -> None:
        if self.source and self.bookmark.encoded() != self._saved_bookmark:
            self.bookmark.save(self.spool, self.client.name, self.source)
        if (data := encode(vars(self.memory))) != self._saved:
            os.lseek(descriptor, 0, os.SEEK_SET)
            os.ftruncate(descriptor, os.write(descriptor, data))

    def _begin(self) -> None:
        from thinktui.core.model.entries import SessionKey
        from thinktui.core.model.identity import Project, file_id_of

        self.is_new = True
        if earlier := self._memory_to_carry_on():
            self.memory = earlier
            return
        # The project must be the one that the server would choose.
        project = Project(self._given_project, folder=self.origin.folder, workspace=self.origin.workspace)
        self.memory.project, self.memory.head_file = project.id, project.head_file
        self.memory.repository = project.repository
        self.memory.default_id = file_id_of(SessionKey(**self.key("default")))

    def _memory_to_carry_on(self) -> Memory | None:
        source = self.source or self.client.transcripts.source_of(self.origin)
        try:
            earlier_id = self.client.transcripts.carried_on_by(source) if source and source.stamp else ""
            memory = Memory.of(read_regular(self._path_of(earlier_id))) if earlier_id else None
        except OSError:
            return None
        if memory:
            memory.continues, memory.process = memory.continues or earlier_id, None
        return memory

    def _path_of(self, conversation: str) -> str:
        return self.spool.path(memories.FOLDER, f"{self.client.name}-{checksum(conversation)}.json")
