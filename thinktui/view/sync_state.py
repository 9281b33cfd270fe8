"""What the screen says of the past that can be read in, and of how far that has come."""

from dataclasses import dataclass, field


@dataclass
class SyncState:
    """How the reading of the clients' transcripts stands."""

    is_on: bool = False
    on_offer: dict[str, int] = field(default_factory=dict)
    """By client, how many recent conversations it would find."""
    to_read: int = 0
    hooked: list[str] = field(default_factory=list)
    """The clients whose hooks are installed."""
    present: list[str] = field(default_factory=list)
    """Those that are on this machine. Both are only looked up for the empty screen."""
