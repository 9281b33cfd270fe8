"""Finds the conversation that a session belongs to, as its hooks last left it."""

import os
import time
from contextlib import suppress
from typing import NamedTuple

from thinktui import clients
from thinktui.clients import Client
from thinktui.clients.contract import Glance, Origin, Running
from thinktui.core import processes
from thinktui.core.files import read_regular
from thinktui.core.model.digest import ABANDONED_SECONDS
from thinktui.core.storage.hook_spool import HookSpool
from thinktui.core.storage.memory import FOLDER, Memory
from thinktui.core.storage.spool import Spool
from thinktui.intake.conversation import Conversation


class Hooked(NamedTuple):
    client: Client
    memory: Memory

    @property
    def pid(self) -> int | None:
        return processes.pid_of(self.memory.process or "")

    @property
    def running(self) -> Running:
        return Running(self.pid, self.memory.conversation, self.memory.transcript)

    @property
    def origin(self) -> Origin:
        return Origin(self.memory.conversation, self.memory.folder, transcript=self.memory.transcript)

    def glance(self, agent: str | None = None) -> Glance | None:
        """Raises OSError or ValueError if the client should be able to tell, and does not."""
        return self.client.live.glance(self.running, agent)

    def conversation(self, spool: Spool) -> Conversation:
        return Conversation(HookSpool(str(spool.root)), self.client, self.origin, None)


class Conversations:
    """A file is read again only when it has changed."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._read: dict[str, tuple[float, Hooked]] = {}

    def by_session(self, within: float = ABANDONED_SECONDS) -> dict[str, Hooked]:
        """Where two conversations write to one session, the one that was heard from last."""
        read = {}
        with suppress(OSError), os.scandir(self._spool.root / FOLDER) as files:
            for file in files:
                with suppress(OSError, ValueError):
                    changed = file.stat().st_mtime
                    if time.time() - changed < within and (hooked := self._hooked_in(file, changed)):
                        read[file.name] = changed, hooked
        self._read = read
        in_order = sorted(read.values(), key=lambda known: known[0])
        return {id: hooked for _, hooked in in_order for id in hooked.memory.sessions}

    def _hooked_in(self, file: os.DirEntry[str], changed: float) -> Hooked | None:
        if (known := self._read.get(file.name)) and known[0] == changed:
            return known[1]
        client, memory = clients.named(file.name.rpartition("-")[0]), Memory.of(read_regular(file.path))
        return Hooked(client, memory) if memory and memory.conversation else None


def hooked_of(spool: Spool, file_id: str) -> Hooked | None:
    return Conversations(spool).by_session(float("inf")).get(file_id)
