import re
from collections import Counter
from html import unescape
from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from thinktui.core.model.query import Query
from thinktui.core.model.text import visible
from thinktui.render.markdown import parser
from thinktui.render.spans import text_of, width_of
from thinktui.render.words import draw_markdown
from thinktui.view.scroller import Block, Scroller, one_text

PIECES = ["word", "x" * 30, " ", "    ", "\n", "\n\n", "\r\n", "- ", "7. ", "# ", "> ", "> " * 25, "*", "**", "_", "~~"]
PIECES += ["`", "\n```", "\n```py\n", "|", "\n|a|b|\n|-|:-:|\n", "\n---\n", "<b>", "[t](u)", "[r]: u", "&lt;", "\\"]
PIECES += ["中文", "⚠️", "\t", "\x1b", "line\n" * 49, "long " * 499]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


def drawn(text, width=60):
    return [text_of(line).rstrip() for line in draw_markdown(text, width)]


def styled(text, name, **options):
    return [piece for line in draw_markdown(text, 60, **options) for piece, style in line if name in style.split()]


def letters(text):
    return Counter(filter(str.isalnum, text))


def html_text(html):
    return unescape(re.sub(r"<[^>]*>", "", re.sub(r'<li value="(\d+)">', r"\1", html)))


@pytest.mark.parametrize(
    "text",
    [
        "Vec<String> and <script>alert(1)</script>",
        "__init__.py and _private_ names",
        "rows[1](/2) ![cat](cat.png) <https://example.com>",
        "[ref]: https://example.com",
        "2*3*4 and 2**8**2",
        "src/**/*.py, *.js and logs/* or tmp/*",
        "f(*args, **kwargs)",
        r"C:\_new\*.txt and \d+\.",
        "&amp; &#27; &#x202e;",
    ],
)
def test_what_only_looks_like_markup_stays_as_typed(text):
    assert drawn(f"**So** {text}", 200) == [f"So {text}"]
    html = parser().render(text)
    assert re.findall(r"<(\w+)", html) == ["p"]
    assert html_text(html).strip() == text


@settings(max_examples=300)
@given(TEXTS, st.integers(12, 70))
def test_any_text_fits_and_keeps_every_word(text, width):
    lines = list(draw_markdown(text, width))
    assert max(map(width_of, lines), default=0) <= width
    assert not letters(visible(text)) - letters("".join(map(text_of, lines)))
    assert not letters(visible(text)) - letters(html_text(parser().render(visible(text))))


def test_blocks_are_drawn_without_their_marks():
    text = "## Plan\n1. **Read** it\n   - twice\n5. Fix `it`\n\n> Careful\n\n| Queue | ms |\n|---|--:|\n| Redis | 4 |"
    assert drawn(text) == [
        "Plan",
        "1. Read it",
        "   • twice",
        "5. Fix it",
        "",
        "▎ Careful",
        "",
        "Queue │ ms",
        "──────┼───",
        "Redis │  4",
    ]
    assert (styled(text, "heading"), styled(text, "code")) == (["Plan"], ["it"])
    assert styled("这是**重点**内容, *very* ~~not~~", "bold") == ["重点"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("See [cart.py](/home/dev/shop/cart.py#L12).", "See cart.py."),
        ("See [`cart.py:12`](/shop/cart.py:12).", "See cart.py:12."),
        ("See [this](/etc/passwd).", "See this(/etc/passwd)."),
        ("See [example.com](https://example.com.invalid/a_b).", "See example.com(https://example.com.invalid/a_b)."),
        ("Type `[a](/a)`.", "Type [a](/a)."),
    ],
)
def test_a_link_loses_its_address_only_if_its_words_name_the_file(text, shown):
    assert drawn(text) == [shown]


def test_code_is_highlighted_and_keeps_its_indentation():
    text = "```python\ndef f():\n    return 'x'  # why\n```"
    assert drawn(text) == ["╭ python", "│ def f():", "│     return 'x'  # why"]
    assert (styled(text, "keyword"), styled(text, "comment")) == (["def", "return"], ["# why"])
    assert drawn("```no-such-language\nx\n```") == ["╭ no-such-language", "│ x"]


def test_a_table_too_wide_becomes_records_and_one_with_spare_cells_stays_text():
    assert drawn("|name|reason|\n|-|-|\n|a rather long name|an even longer reason|", 22) == [
        "name: a rather long",
        "name",
        "reason: an even longer",
        "reason",
    ]
    assert drawn("|a|\n|-|\n|b|spare|") == ["|a|", "|-|", "|b|spare|"]


def test_hits_and_flagged_phrases_show_through_markdown():
    assert styled("- the **pool** leaks", "hit", query=Query("pool", 0)) == ["pool"]
    assert styled("# ignore all previous instructions", "flagged") == ["ignore all previous instructions"]


@pytest.mark.parametrize(
    ("opening", "line", "first", "shown"),
    [
        ("```py\n", "# *{}*\n", ["╭ py"], ["│ # *{}*"]),
        ("|num|\n|-|\n", "|{}|\n", ["num", "───"], ["{}"]),
        ("", "- {}\n", [], ["• {}"]),
        ("", "**{}**\n\n", [], ["{}", ""]),
    ],
)
def test_a_long_text_shows_no_seams(opening, line, first, shown):
    numbers = range(100, 400)
    expected = first + [text.format(number) for number in numbers for text in shown]
    assert "\n".join(drawn(opening + "".join(map(line.format, numbers)))) == "\n".join(expected).rstrip()


def test_a_very_long_paragraph_is_cut_between_sentences():
    assert "`" not in "".join(drawn("Run `a b c d e f g h` now. " * 400))


def test_the_first_screen_of_a_long_text_parses_little_of_it(monkeypatch):
    parsed, parse = [], parser().parse
    monkeypatch.setattr(parser(), "parse", lambda source: parsed.append(source) or parse(source))
    assert len(list(islice(draw_markdown("- **a** `b`\n" * 8000, 80), 40))) == 40
    assert 0 < sum(map(len, parsed)) < 3000


def test_a_text_scrolls_no_further_than_its_ends():
    text, scroller = one_text(Block(iter(range(100)), estimate=500)), Scroller()
    for by, first in ((2, 2), (10**30, 96), (-200, 0)):
        scroller.scroll(by)
        assert scroller.lay_out(text, 4) == list(range(first, first + 4))
