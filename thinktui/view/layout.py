"""Which panes are on screen, how large each is, and which one the keys move in."""

from typing import Literal, NamedTuple

from thinktui.view.past import Room

PaneName = Literal["sessions", "rows", "detail"]

WIDEST_TEXT = 100
_NARROW_BELOW = 100
_LIST_WIDTHS = (32, 44)
"""The list grows only into room that the page has no use for."""
_WIDEST_PAGE = WIDEST_TEXT + 12
_LEAST_LIST_WIDTH = 24
_LEAST_PAGE_WIDTH = 40
_LEAST_HEIGHT = 3
_FRAME = 2


class Box(NamedTuple):
    """A rectangle of the screen, in cells."""

    x: int
    y: int
    width: int
    height: int


class Layout:
    """The user's choices about the panes. With the terminal's size, they decide every box."""

    def __init__(self) -> None:
        self.width, self.height = 80, 24
        self.focus: PaneName = "rows"
        self.is_outline = False
        self.list_hidden = False
        self._list_extra = 0
        self._lower_share = 0.4

    @property
    def is_narrow(self) -> bool:
        """The list is a strip in the top bar, and takes the page's place when it is opened."""
        return self.width < _NARROW_BELOW

    @property
    def list_width(self) -> int:
        """0 unless it stands beside the page."""
        if self.is_narrow or (self.list_hidden and self.focus != "sessions"):
            return 0
        return self._list_width(self._list_extra)

    @property
    def room(self) -> Room:
        return Room(min(WIDEST_TEXT, max(1, self.width - self.list_width)), self.height - 2 - _FRAME, self.is_outline)

    def toggle_list(self) -> None:
        if self.is_narrow:
            self.focus = "rows" if self.focus == "sessions" else "sessions"
            return
        self.list_hidden = not self.list_hidden
        if self.focus == "sessions":
            self.focus = "rows"

    def cycle_focus(self, by: int, *, has_lower_pane: bool) -> None:
        panes: list[PaneName] = ["rows"]
        if self.is_narrow or self.list_width:
            panes.insert(0, "sessions")
        if has_lower_pane or self.focus == "detail":
            panes.append("detail")
        self.focus = panes[(panes.index(self.focus) + by) % len(panes)]

    def resize(self, by: int, *, has_lower_pane: bool) -> None:
        """Grow or shrink the pane that has the focus. The page trades with the lower pane, or else with the list."""
        if self.focus != "sessions" and has_lower_pane:
            change = 0.1 * by if self.focus == "detail" else -0.1 * by
            self._lower_share = min(0.85, max(0.15, self._lower_share + change))
        else:
            change = 4 * by if self.focus == "sessions" else -4 * by
            self._list_extra = self._list_width(self._list_extra + int(change)) - self._usual_list_width()

    def boxes(self, *, only: PaneName | None, reserved: int, lower_lines: int) -> dict[PaneName, Box]:
        """The panes between the top bar and the footer, less `reserved` lines at the bottom.

        The lower pane has `lower_lines` to show. With the focus it may take nearly all of the page's height.
        """
        height, x = max(0, self.height - 2 - reserved), self.list_width
        if self.is_narrow and self.focus == "sessions":
            only = only or "sessions"
        if only:
            return {only: Box(0, 1, self.width, height)}
        boxes: dict[PaneName, Box] = {}
        if x:
            boxes["sessions"] = Box(0, 1, x, height + reserved)
        lower = self._lower_height(height, lower_lines)
        boxes["rows"] = Box(x, 1, self.width - x, height - lower)
        if lower:
            boxes["detail"] = Box(x, 1 + height - lower, self.width - x, lower)
        return boxes

    def _lower_height(self, height: int, lines: int) -> int:
        if not lines or height < 2 * _LEAST_HEIGHT:
            return 0
        share = 1 if self.focus == "detail" else self._lower_share
        return max(_LEAST_HEIGHT, min(lines + _FRAME, round(height * share), height - _LEAST_HEIGHT))

    def _usual_list_width(self) -> int:
        least, most = _LIST_WIDTHS
        return max(least, min(most, self.width - _WIDEST_PAGE))

    def _list_width(self, extra: int) -> int:
        return max(_LEAST_LIST_WIDTH, min(self._usual_list_width() + extra, self.width - _LEAST_PAGE_WIDTH))
