"""Whether a session can get a reply, and what one is about unless the user says."""

from itertools import takewhile

from thinktui.core.model.entries import Entry, Prompt, Step
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.session import Session

MAX_REPLY_CHARACTERS = 10_000


def check_reachable(session: Session) -> None:
    if not session.activity.is_reachable and (last := next(session.agent_entries_newest_first(), None)):
        raise ThinktuiError(
            "this session is only read from a transcript, so no reply or hold can reach its agent. "
            f"For that, run `thinktui install {last.by.client} --hooks` and restart the client."
        )


def usual_subject(session: Session, held_call: str | None) -> Entry | None:
    activity = session.activity
    if not activity.working and activity.turns[-1].conclusion:
        return activity.turns[-1].conclusion
    for entry in takewhile(lambda entry: not isinstance(entry, Prompt), session.agent_entries_newest_first()):
        if entry.thought == held_call if held_call else isinstance(entry, Step):
            return entry
    return next(session.agent_entries_newest_first(), None)
