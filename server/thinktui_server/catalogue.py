"""What the server advertises, as plain data, so that it can be sent before the SDK has loaded."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from thinktui.core.model import fields
from thinktui.core.model.fields import Field, positive_setting

NAME = "thinktui"
MESSAGE_HEADING = "Message from the user watching in thinktui"
INSTRUCTIONS = (
    "Keep short working notes here: think for a single note, the sequential thinking tool for work that takes "
    "several steps. The user can read them live. A sub-agent should pass its own session_id. "
    f'A result may be followed by a separate block that begins "{MESSAGE_HEADING}" (user_messages in structured '
    "content). The user typed it in answer to one of your notes: take it into account before you go on."
)
THINK_MARGIN = 500

GUIDANCE_PROMPT: dict[str, Any] = {
    "name": "sequential-thinking-guidance",
    "description": "How to get the most from step-by-step working notes.",
    "arguments": [{"name": "problem", "description": "The problem to work on.", "required": False}],
}
GUIDANCE = (
    "Use the sequential thinking tool only where several steps help; answer simple questions directly.\n"
    "Keep each step short. When new evidence changes an earlier step, revise it, and branch to weigh an alternative.\n"
    "To have a tool plan checked, pass available_tools together with recommended_tools.\n"
    "You write the plan. The server only records it: it does no reasoning and picks no tools."
)
USAGE = (
    "Send one short step at a time as thought, with nextThoughtNeeded true until the last one. "
    "The server numbers the steps.\n"
    "To correct an earlier step, put a few of its words in revise.\n"
    "To weigh an alternative, give it a label in explore, and repeat the label to continue it."
)

_STEPS = (
    "Record one step of work that takes several: the plan, a decision, the evidence or what changed. "
    "Keep it short. Revise a step when you learn better, and branch to weigh an alternative."
)
_RECORDS = {"readOnlyHint": False, "destructiveHint": False, "idempotentHint": False, "openWorldHint": False}
_UNNUMBERED = {
    "action": Field("string", "think records a step (default); get_usage explains.", choices=("think", "get_usage")),
    "thought": Field("string", "The step. Required for think.", essential=True),
    "next_thought_needed": fields.NUMBERING["next_thought_needed"]._replace(required=False),
    "revise": Field("string", "A few words from the step that this one corrects."),
    "explore": Field("name", "A label for an alternative."),
}


class Tool(NamedTuple):
    description: str
    accepted: Mapping[str, Field]
    advertised: Iterable[str]
    hints: Mapping[str, bool]
    camel_case: bool = False


TOOLS = {
    "think": Tool(
        "Write one brief working note: a plan, a decision, the evidence or what changed. It fetches nothing and "
        "changes nothing in the project. For work of several steps, use the sequential thinking tool.",
        fields.NOTE,
        fields.NOTE,
        _RECORDS,
    ),
    "sequentialthinking_tools": Tool(
        f"{_STEPS} You may list the tools you plan to use: the server checks their names, and picks none itself. "
        "For a single note, use think.",
        fields.STEP,
        ("thought", *fields.NUMBERING, "session_id", *fields.PLAN),
        _RECORDS,
    ),
    "get_thinking_history": Tool(
        "Read back a session's newest steps, oldest first. Use it to pick up earlier work.",
        fields.HISTORY,
        fields.HISTORY,
        {"readOnlyHint": True, "openWorldHint": False},
    ),
    "clear_thinking_history": Tool(
        "Clear a session's history. Not needed between problems: step 1 starts afresh.",
        fields.CLEAR,
        fields.CLEAR,
        _RECORDS | {"destructiveHint": True, "idempotentHint": True},
    ),
    "sequentialthinking": Tool(_STEPS, fields.STEP, ("thought", *fields.NUMBERING, "session_id"), _RECORDS, True),
    "sequential_thinking": Tool(
        f"{_STEPS} The server numbers the steps.",
        {**fields.STEP, **_UNNUMBERED},
        (*_UNNUMBERED, "session_id"),
        _RECORDS,
        True,
    ),
}
DEFAULT_TOOLS = ("think", "sequentialthinking_tools", "get_thinking_history", "clear_thinking_history")

_COUNTS = dict.fromkeys(("thoughtNumber", "totalThoughts", "thoughtHistoryLength"), Field("integer", required=True))
_REFERENCE_OUTPUT = {
    **_COUNTS,
    "nextThoughtNeeded": Field("boolean", required=True),
    "branches": Field("array", required=True, items=Field("string")),
    "user_messages": Field("array", "Messages from the user watching.", items=Field("string")),
}


def think_max_length() -> int:
    return positive_setting("THINK_MAX_LENGTH", 2000)


def camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.title() for word in rest)


def list_tools(names: Iterable[str]) -> list[dict[str, Any]]:
    return [_listing(name, TOOLS[name]) for name in names]


def _listing(name: str, tool: Tool) -> dict[str, Any]:
    members = {camel(key) if tool.camel_case else key: tool.accepted[key] for key in tool.advertised}
    listing: dict[str, Any] = {
        "name": name,
        "description": tool.description,
        "inputSchema": _schema(Field("object", fields=members)),
        "annotations": dict(tool.hints),
    }
    if "thought" in members:
        listing["_meta"] = {"anthropic/alwaysLoad": True}
    if name == "think":
        listing["inputSchema"]["properties"]["thought"]["maxLength"] = think_max_length()
    if name == "sequentialthinking":
        listing["outputSchema"] = _schema(Field("object", fields=_REFERENCE_OUTPUT))
        del listing["outputSchema"]["properties"]["thoughtHistoryLength"]["minimum"]
    return listing


def _schema(field: Field) -> dict[str, Any]:
    """One plain type for each property, since some clients refuse anything richer."""
    schema: dict[str, Any] = {"type": {"name": "string", "fraction": "number"}.get(field.type, field.type)}
    if field.description:
        schema["description"] = field.description
    if field.type == "integer":
        schema["minimum"] = field.minimum
    if field.cap:
        schema["maximum"] = field.cap
    if field.type == "fraction":
        schema |= {"minimum": 0, "maximum": 1}
    if field.choices:
        schema["enum"] = list(field.choices)
    if field.items:
        schema["items"] = _schema(field.items)
    if field.fields:
        schema["properties"] = {name: _schema(member) for name, member in field.fields.items()}
        if required := [name for name, member in field.fields.items() if member.required]:
            schema["required"] = required
    return schema
