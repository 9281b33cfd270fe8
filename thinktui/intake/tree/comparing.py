"""What changed between two looks. A file that a look does not list was as its HEAD has it."""

import os
from contextlib import suppress

from thinktui.clients.events import Edit
from thinktui.core.model.git import find_repository
from thinktui.core.model.known_secrets import KnownSecrets
from thinktui.intake.tree.repository import Repository
from thinktui.intake.tree.snapshot import ABSENT, LARGEST_FILE, Snapshot, State, state_of

_MOST_TEXTS_FROM_GIT = 400
_MOST_COMMITS_IN_A_TURN = 200
_PLAIN_FILE_MODES = (b"100644", b"100755")
_PATHS_AT_ONCE = 100


class Comparison:
    def __init__(self, repository: Repository, old: Snapshot, new: Snapshot, secrets: KnownSecrets) -> None:
        self._repository, self._old, self._new, self._secrets = repository, old, new, secrets
        self._texts_left = _MOST_TEXTS_FROM_GIT
        self._base = self._commit_to_start_from()

    @property
    def switched_to(self) -> str:
        return self._new.branch if self._base != self._old.head else ""

    def edits(self) -> dict[str, Edit]:
        """By their paths in the tree."""
        old, new = self._old.files, self._new.files
        listed = {path for path in old.keys() | new.keys() if old.get(path) != new.get(path)}
        committed = self._changed_between_heads()
        dirty_both_times = old.keys() & new.keys()
        paths = sorted(listed | (set(committed) - dirty_both_times))
        before = old | self._at(self._base, [path for path in paths if path not in old])
        after = new | self._at(self._new.head, [path for path in paths if path not in new])
        filtered = self._filtered(paths)
        for path in filtered:
            before[path], after[path] = before[path]._replace(text=None), after[path]._replace(text=None)
        return {
            path: self._edit(path, before[path], after[path]) for path in paths if _differ(before[path], after[path])
        }

    def hidden_among(self, edited: list[str]) -> list[str]:
        """Of some absolute paths, those in the tree that are ignored, or lie in another repository."""
        top = self._new.top
        inside = [path for path in edited if path.startswith(top + os.sep)]
        hidden = [path for path in inside if not _is_of_the_tree(path, top)]
        if others := [path for path in inside if path not in hidden]:
            given = b"".join(os.fsencode(path) + b"\0" for path in others)
            ignored = self._repository.run("check-ignore", "--stdin", "-z", given=given, may_find_nothing=True)
            hidden += map(os.fsdecode, ignored.split(b"\0")[:-1])
        return hidden

    def _commit_to_start_from(self) -> str:
        """After a switch of branch, the newest commit of the new branch that was there before."""
        old, new = self._old, self._new
        if old.branch == new.branch or not (old.head and new.head) or old.head == new.head:
            return old.head
        listing = ("rev-list", "--first-parent", "--timestamp", f"-{_MOST_COMMITS_IN_A_TURN}", new.head, "--")
        for line in self._repository.run(*listing).decode().splitlines():
            made_at, commit = line.split()
            if commit == old.head or int(made_at) < int(old.began_at):
                return commit
        return old.head

    def _changed_between_heads(self) -> list[str]:
        heads = [head for head in (self._base, self._new.head) if head]
        if self._base == self._new.head:
            return []
        command = ("diff-tree", "--no-renames") if len(heads) == 2 else ("ls-tree",)
        names = self._repository.run(*command, "-r", "-z", "--name-only", *heads)
        return list(map(os.fsdecode, names.split(b"\0")[:-1]))

    def _at(self, commit: str, paths: list[str]) -> dict[str, State]:
        states = dict.fromkeys(paths, ABSENT)
        for start in range(0, len(paths) if commit else 0, _PATHS_AT_ONCE):
            some = paths[start : start + _PATHS_AT_ONCE]
            listing = self._repository.run("--literal-pathspecs", "ls-tree", "-l", "-z", commit, "--", *some)
            for record in listing.split(b"\0")[:-1]:
                facts, _, name = record.partition(b"\t")
                mode, kind, blob, size = facts.split()
                if kind != b"tree" and os.fsdecode(name) in states:
                    states[os.fsdecode(name)] = self._committed(os.fsdecode(name), mode, blob.decode(), size)
        return states

    def _committed(self, path: str, mode: bytes, blob: str, size: bytes) -> State:
        if mode not in _PLAIN_FILE_MODES or not size.isdigit() or int(size) > LARGEST_FILE or not self._texts_left:
            return State(True, blob)
        self._texts_left -= 1
        # With no filter set, this only gives it the line endings that it has in the tree.
        content = self._repository.run("cat-file", "--filters", f"--path={path}", blob)
        return state_of(content, path, self._secrets, blob)

    def _filtered(self, paths: list[str]) -> list[str]:
        """What git has of them, such as a pointer of Git LFS, is not their text."""
        if not (paths and self._new.settings.get("thinktui.filters")):
            return []
        given = b"".join(os.fsencode(path) + b"\0" for path in paths)
        fields = self._repository.run("check-attr", "--stdin", "-z", "filter", given=given).split(b"\0")
        found = zip(fields[0::3], fields[2::3], strict=False)
        return [os.fsdecode(path) for path, name in found if name not in (b"unspecified", b"unset")]

    def _edit(self, path: str, before: State, after: State) -> Edit:
        edit = Edit(os.path.normpath(os.path.join(self._new.top, path)))
        if before.exists != after.exists:
            edit.kind = "add" if after.exists else "delete"
        old, new = (state.text if state.exists else "" for state in (before, after))
        if before.is_binary or after.is_binary:
            edit.shortfall = "binary"
        elif old is None or new is None or path != path.encode(errors="replace").decode():
            edit.shortfall = "unseen"
        elif old == new and not edit.kind:
            edit.shortfall = "masked"
        else:
            edit.before, edit.after = old, new
        edit.facts = {"before": before.checksum, "after": after.checksum, "modified_at": _time_of(edit.path)}
        return edit


def _differ(before: State, after: State) -> bool:
    if before.checksum and after.checksum:
        return before.checksum != after.checksum
    return (before.exists, before.stamp) != (after.exists, after.stamp)


def _is_of_the_tree(path: str, top: str) -> bool:
    """Git does not follow a link, nor look into its own folder."""
    found = find_repository(os.path.dirname(path))
    if not found or found[0] != top:
        return False
    inner = os.path.relpath(path, top)
    is_linked = os.path.realpath(path) != os.path.join(os.path.realpath(top), inner)
    return not is_linked and not inner.startswith(".git" + os.sep)


def _time_of(path: str) -> float:
    """For a file that is gone, that of the nearest folder. `mv` and `cp -p` keep a file's mtime, but not its ctime."""
    while os.path.dirname(path) != path:
        with suppress(OSError):
            found = os.lstat(path)
            return max(found.st_mtime, found.st_ctime)
        path = os.path.dirname(path)
    return 0
