"""A request as the user must see it before they answer: whole, and with every control character spelt out."""

from collections.abc import Iterator

from thinktui.adapters.payloads import text
from thinktui.core.model.readable import spelt_out
from thinktui.core.model.text import one_line, visible
from thinktui.render.spans import Line, hanging, wrapped
from thinktui.render.words import draw_markdown
from thinktui.view.answering import Answering


def draw_request(answering: Answering, width: int) -> Iterator[Line]:
    request, question = answering.request, answering.question
    if question:
        yield from (*wrapped([(visible(question.words), "bold")], width), [])
        for number, (label, about) in enumerate(question.options, 1):
            lead: Line = [(f"{number} ", "heading"), ("✓ " if label in answering.choices[-1] else "  ", "success")]
            yield from hanging(lead, wrapped([(visible(label), ""), (f"  {visible(about)}", "muted")], width - 4))
        return
    arguments = request.arguments
    main = "plan" if request.category == "plan" else "command"
    if isinstance(arguments, dict) and (words := text(arguments, main)):
        yield from draw_markdown(words, width) if main == "plan" else _exactly(words, "code bold", width)
        yield []
        arguments = {name: value for name, value in arguments.items() if name != main}
    if arguments:
        yield from _exactly(spelt_out(arguments, deepest=400), "", width)
    if request.folder:
        yield from wrapped([(f"in {one_line(request.folder)}", "muted")], width)


def keys_of(answering: Answering) -> str:
    if answering.has_ended:
        return "esc close"
    if answering.is_denying:
        return "enter deny · esc back"
    if question := answering.question:
        return f"1-{len(question.options)} choose{' · enter done' * question.takes_several} · n decline · esc later"
    return f"{'y allow once' if answering.was_seen_whole else 'j scroll to the end, to allow'} · n deny · esc later"


def _exactly(words: str, style: str, width: int) -> Iterator[Line]:
    """A rule starts each line of the text, so that a line that had to be wrapped cannot pass for two."""
    for line in words.split("\n"):
        yield from hanging([("│ ", "faint")], wrapped([(visible(line), style)], width - 2), [("↪ ", "faint")])
