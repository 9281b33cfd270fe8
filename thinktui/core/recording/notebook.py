"""What an agent can do with the spool. The MCP tools and `ThinkingStore` are both thin layers over this."""

from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from typing import Any, Self

import msgspec

from thinktui.core.model import guard
from thinktui.core.model.entries import Author, Report, Thought, branch_of, envelope
from thinktui.core.model.errors import InvalidArguments, SpoolBusy, SpoolError
from thinktui.core.model.fields import (
    DEFAULT_HISTORY_SIZE,
    DEFAULT_PAGE,
    DEFAULT_SESSION,
    SESSION,
    STEP,
    field_named,
    positive_setting,
)
from thinktui.core.model.identity import Caller, file_id_of, project_tag
from thinktui.core.model.plans import check_plan, refusal_of
from thinktui.core.model.results import Cleared, History, StepResult
from thinktui.core.model.session import Session
from thinktui.core.recording.arguments import Arguments
from thinktui.core.recording.delivery import Stored, add_notice
from thinktui.core.recording.repairs import repaired
from thinktui.core.recording.steps import new_note, new_refusal, new_step, with_counters
from thinktui.core.recording.talkback import requeue
from thinktui.core.storage import trash
from thinktui.core.storage.reader import read_session
from thinktui.core.storage.spool import LOCK_SECONDS, Spool
from thinktui.core.storage.trash import Trashed
from thinktui.core.storage.writer import Writer

HISTORY_BYTES = 60_000
_BRANCH_BYTES = 8000


class Notebook:
    """Stores a thought, or raises `SpoolBusy` with nothing stored if the lock is not free in time."""

    def __init__(self, spool: Spool, keep: int | None = None) -> None:
        self._lock_seconds = LOCK_SECONDS
        self.spool = spool
        self.writer = Writer(spool)
        self._keep = positive_setting("MAX_HISTORY_SIZE", DEFAULT_HISTORY_SIZE) if keep is None else keep

    def waiting(self, seconds: float) -> Self:
        """The same notebook, with all that it has read, which waits this long for the lock."""
        other = copy(self)
        other._lock_seconds = seconds
        return other

    def add_step(
        self, caller: Caller, arguments: Arguments, *, numbered: bool = True
    ) -> tuple[StepResult, Stored | None]:
        """Store a step. If its plan names unknown tools it is stored as refused, and None comes back.

        Without `numbered`, the caller's dialect has no counters, so filling them in is no cause for a warning.
        """
        key = caller.key(arguments.session_name)
        file_id = file_id_of(key)
        problems, refused = check_plan(arguments.values)
        with self.writer.open(file_id, self._lock_seconds) as session:
            tree = session.shape.tree
            sent = with_counters(arguments, tree, caller.author.agent, numbered=numbered)
            head = envelope(session.shape.next_seq, key, caller.author, self._keep)
            if refused:
                session.append(new_refusal(head, sent["thought"], " ".join(problem["message"] for problem in problems)))
            else:
                session.append(step := new_step(head, sent, arguments, tree))
            # The session may keep more, for a writer with a larger cap.
            branches, length = tree.branches_of_last(self._keep), min(len(tree.nodes), self._keep)
            has_mail = bool(session.shape.queued)
        newest = _newest_branches(branches)
        result = StepResult(
            error=refusal_of(sent, problems) if refused else "",
            session_id=key.name,
            thought_number=sent["thought_number"],
            total_thoughts=sent["total_thoughts"],
            next_thought_needed=sent["next_thought_needed"],
            branches=newest,
            omitted_branches=len(branches) - len(newest),
            history_length=length,
            needs_more_thoughts=sent.get("needs_more_thoughts"),
            recommended_tools=sent.get("recommended_tools"),
            remaining_steps=sent.get("remaining_steps"),
            invalid_recommendations=problems,
            security_warnings=guard.security_warnings(sent),
            warnings=arguments.warnings,
        )
        return result, None if refused else Stored(file_id, has_mail, step.chain, caller.is_shared)

    def add_note(self, caller: Caller, arguments: Arguments) -> Stored:
        key = caller.key(arguments.values.get("session_id", caller.notes_go_to))
        with self.writer.open(file_id_of(key), self._lock_seconds) as session:
            session.append(new_note(envelope(session.shape.next_seq, key, caller.author, self._keep), arguments))
            return Stored(file_id_of(key), bool(session.shape.queued), is_shared=caller.is_shared)

    def keep_refusal(self, caller: Caller, sent: Mapping[str, Any], error: Exception) -> None:
        """After a thought failed to be read or stored, lets the user see what can be made out of it."""
        if isinstance(error, SpoolError):
            return
        reason = str(error) if isinstance(error, InvalidArguments) else f"thinktui failed: {type(error).__name__}"
        members = repaired(sent, STEP, lambda _: None)
        fields = {"thought": SESSION, "session_id": SESSION}
        known = {field_named(key, fields): value for key, value in members.items()}
        name = DEFAULT_SESSION
        with suppress(InvalidArguments):
            name = Arguments({"session_id": known.get("session_id")}, fields).session_name
        thought = known.get("thought")
        if not isinstance(thought, str) or not thought.strip():
            try:
                thought = msgspec.json.encode(sent, enc_hook=repr).decode()
            except (ValueError, TypeError, RecursionError):
                thought = "(arguments that cannot be shown)"
        key = caller.key(name)
        try:
            with self.writer.open(file_id_of(key), self._lock_seconds) as session:
                head = envelope(session.shape.next_seq, key, caller.author, self._keep)
                session.append(new_refusal(head, thought, reason))
        except SpoolBusy:
            raise
        except SpoolError:
            pass  # The caller learns more from the refusal than from this.

    def read(self, caller: Caller, name: str) -> Session:
        return read_session(self.spool.sessions.path(file_id_of(caller.key(name))))

    def history(self, caller: Caller, arguments: Arguments) -> History:
        sent, name = arguments.values, arguments.session_name
        session = self.read(caller, name)
        if session.key is None and name != DEFAULT_SESSION:
            arguments.warnings.append("no session has this session_id; omit it to read your default session")
        kept = list(session.steps())[-self._keep :]
        steps = kept
        if "branch_id" in sent:
            steps = [step for step in kept if step.branch == branch_of(sent["branch_id"])]
        end = max(0, len(steps) - sent.get("offset", 0))
        page = steps[max(0, end - sent.get("limit", DEFAULT_PAGE)) : end]
        thoughts = [
            guard.redacted(step.arguments()) | {"session_id": name, "created_at": msgspec.to_builtins(step.created_at)}
            for step in page
        ]
        history = History(
            session_id=name,
            branches=guard.redacted(session.tree.branches_of_last(self._keep)),
            history_length=len(kept),
            thoughts=thoughts,
            warnings=arguments.warnings,
        )
        return history if "limit" in sent else _within_size(history)

    def clear(self, caller: Caller, arguments: Arguments) -> Cleared:
        everything = arguments.values.get("all_sessions", False)
        ids = self._readable_ids(caller) if everything else [file_id_of(caller.key(arguments.session_name))]
        cleared = self._clear_thoughts(ids, caller.author)
        thoughts = sum(len(read_session(self.spool.trash.path(item.id)).tree.nodes) for item in cleared)
        if everything:
            return Cleared(cleared_sessions=len(cleared), cleared_thoughts=thoughts)
        return Cleared(session_id=arguments.session_name, cleared_sessions=1, cleared_thoughts=thoughts)

    def _clear_thoughts(self, file_ids: list[str], author: Author) -> list[Trashed]:
        """What the user asked and the agent did is not the agent's to clear."""
        whole, partly = [], {}
        for file_id in file_ids:
            lines = list(read_session(self.spool.sessions.path(file_id)).lines())
            if not any(isinstance(line, Report) for line in lines):
                whole.append(file_id)
            elif any(isinstance(line, Thought) for line in lines):
                # The notice also keeps the cleared seqs from being given out again.
                partly[file_id] = add_notice(self.writer, file_id, author, "The agent cleared its thinking history.")
        cleared = trash.clear(self.spool, whole, f"agent-{author.client}", thoughts_before=partly)
        for item in cleared:
            requeue(self.spool, item)
        return cleared

    def _readable_ids(self, caller: Caller) -> list[str]:
        tag = f"-{project_tag(caller.project)}"
        readable = []
        for file_id in self.spool.sessions.ids():
            with suppress(SpoolError):  # One file in trouble does not keep the others from being cleared.
                key = read_session(self.spool.sessions.path(file_id)).key if tag in file_id else None
                if key and file_id_of(caller.key(key.name)) == file_id:
                    readable.append(file_id)
        return readable


def _newest_branches(branches: list[str]) -> list[str]:
    room = _BRANCH_BYTES
    for count, branch in enumerate(reversed(branches)):
        if (room := room - len(msgspec.json.encode(branch)) - 1) < 0:
            return branches[len(branches) - count :]
    return branches


def _within_size(history: History) -> History:
    """Leave out the oldest branches and steps until the reply fits. The newest step always stays."""
    if len(msgspec.json.encode(history)) < HISTORY_BYTES:
        return history
    branches = _newest_branches(history.branches)
    history = msgspec.structs.replace(
        history, branches=branches, omitted_branches=len(history.branches) - len(branches)
    )
    excess = len(msgspec.json.encode(history)) - HISTORY_BYTES
    excess += len(',"omitted":50')
    omitted = 0
    while excess >= 0 and omitted < len(history.thoughts) - 1:
        excess -= len(msgspec.json.encode(history.thoughts[omitted])) + 1
        omitted += 1
    return msgspec.structs.replace(history, thoughts=history.thoughts[omitted:], omitted=omitted)
