"""The file that a hook names. It gives the agent's words, and tells of Esc."""

from collections.abc import Iterator

from thinktui.clients.events import Event, Json, Marked, Spoke
from thinktui.clients.json_lines import LinesReading, LinesTranscripts
from thinktui.clients.payloads import items, label, moment, text


class _Reading(LinesReading):
    def id_of(self, line: Json) -> str:
        """A message is written again at each change of its calls."""
        return label(line, "id")

    def translate(self, line: Json) -> Iterator[Event]:
        at = moment(line, "timestamp")
        if line.get("type") == "gemini":
            for thought in items(line, "thoughts"):
                parts = (text(thought, "subject"), text(thought, "description"))
                yield Spoke("summary", ": ".join(filter(None, parts)), at)
            yield Spoke("said", text(line, "content"), at)
        elif line.get("type") == "info" and line.get("content") == "Request cancelled.":
            interrupted = Marked("interrupted")
            interrupted.at = at
            yield interrupted


class _Transcripts(LinesTranscripts):
    reading = _Reading


TRANSCRIPTS = _Transcripts()
