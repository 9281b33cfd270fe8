"""The public Python API."""

import os
import time
from collections.abc import Mapping, Sequence

import msgspec

from thinktui.core.model import fields
from thinktui.core.model.entries import Author, Recommendation
from thinktui.core.model.identity import Caller, Project
from thinktui.core.model.results import Cleared, History, StepResult
from thinktui.core.model.text import well_formed
from thinktui.core.recording.arguments import Arguments
from thinktui.core.recording.delivery import POLL_SECONDS, listening
from thinktui.core.recording.notebook import Notebook
from thinktui.core.storage.spool import Spool


class ThinkingStore:
    """Records a Python agent's steps in the spool, as the MCP tools do. Each store has its own `default` session."""

    def __init__(
        self,
        *,
        spool: str | os.PathLike[str] | None = None,
        project: str | None = None,
        client: str = "python",
        max_history_size: int | None = None,
    ) -> None:
        keep = None if max_history_size is None else min(max(1, max_history_size), fields.MAX_NUMBER)
        self._notebook = Notebook(Spool(spool), keep)
        self._project = Project(project)
        self._client = well_formed(client)
        self._owner = os.urandom(6).hex()

    def add(
        self,
        thought: str,
        *,
        thought_number: int | None = None,
        total_thoughts: int | None = None,
        next_thought_needed: bool | None = None,
        session_id: str = fields.DEFAULT_SESSION,
        is_revision: bool | None = None,
        revises_thought: int | None = None,
        branch_from_thought: int | None = None,
        branch_id: str | None = None,
        needs_more_thoughts: bool | None = None,
        remaining_steps: Sequence[str] | None = None,
        available_tools: Sequence[str | Mapping[str, str]] | None = None,
        recommended_tools: Sequence[Recommendation] | None = None,
    ) -> StepResult:
        """Store a step, and collect the user's messages. While the user holds the session, this waits.

        A step whose plan names an unknown tool is not added; the result's `invalid_recommendations` says why.
        """
        sent = {name: value for name, value in locals().items() if name in fields.STEP}
        caller = self._caller()
        try:
            result, stored = self._notebook.add_step(caller, Arguments(sent, fields.STEP))
        except Exception as error:
            self._notebook.keep_refusal(caller, sent, error)
            raise
        if stored is None:
            return result
        with listening(self._notebook.writer, stored, caller.author) as listener:
            while listener.is_held():
                time.sleep(POLL_SECONDS)
            return msgspec.structs.replace(result, messages=listener.take_messages())

    def get_history(
        self,
        session_id: str = fields.DEFAULT_SESSION,
        *,
        branch_id: str | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> History:
        """The newest matching steps, oldest first."""
        sent = {"session_id": session_id, "branch_id": branch_id, "limit": limit, "offset": offset}
        return self._notebook.history(self._caller(), Arguments(sent, fields.HISTORY))

    def clear(self, session_id: str = fields.DEFAULT_SESSION, *, all_sessions: bool = False) -> Cleared:
        """Move a session, or all that this store can read, to the trash."""
        sent = {"session_id": session_id, "all_sessions": all_sessions}
        return self._notebook.clear(self._caller(), Arguments(sent, fields.CLEAR, strict=True))

    def _caller(self) -> Caller:
        return Caller(
            self._project.id,
            self._owner,
            Author(self._client, git_branch=self._project.git_branch(), repository=self._project.repository),
        )
