"""The events that extension.js sends."""

import os

from thinktui.clients.contract import Hooks, Origin
from thinktui.clients.events import Began, Call, Event, Finished, Json, Marked, Prompted
from thinktui.clients.payloads import label, text
from thinktui.clients.pi.calls import call_of, result_of


def _call_in(payload: Json) -> Call:
    return call_of(label(payload, "toolName"), payload.get("input"), label(payload, "toolCallId"))


def _after_tool(payload: Json) -> list[Event]:
    ended = result_of(_call_in(payload), payload)
    ended.takes_message = ended.state != "unknown"
    return [ended]


def _prompt(payload: Json) -> list[Event]:
    return [Prompted(text(payload, "prompt"))]


def _cut_short(payload: Json) -> list[Event]:
    error = text(payload, "error")
    return [Marked("ended", error=error) if error else Marked("interrupted")]


class _Hooks(Hooks):
    program, before_tool = "pi", "before"

    def __init__(self) -> None:
        self.events = {
            "prompt": _prompt,
            "before": lambda payload: [Began(_call_in(payload))],
            "after": _after_tool,
            "stop": lambda payload: [Finished(text(payload, "last_words"), takes_message=True)],
            "cut_short": _cut_short,
            "closed": lambda _: [Marked("closed")],
        }

    def origin(self, payload: Json) -> Origin:
        return Origin(label(payload, "session_id"), text(payload, "cwd"), transcript=text(payload, "transcript"))

    def is_headless(self, command: list[str]) -> bool:
        """It overwrites its command line, so the extension tells."""
        return os.environ.get("THINKTUI_PI_MODE", "tui") != "tui"

    def answer(self, payload: Json, message: str, *, stops_call: bool) -> Json:
        return {"stop" if stops_call else "message": message}


HOOKS = _Hooks()
