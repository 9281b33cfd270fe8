"""A place is the number of the last row that was read."""

import os
import sqlite3
from contextlib import closing

from thinktui.clients.contract import Origin, Reading, Source, Transcripts
from thinktui.clients.events import Began, Ended, Marked, Prompted, Spoke

from .hooks import call_of

_FOLDER = os.path.expanduser("~/.abacus")
_DATABASE = os.path.join(_FOLDER, "chats.db")


def _rows(query, *values):
    if not os.path.exists(_DATABASE):
        return []
    with closing(sqlite3.connect(_DATABASE)) as database:
        return database.execute(query, values).fetchall()


class _Reading(Reading):
    def __init__(self, source, place, until):
        super().__init__()
        self._source, self.place, self._until = source, place or 0, until or 2**62

    def events(self):
        query = "select rowid, at, kind, text from rows where chat = ? and rowid > ? and rowid <= ?"
        for row, at, kind, words in _rows(query, self._source.name, self.place, self._until):
            self.place = row
            call = call_of(words, f"call-{words}")
            events = {
                "user": [Prompted(words)],
                "run": [Began(call), Ended(call, "ok")],
                "answer": [Spoke("said", words), Marked("ended")],
            }
            for number, event in enumerate(events[kind]):
                event.at, event.key = at, f"{self._source.name} {self.place} {number}"
                yield event


class _Transcripts(Transcripts):
    has_history = True

    def watched(self):
        return [_FOLDER]

    def recent(self, since):
        chats = _rows("select chat, max(at), max(rowid) from rows group by chat having max(at) >= ?", since)
        return [Source(_DATABASE, *chat) for chat in chats]

    def source_of(self, origin):
        saved = (source for source in self.recent(0) if source.name == origin.conversation)
        return next(saved, Source(_DATABASE, origin.conversation))

    def origin(self, source):
        [(folder,)] = _rows("select folder from rows where chat = ? limit 1", source.name)
        return Origin(source.name, folder)

    def read(self, source, place, until=None):
        return _Reading(source, place, until)

    def end(self, source):
        return source.stamp


TRANSCRIPTS = _Transcripts()
