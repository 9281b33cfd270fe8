"""A trim costs little memory, keeps nobody waiting, and loses nothing that is written meanwhile."""

import json
import os
import threading
import tracemalloc

import pytest

from tests.activity import ActiveAgent
from tests.support import DEADLINE, STEPS, Agent, files_of, path_of, step, stored, thoughts, until
from thinktui.core.model.errors import SpoolBusy
from thinktui.core.model.session import SessionShape
from thinktui.core.storage import trash
from thinktui.core.storage.rewriting import NewFile, trim
from thinktui.core.storage.writer import Writer

BIG = "x" * 99_000


def line_count(spool):
    with path_of(spool).open("rb") as file:
        return sum(1 for _ in file)


def one_short_of_a_trim(spool, keep, text="step"):
    agent = Agent(spool, max_history_size=keep)
    for number in range(1, 2 * keep):
        agent.step(number, f"{number} {text}")
    return agent


def before_sync(monkeypatch, action):
    """Runs the action once, when a trim has made its copy and not yet put it in place."""
    sync, actions = os.fsync, [action]

    def act_and_sync(descriptor):
        if actions:
            actions.pop()()
        sync(descriptor)

    monkeypatch.setattr(os, "fsync", act_and_sync)


def test_nobody_waits_for_a_big_trim(spool, monkeypatch):
    agent = one_short_of_a_trim(spool, 30, BIG)
    began, may_end = threading.Event(), threading.Event()
    before_sync(monkeypatch, lambda: began.set() or may_end.wait(DEADLINE))
    try:
        agent.step(60, "60")
        assert began.wait(DEADLINE)
        assert line_count(spool) == 60
        Agent(spool).step(1, session_id="other")
        Agent(spool, max_history_size=30).step(61, "61")
    finally:
        may_end.set()
    until(lambda: os.path.getsize(path_of(spool)) < 31 * len(BIG))
    agent.step(62, "62")
    assert [text.split()[0] for text in thoughts(spool)] == [str(number) for number in range(33, 63)]
    assert (line_count(spool), stored(spool).skipped()) == (32, "")


def test_a_big_trim_holds_little_of_the_file(spool):
    agent = one_short_of_a_trim(spool, 100, BIG)
    path = path_of(spool)
    size = path.stat().st_size
    tracemalloc.start()
    agent.step(200)
    until(lambda: path.stat().st_size < size)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size / 8


def test_a_long_session_is_read_before_the_lock_is_taken(spool, monkeypatch):
    one_short_of_a_trim(spool, 10, BIG)
    file_id, fold, folded = path_of(spool).stem, SessionShape.fold, []

    def fold_while_another_writes(shape, line):
        with spool.locked(seconds=0):
            folded.append(line.seq)
        return fold(shape, line)

    monkeypatch.setattr(SessionShape, "fold", fold_while_another_writes)
    writer = Writer(spool)
    with pytest.raises(SpoolBusy), writer.open(file_id, seconds=0):
        pytest.fail("a caller that cannot wait was made to")
    with writer.open(file_id) as session:
        assert (session.shape.next_seq, len(folded)) == (20, 19)


def test_a_trim_is_on_the_disk_before_it_replaces_the_file(spool, monkeypatch):
    agent = one_short_of_a_trim(spool, 2)
    path, synced = path_of(spool), []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append((os.fstat(descriptor), line_count(spool))))
    agent.step(4)
    [(copy, lines_in_place)] = synced
    assert os.path.samestat(copy, path.stat())
    assert (copy.st_size, lines_in_place, line_count(spool)) == (path.stat().st_size, 4, 2)


@pytest.mark.skipif(os.name == "nt", reason="an open file cannot be moved")
def test_a_session_cleared_during_its_trim_stays_cleared(spool, monkeypatch):
    agent = one_short_of_a_trim(spool, 2)
    before_sync(monkeypatch, lambda: agent.store.clear("job") and agent.step(1, "afresh"))
    agent.step(4)
    assert thoughts(spool) == ["afresh"]
    assert len(trash.contents(spool)) == 1
    assert len(files_of(spool)) == 2


def test_a_trim_that_fails_costs_no_call_and_leaves_no_copy(spool, monkeypatch):
    agent = one_short_of_a_trim(spool, 2)
    before_sync(monkeypatch, lambda: os.stat("no such file"))
    agent.step(4)
    assert (line_count(spool), len(files_of(spool))) == (4, 1)
    agent.step(5)
    assert line_count(spool) == 2


def test_a_smaller_cap_deletes_nothing_stored_under_a_larger_one(serve, spool):
    large, small = serve(), serve(env={"MAX_HISTORY_SIZE": "5"})
    for number in range(1, 31):
        large.ok(STEPS, step(number, session_id="job", branch_id="early" if number == 2 else None))
    answers = [small.ok(STEPS, step(number, session_id="job")) for number in range(31, 51)]
    assert thoughts(spool) == [f"thought {number}" for number in range(1, 51)]
    # The last release trims to the cap in the last line.
    assert json.loads(path_of(spool).read_bytes().splitlines()[-1])["keep"] == 1000
    # Each server still answers within its own cap.
    history = small.ok("get_thinking_history", {"session_id": "job"})
    assert {(answer["history_length"], *answer["branches"]) for answer in [*answers, history]} == {(5,)}
    assert [thought["thought_number"] for thought in history["thoughts"]] == [46, 47, 48, 49, 50]
    assert large.ok(STEPS, step(51, session_id="job"))["history_length"] == 51


def test_a_smaller_cap_on_activity_deletes_nothing_either(spool):
    for cap in (100, 2):
        agent = ActiveAgent(spool, cap=cap)
        for number in range(10):
            agent.say(f"{cap}: {number}")
    assert len(thoughts(spool)) == 20


def test_one_trim_runs_at_a_time_and_clears_away_a_killed_one(spool):
    agent = one_short_of_a_trim(spool, 2)
    file_id = path_of(spool).stem
    with NewFile(spool, file_id):
        (spool.drafts / f"{file_id}.0123abcd").write_text("half a copy")
        agent.step(4)
        assert (line_count(spool), len(list(spool.drafts.iterdir()))) == (4, 1)
    assert [trim(spool, file_id) for _ in range(2)] == [True, False]
    assert (line_count(spool), list(spool.drafts.iterdir())) == (2, [])


def test_a_writer_runs_one_big_trim_at_a_time(spool, monkeypatch):
    """Many threads would starve whichever of them holds the spool's lock."""
    agent, may_end = Agent(spool, max_history_size=3), threading.Event()
    monkeypatch.setattr(os, "fsync", lambda _: may_end.wait(DEADLINE))
    before = threading.active_count()
    try:
        for name in "abc":
            agent.chain(*[BIG] * 6, session_id=name)
        assert threading.active_count() <= before + 1
    finally:
        may_end.set()
    until(lambda: agent.step(7, session_id="c") and path_of(spool, "c").stat().st_size < 4 * len(BIG))
