"""Some clients connect anew for each call. This finds the `default` session that such a call goes on with."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from thinktui.core.model import fields
from thinktui.core.model.entries import Thought
from thinktui.core.model.errors import InvalidArguments, SpoolError
from thinktui.core.model.identity import Caller, file_id_of, project_tag
from thinktui.core.model.session import Session
from thinktui.core.model.tree import OPEN_FOR, is_plain
from thinktui.core.recording.arguments import Arguments
from thinktui.core.storage.reader import read_session
from thinktui.core.storage.spool import Spool


def later_step(sent: Mapping[str, Any]) -> dict[str, Any] | None:
    """Its fields, if the call is a step for the default session that does not start a chain."""
    try:
        arguments = Arguments(sent, fields.STEP)
    except InvalidArguments:
        return None
    is_later = arguments.values.get("thought_number", 1) > 1
    return arguments.values if is_later and arguments.session_name == fields.DEFAULT_SESSION else None


def owner_to_take_over(
    spool: Spool, caller: Caller, step: Mapping[str, Any], has_ended: Callable[[str, str], bool]
) -> str | None:
    """`has_ended` is asked of a session's owner and its last server. If two sessions fit equally, none is chosen."""
    since, start = time.time() - OPEN_FOR.total_seconds(), f"{fields.DEFAULT_SESSION}-{project_tag(caller.project)}"
    fitting: list[tuple[str, bool]] = []
    with suppress(SpoolError):
        for file_id in spool.sessions.ids():
            stat = spool.sessions.stat_of(file_id) if file_id.startswith(start) else None
            if stat is None or stat.modified < since:
                continue
            session = read_session(spool.sessions.path(file_id))
            if owner := _ended_owner(file_id, session, caller, has_ended):
                fitting += ((owner, is_same_total) for is_same_total in _fits(session, step))
    best = {owner for owner, is_same_total in fitting if is_same_total}
    if not best:
        best = {owner for owner, _ in fitting}
    return best.pop() if len(best) == 1 else None


def _ended_owner(file_id: str, session: Session, caller: Caller, has_ended: Callable[[str, str], bool]) -> str | None:
    last, key = next(session.agent_entries_newest_first(), None), session.key
    if not (isinstance(last, Thought) and key and key.owner and last.by.server):
        return None
    is_a_connections = ":" not in key.owner and file_id == file_id_of(key)
    is_alike = (key.project, last.by.client) == (caller.project, caller.author.client)
    if not (is_a_connections and is_alike):
        return None
    return key.owner if has_ended(key.owner, last.by.server) else None


def _fits(session: Session, step: Mapping[str, Any]) -> list[bool]:
    """For each open chain that the step could go on with, whether its total is the same."""
    number = step["thought_number"]
    chains = (chain for chain in session.tree.chains.values() if chain.open)
    # A branch or a revision may be numbered from any step before it.
    fits = []
    for chain in chains:
        follows_any_step = not is_plain(step) and chain.resolve(number - 1, None)
        if chain.stands_at(number - 1) or follows_any_step:
            fits.append(chain.total == step.get("total_thoughts"))
    return fits
