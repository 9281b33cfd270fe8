"""The text of a thought, a prompt or a reply, whole, and the particulars that came with it."""

import re
from collections.abc import Iterable, Iterator

import msgspec

from thinktui.core.model import guard
from thinktui.core.model.entries import Note, Prompt, Recommendation, Refusal, Reply, Step
from thinktui.core.model.plans import unavailable_tools
from thinktui.core.model.query import Query
from thinktui.core.model.text import one_line, visible
from thinktui.render.facts import DOT, text_style
from thinktui.render.outline import Look
from thinktui.render.prose import literal, notable, prose
from thinktui.render.revision import with_changes_marked, with_changes_styled
from thinktui.render.spans import Line, hanging, joined_lines, marked, width_of, wrapped
from thinktui.view.rows import Row

# Text with none of these reads the same unparsed, and the parser need not even be loaded.
_MAY_BE_MARKDOWN = re.compile(r"[*`|]|~~|\]\(|^ *(?:[-+#>]|===|___|\d{1,9}[.)])", re.MULTILINE)
_LONGEST_BOLD_PROMPT = 400
_QUEUED = "It goes out with this session's next thought or, with hooks, its next tool call."
_FLAGGED = "A phrase here tries to override instructions. History redacts it."


def draw_markdown(text: str, width: int, style: str = "", query: Query | None = None) -> Iterator[Line]:
    return _rendered(visible(text).strip("\n"), width, style, query)


def draw_words(row: Row, look: Look) -> Iterator[Line]:
    entry, width, query = row.entry, look.width, look.query
    if isinstance(entry, Refusal):
        yield from wrapped(prose(entry.reason, "error", query), width)
    yield from _text(row, look)
    if isinstance(entry, Reply) and row.state == "queued" and not look.is_as_typed:
        yield from wrapped([(_QUEUED, "muted")], width)
    if isinstance(entry, Step):
        yield from _plan(entry, width, query)
        if guard.security_warnings(entry.arguments()):
            yield from wrapped([(_FLAGGED, "error")], width)
    if isinstance(entry, Step | Note) and entry.extra:
        yield from _item("Also sent", literal(_as_json(entry.extra), "muted"), width)


def _text(row: Row, look: Look) -> Iterator[Line]:
    text, style = row.entry.thought, text_style(row)
    if isinstance(row.entry, Prompt) and len(text) > _LONGEST_BOLD_PROMPT:
        style = ""
    if look.is_as_typed:
        return wrapped(prose(text.strip("\n"), style, look.query), look.width)
    if row.revised and (changed := with_changes_marked(row.revised.thought, text)):
        return with_changes_styled(_rendered(changed, look.width, style, look.query))
    return draw_markdown(text, look.width, style, look.query)


def _rendered(text: str, width: int, style: str, query: Query | None) -> Iterator[Line]:
    """The text is `visible` already."""
    if not _MAY_BE_MARKDOWN.search(text):
        return wrapped(marked(text, style, notable(text, query)), width)
    from thinktui.render.markdown import Blocks

    return Blocks(style, query).draw(text, width)


def _plan(step: Step, width: int, query: Query | None) -> Iterator[Line]:
    older = step.current_step or {}
    for label, text in (("Doing", older.get("step_description")), ("Expects", older.get("expected_outcome"))):
        if text:
            yield from _item(label, prose(text, "muted", query), width)
    unavailable = unavailable_tools(step)
    for tool in step.recommendations:
        # The heading has the names. A tool gets a line only if there is more to say of it.
        if remarks := list(_remarks(tool, unavailable, query)):
            yield from _item(one_line(tool["tool_name"]), joined_lines(remarks, DOT), width)
    for label, texts in (("Before going on", older.get("next_step_conditions")), ("Still to do", step.remaining_steps)):
        if texts:
            yield from _item(label, joined_lines((prose(text, "muted", query) for text in texts), DOT), width)


def _remarks(tool: Recommendation, unavailable: set[str], query: Query | None) -> Iterable[Line]:
    if tool["tool_name"] in unavailable:
        yield [("not available", "error")]
    if (confidence := tool.get("confidence")) is not None:
        yield [(f"{confidence:.0%}", "muted")]
    if rationale := tool.get("rationale"):
        yield prose(rationale, "muted", query)
    if inputs := tool.get("suggested_inputs"):
        yield literal(f"with {_as_json(inputs)}", "muted", query)
    if alternatives := tool.get("alternatives"):
        yield literal(f"or {', '.join(map(one_line, alternatives))}", "muted", query)


def _item(label: str, body: Line, width: int) -> Iterator[Line]:
    lead: Line = [("↳ ", "faint")]
    return hanging(lead, wrapped([(f"{label}: ", "muted bold"), *body], width - width_of(lead)))


def _as_json(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()
