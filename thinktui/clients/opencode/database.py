"""Reads opencode's database. It also holds credentials, so only `session`, `message` and `part` can be read here.

Each query is short and uses an index, so the file's size does not matter, and its writer never waits.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from thinktui.clients.events import Json
from thinktui.clients.payloads import members, parsed

_TABLES = ("session", "message", "part", "sqlite_master")
_MESSAGES_AT_ONCE = 200
_MOST_NESTED = 20
_WAIT_SECONDS = 0.5
_SESSION = "id, parent_id as parentID, directory, title, version, time_updated"
_RECENT = f"""
    select {_SESSION}, (
        select message.id || ' ' || message.time_updated || ' ' || (
            select count(*) || ' ' || coalesce(max(part.time_updated), 0) from part where part.message_id = message.id
        ) from message where message.session_id = session.id order by message.time_created desc, message.id desc limit 1
    ) as latest from session where time_updated >= ?
"""


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def recent(self, since: float) -> list[Json]:
        """A session's own time stands still while a call runs, so `latest` tells of its last message."""
        return self._rows(_RECENT, since * 1000)

    def has_a_later_layout(self) -> bool:
        return bool(self._rows("select name from sqlite_master where name = 'session_v2'"))

    def lineage(self, session_id: str) -> list[Json]:
        """The session, then its parent, and so on."""
        found: list[Json] = []
        while len(found) < _MOST_NESTED and (
            rows := self._rows(f"select {_SESSION} from session where id = ?", session_id)
        ):
            found.append(rows[0])
            session_id = rows[0]["parentID"]
        return found

    def has_message(self, message_id: str) -> bool:
        return bool(self._rows("select id from message where id = ?", message_id))

    def messages(self, session_id: str, after: tuple[int, str]) -> Iterator[tuple[Json, list[Json]]]:
        """Each with its parts, as an export has them."""
        query = """select id, time_created, data from message where session_id = ? and (time_created, id) > (?, ?)
            order by time_created, id limit ?"""
        while rows := self._rows(query, session_id, *after, _MESSAGES_AT_ONCE):
            for row in rows:
                parts = self._rows("select id, data from part where message_id = ? order by id", row["id"])
                known = {"id": row["id"], "created": row["time_created"]}
                yield _data(row) | known, [_data(part) | {"id": part["id"], "messageID": row["id"]} for part in parts]
            after = rows[-1]["time_created"], rows[-1]["id"]

    def _rows(self, query: str, *values: object) -> list[dict[str, Any]]:
        return [dict(row) for row in self._connection.execute(query, values).fetchall()]


@contextmanager
def opened(path: str) -> Iterator[Database]:
    """Whatever goes wrong is an OSError."""
    # With no log beside it nobody has it open, and even a reader would create one.
    mode = "mode=ro" if os.path.exists(f"{path}-wal") or os.path.exists(f"{path}-journal") else "immutable=1"
    try:
        with closing(
            sqlite3.connect(f"{Path(path).absolute().as_uri()}?{mode}", _WAIT_SECONDS, uri=True)
        ) as connection:
            connection.row_factory, connection.text_factory = sqlite3.Row, lambda data: data.decode(errors="replace")
            connection.set_authorizer(_allows)
            yield Database(connection)
    except sqlite3.Error as error:
        is_layout = str(error).startswith("no such")
        raise OSError(f"its layout is not known ({error})" if is_layout else str(error)) from error


def _allows(action: int, table: str | None, *_: object) -> int:
    return sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_READ and table not in _TABLES else sqlite3.SQLITE_OK


def _data(row: dict[str, Any]) -> Json:
    return members(parsed(row["data"])) if isinstance(row["data"], str) else {}
