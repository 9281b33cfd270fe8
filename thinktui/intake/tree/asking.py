"""When a look is taken. The hook only notes that it wants one, and starts a process for it."""

import time

from thinktui.core.detached import start_detached
from thinktui.intake.conversation import Conversation


def ask_for_a_look(conversation: Conversation, occasion: str) -> None:
    """The occasion is `prompt`, `end`, or `glance` while the work goes on."""
    if note_a_look(conversation, occasion):
        names = (conversation.spool.root, conversation.client.name, conversation.origin.conversation)
        start_detached("thinktui.intake.tree.looking", *names)


def note_a_look(conversation: Conversation, occasion: str) -> bool:
    memory = conversation.memory
    if not (memory.head_file and conversation.is_locked) or conversation.origin.agent:
        return False
    if occasion != "prompt" and memory.look_occasion in ("", "end"):
        return False
    memory.look_occasion, memory.look_asked_at = occasion, time.time()
    return True
