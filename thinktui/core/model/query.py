"""A search query: words and quoted phrases that must all occur, and filters."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from thinktui.core.model.entries import Action, Entry, Refusal, Step
from thinktui.core.model.errors import InvalidArguments
from thinktui.core.model.fields import MAIN_LINE
from thinktui.core.model.identity import project_of
from thinktui.core.model.kinds import KINDS
from thinktui.core.model.readable import without_json
from thinktui.core.model.text import parse_duration, well_formed

_TERM = re.compile(r'(?:((?a:project|client|tool|file|branch|since|is)):)?(?:"([^"]*)(?:"|$)|(\S*))', re.IGNORECASE)
_KINDS: dict[str, Callable[[Entry], bool]] = {
    **{str(kind.__struct_config__.tag): partial(lambda kind, entry: type(entry) is kind, kind) for kind in KINDS},
    "revision": lambda entry: isinstance(entry, Step) and entry.revision,
    "branch": lambda entry: isinstance(entry, Step) and entry.branch is not None,
    "failed": lambda entry: isinstance(entry, Action) and entry.has_failed,
    "edit": lambda entry: isinstance(entry, Action) and entry.category == "edit",
}
_NAMED: dict[str, Callable[[str, Entry], bool]] = {
    "project": lambda value, entry: value in project_of(entry).lower() or value == entry.session.project.lower(),
    "client": lambda value, entry: value in entry.by.client.lower(),
    "tool": lambda value, entry: value == entry.by.tool or any(value in tool.lower() for tool in _tool_names(entry)),
    "file": lambda value, entry: any(value.removeprefix("./") in path.lower() for path in _paths(entry)),
    "branch": lambda value, entry: isinstance(entry, Step) and value in (entry.branch or MAIN_LINE).lower(),
}
FILTER_HINT = "project:, client:, tool:, file:, branch:, since:2h, is:revision, is:failed, is:edit"


class Query:
    def __init__(self, text: str, now: float) -> None:
        self.text = text
        self.words: list[str] = []
        self.since = 0.0
        self._filters: list[Callable[[Entry], bool]] = []
        for name, quoted, bare in _TERM.findall(well_formed(text)):
            value = quoted or bare
            if name:
                self._filters.append(self._filter(name.lower(), value.lower(), now))
            elif value.strip():
                self.words.append(value)
        if not self.words and not self._filters:
            raise InvalidArguments(f"give words to find, or a filter: {FILTER_HINT}")
        patterns = [r"\s+".join(map(re.escape, word.split())) for word in self.words]
        self._patterns = [re.compile(pattern, re.IGNORECASE) for pattern in patterns]

    def _filter(self, name: str, value: str, now: float) -> Callable[[Entry], bool]:
        if name == "is":
            if value not in _KINDS:
                raise InvalidArguments(f"is: takes one of {', '.join(_KINDS)}")
            return _KINDS[value]
        if name == "since":
            if (seconds := parse_duration(value)) is None:
                raise InvalidArguments("since: takes a length of time, such as 15m, 2h or 3d")
            self.since = max(self.since, now - seconds)
            return lambda entry: entry.created_at.timestamp() >= self.since
        if not value:
            raise InvalidArguments(f"{name}: takes a name")
        return partial(_NAMED[name], value)

    def matches(self, entry: Entry) -> bool:
        return bool(self.select([entry]))

    def select(self, entries: list[Entry]) -> list[Entry]:
        """Those that match. It takes many at once because a call for each would cost as much as the test."""
        for passes in self._filters:
            entries = list(filter(passes, entries))
        for find in (pattern.search for pattern in self._patterns):
            entries = [entry for entry in entries if find(entry.thought) or any(map(find, _other_texts(entry)))]
        return entries

    def hits_in(self, text: str) -> list[tuple[int, int]]:
        return sorted(found.span() for pattern in self._patterns for found in pattern.finditer(text))

    def excerpt(self, entry: Entry) -> str:
        """An entry's text from just before the first word's hit, which may be in a rationale or a name."""
        for pattern in self._patterns:
            if found := pattern.search(entry.thought) or _elsewhere(pattern, entry):
                text, start = found.string, found.start()
                if start <= 20:
                    return text
                space = text.find(" ", start - 14, start)
                return "…" + text[space + 1 if space >= 0 else start - 5 :]
        return entry.thought


def _elsewhere(pattern: re.Pattern[str], entry: Entry) -> re.Match[str] | None:
    found = next(filter(None, map(pattern.search, _other_texts(entry))), None)
    # A branch's name is shown beside the excerpt anyway.
    if found and isinstance(entry, Step) and found.string == entry.branch:
        return None
    return found


def _tool_names(entry: Entry) -> Iterator[str]:
    if isinstance(entry, Action):
        yield entry.tool_name
    elif isinstance(entry, Step):
        for tool in entry.recommendations:
            yield tool["tool_name"]
            yield from tool.get("alternatives", ())


def _paths(entry: Entry) -> Iterator[str]:
    if isinstance(entry, Action):
        yield from (path for file in entry.files for path in (file.path, file.moved_from))
        yield entry.subject if entry.category == "read" else ""


def _other_texts(entry: Entry) -> Iterator[str]:
    match entry:
        case Step():
            yield entry.branch or ""
            yield from _tool_names(entry)
            yield from (tool.get("rationale", "") for tool in entry.recommendations)
            yield from entry.remaining_steps or ()
            if older := entry.current_step:
                yield older.get("step_description", "")
                yield older.get("expected_outcome", "")
                yield from older.get("next_step_conditions", ())
        case Refusal():
            yield entry.reason
        case Action():
            yield from (entry.body, *(file.hunks for file in entry.files), *(item.text for item in entry.todos))
            yield from (entry.output, without_json(entry.input) if entry.category != "shell" else entry.input)
