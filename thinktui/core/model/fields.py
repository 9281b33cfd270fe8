"""What a step's arguments are. The advertised schemas and the tolerant reader both follow these types."""

import os
from collections.abc import Mapping
from functools import lru_cache
from typing import Literal, NamedTuple

MAX_STEP_CHARACTERS = 100_000
MAX_NAME_CHARACTERS = 256
MAX_DEPTH = 32
MAX_ITEMS = 10_000
MAX_NUMBER = 10**9
DEFAULT_SESSION = "default"
MAIN_LINE = "main"
DEFAULT_HISTORY_SIZE = 1000
DEFAULT_PAGE = 50


class Field(NamedTuple):
    """One argument, or one member or item of an argument."""

    type: Literal["string", "name", "integer", "fraction", "boolean", "array", "object", "ignored"]
    description: str = ""
    required: bool = False
    """Advertised as required. A missing one is refused only if it is also `essential`."""
    essential: bool = False
    minimum: int = 1
    cap: int | None = None
    """Larger numbers are lowered to this."""
    choices: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    items: "Field | None" = None
    fields: "Mapping[str, Field] | None" = None
    """An object's members. Without them it takes any."""
    or_object: "Field | None" = None
    """What else a name may be sent as."""
    insists: bool = False
    """A value that cannot be read refuses the call, where any other field would be set aside."""
    whole: bool = False
    """An array that is set aside whole if one item cannot be read, since part of it would mislead."""


def field_named(key: object, fields: Mapping[str, Field]) -> str | None:
    """The field that a key means, in snake_case, camelCase or any other spelling."""
    if not isinstance(key, str) or len(key) > MAX_NAME_CHARACTERS:
        return None
    if (usual := _snake_case(key)) in fields:
        return usual
    letters = _letters(key)
    for name, field in fields.items():
        if letters == _letters(name) or letters in field.aliases:
            return name
    return None


@lru_cache(maxsize=256)
def _snake_case(key: str) -> str:
    return "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in key)


@lru_cache(maxsize=256)
def _letters(key: str) -> str:
    return key.replace("_", "").replace("-", "").strip().lower()


def positive_setting(variable: str, default: int) -> int:
    """An environment variable's value if it is a positive integer, else the default."""
    try:
        value = int(os.environ.get(variable, ""))
    except ValueError:
        return default
    return min(value, MAX_NUMBER) if value > 0 else default


_TEXTS = Field("array", items=Field("string"))
_DESCRIBED_TOOL = Field("object", fields={"name": Field("name", essential=True), "description": Field("string")})
_TOOL_NAMES = Field("array", items=Field("name", or_object=_DESCRIBED_TOOL), whole=True)
_RECOMMENDATIONS = Field(
    "array",
    "Tools you plan to use next.",
    items=Field(
        "object",
        fields={
            "tool_name": Field("name", required=True, essential=True, aliases=("name", "tool")),
            "confidence": Field("fraction"),
            "rationale": Field("string"),
            "priority": Field("integer", "1 is first."),
            "suggested_inputs": Field("object"),
            "alternatives": Field("array", items=Field("name")),
        },
    ),
)

SESSION = Field("name", "Names a line of work. A sub-agent passes its own.")
THOUGHT = Field("string", "The note itself.", required=True, essential=True, insists=True)

NUMBERING = {
    "thought_number": Field("integer", "1 starts a new problem.", required=True),
    "total_thoughts": Field("integer", "Your estimate; it may change.", required=True),
    "next_thought_needed": Field("boolean", "False on the last step.", required=True, aliases=("continue",)),
    "is_revision": Field("boolean", "This step corrects an earlier one."),
    "revises_thought": Field("integer", "The step it corrects."),
    "branch_from_thought": Field("integer", "The step a new branch starts from."),
    "branch_id": Field("name", "A label for an alternative. Omit on the main line."),
    "needs_more_thoughts": Field("boolean", "The estimate turned out too low."),
}
PLAN = {
    "remaining_steps": _TEXTS._replace(description="What is still to do."),
    "available_tools": _TOOL_NAMES._replace(description="Your tools' names, to check recommended_tools against."),
    "recommended_tools": _RECOMMENDATIONS,
}
OLDER_PLAN = {
    "available_mcp_tools": _TOOL_NAMES,
    "current_step": Field(
        "object",
        fields={
            "step_description": Field("string"),
            "expected_outcome": Field("string"),
            "recommended_tools": _RECOMMENDATIONS,
            "next_step_conditions": _TEXTS,
        },
    ),
    "previous_steps": Field("ignored"),
}
STEP = {"thought": THOUGHT, **NUMBERING, "session_id": SESSION, **PLAN, **OLDER_PLAN}
UNNUMBERED = {
    "action": Field("string", "think records a step (default); get_usage explains.", choices=("think", "get_usage")),
    "thought": Field("string", "The step. Required for think.", essential=True, insists=True),
    "next_thought_needed": NUMBERING["next_thought_needed"]._replace(required=False),
    "revise": Field("string", "A few words from the step that this one corrects."),
    "explore": Field("name", "A label for an alternative."),
}
"""The dialect in which the server numbers the steps."""

NOTE = {
    "thought": THOUGHT,
    "how_hard": Field(
        "string", "How much the question deserves. Default hard.", choices=("hard", "harder", "ultra"), insists=True
    ),
    "session_id": SESSION,
}
HISTORY = {
    "session_id": Field("name", "Omit for your default session."),
    "branch_id": Field("name", "Only this branch; main is the main line."),
    "limit": Field("integer", f"Default {DEFAULT_PAGE}.", cap=500),
    "offset": Field("integer", "Skip this many of the newest.", minimum=0),
}
CLEAR = {
    "session_id": HISTORY["session_id"],
    "all_sessions": Field("boolean", "Your default session and this project's named ones."),
}
