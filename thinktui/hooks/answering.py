"""A hook that waits, beside the client's own dialog, for an answer from a monitor.

The request and the answer go through a socket that this process owns, in a private folder, and are never stored. The
spool holds only the socket's address, so writing a file cannot allow anything. On any failure, the hook ends with
no answer, and the decision stays with the client.
"""

import json
import os
import select
import signal
import socket
import struct
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime

from thinktui.clients.events import Answer, Answered, Call, Json
from thinktui.clients.payloads import items, member, text
from thinktui.core import processes
from thinktui.core.files import replace_file
from thinktui.core.model.digest import WAITING_SECONDS, digest_of
from thinktui.core.model.entries import Action, Author
from thinktui.core.model.session import Session
from thinktui.core.model.text import one_line
from thinktui.core.recording.delivery import add_notice
from thinktui.core.recording.talkback import send_reply
from thinktui.core.storage import presence
from thinktui.core.storage.reader import SessionReader
from thinktui.core.storage.spool import Spool
from thinktui.core.storage.writer import Writer
from thinktui.intake.between_hooks import check
from thinktui.intake.conversation import Conversation
from thinktui.intake.hooked import Hooked
from thinktui.intake.recorder import Recorder

_LOOK_SECONDS = 0.25
_LONGEST_ANSWER_BYTES = 100_000


def wait_for_answer(conversation: Conversation, call: Call, line_seq: int) -> Json | None:
    """What to print, to pass the answer on."""
    spool, file_id, hooks = Spool(conversation.spool.root), conversation.file_id, conversation.client.hooks
    hooked = Hooked(conversation.client, conversation.memory)
    reader = SessionReader(spool.sessions.path(file_id), Session)
    reader.refresh()
    seq = next((seq for seq, line in reader.session.activity.changed_by.items() if line == line_seq), 0)
    asked = reader.session.entries.get(seq)
    if not isinstance(asked, Action):
        return None
    parent, deadline = os.getppid(), time.monotonic() + WAITING_SECONDS - 10

    def is_still_asked() -> bool:
        reader.refresh()
        if check(spool, hooked, digest_of(file_id, reader.session, datetime.now(UTC))):
            reader.refresh()
        action, client = reader.session.entries.get(seq), hooked.memory.process
        is_wanted = os.getppid() == parent and (not client or presence.is_running(spool, client))
        is_asking = isinstance(action, Action) and action.state == "asking"
        return is_asking and is_wanted and time.monotonic() < deadline

    def request_now() -> bytes | None:
        """None once it is no longer asked."""
        nonlocal call
        if not is_still_asked():
            return None
        call = hooks.as_it_stands(call)
        request = {"session": file_id, "seq": seq, "tool": call.name, "category": call.category}
        return json.dumps(request | {"arguments": call.shown, "folder": conversation.origin.folder}).encode() + b"\n"

    conversation.release()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with _listening(spool, file_id) as listener:
        answer = _serve(listener, request_now, hooked.pid)
    if answer is None:
        return None
    if not hooks.confirms_answers:
        with suppress(OSError):
            Recorder(conversation).add_answer(Call("", None, asked.by.call_id or ""), answer)
    return hooks.decision(call, answer)


def record_outcome(recorder: Recorder, event: Answered) -> None:
    if not event.refusal:
        recorder.add_answer(Call("", None, event.call.id), event.answer)
        return
    conversation = recorder.conversation
    spool, words = (
        Spool(conversation.spool.root),
        f"The client did not take your answer. It said: {one_line(event.refusal, 200)}",
    )
    if event.answer.message.strip():
        send_reply(spool, conversation.file_id, event.answer.message)
    add_notice(Writer(spool), conversation.file_id, Author(conversation.client.name), words)


@contextmanager
def _listening(spool: Spool, file_id: str) -> Iterator[socket.socket]:
    # Outside the spool, because a socket's path may be only about 100 bytes long.
    base = None if len(tempfile.gettempdir()) < 60 else "/tmp"
    with tempfile.TemporaryDirectory(prefix="thinktui-", dir=base) as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(path := os.path.join(folder, "answer"))
        listener.listen()
        address = spool.requests / f"{file_id}.{time.time_ns()}"
        try:
            replace_file(address, os.fsencode(path))
            yield listener
        finally:
            address.unlink(missing_ok=True)


def _serve(listener: socket.socket, request_now: Callable[[], bytes | None], client: int | None) -> Answer | None:
    """Any number of monitors may look at the request. The first answer wins, and the others see the line close.

    So do all if the request changes. An answer counts only if its monitor is still there to hear that it was taken.
    """
    request = None
    heard: dict[socket.socket, bytes] = {}
    with ExitStack() as closing:
        while True:
            ready = select.select([listener, *heard], [], [], _LOOK_SECONDS)[0]
            shown, request = request, request_now()
            if request is None:
                return None
            if request != shown:
                while heard:
                    heard.popitem()[0].close()
                ready = [listener] if listener in ready else []
            for peer in ready:
                try:
                    if peer is listener:
                        peer = closing.enter_context(listener.accept()[0])
                        peer.settimeout(2)
                        _refuse_the_agent(peer, client)
                        peer.sendall(request)
                        heard[peer] = b""
                    elif answer := _answer_from(peer, heard):
                        peer.sendall(b"taken\n")
                        return answer
                except (OSError, ValueError):
                    heard.pop(peer, None)
                    if peer is not listener:
                        peer.close()


def _answer_from(peer: socket.socket, heard: dict[socket.socket, bytes]) -> Answer | None:
    """None until a whole line has come."""
    heard[peer] += (more := peer.recv(65536))
    if not more or len(heard[peer]) > _LONGEST_ANSWER_BYTES:
        raise ValueError("no answer")
    if not heard[peer].endswith(b"\n"):
        return None
    given = json.loads(heard[peer])
    if not isinstance(allows := member(given, "allows"), bool):
        raise ValueError("no answer")
    return Answer(
        allows, text(given, "message"), [list(map(text, items(labels))) for labels in items(given, "choices")]
    )


def _refuse_the_agent(peer: socket.socket, client: int | None) -> None:
    """Where the system says who is calling, a process that the client itself started is turned away."""
    if client and sys.platform == "linux":
        pid = struct.unpack("3i", peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0]
        if processes.descends_from(pid, client):
            raise PermissionError
