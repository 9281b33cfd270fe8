"""The text of help: the keys as they are bound, and the marks."""

from itertools import zip_longest

from thinktui.render.sessions import CLASH_LOOK, ERROR_LOOK, LOOP_LOOK, STATUS_LOOKS, TURN_LOOK
from thinktui.render.spans import Line, Span, spread
from thinktui.settings.commands import GROUPS
from thinktui.settings.config import KeyMap

_COLUMN = 50
_KEYS = 14
_MARKS: dict[str, list[tuple[Span, str]]] = {
    "In the list": [
        (STATUS_LOOKS["waiting"], "Waiting for your answer"),
        (STATUS_LOOKS["held"], "Held by you"),
        (LOOP_LOOK, "Going round in circles"),
        (CLASH_LOOK, "Shares files with another agent"),
        (ERROR_LOOK, "An error ended its turn"),
        (TURN_LOOK, "Your turn"),
        (STATUS_LOOKS["gone"], "Ended in the middle of its work"),
        (("● ◌ ·", "success"), "At work, quiet, done"),
        (("3/5", "muted"), "Step 3 of 5, or to-do items done"),
        (("+3 ✎", "accent"), "Unread entries; a draft"),
    ],
    "On the page": [
        (("❯ »", "user"), "Your prompt; your reply"),
        (("●", "primary"), "A step"),
        (("↻ ○", "warning"), "A revision; the step it superseded"),
        (("◇ ◈ ◆", "note"), "A note: hard, harder, ultra"),
        (("« ~", "muted"), "What it said; a reasoning summary"),
        (("◌ ✓ ✗", "success"), "A call: running, worked, failed"),
        (("✎ ▪", "accent"), "An edit; the to-do list"),
        (("– ·", "muted"), "A call: skipped, result unknown"),
        (("×12", "warning"), "A run of repeats"),
    ],
}


def draw_help(keys: KeyMap, room: int) -> tuple[list[Line], int]:
    """The lines, in as many columns as fit, and their width."""
    bound: dict[str, list[tuple[Span, str]]] = {
        name: [((keys.label(command.id, every=True), "accent"), command.title) for command in actions]
        for name, actions in GROUPS.items()
    }
    blocks = [_block(name, rows) for name, rows in (bound | _MARKS).items()]
    count = max(1, min(3, room // _COLUMN))
    share = sum(map(len, blocks)) / count
    columns: list[list[Line]] = [[] for _ in range(count)]
    before = 0
    for block in blocks:
        columns[int((before + len(block) / 2) // share)] += block
        before += len(block)
    rows: list[tuple[Line | None, ...]] = list(zip_longest(*columns))
    width = min(room, _COLUMN + 1)
    lines = []
    for row in rows[:-1]:
        cells = (spread(line or [], [], width) for line in row)
        lines.append([span for cell in cells for span in cell])
    return lines, min(room, count * width)


def _block(name: str, rows: list[tuple[Span, str]]) -> list[Line]:
    return [[(name, "heading")], *([(f" {keys:<{_KEYS}}", style), (words, "")] for (keys, style), words in rows), []]
