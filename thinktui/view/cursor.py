"""What the cursor keys, the wheel and a scroll bar do, which depends on the pane and the mode."""

import sys

from thinktui.view.changes_view import ChangesView
from thinktui.view.layout import PaneName
from thinktui.view.modes import MODES
from thinktui.view.scroller import Scroller
from thinktui.view.state import Monitor


def by_line(monitor: Monitor, by: int) -> None:
    pane = _pane(monitor)
    scroller = _scroller(monitor, pane)
    if changes := _changes(monitor):
        scroller.show_cursor()
        changes.move(by)
    elif pane == "sessions":
        monitor.move_session(by)
    elif pane == "rows" and not scroller.cuts_cursor(by):
        scroller.show_cursor()
        monitor.move(by)
    else:
        scroll(monitor, pane, by)


def by_page(monitor: Monitor, direction: int) -> None:
    pane = _pane(monitor)
    scroller = _scroller(monitor, pane)
    if _changes(monitor):
        by_line(monitor, direction * scroller.page)
    elif pane == "detail":
        scroll(monitor, pane, direction * scroller.lines_a_page)
    elif pane == "sessions":
        monitor.move_session(direction * scroller.page)
    elif scroller.is_at_edge(direction):
        monitor.move(direction * sys.maxsize)
    else:
        monitor.pause()
        scroller.turn_page(direction)


def to_end(monitor: Monitor, direction: int) -> None:
    pane = _pane(monitor)
    scroller = _scroller(monitor, pane)
    if _changes(monitor):
        by_line(monitor, direction * sys.maxsize)
        return
    if pane == "detail":
        scroll_to(monitor, pane, 1.0 if direction > 0 else 0.0)
        return
    scroller.show_cursor()
    if pane == "sessions":
        monitor.select_session(sys.maxsize if direction > 0 else 0)
    elif direction > 0:
        monitor.move_to_end()
    else:
        monitor.move(-sys.maxsize)


def sideways(monitor: Monitor, by: int) -> None:
    """To the next pane or, among the changes, to the next file."""
    if changes := _changes(monitor):
        changes.go_to_file(by)
        monitor.scrolls.text.put_on_top(changes.cursor)
    elif not monitor.modes.traits.fills_screen:
        monitor.layout.cycle_focus(by, has_lower_pane=monitor.opened_call is not None)


def scroll(monitor: Monitor, pane: PaneName, lines: int) -> None:
    """Move a pane's view, and leave its cursor alone."""
    scroller = _scroller(monitor, pane)
    if pane != "sessions" and not scroller.is_at_edge(lines):
        monitor.pause()
    scroller.scroll(lines)


def scroll_to(monitor: Monitor, pane: PaneName, fraction: float) -> None:
    scroller = _scroller(monitor, pane)
    if pane != "sessions" and scroller.extent != (0, 1):
        monitor.pause()
    scroller.scroll_to(fraction)


def drag(monitor: Monitor, pane: PaneName, fraction: float) -> None:
    """Put the scroll bar's thumb so far along its track."""
    start, end = _scroller(monitor, pane).extent
    scroll_to(monitor, pane, 1.0 if fraction >= 1 else fraction * (1 - (end - start)))


def click(monitor: Monitor, pane: PaneName, line: int) -> bool:
    """Select what is on a line of a pane. False if nothing is."""
    scroller = _scroller(monitor, pane)
    is_list = pane != "detail" or _changes(monitor)
    index = scroller.indexes[line] if is_list and 0 <= line < len(scroller.indexes) else None
    if index is not None and (changes := _changes(monitor)):
        changes.move(index - changes.cursor)
    elif index is not None and pane == "sessions":
        monitor.select_session(index)
    elif index is not None:
        monitor.move_to(index)
    monitor.layout.focus = pane
    return index is not None


def _changes(monitor: Monitor) -> ChangesView | None:
    return monitor.changes if monitor.modes.shown == "changes" else None


def _pane(monitor: Monitor) -> PaneName:
    return "detail" if MODES[monitor.modes.shown].fills_screen else monitor.layout.focus


def _scroller(monitor: Monitor, pane: PaneName) -> Scroller:
    scrolls = monitor.scrolls
    if pane == "detail":
        return scrolls.text
    return scrolls.sessions if pane == "sessions" else scrolls.of(monitor.listing)
