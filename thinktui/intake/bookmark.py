"""How far one transcript has been read, and what the hooks have told ahead of it. Each is a file under `places/`.

A hook and the transcript often tell of the same thing, and nothing is matched by its text:

- A call is known by its id and its state. One without an id is left to the hooks, if they tell of its tool.
  Where only the hooks lack ids, `twins.py` gives them one.
- A prompt is known by its place in line. Its hook comes first, and so the transcript's next prompt is passed over.
- Words come from the transcript. If they are not there at the turn's end, the hook's last words stand for the next.
"""

import os
import time

from thinktui.clients.contract import Source
from thinktui.clients.events import Began, Ended, Event, Prompted, Spoke
from thinktui.core.files import open_regular, read_regular
from thinktui.core.model.checksum import checksum
from thinktui.core.storage.hook_spool import ACTIVITY_CAP, HookSpool, encode
from thinktui.core.storage.memory import Remembered

_CALLS_KEPT = 120
_CLOCK_SLACK_SECONDS = 2


class Gap(Remembered):
    """A stretch in which something was passed over, and is left for `sync`."""

    def __init__(self, start: object = None, end: object = None) -> None:
        self.start, self.end = start, end
        self.told: list[str] = []
        """The ids of its lines that a hook's line stands for."""
        self.cleared_at = 0.0
        """It was left because of a clear at this time, and waits for that to be undone."""


class Bookmark(Remembered):
    """Losing it loses nothing: the transcript is then read again, for what is dated outside the session's span."""

    def __init__(self, conversation: str = "") -> None:
        self.conversation = conversation
        self.made_at = time.time()
        """What the session held by then may have other ids than a reading would give it."""
        self.place: object = None
        self.stamp: object = None
        self.gaps: list[dict[str, object]] = []
        self.hooked_since = 0.0
        """What is dated earlier is the past, which hooks do not copy."""
        self.calls: dict[str, bool] = {}
        """The latest calls that are stored, each with whether the transcript told of it."""
        self.twins: list[dict[str, str]] = []
        self.hooked_tools: list[str] = []
        """Those of whose calls the hooks have told in this turn."""
        self.prompts: list[float] = []
        """When hooks told of the prompts that the transcript has not come to yet."""
        self.last_words_by = 0.0
        """A hook's last words stand for the transcript's next, if those are dated by this time."""
        self.latest_words: list[str] = []
        """Their ids. A client may write a message again at each change of its calls."""
        self.said_at = self.acted_at = self.prompted_at = 0.0
        self.titles: dict[str, str] = {}
        """Checksums, by who gave them. A client may repeat its title at every turn."""

    @classmethod
    def load(cls, spool: HookSpool, client: str, source: Source) -> "Bookmark | None":
        bookmark = cls()
        try:
            return bookmark if bookmark.recall(read_regular(_path(spool, client, source))) else None
        except OSError:
            return None

    def save(self, spool: HookSpool, client: str, source: Source) -> None:
        """Call it under the conversation's lock. It is not emptied first, since that would wait for the disk."""
        descriptor = open_regular(_path(spool, client, source), os.O_WRONLY | os.O_CREAT)
        try:
            os.ftruncate(descriptor, os.write(descriptor, self.encoded()))
        finally:
            os.close(descriptor)

    def encoded(self) -> bytes:
        return encode(vars(self))

    def copy(self) -> "Bookmark":
        other = Bookmark()
        other.recall(self.encoded())
        return other

    def start_over(self) -> None:
        self.place, self.stamp, self.gaps = None, None, []
        self.made_at = time.time()
        self.hooked_since = self.hooked_since and self.made_at

    def pass_over(self, gap: Gap) -> None:
        if gap.start != gap.end:
            self.gaps.append(vars(gap))

    def open_gaps(self) -> list[Gap]:
        gaps = [Gap() for _ in self.gaps]
        for gap, saved in zip(gaps, self.gaps, strict=True):
            gap.recall(encode(saved))
        return gaps

    def identify(self, event: Event, *, is_copied: bool) -> None:
        call = getattr(event, "call", None)
        if self.twins or (call and call.likeness):
            from thinktui.intake.twins import identify

            identify(self.twins, event, is_copied=is_copied)

    def note_call(self, event: Began | Ended, *, is_copied: bool) -> None:
        if not event.call.id or not self.hooked_since:
            return
        # An end tells of the start too.
        for key in {f"{event.call.id} began", _key_of(event)}:
            self.calls.setdefault(key, is_copied)
        while len(self.calls) > _CALLS_KEPT:
            del self.calls[next(iter(self.calls))]

    def has_call(self, event: Began | Ended) -> bool:
        if not event.call.id:
            # No hook tells of the end of one that the client refused.
            is_refused = isinstance(event, Ended) and event.state == "failed"
            return event.call.name in self.hooked_tools and not is_refused
        return _key_of(event) in self.calls

    def has_copied_call(self, event: Ended) -> bool:
        """Between two hooks, an id may be made from the input, and come again."""
        return self.calls.get(_key_of(event), False)

    def note_hook(self, event: Event) -> None:
        now = time.time()
        if isinstance(event, Prompted) and event.text:
            self.prompts = [*self.prompts[-ACTIVITY_CAP:], now]
            self.last_words_by = min(self.last_words_by, now)
            self.acted_at = self.prompted_at = now
            self.hooked_tools = []
        elif isinstance(event, Began | Ended):
            self.note_call(event, is_copied=False)
            self.hooked_tools = sorted({*self.hooked_tools, event.call.name})
        if isinstance(event, Began):
            self.acted_at = now
        elif isinstance(event, Spoke) and not event.key:
            self.last_words_by = now + _CLOCK_SLACK_SECONDS


def _key_of(event: Began | Ended) -> str:
    return f"{event.call.id} {event.state if isinstance(event, Ended) else 'began'}"


def _path(spool: HookSpool, client: str, source: Source) -> str:
    return spool.path("places", checksum(f"{client} {source.name}"))
