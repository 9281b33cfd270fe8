"""What each tool does. Every dialect becomes the same kind of step here, and gets its own kind of reply.

The catalogue's rows carry these functions, so this module imports nothing that would slow the handshake.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from thinktui.core.model.errors import InvalidArguments
from thinktui.core.model.fields import MAX_STEP_CHARACTERS, OLDER_PLAN, positive_setting

if TYPE_CHECKING:
    from collections.abc import Mapping

    from thinktui.core.model.fields import Field
    from thinktui.core.model.identity import Caller
    from thinktui.core.model.results import StepResult
    from thinktui.core.recording.arguments import Arguments
    from thinktui.core.recording.delivery import Stored
    from thinktui.core.recording.notebook import Notebook

THINK_MARGIN = 500
USAGE = (
    "Send one short step at a time as thought, with nextThoughtNeeded true until the last one. "
    "The server numbers the steps.\n"
    "To correct an earlier step, put a few of its words in revise.\n"
    "To weigh an alternative, give it a label in explore, and repeat the label to continue it."
)
_INTENSITIES = {"hard": "think hard", "harder": "think harder", "ultra": "ultrathink"}
_FINDINGS = ("omitted_branches", "invalid_recommendations", "security_warnings", "warnings")


class Call(NamedTuple):
    """All that a tool's function is given."""

    accepted: Mapping[str, Field]
    sent: Mapping[str, Any]
    caller: Caller
    notebook: Notebook

    def read(self, *, strict: bool = False) -> Arguments:
        from thinktui.core.recording.arguments import Arguments

        return Arguments(self.sent, self.accepted, strict=strict)


class Answer(NamedTuple):
    """What a tool says to the model."""

    reply: object
    """Text, or a value to send as JSON."""
    failed: bool = False
    stored: Stored | None = None
    """Set if a thought was recorded, which is when the user may hold the call or answer it."""
    structured: dict[str, Any] | None = None


def think_max_length() -> int:
    return positive_setting("THINK_MAX_LENGTH", 2000)


def think(call: Call) -> Answer:
    if isinstance(sent := call.sent.get("thought"), str) and len(sent) > MAX_STEP_CHARACTERS:
        _check_length(sent)  # First, so that a huge note is told the note's limit and not the step's.
    arguments = call.read()
    thought = arguments.values["thought"]
    _check_length(thought)
    stored = call.notebook.add_note(call.caller, arguments)
    intensity = _INTENSITIES[arguments.values.get("how_hard", "hard")]
    return Answer(f"I should use the {intensity} tool on this problem: {thought}", stored=stored)


def step_with_plan(call: Call) -> Answer:
    arguments = call.read()
    result, stored = call.notebook.add_step(call.caller, arguments)
    if arguments.values.keys().isdisjoint(OLDER_PLAN):
        return Answer(result, stored is None, stored)
    from msgspec import to_builtins

    return Answer(to_builtins(result) | {"thought_history_length": result.history_length}, stored is None, stored)


def reference_step(call: Call) -> Answer:
    result, stored = call.notebook.add_step(call.caller, call.read())
    reply = _camel_case_reply(result)
    return Answer(reply, stored is None, stored, structured=reply)


def unnumbered_step(call: Call) -> Answer:
    from thinktui.core.recording.steps import read_unnumbered

    if isinstance(action := call.sent.get("action"), str) and action.strip().lower() == "get_usage":
        return Answer(USAGE)
    arguments = call.read()
    read_unnumbered(
        arguments, call.caller.author.agent, lambda: call.notebook.read(call.caller, arguments.session_name)
    )
    result, stored = call.notebook.add_step(call.caller, arguments, numbered=False)
    return Answer(_camel_case_reply(result), stored is None, stored)


def history(call: Call) -> Answer:
    return Answer(call.notebook.history(call.caller, call.read()))


def clear(call: Call) -> Answer:
    return Answer(call.notebook.clear(call.caller, call.read(strict=True)))


def _check_length(thought: str) -> None:
    if len(thought) > think_max_length() + THINK_MARGIN:
        raise InvalidArguments(
            f"thought takes at most {think_max_length()} characters; got {len(thought)}. "
            "Shorten it, or record it in several steps with sequentialthinking_tools."
        )


def _camel_case_reply(result: StepResult) -> dict[str, Any]:
    refusal = {"error": result.error} if result.error else {}
    return (
        refusal
        | {
            "thoughtNumber": result.thought_number,
            "totalThoughts": result.total_thoughts,
            "nextThoughtNeeded": result.next_thought_needed,
            "branches": result.branches,
            "thoughtHistoryLength": result.history_length,
        }
        | {name: found for name in _FINDINGS if (found := getattr(result, name))}
    )
