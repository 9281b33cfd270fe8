"""What an agent can do with the spool. The MCP tools and `ThinkingStore` are both thin layers over this."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import msgspec

from thinktui.core.model.entries import Note, Refusal, Step, branch_of
from thinktui.core.model.errors import InvalidArguments, SpoolError
from thinktui.core.model.fields import DEFAULT_HISTORY_SIZE, DEFAULT_PAGE, DEFAULT_SESSION, SESSION, positive_setting
from thinktui.core.model.identity import Caller, file_id_of, project_tag
from thinktui.core.model.plans import check_plan
from thinktui.core.model.results import Cleared, History, StepResult
from thinktui.core.model.session import Session
from thinktui.core.model.text import cut, well_formed
from thinktui.core.recording import guard
from thinktui.core.recording.arguments import Arguments, field_named
from thinktui.core.recording.delivery import Stored
from thinktui.core.storage import trash
from thinktui.core.storage.reader import read_session
from thinktui.core.storage.spool import Spool
from thinktui.core.storage.writer import Writer, envelope

HISTORY_BYTES = 60_000
_REFUSED_CHARACTERS = 4000


class Recorder:
    def __init__(self, spool: Spool, keep: int | None = None) -> None:
        self.spool = spool
        self.writer = Writer(spool)
        self._keep = positive_setting("MAX_HISTORY_SIZE", DEFAULT_HISTORY_SIZE) if keep is None else keep

    def add_step(
        self, caller: Caller, arguments: Arguments, *, numbered: bool = True
    ) -> tuple[StepResult, Stored | None]:
        """Store a step. If its plan names unknown tools it is stored as refused, and None comes back.

        Without `numbered`, the caller's dialect has no counters, so filling them in is no cause for a warning.
        """
        sent = arguments.values.copy()
        sent.pop("session_id", None)
        sent.pop("previous_steps", None)  # They are stored already.
        if not numbered:
            sent.setdefault("total_thoughts", 1)
        key = caller.key(arguments.session_name)
        file_id = file_id_of(key)
        problems, refused = check_plan(sent)
        with self.writer.open(file_id) as session:
            tree = session.shape.tree
            for name, value in tree.missing_counters(sent, caller.author.agent).items():
                sent[name] = value
                if numbered or name != "thought_number":
                    arguments.warnings.append(f"{name} was missing; assumed {str(value).lower()}")
            sent["total_thoughts"] = max(sent["total_thoughts"], sent["thought_number"])
            head = envelope(session.shape.next_seq, key, caller.author, self._keep)
            if refused:
                session.append(_refusal(head, sent["thought"], " ".join(problem["message"] for problem in problems)))
            else:
                chain, parent, revises = tree.place(sent, head["seq"], head["created_at"], caller.author.agent)
                extra = arguments.unknown or None
                session.append(Step(**head, chain=chain, parent=parent, revises=revises, extra=extra, **sent))
            # The session may keep more, for a writer with a larger cap.
            branches, length = tree.branches_of_last(self._keep), min(len(tree.nodes), self._keep)
            has_mail = bool(session.shape.queued)
        result = StepResult(
            session_id=key.name,
            thought_number=sent["thought_number"],
            total_thoughts=sent["total_thoughts"],
            next_thought_needed=sent["next_thought_needed"],
            branches=branches,
            history_length=length,
            needs_more_thoughts=sent.get("needs_more_thoughts"),
            recommended_tools=sent.get("recommended_tools"),
            remaining_steps=sent.get("remaining_steps"),
            invalid_recommendations=problems,
            security_warnings=guard.security_warnings(sent),
            warnings=arguments.warnings,
        )
        return result, None if refused else Stored(file_id, has_mail)

    def add_note(self, caller: Caller, arguments: Arguments) -> Stored:
        key = caller.key(arguments.session_name)
        with self.writer.open(file_id_of(key)) as session:
            note = Note(
                **envelope(session.shape.next_seq, key, caller.author, self._keep),
                thought=arguments.values["thought"],
                how_hard=arguments.values.get("how_hard", "hard"),
                extra=arguments.unknown or None,
            )
            session.append(note)
            return Stored(file_id_of(key), bool(session.shape.queued))

    @contextmanager
    def keeping_refusals(self, caller: Caller, sent: Mapping[str, Any]) -> Iterator[None]:
        """Around reading and storing a thought: if it is refused, the user still sees what can be made out of it."""
        try:
            yield
        except InvalidArguments as error:
            self._add_refusal(caller, sent, str(error))
            raise

    def _add_refusal(self, caller: Caller, sent: Mapping[str, Any], reason: str) -> None:
        fields = {"thought": SESSION, "session_id": SESSION}
        known = {field_named(str(key), fields): value for key, value in sent.items()}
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
        with suppress(SpoolError), self.writer.open(file_id_of(key)) as session:
            head = envelope(session.shape.next_seq, key, caller.author, self._keep)
            session.append(_refusal(head, thought, reason))

    def read(self, caller: Caller, name: str) -> Session:
        return read_session(self.spool.sessions.path(file_id_of(caller.key(name))))

    def history(self, caller: Caller, arguments: Arguments) -> History:
        sent, name = arguments.values, arguments.session_name
        session = self.read(caller, name)
        kept = list(session.steps())[-self._keep :]
        steps = [s for s in kept if "branch_id" not in sent or s.branch == branch_of(sent["branch_id"])]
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
        cleared = trash.clear(self.spool, ids, f"agent-{caller.author.client}")
        thoughts = sum(len(read_session(self.spool.trash.path(item.id)).tree.nodes) for item in cleared)
        if everything:
            return Cleared(cleared_sessions=len(cleared), cleared_thoughts=thoughts)
        return Cleared(session_id=arguments.session_name, cleared_sessions=1, cleared_thoughts=thoughts)

    def _readable_ids(self, caller: Caller) -> list[str]:
        tag = f"-{project_tag(caller.project)}"
        keys = {id: read_session(self.spool.sessions.path(id)).key for id in self.spool.sessions.ids() if tag in id}
        return [id for id, key in keys.items() if key and file_id_of(caller.key(key.name)) == id]


def _refusal(head: dict[str, Any], thought: str, reason: str) -> Refusal:
    return Refusal(**head, thought=well_formed(cut(thought, _REFUSED_CHARACTERS)), reason=cut(reason, 1000))


def _within_size(history: History) -> History:
    """Leave out the oldest steps until the reply fits. The newest always stays."""
    excess = len(msgspec.json.encode(history)) - HISTORY_BYTES
    if excess < 0:
        return history
    excess += len(',"omitted":50')
    omitted = 0
    while excess >= 0 and omitted < len(history.thoughts) - 1:
        excess -= len(msgspec.json.encode(history.thoughts[omitted])) + 1
        omitted += 1
    return msgspec.structs.replace(history, thoughts=history.thoughts[omitted:], omitted=omitted)
