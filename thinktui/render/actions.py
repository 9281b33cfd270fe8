"""The words and marks for what an agent did, and for how that compares with its plan."""

import re
from collections import Counter
from itertools import islice

from thinktui.core.model.checklist import progress
from thinktui.core.model.entries import Action, ActionState
from thinktui.core.model.readable import without_json
from thinktui.core.model.repeats import MIN_RUN
from thinktui.core.model.text import cut, one_line
from thinktui.core.model.tool_names import tool_label
from thinktui.render.outcome import line_counts, run_words, short_path
from thinktui.render.spans import Line, Span

ACTION_MARKS: dict[ActionState, Span] = {
    "running": ("◌", "accent"),
    "asking": ("?", "warning bold"),
    "ok": ("✓", "success"),
    "failed": ("✗", "error"),
    "skipped": ("–", "warning"),
    "unknown": ("·", "muted"),
}
HELD_MARK: Span = ("■", "warning bold")
_RESULTS: dict[ActionState, str] = {
    "running": "running",
    "asking": "waits for you",
    "ok": "",
    "failed": "failed",
    "skipped": "skipped",
    "unknown": "no result",
}
ANSWERED_BY = {"monitor": "answered here", "client": "answered in the client", "time-out": "hold ran out"}
_NAMED = 8
_GOING_THERE = re.compile(r"^cd \S+ && ")
_NOUNS = {
    "read": ("read {} file", "s"),
    "search": ("{} search", "es"),
    "web": ("{} web lookup", "s"),
    "shell": ("{} command", "s"),
    "edit": ("{} edit", "s"),
}
_SHORT_NAMES = {"shell": "Shell", "question": "Asked", "agent": "Agent"}
_WORTH_TELLING_MS = 2000


def action_mark(action: Action, is_held: bool = False) -> Span:
    """A tick is never given to a test run that may have failed."""
    if is_held or action.has_failed:
        return HELD_MARK if is_held else ACTION_MARKS["failed"]
    if action.tests and action.tests.result == "unknown":
        return ACTION_MARKS["unknown"]
    if action.state == "ok" and (action.files or action.todos):
        return "✎" if action.files else "▪", "accent"
    return ACTION_MARKS[action.state]


def asked_for(action: Action) -> str:
    """A call's arguments, never as JSON."""
    if action.category == "shell":
        return action.input
    return action.body or without_json(action.input)


def action_words(action: Action, room: int) -> str:
    """What its row says after the tool's name."""
    subject = action.subject
    if action.category == "question" and action.state == "ok" and action.output:
        answer = one_line(action.output, max(20, room // 2))
        return f"{cut(subject, max(20, room - len(answer) - 3))} → {answer}"
    if action.category == "shell" and len(subject) > room:
        return _GOING_THERE.sub("", subject)
    if action.category in ("edit", "read") and len(subject) > room:
        paths = subject.split(", ")
        return ", ".join(short_path(path, room // len(paths)) for path in paths)
    return subject


def result(action: Action, is_held: bool) -> Span:
    """Empty if it simply went well."""
    if is_held:
        return "held", HELD_MARK[1]
    words = f"exit {action.exit_code}" if action.exit_code else _RESULTS[action.state]
    return words, ACTION_MARKS[action.state][1]


def took(action: Action) -> str:
    if action.duration_ms is None:
        return ""
    if action.duration_ms < 100:
        return f"{action.duration_ms}ms"
    if action.duration_ms < 9950:
        return f"{action.duration_ms / 1000:.1f}s"
    minutes, seconds = divmod(round(action.duration_ms / 1000), 60)
    if minutes >= 60:
        return f"{minutes // 60}h{minutes % 60:02}m"
    return f"{minutes}m{seconds:02}s" if minutes else f"{seconds}s"


def action_label(action: Action) -> str:
    """Where a tool's name is long, its category says as much. An edit that was made has its mark."""
    if action.files and action.state == "ok" and action.category != "shell":
        return ""
    if action.todos or (action.category == "plan" and action.body):
        return "To-do" if action.todos else "Plan"
    name = tool_label(action.tool_name)
    return _SHORT_NAMES.get(action.category, name) if len(name) > 5 else name


def action_badges(action: Action, is_held: bool) -> list[Line]:
    is_told_by_tests = action.tests and (action.state == "ok" or action.tests.result == "failed")
    outcome = run_words(action.tests) if action.tests and is_told_by_tests else [result(action, is_held)]
    done = progress(action.todos)
    facts = []
    if any(file.shortfall == "binary" for file in action.files):
        facts.append(("binary", "muted"))
    if action.answered_by:
        facts.append((ANSWERED_BY.get(action.answered_by, ""), "muted" if action.answered_by == "client" else "user"))
    if action.commits:
        facts.append(("committed", "accent"))
    if done:
        facts.append((f"{done[0]}/{done[1]}", "muted"))
    if action.recommended is False:
        facts.append(("not in plan", "muted"))
    if (action.duration_ms or 0) >= _WORTH_TELLING_MS and action.category != "question":
        facts.append((took(action), "muted"))
    return [
        *([fact] for fact in (_loop(action.failures), *outcome)),
        line_counts(action.files),
        *([fact] for fact in facts),
    ]


def folded_words(actions: tuple[Action, ...]) -> Line:
    """As in `read 6 files, 2 searches`, and then what they were about."""
    counts = Counter(action.category if action.category in _NOUNS else "other" for action in actions)
    counts["read"] = len({action.subject for action in actions if action.category == "read"})
    nouns = {**_NOUNS, "other": ("{} other call" if +counts - Counter(other=len(actions)) else "{} call", "s")}
    words = []
    for kind, (noun, ending) in nouns.items():
        if counts[kind]:
            words.append(noun.format(counts[kind]) + (ending if counts[kind] > 1 else ""))
    about = []
    for action in actions:
        if action.category in ("read", "edit"):
            about.append(short_path(action.subject, 0).removeprefix("…/"))
        else:
            about.append(action.subject or tool_label(action.tool_name))
    named = [one_line(subject, 60) for subject in islice(dict.fromkeys(about), _NAMED + 1)]
    if len(named) > _NAMED:
        named[_NAMED] = "…"
    return [(", ".join(words), ""), (f"  {', '.join(named)}", "muted")]


def folded_badges(actions: tuple[Action, ...]) -> list[Span]:
    failed = sum(action.has_failed for action in actions)
    unplanned = sum(action.recommended is False for action in actions)
    badges = [_loop(max(action.failures for action in actions))]
    if failed:
        badges.append((f"{failed} failed", "error"))
    if unplanned:
        badges.append((f"{unplanned} not in plan", "muted"))
    return badges


def _loop(failures: int) -> Span:
    return f"repeats ×{failures:,}" if failures >= MIN_RUN else "", "warning bold"
