"""The monitor's end of a waiting request. Each is bound to one connection, so an answer cannot land on another."""

import json
import os
import select
import socket
import time
from contextlib import suppress
from pathlib import Path

from thinktui.adapters import codex_daemon
from thinktui.adapters.events import Answer, Call
from thinktui.adapters.payloads import member, text
from thinktui.core.model.digest import Digest
from thinktui.core.model.entries import Action
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.recording.talkback import send_reply
from thinktui.core.storage.files import read_regular
from thinktui.core.storage.leftovers import our_files
from thinktui.core.storage.spool import Spool
from thinktui.intake.checking import Conversations, Hooked, hooked_of
from thinktui.intake.recorder import Recorder

_SECONDS = 3
_LONGEST_BYTES = 4_000_000


class CannotAnswer(ThinktuiError):
    pass


class Request:
    """What a client waits for, whole and unmasked. It is never stored."""

    tool: str
    category: str
    arguments: object
    folder: str = ""
    also_denied: int = 0
    """How many other requests the client denies with this one."""

    def is_open(self) -> bool:
        raise NotImplementedError

    def answer(self, answer: Answer) -> bool:
        """False if the request had ended."""
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError


def answerable(spool: Spool, conversations: Conversations, digests: list[Digest]) -> set[str]:
    """The sessions whose request can be answered from here, as far as can be told without asking their clients."""
    asking = {digest.id for digest in digests if digest.ask}
    hooked = conversations.by_session() if asking else {}
    return {id for id in asking & hooked.keys() if _can_answer(spool, hooked[id], id)}


def _can_answer(spool: Spool, hooked: Hooked, file_id: str) -> bool:
    if hooked.adapter.name == "codex":
        return hooked.memory.answers and bool(codex_daemon.socket_of(codex_daemon.home_of(hooked.memory.transcript)))
    return bool(_addresses(spool, file_id))


def open_request(spool: Spool, digest: Digest, open_calls: list[Action], chosen: int | None) -> Request:
    """That of the chosen call if it is among those that are asking, and else the oldest."""
    if digest.ask is None:
        raise CannotAnswer("This agent is not asking for anything.")
    hooked = hooked_of(spool, digest.id)
    if hooked is None or not hooked.adapter.takes_answers:
        raise CannotAnswer(f"{digest.client} can only be answered in its own window.")
    if not hooked.memory.answers:
        raise CannotAnswer(f"Answering is off. `thinktui install {digest.client} --hooks --answers` turns it on.")
    asking = [call for call in open_calls if call.state == "asking"]
    under_the_cursor = [call for call in asking if call.seq == chosen]
    wanted = under_the_cursor or asking
    if wanted and hooked.adapter.name == "codex":
        try:
            return _OfCodex(spool, hooked, digest.id, wanted[0])
        except OSError as error:
            raise CannotAnswer(f"Codex cannot be answered from here: {error}.") from error
    for call in wanted:
        if request := _of_a_hook(spool, digest, call):
            if hooked.adapter.denies_all_at_once:
                request.also_denied = sum(other.by.agent == call.by.agent for other in asking) - 1
            return request
    raise CannotAnswer("This request can only be answered in the agent's own window.")


def _addresses(spool: Spool, file_id: str) -> list[Path]:
    return [path for path in map(Path, our_files(spool.root, "requests")) if path.stem == file_id]


def _of_a_hook(spool: Spool, digest: Digest, call: Action) -> Request | None:
    while True:
        for address in _addresses(spool, digest.id):
            try:
                return _OfAHook(os.fsdecode(read_regular(address)), digest.id, call.seq)
            except (ConnectionRefusedError, FileNotFoundError):
                with suppress(OSError):
                    address.unlink()  # Its hook was killed.
            except (OSError, ValueError):
                continue
        # A request shows a moment before its hook has begun to listen.
        if not 0 < time.time() - digest.updated_at.timestamp() < _SECONDS:
            return None
        time.sleep(0.05)


class _OfAHook(Request):
    def __init__(self, path: str, file_id: str, seq: int) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        try:
            self._socket.settimeout(_SECONDS)
            self._socket.connect(path)
            with self._socket.makefile("rb") as lines:
                asked = json.loads(lines.readline(_LONGEST_BYTES))
            if (text(asked, "session"), member(asked, "seq")) != (file_id, seq):
                raise ValueError("the address leads to another request")
        except (OSError, ValueError):
            self.close()
            raise
        self.tool, self.category, self.folder = (text(asked, name) for name in ("tool", "category", "folder"))
        self.arguments = member(asked, "arguments")

    def is_open(self) -> bool:
        # The hook says nothing more until it ends.
        return not select.select([self._socket], [], [], 0)[0]

    def answer(self, answer: Answer) -> bool:
        with suppress(OSError):
            self._socket.sendall(json.dumps(vars(answer)).encode() + b"\n")
            if not select.select([self._socket], [], [], _SECONDS)[0]:
                # From here on the hook cannot say that it has taken the answer, and so does not take it.
                self._socket.shutdown(socket.SHUT_RDWR)
            return self._socket.recv(100) == b"taken\n"
        return False

    def close(self) -> None:
        self._socket.close()


class _OfCodex(Request):
    tool, category = "Command", "shell"

    def __init__(self, spool: Spool, hooked: Hooked, file_id: str, call: Action) -> None:
        self._spool, self._hooked, self._file_id, self._call = spool, hooked, file_id, call
        self._daemon = codex_daemon.Daemon(codex_daemon.home_of(hooked.memory.transcript))
        try:
            thread = call.by.agent or hooked.memory.conversation
            self._id, self.arguments = self._daemon.pending_command(thread, call.by.call_id or "")
        except OSError:
            self.close()
            raise

    def is_open(self) -> bool:
        try:
            return self._daemon.is_open(self._id)
        except OSError:
            return False

    def answer(self, answer: Answer) -> bool:
        if not self.is_open():
            return False
        if answer.message.strip():
            # Its denial takes no message, so that goes with the next call.
            send_reply(self._spool, self._file_id, answer.message, self._call)
        try:
            # Under the conversation's lock, so that the call's end is not stored before the answer.
            with self._hooked.conversation(self._spool) as conversation:
                self._daemon.answer(self._id, allows=answer.allows)
                with suppress(OSError):
                    Recorder(conversation).add_answer(Call("", None, self._call.by.call_id or ""), answer)
        except OSError as error:
            raise CannotAnswer(
                "Codex has not confirmed your answer, and may still act on it. Look at its window."
            ) from error
        return True

    def close(self) -> None:
        self._daemon.close()
