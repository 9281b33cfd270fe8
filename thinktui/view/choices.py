"""The choices of a picker, narrowed by what has been typed."""

from typing import NamedTuple

from thinktui.view.scroller import Scroller


class Choice(NamedTuple):
    """A line of a picker, and the key that does the same."""

    id: str
    words: str
    key: str = ""


class Choices:
    """All of them, those shown, and the cursor among those."""

    def __init__(self, choices: list[Choice], selected: str = "") -> None:
        self.all = self.shown = choices
        self.cursor = next((index for index, choice in enumerate(choices) if choice.id == selected), 0)
        self.scroller = Scroller()
        self._words: list[str] = []

    @property
    def selected(self) -> Choice | None:
        return self.shown[self.cursor] if self.shown else None

    def with_key(self, key: str) -> Choice | None:
        if not key:
            return None
        return next((choice for choice in self.all if choice.key == key), None)

    def move(self, by: int) -> None:
        self.cursor = max(0, min(self.cursor + by, len(self.shown) - 1))

    def narrow(self, text: str) -> None:
        """To those with every word, in their own words or in their name in config.toml. The closest come first."""
        words = text.lower().split()
        if words != self._words:
            found = self.all
            for word in words:
                found = [choice for choice in found if word in f"{choice.words} {choice.id}".lower()]
            self.shown = sorted(found, key=lambda choice: not choice.words.lower().startswith(" ".join(words)))
            self._words, self.cursor = words, 0
