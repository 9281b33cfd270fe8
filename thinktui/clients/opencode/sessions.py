"""Finds opencode's sessions, in its database or in an export."""

import os
from collections.abc import Iterator

from thinktui.clients.contract import Origin, Reading, Source
from thinktui.clients.events import Event, Json
from thinktui.clients.json_lines import document_in, ends_of
from thinktui.clients.opencode.database import opened
from thinktui.clients.opencode.messages import Messages
from thinktui.clients.payloads import items, label, member, members, moment_in_ms, number, text


class _Export(Source):
    pass


class _Unreadable(Source):
    """Stands for what could not be listed, so that the cause is told like any transcript's."""

    def __init__(self, path: str, problem: str) -> None:
        super().__init__(path, "unreadable", stamp=[problem])
        self.problem = problem


def recent(path: str, since: float) -> Iterator[Source]:
    try:
        with opened(path) as database:
            if database.has_a_later_layout():
                yield _Unreadable(path, "the sessions of opencode 2 cannot be read yet")
            rows = database.recent(since)
    except OSError as error:
        yield _Unreadable(path, str(error))
        return
    for row in rows:
        stamp = [row["time_updated"], text(row, "latest"), len(text(row, "title"))]
        source = Source(path, label(row, "id"), moment_in_ms(row, "time_updated"), stamp)
        source.is_sub_agents, source.files = bool(row["parentID"]), [path, f"{path}-wal"]
        if row["latest"]:
            yield source


def exported(path: str) -> list[Source]:
    ends = ends_of(path)
    is_ours = b'"thinktui-export"' in ends or ends.startswith(b'{"kind"')
    if is_ours or not (b'"info"' in ends and b'"ses_' in ends):
        return []
    if not (name := label(document_in(path), "info", "id")):
        return []
    found = os.stat(path)
    return [_Export(path, name, found.st_mtime, [found.st_mtime, found.st_size])]


def origin(source: Source) -> Origin | None:
    if isinstance(source, _Unreadable):
        raise OSError(source.problem)
    if isinstance(source, _Export):
        lineage = [members(document_in(source.path).get("info"))]
    else:
        with opened(source.path) as database:
            lineage = database.lineage(source.name)
    if not lineage:
        return None
    conversation = label(lineage[-1], "parentID") or label(lineage[-1], "id")
    agent = source.name if conversation != source.name else ""
    return Origin(conversation, text(lineage[-1], "directory"), agent=agent)


def reading(source: Source, place: object, until: object) -> Reading:
    return _Reading(source, place, until)


class _Reading(Messages):
    def __init__(self, source: Source, place: object, until: object) -> None:
        super().__init__(place, until)
        self._source = source

    def events(self) -> Iterator[Event]:
        if isinstance(self._source, _Export):
            export = document_in(self._source.path)
            yield from self.read(members(export.get("info")), self._later_in(export))
            return
        with opened(self._source.path) as database:
            for session in database.lineage(self._source.name)[:1]:
                if not session["parentID"]:
                    yield from self.reverted([name for name in self._prompts if not database.has_message(name)])
                yield from self.read(session, database.messages(self._source.name, self._after))

    def _later_in(self, export: Json) -> list[tuple[Json, list[Json]]]:
        later = []
        for message in items(export, "messages"):
            info = members(member(message, "info"))
            if (number(info, "time", "created") or 0, label(info, "id")) > self._after:
                later.append((info, list(map(members, items(message, "parts")))))
        return later
