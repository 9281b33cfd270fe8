import re
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from tests.support import run
from thinktui.core.model.masking import mask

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


# Put together here, so that no scanner mistakes this file for a leak.
SECRETS = [
    "sk-" + "ant-api03-" + "Ab1" * 12,
    "ghp" + "_" + "a1" * 18,
    "AKIA" + "A1" * 8,
    "xoxb" + "-12-" + "a" * 20,
    "eyJ" + "a" * 12 + ".eyJ" + "b" * 12 + ".c",
]


@pytest.mark.parametrize("form", ["md", "json", "html", "mermaid"])
def test_secrets_are_masked_unless_raw(agent, form):
    key = SECRETS[2]
    agent.step(1, f"use {key}", branch_id=key, recommended_tools=[{"tool_name": "x", "suggested_inputs": {"k": key}}])
    assert key not in run("export", "job", "--format", form)
    assert key in run("export", "job", "--format", form, "--raw")


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        *((f"密钥{secret}.", "密钥[masked].") for secret in SECRETS[:4]),
        (SECRETS[4], "[masked]"),
        ("Bearer " + "a1" * 10, "Bearer [masked]"),
        ("postgres://app:hunter2@db/shop", "postgres://app:[masked]@db/shop"),
        ("-----BEGIN RSA PRIVATE" + " KEY-----\nabc\n-----END RSA PRIVATE KEY----- ok", "[masked] ok"),
        *(
            (text, text)
            for text in (
                "the task-runner-configuration-file",
                "http://localhost:8080/a@b",
                "Bearer authentication-scheme",
            )
        ),
    ],
)
def test_what_is_masked(text, masked):
    assert mask(text) == masked
