"""Actions that change how sessions are shown."""

from typing import TYPE_CHECKING

from thinktui.view import navigation
from thinktui.view.modes import READING

if TYPE_CHECKING:
    from thinktui.ui.screens.monitor import MonitorScreen


def back(screen: "MonitorScreen") -> None:
    """With no mode to leave, it goes outwards: from the text to the tree, to the list, and then drops the filter."""
    monitor, layout = screen.monitor, screen.monitor.layout
    if layout.focus == "detail" and monitor.modes.current not in READING:
        layout.focus = "rows"
    elif navigation.back(monitor):
        return
    elif monitor.place == "trash":
        screen.app.pop_screen()
    elif monitor.sessions.filter:
        navigation.set_filter(monitor, None)
    else:
        layout.focus = "sessions" if layout.focus == "rows" or not layout.is_narrow else "rows"


def toggle_list(screen: "MonitorScreen") -> None:
    while screen.monitor.modes.current in READING and navigation.back(screen.monitor):
        pass
    screen.monitor.layout.toggle_list()


def next_wrap(screen: "MonitorScreen") -> None:
    screen.monitor.layout.next_wrap()
    screen.app.tell(f"Rows: {screen.monitor.layout.wrap}", seconds=1.5)


def toggle_activity(screen: "MonitorScreen") -> None:
    monitor = screen.monitor
    shown = not monitor.tree.show_activity
    for listing in (monitor.tree, monitor.feed):
        if listing:
            listing.show_activity = shown
            listing.rebuild()
    if monitor.following:
        monitor.resume()


def toggle_standing(screen: "MonitorScreen") -> None:
    navigation.go_to_tree(screen.monitor)
    tree = screen.monitor.tree
    tree.only_standing = not tree.only_standing
    tree.rebuild()


def replay(screen: "MonitorScreen") -> None:
    navigation.toggle_replay(screen.monitor)
    step_replay(screen, 0)


def step_replay(screen: "MonitorScreen", by: int, *, pause: bool = False) -> None:
    def play_on() -> None:
        with screen.attempt():
            step_replay(screen, 1)

    if screen.replay_timer:
        screen.replay_timer.stop()
    if replay := screen.monitor.tree.replay:
        # Under a reply box or a page, the rows must keep still.
        is_in_sight = screen.monitor.modes.current in ("replay", "step")
        replay.playing = replay.playing and not pause and is_in_sight
        if is_in_sight:
            replay.step(by)
            screen.monitor.tree.show_newest()
        if replay.wait:
            screen.replay_timer = screen.set_timer(replay.wait, play_on)
