"""A step's tool plan: checked against the tools that the agent says it has, and put into words."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from heapq import nlargest
from itertools import islice
from typing import Any

from thinktui.core.model.entries import DescribedTool, Entry, Recommendation, Refusal, Step
from thinktui.core.model.text import cut

_MAX_PROBLEMS = 50
_LISTED_CHARACTERS = 1000
_LONGEST_TOOL_NAME = 64


def tool_names(*lists: Iterable[str | DescribedTool] | None) -> set[str]:
    every = (tool for tools in filter(None, lists) for tool in tools)
    return {tool if isinstance(tool, str) else tool["name"] for tool in every}


def unavailable_tools(step: Step) -> set[str]:
    """Those that the step recommends, and leaves out of its list of available tools."""
    available = tool_names(step.available_tools, step.available_mcp_tools)
    return {tool["tool_name"] for tool in step.recommendations} - available if available else set()


def check_plan(sent: Mapping[str, Any]) -> tuple[list[dict[str, str]], bool]:
    """The unknown tools as `{field, message}`, and whether they refuse the step. The older fields never do."""
    recommended = sent.get("recommended_tools", ())
    older = sent.get("current_step", {}).get("recommended_tools", ())
    if not recommended and not older:
        return [], False
    available = tool_names(sent.get("available_tools"), sent.get("available_mcp_tools"))
    problems = list(islice(_unknown(recommended, available, "recommended_tools"), _MAX_PROBLEMS))
    refused = bool(problems and sent.get("available_tools"))
    problems += islice(_unknown(older, available, "current_step.recommended_tools"), _MAX_PROBLEMS)
    return problems, refused


def refusal_of(sent: Mapping[str, Any], problems: list[dict[str, str]]) -> str:
    """All that a model needs to mend its call."""
    available = sorted(tool_names(sent.get("available_tools"), sent.get("available_mcp_tools")))
    names = cut(", ".join(available), _LISTED_CHARACTERS)
    return f"The step was not stored. {problems[0]['message']} Send it again, and recommend only these tools: {names}"


def _unknown(tools: Sequence[Recommendation], available: set[str], path: str) -> Iterator[dict[str, str]]:
    for index, tool in enumerate(tools if available else ()):
        alternatives = ((f"alternatives.{n}", name) for n, name in enumerate(tool.get("alternatives", ())))
        for field, name in (("tool_name", tool["tool_name"]), *alternatives):
            if name not in available:
                near = _nearest(name, available)
                hint = f' Did you mean "{near}"?' if near else ""
                yield {"field": f"{path}.{index}.{field}", "message": f'"{name}" is not an available tool.{hint}'}


def _nearest(name: str, available: set[str]) -> str | None:
    by_lower = {tool.lower(): tool for tool in sorted(available)[:1000]}
    name = name.lower()
    # difflib takes milliseconds over each long name, so it gets only the few that share the most pieces with this one.
    pieces = {name[start : start + 3] for start in range(0, len(name), 1 + len(name) // 16)}
    likely = nlargest(5, by_lower, key=lambda tool: (sum(map(tool.__contains__, pieces)), -abs(len(tool) - len(name))))
    near = get_close_matches(name, likely, n=1) if len(name) <= _LONGEST_TOOL_NAME else []
    # Clients prefix a tool's name with its server's, and models often leave that out.
    if not near:
        near = [tool for tool in by_lower if tool.endswith(name)]
    return by_lower[near[0]] if near else None


def particulars(entry: Entry, tools_run: set[str] | None = None) -> Iterator[tuple[str, str]]:
    """A label and a text for each thing that came with a thought. `tools_run` is from `Session.tools_run`."""
    if isinstance(entry, Refusal):
        yield "Reason", entry.reason
    if not isinstance(entry, Step):
        return
    older = entry.current_step or {}
    if "step_description" in older:
        yield "Doing", older["step_description"]
    if "expected_outcome" in older:
        yield "Expects", older["expected_outcome"]
    unavailable = unavailable_tools(entry)
    for tool in entry.recommendations:
        parts = [tool["tool_name"] + (" (not available)" if tool["tool_name"] in unavailable else "")]
        if tools_run is not None:
            parts.append("run" if tool["tool_name"] in tools_run else "not run")
        if "confidence" in tool:
            parts.append(f"{tool['confidence']:.0%}")
        parts.append(tool.get("rationale", ""))
        if inputs := tool.get("suggested_inputs"):
            parts.append(f"with {json.dumps(inputs, ensure_ascii=False)}")
        if alternatives := tool.get("alternatives"):
            parts.append(f"or {', '.join(alternatives)}")
        yield "Tool", " · ".join(filter(None, parts))
    if conditions := older.get("next_step_conditions"):
        yield "Before going on", " · ".join(conditions)
    if entry.remaining_steps:
        yield "Still to do", " · ".join(entry.remaining_steps)
