"""Every session of a folder, read only as far as someone looks at it."""

import heapq
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache, partial
from itertools import groupby, takewhile
from typing import NamedTuple

from msgspec.structs import replace

from thinktui.core.model.digest import ABANDONED_SECONDS, Digest, digest_of
from thinktui.core.model.entries import Entry
from thinktui.core.model.errors import SpoolError
from thinktui.core.model.handles import machine_of
from thinktui.core.model.session import Session
from thinktui.core.model.standing import Standing, Surroundings, standing_of
from thinktui.core.storage import holds, presence
from thinktui.core.storage.reader import SessionReader, read_session
from thinktui.core.storage.spool import FileStat, SessionFolder, Spool
from thinktui.machines.clashes import clash_among, may_clash
from thinktui.machines.mirror import Facts, LinkState, Mirror
from thinktui.machines.news import NewLines
from thinktui.machines.session_file import SessionFile

_BUDGET_BYTES = 32_000_000
_BUSY_SECONDS = 5


class Changes(NamedTuple):
    """What a refresh found."""

    changed: list[str]
    arrivals: list[tuple[str, Entry]]
    """Entries that nobody has been told of yet, each with its session's id, oldest first.

    An action comes again, under the same seq, each time its state changes.
    """


class SessionCache:
    """It keeps a digest of every session that was looked at, and the latest sessions themselves within a budget."""

    def __init__(
        self,
        spool: Spool,
        folder: SessionFolder | None = None,
        clock: Callable[[], float] = time.time,
        mirrors: Mapping[str, Mirror] | None = None,
    ) -> None:
        self._spool = spool
        self._mirrors = {} if mirrors is None else mirrors
        self._folder = folder or spool.sessions
        self.clock = clock
        self.stats = self._folder.stats()
        self.digests: dict[str, Digest] = {}
        self.ready_digests: dict[str, tuple[FileStat, Digest]] = {}
        """Worked out elsewhere, each for its file as it then was. Any thread may add one."""
        self._new_lines = NewLines(self.stats)
        self._readers: dict[str, SessionReader[Session]] = {}
        self._asked_for: deque[str] = deque(maxlen=2)
        """Such as the tree's session and a search hit's. They stay, however large."""
        self._unreadable: dict[str, str] = {}
        self._unreported: dict[str, list[Entry]] = {}
        self.links: dict[str, LinkState] = {}
        self._stirred: set[str] = set()
        self.check_servers()
        self._stirred.clear()

    def newest_first(self) -> list[str]:
        return sorted(self.stats, key=self.stats.__getitem__, reverse=True)

    def file_of(self, file_id: str) -> SessionFile:
        return SessionFile(self._folder.path(file_id), file_id)

    def is_recent(self, file_id: str) -> bool:
        return self.clock() - self.stats[file_id].modified < ABANDONED_SECONDS

    def may_be_active(self, file_id: str) -> bool:
        """Only such a session may be at work or need the user. Another machine says which of its own are."""
        if link := self._link_of(file_id):
            return not link.trouble and file_id in link.facts
        return self.is_recent(file_id) or file_id in self.holds

    def maybe_active(self) -> list[str]:
        return list(filter(self.may_be_active, self.stats))

    def take_stirred(self) -> set[str]:
        """The sessions of other machines whose standing may have changed, with no change to their files."""
        stirred, self._stirred = self._stirred, set()
        return stirred & self.stats.keys()

    def unreachable(self, file_id: str) -> str:
        """Why its machine is; empty if it is not."""
        link = self._link_of(file_id)
        return link.trouble_of(file_id) if link else ""

    def first_seen(self, file_id: str) -> float:
        """When its machine was first reached, by that machine's clock."""
        link = self._link_of(file_id)
        return link.first_seen if link else 0

    def session(self, file_id: str) -> Session:
        if file_id not in self._asked_for:
            self._asked_for.append(file_id)
        return self.followed(file_id)

    def followed(self, file_id: str) -> Session:
        """The same, for a session that is not on screen."""
        if file_id not in self._readers:
            self._hold(file_id, self._read(file_id))
        return self._readers[file_id].session

    def digest(self, file_id: str) -> Digest:
        if (ready := self.ready_digests.pop(file_id, None)) and ready[0] == self.stats.get(file_id):
            self.digests[file_id] = ready[1]
        if file_id not in self.digests:
            reader, stat = self._readers.get(file_id) or self._read(file_id), self.stats.get(file_id)
            modified = datetime.fromtimestamp(stat.modified if stat else 0, UTC)
            skew = self._skew_of(file_id)
            digest = digest_of(file_id, reader.session, modified - skew)
            self.digests[file_id] = replace(digest, updated_at=digest.updated_at + skew) if skew else digest
        return self.digests[file_id]

    def passing_digests(self, file_ids: Iterable[str]) -> dict[str, tuple[FileStat, Digest]]:
        """Read afresh, and not kept."""
        found = {}
        for file_id in file_ids:
            if stat := self._folder.stat_of(file_id):
                with suppress(SpoolError):
                    session = read_session(self._folder.path(file_id))
                    found[file_id] = stat, digest_of(file_id, session, datetime.fromtimestamp(stat.modified, UTC))
        return found

    def trouble(self, file_id: str) -> str:
        """What could not be read of a session; empty if nothing."""
        return self.digest(file_id).skipped or self._unreadable.get(file_id, "")

    def standing(self, file_id: str) -> Standing:
        around = self.surroundings(file_id)._replace(has_clash=bool(self.clash_of(file_id)))
        return standing_of(self.digest(file_id), around)

    def surroundings(self, file_id: str) -> Surroundings:
        """Without any clash, which depends on how other sessions stand."""
        digest, now, is_held = self.digest(file_id), self.clock(), file_id in self.holds
        if link := self._link_of(file_id):
            facts = link.facts.get(file_id)
            is_running = facts.is_running if facts else digest.runner in link.servers
            return Surroundings(now, is_running, is_held, is_unreachable=bool(link.trouble_of(file_id)))
        # After so long its process id may be another's, and to ask about thousands would slow a listing.
        is_abandoned = digest.phase is not None and now - digest.updated_at.timestamp() > ABANDONED_SECONDS
        if is_abandoned or not digest.runner:
            return Surroundings(now, False, is_held)
        return Surroundings(now, self._is_running(digest.runner), is_held)

    def clash_of(self, file_id: str) -> str:
        """In words; empty if it has none."""
        if link := self._link_of(file_id):
            return link.facts.get(file_id, Facts()).clash
        digest = self.digest(file_id)
        if not may_clash(digest, self.clock()):
            return ""
        clash = clash_among(digest, self._open_beside(file_id, takewhile(self.is_recent, self.newest_first())))
        return clash.words if clash else ""

    def shared_files(self, file_id: str) -> dict[str, str]:
        """By the absolute path of each file that another open session has edited too, that session's title."""
        own = self.digest(file_id).uncommitted
        if not own or not self._is_open(file_id):
            return {}
        alike = [id for id, other in self.digests.items() if not own.keys().isdisjoint(other.uncommitted)]
        others = self._open_beside(file_id, alike)
        return {path: other.title for other in others for path in own.keys() & other.uncommitted.keys()}

    def check_servers(self) -> None:
        """Look again at what changes without a session's file changing."""
        self._look_at_the_links()
        current = holds.all_current(self._spool)
        for link in self.links.values():
            if not link.trouble:
                current |= {handle: facts.hold for handle, facts in link.facts.items() if facts.hold}
        self.holds = current
        self._is_running: Callable[[str], bool] = lru_cache(None)(partial(presence.may_go_on, self._spool))

    def refresh(self, file_ids: Iterable[str]) -> Changes:
        changes = Changes([], [])
        self._look_at_the_links()  # For their clocks.
        for file_id in file_ids:
            stat = self._folder.stat_of(file_id)
            if stat == self.stats.get(file_id):
                continue
            changes.changed.append(file_id)
            self.digests.pop(file_id, None)
            if stat is None:
                self._new_lines.forget_file(file_id)
                for by_id in (self.stats, self._readers, self._unreadable, self._unreported):
                    by_id.pop(file_id, None)
                continue
            may_have_news = file_id in self.stats or self._new_lines.may_be_in(stat)
            self.stats[file_id] = stat
            if may_have_news:
                self._hold(file_id, self._read(file_id))
            changes.arrivals.extend((file_id, entry) for entry in self._unreported.pop(file_id, ()))
        self.check_servers()
        return changes._replace(arrivals=list(_by_time(changes.arrivals)))

    def _look_at_the_links(self) -> None:
        before, self.links = self.links, {name: mirror.state() for name, mirror in list(self._mirrors.items())}
        for name, link in self.links.items():
            last = before.get(name, LinkState())
            if (last.trouble, last.is_whole) != (link.trouble, link.is_whole):
                self._stirred.update(id for id in self.stats if machine_of(id) == name)
            elif last.facts is not link.facts:
                self._stirred.update(handle for handle, _ in last.facts.items() ^ link.facts.items())

    def _link_of(self, file_id: str) -> LinkState | None:
        if not (machine := machine_of(file_id)):
            return None
        if machine in self.links:
            return self.links[machine]
        # Either it has just been removed, or the colon is in the name of another program's file here.
        return None if self._folder.stat_of(file_id) else LinkState(trouble="it has been removed")

    def _skew_of(self, file_id: str) -> timedelta:
        link = self._link_of(file_id)
        return timedelta(seconds=link.skew if link else 0)

    def _is_open(self, file_id: str) -> bool:
        return standing_of(self.digest(file_id), self.surroundings(file_id)).is_open

    def _open_beside(self, file_id: str, others: Iterable[str]) -> Iterator[Digest]:
        """Two machines may have the same paths."""
        for other in others:
            if other != file_id and machine_of(other) == machine_of(file_id) and self._is_open(other):
                yield self.digest(other)

    def _read(self, file_id: str) -> SessionReader[Session]:
        reader = self._readers.pop(file_id, None) or SessionReader(self._folder.path(file_id), Session)
        try:
            if lines := self._new_lines.read(file_id, reader, self._skew_of(file_id)):
                self._unreported.setdefault(file_id, []).extend(reader.session.entries_of(lines))
            self._unreadable.pop(file_id, None)
        except SpoolError as error:
            self._unreadable[file_id] = str(error)
        return reader

    def _hold(self, file_id: str, reader: SessionReader[Session]) -> None:
        spent = sum(map(_bytes_of, self._readers.values()))
        for oldest in [id for id in self._readers if id not in self._asked_for]:
            # One that is being written to would only be read again at once.
            is_busy = oldest in self.stats and self.clock() - self.stats[oldest].modified < _BUSY_SECONDS
            if spent <= _BUDGET_BYTES * (2 if is_busy else 1):
                break
            spent -= _bytes_of(self._readers.pop(oldest))
        self._readers[file_id] = reader


def _bytes_of(reader: SessionReader[Session]) -> int:
    return 100_000 + 3 * reader.offset


def _by_time(arrivals: list[tuple[str, Entry]]) -> Iterable[tuple[str, Entry]]:
    """Each session's entries stay in their own order, even if the clock went back between them."""
    sessions = [list(entries) for _, entries in groupby(arrivals, key=lambda arrival: arrival[0])]
    return heapq.merge(*sessions, key=lambda arrival: arrival[1].created_at)
