"""This machine: a spool on its own disk. What is seldom needed is imported late, so that the monitor starts fast."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from thinktui.core.model.digest import Digest
from thinktui.core.model.entries import Action, Entry
from thinktui.core.recording import talkback
from thinktui.core.storage import holds, presence, trash
from thinktui.core.storage.leftovers import forget_the_old
from thinktui.core.storage.rewriting import NewFile
from thinktui.core.storage.spool import Spool, default_root
from thinktui.machines.contract import Clearer, Machine, Sent, SessionCache, Trashed
from thinktui.machines.monitor_files import Drafts

if TYPE_CHECKING:
    from thinktui.clients.contract import Request
    from thinktui.intake.hooked import Conversations


_WINDOW_CHECK_SECONDS = 3


class LocalMachine(Machine):
    """Beside its sessions, its spool has the user's settings, drafts and read marks."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self.spool = Spool(folder)
        self.root: Path = self.spool.root
        self._windows_checked_at = 0.0

    def moved_to(self, file_id: str) -> str | None:
        return self.spool.moved_to(file_id)

    def trashed(self) -> list[Trashed]:
        return trash.contents(self.spool)

    def look(self, digest: Digest) -> None:
        from thinktui.intake.between_hooks import look_now

        if hooked := self._conversations.by_session().get(digest.id):
            look_now(self.spool, hooked, digest)

    def answerable(self, digests: list[Digest]) -> set[str]:
        if not (asking := {digest.id for digest in digests if digest.ask}):
            return set()
        from thinktui.machines.requests import can_answer

        hooked = self._conversations.by_session()
        return {id for id in asking & hooked.keys() if can_answer(self.spool, hooked[id], id)}

    def request(self, digest: Digest, open_calls: list[Action], chosen: int | None) -> "Request":
        from thinktui.machines.requests import open_request

        return open_request(self.spool, digest, open_calls, chosen)

    def jump(self, digest: Digest) -> str:
        from thinktui.machines import panes

        panes.jump(self.spool, digest)
        return ""

    def is_in_view(self, digest: Digest) -> bool:
        from thinktui.machines import panes

        return panes.is_in_view(self.spool, digest)

    def reply(self, file_id: str, text: str, about: Entry | None = None) -> Sent:
        from thinktui.machines import waking

        return waking.send(self.spool, file_id, text, about)

    def withdraw(self, file_id: str, seq: int | None = None) -> str:
        return talkback.withdraw(self.spool, file_id, seq).thought

    def hold(self, file_id: str) -> None:
        talkback.hold(self.spool, file_id)

    def release(self, file_id: str) -> bool:
        return holds.release(self.spool, file_id)

    def rename(self, file_id: str, title: str) -> None:
        talkback.rename(self.spool, file_id, title)

    def clear(self, file_ids: Iterable[str], by: Clearer) -> list[Trashed]:
        return trash.clear(self.spool, file_ids, by)

    def undo(self) -> list[str]:
        return trash.undo(self.spool)

    def restore(self, item: Trashed) -> str:
        return trash.restore(self.spool, item)

    def purge(self, items: Iterable[Trashed], file_ids: Iterable[str] = ()) -> None:
        if self.root.is_dir():
            trash.purge(self.spool, items, file_ids)

    # What only this machine has.

    @property
    def is_the_usual_spool(self) -> bool:
        return self.root == default_root()

    def check(self, digests: Iterable[Digest]) -> list[str]:
        """Store what their clients know and no hook has told. Returns the sessions that may have changed.

        Another machine does that by itself, so its sessions are passed over.
        """
        now, digests = time.time(), list(digests)
        at_work, waiting = [digest for digest in digests if digest.is_unsettled(now)], []
        if abs(now - self._windows_checked_at) > _WINDOW_CHECK_SECONDS:
            waiting = [digest for digest in digests if digest.waits_for_a_prompt(now)]
            self._windows_checked_at = now
        if not (at_work or waiting):
            return []
        from thinktui.intake.between_hooks import check, close_if_no_window_has_it

        hooked = self._conversations.by_session()
        changed: list[str] = []
        for ask, group in ((check, at_work), (close_if_no_window_has_it, waiting)):
            for digest in group:
                if digest.id in hooked and ask(self.spool, hooked[digest.id], digest):
                    changed.append(digest.id)
        return changed

    @contextmanager
    def sessions_for_a_command(self) -> Iterator[SessionCache]:
        """Its own alone. Their digests outlast the command."""
        from thinktui.machines.digests import remembered

        with remembered(self.spool, SessionCache(self.spool)) as sessions:
            yield sessions

    def select_pane(self, digest: Digest) -> str:
        """For a user who is elsewhere. Returns the command that attaches to it, if there is one."""
        from thinktui.machines import panes

        return panes.select(self.spool, digest)

    def new_session(self) -> NewFile:
        return NewFile(self.spool)

    def own_sessions(self) -> list[str]:
        """Without any file that another program has left among them."""
        return list(filter(self.spool.sessions.is_ours, self.spool.sessions.ids()))

    def running_servers(self) -> list[presence.ServerInfo]:
        return presence.running_servers(self.spool)

    def empty_the_old_trash(self) -> None:
        if self.spool.is_the_users_own:
            trash.expire(self.spool)
            Drafts(self.spool).expire()
            forget_the_old(self.root)

    def clear_the_old(self, keep_days: float | None) -> str:
        """Says what was moved, if anything."""
        return trash.clear_the_old(self.spool, keep_days)

    @cached_property
    def _conversations(self) -> "Conversations":
        from thinktui.intake.hooked import Conversations

        return Conversations(self.spool)
