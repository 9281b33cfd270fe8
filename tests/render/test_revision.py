from collections import Counter
from difflib import SequenceMatcher

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.view.support import Scribe
from thinktui.render.outline import Look
from thinktui.render.revision import with_changes_marked
from thinktui.render.words import draw_words
from thinktui.view.rows import lone_row

PIECES = ["pool", "leak", "a", " ", "  ", "\n", ",", ".", "(", "中", "文", "\n- ", "**", "`", "\n```\n", "\u2061"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12)
SHARED = " Both versions have these very same words in them, and so many of them that the two are always alike "


def drawn(old, new, width=200):
    scribe = Scribe()
    scribe.step(1, old)
    return list(draw_words(lone_row("job", scribe.step(2, new, revises_thought=1), scribe.session), Look(width)))


def spelt(old, new):
    def form(style):
        return "[-{}]" if "removed" in style else "[+{}]" if "added" in style else "{}"

    return "\n".join("".join(form(style).format(text) for text, style in line) for line in drawn(old, new))


@settings(max_examples=400)
@given(TEXTS, TEXTS, TEXTS, TEXTS)
def test_no_word_of_the_new_text_is_lost_or_struck_out(old_start, old_end, new_start, new_end):
    old, new = "".join([*old_start, SHARED, *old_end]), "".join([*new_start, SHARED, *new_end])
    kept = "".join(text for line in drawn(old, new, 40) for text, style in line if "removed" not in style)
    assert kept.isprintable()
    assert Counter(filter(str.isalpha, kept)) == Counter(filter(str.isalpha, new.replace("\u2061", "u")))


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("Look at the pool first.", "Look at the pool.", "Look at the pool [-first]."),
        ("It is the gateway, surely", "It is the pool, surely", "It is the [-gateway] [+pool], surely"),
        ("call it now", "call it right now", "call it [+right] now"),
        ("问题在网关这里", "问题在连接这里", "问题在[-网关][+连接]这里"),
        ("It must hold that n < 4", "It must hold that n > 4", "It must hold that n [-<][+>] 4"),
        (
            "Steps:\n- read **two** files",
            "Steps:\n- read **three** files\n- test",
            "Steps:\n• read [-two] [+three] files\n• [+test]",
        ),
        (
            "First this line.\nDrop me.\nThen this line.",
            "First this line.\nThen this line.",
            "First this line.\n[-Drop me.]\nThen this line.",
        ),
    ],
)
def test_a_revision_is_rendered_with_only_the_words_that_changed_marked(old, new, shown):
    assert spelt(old, new) == shown


def test_a_text_with_little_in_common_is_shown_as_it_is():
    assert (
        spelt("The gateway is rate limiting us", "A connection leaks from the pool")
        == "A connection leaks from the pool"
    )


def test_a_small_change_to_a_long_text_is_shown_in_the_whole_text():
    shown = spelt(*(f"{'so ' * 15_000}{word} {'on ' * 15_000}" for word in ("old", "new")))
    assert shown.split() == [*["so"] * 15_000, "[-old]", "[+new]", *["on"] * 15_000]


@pytest.mark.parametrize(("old", "new"), [("=" * 1400, "=-" * 700), ("=" * 200, "=-" * 100)])
def test_repetitive_text_is_not_searched_over_and_over(monkeypatch, old, new):
    searches, search = [], SequenceMatcher.find_longest_match

    def counted(*arguments):
        searches.append(arguments)
        assert len(searches) < 20
        return search(*arguments)

    monkeypatch.setattr(SequenceMatcher, "find_longest_match", counted)
    assert with_changes_marked(f"x{old}", f"x{new}") is None
