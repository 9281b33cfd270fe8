"""The cache holds a bounded amount, and what it lets go of changes no answer."""

import gc
import tracemalloc
import weakref

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.activity import ActiveAgent
from tests.support import Agent, path_of
from thinktui.core.model.glance import GLANCE_ENTRIES, Glance, TextlessSession
from thinktui.core.model.session import Session
from thinktui.core.model.summary import summarise
from thinktui.core.storage import cache as cache_module
from thinktui.core.storage.cache import SessionCache
from thinktui.core.storage.reader import Reader
from thinktui.core.storage.spool import Spool


def still_alive(references):
    gc.collect()
    return [reference() is not None for reference in references]


def test_sessions_that_were_looked_at_long_ago_are_let_go(agent, spool):
    for name in "abcdefgh":
        agent.chain(*["x" * 99_000] * 20, session_id=name)
    cache = SessionCache(spool)
    held = still_alive([weakref.ref(cache.session(file_id)) for file_id in sorted(cache.stats)])
    assert held[:4] == [False] * 4
    assert held[-2:] == [True] * 2
    assert len(cache.session(min(cache.stats)).entries) == 20


def test_glances_are_let_go_too_and_no_entry_arrives_twice(agent, spool, monkeypatch):
    monkeypatch.setattr(cache_module, "_GLANCES_BYTES", 0)
    cache, arrived = SessionCache(spool), []
    for number in (1, 2):
        for name in "abc":
            agent.step(number, f"{name}{number}", session_id=name)
            arrived += [entry.thought for _, entry in cache.refresh(spool.sessions.ids()).arrivals]
    assert arrived == ["a1", "b1", "c1", "a2", "b2", "c2"]
    assert still_alive([weakref.ref(cache.glance(id)) for id in sorted(cache.stats)]) == [False, True, True]


def test_the_session_on_screen_stays_however_large_it_is(agent, spool, monkeypatch):
    monkeypatch.setattr(cache_module, "_WHOLE_BYTES", 0)
    agent.step(1)
    cache = SessionCache(spool)
    shown = cache.session(path_of(spool).stem)
    agent.step(1, session_id="other")
    agent.step(2)
    for file_id in cache.refresh(spool.sessions.ids()).changed:
        cache.summary(file_id)
    assert cache.session(path_of(spool).stem) is shown
    assert len(shown.entries) == 2


def test_following_many_sessions_reads_each_line_once_and_keeps_little_text(spool, monkeypatch):
    agents = [ActiveAgent(spool, f"job {number}") for number in range(20)]
    cache, fold, folded = SessionCache(spool), Session.fold, []
    monkeypatch.setattr(Session, "fold", lambda self, line: folded.append(line.id) or fold(self, line), raising=False)
    arrived = 0
    for _ in range(3):
        for agent in agents:
            for _ in range(GLANCE_ENTRIES // 2):
                agent.say("x" * 4000)
            arrived += sum(len(entry.thought) == 4000 for _, entry in cache.refresh([agent.file_id]).arrivals)
            cache.summary(agent.file_id)
    assert arrived == len(folded) == 30 * GLANCE_ENTRIES
    assert sum(bool(entry.thought) for entry in cache.glance(agents[0].file_id).entries.values()) == GLANCE_ENTRIES


@pytest.mark.parametrize(("revises", "is_whole"), [(1, True), (GLANCE_ENTRIES + 4, False)])
def test_a_session_is_read_whole_only_if_an_entry_links_far_back(agent, spool, revises, is_whole):
    agent.chain(*map(str, range(1, GLANCE_ENTRIES + 5)))
    agent.step(200, "second thoughts", revises_thought=revises)
    cache, file_id = SessionCache(spool), path_of(spool).stem
    revision = cache.glance(file_id).entries[GLANCE_ENTRIES + 5]
    session = cache.session_around(file_id, revision)
    assert (session.step(revision.revises).thought, type(session) is Session) == (str(revises), is_whole)


@settings(max_examples=40)
@given(st.sampled_from(["default", "job"]), st.lists(st.integers(0, 7), max_size=30))
def test_a_glance_gives_the_summary_and_the_lines_of_the_whole_session(tmp_path_factory, name, moves):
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
    path = spool.sessions.path(agent.file_id)
    whole, glance, textless = readers = [Reader(path, kind) for kind in (Session, Glance, TextlessSession)]
    records = []
    for reader in readers:
        reader.refresh(records.append)
    glance.session.thin(leave=1)
    assert summarise("id", glance.session, None) == summarise("id", whole.session, None)
    assert list(map(textless.session.shows, records)) == list(map(whole.session.shows, records))


def test_a_glance_never_holds_a_long_session_whole(agent, spool):
    agent.chain(*(f"{number} {'x' * 20_000}" for number in range(10 * GLANCE_ENTRIES)))
    cache = SessionCache(spool)
    tracemalloc.start()
    assert cache.summary(min(cache.stats)).steps == 10 * GLANCE_ENTRIES
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path_of(spool).stat().st_size / 4
