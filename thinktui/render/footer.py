"""The footer, with the few keys that matter where the user is, the most useful first."""

from typing import NamedTuple, assert_never

from thinktui.core.model.entries import Step
from thinktui.core.model.handles import machine_of
from thinktui.render.spans import Line, width_of
from thinktui.settings.commands import COMMANDS
from thinktui.settings.config import KeyMap
from thinktui.view.state import Monitor


class Hint(NamedTuple):
    """A key and its word. A click on it carries out the action, if there is one."""

    key: str
    word: str
    command_id: str = ""


def hints(monitor: Monitor, keys: KeyMap) -> list[Hint]:
    is_only_read = monitor.file_id in monitor.cache.stats and not monitor.cache.digest(monitor.file_id).is_reachable

    def offer(*command_ids: str) -> list[Hint]:
        offered = []
        for id in filter(None, (*command_ids, "help", "quit")):
            if is_only_read and id in ("reply", "hold", "answer", "jump"):
                continue
            if keys[id] and monitor.place in COMMANDS[id].places:
                offered.append(Hint(keys.label(id), _word(monitor, id), id))
        return offered

    is_needed_elsewhere = any(id != monitor.file_id for id in monitor.sessions.needs.needy)
    need = "next_need" if is_needed_elsewhere else ""
    follow = "" if monitor.following else "follow"
    match mode := monitor.modes.current:
        case "tree":
            return offer(*_in_tree(monitor, need, follow))
        case "feed":
            return offer(need, "zoom", "back", follow, "page", "reply", "filter")
        case "results":
            return offer("zoom", "back", "search")
        case "replay":
            return offer("replay", "replay_back", "replay_forward", "back", "page")
        case "compare":
            return offer("back", need, "reply")
        case "changes":
            if monitor.changes and monitor.changes.turn:
                return offer("back", "changes", "reply", "next_pane", "next_prompt", "copy")
            return offer("back", "reply", "next_pane", "copy")
        case "search":
            return [Hint("enter", "Open"), Hint("esc", "Cancel")]
        case "filter" | "rename":
            return [Hint("enter", "Keep"), Hint("esc", "Cancel")]
        case "reply":
            return [Hint("ctrl+j", "New line"), Hint("ctrl+g", "Editor"), Hint("enter", "Send"), Hint("esc", "Later")]
        case _:
            assert_never(mode)


def _in_tree(monitor: Monitor, need: str, follow: str) -> list[str]:
    if monitor.place == "trash":
        return ["restore", "purge", "purge_all", "back"] if monitor.cache.stats else ["back"]
    if not monitor.cache.stats:
        return ["undo", "trash"] if monitor.sync.is_on else ["sync", "undo", "trash"]
    if monitor.results:
        return ["next_hit", "previous_hit", "back", "reply", "page"]
    has_changes = monitor.file_id in monitor.cache.stats and monitor.cache.digest(monitor.file_id).files_changed
    changes = "changes" if has_changes else ""
    own_need = monitor.sessions.needs.of(monitor.file_id)
    can_answer = own_need in ("permission", "question") and monitor.file_id in monitor.answerable
    answer = "answer" if can_answer else ""
    jump = "jump" if own_need else ""
    if monitor.layout.focus == "detail":
        return [answer, "back", "reply", "copy", changes]
    if monitor.layout.focus == "sessions":
        return [
            answer,
            need,
            jump,
            "zoom",
            changes,
            "filter",
            "back" if monitor.sessions.filter else "",
            "feed",
            "search",
            "clear",
            "trash",
        ]
    row = monitor.listing.selected
    offered = [answer, need]
    if row and row.state == "queued":
        offered.append("withdraw")
    offered += ["reply", changes, jump]
    if own_need != "your_turn" and monitor.file_id in monitor.sessions.needs.unsettled():
        offered.append("hold")
    if monitor.modes.previous:
        offered.append("back")
    if not monitor.layout.list_width:
        offered.append("list")
    offered += [follow, "page"]
    if row and isinstance(row.entry, Step) and row.entry.branch:
        offered.append("compare")
    return [*offered, "search", "clear"]


def _word(monitor: Monitor, command_id: str) -> str:
    if command_id == "hold" and monitor.file_id in monitor.cache.holds:
        return "Release"
    if command_id == "answer" and machine_of(monitor.file_id):
        return "Deny"
    if command_id == "reply" and monitor.file_id in monitor.drafts:
        return "Draft"
    if monitor.modes.current == "changes" and command_id in ("changes", "next_pane"):
        return "Whole session" if command_id == "changes" else "Next file"
    if command_id == "page" and monitor.layout.is_outline:
        return "Page"
    if command_id == "replay" and monitor.tree.replay and monitor.tree.replay.playing:
        return "Pause"
    if command_id == "back" and monitor.sessions.filter and not monitor.modes.previous:
        return "Show all"
    return COMMANDS[command_id].hint


def fitting(hints: list[Hint], width: int) -> list[Hint]:
    """The last two always stay. Before them, the later give way."""
    hints = list(hints)
    while len(hints) > 2 and width_of(draw_hints(hints)) > width:
        del hints[-3]
    return hints


def draw_hints(hints: list[Hint]) -> Line:
    return [span for hint in hints for span in ((f" {hint.key} ", "heading"), (f"{hint.word} ", "muted"))]
