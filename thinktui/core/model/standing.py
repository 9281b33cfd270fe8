"""How a session stands, and what it needs of the user. The monitor, `ls` and `status` all ask here."""

from typing import Literal, NamedTuple, assert_never

from thinktui.core.model.digest import ABANDONED_SECONDS, WAITING_SECONDS, Digest
from thinktui.core.model.identity import is_copy

QUIET_SECONDS = 120
LATELY_SECONDS = 600
"""For this long after its last word, an agent that is gone, or was going round in circles, needs the user."""

Status = Literal["live", "idle", "done", "held", "gone", "waiting", "unreachable"]
Need = Literal["permission", "question", "held", "clash", "error", "looping", "gone", "your_turn"]
"""The most urgent first."""
Counted = Literal["needs_you", "your_turn", "working"]


class Surroundings(NamedTuple):
    """What a session's own lines cannot tell. It is known only on the session's own machine."""

    now: float
    is_running: bool = False
    """Its digest's `runner` is."""
    is_held: bool = False
    has_clash: bool = False
    is_unreachable: bool = False
    """Its machine is, so nothing is known of the present."""


class Standing(NamedTuple):
    status: Status
    need: Need | None
    is_open: bool
    """Its client is still there. Where no process is known, that goes by how long it has been quiet."""
    is_at_work: bool
    """One that has gone quiet in mid-turn still is, for as long as its client is known to be there."""

    @property
    def counts_as(self) -> Counted | None:
        """In a status bar."""
        if self.need == "your_turn":
            return "your_turn"
        if self.need:
            return "needs_you"
        return "working" if self.is_at_work else None


def standing_of(digest: Digest, around: Surroundings) -> Standing:
    if around.is_unreachable:
        return Standing("unreachable", None, is_open=False, is_at_work=False)
    quiet = around.now - digest.updated_at.timestamp()
    status = (
        "held" if around.is_held else _status(digest, quiet, has_ended=bool(digest.runner and not around.is_running))
    )
    is_open = _is_open(digest, quiet, around.is_running)
    need = _need(digest, status, quiet, is_open=is_open, has_clash=around.has_clash)
    return Standing(status, need, is_open, _is_at_work(digest, status, quiet, is_open))


def _status(digest: Digest, quiet: float, *, has_ended: bool) -> Status:
    # Its server may well be running, but writes to the session that the copy stands beside.
    is_written_to = not is_copy(digest.id)
    # While the client is known to run, only it can say that a request is over.
    patience = ABANDONED_SECONDS if digest.runner else WAITING_SECONDS
    is_recent = is_written_to and quiet < QUIET_SECONDS
    is_asking = is_written_to and digest.ask is not None and quiet < patience
    match digest.phase:
        case "ended":
            return "waiting" if is_asking and not has_ended else "done"
        case "cut short":
            return "gone"
        case "working":
            # Some transcripts never say that a turn has ended.
            if not (digest.is_reachable or is_recent) and digest.has_concluded:
                return "done"
            if quiet > ABANDONED_SECONDS or has_ended:
                return "gone"
            if is_asking:
                return "waiting"
        case None:
            if not digest.mid_chain and (digest.ends_with_step or not is_recent):
                return "done"
            if has_ended:
                return "gone" if digest.mid_chain else "done"
        case _:
            assert_never(digest.phase)
    return "live" if is_recent else "idle"


def _is_open(digest: Digest, quiet: float, is_running: bool) -> bool:
    if digest.is_closed or digest.phase is None or is_copy(digest.id):
        return False
    if digest.runner:
        return is_running and quiet < ABANDONED_SECONDS
    return quiet < WAITING_SECONDS


def _need(digest: Digest, status: Status, quiet: float, *, is_open: bool, has_clash: bool) -> Need | None:
    is_recent = quiet < LATELY_SECONDS
    if status == "held":
        return "held"
    if status == "waiting":
        return "question" if digest.ask and digest.ask.is_question else "permission"
    if has_clash:
        return "clash"
    if digest.retries and is_open and status != "done":
        return "error"
    if status != "done":
        if not is_recent:
            return None
        if status == "gone":
            return "gone"
        return "looping" if digest.looping else None
    # A transcript alone never says whether its client is still open.
    is_waiting_for_a_prompt = is_open and digest.is_reachable and not digest.is_headless
    if digest.error and (is_waiting_for_a_prompt or is_recent):
        return "error"
    return "your_turn" if is_waiting_for_a_prompt else None


def _is_at_work(digest: Digest, status: Status, quiet: float, is_open: bool) -> bool:
    if status != "idle":
        return status == "live"
    if quiet < (WAITING_SECONDS if digest.phase else LATELY_SECONDS):
        return True
    return bool(digest.runner) and is_open
