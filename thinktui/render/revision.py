"""A revision with its changes in place. The work is bounded, whatever the two texts are.

The changes are first marked in the new text, with characters that have no width and that `visible` text never holds.
That text is rendered like any other, and the marks then become styles.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

from thinktui.core.model.diffs import BoundedMatcher
from thinktui.core.model.text import visible
from thinktui.render.spans import Line

_REMOVED, _ADDED, _END = "\u2061", "\u2062", "\u2063"
_STYLES = {_REMOVED: "removed", _ADDED: "added", _END: ""}
# Markdown's own marks are no words, and stay as they are. A CJK character is a word of its own.
# It is compiled on first use, which spares start-up 5 ms.
_WORD = (
    r"(?m)^ *(?:```.*|[-|:=_ ]{3,}$|(?:(?:[-+>]|#{1,6}|\d{1,9}[.)]) +)+)|\]\([^()\s]*\)"
    r"|([\u3000-\u9fff]|[^\W\u3000-\u9fff]+|[^\s*`|~])"
)
_ALIKE = 0.5
_MAX_WORDS = 1500
_MAX_COMPARISONS = 100_000

Words = list[re.Match[str]]


def with_changes_marked(old: str, new: str) -> str | None:
    """The new text, with the words that it dropped. None if the two are too different for that to read well."""
    old, new = visible(old).strip("\n"), visible(new).strip("\n")
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    before, after = _words(old, head, len(old) - tail), _words(new, head, len(new) - tail)
    if max(len(before), len(after)) > _MAX_WORDS:
        return None
    matcher = BoundedMatcher(
        [word[0] for word in before], [word[0] for word in after], _MAX_COMPARISONS, autojunk=False
    )
    changes = [(before[a:b], after[c:d], c) for tag, a, b, c, d in matcher.get_opcodes() if tag != "equal"]
    changed = sum(_length(removed) + _length(added) for removed, added, _ in changes)
    if changed > _ALIKE * (2 * (head + tail) + _length(before) + _length(after)):
        return None
    insertions: list[tuple[int, str]] = []
    for removed, added, index in changes:
        if removed:
            insertions.append(_removal(removed, added, after, index, head))
        insertions += _additions(added)
    pieces, done = [], 0
    for place, marks in insertions:
        pieces += [new[done:place], marks]
        done = place
    return "".join(pieces) + new[done:]


def with_changes_styled(lines: Iterable[Line]) -> Iterator[Line]:
    change = ""
    for line in lines:
        styled: Line = []
        for text, style in line:
            for piece in filter(None, re.split(f"([{''.join(_STYLES)}])", text)):
                if piece in _STYLES:
                    change = _STYLES[piece]
                elif not styled and piece.isspace():
                    styled.append((piece, style))  # The indent of a wrapped line is no part of a change.
                else:
                    styled.append((piece, f"{style} {change}".strip()))
        yield styled


def _words(text: str, start: int, end: int) -> Words:
    return list(islice((found for found in re.compile(_WORD).finditer(text, start, end) if found[1]), _MAX_WORDS + 1))


def _length(words: Words) -> int:
    return sum(len(word[0]) for word in words)


def _shared_start(old: str, new: str) -> int:
    """The length of what both texts start with: whole lines or, within a long line, whole words."""
    shared = old[: bisect_left(range(len(old)), True, key=lambda end: not new.startswith(old[: end + 1]))]
    lines = shared.rfind("\n") + 1
    return shared.rfind(" ") + 1 if shared.rfind(" ") > lines + 200 else lines


def _removal(removed: Words, added: Words, after: Words, index: int, head: int) -> tuple[int, str]:
    """Dropped words go before those that replace them, or else after the last word that stayed."""
    old = removed[0].string
    text = removed[0][0]
    for earlier, word in pairwise(removed):
        text += word[0] if earlier.end() == word.start() else f" {word[0]}"
    struck = f"{_REMOVED}{text}{_END}"
    was_a_line = _starts_a_line(removed[0]) and old.startswith("\n", removed[-1].end())
    if was_a_line and not added and index < len(after) and _starts_a_line(after[index]):
        return after[index].start(), f"{struck}\n"
    if added or (after and not index):
        is_a_word = after[index][0].isascii() and after[index][0][0].isalnum()
        return after[index].start(), f"{struck} " if is_a_word else struck
    was_apart = old[removed[0].start() - 1 : removed[0].start()].isspace()
    if not after:
        return head, f"{struck}\n" if not head or old[head - 1] == "\n" else f"{struck} "
    return after[index - 1].end(), f" {struck}" if was_apart else struck


def _starts_a_line(word: re.Match[str]) -> bool:
    return not word.start() or word.string[word.start() - 1] == "\n"


def _additions(added: Words) -> Iterator[tuple[int, str]]:
    """Each stretch of new words that no mark of Markdown's and no line break interrupts."""
    for index, word in enumerate(added):
        if not index or not _adjoin(added[index - 1], word):
            yield word.start(), _ADDED
        if word is added[-1] or not _adjoin(word, added[index + 1]):
            yield word.end(), _END


def _adjoin(first: re.Match[str], second: re.Match[str]) -> bool:
    return not first.string[first.end() : second.start()].strip(" ")
