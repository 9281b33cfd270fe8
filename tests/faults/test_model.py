"""The spool against a model that is only lists: whatever is done in whatever order, no acknowledged entry is lost."""

import tempfile
from collections import Counter
from dataclasses import dataclass, field
from io import BytesIO
from itertools import count
from typing import NamedTuple

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from tests.support import Agent
from thinktui.core.model.entries import SessionKey
from thinktui.core.model.identity import file_id_of
from thinktui.core.recording import talkback
from thinktui.core.storage import holds, hook_spool, trash
from thinktui.core.storage.reader import read_session
from thinktui.core.storage.rewriting import trim
from thinktui.core.storage.spool import Spool
from thinktui.machines.cache import SessionCache
from thinktui.machines.local import LocalMachine
from thinktui.sharing.document import Document
from thinktui.sharing.export import json_export
from thinktui.sharing.importing import import_file

ACTIVITY_CAP = 5
IDS = {name: file_id_of(SessionKey(name, "shop")) for name in "ab"}
NAMES, WRITERS, TIMES = st.sampled_from("aaab"), st.integers(0, 1), st.integers(1, 5)


class Line(NamedTuple):
    text: str | None
    """None for a line that is no entry."""
    group: str
    cap: int


@dataclass
class Model:
    lines: list[Line] = field(default_factory=list)
    queue: list[str] = field(default_factory=list)

    def owed(self):
        """An entry must stay until as many of its group have followed as its own writer keeps."""
        later, owed = Counter(), set(self.queue)
        for line in reversed(self.lines):
            if line.text and later[line.group] < line.cap:
                owed.add(line.text)
            later[line.group] += 1
        return owed


class SpoolMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.patch = pytest.MonkeyPatch()
        self.patch.setenv("THINKTUI_HOLD_SECONDS", "0.001")
        self.patch.setattr(hook_spool, "ACTIVITY_CAP", ACTIVITY_CAP)
        self.spool = Spool(self.folder.name)
        self.follower = SessionCache(self.spool)
        self.numbers, self.writers = count(1), {}
        self.sessions, self.trashed, self.held = {}, [], set()
        self.unannounced = set()

    def teardown(self):
        self.patch.undo()
        self.folder.cleanup()

    def acknowledge(self, name, text, group, cap):
        self.sessions.setdefault(IDS[name], Model()).lines.append(Line(text, group, cap))
        self.unannounced.add(text)

    @initialize(caps=st.tuples(st.integers(1, 4), st.integers(1, 4)))
    def start(self, caps):
        for which, keep in enumerate(caps):
            self.restart(which, keep)
        self.add(0, "a", None, 1)

    @rule(which=WRITERS, keep=st.integers(1, 4))
    def restart(self, which, keep):
        self.writers[which] = Agent(self.spool, max_history_size=keep), keep

    @rule(which=WRITERS, name=NAMES, branch=st.sampled_from([None, "x", "y"]), times=TIMES)
    def add(self, which, name, branch, times):
        agent, keep = self.writers[which]
        for number in (next(self.numbers) for _ in range(times)):
            result = agent.step(number % 4 + 1, f"step {number}", session_id=name, branch_id=branch)
            self.acknowledge(name, f"step {number}", "steps", keep)
            model = self.sessions[IDS[name]]
            assert [message.text for message in result.messages] == model.queue
            assert 1 <= result.history_length <= keep
            model.queue.clear()
            self.held.discard(IDS[name])

    @rule(name=NAMES, kind=st.sampled_from(["prompt", "action", "said"]), times=TIMES)
    def record_activity(self, name, kind, times):
        for text in (f"{kind} {next(self.numbers)}" for _ in range(times)):
            lines = [{"kind": kind, "by": {"client": "tester", "call_id": text}, "thought": text}]
            if kind == "action":
                lines = [lines[0] | {"tool_name": "Bash", "state": state} for state in ("running", "ok")]
            hook_spool.HookSpool(str(self.spool.root)).append(IDS[name], {"name": name, "project": "shop"}, lines)
            for shown in [text, None][: len(lines)]:
                self.acknowledge(name, shown, "prompts" if kind == "prompt" else "activity", ACTIVITY_CAP)

    @rule(name=NAMES, times=TIMES)
    def reply(self, name, times):
        for _ in range(times if IDS[name] in self.sessions else 0):
            reply = talkback.send_reply(self.spool, IDS[name], f"reply {next(self.numbers)}")
            self.acknowledge(name, reply.thought, "replies", reply.keep)
            self.sessions[IDS[name]].queue.append(reply.thought)
            self.held.discard(IDS[name])

    @rule(name=NAMES)
    def withdraw(self, name):
        if queue := self.sessions.get(IDS[name], Model()).queue:
            assert talkback.withdraw(self.spool, IDS[name]).thought == queue.pop()

    @rule(name=NAMES)
    def hold(self, name):
        if IDS[name] in self.sessions:
            talkback.hold(self.spool, IDS[name])
            self.held.add(IDS[name])

    @rule(name=NAMES)
    def trim(self, name):
        trim(self.spool, IDS[name])

    @rule(which=WRITERS, name=NAMES, goes_on=st.booleans())
    def clear(self, which, name, goes_on):
        # An agent's own clear keeps replies, holds and activity, as test_addressing_model.py and test_harm.py check.
        model = self.sessions.get(IDS[name], Model())
        if IDS[name] in self.held or model.queue or {"prompts", "activity"} & {line.group for line in model.lines}:
            trash.clear(self.spool, [IDS[name]], "monitor")
        else:
            self.writers[which][0].store.clear(name)
        self.held.discard(IDS[name])
        if model := self.sessions.pop(IDS[name], None):
            self.trashed.append((IDS[name], model))
        if goes_on:
            self.add(which, name, None, 1)

    @precondition(lambda self: self.trashed)
    @rule()
    def undo(self):
        file_id, cleared = self.trashed.pop()
        assert trash.undo(self.spool) == [file_id]
        present = self.sessions.get(file_id, Model())
        self.sessions[file_id] = Model(cleared.lines + present.lines, cleared.queue + present.queue)

    @precondition(lambda self: self.trashed)
    @rule()
    def restore(self):
        wanted, model = self.trashed.pop()
        self.put_beside(wanted, trash.restore(self.spool, trash.contents(self.spool)[0]), model)

    @rule(name=NAMES)
    def export_and_import(self, name):
        if model := self.sessions.get(IDS[name]):
            document = "\n".join(json_export(Document(self.follower.file_of(IDS[name]))))
            # An import delivers nothing, and may add a line that ends the turn.
            copy = Model([*model.lines, Line(None, "activity", ACTIVITY_CAP)])
            self.put_beside(
                IDS[name], import_file(LocalMachine(self.spool.root), BytesIO(document.encode()), "shop")[0], copy
            )

    def put_beside(self, wanted, got, model):
        assert got not in self.sessions
        assert (got == wanted) == (wanted not in self.sessions)
        self.sessions[got] = model

    @invariant()
    def every_session_shows_what_it_owes_once_and_in_order(self):
        assert set(self.spool.sessions.ids()) == self.sessions.keys()
        for file_id, model in self.sessions.items():
            session = read_session(self.spool.sessions.path(file_id))
            shown = [entry.thought for entry in session.entries.values()]
            assert model.owed() <= set(shown)
            assert shown == [line.text for line in model.lines if line.text in shown]
            assert [reply.thought for reply in session.queued.values()] == model.queue
            assert session.skipped() == ""

    @invariant()
    def a_follower_hears_of_each_entry_once_and_sees_what_a_fresh_reader_does(self):
        arrivals = self.follower.refresh({*self.follower.stats, *self.spool.sessions.ids()}).arrivals
        arrived = [entry.thought for _, entry in arrivals]
        assert sorted(arrived) == sorted(self.unannounced.intersection(arrived))
        assert all(model.owed() & self.unannounced <= set(arrived) for model in self.sessions.values())
        self.unannounced.clear()
        for file_id in self.sessions:
            assert self.follower.followed(file_id).entries == read_session(self.spool.sessions.path(file_id)).entries

    @invariant()
    def holds_and_mail_are_where_the_hooks_look(self):
        assert holds.all_current(self.spool).keys() == self.held
        assert all((self.spool.mail / id).exists() for id in IDS.values() if self.sessions.get(id, Model()).queue)


TestSpool = SpoolMachine.TestCase
TestSpool.settings = settings(max_examples=50, stateful_step_count=30)
