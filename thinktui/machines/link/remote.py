"""Another machine. Its sessions are read from our mirror, and each order goes there over a pipe of its own."""

import os
import shlex
import shutil
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from thinktui.core.detached import start_detached
from thinktui.core.files import open_regular
from thinktui.core.model.digest import Digest
from thinktui.core.model.entries import Action, Entry
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.handles import handle_of, own_id
from thinktui.core.model.text import one_line, well_formed
from thinktui.core.recording.talkback import checked_text
from thinktui.core.storage.locking import is_locked
from thinktui.core.storage.spool import FileStat, Spool
from thinktui.machines.contract import Clearer, Machine, Sent, Trashed
from thinktui.machines.link import messages
from thinktui.machines.mirror import Facts, Mirror

if TYPE_CHECKING:
    from thinktui.clients.contract import Request

_RESTART_SECONDS = 2
_MIRROR_LAG_SECONDS = 2
_STOP_SECONDS = 10


class RemoteMachine(Machine):
    """A status bar needs only `keep_linked`, so what runs ssh is imported late."""

    def __init__(self, spool: Spool, name: str, command: tuple[str, ...]) -> None:
        self.name, self.command, self.mirror = name, command, Mirror(spool, name)
        self._spool, self._started_at = spool, 0.0

    # The link.

    def keep_linked(self, *, at_once: bool = False) -> None:
        """Ask again every few seconds, for as long as the link is wanted. It never waits."""
        mirror, now = self.mirror, time.time()
        with suppress(OSError):
            os.close(open_regular(mirror.wanted, os.O_WRONLY | os.O_CREAT))
            os.utime(mirror.wanted)
        state = mirror.saved_state()
        is_too_soon = state.failed_at <= now < state.retry_at or abs(now - self._started_at) < _RESTART_SECONDS
        if (at_once or not is_too_soon) and not is_locked(mirror.lock):
            self._started_at = now
            start_detached("thinktui.machines.link.keeper", str(self._spool.root), self.name)

    def wait_for_the_link(self, since: float, deadline: float) -> None:
        """Until the mirror is up to date, or the link has failed since then."""
        while time.time() < deadline:
            state = self.mirror.state()
            if state.failed_at >= since or (state.is_whole and not state.trouble):
                return
            if time.time() - self._started_at > _RESTART_SECONDS:
                self.keep_linked(at_once=True)  # The last keeper may have been just about to end.
            time.sleep(0.02)

    def forget(self) -> None:
        """Ends the link, and deletes our copies."""
        from thinktui.machines.link.route import route_to

        self.stop()
        route_to(self.mirror, self.command).log_out()
        with suppress(FileNotFoundError):
            shutil.rmtree(self.mirror.root)

    def stop(self) -> None:
        deadline = time.monotonic() + _STOP_SECONDS
        while is_locked(self.mirror.lock) and time.monotonic() < deadline:
            self.mirror.wanted.unlink(missing_ok=True)  # Each time, since an open monitor may want it once more.
            time.sleep(0.02)

    # Reading.

    def moved_to(self, file_id: str) -> str | None:
        target = self.mirror.saved_state().moved.get(file_id)
        if target is None or self.mirror.sessions.stat_of(file_id):
            return None
        return target if self.mirror.sessions.stat_of(target) else None

    def trashed(self) -> list[Trashed]:
        return list(filter(None, map(Trashed.parse, self.mirror.trash.ids())))

    # Asking the clients.

    def look(self, digest: Digest) -> None:
        if digest.is_unsettled(time.time()) and not self.mirror.state().trouble:
            with suppress(ThinktuiError):
                done = self._order(messages.Look(own_id(digest.id)))
                self._until_copied(digest.id, done.size)

    def answerable(self, digests: list[Digest]) -> set[str]:
        facts = self.mirror.saved_state().facts
        return {digest.id for digest in digests if facts.get(digest.id, Facts()).is_answerable}

    def request(self, digest: Digest, open_calls: list[Action], chosen: int | None) -> "Request":
        from thinktui.machines.link.orders import RemoteRequest

        return RemoteRequest(self.mirror, self.command, own_id(digest.id), chosen)

    def jump(self, digest: Digest) -> str:
        attach = one_line(self._order(messages.Jump(own_id(digest.id))).words, 300)
        if not attach:
            return f"Its window is in front on {self.name}."
        if self.command:
            return f"Its pane is selected on {self.name}. To attach, run this there: {attach}"
        # The far end's words go in quotes, so that the line runs nothing here if the user pastes it.
        return f"Its pane is selected on {self.name}. To attach: {shlex.join(['ssh', '-t', self.name, attach])}"

    def is_in_view(self, digest: Digest) -> bool:
        return False

    # Orders. Each returns once the mirror shows what it did, unless that takes long.

    def reply(self, file_id: str, text: str, about: Entry | None = None) -> Sent:
        done = self._order(messages.Reply(own_id(file_id), checked_text(text), about.id if about else ""))
        self._until_copied(file_id, done.size)
        return done.sent

    def withdraw(self, file_id: str, seq: int | None = None) -> str:
        done = self._order(messages.Withdraw(own_id(file_id), seq))
        self._until_copied(file_id, done.size)
        return done.words

    def hold(self, file_id: str) -> None:
        self._order(messages.Hold(own_id(file_id)))
        self._until(lambda: self._is_held(file_id))

    def release(self, file_id: str) -> bool:
        done = self._order(messages.Release(own_id(file_id)))
        self._until(lambda: not self._is_held(file_id))
        return bool(done.ids)

    def rename(self, file_id: str, title: str) -> None:
        self._until_copied(file_id, self._order(messages.Rename(own_id(file_id), well_formed(title))).size)

    def clear(self, file_ids: Iterable[str], by: Clearer) -> list[Trashed]:
        handles = self._handles(self._order(messages.Clear(list(map(own_id, file_ids)), by)).ids)
        self._until(lambda: all(map(self.mirror.trash.stat_of, handles)))
        return list(filter(None, map(Trashed.parse, handles)))

    def undo(self) -> list[str]:
        return self._restored(self._order(messages.Undo()).ids)

    def restore(self, item: Trashed) -> str:
        return next(iter(self._restored(self._order(messages.Restore(own_id(item.id))).ids)), item.file_id)

    def purge(self, items: Iterable[Trashed], file_ids: Iterable[str] = ()) -> None:
        items, file_ids = list(items), list(file_ids)
        self._order(messages.Purge([own_id(item.id) for item in items], list(map(own_id, file_ids))))
        self._until(lambda: not any(self.mirror.trash.stat_of(item.id) for item in items))
        self._until(lambda: not any(map(self.mirror.sessions.stat_of, file_ids)))
        for file_id in (*file_ids, *(item.file_id for item in items)):
            if not self.mirror.sessions.stat_of(file_id):
                self._spool.reply_draft(file_id).unlink(missing_ok=True)
        self._spool.digests_of(self.name).unlink(missing_ok=True)

    def _order(self, order: messages.PlainOrder) -> messages.Done:
        from thinktui.machines.link.orders import carry_out

        return carry_out(self.mirror, self.command, order)

    def _handles(self, names: list[str]) -> list[str]:
        return [handle_of(self.name, name) for name in names]

    def _restored(self, names: list[str]) -> list[str]:
        handles = self._handles(names)
        self._until(lambda: all(map(self.mirror.sessions.stat_of, handles)))
        return handles

    def _is_held(self, file_id: str) -> bool:
        return self.mirror.saved_state().facts.get(file_id, Facts()).hold is not None

    def _until_copied(self, file_id: str, size: int) -> None:
        self._until(lambda: (self.mirror.sessions.stat_of(file_id) or FileStat(0, 0)).size >= size)

    def _until(self, is_so: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _MIRROR_LAG_SECONDS
        while not is_so() and time.monotonic() < deadline:
            time.sleep(0.01)
