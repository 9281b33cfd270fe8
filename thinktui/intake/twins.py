"""Some clients' hooks give a call no id, though the transcript does. The two are paired by name, arguments and order.

Whichever tells of a call first gives it its id in the session.
"""

import os
from collections.abc import Callable

from thinktui.clients.events import Approved, Asked, Began, Call, Delegated, Ended, Event

Twin = dict[str, str]
"""A call's `id`, `likeness`, id in the `transcript`, and the last that its `hook` told: `began` or `ended`."""

_KEPT = 60


def identify(twins: list[Twin], event: Event, *, is_copied: bool) -> None:
    """Gives the event's call its id."""
    if isinstance(event, Delegated):
        ids = {twin.get("transcript"): twin.get("id", "") for twin in twins}
        event.call_id = ids.get(event.call_id, event.call_id)
    if not (isinstance(event, Began | Ended | Asked | Approved) and (call := event.call)):
        return
    if is_copied:
        twin = _of_the_transcript(twins, call, has_ended=isinstance(event, Ended))
    else:
        twin = _of_a_hook(twins, call, has_ended=isinstance(event, Ended))
    if twin:
        call.id = twin.get("id", call.id)
    del twins[:-_KEPT]


def _of_the_transcript(twins: list[Twin], call: Call, *, has_ended: bool) -> Twin | None:
    # A start and an end may share one `Call`, which then has its id in the session already.
    twin = next((twin for twin in twins if call.id in (twin.get("transcript"), twin.get("id"))), None)
    if twin is None and call.likeness:
        untold = (each for each in twins if each.get("likeness") == call.likeness and "transcript" not in each)
        twin = next(untold, None) or _add(twins, call, call.id)
    if twin:
        twin.setdefault("transcript", call.id)
    if twin and has_ended:
        twin["is_over"] = "yes"
    return twin


def _of_a_hook(twins: list[Twin], call: Call, *, has_ended: bool) -> Twin | None:
    if not call.likeness:
        return None
    if has_ended:
        twin = _latest(twins, call, lambda twin: twin.get("hook") == "began")
        twin = twin or _latest(twins, call, lambda twin: "hook" not in twin)
    else:
        twin = _latest(twins, call, lambda twin: "hook" not in twin and "is_over" not in twin)
    twin = twin or _add(twins, call, f"{call.likeness}-{os.urandom(3).hex()}")
    twin["hook"] = "ended" if has_ended else "began"
    return twin


def _latest(twins: list[Twin], call: Call, fits: Callable[[Twin], bool]) -> Twin | None:
    return next((twin for twin in reversed(twins) if twin.get("likeness") == call.likeness and fits(twin)), None)


def _add(twins: list[Twin], call: Call, call_id: str) -> Twin:
    twins.append({"id": call_id, "likeness": call.likeness})
    return twins[-1]
