"""What lies in the past, out of the pane's room: the turns and chains that fold, and the rows that can wait."""

from collections.abc import Iterator
from typing import NamedTuple

from thinktui.core.model.digest import is_news
from thinktui.core.model.entries import Action, AgentWords, Entry, Prompt, Reply, Said, Step, Thought
from thinktui.core.model.session import Session
from thinktui.view.rows import Row

_LINES_OF_A_FOLD = 3
_PANES_AT_THE_END = 2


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
    past = set()
    for turn in turns[:last]:
        if turn.prompt and len(turn.entries) > 1 and turn not in waiting:
            past.add(turn.prompt.seq)
    return past


def past_chains(session: Session) -> set[int]:
    """All but the main agent's latest chain, and any that was still going on beside it."""
    if (latest := session.tree.latest_of(None)) is None:
        return set()
    others = (chain for chain in session.tree.chains.values() if chain is not latest)
    past = set()
    for chain in others:
        goes_on_beside_it = chain.open and chain.nodes[-1].seq >= latest.nodes[0].seq
        if not goes_on_beside_it:
            past.add(chain.id)
    return past


def with_room(session: Session, room: Room) -> set[int]:
    """The prompts and chains that may reach into the pane when the session's end is at its bottom."""
    found: set[int] = set()
    lines_left = room.height - (1 if room.is_outline else _LINES_OF_A_FOLD)
    for entry, lines in _from_the_end(session, room):
        if lines_left <= 0:
            break
        found |= _holders(session, entry)
        lines_left -= lines
    return found


def the_end(session: Session, room: Room) -> list[Entry] | None:
    """The last entries, which more than fill the pane, if their rows do not depend on the others."""
    entries: list[Entry] = []
    lines_left = _PANES_AT_THE_END * room.height
    for entry, lines in _from_the_end(session, room):
        entries.append(entry)
        lines_left -= lines
        if lines_left < 0 and _starts_afresh(entry, session):
            break
    if not room.height or len(session.entries) < 2 * len(entries):
        return None
    entries.reverse()
    return entries if _stand_alone(entries, session) else None


def are_enough(rows: list[Row], end: list[Entry], room: Room) -> bool:
    """Whether the rows of `the_end` surely fill the pane, and look as they would under all the others."""
    first = end[0]
    if isinstance(first, Step) and any(row.block == first.chain for row in rows) and rows[0].entry is not first:
        return False  # The step that opens them is folded away, and its lane with it.
    lines = 0
    for row in rows[1:]:
        lines += 1 if row.opens or row.is_call else _fewest_lines(row.entry, room)
    return lines >= room.height


def _starts_afresh(entry: Entry, session: Session) -> bool:
    """Its row does not depend on whether a chain is going on around it."""
    if entry.by.agent or not isinstance(entry, Step | Prompt | Said):
        return False
    chain = session.tree.latest_of(None)
    if isinstance(entry, Step) or chain is None:
        return True
    return chain.nodes[-1].seq < entry.seq and not chain.open


def _stand_alone(entries: list[Entry], session: Session) -> bool:
    """A reply, a sub-agent's work and a chain's steps are each drawn where they began, which may be further up."""
    seqs, call_ids = {entry.seq for entry in entries}, {entry.by.call_id for entry in entries}
    if any(isinstance(entry, Reply) and entry.answers not in seqs for entry in entries):
        return False
    sub_agents = session.activity.sub_agents
    if not all(about.call_id for about in sub_agents.values()):
        return False
    if any(sub_agents[entry.by.agent].call_id not in call_ids for entry in entries if entry.by.agent):
        return False
    begun_above = {entry.chain for entry in entries if isinstance(entry, Step)} - seqs
    if not begun_above:
        return True
    first = entries[0]
    if not isinstance(first, Step) or begun_above != {first.chain}:
        return False
    own = (chain for chain in session.tree.chains.values() if not chain.agent)
    others = (chain for chain in own if chain.id != first.chain)
    return all(chain.id in seqs or chain.nodes[-1].seq < first.chain for chain in others)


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


def _from_the_end(session: Session, room: Room) -> Iterator[tuple[Entry, int]]:
    """Each entry, with the fewest lines that it takes. One that is said again later may fold into that."""
    said: set[str] = set()
    for entry in reversed(session.entries.values()):
        is_repeated = isinstance(entry, Thought) and entry.thought in said
        yield entry, 0 if is_repeated else _fewest_lines(entry, room)
        said.add(entry.thought)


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
