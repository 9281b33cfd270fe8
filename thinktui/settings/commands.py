"""The one table of what the user can ask of the monitor. Keys, the footer, help and the palette come from it."""

from typing import Literal, NamedTuple

ScreenName = Literal["monitor", "trash"]
_BOTH: tuple[ScreenName, ...] = ("monitor", "trash")
_MONITOR: tuple[ScreenName, ...] = ("monitor",)
_TRASH: tuple[ScreenName, ...] = ("trash",)


class Command(NamedTuple):
    """Something that the user can ask for, with its usual keys and the screens on which they work."""

    id: str
    """Its name in config.toml, which calls it an action. `ui.handlers` has the function that carries it out."""
    keys: tuple[str, ...]
    title: str
    places: tuple[ScreenName, ...] = _BOTH
    hint: str = ""
    """Its word in the footer."""


GROUPS = {
    "Watch": (
        Command("next_need", ("!",), "Go to an agent that needs you", _MONITOR, "Needs you"),
        Command("filter", ("F",), "Filter the sessions", _MONITOR, "Filter"),
        Command("follow", ("f",), "Follow, or pause", _MONITOR, "Follow"),
        Command("feed", ("a",), "All sessions as one feed", _MONITOR, "All"),
        Command("sync", ("I",), "Read in the clients' transcripts", _MONITOR, "Read them in"),
        Command("search", ("/",), "Search every session", _MONITOR, "Search"),
        Command("next_hit", ("n",), "Next hit", _MONITOR, "Next"),
        Command("previous_hit", ("N",), "Previous hit", _MONITOR, "Previous"),
    ),
    "Talk back": (
        Command("answer", ("A",), "Answer its request", _MONITOR, "Answer"),
        Command("jump", ("J",), "Jump to the agent's window", _MONITOR, "Jump"),
        Command("reply", ("r",), "Reply to the agent", _MONITOR, "Reply"),
        Command("withdraw", ("x",), "Withdraw a queued reply", _MONITOR, "Withdraw"),
        Command("hold", ("h",), "Hold or release the agent", _MONITOR, "Hold"),
    ),
    "Read": (
        Command("changes", ("d",), "Changes: this turn, then all", hint="Changes"),
        Command("page", ("z",), "Switch between page and outline", hint="Outline"),
        Command("activity", ("i",), "Hide or show activity", hint="Activity"),
        Command("fold", ("space",), "Fold or unfold", hint="Fold"),
        Command("list", ("b",), "Hide or show the session list", hint="Sessions"),
        Command("grow", ("+",), "Make the pane larger"),
        Command("shrink", ("-",), "Make the pane smaller"),
    ),
    "Move": (
        Command("up", ("k", "up"), "Up"),
        Command("down", ("j", "down"), "Down"),
        Command("page_up", ("pageup", "ctrl+u"), "Page up"),
        Command("page_down", ("pagedown", "ctrl+d"), "Page down"),
        Command("top", ("g", "home"), "To the top"),
        Command("bottom", ("G", "end"), "To the end"),
        Command("previous_session", ("[",), "Previous session"),
        Command("next_session", ("]",), "Next session"),
        Command("previous_prompt", ("{",), "Previous prompt"),
        Command("next_prompt", ("}",), "Next prompt", hint="Next turn"),
        Command("next_pane", ("tab", "right"), "Next pane or file", hint="Next"),
        Command("previous_pane", ("shift+tab", "left"), "Previous pane or file", hint="Previous"),
        Command("zoom", ("enter",), "Open a session, a fold or a call", hint="Open"),
        Command("back", ("escape",), "Back", hint="Back"),
    ),
    "Share": (
        Command("copy", ("y",), "Copy the text", hint="Copy"),
        Command("export", ("e",), "Export the session", hint="Export"),
    ),
    "Tidy": (
        Command("rename", ("R",), "Rename the session", _MONITOR),
        Command("clear", ("c",), "Clear the session", _MONITOR, "Clear"),
        Command("clear_all", ("C",), "Clear all sessions", _MONITOR),
        Command("undo", ("u",), "Undo the last clear", _MONITOR, "Undo"),
        Command("trash", ("t",), "Open or leave the trash", hint="Trash"),
        Command("restore", ("u",), "Trash: restore the session", _TRASH, "Restore"),
        Command("purge", ("x",), "Trash: delete it for good", _TRASH, "Purge"),
        Command("purge_all", ("X",), "Trash: delete all for good", _TRASH, "Purge all"),
    ),
    "Steps and branches": (
        Command("origin", ("o",), "Go to the revised step or the fork"),
        Command("standing", ("s",), "Hide or show superseded steps"),
        Command("replay", ("p",), "Replay the chain, or pause it", hint="Play"),
        Command("replay_back", (",",), "Replay: one step back", hint="Step back"),
        Command("replay_forward", (".",), "Replay: one step on", hint="Step on"),
        Command("compare", ("=",), "Set the branches side by side", hint="Compare"),
    ),
    "App": (
        Command("palette", ("ctrl+p",), "Command palette"),
        Command("theme", ("T",), "Choose a theme"),
        Command("help", ("?",), "Help", hint="Help"),
        Command("quit", ("q", "ctrl+c"), "Quit", hint="Quit"),
    ),
}
COMMANDS = {command.id: command for group in GROUPS.values() for command in group}
CURSOR_COMMANDS = frozenset(command.id for command in GROUPS["Move"])
"""These make sense only as keys, so the command palette leaves them out."""
