import time

import pytest

from tests.activity import ActiveAgent
from tests.support import Agent, path_of
from thinktui.core import InvalidArguments
from thinktui.core.model.query import Query
from thinktui.core.recording import talkback
from thinktui.core.storage.search import search


def found(spool, text, now=None):
    return sorted(hit.thought for _, hits in search(spool.sessions, Query(text, now or time.time())) for hit in hits)


@pytest.fixture
def corpus(agent, spool):
    agent.step(1, 'The Pool\nleaks: C:\\tmp "x"')
    agent.step(2, "Проверить ΟΔΟΣ Größe", branch_id="Sidetrack")
    agent.step(3, "检查连接池", revises_thought=1)
    agent.step(4, "plan", recommended_tools=[{"tool_name": "ripgrep", "rationale": "finds callers"}])
    Agent(spool, project="billing", client="codex").step(1, "another pool", session_id="queue")
    talkback.send_reply(spool, path_of(spool).stem, "try the proxy")
    return spool


@pytest.mark.parametrize(
    ("text", "starts"),
    [
        ("POOL", ["The", "ano"]),
        ("leaks pool", ["The"]),
        ('"pool leaks"', ["The"]),
        ('"leaks pool"', []),
        ("c:\\tmp", ["The"]),
        ("ПРОВЕРИТЬ", ["Про"]),
        ("οδος", ["Про"]),
        ("GRÖßE", ["Про"]),
        ("连接", ["检查连"]),
        ("sidetrack", ["Про"]),
        ("callers", ["pla"]),
        ("ripgrep", ["pla"]),
        ("proxy", ["try"]),
        ("created_at", []),
        ("pool project:BILL", ["ano"]),
        ("pool client:tester", ["The"]),
        ("tool:grep", ["pla"]),
        ("is:revision", ["检查连"]),
        ("is:reply since:1m", ["try"]),
    ],
)
def test_query(corpus, text, starts):
    assert [thought[:3] for thought in found(corpus, text)] == starts


def test_since_leaves_out_older_entries(corpus):
    later = time.time() + 3 * 3600
    assert (len(found(corpus, "pool since:4h", later)), found(corpus, "pool since:2h", later)) == (2, [])


def test_steps_that_are_no_longer_shown_are_not_found(spool):
    Agent(spool, max_history_size=2).chain("pool 1", "pool 2", "pool 3")
    assert found(spool, "pool") == ["pool 2", "pool 3"]


@pytest.mark.parametrize("text", ["", '""', "since:soon", "is:odd", "tool:"])
def test_a_bad_query_is_refused(text):
    with pytest.raises(InvalidArguments):
        Query(text, 0)


@pytest.mark.parametrize("damage", [b"", b"torn pool\n", b'{"pool'], ids=["whole", "damaged", "being written"])
@pytest.mark.parametrize("others", [0, 20], ids=["common word", "rare word"])
def test_the_hits_are_the_same_however_the_file_is_read(agent, spool, others, damage):
    agent.chain(*["other"] * others, "pool 1", "pool 2")
    with path_of(spool).open("ab") as file:
        file.write(damage)
    assert found(spool, "pool") == ["pool 1", "pool 2"]


def test_steps_that_are_no_longer_shown_are_not_found_behind_activity(spool):
    agent = ActiveAgent(spool)
    Agent(spool, max_history_size=2).chain("pool 1", "pool 2", "pool 3")
    agent.prompt("go on")
    assert found(spool, "pool") == ["pool 2", "pool 3"]
