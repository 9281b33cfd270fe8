"""The doctor's checks of this machine's spool, transcripts and running clients. They store nothing."""

import os
import shlex
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from thinktui.clients import Client
from thinktui.clients.events import Began, Ended, Event, Prompted, Spoke
from thinktui.clients.installation import Finding
from thinktui.core.model.errors import SpoolBusy, ThinktuiError
from thinktui.core.model.text import duration, one_line, plural
from thinktui.core.storage.rewriting import NewFile
from thinktui.core.storage.spool import FileStat, Spool
from thinktui.intake.hooked import Conversations
from thinktui.intake.sync import recent
from thinktui.machines.cache import SessionCache

_SESSIONS_CHECKED = 200
_TRANSCRIPTS_CHECKED = 10
_EVENTS_CHECKED = 1000
_DRIFT_IN_RESULTS, _DRIFT_IN_RECORDS = 0.02, 0.25
"""Above these shares, what is not understood is worth a warning."""
_LOG_LINES_SHOWN = 5


def examine_glances(spool: Spool) -> Iterator[Finding]:
    """For each client's latest conversation that is still open: does the client say how it stands?"""
    cache = SessionCache(spool)
    conversations = Conversations(spool).by_session()
    present = (id for id in conversations if id in cache.stats)
    still_open = (conversations[id] for id in present if cache.standing(id).is_open)
    for name, hooked in {hooked.client.name: hooked for hooked in still_open if hooked.pid}.items():
        try:
            if hooked.glance():
                yield Finding("ok", f"{name}: it tells its own status, so an approval shows at once")
        except (OSError, ValueError) as error:
            fix = (
                "none is needed: the status then comes from its hooks and its transcript, and an approval may show late"
            )
            yield Finding("warn", f"{name}: it does not tell its own status: {error}", fix)


class _Understanding:
    """How much of the transcripts of one version of a client was understood."""

    def __init__(self) -> None:
        self.events: Counter[type[Event]] = Counter()
        self.records = 0
        self.unknown_records: Counter[str] = Counter()
        self.unknown_results: Counter[str] = Counter()

    def problem(self) -> str:
        results, records = self.unknown_results.total(), self.unknown_records.total()
        if results > _DRIFT_IN_RESULTS * self.events[Ended]:
            return f"{results:,} of {plural(self.events[Ended], 'result')} ({_commonest(self.unknown_results)})"
        if records > _DRIFT_IN_RECORDS * self.records:
            return f"{records:,} of {plural(self.records, 'record')} ({_commonest(self.unknown_records)})"
        return ""


def _commonest(kinds: Counter[str]) -> str:
    return ", ".join(one_line(kind, 40) or "no type" for kind, _ in kinds.most_common(3))


def examine_transcripts(client: Client) -> Iterator[Finding]:
    sources = [source for _, source in recent([client]) if not source.is_sub_agents][-_TRANSCRIPTS_CHECKED:]
    by_version: defaultdict[str, _Understanding] = defaultdict(_Understanding)
    for source in sources:
        with suppress(OSError):
            if client.transcripts.origin(source):
                reading = client.transcripts.read(source, None)
                events = Counter(map(type, islice(reading.events(), _EVENTS_CHECKED)))
                found = by_version[reading.version]
                found.events.update(events)
                found.records += reading.records
                found.unknown_records.update(reading.unknown_records)
                found.unknown_results.update(reading.unknown_results)
    kinds = {kind for found in by_version.values() for kind in found.events}
    fix = "upgrade thinktui; until then, `sync` and the hooks' summaries may miss what it does"
    problems = {version: found.problem() for version, found in by_version.items() if found.problem()}
    for version, problem in problems.items():
        name = one_line(f"{client.name} {version}")
        yield Finding("warn", f"{name}: in its recent transcripts, {problem} are not understood", fix)
    if problems or not sources:
        return
    if Prompted in kinds and kinds & {Began, Spoke}:
        yield Finding("ok", f"{client.name}: its recent transcripts are understood")
    else:
        yield Finding(
            "warn", f"{client.name}: its recent transcripts are not understood, such as {sources[-1].path}", fix
        )


def examine_spool(spool: Spool) -> Iterator[Finding]:
    try:
        with NewFile(spool) as draft, spool.locked():
            probe = spool.sessions.directory / "doctor.tmp"
            draft.write([b"probe"])
            draft.move_to(probe)
            probe.unlink()
        cache = SessionCache(spool)
    except ThinktuiError as error:
        fix = "resume or end that process" if isinstance(error, SpoolBusy) else "make room, or make the folder yours"
        yield Finding("FAIL", str(error), f"{fix}; or choose another folder with --spool")
        return
    yield Finding(
        "ok", f"the spool {spool.root} is writable, with {plural(len(cache.stats), 'session')}" + _size_of(spool, cache)
    )
    if os.name == "posix" and spool.sessions.directory.stat().st_mode & 0o077:
        yield Finding("warn", "other users can list the sessions", f"chmod -R go= {shlex.quote(str(spool.root))}")
    for file_id in cache.newest_first()[:_SESSIONS_CHECKED]:
        if trouble := cache.trouble(file_id):
            fix = "upgrade thinktui" if "newer" in trouble else f"look at {spool.sessions.path(file_id)}"
            yield Finding("warn", f"{file_id}: {trouble}", fix)


def _size_of(spool: Spool, cache: SessionCache) -> str:
    def size(stats: dict[str, FileStat]) -> str:
        total = sum(stat.size for stat in stats.values())
        return f"{total / 1e6:,.0f} MB" if total >= 1e7 else f"{total / 1e3:,.0f} kB"

    return f" in {size(cache.stats)}, and {size(spool.trash.stats())} in the trash"


def examine_hook_log(spool: Spool) -> Iterator[Finding]:
    log = spool.hook_log
    if not log.is_file():
        return
    with log.open(encoding="utf-8", errors="replace") as lines:
        newest = deque(filter(str.strip, lines), _LOG_LINES_SHOWN)
    if newest:
        age = duration(max(0, time.time() - log.stat().st_mtime))
        shown = "".join(f"\n       {one_line(line, 300)}" for line in newest)
        yield Finding(
            "warn", f"hooks have met errors, the last {age} ago:{shown}", f"once that is put right, delete {log}"
        )
