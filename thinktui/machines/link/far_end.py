"""`thinktui link`: the far end of a pipe, on standard input and output. It serves only this machine's own sessions."""

import json
import os
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import assert_never

import msgspec

from thinktui import __version__
from thinktui.clients.events import Answer
from thinktui.core.model.digest import Digest
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.text import cut, well_formed
from thinktui.core.storage.reader import read_session
from thinktui.machines.cache import SessionCache
from thinktui.machines.contract import Trashed
from thinktui.machines.link import messages
from thinktui.machines.link.messages import Done, Failed, FromFar, FromNear, LinkError
from thinktui.machines.link.parser import Parser
from thinktui.machines.local import LocalMachine

_PATIENCE_SECONDS = 60
_LOOK_SECONDS = 0.2
_TOO_LATE = "It came too late, and was not carried out."

Inbox = SimpleQueue[FromNear | set[str] | None]
"""Messages, and the ids of sessions that have changed. None is the end of the input."""


def serve(machine: LocalMachine, while_followed: Callable[[SessionCache, Event], object]) -> None:
    """`while_followed` runs in a thread, until its event is set."""
    inbox: Inbox = SimpleQueue()
    Thread(target=_listen, args=(inbox,), daemon=True).start()
    with suppress(BrokenPipeError, Empty):
        _send(messages.Greeting(__version__, time.time(), messages.kinds_from_near()))
        first = inbox.get(timeout=_PATIENCE_SECONDS)
        try:
            if isinstance(first, messages.Follow):
                from thinktui.machines.link.far_stream import stream

                stream(machine, first, inbox, _send, while_followed)
            elif isinstance(first, messages.Show):
                _show(machine, first, inbox)
            elif isinstance(first, messages.PlainOrder):
                _send(_carry_out(machine, first))
        except ThinktuiError as error:
            if isinstance(first, messages.Follow):
                raise
            _send(Failed(_words(str(error))))


def _listen(inbox: Inbox) -> None:
    parser: Parser[FromNear] = Parser(msgspec.json.Decoder(FromNear))
    with suppress(OSError, LinkError):
        while chunk := os.read(sys.stdin.fileno(), 65536):
            for message in parser.feed(chunk):
                inbox.put(message)
    inbox.put(None)


def _send(message: FromFar) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(message) + b"\n")
    sys.stdout.buffer.flush()


def _check_deadline(order: messages.Order) -> None:
    if time.time() > order.deadline:
        raise ThinktuiError(_TOO_LATE)


def _carry_out(machine: LocalMachine, order: messages.PlainOrder) -> Done:
    _check_deadline(order)
    match order:
        case messages.Reply():
            entries = read_session(machine.spool.sessions.path(order.id)).entries.values()
            about = next((entry for entry in entries if entry.id == order.about), None)
            return Done(sent=machine.reply(order.id, order.text, about), size=_size_of(machine, order.id))
        case messages.Withdraw():
            return Done(_words(machine.withdraw(order.id, order.seq)), size=_size_of(machine, order.id))
        case messages.Hold():
            machine.hold(order.id)
            return Done()
        case messages.Release():
            return Done(ids=[order.id] if machine.release(order.id) else [])
        case messages.Rename():
            machine.rename(order.id, order.title)
            return Done(size=_size_of(machine, order.id))
        case messages.Clear():
            return Done(ids=[item.id for item in machine.clear(order.ids, order.by)])
        case messages.Undo():
            return Done(ids=list(filter(messages.is_a_file_name, machine.undo())))
        case messages.Restore():
            return Done(ids=list(map(machine.restore, _trashed([order.id]))))
        case messages.Purge():
            machine.purge(_trashed(order.trashed), order.ids)
            return Done()
        case messages.Jump():
            return Done(_words(machine.select_pane(_digest(machine, order.id))))
        case messages.Look():
            machine.look(_digest(machine, order.id))
            return Done(size=_size_of(machine, order.id))
        case _:
            assert_never(order)


def _show(machine: LocalMachine, order: messages.Show, inbox: Inbox) -> None:
    """It waits for a denial, for as long as the request does."""
    sessions = SessionCache(machine.spool)
    open_calls = sessions.session(order.id).activity.open_calls
    with closing(machine.request(sessions.digest(order.id), open_calls, order.seq)) as request:
        tool, folder = _words(request.tool), _words(request.folder)
        _send(messages.Shown(tool, request.category, json.dumps(request.arguments), folder, request.also_denied))
        while request.is_open():
            try:
                denial = inbox.get(timeout=_LOOK_SECONDS)
            except Empty:
                continue
            if isinstance(denial, messages.Deny):
                _check_deadline(denial)
                _send(Done(ids=[order.id] if request.answer(Answer(False, denial.message)) else []))
            return


def _digest(machine: LocalMachine, file_id: str) -> Digest:
    return SessionCache(machine.spool).digest(file_id)


def _size_of(machine: LocalMachine, file_id: str) -> int:
    stat = machine.spool.sessions.stat_of(file_id)
    return stat.size if stat else 0


def _trashed(ids: list[str]) -> list[Trashed]:
    return list(filter(None, map(Trashed.parse, ids)))


def _words(text: str) -> str:
    return cut(well_formed(text), 10_000)
