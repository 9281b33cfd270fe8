"""What is done about one event, whether the hook command or the server received it."""

import os
import time
from collections.abc import Callable

from thinktui.clients import Client
from thinktui.clients.events import (
    Answered,
    Approved,
    Asked,
    Began,
    Call,
    Ended,
    Event,
    Finished,
    Json,
    Marked,
    Prompted,
)
from thinktui.core.files import open_regular
from thinktui.core.storage.hook_spool import HookSpool, timestamp
from thinktui.intake.conversation import Conversation
from thinktui.intake.lines import fields_of, our_tool
from thinktui.intake.reader import read_for_a_hook
from thinktui.intake.recorder import Recorder
from thinktui.intake.sifting import Scope

_WAKE = "thinktui_wake"
"""No client's own event: our plugins send it."""
_LATEST_SECONDS = 60
_LOG_BYTES = 32 * 1024
_WINDOW_VARIABLES = (
    "TMUX",
    "TERM_PROGRAM",
    "ZELLIJ_SESSION_NAME",
    "ZELLIJ_PANE_ID",
    "WEZTERM_PANE",
    "WEZTERM_UNIX_SOCKET",
    "KITTY_LISTEN_ON",
)


def is_switched_off() -> bool:
    return os.environ.get("THINKTUI_HOOKS", "").strip().lower() in ("off", "0", "false", "no")


def handle_event(
    client: Client,
    payload: Json,
    spool: HookSpool,
    project: str | None,
    *,
    answers: bool | None = None,
    is_cancelled: Callable[[], bool] | None = None,
) -> Json | None:
    """Record one event, and return the answer for the client if there is one.

    `answers` is None in the server, which is not told. Without `is_cancelled`, the client gives up by a signal.
    """
    translate, origin = client.hooks.events.get(str(payload.get("hook_event_name"))), client.hooks.origin(payload)
    if payload.get("hook_event_name") == _WAKE and origin and origin.conversation:
        return _wake(Conversation(spool, client, origin, project), payload)
    if not (translate and origin and origin.conversation and (events := translate(payload))):
        return None
    with Conversation(spool, client, origin, project) as conversation:
        conversation.is_cancelled = is_cancelled
        recorder = Recorder(conversation)
        if conversation.is_new:
            from thinktui.core.storage.leftovers import forget_the_old

            forget_the_old(spool.root)
        *earlier, event = events
        if answers is not None:
            conversation.memory.answers = answers
        process, was_in_turn = conversation.memory.process, conversation.memory.is_in_turn
        if not _remember(conversation, event):
            return None
        if isinstance(event, Marked) and not spool.has_session(conversation.file_id):
            return None
        _read_transcript(recorder, event, goes_on=was_in_turn and process == conversation.memory.process)
        for each in earlier:
            recorder.add(each)
        if isinstance(event, Asked) and event.takes_answer and event.call and answers:
            return _wait_for_answer(recorder, event, event.call)
        message, stops_call = _meet(recorder, event)
    return client.hooks.answer(payload, message, stops_call=stops_call) if message else None


def _wake(conversation: Conversation, payload: Json) -> Json | None:
    from thinktui.hooks.waking import answer_wake

    if not os.path.exists(conversation.path):
        return None
    with conversation:
        return None if conversation.memory.is_headless else answer_wake(conversation, payload)


def _remember(conversation: Conversation, event: Event) -> bool:
    """What the monitor needs to find the client. False if the event is a chore of the client's own."""
    memory, origin = conversation.memory, conversation.origin
    memory.conversation = origin.conversation
    if origin.agent:
        # Between turns, a client may have a model suggest the next prompt.
        if isinstance(event, Finished) and not memory.is_in_turn and origin.agent not in memory.agents:
            return False
        others = [agent for agent in memory.agents[-100:] if agent != origin.agent]
        memory.agents = others if isinstance(event, Finished) else [*others, origin.agent]
        return True
    memory.folder, memory.transcript = memory.folder or origin.folder, origin.transcript or memory.transcript
    conversation.follow_folder()
    memory.is_in_turn = not isinstance(event, Finished | Marked)
    if isinstance(event, Finished):
        memory.agents = memory.agents if event.still_working is None else event.still_working
    if isinstance(event, Prompted) and event.text:
        memory.agents = []
    if isinstance(event, Prompted) or (conversation.is_new and memory.continues):
        from thinktui.core.processes import find_client

        before, (memory.process, command) = memory.process, find_client(conversation.client.hooks.program)
        memory.watches_mail = memory.watches_mail and memory.process == before
        memory.is_headless = conversation.client.hooks.is_headless(command)
        memory.window = {name: os.environ[name] for name in _WINDOW_VARIABLES if name in os.environ}
    return True


def _read_transcript(recorder: Recorder, event: Event, *, goes_on: bool) -> None:
    """`goes_on` is for a client that was in mid-turn at its last hook."""
    is_at_an_edge = isinstance(event, Prompted) or (isinstance(event, Marked) and event.state == "closed")
    if recorder.conversation.source:
        recorder.conversation.bookmark.identify(event, is_copied=False)
    if isinstance(event, Began):
        # Only the hook can look at a file before it is edited, so its line is the one to keep.
        recorder.conversation.bookmark.note_call(event, is_copied=False)
    # A late transcript may not have come to the last turn's prompt yet.
    goes_on = goes_on or (recorder.conversation.client.hooks.has_a_late_transcript and _has_just_prompted(recorder))
    scope = Scope(is_between_turns=is_at_an_edge and not goes_on, is_at_turns_end=isinstance(event, Finished))
    read_for_a_hook(recorder, scope)


def _has_just_prompted(recorder: Recorder) -> bool:
    return any(time.time() - told_at < _LATEST_SECONDS for told_at in recorder.conversation.bookmark.prompts)


def _wait_for_answer(recorder: Recorder, event: Asked, call: Call) -> Json | None:
    conversation = recorder.conversation
    recorder.add(event)
    seq = recorder.store()
    if conversation.memory.is_headless or conversation.client.hooks.is_headless([]) or os.name != "posix":
        return None
    from thinktui.hooks.answering import wait_for_answer

    return wait_for_answer(conversation, call, seq)


def _meet(recorder: Recorder, event: Event) -> tuple[str, bool]:
    """Store the event that the client waits for. Returns what to tell the model, and whether the call is stopped."""
    conversation = recorder.conversation
    if isinstance(event, Finished):
        return _finish(recorder, event), False
    if isinstance(event, Answered):
        from thinktui.hooks.answering import record_outcome

        record_outcome(recorder, event)
        return "", False
    recorder.add(event)
    seq = recorder.store()
    if isinstance(event, Prompted | Marked):
        _look(conversation, "prompt" if isinstance(event, Prompted) else "end")
    if isinstance(event, Began) and our_tool(event.call):
        return "", False
    if isinstance(event, Began) and (reason := _wait_if_held(recorder, event.call, seq)) is not None:
        return reason, bool(reason)
    prompt = event.text if isinstance(event, Prompted) else ""
    return _messages(conversation, prompt) if event.takes_message else "", False


def _finish(recorder: Recorder, event: Finished) -> str:
    conversation, agent = recorder.conversation, recorder.conversation.origin.agent
    recorder.add_last_words(event)
    recorder.store()
    if event.takes_message and not agent and (messages := _messages(conversation)):
        recorder.add(Marked("resumed"))
        _store_if_possible(recorder)
        return messages
    recorder.add(event)
    recorder.store()
    if agent:
        conversation.memory.routes.pop(agent, None)
    _look(conversation, "glance" if event.still_working else "end")
    if conversation.client.hooks.has_a_late_transcript and not agent:
        from thinktui.core.detached import start_detached

        names = (conversation.client.name, conversation.origin.conversation, conversation.origin.transcript)
        start_detached("thinktui.intake.catching_up", conversation.spool.root, *names)
    return ""


def _look(conversation: Conversation, occasion: str) -> None:
    if conversation.memory.head_file:
        from thinktui.intake.tree.asking import ask_for_a_look

        ask_for_a_look(conversation, occasion)


def _wait_if_held(recorder: Recorder, call: Call, seq: int) -> str | None:
    """What to tell the model in place of the call's result. None if the call goes on."""
    conversation = recorder.conversation
    if not (held := next(filter(conversation.spool.has_hold, conversation.reachable_ids), None)):
        return None
    from thinktui.hooks import steering

    conversation.release()
    try:
        in_a_line = fields_of(call, conversation.workplace())["thought"]
        if not (reason := steering.wait_out_hold(conversation, held, in_a_line, seq)):
            return None
        recorder.add(Ended(call, "skipped", "Stopped by your reply."))
    except steering.RanOut:
        recorder.add(Approved(call, "time-out"))
        _store_if_possible(recorder)
        return None
    except steering.Interrupted:
        reason = ""
        recorder.add(Ended(call, "skipped", "Interrupted while it was held."))
        recorder.add(Marked("interrupted"))
    _store_if_possible(recorder)
    return reason


def _store_if_possible(recorder: Recorder) -> None:
    """Messages in hand have to go out."""
    from contextlib import suppress

    with suppress(OSError):
        recorder.store()


def _messages(conversation: Conversation, prompt: str = "") -> str:
    if not (waiting := list(filter(conversation.spool.has_mail, conversation.reachable_ids))):
        return ""
    if conversation.is_cancelled and conversation.is_cancelled():
        return ""  # Nobody would read the answer.
    from thinktui.hooks import steering

    # Saved first, so that nothing can fail once the messages have left the queue.
    conversation.release()
    if prompt:
        steering.confirm_offers(conversation, waiting, prompt)
    return steering.take_messages(conversation, waiting, everything=bool(prompt))


def log_problem(spool: HookSpool, problem: str) -> None:
    try:
        spool.create()
        with open(
            open_regular(spool.path("hooks.log"), os.O_RDWR | os.O_CREAT | os.O_APPEND), "r+b", buffering=0
        ) as log:
            if log.seek(0, os.SEEK_END) > _LOG_BYTES:
                log.truncate(0)
            log.write(f"{timestamp(time.time())[:19]}Z {' '.join(problem[:300].split())}\n".encode(errors="replace"))
    except (OSError, ValueError):
        pass  # With the disk full, there is nowhere left to tell.
