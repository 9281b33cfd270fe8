"""Reads in what the user has asked for: a file, or the clients' recent transcripts, once or live."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from threading import Event
from typing import NamedTuple

from thinktui.clients import Client
from thinktui.clients.contract import Origin, Source
from thinktui.core.files import open_regular
from thinktui.core.model.entries import Record, SessionKey, decode_line
from thinktui.core.model.errors import SpoolBusy, SpoolError
from thinktui.core.model.fields import DEFAULT_SESSION
from thinktui.core.model.masking import use_a_native_matcher
from thinktui.core.storage.hook_spool import HookSpool
from thinktui.core.storage.leftovers import forget_the_old
from thinktui.core.storage.spool import LOCK_SECONDS, Spool
from thinktui.intake.bookmark import Bookmark, Gap
from thinktui.intake.conversation import Conversation
from thinktui.intake.reader import Stretch, Tally
from thinktui.intake.recorder import Recorder
from thinktui.intake.sifting import Scope
from thinktui.intake.stored import Sessions, Stored

RECENT_SECONDS = 7 * 86400
NOTHING_IN_IT = "it holds no conversation that this release can read"
_RESCAN_SECONDS = 60
_FILES_LOOKED_AT = 300
_TRIES = 5
_EVERYTHING = Scope(has_past=True)


class Transcript(NamedTuple):
    client: Client
    source: Source


class Outcome(NamedTuple):
    transcript: Transcript
    tally: Tally | None = None
    """None if it has not changed since it was last read, or if there is a problem."""
    problem: str = ""
    """With the transcript."""
    failure: SpoolError | None = None


def recent(clients: Iterable[Client], seconds: float = RECENT_SECONDS) -> list[Transcript]:
    since = time.time() - seconds
    return _in_order(Transcript(client, source) for client in clients for source in client.transcripts.recent(since))


def _in_order(transcripts: Iterable[Transcript]) -> list[Transcript]:
    """Conversations before sub-agents, and the oldest first, so that each comes after what it started from."""
    return sorted(transcripts, key=lambda each: (each.source.is_sub_agents, each.source.modified, each.source.path))


class Sync:
    def __init__(self, spool: Spool) -> None:
        self._spool, self._hook_spool = spool, HookSpool(str(spool.root), LOCK_SECONDS)
        self._sessions = Sessions(spool)
        self._keys: dict[str, SessionKey | None] = {}
        forget_the_old(spool.root)
        use_a_native_matcher()

    def read(self, transcripts: list[Transcript]) -> Iterator[Outcome]:
        """No transcript's trouble stops the others."""
        forks = []
        for transcript in transcripts:
            if outcome := self._read(transcript, puts_off_forks=True):
                yield outcome
            else:
                forks.append(transcript)
        yield from filter(None, (self._read(transcript, puts_off_forks=False) for transcript in forks))

    def is_unchanged(self, transcript: Transcript) -> bool:
        bookmark = Bookmark.load(self._hook_spool, transcript.client.name, transcript.source)
        return bool(bookmark and bookmark.stamp == transcript.source.stamp and not bookmark.gaps)

    def bytes_to_read(self, transcript: Transcript) -> int:
        bookmark = Bookmark.load(self._hook_spool, transcript.client.name, transcript.source)
        return transcript.client.transcripts.bytes_after(transcript.source, bookmark and bookmark.place)

    def follow(self, clients: list[Client], stop: Event, tell: Callable[[Outcome, int], object]) -> None:
        """Until stopped. `tell` gets each outcome, and how many transcripts are still to be read."""
        stamps: dict[tuple[str, str], object] = {}
        for transcripts in _changes(clients, stop):
            changed = [each for each in transcripts if stamps.get(_name_of(each)) != each.source.stamp]
            for count, outcome in enumerate(self.read(changed), 1):
                # What was left out as cleared comes in once the clear is undone, with no change to its transcript.
                if not (outcome.failure or self._has_gaps(outcome.transcript)):
                    stamps[_name_of(outcome.transcript)] = outcome.transcript.source.stamp
                tell(outcome, len(changed) - count)
                if stop.is_set():
                    return

    def bring_in(self, transcript: Transcript) -> Tally:
        """For `import`, which also brings back a session whose file the user has deleted."""
        if (origin := transcript.client.transcripts.origin(transcript.source)) is None:
            return Tally()
        with self._conversation(transcript, origin) as conversation:
            if not Stored(self._sessions, conversation).exists:
                conversation.bookmark.start_over()
        return self._copy(transcript, origin) or Tally(conversation.file_id)

    def _has_gaps(self, transcript: Transcript) -> bool:
        bookmark = Bookmark.load(self._hook_spool, transcript.client.name, transcript.source)
        return bool(bookmark and bookmark.gaps)

    def _read(self, transcript: Transcript, *, puts_off_forks: bool) -> Outcome | None:
        client, source = transcript
        if self.is_unchanged(transcript):
            return Outcome(transcript)
        try:
            if (origin := client.transcripts.origin(source)) is None:
                return Outcome(transcript, problem=NOTHING_IN_IT)
            if origin.is_fork and puts_off_forks:
                return None
            tally = self._copy(transcript, origin)
        except SpoolError as error:
            return Outcome(transcript, failure=error)
        except OSError as error:
            return Outcome(transcript, problem=error.strerror or str(error))
        return Outcome(transcript, tally, NOTHING_IN_IT if tally and tally.is_empty else "")

    def _copy(self, transcript: Transcript, origin: Origin) -> Tally | None:
        """None if there was nothing to read. A stretch is parsed with no lock held, so that no hook waits for it."""
        with self._conversation(transcript, origin) as conversation:
            tally, stretch = Tally(conversation.file_id), self._next_stretch(conversation, transcript.source)
            is_first_reading = conversation.bookmark.place is None
        if stretch is None:
            return None
        misses = 0
        while stretch and misses < _TRIES:
            stretch.parse()
            with self._conversation(transcript, origin) as conversation:
                if stretch.can_be_stored(conversation):
                    stretch.store(Recorder(conversation), tally, Stored(self._sessions, conversation))
                    has_read_on = not stretch.is_gap
                else:
                    misses, has_read_on = misses + 1, False
                stretch = None if has_read_on else self._next_stretch(conversation, transcript.source)
        is_read_whole = is_first_reading and not misses
        tally.is_empty = is_read_whole and not (tally.found or tally.is_a_chore)
        return tally

    def _next_stretch(self, conversation: Conversation, source: Source) -> Stretch | None:
        """The gaps, oldest first, and then what follows the bookmark."""
        bookmark = conversation.bookmark
        if gap := next((gap for gap in bookmark.open_gaps() if self._is_due(gap, conversation)), None):
            return Stretch(conversation, source, _EVERYTHING, gap)
        return None if bookmark.stamp == source.stamp else Stretch(conversation, source, _EVERYTHING)

    def _is_due(self, gap: Gap, conversation: Conversation) -> bool:
        return not gap.cleared_at or Stored(self._sessions, conversation).cleared_at < gap.cleared_at

    @contextmanager
    def _conversation(self, transcript: Transcript, origin: Origin) -> Iterator[Conversation]:
        """What fails in here is the spool, and not the transcript."""
        client, source = transcript
        conversation = Conversation(self._hook_spool, client, origin, "", source)
        if not os.path.exists(conversation.path):
            conversation = Conversation(
                self._hook_spool, client, origin, self._project_of(conversation.owner) or origin.project, source
            )
        try:
            with conversation:
                if not conversation.is_locked:
                    raise SpoolBusy("a hook of this conversation has kept it locked")
                yield conversation
        except OSError as error:
            raise self._spool.write_error(error) from error

    def _project_of(self, owner: str) -> str:
        """The project that a server has filed this conversation's thoughts under, if any."""
        for file_id in self._spool.sessions.ids():
            if file_id.startswith(f"{DEFAULT_SESSION}-") and file_id not in self._keys:
                with suppress(OSError), open(open_regular(self._spool.sessions.path(file_id)), "rb") as file:
                    first = decode_line(file.readline(1_000_000))
                    self._keys[file_id] = first.session if isinstance(first, Record) else None
        for key in self._keys.values():
            if key and key.owner == owner:
                return key.project
        return ""


def _name_of(transcript: Transcript) -> tuple[str, str]:
    return transcript.client.name, transcript.source.name


class _Sizes:
    """Some writes raise no file event: on macOS, none to a file that is held open. So the latest are looked at."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[float, int]] = {}
        self._looked_at = 0.0

    def watch(self, transcripts: list[Transcript]) -> None:
        for _, source in transcripts:
            for path in source.files:
                self._known.setdefault(os.path.realpath(path), (source.modified, -1))
        self._known = dict(sorted(self._known.items(), key=lambda item: item[1])[-_FILES_LOOKED_AT:])

    def changed(self) -> set[str]:
        if time.monotonic() - self._looked_at < 1:
            return set()
        self._looked_at, before = time.monotonic(), self._known.copy()
        for path in before:
            with suppress(OSError):
                found = os.stat(path)
                self._known[path] = found.st_mtime, found.st_size
        return {path for path in before if before[path] != self._known[path]}


def _changes(clients: list[Client], stop: Event) -> Iterator[list[Transcript]]:
    """File events are hints. A rescan stands behind them, and finds a folder that was not there before."""
    from thinktui.core.storage.watch import file_events

    def present() -> set[str]:
        folders = (folder for client in clients for folder in client.transcripts.watched())
        return set(map(os.path.realpath, filter(os.path.isdir, folders)))

    while not stop.is_set():
        folders, rescan_at, sizes = present(), 0.0, _Sizes()
        yield recent(clients)
        if not folders:
            stop.wait(1)
            continue
        with suppress(OSError, RuntimeError):
            for events in file_events(folders, stop, 1000):
                paths = {path for _, path in events}
                # Files can be written into a new folder before it is watched.
                if time.monotonic() >= rescan_at or any(map(os.path.isdir, paths)):
                    rescan_at = time.monotonic() + _RESCAN_SECONDS
                    yield (found := recent(clients))
                    sizes.watch(found)
                elif paths := paths | sizes.changed():
                    yield (found := _in_order(_touched(clients, paths)))
                    sizes.watch(found)
                if present() != folders:
                    break
        stop.wait(1)


def _touched(clients: list[Client], paths: set[str]) -> Iterator[Transcript]:
    for client in clients:
        folders = tuple(os.path.realpath(folder) + os.sep for folder in client.transcripts.watched())
        if its_own := {path for path in paths if path.startswith(folders)}:
            yield from (Transcript(client, source) for source in client.transcripts.changed(its_own))
