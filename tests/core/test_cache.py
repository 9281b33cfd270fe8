"""The cache holds a bounded amount, and what it lets go of changes no answer."""

import gc
import time
import tracemalloc
import weakref

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.activity import ActiveAgent
from tests.support import Agent, path_of
from thinktui.core.model.entries import decode_line
from thinktui.core.model.session import Session
from thinktui.core.storage.reader import each_shown_line
from thinktui.core.storage.spool import Spool
from thinktui.machines import cache as cache_module
from thinktui.machines.cache import SessionCache


def still_alive(references):
    gc.collect()
    return [reference() is not None for reference in references]


def test_sessions_that_were_looked_at_long_ago_are_let_go(agent, spool):
    for name in "abcdefghijkl":
        agent.chain(*["x" * 99_000] * 20, session_id=name)
    cache = SessionCache(spool, clock=lambda: time.time() + 60)
    held = still_alive([weakref.ref(cache.session(file_id)) for file_id in sorted(cache.stats)])
    assert held[:4] == [False] * 4
    assert held[-2:] == [True] * 2
    assert len(cache.session(min(cache.stats)).entries) == 20


def test_followed_sessions_are_let_go_too_and_no_entry_arrives_twice(agent, spool, monkeypatch):
    monkeypatch.setattr(cache_module, "_BUDGET_BYTES", 0)
    cache, arrived = SessionCache(spool), []
    for number in (1, 2):
        for name in "abc":
            agent.step(number, f"{name}{number}", session_id=name)
            arrived += [entry.thought for _, entry in cache.refresh(spool.sessions.ids()).arrivals]
    assert arrived == ["a1", "b1", "c1", "a2", "b2", "c2"]
    assert still_alive([weakref.ref(cache.followed(id)) for id in sorted(cache.stats)]) == [False, False, True]


def test_the_session_on_screen_stays_however_large_it_is(agent, spool, monkeypatch):
    monkeypatch.setattr(cache_module, "_BUDGET_BYTES", 0)
    agent.step(1)
    cache = SessionCache(spool)
    shown = cache.session(path_of(spool).stem)
    agent.step(1, session_id="other")
    agent.step(2)
    for file_id in cache.refresh(spool.sessions.ids()).changed:
        cache.digest(file_id)
    assert cache.session(path_of(spool).stem) is shown
    assert len(shown.entries) == 2


def test_following_many_sessions_reads_each_line_once(spool, monkeypatch):
    agents = [ActiveAgent(spool, f"job {number}") for number in range(20)]
    cache, fold, folded = SessionCache(spool), Session.fold, []
    monkeypatch.setattr(Session, "fold", lambda self, line: folded.append(line.id) or fold(self, line), raising=False)
    arrived = 0
    for _ in range(3):
        for agent in agents:
            for _ in range(50):
                agent.say("x" * 400)
            arrived += sum(len(entry.thought) == 400 for _, entry in cache.refresh([agent.file_id]).arrivals)
            cache.digest(agent.file_id)
    assert arrived == len(folded) == 3000


@settings(max_examples=40)
@given(st.sampled_from(["default", "job"]), st.lists(st.integers(0, 7), max_size=30))
def test_the_lines_that_a_trim_keeps_give_the_same_entries(tmp_path_factory, name, moves):
    spool = Spool(tmp_path_factory.mktemp("spool"))
    agent = ActiveAgent(spool, name, cap=6)
    agent.store = Agent(spool, max_history_size=8).store
    agent.step(1, "first\nand more", total=2)
    [agent.file_id] = spool.sessions.ids()
    agent.key = agent.read().key
    for number, move in enumerate(moves, 2):
        match move:
            case 0:
                agent.prompt(f"task {number}")
            case 1:
                agent.act("make", state="failed")
            case 2:
                agent.step(1, f"afresh {number}", total=number % 3 + 1)
            case _:
                agent.step(number, f"step {number // 8}", total=99)
    trimmed = Session()
    for line in each_shown_line(spool.sessions.path(agent.file_id)):
        trimmed.fold(decode_line(line))
    assert trimmed.entries == agent.read().entries


def test_a_digest_holds_no_session(agent, spool):
    agent.chain(*(f"{number} {'x' * 20_000}" for number in range(100)))
    cache = SessionCache(spool)
    tracemalloc.start()
    assert cache.digest(min(cache.stats)).steps == 100
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < path_of(spool).stat().st_size / 10
