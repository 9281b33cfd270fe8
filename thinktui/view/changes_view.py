"""The changes of a turn or of a whole session, as a list of lines with a cursor."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from thinktui.core.model.changes import NetChange
from thinktui.core.model.diffs import Hunk, read_hunks
from thinktui.core.model.entries import Action, FileChange
from thinktui.core.model.outcome import outcome_of
from thinktui.core.model.session import Session
from thinktui.core.model.text import cut, visible
from thinktui.core.model.turns import Turn


class ChangeLine(NamedTuple):
    kind: Literal["listed", "heading", "step", "gap", "code"]
    """A file in the list at the top, or the start of a file, of edits that do not follow on, or of another hunk."""
    file: NetChange
    step: FileChange | None = None
    hunk: Hunk | None = None
    place: int = 0
    """Of the line in its hunk, or of the step in its file."""
    is_between_turns: bool = False


class ChangesView:
    """It shows the changes as they were when it was opened, so that nothing moves under a reader."""

    def __init__(self, file_id: str, session: Session, turn: Turn | None) -> None:
        self.file_id, self.turn = file_id, turn
        turns = [turn] if turn else session.activity.turns
        numbered = session.activity.numbered_turns
        self.number = numbered.index(turn) + 1 if turn in numbered else 0
        self.outcome = outcome_of(turns)
        calls = (call for each in turns for call in each.calls)
        self._edits = [call for call in calls if call.files]
        changed = self.outcome.changed
        files = [(file, False) for file in (*changed.own, *changed.others)]
        files += ((file, True) for file in changed.between_turns)
        self.lines = [ChangeLine("listed", file, is_between_turns=later) for file, later in files if len(files) > 1]
        for file, is_later in files:
            self.lines += (line._replace(is_between_turns=is_later) for line in lines_of_file(file))
        self.cursor = 0

    @property
    def selected(self) -> ChangeLine | None:
        return self.lines[self.cursor] if self.lines else None

    def move(self, by: int) -> None:
        self.cursor = max(0, min(self.cursor + by, len(self.lines) - 1))

    def go_to_file(self, by: int) -> None:
        """With 0, from the list at the top to that file's diff."""
        headings = [at for at, line in enumerate(self.lines) if line.kind == "heading"]
        if by == 0:
            file = self.selected.file if self.selected else None
            places = [at for at in headings if self.lines[at].file is file]
        else:
            places = [at for at in headings[::by] if (at - self.cursor) * by > 0]
        self.cursor = places[0] if places else self.cursor

    def last_edit(self) -> Action | None:
        path = self.selected.file.path if self.selected else None
        for call in reversed(self._edits):
            if any(file.path == path for file in call.files):
                return call
        return None

    def quotation(self) -> str:
        """The selected line's file, number and text, to start a reply with."""
        if (line := self.selected) is None:
            return ""
        if line.kind != "code" or line.hunk is None:
            return f"{visible(line.file.path)}: "
        text, number = line.hunk.lines[line.place], line.hunk.numbers()[line.place]
        place = f"{line.file.path}:{number}" if number else line.file.path
        if text[0] == "-":
            place += " (removed)"
        return visible(f"{place}\n> {cut(text[1:].strip(), 300)}\n")


def lines_of_file(file: NetChange) -> Iterator[ChangeLine]:
    yield ChangeLine("heading", file)
    for number, step in enumerate(file.steps):
        if len(file.steps) > 1 or step.shortfall or not step.hunks:
            yield ChangeLine("step", file, step, place=number)
        for count, hunk in enumerate(read_hunks(step.hunks)):
            if count:
                yield ChangeLine("gap", file)
            yield from (ChangeLine("code", file, step, hunk, index) for index in range(len(hunk.lines)))
