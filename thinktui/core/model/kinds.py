"""The one table of the kinds of entry: what each is called, and how it is marked."""

from typing import NamedTuple

from thinktui.core.model.entries import (
    Action,
    Compaction,
    Entry,
    Note,
    Notice,
    Prompt,
    ReasoningSummary,
    Refusal,
    Reply,
    Rewind,
    Said,
    Step,
)


class Kind(NamedTuple):
    title: str
    """On screen."""
    caption: str
    """In an export, whose reader may be someone else."""
    about: str
    """To the agent, in a reply to it."""
    mark: tuple[str, str]
    """A glyph, and its style."""
    text_style: str = ""


KINDS: dict[type[Entry], Kind] = {
    Step: Kind("Step", "Step", "step", ("●", "primary")),
    Note: Kind("Note", "Note", "a think note", ("◇", "note")),
    Refusal: Kind("Refused call", "Refused call", "a refused call", ("✗", "error")),
    Reply: Kind("Your reply", "Reply from the user", "my reply", ("»", "user bold"), "user"),
    Prompt: Kind("Your prompt", "Prompt from the user", "the task", ("❯", "prompt"), "prompt"),
    Action: Kind("Call", "Call", "your call", ("◌", "accent"), "muted"),
    Said: Kind("The agent said", "The agent said", "what you said", ("«", "accent")),
    ReasoningSummary: Kind("Reasoning summary", "Summary of reasoning", "your reasoning", ("~", "muted"), "soft"),
    Notice: Kind("Notice", "Notice from thinktui", "a notice", ("!", "warning bold"), "warning"),
    Compaction: Kind("Compaction", "Compaction", "the compaction", ("≡", "muted"), "muted"),
    Rewind: Kind("Rewind", "Rewind", "the rewind", ("↶", "warning"), "warning"),
}


def kind(entry: Entry) -> Kind:
    return KINDS[type(entry)]
