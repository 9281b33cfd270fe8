"""Its sessions are rows of one database. `opencode export` writes one of them as a JSON document."""

import os
import time
from collections.abc import Iterator

from thinktui.clients.contract import Origin, Reading, Source, Transcripts

_LATELY_SECONDS = 86400


def _folder() -> str:
    return os.path.join(os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share"), "opencode")


def _database() -> str:
    return os.path.join(_folder(), "opencode.db")


class _Transcripts(Transcripts):
    """Every hook loads this module, and none needs what it imports late."""

    has_history = True

    def watched(self) -> list[str]:
        return [_folder()]

    def recent(self, since: float) -> Iterator[Source]:
        from thinktui.clients.opencode import sessions

        return sessions.recent(_database(), since) if os.path.isfile(_database()) else iter(())

    def changed(self, paths: set[str]) -> Iterator[Source]:
        if any(os.path.basename(path) in ("opencode.db", "opencode.db-wal") for path in paths):
            yield from self.recent(time.time() - _LATELY_SECONDS)

    def source_of(self, origin: Origin) -> Source:
        source = Source(_database(), origin.agent or origin.conversation)
        source.is_for_sync_only = True
        return source

    def in_file(self, copy: str, original: str) -> list[Source]:
        from thinktui.clients.opencode import sessions

        return sessions.exported(copy)

    def origin(self, source: Source) -> Origin | None:
        from thinktui.clients.opencode import sessions

        return sessions.origin(source)

    def read(self, source: Source, place: object, until: object = None) -> Reading:
        from thinktui.clients.opencode import sessions

        return sessions.reading(source, place, until)


TRANSCRIPTS = _Transcripts()
