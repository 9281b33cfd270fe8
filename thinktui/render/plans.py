"""A step's plan in full: what it is doing, the tools that it recommends and whether they were run."""

from collections.abc import Iterable, Iterator
from itertools import chain

import msgspec

from thinktui.core.model.entries import Recommendation, Step
from thinktui.core.model.plans import unavailable_tools
from thinktui.core.model.query import Query
from thinktui.core.model.text import one_line
from thinktui.render.prose import literal, prose
from thinktui.render.spans import Line, bar, hanging, joined_lines, width_of, wrapped


def plan_sections(step: Step, tools_run: set[str] | None, width: int, query: Query | None) -> Iterator[Iterable[Line]]:
    older = step.current_step or {}
    for heading, text in (("Doing", older.get("step_description")), ("Expects", older.get("expected_outcome"))):
        if text:
            yield wrapped([(f"{heading}  ", "heading"), *prose(text, "", query)], width)
    if step.recommendations:
        yield _tools(step, tools_run, width, query)
    for heading, texts in (
        ("Before going on", older.get("next_step_conditions")),
        ("Still to do", step.remaining_steps),
    ):
        if texts:
            items = (_item([("· ", "accent")], prose(text, "", query), width) for text in texts)
            yield chain([[(heading, "heading")]], chain.from_iterable(items))


def as_json(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()


def _tools(step: Step, tools_run: set[str] | None, width: int, query: Query | None) -> Iterator[Line]:
    unavailable = unavailable_tools(step)

    def named(name: str, style: str = "") -> Line:
        return [*literal(one_line(name), style, query), (" (not available)" * (name in unavailable), "error")]

    yield [("Recommended tools", "heading")]
    for rank, tool in enumerate(step.recommendations, 1):
        number = f"{tool.get('priority', rank)} "
        title = [named(tool["tool_name"], "accent bold"), *_remarks(tool, tools_run, query)]
        yield from _item([(number, "muted")], joined_lines(title, ("  ", "")), width)
        indent = " " * len(number)
        if inputs := tool.get("suggested_inputs"):
            yield from _item([(f"{indent}with ", "muted")], literal(as_json(inputs), "code"), width)
        if alternatives := tool.get("alternatives"):
            yield from _item(
                [(f"{indent}or   ", "muted")], joined_lines(map(named, alternatives), (", ", "muted")), width
            )


def _remarks(tool: Recommendation, tools_run: set[str] | None, query: Query | None) -> Iterator[Line]:
    if tools_run is not None:
        yield [("✓ run", "success") if tool["tool_name"] in tools_run else ("○ not run", "muted")]
    if (confidence := tool.get("confidence")) is not None:
        yield [*bar(confidence, 5, "success"), (f" {confidence:.0%}", "muted")]
    if rationale := tool.get("rationale"):
        yield prose(rationale, "", query)


def _item(lead: Line, body: Line, width: int) -> Iterator[Line]:
    return hanging(lead, wrapped(body, width - width_of(lead)))
