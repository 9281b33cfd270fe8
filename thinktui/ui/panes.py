"""Widgets that draw only the lines in view, and repaint only those that changed."""

from collections.abc import Callable, Hashable, Sequence
from functools import cache
from itertools import zip_longest
from typing import NamedTuple

from textual import events
from textual.content import Content
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from thinktui.render.spans import Line, spread
from thinktui.ui.palette import Palette

Painted = tuple[Line, str]
"""A line, and the name of the style behind it."""


class Canvas(Widget):
    ALLOW_SELECT = False

    class Stale(Message):
        """Its size or focus has changed, so it needs drawing again."""

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.painted: list[Painted] = []
        self._palette: Palette | None = None
        self._titles = ("", "")

    def paint(self, lines: list[Painted], palette: Palette) -> None:
        before, self.painted = self.painted, lines
        if palette is not self._palette:
            self._palette = palette
            self.refresh()
            return
        width, height = self.size
        if changed := [Region(0, y, width, 1) for y in range(height) if before[y : y + 1] != lines[y : y + 1]]:
            self.refresh(*changed)

    def entitle(self, title: str, subtitle: str = "") -> None:
        # As Content, because a plain string would be read as markup.
        if title != self._titles[0]:
            self.border_title = Content(title)
        if subtitle != self._titles[1]:
            self.border_subtitle = Content(subtitle)
        self._titles = (title, subtitle)

    def render_line(self, y: int) -> Strip:
        if self._palette is None:
            return Strip.blank(self.size.width, self.rich_style)
        line, backdrop = self.painted[y] if y < len(self.painted) else ([], "")
        return self._palette.strip(line, self.size.width, backdrop)

    def on_resize(self) -> None:
        self.post_message(self.Stale())


class Pane(Canvas, can_focus=True):
    class Wheeled(Message):
        def __init__(self, pane: "Pane", by: int) -> None:
            super().__init__()
            self.pane, self.by = pane, by

    @property
    def text_width(self) -> int:
        return max(1, self.size.width - 2)

    def on_focus(self) -> None:
        self.post_message(self.Stale())

    def on_mouse_scroll_down(self) -> None:
        self.post_message(self.Wheeled(self, 1))

    def on_mouse_scroll_up(self) -> None:
        self.post_message(self.Wheeled(self, -1))

    def _thumbs(self, first: int, visible: int, total: int) -> list[str]:
        """A scroll bar, as one character for each line."""
        height = self.size.height
        if visible >= total:
            return [" "] * height
        length = max(1, height * visible // total)
        start = round((height - length) * first / (total - visible))
        return ["▐" if start <= y < start + length else " " for y in range(height)]


def _framed(line: Line, left: str, thumb: str, width: int) -> Line:
    return [(left, "primary"), *spread(line, [], width), (thumb, "faint")]


class Items(NamedTuple):
    """What a list pane shows."""

    source: Hashable
    """Each source keeps its own scroll position."""
    keys: Sequence[Hashable]
    cursor: int | None
    draw: Callable[[int], list[Line]]
    gap: Callable[[int], list[Line]]
    """The lines after an item, which are not highlighted with it."""
    pinned_to_top: bool = False


class ListPane(Pane):
    """Scrolls by remembering which row is at the top, so rows that come or go elsewhere move nothing."""

    class Clicked(Message):
        def __init__(self, pane: "ListPane", index: int, twice: bool) -> None:
            super().__init__()
            self.pane, self.index, self.twice = pane, index, twice

    def __init__(self, id: str) -> None:
        super().__init__(id)
        self._tops: dict[Hashable, Hashable] = {}
        self._index_at: list[int] = []

    @property
    def page(self) -> int:
        return max(1, len(set(self._index_at) - {-1}) - 1)

    def show(self, items: Items, palette: Palette) -> None:
        height, width = self.size.height, self.text_width
        if not height:
            return
        draw = cache(items.draw)
        top = self._top(items, lambda index: len(draw(index)), height)
        if items.keys:
            self._tops[items.source] = items.keys[top]
        placed: list[tuple[int, Line]] = []
        whole = 0
        for index in range(top, len(items.keys)):
            if len(placed) >= height:
                break
            placed += ((index, line) for line in draw(index))
            whole += len(placed) <= height
            placed += ((-1, line) for line in items.gap(index))
        self._index_at = [index for index, _ in placed[:height]]
        backdrop = "selected" if self.has_focus else "inactive"
        lines: list[Painted] = []
        for y, thumb in enumerate(self._thumbs(top, max(1, whole), len(items.keys))):
            index, line = placed[y] if y < len(placed) else (-1, [])
            is_selected = index == items.cursor
            lines.append((_framed(line, "▌" if is_selected else " ", thumb, width), backdrop if is_selected else ""))
        self.paint(lines, palette)

    def show_text(self, lines: list[Line], palette: Palette) -> None:
        self._index_at = []
        self.paint([([(" ", ""), *line], "") for line in lines], palette)

    def _top(self, items: Items, height_of: Callable[[int], int], height: int) -> int:
        def first_above(last: int, limit: int) -> int:
            """The first row, from `limit` on, that leaves room for all of the rows down to `last`."""
            room = height - height_of(last)
            while last > limit and (room := room - height_of(last - 1) - len(items.gap(last - 1))) >= 0:
                last -= 1
            return last

        if not items.keys:
            return 0
        remembered = self._tops.get(items.source)
        top = items.keys.index(remembered) if remembered in items.keys and not items.pinned_to_top else 0
        if top and len(items.keys) - top < height:
            top = min(top, first_above(len(items.keys) - 1, 0))
        if items.cursor is None:
            return top
        return first_above(items.cursor, top) if items.cursor >= top else items.cursor

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and offset.y < len(self._index_at) and self._index_at[offset.y] >= 0:
            self.post_message(self.Clicked(self, self._index_at[offset.y], event.chain > 1))


class TextPane(Pane):
    def __init__(self, id: str) -> None:
        super().__init__(id)
        self.first_line = 0
        self._subject: Hashable = None
        self._version: object = None
        self._lines: list[Line] = []

    def show(self, subject: Hashable, version: object, draw: Callable[[], list[Line]], palette: Palette) -> None:
        """Lines are drawn again only for a new `version`, and scrolled afresh only for a new `subject`."""
        height, width = self.size.height, self.text_width
        if not height:
            return
        if (subject, version, width) != self._version:
            self._version, self._lines = (subject, version, width), draw()
        if subject != self._subject:
            hit = next((y for y, line in enumerate(self._lines) if any("hit" in style for _, style in line)), 0)
            self._subject, self.first_line = subject, hit - 1 if hit >= height else 0
        first = self.first_line = max(0, min(self.first_line, len(self._lines) - height))
        in_view = zip_longest(self._lines[first : first + height], self._thumbs(first, height, len(self._lines)))
        self.paint([(_framed(line or [], " ", thumb, width), "") for line, thumb in in_view], palette)


class Hints(Canvas):
    """The footer: as many keys as fit, each of which can be clicked."""

    class Chosen(Message):
        def __init__(self, action_id: str) -> None:
            super().__init__()
            self.action_id = action_id

    def __init__(self, id: str) -> None:
        super().__init__(id)
        self._action_at: list[str] = []

    def show(self, hints: list[tuple[str, str, str]], palette: Palette) -> None:
        """Each hint is an action, a key and a word. The last two always stay; before them, the later give way."""
        while len(hints) > 2 and sum(len(key) + len(word) + 3 for _, key, word in hints) > self.size.width:
            del hints[-3]
        self._action_at = [action_id for action_id, key, word in hints for _ in f" {key} {word} "]
        line = [span for _, key, word in hints for span in ((f" {key} ", "heading"), (f"{word} ", "muted"))]
        self.paint([(line, "")], palette)

    def on_click(self, event: events.Click) -> None:
        if event.x < len(self._action_at):
            self.post_message(self.Chosen(self._action_at[event.x]))
