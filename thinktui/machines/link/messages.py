"""What the two ends say to each other, one JSON object on each line.

The far end greets first. The near end then sends either `Follow` and pings, or one order. Fields that an end does not
know are passed over, and the near end sends only the kinds that the greeting lists.
"""

import re
from typing import Annotated, BinaryIO, get_args

from msgspec import Meta, Struct

from thinktui.core.model.checksum import checksum
from thinktui.core.model.errors import ThinktuiError
from thinktui.machines.contract import Clearer, Sent
from thinktui.machines.mirror import Facts

LONGEST_LINE = 8 << 20
PIECE_BYTES = 256 << 10
LARGEST_FILE = 64 << 20
MOST_BYTES = 2 << 30
MOST_FILES = 20_000
"""Of one machine's sessions and trash together. The far end sends the newest that fit."""

MOST_FACTS = 2000

GREETING = "thinktui-link"
_ID = r"[a-z0-9-]{1,32}-[0-9a-f]{14}(?:-[0-9]{1,9}){0,5}"
_CLEARED = r"@[0-9]{1,16}@[a-z0-9-]{1,40}"
_FILE_NAME = rf"\A{_ID}(?:{_CLEARED})?\Z"

Id = Annotated[str, Meta(pattern=rf"\A{_ID}\Z")]
TrashId = Annotated[str, Meta(pattern=rf"\A{_ID}{_CLEARED}\Z")]
FileName = Annotated[str, Meta(pattern=_FILE_NAME)]
Time = Annotated[float, Meta(ge=0, le=2**35)]
Count = Annotated[int, Meta(ge=0, le=2**40)]
Word = Annotated[str, Meta(max_length=60)]
Words = Annotated[str, Meta(max_length=20_000)]

_MARK_BYTES = 65_536


class LinkError(ThinktuiError):
    """The link has ended. The words give the cause, and call the far end "it"."""


class Misbehaved(LinkError):
    pass


class _Message(Struct, frozen=True, kw_only=True, tag=str.lower, tag_field="kind"):
    pass


# From the far end.


class Greeting(_Message, tag=GREETING, frozen=True):
    version: Word
    now: Time
    can: list[Word]


class Pong(_Message, frozen=True):
    sent_at: Time
    now: Time


class Piece(_Message, frozen=True):
    """More of a file. From offset 0 it is a new copy, which takes the old one's place with its last piece."""

    name: FileName
    offset: Count
    deflated: bytes
    modified: Time
    is_last: bool


class Removed(_Message, frozen=True):
    name: FileName
    moved_to: Id | None = None


class Stands(_Message, frozen=True):
    id: Id
    facts: Facts | None


class Summary(_Message, frozen=True):
    is_whole: bool
    left_out: Count
    servers: Annotated[list[Word], Meta(max_length=1000)]


class Done(_Message, frozen=True):
    words: Words = ""
    sent: Sent = "queued"
    ids: list[FileName] = []
    size: Count = 0
    """Of the session's file afterwards."""


class Failed(_Message, frozen=True):
    words: Words


class Shown(_Message, frozen=True):
    """A request that is waiting. The far end closes the pipe when it ends."""

    tool: Words
    category: Word
    arguments_json: str
    folder: Words
    also_denied: Count


# From the near end.


class Follow(_Message, frozen=True):
    have: dict[FileName, tuple[Count, Word]]
    """The size and the mark of each copy."""


class Ping(_Message, frozen=True):
    sent_at: Time


class Order(_Message, frozen=True, kw_only=True):
    deadline: Time = 0
    """By the far end's clock. It is not begun after that."""


class Reply(Order, frozen=True):
    id: Id
    text: str
    about: str = ""
    """An entry's id."""


class Withdraw(Order, frozen=True):
    id: Id
    seq: int | None


class Hold(Order, frozen=True):
    id: Id


class Release(Order, frozen=True):
    id: Id


class Rename(Order, frozen=True):
    id: Id
    title: str


class Clear(Order, frozen=True):
    ids: list[Id]
    by: Clearer


class Undo(Order, frozen=True):
    pass


class Restore(Order, frozen=True):
    id: TrashId


class Purge(Order, frozen=True):
    trashed: list[TrashId]
    ids: list[Id]


class Jump(Order, frozen=True):
    id: Id


class Look(Order, frozen=True):
    id: Id


class Show(Order, frozen=True):
    id: Id
    seq: int | None


class Deny(Order, frozen=True):
    """The request that this pipe has shown. It has no counterpart that allows."""

    message: str


FromFar = Greeting | Pong | Piece | Removed | Stands | Summary | Done | Failed | Shown
PlainOrder = Reply | Withdraw | Hold | Release | Rename | Clear | Undo | Restore | Purge | Jump | Look
FromNear = Follow | Ping | PlainOrder | Show | Deny


def is_a_file_name(name: str) -> bool:
    return re.match(_FILE_NAME, name) is not None


def kind_of(message: type[_Message]) -> str:
    return str(message.__struct_config__.tag)


def kinds_from_near() -> list[str]:
    return list(map(kind_of, get_args(FromNear)))


def mark_of(file: BinaryIO, size: int) -> str:
    """Tells whether two files agree up to a size. Each line begins with a random id, so their ends are enough."""
    file.seek(0)
    head = file.read(min(size, 4096))
    file.seek(max(0, size - _MARK_BYTES))
    return checksum(head + file.read(min(size, _MARK_BYTES)))
