"""The spool and its rules. The names in `__all__` are the public Python API; the modules are internal."""

TYPE_CHECKING = False  # Not from typing, which the hook command has no time to import.
if TYPE_CHECKING:
    from thinktui.core.model.entries import Recommendation
    from thinktui.core.model.errors import InvalidArguments, SpoolError, ThinktuiError
    from thinktui.core.model.results import Cleared, History, Message, StepResult
    from thinktui.core.recording.store import ThinkingStore

__all__ = [
    "Cleared",
    "History",
    "InvalidArguments",
    "Message",
    "Recommendation",
    "SpoolError",
    "StepResult",
    "ThinkingStore",
    "ThinktuiError",
]


def __getattr__(name: str) -> object:
    # Loaded on first use: the server answers its handshake before it can afford these imports.
    from importlib import import_module

    if name in __all__:
        for module_name in ("model.errors", "model.results", "model.entries", "recording.store"):
            if value := getattr(import_module(f"{__name__}.{module_name}"), name, None):
                return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
