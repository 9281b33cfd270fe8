"""The files that turns changed: by looks at the git working tree where there are any, and else by their edit calls."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from thinktui.core.model.changes import NetChange, net_changes
from thinktui.core.model.entries import Action, FileChange, TreeLook
from thinktui.core.model.identity import is_folder
from thinktui.core.model.shell_writes import effect_of
from thinktui.core.model.turns import Turn

_CHANGE_NO_FILES = ("read", "search", "web", "plan", "question", "agent")
_CLIENTS_OWN_PLANS = re.compile(r"/\.[\w-]+/(?:[^/]+/)*(?:plans/[^/]+|plan)\.md$")
"""In a hidden folder outside the project."""


class Files(NamedTuple):
    own: list[NetChange]
    others: list[NetChange]
    """Those that only another session's calls name."""
    between_turns: list[NetChange]
    """For one turn: what changed after it, and before the next."""
    is_from_the_tree: bool
    may_lack_shell_changes: bool
    left_out: int
    switched_to: str
    may_lack_rewound_edits: bool
    """A rewind may or may not have undone them, and only a look can tell."""


def files_of(turns: Sequence[Turn]) -> Files:
    """Of several turns, what changed between them counts too, in the files that some turn changed."""
    seen = set(filter(is_seen, turns))
    looks: list[TreeLook] = []
    calls: list[Action] = []
    may_lack_rewound_edits = False
    for turn in turns:
        if turn in seen:
            looks += turn.looks
        if turn in seen or not turn.is_rewound:
            calls += turn.calls
        elif any(call.files for call in turn.calls):
            may_lack_rewound_edits = True
    in_turns = [look for look in looks if not look.is_between_turns]
    own, others = [], []
    for change in _net(calls, looks, counts_between_turns=len(turns) > 1):
        if change.is_named or not change.edited_by:
            own.append(change)
        else:
            others.append(change)
    between: list[FileChange] = []
    if len(turns) == 1:
        between = _files_in(look for look in looks if look.is_between_turns)
    work = [turn for turn in turns if turn.calls or turn.looks]
    uncovered = (call for call in calls if not is_covered(looks, call))
    left_out = sum(call.files_left_out for call in calls) + sum(look.files_left_out for look in in_turns)
    switches = (look.switched_to for look in reversed(in_turns) if look.switched_to)
    return Files(
        own=own,
        others=others,
        between_turns=net_changes(between),
        is_from_the_tree=bool(work) and seen.issuperset(work),
        may_lack_shell_changes=any(map(_may_write, uncovered)),
        left_out=left_out,
        switched_to=next(switches, ""),
        may_lack_rewound_edits=may_lack_rewound_edits,
    )


def _net(calls: list[Action], looks: list[TreeLook], *, counts_between_turns: bool) -> list[NetChange]:
    """An edit call counts only where no look has seen its file."""
    told = [(call.created_at.timestamp(), file) for call in calls for file in _made_by(call)]
    named = {path for _, file in told for path in (file.path, file.moved_from)}
    changes = [(at, file) for at, file in told if not _is_seen_by_any(looks, at, file)]
    found_in_turns = _files_in(look for look in looks if not look.is_between_turns)
    wanted = {file.path for _, file in changes} | {file.path for file in found_in_turns}
    for look in looks:
        if look.is_between_turns and not counts_between_turns:
            continue
        for file in look.files:
            if file.path in wanted:
                changes += ((look.ended_at, each) for each in _best(file, told))
    changes.sort(key=lambda change: change[0])
    editors = {file.path: file.edited_by for file in found_in_turns if file.edited_by}
    return [
        change._replace(is_named=change.path in named, edited_by=editors.get(change.path, ""))
        for change in net_changes(file for _, file in changes)
    ]


def _files_in(looks: Iterable[TreeLook]) -> list[FileChange]:
    return [file for look in looks for file in look.files]


def is_seen(turn: Turn) -> bool:
    """Whether the tree was looked at before the agent could change it, and again afterwards."""
    opening = turn.opening
    if opening is None or not turn.looks or turn.looks[0].last_asked_at != opening.asked_at:
        return False
    known_at = opening.ended_at
    if opening.last_ended_at and not opening.files:
        known_at = opening.last_ended_at
    first = next((call for call in turn.calls if call.category not in _CHANGE_NO_FILES), None)
    return first is None or known_at <= first.created_at.timestamp()


def is_covered(looks: Sequence[TreeLook], call: Action) -> bool:
    began_at = call.created_at.timestamp()
    return any(look.last_asked_at <= began_at <= look.asked_at for look in looks)


def _made_by(call: Action) -> Iterator[FileChange]:
    if call.state == "ok":
        yield from (file for file in call.files if not _is_a_plan(file))


def _is_a_plan(file: FileChange) -> bool:
    return is_folder(file.path) and bool(_CLIENTS_OWN_PLANS.search(file.path.replace("\\", "/")))


def _may_write(call: Action) -> bool:
    return call.category == "shell" and call.state != "skipped" and effect_of(call.input) != "reads"


def _is_seen_by_any(looks: Sequence[TreeLook], at: float, file: FileChange) -> bool:
    for look in looks:
        if look.last_asked_at <= at <= look.asked_at:
            is_inside = file.absolute.startswith((f"{look.top}/", f"{look.top}\\")) or not is_folder(file.path)
            return is_inside and file.absolute not in look.hidden
    return False


def _best(file: FileChange, told: list[tuple[float, FileChange]]) -> list[FileChange]:
    """Where a look has no text of a file, its edits stand for it, if they lead from the one state to the other."""
    if file.shortfall != "unseen" or not (file.before and file.after):
        return [file]
    edits = [edit for _, edit in told if edit.path == file.path]
    befores, afters = [edit.before for edit in edits], [edit.after for edit in edits]
    if file.before in befores and file.after in afters:
        return edits[befores.index(file.before) : afters.index(file.after) + 1] or [file]
    return [file]
