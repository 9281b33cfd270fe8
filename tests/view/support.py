"""A session folded in memory, for tests that write thousands of entries. The records are those of a real file."""

from datetime import UTC, datetime, timedelta

from thinktui.core.model.entries import Action, Author, Note, Prompt, Receipt, Refusal, Reply, Said, SessionKey, Step
from thinktui.core.model.session import Session
from thinktui.render.spans import text_of
from thinktui.render.tree import RowOptions, draw_gap, draw_row


class Scribe:
    def __init__(self, keep=1000, keep_activity=4000):
        self.session, self.now = Session(), datetime(2026, 1, 1, tzinfo=UTC)
        self._keep = {1: keep, 2: keep_activity}

    def write(self, kind, agent=None, call_id=None, **fields):
        self.now += timedelta(seconds=1)
        seq, version = self.session.next_seq, 1 if kind in (Step, Note, Refusal, Reply, Receipt) else 2
        envelope = {"v": version, "id": str(seq), "seq": seq, "created_at": self.now, "keep": self._keep[version]}
        author = Author("tester", call_id=call_id, agent=agent)
        record = kind(**envelope, session=SessionKey("job", "shop"), by=author, **fields)
        assert self.session.fold(record)
        return record

    def step(self, number, thought=None, agent=None, goes_on=True, **more):
        sent = {"thought_number": number, "total_thoughts": 9, "next_thought_needed": goes_on, **more}
        chain, parent, revises = self.session.tree.place(sent, self.session.next_seq, self.now, agent)
        thought = thought or f"thought {self.session.next_seq}"
        return self.write(Step, agent, thought=thought, chain=chain, parent=parent, revises=revises, **sent)

    def note(self, thought="note", agent=None):
        return self.write(Note, agent, thought=thought, how_hard="hard")

    def prompt(self, thought="prompt"):
        return self.write(Prompt, thought=thought)

    def say(self, thought="said", agent=None, seconds_ago=0):
        return self.write(Said, agent, thought=thought, said_at=(self.now - timedelta(seconds=seconds_ago)).isoformat())

    def act(self, subject="ls", state="ok", agent=None, tool="Bash", call_id=None):
        words = {"thought": f"{tool} {subject}", "tool_name": tool, "subject": subject, "input": subject}
        return self.write(Action, agent, call_id or f"call-{self.session.next_seq}", state=state, **words)

    def end(self, action, state="ok"):
        return self.act(action.subject, state, action.by.agent, action.tool_name, action.by.call_id)

    def reply(self, seq):
        return self.write(Reply, thought="reply", answers=seq, about="it")

    def deliver(self, seq):
        return self.write(Receipt, reply=seq, state="delivered")


def picture(rows, width=60):
    """The rows as text, one line each and without headings' rules."""
    options = RowOptions(width, lines=1, whole=False)
    lines = (line for row in rows for line in draw_row(row, options) + draw_gap(row, airy=False))
    return ["▾" if text.startswith("▾ 2") else text for text in (text_of(line).rstrip() for line in lines)]
