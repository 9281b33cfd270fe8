"""Which turns and chains are past, and fold: those that have been read, and for which the pane has no room."""

from typing import NamedTuple

from thinktui.core.model.digest import is_news
from thinktui.core.model.entries import Action, AgentWords, Entry, Prompt, Step
from thinktui.core.model.session import Session

_LINES_OF_A_FOLD = 3


class Room(NamedTuple):
    """The pane, in cells."""

    width: int = 1
    height: int = 0
    is_outline: bool = False


def past_turns(session: Session) -> set[int]:
    """Those before the last in which the agent did anything, unless a reply in one is still queued."""
    turns = session.activity.turns
    last = next((index for index in reversed(range(len(turns))) if len(turns[index].entries) > 1), 0)
    waiting = {session.activity.turn_of(reply.answers) for reply in session.queued.values()}
    return {turn.prompt.seq for turn in turns[:last] if turn.prompt and len(turn.entries) > 1 and turn not in waiting}


def past_chains(session: Session) -> set[int]:
    """All but the main agent's latest chain, and any that was still going on beside it."""
    if (latest := session.tree.latest_of(None)) is None:
        return set()
    others = (chain for chain in session.tree.chains.values() if chain is not latest)
    return {chain.id for chain in others if not (chain.open and chain.nodes[-1].seq >= latest.nodes[0].seq)}


def with_room(session: Session, room: Room) -> set[int]:
    """The prompts and chains that may reach into the pane when the session's end is at its bottom."""
    found: set[int] = set()
    lines_left = room.height - (1 if room.is_outline else _LINES_OF_A_FOLD)
    for entry in reversed(session.entries.values()):
        if lines_left <= 0:
            break
        found |= _holders(session, entry)
        lines_left -= _fewest_lines(entry, room)
    return found


def with_unread_words(session: Session, read_until: float) -> set[int]:
    found: set[int] = set()
    for entry in reversed(session.entries.values()):
        if entry.created_at.timestamp() <= read_until:
            break
        if is_news(entry):
            found |= _holders(session, entry)
    return found


def _holders(session: Session, entry: Entry) -> set[int]:
    """The seqs by which its turn and its chain are folded."""
    turn = session.activity.turn_of(entry.seq)
    holders = {turn.prompt.seq} if turn and turn.prompt else set()
    if isinstance(entry, Step):
        holders.add(entry.chain)
    return holders


def _fewest_lines(entry: Entry, room: Room) -> int:
    """It errs low, since something that stays open out of sight does no harm. Nothing has to be drawn for it."""
    if entry.by.agent:
        return 0
    if isinstance(entry, Action):
        return 1 if entry.files else 0
    if room.is_outline or not isinstance(entry, AgentWords | Prompt):
        return 1
    lines = entry.thought[: room.width * room.height].strip().split("\n")
    return 1 + sum(1 + len(line) // (2 * room.width) for line in lines if line)
