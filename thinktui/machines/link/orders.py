"""Sends an order with a deadline on the far end's clock. We wait well past that, so none begins after we give up."""

import time

from msgspec.structs import replace

from thinktui.clients.contract import Request
from thinktui.clients.events import Answer
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.text import one_line, well_formed
from thinktui.machines.contract import CannotAnswer
from thinktui.machines.link.messages import Deny, Done, Failed, FromFar, LinkError, PlainOrder, Show, Shown
from thinktui.machines.link.parser import arguments_in
from thinktui.machines.link.pipe import CannotDo, Pipe
from thinktui.machines.link.route import route_to
from thinktui.machines.mirror import TIMED_OUT, Mirror

_CONNECT_SECONDS = 10
_GLANCE_SECONDS = 0.2
DEADLINE_SECONDS = 3
_WORK_SECONDS = 6
"""An order that is begun at its deadline may still wait for a lock, and then for a client."""


def carry_out(mirror: Mirror, command: tuple[str, ...], order: PlainOrder) -> Done:
    with _opened(mirror, command) as pipe:
        return _done(pipe, mirror.name, order)


class RemoteRequest(Request):
    can_be_allowed = False

    def __init__(self, mirror: Mirror, command: tuple[str, ...], file_id: str, seq: int | None) -> None:
        self._name, self._pipe = mirror.name, _opened(mirror, command)
        try:
            shown = _result(self._pipe, Show(file_id, seq))
            if isinstance(shown, Failed):
                raise CannotAnswer(f"On {self._name}: {one_line(shown.words, 400)}")
            if not isinstance(shown, Shown):
                raise LinkError("it sent what was not asked for")
            self.arguments = arguments_in(shown.arguments_json)
        except LinkError as error:
            self.close()
            raise ThinktuiError(f"The request on {self._name} cannot be shown: {error}.") from None
        except CannotAnswer:
            self.close()
            raise
        self.tool, self.category, self.folder = shown.tool, shown.category, shown.folder
        self.also_denied = shown.also_denied

    def is_open(self) -> bool:
        return not self._pipe.has_ended

    def answer(self, answer: Answer) -> bool:
        if answer.allows:
            raise CannotAnswer(f"Only a key press on {self._name} can allow it.")
        if not self.is_open():
            return False
        try:
            return bool(_done(self._pipe, self._name, Deny(well_formed(answer.message))).ids)
        except ThinktuiError as error:
            raise CannotAnswer(str(error)) from None

    def close(self) -> None:
        self._pipe.close()


def _opened(mirror: Mirror, command: tuple[str, ...]) -> Pipe:
    pipe, deadline = None, time.monotonic() + _CONNECT_SECONDS
    try:
        _refuse_if_stale(mirror)
        pipe = Pipe(route_to(mirror, command))
        while not pipe.has_greeted(_GLANCE_SECONDS):
            _refuse_if_stale(mirror)
            if time.monotonic() > deadline:
                raise LinkError(TIMED_OUT)
    except LinkError as error:
        if pipe:
            pipe.close()
        raise ThinktuiError(f"Nothing was sent to {mirror.name}: {error}.") from None
    return pipe


def _refuse_if_stale(mirror: Mirror) -> None:
    """The user cannot know what they would be acting on."""
    if trouble := mirror.state().trouble:
        raise LinkError(trouble)


def _done(pipe: Pipe, name: str, order: PlainOrder | Deny) -> Done:
    try:
        result = _result(pipe, order)
        if not isinstance(result, Done | Failed):
            raise LinkError("it sent what was not asked for")
    except CannotDo as error:
        raise ThinktuiError(f"Nothing was sent to {name}: {error}.") from None
    except LinkError as error:
        raise ThinktuiError(f"It may have arrived, but {name} has not confirmed it: {error}.") from None
    if isinstance(result, Failed):
        raise ThinktuiError(f"On {name}: {one_line(result.words, 400)}")
    return result


def _result(pipe: Pipe, order: PlainOrder | Show | Deny) -> FromFar:
    pipe.send(replace(order, deadline=pipe.far_now + DEADLINE_SECONDS))
    if (result := pipe.next_message(DEADLINE_SECONDS + _WORK_SECONDS)) is None:
        raise LinkError(TIMED_OUT)
    return result
