"""The table of tools, and all else that the server advertises. It can be sent before the SDK has loaded."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from thinktui.core.model import fields
from thinktui.core.model.fields import Field
from thinktui.core.model.our_tools import MESSAGE_HEADING
from thinktui_server import handlers

NAME = "thinktui"
# Codex shows the model only the first 250 characters, so replies come first.
_INSTRUCTIONS = (
    f'The user reads your notes here live. A result may be followed by a block that begins "{MESSAGE_HEADING}". '
    "The user typed it in answer to a note: take it into account before you go on. "
    "In structured content it is in user_messages. Keep notes short. {which_tool}"
    "A sub-agent should pass its own session_id."
)

GUIDANCE_PROMPT: dict[str, Any] = {
    "name": "sequential-thinking-guidance",
    "description": "How to get the most from step-by-step working notes.",
    "arguments": [{"name": "problem", "description": "The problem to work on.", "required": False}],
}
_GUIDANCE = (
    "Use {steps_tool} only where several steps help; answer simple questions directly.\n"
    "Keep each step short. When new evidence changes an earlier step, revise it, and branch to weigh an alternative.\n"
    "To have a tool plan checked, pass available_tools together with recommended_tools.\n"
    "You write the plan. The server only records it: it does no reasoning and picks no tools."
)

_STEPS = (
    "Record one step of work that takes several: the plan, a decision, the evidence or what changed. "
    "Keep it short. Revise a step when you learn better, and branch to weigh an alternative."
)
_RECORDS = {"readOnlyHint": False, "destructiveHint": False, "idempotentHint": False, "openWorldHint": False}
_COUNTS = dict.fromkeys(("thoughtNumber", "totalThoughts"), Field("integer", required=True))
_REFERENCE_OUTPUT = {
    **_COUNTS,
    "thoughtHistoryLength": Field("integer", required=True, minimum=0),
    "nextThoughtNeeded": Field("boolean", required=True),
    "branches": Field("array", required=True, items=Field("string")),
    "user_messages": Field("array", "Messages from the user watching.", items=Field("string")),
}


class Tool(NamedTuple):
    """All that there is to a tool. To add one, write its function in `handlers` and its row in `TOOLS`."""

    run: Callable[[handlers.Call], handlers.Answer]
    description: str
    accepted: Mapping[str, Field]
    advertised: Iterable[str]
    hints: Mapping[str, bool]
    camel_case: bool = False
    output: Mapping[str, Field] | None = None
    """The members of its structured content."""
    thought_limit: Callable[[], int] | None = None
    reads_sessions: bool = False
    """It may read whole files, so it runs in a thread while other calls are served."""

    @property
    def records(self) -> bool:
        return "thought" in self.accepted


TOOLS = {
    "think": Tool(
        handlers.think,
        "Write one brief working note: a plan, a decision, the evidence or what changed. It fetches nothing and "
        "changes nothing in the project.",
        fields.NOTE,
        fields.NOTE,
        _RECORDS,
        thought_limit=handlers.think_max_length,
    ),
    "sequentialthinking_tools": Tool(
        handlers.step_with_plan,
        f"{_STEPS} You may list the tools you plan to use: the server checks their names, and picks none itself.",
        fields.STEP,
        ("thought", *fields.NUMBERING, "session_id", *fields.PLAN),
        _RECORDS,
    ),
    "get_thinking_history": Tool(
        handlers.history,
        "Read back a session's newest steps, oldest first. Use it to pick up earlier work.",
        fields.HISTORY,
        fields.HISTORY,
        {"readOnlyHint": True, "openWorldHint": False},
        reads_sessions=True,
    ),
    "clear_thinking_history": Tool(
        handlers.clear,
        "Clear a session's history. Not needed between problems: step 1 starts afresh.",
        fields.CLEAR,
        fields.CLEAR,
        _RECORDS | {"destructiveHint": True, "idempotentHint": True},
        reads_sessions=True,
    ),
    "sequentialthinking": Tool(
        handlers.reference_step,
        _STEPS,
        fields.STEP,
        ("thought", *fields.NUMBERING, "session_id"),
        _RECORDS,
        camel_case=True,
        output=_REFERENCE_OUTPUT,
    ),
    "sequential_thinking": Tool(
        handlers.unnumbered_step,
        f"{_STEPS} The server numbers the steps.",
        {**fields.STEP, **fields.UNNUMBERED},
        (*fields.UNNUMBERED, "session_id"),
        _RECORDS,
        camel_case=True,
        reads_sessions=True,
    ),
}
DEFAULT_TOOLS = ("think", "sequentialthinking_tools", "get_thinking_history", "clear_thinking_history")

LISTS: dict[str, Callable[[Sequence[str]], dict[str, Any]]] = {
    "tools/list": lambda listed: {"tools": [_listing(name, listed) for name in listed]},
    "prompts/list": lambda _: {"prompts": [GUIDANCE_PROMPT]},
    # Some clients ask for these though none is offered, and take an error for a dead server.
    "resources/list": lambda _: {"resources": []},
    "resources/templates/list": lambda _: {"resourceTemplates": []},
}
UNCACHED = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
"""What the stateless revision adds to a list."""


def camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.title() for word in rest)


def instructions(listed: Sequence[str]) -> str:
    """Every text names a tool as it is listed, since a small model calls whatever name it reads."""
    steps_tool = _steps_tool(listed)
    has_both = steps_tool and "think" in listed
    return _INSTRUCTIONS.format(
        which_tool=f"Use think for a single one, and {steps_tool} for work of several steps. " if has_both else ""
    )


def guidance(listed: Sequence[str]) -> str:
    return _GUIDANCE.format(steps_tool=_steps_tool(listed) or "think")


def _steps_tool(listed: Sequence[str]) -> str | None:
    recording = (name for name in listed if TOOLS[name].records)
    return next((name for name in recording if name != "think"), None)


def _description(name: str, listed: Sequence[str]) -> str:
    words, steps_tool = TOOLS[name].description, _steps_tool(listed)
    if name == "think" and steps_tool:
        return f"{words} For work of several steps, use {steps_tool}."
    if name == steps_tool and "think" in listed:
        return f"{words} For a single note, use think."
    return words


def _listing(name: str, listed: Sequence[str]) -> dict[str, Any]:
    tool = TOOLS[name]
    members = {camel(key) if tool.camel_case else key: tool.accepted[key] for key in tool.advertised}
    listing: dict[str, Any] = {
        "name": name,
        "description": _description(name, listed),
        "inputSchema": _schema(Field("object", fields=members)),
        "annotations": dict(tool.hints),
    }
    if tool.records:
        listing["_meta"] = {"anthropic/alwaysLoad": True}
    if tool.thought_limit:
        listing["inputSchema"]["properties"]["thought"]["maxLength"] = tool.thought_limit()
    if tool.output:
        listing["outputSchema"] = _schema(Field("object", fields=tool.output))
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
