"""A replay: how far it has come, and when its next entry is due."""

from thinktui.core.model.entries import Entry

_SHORTEST_GAP_SECONDS = 0.3
_LONGEST_GAP_SECONDS = 3.0


class Replay:
    """Plays a chain back at the pace it was written."""

    def __init__(self, entries: list[Entry]) -> None:
        self.entries = entries
        self.shown = 1
        self.playing = len(entries) > 1

    @property
    def finished(self) -> bool:
        return self.shown == len(self.entries)

    @property
    def wait(self) -> float | None:
        """Seconds until the next entry; None unless it is playing."""
        if not self.playing:
            return None
        gap = self.entries[self.shown].created_at - self.entries[self.shown - 1].created_at
        return min(max(gap.total_seconds(), _SHORTEST_GAP_SECONDS), _LONGEST_GAP_SECONDS)

    def step(self, by: int) -> None:
        self.shown = max(1, min(self.shown + by, len(self.entries)))
        self.playing = self.playing and not self.finished

    def toggle(self) -> None:
        if self.finished:
            self.shown = 1
        self.playing = not self.playing and not self.finished
