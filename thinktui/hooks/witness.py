"""Turns what happened in one event into lines of a session, and brings back what the user has to say.

It is the same for every client. A client's module only says which of these methods an event means.
"""

from thinktui.core.model import git
from thinktui.core.storage import claims
from thinktui.core.storage.quick import ACTIVITY_CAP, Json
from thinktui.hooks.conversation import Conversation
from thinktui.hooks.payloads import KEPT_WORDS_CHARACTERS, fit, label, member, number, text, without_blanks
from thinktui.hooks.tool_calls import ToolCall
from thinktui.hooks.transcripts import Transcript, words

_TRIM_EVERY = ACTIVITY_CAP // 4


class Witness:
    """Each method that returns text has taken it out of the queue: it must reach the model."""

    def __init__(self, conversation: Conversation, transcript: Transcript | None, hears_by_hook: bool) -> None:
        self._conversation = conversation
        self._memory = conversation.memory
        self._spool = conversation.spool
        self._transcript = transcript
        self._hears_by_hook = hears_by_hook
        self._lines: list[Json] = []

    def prompt(self, prompt: str, *, made_up: bool = False) -> str:
        """A turn begins. `made_up` is for a prompt that the client wrote itself."""
        from thinktui.hooks import rare

        self._memory.process = rare.find_client(self._conversation.origin.client)
        self._read_transcript(between_turns=True)
        if made_up or not prompt.strip():
            self._add("turn", state="resumed")
        else:
            self._memory.words.clear()
            self._add("prompt", thought=fit(prompt, KEPT_WORDS_CHARACTERS))
        return self._messages(everything=not made_up)

    def before(self, call: ToolCall, *, can_tell: bool) -> tuple[bool, str]:
        """Whether the user has stopped the call, and what to tell the model.

        `can_tell` is whether the client takes a message with a call that goes on.
        """
        self._read_transcript()
        if call.our_tool:
            self._before_our_tool(call)
            return False, ""
        action = self._add_action(call, "asking" if call.is_question else "running")
        held = next(filter(self._spool.has_hold, self._conversation.reachable_ids), None)
        seq = self._store()
        if held:
            from thinktui.hooks import rare

            self._conversation.release()
            try:
                reason = rare.wait_out_hold(self._conversation, held, text(action, "thought"), self._author(), seq)
            except rare.Interrupted:
                self._add_action(call, "skipped", output="Interrupted while it was held.")
                self.mark("interrupted")
                return False, ""
            if reason:
                self._add_action(call, "skipped", output="Stopped by your reply.")
                self._store(must=False)
                return True, reason
        return False, self._messages() if can_tell else ""

    def asks(self, call: ToolCall | None, question: str = "") -> None:
        """The user is asked for permission. Without a call, it is taken to be about the latest."""
        self._read_transcript()
        if call is None or call.our_tool:
            self._add("turn", state="asks", question=fit(question or (f"may it use {call.name}?" if call else ""), 200))
        else:
            self._add_action(call, "asking")
        self._store()

    def approved(self, call: ToolCall) -> None:
        if call.our_tool:
            self._add("turn", state="resumed")
        else:
            self._add_action(call, "running")
        self._store()

    def after(
        self,
        call: ToolCall,
        state: str,
        output: str,
        *,
        exit_code: int | None = None,
        duration_ms: int | None = None,
        can_tell: bool = True,
    ) -> str:
        # The transcript's word on this call is the better one, so it must come after the hook's.
        if not (call.our_tool and self._was_ours(call)):
            duration_ms = None if duration_ms is None else max(0, duration_ms)
            self._add_action(call, state, output=fit(output), exit_code=exit_code, duration_ms=duration_ms)
        self._read_transcript()
        self._store()
        return self._messages() if can_tell else ""

    def hear(self, kind: str, thought: str, said_at: str = "") -> None:
        """Words that came with the event. They are stored with whatever is reported next."""
        self._add_words(words(kind, thought, said_at))

    def stop(self, last_words: str, *, can_tell: bool = True) -> str:
        """The agent has finished. If a message comes back, the turn goes on."""
        self._read_transcript()
        said = [text(line, "thought") for line in self._lines if line["kind"] == "said"]
        # Gemini CLI gives all that was said in the turn, which the transcript has already given piece by piece.
        if not (said and fit(last_words.strip(), KEPT_WORDS_CHARACTERS).endswith(said[-1])):
            self.hear("said", last_words)
        is_main = not self._conversation.origin.agent
        if can_tell and is_main and (messages := self._messages(everything=True)):
            return messages
        self._add("turn", state="ended")
        self._store()
        if not is_main:
            self._memory.routes.pop(self._conversation.origin.agent, None)
        return ""

    def mark(self, state: str) -> None:
        """The turn is over, in one of the ways that `Turn` names. That alone makes no session."""
        if self._spool.has_session(self._conversation.file_id):
            self._read_transcript(between_turns=state == "closed")
            self._add("turn", state=state)
            self._store()

    def _before_our_tool(self, call: ToolCall) -> None:
        """The server stores the thought. It only has to be told whose it is."""
        self._store()
        if call.is_surely_ours:
            self._follow(call)
        conversation = self._conversation
        place = {"project": self._memory.project, "owner": conversation.owner, "session": conversation.session_name}
        claims.leave(
            self._spool.root, _claim_name(call), self._author() | place | {"hears_by_hook": self._hears_by_hook}
        )

    def _was_ours(self, call: ToolCall) -> bool:
        # Under any other server's name, it was ours if our server took the claim.
        is_taken = claims.take(self._spool.root, _claim_name(call)) is None
        if is_taken and not call.is_surely_ours:
            self._follow(call)
        return is_taken or call.is_surely_ours

    def _follow(self, call: ToolCall) -> None:
        """A thought that names a session takes the agent's next actions there."""
        given = member(call.arguments, "session_id") or member(call.arguments, "sessionId")
        name = str(given).strip() if isinstance(given, str | int) else ""
        if "history" in (call.our_tool or "") or (call.our_tool == "think" and not name):
            return
        if (name or "default") != self._conversation.session_name and len(name) <= 256:
            from thinktui.hooks import rare

            left = self._conversation.session_name, self._conversation.file_id
            if not rare.change_session(self._conversation, name or "default") and self._spool.has_session(left[1]):
                moved: Json = {"kind": "turn", "by": self._author(), "state": "moved"}
                self._spool.append(left[1], self._conversation.key(left[0]), [moved])
            self._add("turn", state="resumed")
            self._store()

    def _read_transcript(self, *, between_turns: bool = False) -> None:
        """Between turns no words are taken: they could be from a run that had recording turned off."""
        path = self._conversation.origin.transcript
        if not (self._transcript and path):
            return
        for found in self._transcript.read_new(path, self._memory.offsets, skip_unseen=between_turns):
            if found["kind"] == "turn":
                self._add("turn", state=found["state"])
            elif found["kind"] == "action":
                line = self._add(
                    "action", label(found, "call_id"), state=found["state"], exit_code=number(found, "exit_code")
                )
                line |= {"thought": "", "tool_name": ""}
            elif not between_turns:
                self._add_words(found)

    def _add_words(self, found: Json) -> None:
        kind, thought = text(found, "kind"), fit(text(found, "thought").strip(), KEPT_WORDS_CHARACTERS)
        known_as = claims.digest(f"{self._conversation.origin.agent}{kind}{thought}")
        if thought and known_as not in self._memory.words:
            self._memory.words.append(known_as)
            self._add(kind, thought=thought, said_at=found["said_at"])

    def _add_action(self, call: ToolCall, state: str, **outcome: object) -> Json:
        return self._add("action", call.id, **call.fields(self._memory.project), state=state, **outcome)

    def _add(self, kind: str, call_id: str = "", /, **fields: object) -> Json:
        self._lines.append({"kind": kind, "by": self._author(call_id)} | without_blanks(fields))
        return self._lines[-1]

    def _author(self, call_id: str = "") -> Json:
        origin, head = self._conversation.origin, self._memory.head_file
        branch = git.branch_in(head) if head else None
        author = {"client": origin.client, "git_branch": branch, "call_id": call_id, "agent": origin.agent}
        return without_blanks({**author, "process": self._memory.process})

    def _store(self, *, must: bool = True) -> int:
        """Returns the last seq. Without `must`, a failure is let pass, since messages in hand have to go out."""
        lines, self._lines, conversation = self._lines, [], self._conversation
        if not lines:
            return 0
        try:
            seqs = self._spool.append(conversation.file_id, conversation.key(conversation.session_name), lines)
        except OSError:
            if must:
                raise
            return 0
        if seqs[-1] > ACTIVITY_CAP and any(seq % _TRIM_EVERY == 0 for seq in seqs):
            from thinktui.hooks.trim import trim_in_background

            trim_in_background(self._spool.root, conversation.file_id)
        return seqs[-1]

    def _messages(self, *, everything: bool = False) -> str:
        self._store()
        waiting = list(filter(self._spool.has_mail, self._conversation.reachable_ids))
        if not waiting:
            return ""
        from thinktui.hooks import rare

        # Saved first, so that nothing can fail once the messages have left the queue.
        self._conversation.release()
        return rare.take_messages(self._conversation, waiting, self._author(), everything=everything)


def _claim_name(call: ToolCall) -> str:
    if call.id and call.server_sees_id:
        return claims.by_id(call.id)
    return claims.by_words(call.our_tool or "", member(call.arguments, "thought"))
