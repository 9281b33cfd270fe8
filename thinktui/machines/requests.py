"""The monitor's end of a waiting request. Each is bound to one connection, so an answer cannot land on another."""

import json
import os
import select
import socket
import time
from contextlib import suppress
from pathlib import Path

from thinktui.clients.contract import Request
from thinktui.clients.events import Answer, Call
from thinktui.clients.payloads import member, text
from thinktui.core.files import read_regular
from thinktui.core.model.digest import Digest
from thinktui.core.model.entries import Action
from thinktui.core.recording.talkback import send_reply
from thinktui.core.storage.leftovers import our_files
from thinktui.core.storage.spool import Spool
from thinktui.intake.hooked import Hooked, hooked_of
from thinktui.intake.recorder import Recorder
from thinktui.machines.contract import CannotAnswer

_SECONDS = 3
_LONGEST_BYTES = 4_000_000


def can_answer(spool: Spool, hooked: Hooked, file_id: str) -> bool:
    if hooked.client.live.holds_requests:
        return hooked.memory.answers and hooked.client.live.is_listening(hooked.running)
    return bool(_addresses(spool, file_id))


def open_request(spool: Spool, digest: Digest, open_calls: list[Action], chosen: int | None) -> Request:
    if digest.ask is None:
        raise CannotAnswer("This agent is not asking for anything.")
    hooked = hooked_of(spool, digest.id)
    if hooked is None or not hooked.client.hooks.takes_answers:
        raise CannotAnswer(f"{digest.client} can only be answered in its own window.")
    if not hooked.memory.answers:
        raise CannotAnswer(f"Answering is off. `thinktui install {digest.client} --hooks --answers` turns it on.")
    asking = [call for call in open_calls if call.state == "asking"]
    under_the_cursor = [call for call in asking if call.seq == chosen]
    wanted = under_the_cursor or asking
    if wanted and hooked.client.live.holds_requests:
        try:
            return _OfTheClient(spool, hooked, digest.id, wanted[0])
        except OSError as error:
            raise CannotAnswer(f"{hooked.client.title} cannot be answered from here: {error}.") from error
    for call in wanted:
        if request := _of_a_hook(spool, digest, call):
            if hooked.client.hooks.denies_all_at_once:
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


class _OfTheClient(Request):
    """No hook waits for it, so its answer is recorded here."""

    def __init__(self, spool: Spool, hooked: Hooked, file_id: str, call: Action) -> None:
        self._spool, self._hooked, self._file_id, self._call = spool, hooked, file_id, call
        self._own = hooked.client.live.request(hooked.running, call.by.agent, call.by.call_id or "")
        self.tool, self.category, self.arguments = self._own.tool, self._own.category, self._own.arguments

    def is_open(self) -> bool:
        return self._own.is_open()

    def answer(self, answer: Answer) -> bool:
        if not self.is_open():
            return False
        if answer.message.strip():
            # Its denial takes no message, so that goes with the next call.
            send_reply(self._spool, self._file_id, answer.message, self._call)
        try:
            # Under the conversation's lock, so that the call's end is not stored before the answer.
            with self._hooked.conversation(self._spool) as conversation:
                if not self._own.answer(answer):
                    return False
                with suppress(OSError):
                    Recorder(conversation).add_answer(Call("", None, self._call.by.call_id or ""), answer)
        except OSError as error:
            raise CannotAnswer(
                f"{self._hooked.client.title} has not confirmed your answer, and may still act on it. "
                "Look at its window."
            ) from error
        return True

    def close(self) -> None:
        self._own.close()
