"""Undoes a clear whose agent has gone on writing: the session becomes what it would have been without the clear."""

import os
from typing import assert_never

from thinktui.core.model.entries import (
    Action,
    Note,
    Prompt,
    ReasoningSummary,
    Receipt,
    Record,
    Refusal,
    Reply,
    Said,
    Step,
    Turn,
    Unreadable,
    decode_line,
)
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.session import SessionShape
from thinktui.core.storage import mail
from thinktui.core.storage.drafts import Draft
from thinktui.core.storage.files import despite_readers
from thinktui.core.storage.numbering import with_fields
from thinktui.core.storage.rewriting import opened
from thinktui.core.storage.spool import Spool


def merge(spool: Spool, trash_id: str, file_id: str) -> bool:
    """Put a cleared session in front of the present one. False, with no change, if that was replaced meanwhile."""
    with (
        Draft(spool, file_id) as draft,
        opened(spool, spool.trash.path(trash_id)) as cleared,
        opened(spool, spool.sessions.path(file_id)) as present,
    ):
        merged = cleared.read()
        draft.write(cleared.lines())
        sequel = _Sequel(merged)
        present.read()
        draft.write(map(sequel.take, present.lines()))
        draft.sync()
        with spool.locked():
            if not cleared.is_in_place():
                raise ThinktuiError(f"{file_id} is no longer in the trash")
            if not present.is_in_place():
                return False
            if merged.queued:
                mail.mark(spool, file_id)
            present.replace(draft, sequel.take)
            cleared.file.close()
            despite_readers(os.unlink, cleared.path)
    return True


class _Sequel:
    """Numbers and links the lines of one file as though they had been appended to another."""

    def __init__(self, shape: SessionShape) -> None:
        self._shape = shape
        self._shift = shape.next_seq - 1

    def take(self, line: bytes) -> bytes:
        record = decode_line(line)
        if record is None or not record.seq:
            return line
        links = {} if isinstance(record, Unreadable) else self._links(record)
        line = with_fields(line, seq=record.seq + self._shift, **links)
        self._shape.fold(decode_line(line) or record)
        return line

    def _links(self, record: Record) -> dict[str, int | None]:
        keep = {"keep": self._shape.keep_for(record)}
        match record:
            case Step():
                seq, agent = record.seq + self._shift, record.by.agent
                chain, parent, revises = self._shape.tree.place(record.arguments(), seq, record.created_at, agent)
                return {**keep, "chain": chain, "parent": parent, "revises": revises}
            case Reply():
                return {**keep, "answers": record.answers + self._shift}
            case Receipt():
                return {**keep, "reply": record.reply + self._shift}
            case Note() | Refusal() | Prompt() | Action() | Said() | ReasoningSummary() | Turn():
                return {**keep}
            case _:
                assert_never(record)
