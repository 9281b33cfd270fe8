"""What the hooks remember of one conversation between events, in a small file under `conversations/`."""

import json
import os

from thinktui.core.storage.claims import digest
from thinktui.core.storage.locking import lock_within
from thinktui.core.storage.quick import LOCK_SECONDS, QuickSpool, encode, open_file

FOLDER = "conversations"
_MAIN = ""
_REMEMBERED = 50


class Origin:
    """Where an event comes from."""

    def __init__(self, client: str, conversation: str, *, agent: str, folder: str, transcript: str = "") -> None:
        self.client = client
        self.conversation = conversation
        self.agent = agent
        """A sub-agent's id; empty for the main agent."""
        self.folder = folder
        self.transcript = transcript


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
        self.offsets: dict[str, int] = {}
        """How far each transcript has been read."""
        self.words: list[str] = []
        """Digests of what was said in this turn."""


class Conversation:
    """Open, it keeps the conversation's other hooks waiting, so that parallel calls read no transcript twice."""

    def __init__(self, spool: QuickSpool, origin: Origin, project: str | None) -> None:
        self.spool = spool
        self.origin = origin
        self.owner = f"conversation:{origin.conversation}"
        self.memory = Memory()
        self._given_project = project
        self._descriptor: int | None = None
        self._saved = b""

    def __enter__(self) -> "Conversation":
        self.spool.create()
        name = f"{self.origin.client}-{digest(self.origin.conversation)}.json"
        self._descriptor = open_file(self.spool.path(FOLDER, name), os.O_RDWR | os.O_CREAT)
        is_locked = lock_within(self._descriptor, LOCK_SECONDS)
        self._saved = os.read(self._descriptor, 1 << 20)
        if not is_locked:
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
            memory.words = memory.words[-_REMEMBERED:]
            memory.offsets = dict(list(memory.offsets.items())[-_REMEMBERED:])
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
        return list(dict.fromkeys([self.file_id, self.memory.default_id]))

    def key(self, name: str) -> dict[str, str]:
        return {"name": name, "project": self.memory.project} | ({"owner": self.owner} if name == "default" else {})

    def route_to(self, name: str, file_id: str) -> None:
        self.memory.routes[self.origin.agent] = [name, file_id]

    @property
    def _route(self) -> list[str]:
        routes = self.memory.routes
        return routes.get(self.origin.agent) or routes.get(_MAIN) or ["default", self.memory.default_id]

    def _recall(self) -> None:
        try:
            known = json.loads(self._saved)
        except ValueError:
            known = None
        if isinstance(known, dict) and known.keys() == vars(self.memory).keys():
            vars(self.memory).update(known)
        else:
            from thinktui.hooks import rare

            rare.begin_conversation(self, self._given_project)
