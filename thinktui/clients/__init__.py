"""A client is one package in this folder, and nothing outside that package tests its name.

`contract.py` says what each of its parts gives. They are loaded when first needed, so that a hook loads only its own.
All but `install.py` keep to the rule on imports in `thinktui.hooks`, and none touches the spool.
"""

import os
import sys
from functools import cache, cached_property

from thinktui.clients.contract import Hooks, Live, Transcripts

_FOLDER = os.path.dirname(__file__)


class Client:
    """A part that is missing is stood in for by the contract's own class, which can do nothing."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._package = name.replace("-", "_")

    def __reduce__(self) -> tuple[object, tuple[str]]:
        """Between processes it goes by its name."""
        return named, (self.name,)

    @property
    def title(self) -> str:
        return str(self._about("TITLE"))

    @property
    def reasoning_advice(self) -> str:
        """Why it gives no summaries of the model's reasoning by default, and its own setting for them."""
        return str(self._about("REASONING_ADVICE"))

    @cached_property
    def hooks(self) -> Hooks:
        found = self.part("hooks", "HOOKS")
        return found if isinstance(found, Hooks) else Hooks()

    @cached_property
    def transcripts(self) -> Transcripts:
        found = self.part("transcript", "TRANSCRIPTS")
        return found if isinstance(found, Transcripts) else Transcripts()

    @cached_property
    def live(self) -> Live:
        found = self.part("live", "LIVE")
        return found if isinstance(found, Live) else Live()

    def has(self, part: str) -> bool:
        return os.path.isfile(os.path.join(_FOLDER, self._package, f"{part}.py"))

    def part(self, part: str, name: str) -> object:
        if not self.has(part):
            return None
        return _loaded(f"{self._package}.{part}")[name]

    def _about(self, name: str) -> object:
        return _loaded(self._package).get(name, "")


def _loaded(module: str) -> dict[str, object]:
    __import__(f"{__name__}.{module}")
    return vars(sys.modules[f"{__name__}.{module}"])


@cache
def every() -> dict[str, Client]:
    """By the name that users type."""
    folders = (name for name in sorted(os.listdir(_FOLDER)) if "." not in name)
    found = (Client(folder.replace("_", "-")) for folder in folders)
    return {client.name: client for client in found if client.has("__init__")}


def named(name: str) -> Client:
    if name not in every():
        raise ValueError(f"the client is one of {', '.join(every())}")
    return every()[name]


def with_history() -> dict[str, Client]:
    """Those whose conversations can be read in with nothing installed."""
    return {name: client for name, client in every().items() if client.transcripts.has_history}


def titles_with_history(joint: str = "and") -> str:
    *others, last = (client.title for client in with_history().values())
    return f"{', '.join(others)} {joint} {last}" if others else last
