"""From a call's arguments to a step, by the same rules whichever server answered the call."""

from collections.abc import Callable
from typing import Any

from thinktui.core.model.entries import Note, Refusal, Step
from thinktui.core.model.session import Session
from thinktui.core.model.text import cut, well_formed
from thinktui.core.model.tree import Tree
from thinktui.core.recording.arguments import Arguments

_REFUSED_CHARACTERS = 4000


def read_unnumbered(arguments: Arguments, agent: str | None, read_session: Callable[[], Session]) -> None:
    """Puts the fields of the dialect without numbers in terms of the others."""
    sent = arguments.values
    sent.pop("action", None)
    if sent.keys().isdisjoint(("next_thought_needed", "total_thoughts")):
        # With no total to go by, every step would be the last of its chain.
        sent["next_thought_needed"] = True
        arguments.warnings.append("next_thought_needed was missing; assumed true")
    if label := sent.pop("explore", None):
        sent["branch_id"] = label
    if snippet := sent.pop("revise", None):
        sent["is_revision"] = True
        if number := _number_of_step_with(snippet, read_session(), agent):
            sent["revises_thought"] = number
        else:
            arguments.set_aside["revise"] = snippet
            arguments.warnings.append("revise matches no step of this chain; kept as a revision without a link")


def with_counters(arguments: Arguments, tree: Tree, agent: str | None, *, numbered: bool) -> dict[str, Any]:
    """The fields to store. Without `numbered`, the dialect has no counters, so to fill them in is no cause to warn."""
    sent = arguments.values.copy()
    sent.pop("session_id", None)
    sent.pop("previous_steps", None)  # They are stored already.
    if not numbered:
        sent.setdefault("total_thoughts", 1)
    for name, value in tree.missing_counters(sent, agent).items():
        sent[name] = value
        if numbered or name != "thought_number":
            arguments.warnings.append(f"{name} was missing; assumed {str(value).lower()}")
    sent["total_thoughts"] = max(sent["total_thoughts"], sent["thought_number"])
    return sent


def new_step(head: dict[str, Any], sent: dict[str, Any], arguments: Arguments, tree: Tree) -> Step:
    chain, parent, revises = tree.place(sent, head["seq"], head["created_at"], head["by"].agent)
    return Step(**head, chain=chain, parent=parent, revises=revises, extra=arguments.set_aside or None, **sent)


def new_note(head: dict[str, Any], arguments: Arguments) -> Note:
    sent = arguments.values
    return Note(
        **head, thought=sent["thought"], how_hard=sent.get("how_hard", "hard"), extra=arguments.set_aside or None
    )


def new_refusal(head: dict[str, Any], thought: str, reason: str) -> Refusal:
    return Refusal(
        **head, thought=well_formed(cut(thought, _REFUSED_CHARACTERS)), reason=well_formed(cut(reason, 1000))
    )


def _number_of_step_with(snippet: str, session: Session, agent: str | None) -> int | None:
    chain, wanted = session.tree.latest_of(agent), _words(snippet)
    for node in reversed(chain.nodes if chain else ()):
        if wanted in _words(session.entries[node.seq].thought):
            return node.number
    return None


def _words(text: str) -> str:
    return " ".join(text.casefold().split())
