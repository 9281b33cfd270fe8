"""It has no command hooks, so plugin.js passes its events on in these shapes."""

import time
from collections.abc import Callable

from thinktui.clients.contract import Hooks, Origin
from thinktui.clients.events import (
    Answer,
    Answered,
    Approved,
    Asked,
    Call,
    Event,
    Finished,
    Json,
    Prompted,
    Retrying,
)
from thinktui.clients.opencode.message_parts import call_of, failure_of, result_of, start_of, words_of
from thinktui.clients.payloads import items, label, member, number, text


def _call_in(payload: Json) -> Call:
    return call_of(label(payload, "tool"), payload.get("args"), label(payload, "call_id"))


def _after_words(translate: Callable[[Json], Event]) -> Callable[[Json], list[Event]]:
    """The plugin sends the agent's words with the next event, which saves starting a process for each."""
    return lambda payload: [*map(words_of, items(payload, "parts")), translate(payload)]


def _asked(payload: Json) -> Event:
    call = _call_in(payload) if text(payload, "tool") else None
    if call and isinstance(call.arguments, dict) and not call.asks:
        # The permission may be for more than the call, such as a folder outside the project.
        call.shown = call.arguments | {"permission": payload.get("question"), "for": payload.get("patterns")}
        if diff := text(payload, "diff"):
            call.shown |= {"diff": diff}
    return Asked(call, text(payload, "question"), takes_answer=call is not None)


def _answered(payload: Json) -> Event:
    answer = Answer(member(payload, "decision", "allows") is True, text(payload, "decision", "message"))
    return Answered(_call_in(payload), answer, text(payload, "refusal"))


def _retry(payload: Json) -> Event:
    again_at = time.strftime("%H:%M", time.localtime(time.time() + min(number(payload, "seconds") or 0, 10**7)))
    return Retrying(f"retrying at {again_at}: {text(payload, 'error')}")


def _idle(payload: Json) -> Event:
    finished = Finished()
    finished.error = text(payload, "error")
    return finished


class _Hooks(Hooks):
    program, headless_words = "opencode", ("run",)
    before_tool, conversation_keys = "before", ("sessionID", "ai.opencode/sessionID")
    takes_answers = confirms_answers = denies_all_at_once = True

    def __init__(self) -> None:
        self.events = {
            # A sub-agent's prompt was written by its parent.
            "prompt": lambda payload: [Prompted("" if text(payload, "agent_id") else text(payload, "prompt"))],
            "before": _after_words(lambda payload: start_of(_call_in(payload))),
            "after": _after_words(lambda payload: result_of(_call_in(payload), payload.get("result"))),
            "error": _after_words(lambda payload: failure_of(_call_in(payload), text(payload, "error"))),
            "asked": _after_words(_asked),
            "approved": _after_words(lambda payload: Approved(_call_in(payload))),
            "retry": _after_words(_retry),
            "idle": _after_words(_idle),
            "answered": _after_words(_answered),
        }

    def origin(self, payload: Json) -> Origin:
        return Origin(label(payload, "session_id"), text(payload, "cwd"), agent=label(payload, "agent_id"))

    def decision(self, call: Call, answer: Answer) -> Json:
        return {"decision": vars(answer)}

    def answer(self, payload: Json, message: str, *, stops_call: bool) -> Json:
        return {"stop" if stops_call else "message": message}


HOOKS = _Hooks()
