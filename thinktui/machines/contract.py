"""What the monitor and the commands may ask of a machine.

Sessions are read from local files, and that takes no lock. Everything else may wait for a lock or for a client, so
the monitor never asks for it on the thread that draws. Arguments and results are plain data.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from threading import Event
from typing import TYPE_CHECKING, Literal

from thinktui.core.model.digest import Digest
from thinktui.core.model.entries import Action, Entry, Reply
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.query import Query
from thinktui.core.model.session import Session
from thinktui.core.storage.holds import Hold
from thinktui.core.storage.trash import EXPIRY_SECONDS, Trashed
from thinktui.machines.cache import Changes, SessionCache

if TYPE_CHECKING:
    from thinktui.clients.contract import Request
    from thinktui.machines.candidates import Candidate

__all__ = ["EXPIRY_SECONDS", "CannotAnswer", "Changes", "Hold", "Machine", "Sent", "SessionCache", "Trashed"]

Sent = Literal["queued", "waking", "idle", "stranded"]
"""How a reply stands: it goes with the next call, its client is being woken or cannot be, or its agent has stopped."""


class CannotAnswer(ThinktuiError):
    pass


class Machine(ABC):
    """A session is named by its file id. What fails raises `ThinktuiError`, with words for the user."""

    # Reading.

    @abstractmethod
    def sessions(self, clock: Callable[[], float] = time.time, *, in_trash: bool = False) -> SessionCache:
        """Their digests, how each stands, and the sessions themselves."""

    @abstractmethod
    def session(self, file_id: str) -> Session:
        """Read afresh."""

    @abstractmethod
    def changes(self, sessions: SessionCache, stop: Event) -> Iterator[set[str]]:
        """The ids to refresh, until stopped. An empty set means that something else changed, such as a hold."""

    @abstractmethod
    def moved_to(self, file_id: str) -> str | None:
        """The session that this one became, when its agent named it."""

    @abstractmethod
    def search(self, query: Query) -> Iterator[tuple[str, list[Entry]]]:
        """Each session's id and hits, newest session first. Sessions without any come too, so a caller can stop."""

    @abstractmethod
    def candidates(self, *, in_trash: bool = False) -> "list[Candidate]":
        """What a name typed by the user may mean, newest first."""

    @abstractmethod
    def trashed(self) -> list[Trashed]:
        """Most recently cleared first."""

    # Asking the clients.

    @abstractmethod
    def check(self, digests: Iterable[Digest]) -> list[str]:
        """Store what their clients know and no hook has told. Returns the sessions that may have changed."""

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
    def jump(self, digest: Digest) -> None:
        """Where it cannot, the error says where the agent is, or how to bring it back."""

    @abstractmethod
    def is_in_view(self, digest: Digest) -> bool:
        """Whether the user is looking at the agent's pane."""

    # Orders.

    @abstractmethod
    def reply(self, file_id: str, text: str, about: Entry | None = None) -> Sent: ...

    @abstractmethod
    def withdraw(self, file_id: str, seq: int | None = None) -> Reply: ...

    @abstractmethod
    def hold(self, file_id: str) -> None: ...

    @abstractmethod
    def release(self, file_id: str) -> bool:
        """False if it was not held."""

    @abstractmethod
    def rename(self, file_id: str, title: str) -> None: ...

    @abstractmethod
    def clear(self, file_ids: Iterable[str], by: str) -> list[Trashed]:
        """As one step for `undo`."""

    @abstractmethod
    def undo(self) -> list[str]: ...

    @abstractmethod
    def restore(self, item: Trashed) -> str:
        """Returns its id, which is a new one if its name is in use again."""

    @abstractmethod
    def purge(self, items: Iterable[Trashed], file_ids: Iterable[str] = ()) -> None: ...
