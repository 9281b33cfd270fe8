"""Stores the lines of a conversation. It is the same for every client, and for hooks and transcripts."""

from __future__ import annotations

import time
from itertools import groupby

from thinktui.clients.events import Answer, Approved, Asked, Began, Call, Ended, Event, Finished, Json, Marked, Spoke
from thinktui.clients.payloads import member
from thinktui.core.model.checksum import checksum
from thinktui.core.storage import claims
from thinktui.core.storage.hook_spool import ACTIVITY_CAP, timestamp
from thinktui.intake.conversation import Conversation
from thinktui.intake.lines import is_surely_ours, is_thinking, line_of, our_tool, session_named_by, thought_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thinktui.intake.line_types import Line
    from thinktui.intake.thoughts import ThoughtWriter

_TRIM_EVERY = ACTIVITY_CAP // 4
_CLAIMS_KEPT = 30
_EDITS_KEPT = 300


class Recorder:
    """Lines wait for `store`."""

    def __init__(self, conversation: Conversation) -> None:
        self.conversation = conversation
        self._memory, self._spool = conversation.memory, conversation.spool
        self._lines: list[Line] = []
        self._thought_writer: ThoughtWriter | None = None
        self.turn_ended_at = 0.0
        """When the main agent's turn ended, if a line has just told of that."""

    def add(self, event: Event) -> None:
        """An event of a hook."""
        memory, bookmark = self._memory, self.conversation.bookmark
        if isinstance(event, Asked):
            memory.has_asked = True
        elif isinstance(event, Began) and memory.has_asked and not self.conversation.client.hooks.tells_of_denials:
            memory.has_asked = False
            self.add(Marked("resumed"))
        if isinstance(event, Began) and our_tool(event.call):
            self._before_our_tool(event.call)
            return
        if isinstance(event, Ended) and our_tool(event.call) and self._was_ours(event.call):
            return
        if isinstance(event, Ended) and bookmark.has_copied_call(event):
            return
        if (line := self._line_of(event)) is None:
            return
        line["by"] = self.conversation.author() | line["by"]
        if event.key:
            line["id"] = checksum(event.key)
        if line in self._lines:
            return
        bookmark.note_hook(event)
        if line["kind"] == "prompt":
            memory.prompted_at = time.time()
            if memory.is_headless:
                line["is_headless"] = True
        self._keep(line, time.time())

    def add_last_words(self, event: Finished) -> None:
        """Unless the transcript has given them."""
        bookmark = self.conversation.bookmark
        if bookmark.said_at <= (bookmark.prompted_at if event.are_all_its_words else bookmark.acted_at):
            self.add(Spoke("said", event.last_words))
        bookmark.said_at = 0.0

    def add_answer(self, call: Call, answer: Answer) -> None:
        """The user has answered in the monitor."""
        self.add(Approved(call, "monitor"))
        if not answer.allows:
            self.add(Ended(call, "skipped", f"You denied it in the monitor. {answer.message}".strip()))
        self.store()

    def add_copied(self, line: Line, at: float) -> None:
        """A line from a transcript, with its time if it has one."""
        now = time.time()
        line.pop("said_at", None)
        line["created_at"], line["copied_at"] = timestamp(at or now), timestamp(now)
        self._keep(line, at or now)

    def follow(self, name: str, at: float = 0) -> None:
        """A thought that names a session takes the agent's next actions there. `at` is a transcript's time for it."""
        conversation = self.conversation
        if name == conversation.session_name:
            return
        self.store(at)
        left_name, left_id = conversation.session_name, conversation.file_id
        mark: Line = {"kind": "turn", "by": conversation.author()}
        if at:
            mark["created_at"], mark["copied_at"] = timestamp(at), timestamp(time.time())
        if not conversation.change_session(name) and self._spool.has_session(left_id):
            self._spool.append(left_id, conversation.key(left_name), [{**mark, "state": "moved"}], at)
        self._lines.append({**mark, "state": "resumed"})
        self.store(at)

    def store(self, dated: float = 0) -> int:
        """Returns the session's last seq, or 0 if there was nothing to store."""
        lines, self._lines, conversation = self._lines, [], self.conversation
        if lines and self._memory.context_tokens:
            lines[-1].setdefault("context_tokens", self._memory.context_tokens)
        file_id, key = conversation.file_id, conversation.key(conversation.session_name)
        seqs: list[int] = []
        for are_thoughts, run in groupby(lines, lambda line: line["kind"] == "thought"):
            if are_thoughts:
                seqs += (self._writer_of_thoughts().store(file_id, key, line, dated) for line in run)
            else:
                seqs += self._spool.append(file_id, key, list(run), dated)
        if any(seq > ACTIVITY_CAP and seq % _TRIM_EVERY == 0 for seq in seqs):
            _trim_in_background(self._spool.root, file_id)
        return seqs[-1] if seqs else 0

    def _writer_of_thoughts(self) -> ThoughtWriter:
        from thinktui.intake.thoughts import ThoughtWriter

        self._thought_writer = self._thought_writer or ThoughtWriter(self._spool.root, self._spool.lock_seconds)
        return self._thought_writer

    def _line_of(self, event: Event) -> Line | None:
        if isinstance(event, Ended) and is_thinking(event.call):
            return self._new_thought(thought_line(event))
        return line_of(event, self.conversation.workplace(is_now=True))

    def _new_thought(self, line: Line) -> Line | None:
        """One that another server answered. Where a call has an id of the client's own, it may be stored already."""
        if not self.conversation.client.hooks.call_key:
            return line
        from thinktui.intake.thoughts import StoredThoughts

        now = time.time()
        stored = StoredThoughts(self._spool.root)
        return line if stored.new_among([(line, now)], self.conversation.reachable_ids) else None

    def _keep(self, line: Line, at: float) -> None:
        self._lines.append(line)
        if self._memory.look_occasion and "files" in line:
            self._note_edited(line["files"])
        if line["kind"] == "prompt" or line.get("state") == "running":
            self.turn_ended_at = 0.0
        elif line.get("state") in ("ended", "interrupted") and not line["by"].get("agent"):
            self.turn_ended_at = at
        if line["kind"] == "turn" and line["state"] == "ended":
            self._memory.agents = [agent for agent in self._memory.agents if agent != line["by"].get("agent")]
        elif line["kind"] == "turn" and line["state"] == "interrupted":
            self._memory.agents = []

    def _note_edited(self, files: list[Json]) -> None:
        """For the next look at the tree, this conversation's or another's."""
        paths = dict.fromkeys((str(file["absolute"]) for file in files), time.time())
        earlier = [(path, at) for path, at in self._memory.edited.items() if path not in paths]
        self._memory.edited = dict([*earlier, *paths.items()][-_EDITS_KEPT:])

    def _before_our_tool(self, call: Call) -> None:
        """The server stores the thought. It only has to be told whose it is."""
        self.store()
        if is_surely_ours(call) and (name := session_named_by(call)):
            self.follow(name)
        conversation = self.conversation
        place = {"project": self._memory.project, "owner": conversation.owner, "session": conversation.session_name}
        claim = {**conversation.author(), **place, "hears_by_hook": conversation.client.hooks.hears_by_hook}
        claims.leave(self._spool.root, self._claim_name(call), claim)
        self._memory.claims = [*self._memory.claims[-_CLAIMS_KEPT:], self._claim_name(call)]

    def _was_ours(self, call: Call) -> bool:
        is_ours = self.is_answered_by_us(call)
        if claims.take(self._spool.root, self._claim_name(call)) is not None:
            self._memory.claims = [name for name in self._memory.claims if name != self._claim_name(call)]
        if is_ours and not is_surely_ours(call) and (name := session_named_by(call)):
            self.follow(name)
        return is_ours

    def is_answered_by_us(self, call: Call) -> bool:
        """Under any other server's name, it was ours if our server took the claim that was left for it."""
        name = self._claim_name(call)
        return is_surely_ours(call) or (name in self._memory.claims and not claims.is_left(self._spool.root, name))

    def _claim_name(self, call: Call) -> str:
        if call.id and self.conversation.client.hooks.call_key:
            return claims.by_id(call.id)
        return claims.by_words(our_tool(call) or "", member(call.arguments, "thought"))


def _trim_in_background(root: str, file_id: str) -> None:
    from thinktui.core.detached import start_detached

    start_detached("thinktui.core.storage.rewriting", root, file_id)
