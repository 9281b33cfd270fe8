"""The line that stands for a neutral event: masked, cut, and still without its envelope."""

from __future__ import annotations

import os
import re

from thinktui.clients.events import (
    Approved,
    Asked,
    Began,
    Call,
    Compacted,
    Delegated,
    Ended,
    Event,
    Finished,
    Marked,
    Prompted,
    Retrying,
    Rewound,
    Spoke,
    Titled,
    WasAside,
)
from thinktui.clients.payloads import (
    KEPT_CHARACTERS,
    KEPT_WORDS_CHARACTERS,
    cut_short,
    items,
    json_text,
    masked_and_cut,
    member,
    terminal_text,
    text,
)
from thinktui.core.model.known_secrets import KnownSecrets, without
from thinktui.core.model.masking import mask
from thinktui.core.model.our_tools import OUR_TOOLS
from thinktui.core.model.readable import without_json
from thinktui.core.storage.hook_spool import timestamp
from thinktui.intake.secrets import masked_throughout, source_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Unpack

    from thinktui.intake.line_types import By, Details, Line

_SUBJECT_KEYS = (
    *("command", "cmd", "pattern", "query", "url", "file_path", "filePath", "notebook_path", "dir_path", "path"),
    *("question", "description", "title", "skill", "prompt", "message"),
)
_PLAIN_NAME = r"(?!null$|undefined$)[a-z][a-z0-9_-]{0,99}"
_SUBJECT_CHARACTERS = 200
_KEPT_BODY_CHARACTERS = 30_000


class Workplace:
    """Where a conversation works."""

    def __init__(self, root: str, folder: str, *, is_now: bool = False, secrets: list[str] | None = None) -> None:
        self.root, self.folder = root, folder
        self.secrets = KnownSecrets([] if secrets is None else secrets)
        self.is_now = is_now
        """The client is waiting for this hook, so the files are as the event found or left them."""


def our_tool(call: Call) -> str | None:
    """Which of our tools it is, by name. Another server may have a tool of that name too."""
    name = f"_{call.name}".replace("-", "_")
    return next((tool for tool in OUR_TOOLS if name.endswith(f"_{tool}")), None)


def is_thinking(call: Call) -> bool:
    """It holds a thought, whichever server it is for."""
    tool = our_tool(call)
    return bool(tool and "history" not in tool and text(call.arguments, "thought").strip())


def thought_line(event: Ended) -> Line:
    """It stands for a thought until `thoughts.store` reads it. It is not masked yet, and is never stored as it is."""
    refusal = ""
    if event.state in ("failed", "skipped"):
        refusal = _one_line(event.output) or "The call was not run."
    return _line("thought", event, event.call.id, tool=our_tool(event.call), sent=event.call.arguments, refusal=refusal)


def is_surely_ours(call: Call) -> bool:
    return our_tool(call) is not None and "thinktui" in call.name.lower()


def session_named_by(call: Call) -> str | None:
    """Where a call of one of our tools takes the agent's next actions. None if they stay where they are."""
    given, tool = member(call.arguments, "session_id") or member(call.arguments, "sessionId"), our_tool(call) or ""
    if "history" in tool:
        return None
    name: str | None = ""
    if isinstance(given, str) and re.fullmatch(_PLAIN_NAME, given):
        name = given
    elif given is not None:
        name = _as_the_server_reads(given)
    if name == "":
        return None if tool == "think" else "default"
    return name


def _as_the_server_reads(given: object) -> str | None:
    """Empty if it stands for no name, and None if the server would refuse it."""
    from thinktui.core.model.errors import InvalidArguments
    from thinktui.core.model.fields import STEP
    from thinktui.core.recording.arguments import Arguments

    try:
        return str(Arguments({"thought": "any", "session_id": given}, STEP).values.get("session_id", ""))
    except InvalidArguments:
        return None


def line_of(event: Event, workplace: Workplace) -> Line | None:
    line = _line_of(event, workplace)
    return line and masked_throughout(line, event, workplace.secrets)


def _line_of(event: Event, workplace: Workplace) -> Line | None:
    match event:
        case Prompted() if event.text:
            words = masked_and_cut(event.text, KEPT_WORDS_CHARACTERS)
            return _line("prompt", event, thought=words, is_aside=event.is_aside or None)
        case Spoke() if words := masked_and_cut(event.text.strip(), KEPT_WORDS_CHARACTERS):
            return _line(event.kind, event, thought=words, said_at=timestamp(event.at) if event.at else None)
        case Began():
            return _action(event, event.call, workplace, "asking" if event.call.asks else "running", {})
        case Asked() if event.call and not event.call.name:
            return _line("turn", event, event.call.id, state="asks", question=masked_and_cut(event.question, 200))
        case Asked() if event.call and not our_tool(event.call):
            return _action(event, event.call, workplace, "asking", {})
        case Asked():
            question = event.question or (f"may it use {event.call.name}?" if event.call else "")
            return _line("turn", event, state="asks", question=masked_and_cut(question, 200))
        case Approved():
            call_id = event.call.id if event.call and not our_tool(event.call) else ""
            return _line("turn", event, call_id, state="resumed", approved_by=event.by)
        case Prompted():
            return _line("turn", event, state="resumed")
        case Ended():
            return _action(event, event.call, workplace, event.state, _outcome_of(event))
        case Finished():
            error, shells = _one_line(event.error), event.background_shells or None
            return _line(
                "turn", event, state="ended", error=error, still_working=event.still_working, background_shells=shells
            )
        case Marked():
            return _line("turn", event, state=event.state, error=_one_line(event.error))
        case Delegated() if event.agent:
            return _line("turn", event, event.call_id, state="resumed", task=_one_line(event.task))
        case WasAside():
            return _line("turn", event, state="resumed", was_aside=True)
        case Retrying():
            return _line("turn", event, state="resumed", retries=_one_line(event.error))
        case Rewound():
            words = "The conversation was rewound. What is marked “rewound” above is no longer part of it."
            return _line("rewind", event, v=5, thought=words, turns=event.turns, since=event.since)
        case Compacted():
            return _line("compaction", event, v=3, thought="The conversation was compacted")
        case Titled() if event.title.strip():
            return _line("title", event, v=3, title=_one_line(event.title), given_by=event.by)
    return None


def fields_of(call: Call, workplace: Workplace) -> Details:
    if not call.name:
        return {}
    arguments = call.arguments
    whole = call.text or text(arguments)
    if not (call.text or isinstance(arguments, str)):
        source = source_of(call) if call.edits else ""
        whole = json_text(arguments or {}, source)
    is_json = not (call.text or isinstance(arguments, str))
    stored = cut_short(whole) if is_json else masked_and_cut(whole, is_command=call.category == "shell")
    about = next(iter(items(arguments, "questions")), arguments)
    known = "" if call.text else next(filter(None, (text(about, key) for key in _SUBJECT_KEYS)), "")
    paths = ", ".join(edit.path for edit in call.edits if call.category != "shell")
    subject = mask((call.subject or paths or known)[:4000])
    subject = subject or (_in_a_row(without_json(whole)) if is_json else stored)
    subject = _shortened(subject.replace(f"{workplace.root}{os.sep}", "") if os.path.isabs(workplace.root) else subject)
    fields: Details = {"thought": f"{call.name} {subject}".strip(), "tool_name": call.name, "category": call.category}
    fields |= {"subject": subject, "input": stored}
    # JSON that has been cut cannot be spelt out later.
    if call.body or (is_json and len(whole) > KEPT_CHARACTERS and not (call.edits or call.todos)):
        fields["body"] = masked_and_cut(call.body, _KEPT_BODY_CHARACTERS) or cut_short(without_json(whole))
    if call.does_not_wait:
        fields["does_not_wait"] = True
    if call.todos:
        fields["todos"] = [item | {"text": _one_line(text(item, "text"))} for item in call.todos]
    return fields


def _action(event: Event, call: Call, workplace: Workplace, state: str, outcome: Details) -> Line:
    folder = os.path.join(workplace.folder, call.folder)
    values: set[str] = set()
    if call.edits:
        from thinktui.intake import edits

        for edit in call.edits:
            if isinstance(event, Ended):
                edits.look_after(edit, folder)
            elif workplace.is_now:
                edits.look_before(edit, folder)
        outcome["files"] = edits.files_of(call.edits, workplace.root, folder)
        if len(call.edits) > edits.KEPT_FILES:
            outcome["files_left_out"] = len(call.edits) - edits.KEPT_FILES
        values = edits.secret_values(call.edits, folder)
    if call.category == "shell" and "git" in call.text:
        outcome["discards_in"] = _tree_at_risk(call.text, folder)
    fields = fields_of(call, workplace) | outcome
    fields["state"] = state
    if values:
        workplace.secrets.learn(values)
        fields["input"] = without(values, fields.get("input", ""), are_sure=True)
        fields["output"] = without(values, fields.get("output", ""), are_sure=True)
        fields["files"] = without(values, fields["files"], are_sure=True)
    return {"thought": "", "tool_name": "", **_line("action", event, call.id, **fields)}


def _outcome_of(event: Ended) -> Details:
    output = terminal_text(event.output)
    outcome: Details = {"output": masked_and_cut(output, source=source_of(event.call)), "exit_code": event.exit_code}
    if event.duration_ms is not None:
        outcome["duration_ms"] = max(0, event.duration_ms)
    if event.call.category == "shell" and event.state != "skipped":
        from thinktui.core.model.shell import commits_made
        from thinktui.core.model.test_runs import verdict_of

        outcome["tests"] = verdict_of(event.call.text, output, event.status)
        if event.has_failed_tests and (outcome["tests"] or {}).get("result") != "failed":
            outcome["tests"] = {"result": "failed"}
        outcome["commits"] = commits_made(event.call.text, output, succeeded=event.status == 0) or None
    return outcome


def _tree_at_risk(command: str, folder: str) -> str:
    from thinktui.core.model.git import find_repository
    from thinktui.core.model.shell import where_it_discards

    if (way := where_it_discards(command)) is None or "\0" in (
        folder := os.path.join(folder, *map(os.path.expanduser, way))
    ):
        return ""
    found = find_repository(os.path.realpath(folder)) if os.path.isdir(folder) else None
    return found[0] if found else ""


def _line(kind: str, event: Event, call_id: str = "", /, **details: Unpack[Details]) -> Line:
    by: By = {}
    if call_id:
        by["call_id"] = call_id
    if event.agent:
        by["agent"] = event.agent
    given = {name: value for name, value in details.items() if value not in (None, "")}
    return {"kind": kind, "by": by, **given}  # type: ignore[typeddict-item]


def _in_a_row(members: str) -> str:
    """`name: value` lines, run together."""
    return re.sub(r"\s*\n[\s-]*", ", ", re.sub(r":\n[\s-]*", ": ", members))


def _one_line(words: str) -> str:
    return _shortened(mask(words[:4000]))


def _shortened(words: str) -> str:
    words = " ".join(words.split())
    return words if len(words) <= _SUBJECT_CHARACTERS else words[: _SUBJECT_CHARACTERS - 1] + "…"
