"""A revision against the step it revises."""

import re
from difflib import SequenceMatcher
from itertools import zip_longest

from thinktui.core.model.text import visible
from thinktui.render.spans import Line, spread, wrap

# A CJK character is a word of its own. Each word carries the space that follows it.
_WORD = re.compile(r"(?:[\u3000-\u9fff]|[^\W\u3000-\u9fff]+|\S)\s*")
_ALIKE = 0.5
_MAX_WORDS = 1500


def word_diff(old: str, new: str) -> Line | None:
    """The new text with the old words struck out. None if the two are too different for that to read well."""
    before, after = _WORD.findall(visible(old)), _WORD.findall(visible(new))
    if max(len(before), len(after)) > _MAX_WORDS:
        return None
    matcher = SequenceMatcher(None, [word.strip() for word in before], [word.strip() for word in after], autojunk=False)
    if matcher.ratio() < _ALIKE:
        return None
    line: Line = []
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        removed, added = "".join(before[old_start:old_end]), "".join(after[new_start:new_end])
        if change == "equal":
            # The text before a last word that was taken out ends without a space.
            line.append((added if added[-1].isspace() or new_end < len(after) else removed, ""))
            continue
        if removed and added and not removed[-1].isspace() and added.isascii():
            removed += " "
        for words, style in ((removed, "removed"), (added, "added")):
            bare = words.rstrip()
            line += [(bare, style), (words[len(bare) :], "")]
    return line


def side_by_side(left: Line, right: Line, width: int) -> list[Line]:
    column = max(2, (width - 3) // 2)
    blank: Line = []
    rows = zip_longest(wrap(left, column), wrap(right, column), fillvalue=blank)
    return [[*spread(old, [], column), (" │ ", "faint"), *new] for old, new in rows]
