"""Stores the lines of a conversation. It is the same for every client, and for hooks and transcripts."""

import sys
import time
from itertools import groupby

from thinktui.adapters.events import (
    Answer,
    Approved,
    Asked,
    Began,
    Call,
    Compacted,
    Delegated,
    Ended,
    Event,
    Json,
    Marked,
    Prompted,
    Spoke,
    Titled,
)
from thinktui.adapters.payloads import KEPT_WORDS_CHARACTERS, masked_and_cut, member, text
from thinktui.core.storage import claims
from thinktui.core.storage.files import open_regular
from thinktui.core.storage.hook_spool import ACTIVITY_CAP, timestamp
from thinktui.intake.conversation import Conversation
from thinktui.intake.ledger import Ledger
from thinktui.intake.lines import is_surely_ours, is_thinking, line_of, our_tool, session_named_by, thought_line
from thinktui.intake.transcripts import TranscriptFile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thinktui.intake.thoughts import ThoughtWriter

_TRIM_EVERY = ACTIVITY_CAP // 4
_REACH_BYTES = 2_000_000
"""A hook reads no more of a transcript than this."""
_CATCHING_UP_BYTES = 30_000_000
_NOTES_KEPT = 120
_CLAIMS_KEPT = 30
EARLIEST = 2 * 365 * 86400
CLOCK_SLACK_SECONDS = 86400
"""A time from a transcript is taken to be junk if it is earlier than the one, or further ahead than the other."""


class Recorder:
    """Lines wait for `store`."""

    def __init__(self, conversation: Conversation) -> None:
        self.conversation = conversation
        self._memory, self._spool = conversation.memory, conversation.spool
        self._ledger = Ledger(self._memory.notes)
        self._lines: list[Json] = []
        self._thought_writer: ThoughtWriter | None = None

    def add(self, event: Event) -> None:
        """An event of a hook."""
        if isinstance(event, Asked):
            if self._memory.has_reviewer and event.call:
                return
            self._memory.has_asked = True
        elif isinstance(event, Began) and self._memory.has_asked and not self.conversation.adapter.tells_of_denials:
            self._memory.has_asked = False
            self.add(Marked("resumed"))
        if isinstance(event, Began) and our_tool(event.call):
            self._before_our_tool(event.call)
            return
        if isinstance(event, Ended) and our_tool(event.call) and self._was_ours(event.call):
            return
        if isinstance(event, Ended) and is_thinking(event.call):
            self._add_thought(event, is_copied=False)
            return
        if (line := line_of(event, self.conversation.place(is_now=True))) is None:
            return
        line["by"], now = self.conversation.author() | _author_of(line), time.time()
        if line in self._lines:
            return
        if line["kind"] == "prompt":
            self._memory.prompted_at = now
            line |= {"is_headless": True} if self._memory.is_headless else {}
            self._ledger.begin_turn()
        if (
            line["kind"] == "turn"
            or line.get("state") == "asking"
            or not self._ledger.has(line, event.at or now, bool(event.at))
        ):
            self._keep(line, event.at or now, bool(event.at))
        elif line["kind"] == "prompt":
            self.add(Marked("resumed"))  # The transcript came first, but only this says that hooks are on.

    def add_last_words(self, words: str) -> None:
        said = [text(line, "thought") for line in self._lines if line["kind"] == "said"]
        # A client may give all that was said in the turn, which its transcript has already given piece by piece.
        if not (said and masked_and_cut(words.strip(), KEPT_WORDS_CHARACTERS).endswith(said[-1])):
            self.add(Spoke("said", words))

    def add_answer(self, call: Call, answer: Answer) -> None:
        """The user has answered in the monitor."""
        self.add(Approved(call, "monitor"))
        if not answer.allows:
            self.add(Ended(call, "skipped", f"You denied it in the monitor. {answer.message}".strip()))
        self.store()

    def add_copied(self, line: Json, at: float) -> None:
        """A line from a transcript, which is not stored yet."""
        now = time.time()
        line.pop("said_at", None)
        self._keep(
            line
            | {
                "created_at": timestamp(at if EARLIEST < at < now + CLOCK_SLACK_SECONDS else now),
                "copied_at": timestamp(now),
            },
            at,
            True,
        )

    def catch_up(self) -> None:
        """With the server down, no hook has told of the turn's calls, and they are all still in the transcript."""
        if self.conversation.origin.transcript in self._memory.places:
            self.read_transcript(reach=_CATCHING_UP_BYTES)

    def read_transcript(
        self, *, between_turns: bool = False, with_approvals: bool = False, reach: int = _REACH_BYTES
    ) -> None:
        """What a hook's event does not tell. The past is left to `sync`, and so is a run that had the hooks off."""
        kind, path, places = (
            self.conversation.adapter.transcript,
            self.conversation.origin.transcript,
            self._memory.places,
        )
        if not (kind and path):
            return
        try:
            with open(open_regular(path), "rb") as opened:
                size = opened.seek(0, 2)
                resume, done = places.pop(path, [size, size] if between_turns else [0, 0])
                file = TranscriptFile(opened, kind(path), resume, max(done, size - reach))
                origin = self.conversation.origin
                file.transcript.first_turn = origin.turn if origin.agent and not done else ""
                file.origin(most_lines=1)
                events = list(file.events())
                if not with_approvals:
                    events = [event for event in events if not isinstance(event, Approved)]
                self._take(events, between_turns)
        except (OSError, ValueError):
            places.setdefault(path, [0, 0])  # Clients make it only after the first prompt.
            return
        places[path] = [file.resume, file.done]
        if file.transcript.has_reviewer is not None:
            self._memory.has_reviewer = file.transcript.has_reviewer
        self._memory.context_tokens = file.transcript.context_tokens or self._memory.context_tokens

    def follow(self, name: str, at: float = 0) -> None:
        """A thought that names a session takes the agent's next actions there. `at` is a transcript's time for it."""
        conversation = self.conversation
        if name == conversation.session_name:
            return
        self.store(at)
        left_name, left_id = conversation.session_name, conversation.file_id
        dated = {"created_at": timestamp(at), "copied_at": timestamp(time.time())} if at else {}
        mark: Json = {"kind": "turn", "by": conversation.author(), **dated}
        if not conversation.change_session(name) and self._spool.has_session(left_id):
            self._spool.append(left_id, conversation.key(left_name), [mark | {"state": "moved"}], at)
        self._lines.append(mark | {"state": "resumed"})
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
        if conversation.adapter.transcript:
            self._memory.notes = self._ledger.notes(_NOTES_KEPT)
        if any(seq > ACTIVITY_CAP and seq % _TRIM_EVERY == 0 for seq in seqs):
            _trim_in_background(self._spool.root, file_id)
        return seqs[-1] if seqs else 0

    def _writer_of_thoughts(self) -> "ThoughtWriter":
        from thinktui.intake.thoughts import ThoughtWriter

        self._thought_writer = self._thought_writer or ThoughtWriter(self._spool.root, self._spool.lock_seconds)
        return self._thought_writer

    def _add_thought(self, event: Ended, *, is_copied: bool) -> None:
        """One that another server answered."""
        line, conversation = thought_line(event), self.conversation
        line["by"] = conversation.author() | _author_of(line)
        # Where a call has an id of the client's own, a transcript tells of it too.
        if conversation.adapter.call_key:
            if self._ledger.has(line, event.at, is_copied):
                return
            from thinktui.core.storage.spool import Spool
            from thinktui.intake.thoughts import StoredThoughts

            stored = StoredThoughts(Spool(self._spool.root))
            if not stored.new_among([line], conversation.reachable_ids, event.at or time.time()):
                self._ledger.note(line, event.at, True)
                return
        if is_copied:
            self.add_copied(line, event.at and max(event.at, self._memory.prompted_at))
        else:
            self._keep(line, time.time(), False)

    def _take(self, events: list[Event], between_turns: bool) -> None:
        waiting = len(self._lines)
        for event in events:
            if isinstance(event, Began | Ended) and our_tool(event.call):
                is_foreign = is_thinking(event.call) and not self._is_answered_by_us(event.call)
                if isinstance(event, Ended) and is_foreign and not between_turns:
                    self._add_thought(event, is_copied=True)
                continue
            if between_turns and isinstance(event, Ended) and event.state != "ok":
                event.call, event.output = Call("", None, event.call.id), ""
            elif between_turns and not isinstance(event, Marked | Compacted | Titled | Delegated):
                continue
            if (line := line_of(event, self.conversation.place())) is None:
                continue
            line["by"] = self.conversation.author() | _author_of(line)
            if not self._ledger.has(line, event.at, True):
                self.add_copied(line, event.at and max(event.at, self._memory.prompted_at))
            elif isinstance(event, Prompted):
                del self._lines[waiting:]  # What comes before this turn's prompt is a fork's replay.

    def _keep(self, line: Json, at: float, is_copied: bool) -> None:
        self._lines.append(line)
        if line["kind"] == "turn" and line["state"] in ("ended", "interrupted"):
            ended = text(line, "by", "agent")
            still_working = [agent for agent in self._memory.agents if agent != ended]
            self._memory.agents = still_working if line["state"] == "ended" else []
        self._ledger.note(line, at, is_copied)

    def _before_our_tool(self, call: Call) -> None:
        """The server stores the thought. It only has to be told whose it is."""
        self.store()
        if is_surely_ours(call) and (name := session_named_by(call)):
            self.follow(name)
        conversation = self.conversation
        place = {"project": self._memory.project, "owner": conversation.owner, "session": conversation.session_name}
        claim = conversation.author() | place | {"hears_by_hook": conversation.adapter.hears_by_hook}
        claims.leave(self._spool.root, self._claim_name(call), claim)
        self._memory.claims = [*self._memory.claims[-_CLAIMS_KEPT:], self._claim_name(call)]

    def _was_ours(self, call: Call) -> bool:
        is_ours = self._is_answered_by_us(call)
        if claims.take(self._spool.root, self._claim_name(call)) is not None:
            self._memory.claims = [name for name in self._memory.claims if name != self._claim_name(call)]
        if is_ours and not is_surely_ours(call) and (name := session_named_by(call)):
            self.follow(name)
        return is_ours

    def _is_answered_by_us(self, call: Call) -> bool:
        """Under any other server's name, it was ours if our server took the claim that was left for it."""
        name = self._claim_name(call)
        return is_surely_ours(call) or (name in self._memory.claims and not claims.is_left(self._spool.root, name))

    def _claim_name(self, call: Call) -> str:
        if call.id and self.conversation.adapter.call_key:
            return claims.by_id(call.id)
        return claims.by_words(our_tool(call) or "", member(call.arguments, "thought"))


def _author_of(line: Json) -> Json:
    by = line["by"]
    return by if isinstance(by, dict) else {}


def _trim_in_background(root: str, file_id: str) -> None:
    """In a process of its own, so that no tool call waits for it."""
    import subprocess
    from contextlib import suppress

    # -P keeps the current folder off the import path. With our pipes open, the client would wait for the trim.
    command, nothing = (
        [sys.executable, "-P", "-m", "thinktui.core.storage.rewriting", root, file_id],
        subprocess.DEVNULL,
    )
    with suppress(OSError):
        subprocess.Popen(command, stdin=nothing, stdout=nothing, stderr=nothing, start_new_session=True)
