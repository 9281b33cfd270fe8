"""A call is written at each change of state. These rules say which call a line is about, and what it changes."""

from msgspec.structs import replace

from thinktui.core.model.entries import (
    Action,
    Report,
)

_ASKED = {*Report.__struct_fields__, "thought", "tool_name", "subject", "input"}
_OUTCOME = [name for name in Action.__struct_fields__ if name not in _ASKED]


def likeness(action: Action, line: Action) -> tuple[bool, bool]:
    return action.input == line.input, action.subject == line.subject


def fit_of_request(action: Action, line: Action) -> tuple[int, ...]:
    """Calls that are alike ask one after another, and each asks once."""
    is_alike = any(alike_in := likeness(action, line))
    return *alike_in, not action.answered_by, action.state == "running", -action.seq if is_alike else action.seq


def _overrules_our_answer(old: Action, line: Action) -> bool:
    """The user had answered in the client a moment before, and the call's real end shows it."""
    has_failed_itself = line.state == "failed" and (line.exit_code or 0) > 0
    has_run = line.state == "ok" or has_failed_itself
    return (old.answered_by, old.state) == ("monitor", "skipped") and has_run


def _is_seen_whole(action: Action) -> bool:
    return all(file.before and file.after and not file.is_inexact for file in action.files)


def _end_alike(old: Action, line: Action) -> bool:
    return [file.after for file in old.files] == [file.after for file in line.files]


def joined(old: Action, line: Action) -> Action:
    """The action with every field that a later line adds or changes. What was asked stays as it first was."""
    if _overrules_our_answer(old, line):
        old = replace(old, state="running", output="", answered_by="client")
    given = {name: value for name in _OUTCOME if (value := getattr(line, name)) not in (None, "", ())}
    given["does_not_wait"] = old.does_not_wait
    given["ended_at"] = old.ended_at or (0 if line.is_open else line.created_at.timestamp())
    if old.duration_ms is None and line.tool_name and line.state in ("ok", "failed"):
        given.setdefault("duration_ms", max(0, round((line.created_at - old.created_at).total_seconds() * 1000)))
    # A hook and a transcript may both tell of the end. Where one says more than `ok`, it knows better.
    if (line.copied_at or old.copied_at) and old.state != "unknown" and not old.is_open:
        given |= {"output": old.output or line.output, "duration_ms": old.duration_ms}
        given["state"] = line.state if old.state == "ok" and not line.is_open else old.state
        given["tests"] = old.tests if old.has_failed else line.tests or old.tests
    # Only the hook before an edit can look at the file, which gives the best account of it.
    if old.files and _is_seen_whole(old) and (not _is_seen_whole(line) or _end_alike(old, line)):
        given["files"] = old.files
    if line.body and line.subject and (not old.body or old.category == "plan"):
        given |= {"subject": line.subject, "thought": line.thought}
    # A transcript words Esc during a call as it does a denial, but a call that never asked had begun to run.
    if not line.tool_name and line.state == "skipped" and old.state == "running" and old.answered_by != "monitor":
        given["state"] = "unknown"
    # A question or a plan that the client itself refuses was never put to the user.
    if old.state == "asking" and line.state != "asking" and (line.state != "failed" or old.category == "shell"):
        given["answered_by"] = "client"
    return replace(old, **given, copied_at=old.copied_at or line.copied_at)
