"""What the monitor and the commands may ask of a machine. `every.py` finds a session's machine, and does the reading.

Sessions are read from local files, and that takes no lock. All else here may wait for a lock, a client or a link, so
the monitor never asks for it on the thread that draws. Arguments and results are plain data.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from thinktui.core.model.digest import Digest
from thinktui.core.model.entries import Action, Entry
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.storage.holds import Hold
from thinktui.core.storage.trash import EXPIRY_SECONDS, Trashed
from thinktui.machines.cache import Changes, SessionCache

if TYPE_CHECKING:
    from thinktui.clients.contract import Request

__all__ = ["EXPIRY_SECONDS", "CannotAnswer", "Changes", "Clearer", "Hold", "Machine", "Sent", "SessionCache", "Trashed"]

Sent = Literal["queued", "waking", "idle", "stranded"]
"""How a reply stands: it goes with the next call, its client is being woken or cannot be, or its agent has stopped."""
Clearer = Literal["monitor", "command-line"]


class CannotAnswer(ThinktuiError):
    pass


class Machine(ABC):
    """A session is named by its handle. What fails raises `ThinktuiError`, with words for the user."""

    # Reading.

    @abstractmethod
    def moved_to(self, file_id: str) -> str | None:
        """The session that this one became, when its agent named it."""

    @abstractmethod
    def trashed(self) -> list[Trashed]: ...

    # Asking the clients.

    @abstractmethod
    def look(self, digest: Digest) -> None:
        """Bring what is known of its working tree up to date, if its turn goes on or has only just ended."""

    @abstractmethod
    def answerable(self, digests: list[Digest]) -> set[str]:
        """The sessions whose request can be answered from here, as far as can be told without asking their clients."""

    @abstractmethod
    def request(self, digest: Digest, open_calls: list[Action], chosen: int | None) -> "Request":
        """That of the chosen call if it is among those that are asking, and else the oldest."""

    @abstractmethod
    def jump(self, digest: Digest) -> str:
        """Returns what the user must still do. An error says where the agent is, or how to bring it back."""

    @abstractmethod
    def is_in_view(self, digest: Digest) -> bool:
        """Whether the user is looking at the agent's pane."""

    # Orders.

    @abstractmethod
    def reply(self, file_id: str, text: str, about: Entry | None = None) -> Sent: ...

    @abstractmethod
    def withdraw(self, file_id: str, seq: int | None = None) -> str:
        """Returns the reply's text."""

    @abstractmethod
    def hold(self, file_id: str) -> None: ...

    @abstractmethod
    def release(self, file_id: str) -> bool:
        """False if it was not held."""

    @abstractmethod
    def rename(self, file_id: str, title: str) -> None: ...

    @abstractmethod
    def clear(self, file_ids: Iterable[str], by: Clearer) -> list[Trashed]:
        """As one step for `undo`."""

    @abstractmethod
    def undo(self) -> list[str]: ...

    @abstractmethod
    def restore(self, item: Trashed) -> str:
        """Returns its id, which is a new one if its name is in use again."""

    @abstractmethod
    def purge(self, items: Iterable[Trashed], file_ids: Iterable[str] = ()) -> None: ...
