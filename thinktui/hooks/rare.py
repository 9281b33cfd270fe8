"""What a hook does once a conversation, once a turn, or when the user steps in. It may import anything."""

import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress

import msgspec

from thinktui.core.model.entries import Author, Reply, SessionKey
from thinktui.core.model.errors import SpoolError
from thinktui.core.model.fields import DEFAULT_SESSION
from thinktui.core.model.identity import Project, file_id_of
from thinktui.core.model.text import well_formed
from thinktui.core.recording.delivery import POLL_SECONDS, deliver
from thinktui.core.recording.moving import move_activity
from thinktui.core.storage import claims, holds, processes
from thinktui.core.storage.quick import LOCK_SECONDS, Json
from thinktui.core.storage.reader import read_session
from thinktui.core.storage.spool import Spool
from thinktui.core.storage.writer import Writer
from thinktui.hooks import conversation as conversations
from thinktui.hooks.conversation import Conversation

MAX_HOLD_SECONDS = 590
"""Just under the time that `install` asks the client to give a hook before a tool."""
_FORGET_AFTER_DAYS = {claims.FOLDER: 1, conversations.FOLDER: 90}


class Interrupted(Exception):
    """The client gave up on a held call."""


def begin_conversation(conversation: Conversation, given_project: str | None) -> None:
    origin, memory = conversation.origin, conversation.memory
    if origin.client != "claude-code":
        # Gemini CLI sets it for hooks alone, and the project must be the one that the server would choose.
        os.environ.pop("CLAUDE_PROJECT_DIR", None)
    project = Project(given_project, folder=origin.folder)
    memory.project, memory.head_file = project.id, project.head_file
    memory.default_id = file_id_of(_key(conversation, DEFAULT_SESSION))
    for folder, days in _FORGET_AFTER_DAYS.items():
        with suppress(OSError), os.scandir(conversation.spool.path(folder)) as files:
            for file in files:
                if time.time() - file.stat().st_mtime > days * 86400:
                    os.unlink(file)


def find_client(client: str) -> str | None:
    return processes.find_client(client.removesuffix("-code"))


def change_session(conversation: Conversation, name: str) -> bool:
    """True if the session that the agent leaves went with it."""
    key, left = _key(conversation, well_formed(name)), conversation.file_id
    is_own = left == conversation.memory.default_id and not conversation.origin.agent
    has_moved = is_own and move_activity(Spool(conversation.spool.root), left, key, LOCK_SECONDS)
    conversation.route_to(key.name, file_id_of(key))
    return has_moved


def take_messages(conversation: Conversation, file_ids: list[str], author: Json, *, everything: bool) -> str:
    writer, by = Writer(Spool(conversation.spool.root)), msgspec.convert(author, Author)
    taken = (deliver(writer, file_id, by, everything=everything, seconds=LOCK_SECONDS) for file_id in file_ids)
    return "\n\n".join(message.as_told() for messages in taken for message in messages)


def wait_out_hold(conversation: Conversation, file_id: str, call: str, author: Json, call_seq: int) -> str:
    """If the user has replied since the call was stopped, what to tell the model in place of the call's result."""
    spool = Spool(conversation.spool.root)
    if file_id != conversation.file_id:
        # The hold is on a session that the agent has left, where the call has no seq.
        call_seq = read_session(spool.sessions.path(file_id)).next_seq - 1
    signal.signal(signal.SIGTERM, _interrupt)
    signal.signal(signal.SIGINT, _interrupt)
    try:
        if wait := holds.Wait.begin(spool, file_id, processes.name_of(os.getpid()), call):
            with wait.ending():
                _wait_while(wait.goes_on)
        else:
            # A call made in parallel is being held, and this one must not slip past it.
            _wait_while(lambda: (hold := holds.current(spool, file_id)) is not None and hold.until is not None)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if not wait:
        # The file of a hold whose waiter was killed would send every later call down this slow path.
        with suppress(SpoolError), spool.locked(LOCK_SECONDS):
            if holds.current(spool, file_id) is None:
                holds.remove(spool, file_id)
    entries = read_session(spool.sessions.path(file_id)).entries.values()
    if not any(isinstance(entry, Reply) and entry.seq > call_seq for entry in entries):
        return ""
    # The call is skipped even if another has carried the message off first.
    messages = take_messages(conversation, [file_id], author, everything=True) if wait else ""
    return f"The user stopped this call before it ran.\n\n{messages}".strip()


def _wait_while(is_held: Callable[[], bool]) -> None:
    deadline, client = time.monotonic() + MAX_HOLD_SECONDS, os.getppid()
    while is_held() and time.monotonic() < deadline:
        if os.getppid() != client:
            raise Interrupted
        time.sleep(POLL_SECONDS)


def _interrupt(*_: object) -> None:
    raise Interrupted


def _key(conversation: Conversation, name: str) -> SessionKey:
    return SessionKey(**conversation.key(name))
