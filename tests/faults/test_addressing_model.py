"""In any order of events, a reply reaches its addressee once or stays visibly queued, and no call passes a hold."""

import json
import tempfile
from itertools import count

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from tests.support import Agent, step
from thinktui.core.model.entries import Action, Reply
from thinktui.core.recording import talkback
from thinktui.core.storage import holds
from thinktui.core.storage.hook_spool import HookSpool
from thinktui.core.storage.reader import read_session
from thinktui.core.storage.spool import Spool
from thinktui.hooks.main import handle

CONVERSATIONS, AGENTS, NAMES = (
    st.sampled_from("AB"),
    st.sampled_from(["", "", "helper"]),
    st.sampled_from(["x", "y", None]),
)
PICKS = st.integers(0, 99)


class AddressingMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.patch = pytest.MonkeyPatch()
        self.patch.setenv("THINKTUI_HOLD_SECONDS", "0.001")
        self.patch.setattr("signal.signal", lambda *_: None)
        self.spool, self.numbers = Spool(self.folder.name), count()
        self.owed = {}
        """By its text, each reply's conversation and agent."""
        self.working = set()
        for conversation in "AB":
            self.send(conversation, "", "UserPromptSubmit", prompt="Go.")

    def teardown(self):
        self.patch.undo()
        self.folder.cleanup()

    def send(self, conversation, agent, event, **fields):
        payload = {"hook_event_name": event, "session_id": conversation, "agent_id": agent and agent + conversation}
        answer = json.dumps(
            handle(
                "claude-code", json.dumps(payload | fields).encode(), HookSpool(self.folder.name), {"--project": "shop"}
            )
        )
        for text in (
            word for word in answer.replace("\\n", " ").replace('"', " ").split() if word.startswith("reply-")
        ):
            wanted = self.owed.pop(text)
            assert wanted == (conversation, agent) or (
                wanted[0] == conversation and not agent and wanted not in self.working
            )

    def sessions(self):
        return {id: read_session(self.spool.sessions.path(id)) for id in sorted(self.spool.sessions.ids())}

    def calls(self):
        return [
            (id, entry)
            for id, session in self.sessions().items()
            for entry in session.timeline()
            if isinstance(entry, Action)
        ]

    @rule(conversation=CONVERSATIONS, agent=AGENTS)
    def call(self, conversation, agent):
        held = {id for id, call in self.calls() if call.subject == conversation} & holds.all_current(self.spool).keys()
        call = {"tool_name": "Bash", "tool_input": {"command": conversation}, "tool_use_id": str(next(self.numbers))}
        self.working.add((conversation, agent))
        self.send(conversation, agent, "PreToolUse", **call)
        assert not held or held - holds.all_current(self.spool).keys(), "it passed a hold"
        self.send(conversation, agent, "PostToolUse", **call)

    @rule(conversation=CONVERSATIONS, agent=AGENTS, name=NAMES)
    def name(self, conversation, agent, name):
        arguments, call_id = step() | ({"session_id": name} if name else {}), str(next(self.numbers))
        self.send(
            conversation,
            agent,
            "PreToolUse",
            tool_name="mcp__thinktui__sequentialthinking",
            tool_input=arguments,
            tool_use_id=call_id,
        )

    @rule(conversation=CONVERSATIONS, agent=AGENTS)
    def stop(self, conversation, agent):
        self.send(conversation, agent, "SubagentStop" if agent else "Stop")
        self.working.discard((conversation, agent))

    @rule(name=st.sampled_from("xy"))
    def agents_own_clear(self, name):
        held = holds.all_current(self.spool)
        Agent(self.spool).store.clear(name)
        assert holds.all_current(self.spool) == held

    @rule(pick=PICKS)
    def reply(self, pick):
        if calls := self.calls():
            (file_id, call), text = calls[pick % len(calls)], f"reply-{next(self.numbers)}"
            self.owed[text] = call.subject, "helper" * bool(call.by.agent)
            talkback.send_reply(self.spool, file_id, text, call)

    @rule(pick=PICKS)
    def hold(self, pick):
        if calls := self.calls():
            talkback.hold(self.spool, calls[pick % len(calls)][0])

    @invariant()
    def what_is_owed_shows_as_queued(self):
        shown = [
            entry.thought
            for session in self.sessions().values()
            for entry in session.timeline()
            if isinstance(entry, Reply) and session.state_of(entry) == "queued"
        ]
        assert sorted(shown) == sorted(self.owed)


TestAddressing = AddressingMachine.TestCase
TestAddressing.settings = settings(max_examples=60, stateful_step_count=25)
