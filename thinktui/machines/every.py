"""All of the user's machines as one. Sessions are read from local files, and an order goes to its session's machine."""

import os
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from threading import Event, Thread
from typing import TYPE_CHECKING, TypeVar

from thinktui.core.model.digest import Digest
from thinktui.core.model.entries import Entry
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.handles import machine_of
from thinktui.core.model.query import Query
from thinktui.core.model.session import Session
from thinktui.core.model.standing import Counted
from thinktui.core.model.text import plural
from thinktui.core.storage.reader import read_session
from thinktui.machines.cache import SessionCache
from thinktui.machines.contract import Clearer, Machine, Trashed
from thinktui.machines.local import LocalMachine
from thinktui.machines.mirror import AllFolders, Mirror
from thinktui.machines.monitor_files import Drafts, ReadMarks
from thinktui.machines.saved import saved_machines

if TYPE_CHECKING:
    from thinktui.machines.candidates import Candidate
    from thinktui.machines.link.remote import RemoteMachine

_ThingT = TypeVar("_ThingT")
_KEEP_LINKED_SECONDS = 1
_CATCH_UP_SECONDS = 3
_UNTIL_IT_FAILS_SECONDS = 17
_KNOWN_TO_BE_DOWN_SECONDS = 300
_CLOCK_SLACK_SECONDS = 60


class Machines:
    """A session is named by its handle."""

    def __init__(self, here: LocalMachine) -> None:
        self.here, self._spool = here, here.spool
        self.others: dict[str, RemoteMachine] = {}
        self.trouble = ""
        """Why the others are not known; empty if they are."""
        self._mirrors: dict[str, Mirror] = {}
        self._folder = AllFolders(here.spool, self._mirrors, in_trash=False)
        self._trash = AllFolders(here.spool, self._mirrors, in_trash=True)
        self._settings_time = 0
        self._cleared_together: set[Trashed] = set()
        self._read_settings()

    def of(self, handle: str) -> Machine:
        return self.others.get(machine_of(handle), self.here)

    # The links.

    def keep_linked(self) -> None:
        """It never waits."""
        self._read_settings()
        for machine in self.others.values():
            machine.keep_linked()

    def catch_up(self) -> None:
        """Gives the links a moment to come up, apart from any that has failed lately."""
        now = time.time()
        self.keep_linked()
        for machine in self.others.values():
            if now - machine.mirror.saved_state().failed_at > _KNOWN_TO_BE_DOWN_SECONDS:
                machine.wait_for_the_link(now, now + _CATCH_UP_SECONDS)

    def wait_for(self, names: Collection[str], seconds: float = _UNTIL_IT_FAILS_SECONDS) -> None:
        """Tries their links afresh, and waits until each is up to date or has failed."""
        now = time.time()
        for name in names:
            self.others[name].keep_linked(at_once=True)
        for name in names:
            self.others[name].wait_for_the_link(now, now + seconds)

    def troubles(self) -> dict[str, str]:
        """By the name of each machine that cannot be reached, why."""
        causes = {name: machine.mirror.state().trouble for name, machine in self.others.items()}
        return {name: cause for name, cause in causes.items() if cause}

    def _read_settings(self) -> None:
        try:
            changed_at = os.stat(self._spool.config).st_mtime_ns
        except OSError:
            changed_at = 0
        if changed_at == self._settings_time:
            return
        self._settings_time, self.trouble = changed_at, ""
        try:
            commands = saved_machines(self._spool)
        except ThinktuiError as error:
            self.trouble = str(error)
            return
        if not (commands or self.others):
            return
        from thinktui.machines.link.remote import RemoteMachine

        self.others = {name: RemoteMachine(self._spool, name, command) for name, command in commands.items()}
        self._mirrors |= {name: machine.mirror for name, machine in self.others.items()}
        for name in self._mirrors.keys() - self.others.keys():
            del self._mirrors[name]

    # Reading.

    def sessions(self, clock: Callable[[], float] = time.time, *, in_trash: bool = False) -> SessionCache:
        """Their digests, how each stands, and the sessions themselves."""
        return SessionCache(self._spool, self._trash if in_trash else self._folder, clock, self._mirrors)

    @contextmanager
    def sessions_for_a_command(self) -> Iterator[SessionCache]:
        """Their digests outlast it, so that the next command need not read every file."""
        from thinktui.machines.digests import remembered

        with remembered(self._spool, self.sessions()) as sessions:
            yield sessions

    def counts(self) -> Counter[Counted | None]:
        """For a status bar. It waits for no link, and reads no session of another machine."""
        self.keep_linked()
        with self.here.sessions_for_a_command() as sessions:
            sessions.refresh(self.here.check(map(sessions.digest, sessions.maybe_active())))
            counts = Counter(sessions.standing(id).counts_as for id in sessions.maybe_active())
        for machine in self.others.values():
            if not (link := machine.mirror.state()).trouble:
                counts.update(facts.counts_as for facts in link.facts.values())
        return counts

    def session(self, handle: str) -> Session:
        """Read afresh."""
        return read_session(self._folder.path(handle))

    def changes(self, sessions: SessionCache, stop: Event) -> Iterator[set[str]]:
        """The handles to refresh, until stopped. An empty set means that something else changed, such as a hold."""
        from thinktui.core.storage.watch import watch

        def keep_linked() -> None:
            self.keep_linked()
            while not stop.wait(_KEEP_LINKED_SECONDS):
                self.keep_linked()

        Thread(target=keep_linked, daemon=True).start()
        return watch(self._spool, sessions.stats, stop, self._folder)

    def search(self, query: Query) -> Iterator[tuple[str, list[Entry]]]:
        """Each session's handle and hits, newest session first. Those without any come too, so a caller can stop."""
        from thinktui.core.storage.search import search

        return search(self._folder, query)

    def candidates(self, *, in_trash: bool = False) -> "list[Candidate]":
        """What a name typed by the user may mean, newest first."""
        from thinktui.machines import candidates

        if in_trash:
            return candidates.cleared(self._trash, self.trashed())
        return candidates.present(self._spool, self.sessions())

    def trashed(self) -> list[Trashed]:
        """Most recently cleared first."""
        dated = [(item.microseconds / 1e6, item) for item in self.here.trashed()]
        for machine in self.others.values():
            skew = machine.mirror.saved_state().skew
            for item in machine.trashed():
                at = item.microseconds / 1e6 + skew
                # With a date in the future, a machine could take every undo for itself.
                dated.append((at if at < time.time() + _CLOCK_SLACK_SECONDS else 0, item))
        return [item for _, item in sorted(dated, key=lambda pair: (-pair[0], pair[1].file_id))]

    def drafts(self) -> Drafts:
        return Drafts(self._spool)

    def read_marks(self, now: float) -> ReadMarks:
        return ReadMarks(self._spool, now, lambda: {*self._folder.ids(), *(item.file_id for item in self.trashed())})

    # What may concern several machines.

    def answerable(self, digests: Iterable[Digest]) -> set[str]:
        shares = self._by_machine((digest.id, digest) for digest in digests)
        return {handle for machine, share in shares.items() for handle in machine.answerable(share)}

    def clear(self, handles: Iterable[str], by: Clearer) -> list[Trashed]:
        """As one step for `undo`. A machine that fails stops no other."""
        cleared, failures = [], []
        for machine, share in self._by_machine((handle, handle) for handle in handles).items():
            try:
                cleared += machine.clear(share, by)
            except ThinktuiError as error:
                failures.append(error)
        self._cleared_together = set(cleared)
        if failures and cleared:
            raise ThinktuiError(f"Only {plural(len(cleared), 'session')} went to the trash. {failures[0]}")
        if failures:
            raise failures[0]
        return cleared

    def undo(self) -> list[str]:
        """The last clear, on whichever machine it was."""
        items = self.trashed()
        step = items[:1]
        if self._cleared_together.intersection(step):
            step = list(filter(self._cleared_together.__contains__, items))
        machines = self._by_machine((item.file_id, item) for item in step)
        return [handle for machine in machines for handle in machine.undo()]

    def purge(self, items: Iterable[Trashed], handles: Iterable[str] = ()) -> None:
        cleared = self._by_machine((item.file_id, item) for item in items)
        present = self._by_machine((handle, handle) for handle in handles)
        for machine in dict.fromkeys([self.here, *cleared, *present]):
            machine.purge(cleared.get(machine, ()), present.get(machine, ()))

    def _by_machine(self, things: Iterable[tuple[str, _ThingT]]) -> dict[Machine, list[_ThingT]]:
        """Each comes with its session's handle. This machine is first, so that it waits for no other."""
        shares: dict[Machine, list[_ThingT]] = {self.here: []}
        for handle, thing in things:
            shares.setdefault(self.of(handle), []).append(thing)
        return {machine: share for machine, share in shares.items() if share}
