"""Queues a reply, and has a client that is idle start a turn with it. It would make no call to take the reply with."""

import os
import shutil
import subprocess
import time
from contextlib import closing, suppress
from typing import Literal

from thinktui.adapters import codex_daemon
from thinktui.core.model.entries import Author, Entry, Prompt, TurnMark
from thinktui.core.model.errors import SpoolError
from thinktui.core.model.session import Session
from thinktui.core.recording import offers, talkback
from thinktui.core.storage import presence
from thinktui.core.storage.cache import SessionCache
from thinktui.core.storage.claims import checksum
from thinktui.core.storage.spool import Spool
from thinktui.core.storage.writer import Writer
from thinktui.intake.checking import Hooked, check, hooked_of

Sent = Literal["queued", "waking", "idle", "stranded"]
NOTES: dict[Sent, str] = {
    "queued": "",
    "waking": "Its client is asked to start a turn with the reply, which then shows as delivered.",
    "idle": "Queued. This client cannot be woken from here, so the reply goes with your next prompt there.",
    "stranded": "Queued, but this agent has stopped. It gets the reply only if it goes on.",
}
_SECONDS = 20
_PLUGINS_DELAY_SECONDS = 3


def send(spool: Spool, file_id: str, text: str, about: Entry | None = None) -> Sent:
    cache, hooked = SessionCache(spool), hooked_of(spool, file_id)
    if hooked and check(spool, hooked, cache.digest(file_id)):
        cache.refresh([file_id])
    ended_at = cache.digest(file_id).updated_at.timestamp()
    talkback.send_reply(spool, file_id, text, about)
    if cache.status(file_id) not in ("done", "gone"):
        return "queued"
    if not (hooked and cache.is_open(file_id)) or hooked.memory.is_headless:
        return "stranded"
    if hooked.adapter.name == "codex":
        with suppress(SpoolError):
            return "waking" if _wake_codex(spool, file_id, hooked, cache.session(file_id)) else "idle"
    return "waking" if _has_a_plugin(spool, hooked, ended_at) else "idle"


def _has_a_plugin(spool: Spool, hooked: Hooked, ended_at: float) -> bool:
    """A plugin first makes itself known a moment after a turn has ended."""
    memory = hooked.memory
    while memory.answers and not memory.watches_mail and 0 < time.time() - ended_at < _PLUGINS_DELAY_SECONDS:
        time.sleep(0.05)
        memory = (hooked_of(spool, memory.default_id) or hooked).memory
    return memory.watches_mail


def _wake_codex(spool: Spool, file_id: str, hooked: Hooked, session: Session) -> bool:
    """Only one that is known to be running: otherwise the message would wait unseen."""
    memory, home = hooked.memory, codex_daemon.home_of(hooked.memory.transcript)
    client = Author("codex", conversation=checksum(memory.conversation), process=memory.process)
    if not (hooked.pid and (prompt := offers.make(Writer(spool), file_id, client))):
        return False
    try:
        if _is_in_the_daemon(home, memory.conversation):
            with closing(codex_daemon.Daemon(home)) as daemon:
                daemon.start_turn(memory.conversation, prompt)
        elif _was_interrupted(session):
            raise OSError("its queue is paused, and only the daemon can start that")
        else:
            _queue_by_command(hooked, home, prompt)
    except (OSError, ValueError, subprocess.SubprocessError):
        offers.take_back(spool, file_id)
        return False
    return True


def _is_in_the_daemon(home: str, thread: str) -> bool:
    with suppress(OSError), closing(codex_daemon.Daemon(home)) as daemon:
        return bool(daemon.glance(thread))
    return False


def _was_interrupted(session: Session) -> bool:
    for line in reversed(list(session.lines())):
        if isinstance(line, Prompt):
            break
        if isinstance(line, TurnMark) and line.state == "interrupted":
            return True
    return False


def _queue_by_command(hooked: Hooked, home: str, prompt: str) -> None:
    program = shutil.which("codex") or presence.program_of(hooked.pid) or ""
    if not os.path.basename(program).startswith("codex"):
        raise FileNotFoundError("codex")
    subprocess.run(
        [program, "queue", f"--thread={hooked.memory.conversation}", f"--message={prompt}"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        env=os.environ | {"CODEX_HOME": home},
        timeout=_SECONDS,
        check=True,
    )
