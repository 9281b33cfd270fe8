import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.support import path_of, stored


def shape(spool):
    return [(step.chain, step.parent, step.revises) for step in stored(spool).steps()]


def on(branch, origin=None):
    return {"branch_id": branch, "branch_from_thought": origin}


CASES = {
    "a plain first step starts a chain": (
        [(1, {}), (2, {}), (1, {})],
        [(1, None, None), (1, 1, None), (3, None, None)],
    ),
    "a first step on a branch, or revising, does not": (
        [(1, {}), (1, on("b")), (1, {"revises_thought": 1})],
        [(1, None, None), (1, 1, None), (1, 1, 1)],
    ),
    "numbers are labels": ([(7, {}), (7, {}), (3, {})], [(1, None, None), (1, 1, None), (1, 2, None)]),
    "an origin without a branch is ignored": (
        [(1, {}), (2, {}), (3, {"branch_from_thought": 1})],
        [(1, None, None), (1, 1, None), (1, 2, None)],
    ),
    "a known branch goes on from its tip": (
        [(1, {}), (2, on("b", 1)), (2, {}), (3, on("b", 1))],
        [(1, None, None), (1, 1, None), (1, 1, None), (1, 2, None)],
    ),
    "a lost origin forks from the main line's tip": (
        [(1, {}), (2, {}), (3, on("b", 40))],
        [(1, None, None), (1, 1, None), (1, 2, None)],
    ),
    "a number means the own branch, then the main line, then anywhere": (
        [
            (1, {}),
            (2, {}),
            (2, on("a", 1)),
            (3, on("a") | {"revises_thought": 2}),
            (4, on("b", 1) | {"revises_thought": 2}),
            (5, {"revises_thought": 3}),
        ],
        [(1, None, None), (1, 1, None), (1, 1, None), (1, 3, 3), (1, 1, 2), (1, 2, 4)],
    ),
    "is_revision false overrules the number": (
        [(1, {}), (2, {"is_revision": False, "revises_thought": 1})],
        [(1, None, None), (1, 1, None)],
    ),
    "a reference does not reach into another chain": (
        [(1, {}), (2, {}), (1, {}), (3, {"revises_thought": 2})],
        [(1, None, None), (1, 1, None), (3, None, None), (3, 3, None)],
    ),
    "sub-agents are told apart by their totals": (
        [(1, {"total": 4}), (1, {"total": 6}), (2, {"total": 4}), (2, {"total": 6})],
        [(1, None, None), (2, None, None), (1, 1, None), (2, 2, None)],
    ),
    "then by who wrote last": (
        [(1, {}), (1, {}), (2, {}), (2, {})],
        [(1, None, None), (2, None, None), (2, 2, None), (1, 1, None)],
    ),
    "an older chain that has ended takes no more": (
        [(1, {"total": 1}), (1, {}), (2, {}), (2, {})],
        [(1, None, None), (2, None, None), (2, 2, None), (2, 3, None)],
    ),
}


@pytest.mark.parametrize(("steps", "expected"), CASES.values(), ids=CASES)
def test_rule(agent, spool, steps, expected):
    for number, more in steps:
        agent.step(number, **more)
    assert shape(spool) == expected


def test_an_open_chain_takes_no_more_after_ten_minutes(agent, spool):
    agent.step(1, total=4)
    old = json.loads(path_of(spool).read_bytes())
    old["created_at"] = (datetime.now(UTC) - timedelta(minutes=11)).isoformat()
    path_of(spool).write_text(json.dumps(old) + "\n")
    agent.step(1, total=6)
    agent.step(2, total=4)
    assert shape(spool)[-1] == (2, 2, None)


def test_missing_counters_follow_on_and_start_over_after_an_end(agent):
    agent.step(1, total=2)
    second, third = (agent.store.add("more", session_id="job") for _ in range(2))
    assert (second.thought_number, second.total_thoughts, second.next_thought_needed) == (2, 2, False)
    assert (third.thought_number, len(third.warnings)) == (1, 3)
