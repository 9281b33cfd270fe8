from difflib import SequenceMatcher

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from thinktui.render.diff import word_diff

TEXTS = st.lists(st.sampled_from(["pool", "leak", "a", " ", "  ", "\n", ",", ".", "(", "中", "文"]), max_size=12)
SHARED = "Both versions have these very same words in them, and so many of them that the two are always alike"


def spelt(changes):
    forms = {"removed": "[-{}]", "added": "[+{}]"}
    return "".join(forms.get(style, "{}").format(text) for text, style in changes if text)


@settings(max_examples=400)
@given(TEXTS, TEXTS, TEXTS, TEXTS)
def test_each_text_can_be_read_out_of_a_diff_with_its_own_spaces(old_start, old_end, new_start, new_end):
    old, new = "".join([*old_start, SHARED, " ", *old_end]), "".join([*new_start, SHARED, " ", *new_end])
    changes = word_diff(old, new)
    for text, own in ((old, "removed"), (new, "added")):
        assert "".join(piece for piece, style in changes if style in ("", own)).split() == text.split()


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("Look at the pool first.", "Look at the pool.", "Look at the pool[- first]."),
        ("It is the gateway, surely", "It is the pool, surely", "It is the [-gateway] [+pool], surely"),
        ("call it now", "call it right now", "call it [+right ]now"),
        ("问题在网关这里", "问题在连接这里", "问题在[-网关][+连接]这里"),
    ],
)
def test_a_diff_marks_only_the_words_that_changed(old, new, shown):
    assert spelt(word_diff(old, new)) == shown


def test_texts_with_little_in_common_have_no_diff():
    assert word_diff("The gateway is rate limiting us", "A connection leaks from the pool") is None


def test_a_small_change_to_a_long_text_is_shown_with_what_is_near_it():
    shown = spelt(word_diff(*(f"{'so ' * 15_000}{word} {'on ' * 15_000}" for word in ("old", "new"))))
    assert shown == f"…{'so ' * 100}[-old] [+new]{' on' * 100}…"


@pytest.mark.parametrize(("old", "new"), [("=" * 1400, "=-" * 700), ("=" * 200, "=-" * 100)])
def test_repetitive_text_is_not_searched_over_and_over(monkeypatch, old, new):
    searches, search = [], SequenceMatcher.find_longest_match

    def counted(*arguments):
        searches.append(arguments)
        assert len(searches) < 20
        return search(*arguments)

    monkeypatch.setattr(SequenceMatcher, "find_longest_match", counted)
    assert word_diff(old, new) is None
