"""The spool against a model that is only lists."""

import tempfile
from itertools import count

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from tests.support import Agent
from thinktui.core.model.entries import SessionKey
from thinktui.core.model.identity import file_id_of
from thinktui.core.recording import talkback
from thinktui.core.storage import trash
from thinktui.core.storage.cache import SessionCache
from thinktui.core.storage.spool import Spool

NAMES = st.sampled_from(["a", "b"])


def id_of(name):
    return file_id_of(SessionKey(name, "shop"))


class SpoolMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.spool = Spool(self.folder.name)
        self.follower = SessionCache(self.spool)
        self.numbers = count(1)
        self.writers = [None, None]
        self.restart(0, 3)
        self.restart(1, 3)
        self.sessions, self.trashed = {}, []

    def teardown(self):
        self.folder.cleanup()

    @rule(which=st.integers(0, 1), keep=st.just(3))
    def restart(self, which, keep):
        self.writers[which] = Agent(self.spool, max_history_size=keep), keep

    @rule(which=st.integers(0, 1), name=NAMES, branch=st.sampled_from([None, "x", "y"]), times=st.integers(1, 5))
    def add(self, which, name, branch, times):
        agent, keep = self.writers[which]
        steps, queue = self.sessions.setdefault(id_of(name), ([], []))
        for _ in range(times):
            number = next(self.numbers)
            result = agent.step(number % 4 + 1, f"step {number}", session_id=name, branch_id=branch)
            steps[:] = [*steps, (f"step {number}", branch)][-keep:]
            assert result.history_length == len(steps)
            assert result.branches == list(dict.fromkeys(branch for _, branch in steps if branch))
            assert [message.text for message in result.messages] == queue
            queue.clear()

    @rule(name=NAMES, times=st.integers(1, 5))
    def reply(self, name, times):
        for _ in range(times if id_of(name) in self.sessions else 0):
            text = f"reply {next(self.numbers)}"
            talkback.send_reply(self.spool, id_of(name), text)
            self.sessions[id_of(name)][1].append(text)

    @rule(which=st.integers(0, 1), name=NAMES)
    def clear(self, which, name):
        session = self.sessions.pop(id_of(name), None)
        assert self.writers[which][0].store.clear(name).cleared_thoughts == (len(session[0]) if session else 0)
        if session:
            self.trashed.append((id_of(name), session))

    @precondition(lambda self: self.trashed)
    @rule()
    def restore(self):
        wanted, session = self.trashed.pop()
        restored = trash.restore(self.spool, trash.contents(self.spool)[0])
        assert restored not in self.sessions
        assert (restored == wanted) == (wanted not in self.sessions)
        self.sessions[restored] = session

    @invariant()
    def a_follower_and_a_fresh_read_match_the_model(self):
        self.follower.refresh({*self.follower.stats, *self.spool.sessions.ids()})
        for cache in (self.follower, SessionCache(self.spool)):
            sessions = {id: cache.session(id) for id in cache.stats}
            assert self.sessions == {
                id: ([(s.thought, s.branch) for s in session.steps()], [r.thought for r in session.queued.values()])
                for id, session in sessions.items()
            }


TestSpool = SpoolMachine.TestCase
TestSpool.settings = settings(max_examples=60, stateful_step_count=30)
