"""Which of a transcript's events are still to be stored, by the rules in `bookmark.py`."""

import time
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from thinktui.clients.events import (
    Approved,
    Began,
    Ended,
    Event,
    Marked,
    Prompted,
    Rewound,
    Spoke,
    Titled,
    WasAside,
    Withdrawn,
)
from thinktui.core.model.checksum import checksum
from thinktui.intake.bookmark import Bookmark, Gap

_WORDS_KEPT = 20
_EARLIEST = 2 * 365 * 86400
_CLOCK_SLACK_SECONDS = 86400
"""A time is taken to be junk if it is earlier than the one, or further ahead than the other."""


class Scope:
    """How much a reader may copy. The past is only for those whom the user has asked for it."""

    def __init__(
        self,
        *,
        has_past: bool = False,
        has_approvals: bool = False,
        is_between_turns: bool = False,
        is_at_turns_end: bool = False,
    ) -> None:
        self.has_past, self.has_approvals, self.is_at_turns_end = has_past, has_approvals, is_at_turns_end
        self.is_between_turns = is_between_turns
        """A prompt that no hook told of then begins a run that had the hooks off."""


class Sifter:
    """It moves the bookmark's counts on, and notes in `gap` what a later reading of this stretch must know."""

    def __init__(self, bookmark: Bookmark, scope: Scope) -> None:
        self._bookmark, self._scope = bookmark, scope
        self.gap = Gap(bookmark.place)
        self.has_passed_over = self.has_stopped = self._is_in_an_unhooked_turn = False
        self.last_passed: Event | None = None
        """The newest event, if it was passed over and is the agent's words."""

    def new_among(self, events: Iterable[Event]) -> Iterator[Event]:
        titles: dict[str, Titled] = {}
        for event, following in pairwise(chain(dated(_apart_from(titles, events)), [Event()])):
            if self._bookmark.hooked_since and not 0 < event.at < self._bookmark.hooked_since:
                self._bookmark.identify(event, is_copied=True)
            if self._is_told(event, following):
                self.gap.told.append(id_of(event))
                if isinstance(event, Prompted) and event.is_aside:
                    yield _was_aside(event)
            elif self._begins_a_run_without_hooks(event):
                self.has_passed_over = self.has_stopped = True
                break
            elif self._is_past(event):
                self.has_passed_over = True
                self._note_passed(event)
            elif self._scope.has_approvals or _is_news(event):
                self._note_taken(event)
                yield event
        for by, title in titles.items():
            if self._bookmark.titles.get(by) != checksum(title.title):
                self._bookmark.titles[by] = checksum(title.title)
                yield title

    def _is_told(self, event: Event, following: Event) -> bool:
        bookmark = self._bookmark
        if isinstance(event, Began | Ended):
            if isinstance(event, Began):
                bookmark.said_at, self.last_passed = 0.0, None
            return bookmark.has_call(event)
        if isinstance(event, Spoke) and id_of(event) in bookmark.latest_words:
            return True
        if isinstance(event, Marked) and event.is_a_guess:
            return 0 < bookmark.hooked_since <= event.at
        if isinstance(event, Withdrawn):
            del bookmark.prompts[-1:]
            return True
        if isinstance(event, Prompted) and event.text and event.has_hook:
            # In a fork's replay, a prompt's turn had gone on before the hook came.
            if bookmark.prompts and not 0 < following.at < bookmark.prompts[0]:
                del bookmark.prompts[0]
                return True
            bookmark.last_words_by = 0.0
        if _is_said(event) and not isinstance(following, Began) and (event.at or time.time()) < bookmark.last_words_by:
            bookmark.last_words_by = 0.0
            return True
        return False

    def _begins_a_run_without_hooks(self, event: Event) -> bool:
        if not (self._scope.is_between_turns and isinstance(event, Prompted)):
            return False
        return bool(event.text) and event.has_hook

    def _is_past(self, event: Event) -> bool:
        if self._scope.has_past:
            return False
        if self._scope.is_between_turns and isinstance(event, Prompted) and event.text:
            self._is_in_an_unhooked_turn = True
        if self._is_in_an_unhooked_turn and not isinstance(event, Rewound):
            return True
        return 0 < event.at < self._bookmark.hooked_since

    def _note_passed(self, event: Event) -> None:
        if _is_said(event):
            self.last_passed = event

    def _note_taken(self, event: Event) -> None:
        bookmark = self._bookmark
        if isinstance(event, Began | Ended):
            bookmark.note_call(event, is_copied=True)
        elif isinstance(event, Spoke) and event.text.strip() and bookmark.hooked_since:
            bookmark.latest_words = [*bookmark.latest_words[-_WORDS_KEPT:], id_of(event)]
        if _is_said(event):
            bookmark.said_at, self.last_passed = event.at or time.time(), None


def untold_in(gap: Gap, events: Iterable[Event]) -> Iterator[Event]:
    told = set(gap.told)
    wanted = (event for event in dated(events) if _is_news(event))
    return (event for event in wanted if id_of(event) not in told)


def id_of(event: Event) -> str:
    return checksum(event.key)


def dated(events: Iterable[Event]) -> Iterator[Event]:
    """One without a time takes that of the one before."""
    at, latest = 0.0, time.time() + _CLOCK_SLACK_SECONDS
    for event in events:
        if _EARLIEST < event.at < latest:
            at = event.at
        event.at = at
        yield event


def _apart_from(titles: dict[str, Titled], events: Iterable[Event]) -> Iterator[Event]:
    """Only the last title counts, and it has no place among the others."""
    for event in events:
        if isinstance(event, Titled):
            titles[event.by] = event
        else:
            yield event


def _is_news(event: Event) -> bool:
    return not isinstance(event, Approved) or event.was_asked


def _was_aside(prompt: Prompted) -> WasAside:
    event = WasAside()
    event.at, event.key = prompt.at, f"{prompt.key} aside"
    return event


def _is_said(event: Event) -> bool:
    return isinstance(event, Spoke) and event.kind == "said" and bool(event.text.strip())
