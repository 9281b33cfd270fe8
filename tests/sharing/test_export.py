import re
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from tests.support import run

HOSTILE = (
    '<script>alert(1)</script> ![x](a.png) **b** `c` __init__ &amp; "]\n'
    "# heading\n1. item\n    code\n---\n```\n|a|b|\n|-|-|"
)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.links = set(), "", []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def hostile(agent):
    short = HOSTILE[:42]
    agent.step(1, HOSTILE, session_id=short)
    agent.step(2, HOSTILE, session_id=short, branch_id=HOSTILE, revises_thought=1, remaining_steps=[HOSTILE])
    run("reply", "script", "from the user")


def copies_in(page):
    return "".join(page.text.split()).count("".join(HOSTILE.split()))


def test_markdown_renders_agent_text_as_text(hostile):
    page = Page(MarkdownIt("commonmark").enable("table").render(run("export", "script")))
    assert page.tags == {"h1", "h2", "p", "strong", "blockquote", "br", "ul", "li"}
    assert (copies_in(page), "Reply from the user to step 2" in page.text) == (4, True)


def test_html_is_one_offline_page_of_text(hostile, home):
    run("export", "script", "-o", "out.html")
    page = Page((home / "out.html").read_text(encoding="utf-8"))
    assert not page.tags & {"script", "img", "link"}
    assert (copies_in(page), sorted(page.links)) == (4, ["#e1", "#e2"])


def test_mermaid_has_the_links_and_no_live_punctuation(hostile):
    diagram = run("export", "script", "--format", "mermaid")
    labels = re.findall(r'"([^"]*)"', diagram)
    assert len(labels) == 4
    assert not set("".join(labels).replace("<br>", "")) & set("<>`*[]|&_\n")
    assert "n2 -.->|revises| n1" in diagram
