"""What is remembered of one conversation between events, in a small file under `conversations/`.

The hook command reads it, so it must load nothing that is slow to import.
"""

import json

FOLDER = "conversations"


class Remembered:
    """Its attributes are a small JSON file."""

    def recall(self, saved: bytes) -> bool:
        """False if the file is damaged. A value of the wrong type is passed over."""
        try:
            known = json.loads(saved)
        except (ValueError, RecursionError):
            return False
        if not isinstance(known, dict):
            return False
        own = vars(self)
        for name in known.keys() & own.keys():
            if own[name] is None or type(known[name]) is type(own[name]):
                own[name] = known[name]
        return True


class Memory(Remembered):
    """Losing it is harmless: the conversation goes back to its `default` session."""

    def __init__(self) -> None:
        self.project = ""
        """Settled at the first event, since the agent may change its folder."""
        self.head_file: str | None = None
        self.process: str | None = None
        self.default_id = ""
        self.routes: dict[str, list[str]] = {}
        """By agent, the name and the file id of the session that its last thought named."""
        self.file_ids: list[str] = []
        """Every named session that it has been in."""
        self.places: dict[str, list[int]] = {}
        """By path, how far releases up to 0.3 had read a transcript. Each becomes a bookmark."""
        self.claims: list[str] = []
        """The names of the latest claims that its hooks left for the server."""
        self.secrets: list[str] = []
        """Hashes of the long values that were masked."""
        self.prompted_at = 0.0
        """When a hook last told of a prompt."""
        self.context_tokens = 0
        self.lost_at = 0.0
        """When a named session of it was purged."""
        self.conversation = self.folder = self.transcript = ""
        self.window: dict[str, str] = {}
        """The variables by which terminals name a pane."""
        self.is_headless = self.answers = self.watches_mail = self.has_asked = False
        self.agents: list[str] = []
        """The sub-agents that are at work."""
        self.is_in_turn = False
        self.continues = ""
        """The conversation that this one carries on under a new id, and whose sessions it shares."""
        self.repository: str | None = None
        self.tree = ""
        """The top of the working tree that the agent is in."""
        self.edited: dict[str, float] = {}
        """The files that its calls have lately named, and when."""
        self.look_occasion = ""
        self.look_asked_at = 0.0

    @property
    def sessions(self) -> list[str]:
        return [self.default_id, *self.file_ids]

    @classmethod
    def of(cls, saved: bytes) -> "Memory | None":
        memory = cls()
        return memory if memory.recall(saved) and memory.default_id else None
