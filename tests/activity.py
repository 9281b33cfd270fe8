"""Writes activity straight into a session, for tests of what reads it. tests/hooks goes through the real command."""

from itertools import count

from tests.support import Agent
from thinktui.core.model.entries import Action, Author, Prompt, ReasoningSummary, Said, SessionKey, TurnMark, envelope
from thinktui.core.model.identity import file_id_of
from thinktui.core.storage.reader import read_session
from thinktui.core.storage.writer import Writer


class ActiveAgent(Agent):
    """An agent with hooks on. Its steps and its activity go to one named session."""

    def __init__(self, spool, name="job", project="shop", client="tester", cap=4000):
        super().__init__(spool, project=project, client=client)
        self.spool, self.key, self.client, self.cap = spool, SessionKey(name, project), client, cap
        self.file_id = file_id_of(self.key)
        self._writer, self._ids = Writer(spool), count(1)

    def step(self, *values, **more):
        return super().step(*values, **{"session_id": self.key.name} | more)

    def plan(self, number, *tools, **more):
        return self.step(number, recommended_tools=[{"tool_name": tool} for tool in tools], **more)

    def write(self, kind, agent=None, call_id=None, **fields):
        author = Author(self.client, call_id=call_id, agent=agent)
        with self._writer.open(self.file_id) as session:
            record = kind(**envelope(session.shape.next_seq, self.key, author, self.cap) | {"v": 2} | fields)
            session.append(record)
        return record

    def prompt(self, text):
        return self.write(Prompt, thought=text)

    def say(self, text, **more):
        return self.write(Said, thought=text, **more)

    def summarise(self, text, **more):
        return self.write(ReasoningSummary, thought=text, **more)

    def turn(self, state, **more):
        return self.write(TurnMark, state=state, **more)

    def start(self, subject, tool="Bash", state="running", **more):
        more = {"call_id": f"call-{next(self._ids)}"} | more
        words = {"thought": f"{tool} {subject}", "tool_name": tool, "subject": subject, "input": subject}
        return self.write(Action, state=state, **words | more)

    def update(self, started, state="ok", **more):
        more = {"call_id": started.by.call_id, "agent": started.by.agent} | more
        return self.start(started.subject, started.tool_name, state, **more)

    def act(self, subject, tool="Bash", state="ok", agent=None, **more):
        """A whole call. Returns its first line, whose seq is the entry's."""
        started = self.start(subject, tool, agent=agent)
        self.update(started, state, **more)
        return started

    def read(self):
        return read_session(self.spool.sessions.path(self.file_id))
