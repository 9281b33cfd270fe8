"""Reads the end of a transcript that its client saves only after the last hook. It runs as a process of its own."""

import os
import sys
import time

from thinktui import clients
from thinktui.clients.contract import Origin
from thinktui.core.storage.hook_spool import HookSpool
from thinktui.intake.conversation import Conversation
from thinktui.intake.reader import read_for_a_hook
from thinktui.intake.recorder import Recorder
from thinktui.intake.sifting import Scope

_WAITS = (0.1, 0.2, 0.7, 3)


def catch_up(spool: HookSpool, client: str, conversation_id: str, transcript: str) -> None:
    origin = Origin(conversation_id, "", transcript=transcript)
    for seconds in _WAITS:
        time.sleep(seconds)
        conversation = Conversation(spool, clients.named(client), origin, None)
        if not os.path.exists(conversation.path):
            return
        with conversation:
            if conversation.is_locked and spool.has_session(conversation.file_id):
                origin.folder = conversation.memory.folder
                recorder = Recorder(conversation)
                read_for_a_hook(recorder, Scope())
                recorder.store()


if __name__ == "__main__":
    os.closerange(3, 256)  # The client may be waiting for a pipe that the hook had.
    catch_up(HookSpool(sys.argv[1]), *sys.argv[2:5])
