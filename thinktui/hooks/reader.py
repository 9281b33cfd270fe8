"""What a client's module provides: how to tell where an event comes from, and what each event means."""

from collections.abc import Callable

from thinktui.core.storage.quick import Json, QuickSpool
from thinktui.hooks.conversation import Conversation, Origin
from thinktui.hooks.payloads import text
from thinktui.hooks.transcripts import Transcript
from thinktui.hooks.witness import Witness


class Reader:
    def __init__(
        self,
        *,
        events: dict[str, Callable[[Json, Witness], Json | None]],
        origin: Callable[[Json], Origin | None],
        transcript: Transcript | None = None,
        hears_by_hook: bool = False,
    ) -> None:
        self.events = events
        """By `hook_event_name`: tells the witness what happened, and returns the answer for the client."""
        self._origin = origin
        """None for an event that is not this client's."""
        self._transcript = transcript
        self._hears_by_hook = hears_by_hook

    def handle(self, payload: Json, spool: QuickSpool, project: str | None) -> Json | None:
        on_event = self.events.get(text(payload, "hook_event_name"))
        origin = self._origin(payload) if on_event else None
        if not (on_event and origin and origin.conversation):
            return None
        with Conversation(spool, origin, project) as conversation:
            return on_event(payload, Witness(conversation, self._transcript, self._hears_by_hook))
