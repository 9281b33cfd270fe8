"""A session folded in memory, for tests that write thousands of entries. The records are those of a real file."""

from datetime import UTC, datetime, timedelta
from itertools import zip_longest

from thinktui.core.model.entries import Action, Author, Note, Prompt, Receipt, Refusal, Reply, Said, SessionKey, Step
from thinktui.core.model.session import Session
from thinktui.render.outline import Look, fork_lines, outline_lines
from thinktui.render.page import page_gap, page_lines
from thinktui.render.spans import text_of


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
    """The rows as an outline."""
    return [text_of(line).rstrip() for row in rows for line in outline_lines(row, Look(width)) + fork_lines(row)]


def drawn_page(rows, width=60):
    pairs = zip_longest(rows, rows[1:])
    return [line for row, following in pairs for line in (*page_lines(row, Look(width)), *page_gap(row, following))]


def page(rows, width=60):
    return [text_of(line).rstrip() for line in drawn_page(rows, width)]
