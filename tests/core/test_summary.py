import time

from tests.support import path_of
from thinktui.machines.cache import SessionCache


def summary(spool):
    return SessionCache(spool).digest(path_of(spool).stem)


def test_an_open_session_goes_idle_after_two_minutes(agent, spool):
    agent.step(1, total=2)
    session_id = path_of(spool).stem
    later = [
        SessionCache(spool, clock=lambda s=seconds: time.time() + s).standing(session_id).status for seconds in (0, 121)
    ]
    agent.step(2, total=2)
    assert [*later, SessionCache(spool).standing(session_id).status] == ["live", "idle", "done"]


def test_a_loop_is_marked_even_if_it_alternates(agent, spool):
    agent.chain("start", "again", "again", "again", total=9)
    assert summary(spool).repeats == 0
    agent.chain(*["try a", "try b"] * 10, total=30)
    assert summary(spool).repeats == 19
    agent.step(1, "a new problem")
    assert summary(spool).repeats == 0


def test_only_a_chain_far_past_its_first_estimate_is_marked(agent, spool):
    marks = []
    for number in range(1, 10):
        agent.step(number, total=max(4, number + 1))
        marks.append(summary(spool).overrun)
    assert marks == [False] * 8 + [True]
