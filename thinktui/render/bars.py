"""The bar above the panes, and the footer below them."""

from thinktui.core.model.text import one_line
from thinktui.core.storage.trash import EXPIRY_SECONDS
from thinktui.render.spans import Line, Span, joined, spread, width_of
from thinktui.view.hints import Hint
from thinktui.view.state import Monitor


def need_count(count: int) -> str:
    return f"{count} {'needs' if count == 1 else 'need'} you" if count else ""


def draw_top_bar(monitor: Monitor, banner: str, width: int) -> Line:
    name: Span = (" thinktui  ", "heading")
    if monitor.place == "trash":
        return spread(
            [name, ("Trash", "warning bold")], [(f"kept for {EXPIRY_SECONDS // 86400} days ", "muted")], width
        )
    if monitor.trouble:
        return spread([(" Not live ", "error reverse bold"), (f" {one_line(monitor.trouble)}", "error")], [], width)
    needs, chosen = monitor.sessions.needs, monitor.sessions.filter
    working: Span = (f"{len(needs.working)} working" * bool(needs.working), "success")
    parts: list[Span] = [
        (f" {need_count(len(needs.needy))} " * bool(needs.needy), "warning reverse bold"),
        working,
        ("following", "primary") if monitor.following else ("paused", "warning"),
        (f"{monitor.missed:,} new" * bool(monitor.missed), "accent bold"),
    ]
    left: Line = [name, (banner, "muted")]
    if chosen:
        left = [name, (" filter ", "accent reverse"), (f" {one_line(chosen.text)}", "accent")]
    # The filter is always in sight: the name and the count of workers give way to it.
    if width_of([*left[: 3 if chosen else 1], *joined(parts)]) + 2 > width:
        parts.remove(working)
        left = [(" ", ""), *left[1:]] if chosen else left
    return spread(left, [*joined(parts), (" ", "")], width)


def fitting(hints: list[Hint], width: int) -> list[Hint]:
    """The last two always stay. Before them, the later give way."""
    hints = list(hints)
    while len(hints) > 2 and width_of(draw_hints(hints)) > width:
        del hints[-3]
    return hints


def draw_hints(hints: list[Hint]) -> Line:
    return [span for hint in hints for span in ((f" {hint.key} ", "heading"), (f"{hint.word} ", "muted"))]
