"""It has no command hooks, so plugin.js passes its events on in these shapes."""

import time
from collections.abc import Callable

from thinktui.clients.calls import categories, read_call
from thinktui.clients.contract import Hooks, Origin
from thinktui.clients.events import (
    Answer,
    Answered,
    Approved,
    Asked,
    Began,
    Call,
    Ended,
    Event,
    Finished,
    Json,
    Prompted,
    Retrying,
    Spoke,
)
from thinktui.clients.payloads import items, label, member, number, result_text, text

_CATEGORIES = categories(
    shell="bash",
    edit="edit multiedit write apply_patch patch",
    read="read",
    search="grep glob list lsp codesearch",
    web="webfetch websearch",
    plan="todowrite todoread",
    question="question",
    agent="task",
)


def _call_in(payload: Json) -> Call:
    return read_call(label(payload, "tool"), payload.get("args"), label(payload, "call_id"), _CATEGORIES)


def _after_words(translate: Callable[[Json], Event]) -> Callable[[Json], list[Event]]:
    """The plugin sends the agent's words with the next event, which saves starting a process for each."""

    def spoke(part: object) -> Spoke:
        started = number(part, "time", "start") or 0
        kind = "summary" if text(part, "type") == "reasoning" else "said"
        return Spoke(kind, text(part, "text"), started / 1000 if 0 < started < 2**43 else 0)

    return lambda payload: [*map(spoke, items(payload, "parts")), translate(payload)]


def _after_tool(payload: Json) -> Event:
    call, result = _call_in(payload), payload.get("result")
    code = number(result, "metadata", "exit")
    is_aborted = call.category == "shell" and code is None
    state = "unknown" if is_aborted else "ok"
    if code or member(result, "isError") is True:
        state = "failed"
    output = result_text(member(result, "output") or member(result, "content"))
    if answers := items(result, "metadata", "answers"):
        output = "\n".join(", ".join(map(text, items(answer))) for answer in answers)
    output = "" if call.todos else output
    for edit in call.edits:
        if member(result, "metadata", "exists") is False:
            edit.kind, edit.before = "add", ""
        edit.diff = text(result, "metadata", "filediff", "patch") or edit.diff
    return Ended(call, state, output, exit_code=code or None, takes_message=not is_aborted)


def _tool_error(payload: Json) -> Event:
    error = text(payload, "error")
    state = "unknown" if "abort" in error.lower() else "failed"
    if error.startswith("The user rejected"):
        state = "skipped"
    return Ended(_call_in(payload), state, error)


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
            "before": _after_words(lambda payload: Began(_call_in(payload))),
            "after": _after_words(_after_tool),
            "error": _after_words(_tool_error),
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
