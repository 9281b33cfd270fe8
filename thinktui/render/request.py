"""A request as the user must see it before they answer: whole, and so exactly that no two look alike."""

import json
import re
from collections.abc import Iterator

from rich.cells import cell_len

from thinktui.clients.payloads import items, parsed, text
from thinktui.core.model.diffs import BoundedMatcher
from thinktui.core.model.text import plural
from thinktui.render.spans import Line, hanging, wrapped
from thinktui.render.words import draw_markdown
from thinktui.view.answering import Answering, Question

_BEYOND_THE_CALL = {
    "dangerouslyDisableSandbox": "It would run outside the sandbox.",
    "additionalPermissions": "Allowing it also grants these permissions.",
    "networkApprovalContext": "It asks for the network.",
}
_OLD_AND_NEW = (("old_string", "new_string"), ("oldString", "newString"))
_SPACE = "␣"
# Python calls these printable, but they show as nothing, as a space, or as our mark for one.
_BLANK = re.compile(
    f"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef{_SPACE}]"
)
_MAX_COMPARISONS = 100_000
_ONLY_THERE = "It is on another machine. From here you can deny it, with a message. To allow it, go to its window."


def draw_request(answering: Answering, width: int) -> Iterator[Line]:
    request, question = answering.request, answering.question
    if not request.can_be_allowed:
        yield from (*wrapped([(_ONLY_THERE, "warning")], width), [])
    if question:
        for each in [question] if request.can_be_allowed else answering.questions:
            yield from _question(each, answering.choices[-1], width)
        return
    if not is_title(request.tool):
        yield from _exactly(request.tool, "heading", width)
    if isinstance(request.arguments, dict):
        yield from _arguments(dict(request.arguments), request.category, width)
    elif request.arguments is not None:
        yield from _exactly(_as_text(request.arguments), "", width)
    if request.folder:
        yield from _exactly(request.folder, "muted", width, "in ")
    if request.also_denied:
        others = plural(request.also_denied, "other request")
        yield from ([], *wrapped([(f"Denying this also denies its {others}, and ends the turn.", "warning")], width))


def _question(question: Question, chosen: list[str], width: int) -> Iterator[Line]:
    yield from (*wrapped([(_spelt(question.words), "bold")], width), [])
    for number, (label, about) in enumerate(question.options, 1):
        lead: Line = [(f"{number} ", "heading"), ("✓ " if label in chosen else "  ", "success")]
        yield from hanging(lead, wrapped([(_spelt(label), ""), (f"  {_spelt(about)}", "muted")], width - 4))


def is_title(tool: str) -> bool:
    """Whether the name is plain and short enough to stand in the dialog's border alone."""
    return bool(re.fullmatch(r"[\w.-]{1,24}", tool, re.ASCII))


def keys_of(answering: Answering) -> str:
    if answering.has_ended:
        return "esc close"
    if answering.is_denying:
        return "enter deny · esc back"
    if not answering.request.can_be_allowed:
        return "n deny · esc later"
    if question := answering.question:
        done = " · enter done" if question.takes_several else ""
        return f"1-{len(question.options)} choose{done} · n decline · esc later"
    return f"{'y allow once' if answering.was_seen_whole else 'j scroll to the end, to allow'} · n deny · esc later"


def _arguments(left: dict[str, object], category: str, width: int) -> Iterator[Line]:
    """Each is taken out of `left` as it is drawn, and whatever remains is listed."""
    for name, warning in _BEYOND_THE_CALL.items():
        if left.get(name):
            yield from wrapped([(f"! {warning}", "error bold")], width)
            yield from (*_argument(name, left.pop(name), "error", width), [])
    if category == "plan" and text(left, "plan"):
        yield from (*draw_markdown(_spelt(str(left.pop("plan"))), width), [])
    elif text(left, "command"):
        yield from (*_exactly(str(left.pop("command")), "code bold", width), [])
    changes = list(_changes(left, width)) if category == "edit" else []
    for name, value in left.items():
        yield from _argument(name, value, "", width)
    yield from changes


def _changes(left: dict[str, object], width: int) -> Iterator[Line]:
    for old, new in _OLD_AND_NEW:
        if isinstance(left.get(old), str) and isinstance(left.get(new), str):
            left.pop("diff", None)  # The client's own leaves out the indent.
            yield from _diff(str(left.pop(old)), str(left.pop(new)), width)
        edits = items(left, "edits")
        if edits and all(isinstance(edit, dict) and edit.keys() >= {old, new} for edit in edits):
            del left["edits"]
            for edit in edits:
                assert isinstance(edit, dict)
                yield from ([], *_arguments(dict(edit), "edit", width))
    if text(left, "diff"):
        for line in str(left.pop("diff")).removesuffix("\n").split("\n"):
            yield from _exactly(line, {"+": "success", "-": "error"}.get(line[:1], ""), width)


def _diff(old: str, new: str, width: int) -> Iterator[Line]:
    before, after = old.split("\n"), new.split("\n")
    for tag, a, b, c, d in BoundedMatcher(before, after, _MAX_COMPARISONS, autojunk=False).get_opcodes():
        sides = (
            [("│ ", "", before[a:b])]
            if tag == "equal"
            else [("- ", "error", before[a:b]), ("+ ", "success", after[c:d])]
        )
        for sign, style, lines in sides:
            for line in lines:
                yield from _exactly(line, style, width, sign)


def _argument(name: str, value: object, style: str, width: int) -> Iterator[Line]:
    label, words = name if re.fullmatch(r"[\w.-]+", name) else json.dumps(name), _as_text(value)
    if "\n" in words:
        yield from (*_exactly(f"{label}:", style, width, ""), *_exactly(words, style, width))
    else:
        yield from _exactly(f"{label}: {words}", style, width, "")


def _as_text(value: object) -> str:
    """A text is bare, unless it could be taken for another kind of value."""
    if isinstance(value, str) and value and parsed(value) is value:
        return value
    return json.dumps(value, ensure_ascii=False, indent=2)


def _exactly(words: str, style: str, width: int, rule: str = "│ ") -> Iterator[Line]:
    """A line that had to be wrapped cannot pass for two, and a space at either end of a row is marked."""
    lead: Line = [(rule, style if rule.strip() in ("+", "-") else "faint")]
    for line in words.split("\n"):
        for number, row in enumerate(_rows(line, style, max(10, width - 3))):
            if row and row[-1][0] == " ":
                row[-1] = (_SPACE, "muted")
            if number and row[0][0] == " ":
                row[0] = (_SPACE, "muted")
            yield [*([("↪ ", "faint")] if number else lead), *row]


def _rows(line: str, style: str, width: int) -> Iterator[Line]:
    """One span for each character, and a break only where the row is full."""
    row: Line = []
    used = 0
    for character in line:
        shown = _spelt(character)
        if used + cell_len(shown) > width:
            yield row
            row, used = [], 0
        row.append((shown, style if shown == character else "warning reverse"))
        used += cell_len(shown)
    yield row


def _spelt(words: str) -> str:
    spelt = []
    for character in words:
        shows = character.isprintable() and not _BLANK.match(character)
        spelt.append(character if shows or character == "\n" else character.encode("unicode_escape").decode())
    return "".join(spelt)
