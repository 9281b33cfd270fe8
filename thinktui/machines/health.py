"""The doctor's checks of this machine's spool, transcripts and running clients. They store nothing."""

import os
import shlex
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from thinktui.clients import Client
from thinktui.clients.events import Began, Event, Prompted, Spoke
from thinktui.clients.installation import Finding
from thinktui.core.model.errors import SpoolBusy, ThinktuiError
from thinktui.core.model.text import duration, one_line, plural
from thinktui.core.storage.rewriting import NewFile
from thinktui.core.storage.spool import FileStat, Spool
from thinktui.intake.hooked import Conversations
from thinktui.intake.sync import recent
from thinktui.machines.cache import SessionCache

_SESSIONS_CHECKED = 200
_TRANSCRIPTS_CHECKED = 5
_EVENTS_CHECKED = 200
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


def examine_transcripts(client: Client) -> Iterator[Finding]:
    sources = [source for _, source in recent([client]) if not source.is_sub_agents][-_TRANSCRIPTS_CHECKED:]
    kinds: set[type[Event]] = set()
    for source in sources:
        with suppress(OSError):
            if client.transcripts.origin(source):
                kinds.update(map(type, islice(client.transcripts.read(source, None).events(), _EVENTS_CHECKED)))
    if Prompted in kinds and kinds & {Began, Spoke}:
        yield Finding("ok", f"{client.name}: its recent transcripts are understood")
    elif sources:
        fix = "upgrade thinktui; until then, `sync` and the hooks' summaries may miss what it does"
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
