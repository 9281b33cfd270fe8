"""Whether a run of tests that passed makes up for an earlier one that failed: it must have run those tests again."""

import re
from functools import lru_cache
from typing import NamedTuple

from thinktui.core.model.entries import Action, TestRun
from thinktui.core.model.shell import programs_of
from thinktui.core.model.test_runs import runs_tests

_LANGUAGES = {
    "python": r"py|unittest|tox|nox|django|manage",
    "javascript": r"p?npm|yarn|bun|node|tsx|deno|jest|vitest|_?mocha|playwright",
    "go": r"go\b|gotestsum",
    "rust": r"cargo",
}
_FILTER = re.compile(
    r" (?:-k|-m|-t|-g|-run|--grep|--filter|--tests|--test|--testNamePattern|--test-name-pattern|--deselect|--ignore"
    r"|-skip|-Dtest)[ =](\S+)| (--lf|--last-failed|--changed|-short|--lib|--doc)\b"
)
_WITH_A_VALUE = re.compile(r" (?:-[npcCWj]|--?(?:timeout|count|tags|tb|reporter|config|cwd|features|parallel)) \S+")
_EVERY_SUITE = ":all"
_NO_SELECTION = {"run", "test", "tests", "t", "nextest", "exec", "ci", "all", "discover", "verify", "check", ""}


class _Scope(NamedTuple):
    language: str
    """Empty for a task, which may run any."""
    places: frozenset[str]
    """Folders, files and suites. With none, all."""
    filters: frozenset[str]


def makes_up_for(later: Action, earlier: Action) -> bool:
    passed, failed = later.tests, earlier.tests
    if not (passed and failed and passed.result == "passed"):
        return False
    again = _scopes(later.input)
    return all(any(_covers(scope, passed, old, failed) for scope in again) for old in _scopes(earlier.input)[-1:])


def _covers(scope: _Scope, passed: TestRun, old: _Scope, failed: TestRun) -> bool:
    if scope.language and old.language and scope.language != old.language:
        return False
    has_its_places = _lie_within(old.places, scope.places)
    if has_its_places and all(any(_matches(each, narrower) for narrower in old.filters) for each in scope.filters):
        return True
    if failed.failing and all(_selects(scope, name) for name in failed.failing):
        return True
    if old.places and not has_its_places:
        return False
    if failed.passed is None:
        return False
    ran_then = failed.passed + (failed.failed or 1)
    return (passed.passed or 0) >= ran_then


def _lie_within(places: frozenset[str], others: frozenset[str]) -> bool:
    if _EVERY_SUITE in others:
        return True
    if not others:
        # A suite with a name of its own, such as test:e2e, is seldom part of the plain one.
        return not any(place.startswith(":") for place in places)
    if not places:
        return False
    return all(any(_is_within(place, other) for other in others) for place in places)


def _is_within(place: str, other: str) -> bool:
    if place.startswith(":"):
        return place[1:] in other
    return place == other or place.startswith((f"{other}/", f"{other}::", f"{other}[", f"{other}."))


def _selects(scope: _Scope, name: str) -> bool:
    if any(place in name for place in scope.places):
        is_in_place = True
    elif "/" in name or ".py" in name:
        is_in_place = not scope.places or any(_is_within(name, place) for place in scope.places)
    else:
        is_in_place = bool(scope.filters)
    return is_in_place and all(_matches(each, name) for each in scope.filters)


def _matches(wanted: str, name: str) -> bool:
    if wanted in ("--lf", "--last-failed", name):
        return True
    if wanted.startswith("not\0"):
        return False
    choices = (choice.strip("^$()*.") for choice in re.split(r"\||\0or\0", wanted))
    return any(choice and choice in name for choice in choices)


@lru_cache(1024)
def _scopes(command: str) -> list[_Scope]:
    runs = [program.line for program in programs_of(command) if runs_tests(program)]
    return [_scope_of(line) for line in runs] or [_Scope("", frozenset(), frozenset())]


def _scope_of(line: str) -> _Scope:
    language = next((name for name, pattern in _LANGUAGES.items() if re.match(pattern, line)), "")
    filters = frozenset("".join(groups) for groups in _FILTER.findall(line))
    words = _WITH_A_VALUE.sub("", _FILTER.sub("", line)).split()[1:]
    places = {_place_in(word) for word in words if not word.startswith("-") and "node_modules" not in word}
    return _Scope(language, frozenset(places - _NO_SELECTION), filters)


def _place_in(word: str) -> str:
    if suite := re.fullmatch(r"tests?[:_-]([\w:-]+)", word):
        return {"ci": _EVERY_SUITE, "unit": "", "run": ""}.get(suite[1], f":{suite[1]}")
    return word.removesuffix("...").removeprefix("./").rstrip("/.")
