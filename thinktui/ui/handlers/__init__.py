"""The function that carries out each action of `settings.actions`. It may raise `ThinktuiError` to tell the user."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from thinktui.ui.handlers import general, reading, talking, tidying
from thinktui.view import moving, navigation

if TYPE_CHECKING:
    from thinktui.ui.screens.monitor import MonitorScreen

HANDLERS: dict[str, Callable[["MonitorScreen"], Awaitable[object] | None]] = {
    "up": lambda screen: moving.by_line(screen.monitor, -1),
    "down": lambda screen: moving.by_line(screen.monitor, 1),
    "page_up": lambda screen: moving.by_page(screen.monitor, -1),
    "page_down": lambda screen: moving.by_page(screen.monitor, 1),
    "top": lambda screen: moving.to_end(screen.monitor, -1),
    "bottom": lambda screen: moving.to_end(screen.monitor, 1),
    "previous_session": lambda screen: screen.monitor.move_session(-1),
    "next_session": lambda screen: screen.monitor.move_session(1),
    "next_pane": lambda screen: moving.sideways(screen.monitor, 1),
    "previous_pane": lambda screen: moving.sideways(screen.monitor, -1),
    "zoom": lambda screen: navigation.go_in(screen.monitor),
    "back": reading.back,
    "next_need": lambda screen: navigation.go_to_need(screen.monitor),
    "filter": lambda screen: screen.boxes.open_filter(),
    "follow": lambda screen: navigation.toggle_follow(screen.monitor),
    "feed": lambda screen: navigation.toggle_feed(screen.monitor),
    "page": lambda screen: navigation.read(screen.monitor, "page"),
    "compare": lambda screen: navigation.read(screen.monitor, "compare"),
    "activity": reading.toggle_activity,
    "fold": lambda screen: navigation.fold(screen.monitor),
    "wrap": reading.next_wrap,
    "list": reading.toggle_list,
    "grow": lambda screen: screen.monitor.layout.resize(1),
    "shrink": lambda screen: screen.monitor.layout.resize(-1),
    "origin": lambda screen: navigation.follow_link(screen.monitor),
    "standing": reading.toggle_standing,
    "replay": reading.replay,
    "replay_back": lambda screen: reading.step_replay(screen, -1, pause=True),
    "replay_forward": lambda screen: reading.step_replay(screen, 1, pause=True),
    "search": lambda screen: screen.boxes.open_search(),
    "next_hit": lambda screen: navigation.go_to_hit(screen.monitor, 1),
    "previous_hit": lambda screen: navigation.go_to_hit(screen.monitor, -1),
    "reply": lambda screen: screen.boxes.open_reply(),
    "withdraw": talking.withdraw,
    "hold": talking.toggle_hold,
    "copy": general.copy,
    "export": general.export,
    "clear": tidying.clear,
    "clear_all": tidying.clear_all,
    "undo": tidying.undo,
    "trash": tidying.toggle_trash,
    "restore": tidying.restore,
    "purge": tidying.purge,
    "purge_all": tidying.purge_all,
    "palette": general.palette,
    "theme": general.theme,
    "help": general.show_help,
    "quit": lambda screen: screen.app.exit(),
}
