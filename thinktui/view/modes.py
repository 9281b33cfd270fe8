"""What the monitor is doing, and the way back from it. `view.navigation` has the moves between modes."""

from collections import deque
from typing import Literal, NamedTuple

from thinktui.view.layout import PaneName
from thinktui.view.listing import Listing, Results
from thinktui.view.rows import Row
from thinktui.view.tree_view import TreeView

Mode = Literal["tree", "feed", "search", "results", "replay", "compare", "changes", "filter", "rename", "reply"]
Jump = Literal["need", "hit", "link"]


class Traits(NamedTuple):
    """What the rest of the monitor needs to know of a mode."""

    takes_text: bool = False
    """Keys are text."""
    fills_screen: bool = False
    """One text has the whole screen."""
    is_box: bool = False
    """It opens over another mode, whose panes stay."""
    stops_following: bool = False
    """To follow again is to leave it."""


MODES: dict[Mode, Traits] = {
    "tree": Traits(),
    "feed": Traits(),
    "search": Traits(takes_text=True),
    "results": Traits(stops_following=True),
    "replay": Traits(stops_following=True),
    "compare": Traits(fills_screen=True, stops_following=True),
    "changes": Traits(fills_screen=True, stops_following=True),
    "rename": Traits(takes_text=True, is_box=True),
    "filter": Traits(takes_text=True, is_box=True),
    "reply": Traits(takes_text=True, is_box=True),
}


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
    def traits(self) -> Traits:
        return MODES[self.current]

    @property
    def previous(self) -> Visit | None:
        return self._visits[-1] if self._visits else None

    @property
    def shown(self) -> Mode:
        """The mode whose panes are on screen. The reply and filter boxes open over another."""
        return self._visits[-1].mode if self.traits.is_box else self.current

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
