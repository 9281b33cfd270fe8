"""The few keys that the footer offers: those that matter where the user is, the most useful first."""

from typing import NamedTuple, assert_never

from thinktui.core.model.entries import Step
from thinktui.settings.actions import ACTIONS
from thinktui.settings.keys import KeyMap
from thinktui.view.state import Monitor


class Hint(NamedTuple):
    """A key and its word. A click on it carries out the action, if there is one."""

    key: str
    word: str
    action_id: str = ""


def hints(monitor: Monitor, keys: KeyMap) -> list[Hint]:
    def offer(*action_ids: str) -> list[Hint]:
        return [
            Hint(keys.label(id), _word(monitor, id), id)
            for id in (*action_ids, "help", "quit")
            if id and keys[id] and monitor.place in ACTIONS[id].places
        ]

    need = "next_need" * any(id != monitor.file_id for id in monitor.sessions.needs.needy)
    follow = "follow" * (not monitor.following)
    match mode := monitor.modes.current:
        case "tree":
            return offer(*_in_tree(monitor, need, follow))
        case "feed":
            return offer(need, "zoom", "back", follow, "reply", "filter")
        case "results":
            return offer("zoom", "back", "search", "page")
        case "replay":
            return offer("replay", "replay_back", "replay_forward", "back")
        case "step":
            return offer("back", need, "reply", "next_pane", "copy")
        case "page":
            return offer("back", need, "reply", "next_pane", "copy", "activity")
        case "compare":
            return offer("back", need, "reply")
        case "search":
            return [Hint("enter", "Open"), Hint("esc", "Cancel")]
        case "filter":
            return [Hint("enter", "Keep"), Hint("esc", "Cancel")]
        case "reply":
            return [Hint("ctrl+j", "New line"), Hint("ctrl+g", "Editor"), Hint("enter", "Send"), Hint("esc", "Later")]
        case _:
            assert_never(mode)


def _in_tree(monitor: Monitor, need: str, follow: str) -> list[str]:
    if monitor.place == "trash":
        return ["restore", "purge", "purge_all", "back"] if monitor.cache.stats else ["back"]
    if not monitor.cache.stats:
        return ["undo", "trash"]
    if monitor.results:
        return ["next_hit", "previous_hit", "back", "reply", "page"]
    if monitor.layout.focus == "sessions":
        return [need, "zoom", "filter", "back" * bool(monitor.sessions.filter), "feed", "search", "clear", "trash"]
    row = monitor.listing.selected
    return [
        need,
        "withdraw" * bool(row and row.state == "queued"),
        "reply",
        "hold" * (monitor.file_id in monitor.sessions.needs.unsettled()),
        "back" * bool(monitor.modes.previous),
        "list" * (monitor.layout.is_narrow or monitor.layout.list_hidden),
        follow,
        "page",
        "compare" * bool(row and isinstance(row.entry, Step) and row.entry.branch),
        "search",
        "clear",
    ]


def _word(monitor: Monitor, action_id: str) -> str:
    if action_id == "hold" and monitor.file_id in monitor.cache.holds:
        return "Release"
    if action_id == "reply" and monitor.file_id in monitor.drafts:
        return "Draft"
    if action_id == "replay" and monitor.tree.replay and monitor.tree.replay.playing:
        return "Pause"
    if action_id == "back" and monitor.sessions.filter and not monitor.modes.previous:
        return "Show all"
    return ACTIONS[action_id].hint
