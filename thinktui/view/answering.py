"""The state of the dialog in which the user answers a request. Nothing else in thinktui can allow a call."""

from typing import NamedTuple

from thinktui.clients.contract import Request
from thinktui.clients.events import Answer
from thinktui.clients.payloads import items, member, text
from thinktui.view.scroller import Scroller

SETTLE_SECONDS = 0.4
"""A key that comes sooner than this after the request was drawn was meant for something else."""


class Question(NamedTuple):
    words: str
    options: list[tuple[str, str]]
    takes_several: bool


def _question(asked: object) -> Question:
    options = [(text(option, "label"), text(option, "description")) for option in items(asked, "options")[:9]]
    takes_several = member(asked, "multiSelect") is True or member(asked, "multiple") is True
    return Question(text(asked, "question"), options, takes_several)


class Answering:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.scroller = Scroller()
        self.questions: list[Question] = []
        if request.category == "question":
            self.questions = [_question(asked) for asked in items(request.arguments, "questions")]
        self.choices: list[list[str]] = [[]]
        """The labels chosen for each question so far."""
        self.is_denying = self.has_ended = self.was_seen_whole = False
        self._drawn_at: float | None = None

    @property
    def question(self) -> Question | None:
        return self.questions[len(self.choices) - 1] if self.questions else None

    def drawn(self, now: float) -> None:
        self._drawn_at = self._drawn_at or now
        self.was_seen_whole = self.was_seen_whole or self.scroller.is_at_edge(1)

    def counts(self, pressed_at: float) -> bool:
        return self._drawn_at is not None and pressed_at > self._drawn_at + SETTLE_SECONDS

    def press(self, key: str) -> Answer | None:
        """The answer, once a key completes one."""
        self.is_denying = key == "n"
        if not self.request.can_be_allowed:
            return None
        if (question := self.question) is None:
            return Answer(True) if key == "y" and self.was_seen_whole else None
        chosen = self.choices[-1]
        if key in map(str, range(1, len(question.options) + 1)):
            label = question.options[int(key) - 1][0]
            if label in chosen:
                chosen.remove(label)
            else:
                chosen.append(label)
            if question.takes_several:
                return None
        elif not (key == "enter" and chosen):
            return None
        if len(self.choices) == len(self.questions):
            return Answer(True, choices=self.choices)
        self.choices.append([])
        self.scroller, self._drawn_at = Scroller(), None
        return None
