"""What the monitor is doing, and the way back from it. `view.navigation` has the moves between modes."""

from collections import deque
from typing import Literal, NamedTuple

from thinktui.view.layout import PaneName
from thinktui.view.listing import Listing
from thinktui.view.results import Results
from thinktui.view.rows import Row
from thinktui.view.tree_view import TreeView

Mode = Literal["tree", "feed", "search", "results", "replay", "step", "page", "compare", "filter", "reply"]
Jump = Literal["need", "hit", "link"]

TYPING: tuple[Mode, ...] = ("search", "filter", "reply")
"""Keys are text."""
READING: tuple[Mode, ...] = ("step", "page", "compare")
"""One text has the whole screen."""


class Visit(NamedTuple):
    """Where the user was: all that it takes to put them back."""

    mode: Mode
    listing: Listing
    row: Row | None
    tree: TreeView
    results: Results | None
    following: bool
    focus: PaneName
    left_by: Jump | None
    """Several jumps of one kind in a row are one step back."""


class Modes:
    """The present mode, on top of a stack of visits."""

    def __init__(self) -> None:
        self.current: Mode = "tree"
        self._visits: deque[Visit] = deque(maxlen=20)

    @property
    def previous(self) -> Visit | None:
        return self._visits[-1] if self._visits else None

    @property
    def shown(self) -> Mode:
        """The mode whose panes are on screen. The reply and filter boxes open over another."""
        return self._visits[-1].mode if self.current in ("reply", "filter") else self.current

    def push(self, visit: Visit, mode: Mode) -> None:
        self._visits.append(visit)
        self.current = mode

    def pop(self) -> Visit:
        visit = self._visits.pop()
        self.current = visit.mode
        return visit

    def reset(self) -> None:
        self._visits.clear()
        self.current = "tree"
