"""Records for a saved `get_thinking_history` reply, which holds only the steps' arguments."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from thinktui.core.model import fields
from thinktui.core.model.entries import STEP_ARGUMENTS, Author, SessionKey, Step
from thinktui.core.model.errors import InvalidArguments
from thinktui.core.model.tree import Tree
from thinktui.core.recording.arguments import Arguments
from thinktui.core.storage.writer import envelope
from thinktui.sharing.json_file import BadFile, Item

IMPORTER = Author(client="import")


def steps_of(thoughts: list[Item], reply: dict[str, Any], project: str) -> Iterator[Item]:
    tree = Tree()
    keep = max(fields.DEFAULT_HISTORY_SIZE, len(thoughts))
    for seq, (line, thought) in enumerate(thoughts, 1):
        try:
            if not isinstance(thought, dict):
                raise InvalidArguments("each of the thoughts must be an object")
            name = Arguments({"session_id": reply.get("session_id")}, fields.HISTORY).session_name
            when = thought.pop("created_at", None)
            created_at = datetime.fromisoformat(str(when)) if when else datetime.now(UTC)
            arguments = Arguments(thought, fields.STEP)
            sent = {field: value for field, value in arguments.values.items() if field in STEP_ARGUMENTS}
            sent |= tree.missing_counters(sent)
            key = SessionKey(name, project, "import" if name == fields.DEFAULT_SESSION else None)
            created_at = created_at if created_at.tzinfo else created_at.replace(tzinfo=UTC)
            head: dict[str, Any] = envelope(seq, key, IMPORTER, keep) | {"created_at": created_at}
            chain, parent, revises = tree.place(sent, seq, created_at)
            step = Step(**head, chain=chain, parent=parent, revises=revises, **sent, extra=arguments.set_aside or None)
        except ValueError as error:
            raise BadFile(line, str(error)) from None
        tree.add(step)
        yield Item(line, step)
