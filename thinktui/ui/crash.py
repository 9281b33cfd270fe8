"""A crash report that holds no thoughts."""

from collections.abc import Iterable

from rich.console import Console, ConsoleOptions, RenderableType
from rich.segment import Segment
from textual import constants


class DiscreetConsole(Console):
    """Stands in for the app's console, which draws its crash report. That would list every local variable."""

    def __init__(self, usual: Console) -> None:
        super().__init__(
            color_system=constants.COLOR_SYSTEM,  # type: ignore[arg-type]
            file=usual.file,
            highlight=False,
            emoji=False,
            no_color=False,  # Textual obeys NO_COLOR in its own way.
            legacy_windows=False,
            force_terminal=True,
            safe_box=False,
        )

    def render(self, renderable: RenderableType, options: ConsoleOptions | None = None) -> Iterable[Segment]:
        # Known by its field, because importing `rich.traceback` would delay the first paint.
        if trace := getattr(renderable, "trace", None):
            for stack in trace.stacks:
                for frame in stack.frames:
                    frame.locals = None
        return super().render(renderable, options)
