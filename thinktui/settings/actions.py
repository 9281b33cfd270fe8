"""The one table of actions. Keys, the footer, help and the command palette all come from it."""

from typing import Literal, NamedTuple

Place = Literal["monitor", "trash"]
_BOTH: tuple[Place, ...] = ("monitor", "trash")
_MONITOR: tuple[Place, ...] = ("monitor",)
_TRASH: tuple[Place, ...] = ("trash",)


class Action(NamedTuple):
    """Something that the user can ask for, with its usual keys and the screens on which they work."""

    id: str
    """Its name in config.toml. `ui.handlers` has the function that carries it out."""
    keys: tuple[str, ...]
    title: str
    places: tuple[Place, ...] = _BOTH
    hint: str = ""
    """Its word in the footer."""


GROUPS = {
    "Move": (
        Action("up", ("k", "up"), "Up"),
        Action("down", ("j", "down"), "Down"),
        Action("page_up", ("pageup", "ctrl+u"), "Page up"),
        Action("page_down", ("pagedown", "ctrl+d"), "Page down"),
        Action("top", ("g", "home"), "To the top"),
        Action("bottom", ("G", "end"), "To the end"),
        Action("previous_session", ("[",), "Previous session"),
        Action("next_session", ("]",), "Next session"),
        Action("next_pane", ("tab", "right"), "Next pane, or step when zoomed", hint="Next"),
        Action("previous_pane", ("shift+tab", "left"), "Previous pane, or step", hint="Previous"),
        Action("zoom", ("enter",), "Open or zoom in", hint="Open"),
        Action("back", ("escape",), "Back", hint="Back"),
    ),
    "Watch": (
        Action("next_need", ("!",), "Go to an agent that needs you", _MONITOR, "Needs you"),
        Action("filter", ("F",), "Filter the sessions", _MONITOR, "Filter"),
        Action("follow", ("f",), "Follow, or pause", _MONITOR, "Follow"),
        Action("feed", ("a",), "All sessions as one feed", _MONITOR, "All"),
    ),
    "Read": (
        Action("page", ("z",), "Read the chain as a page", hint="Read"),
        Action("compare", ("=",), "Set the branches side by side", hint="Compare"),
        Action("activity", ("i",), "Hide or show activity", hint="Activity"),
        Action("fold", ("space",), "Fold or unfold", hint="Fold"),
        Action("wrap", ("w",), "Preview, whole text or one line", hint="Wrap"),
        Action("list", ("b",), "Hide or show the session list", hint="Sessions"),
        Action("grow", ("+",), "Make the pane larger"),
        Action("shrink", ("-",), "Make the pane smaller"),
    ),
    "Review": (
        Action("origin", ("o",), "Go to the revised step or the fork"),
        Action("standing", ("s",), "Hide or show superseded steps"),
        Action("replay", ("p",), "Replay the chain, or pause it", hint="Play"),
        Action("replay_back", (",",), "Replay: one step back", hint="Step back"),
        Action("replay_forward", (".",), "Replay: one step on", hint="Step on"),
        Action("search", ("/",), "Search every session", _MONITOR, "Search"),
        Action("next_hit", ("n",), "Next hit", _MONITOR, "Next"),
        Action("previous_hit", ("N",), "Previous hit", _MONITOR, "Previous"),
    ),
    "Talk back": (
        Action("reply", ("r",), "Reply to the step", _MONITOR, "Reply"),
        Action("withdraw", ("x",), "Withdraw a queued reply", _MONITOR, "Withdraw"),
        Action("hold", ("h",), "Hold or release the agent", _MONITOR, "Hold"),
    ),
    "Share": (
        Action("copy", ("y",), "Copy the text", hint="Copy"),
        Action("export", ("e",), "Export the session", hint="Export"),
    ),
    "Tidy": (
        Action("clear", ("c",), "Clear the session", _MONITOR, "Clear"),
        Action("clear_all", ("C",), "Clear all sessions", _MONITOR),
        Action("undo", ("u",), "Undo the last clear", _MONITOR, "Undo"),
        Action("trash", ("t",), "Open or leave the trash", hint="Trash"),
        Action("restore", ("u",), "Trash: restore the session", _TRASH, "Restore"),
        Action("purge", ("x",), "Trash: delete it for good", _TRASH, "Purge"),
        Action("purge_all", ("X",), "Trash: delete all for good", _TRASH, "Purge all"),
    ),
    "App": (
        Action("palette", ("ctrl+p",), "Command palette"),
        Action("theme", ("T",), "Choose a theme"),
        Action("help", ("?",), "Help", hint="Help"),
        Action("quit", ("q", "ctrl+c"), "Quit", hint="Quit"),
    ),
}
ACTIONS = {action.id: action for group in GROUPS.values() for action in group}
CURSOR_ACTIONS = frozenset(action.id for action in GROUPS["Move"])
"""These make sense only as keys, so the command palette leaves them out."""
