"""The bar above the panes. Where the list is not on screen, it holds a strip of the first sessions."""

from thinktui.core.model.text import one_line, plural
from thinktui.machines.contract import EXPIRY_SECONDS
from thinktui.machines.mirror import CONNECTING
from thinktui.render.sessions import need_count, session_look
from thinktui.render.spans import Line, Span, clip, joined, spread, width_of
from thinktui.view.state import Monitor

_NAME: Span = (" thinktui  ", "heading")
_NARROWEST_TAB = 16
_WIDEST_TAB = 30
_COUNT_WIDTH = 10


def draw_top_bar(monitor: Monitor, banner: str, width: int) -> Line:
    if monitor.place == "trash":
        return spread(
            [_NAME, ("Trash", "warning bold")], [(f"kept for {EXPIRY_SECONDS // 86400} days ", "muted")], width
        )
    if monitor.trouble:
        return spread([(" Not live ", "error reverse bold"), (f" {one_line(monitor.trouble)}", "error")], [], width)
    layout, chosen = monitor.layout, monitor.sessions.filter
    has_strip = not layout.list_width and layout.focus != "sessions" and bool(monitor.sessions.order)
    right = [*joined(_counts(monitor, are_all_wanted=not has_strip and width >= 80)), (" ", "")]
    left: Line = [(" ", "")] if has_strip or width < 80 else [_NAME]
    if chosen:
        left += [(" filter ", "accent reverse"), (f" {one_line(chosen.text)}  ", "accent")]
    elif banner:
        left.append((f"{banner.partition('.')[0]}  " if has_strip else banner, "muted"))
    if has_strip:
        left += _strip(monitor, width - width_of([*left, *right]) - 1)
    return spread(left, right, width)


def _counts(monitor: Monitor, *, are_all_wanted: bool) -> list[Span]:
    needs, parts = monitor.sessions.needs, []
    if needs.needy:
        parts.append((f" {need_count(len(needs.needy))} ", "warning reverse bold"))
    down = [name for name, link in monitor.cache.links.items() if link.trouble not in ("", CONNECTING)]
    if down:
        parts.append((f"{down[0] if len(down) == 1 else plural(len(down), 'machine')} unreachable", "error"))
    if monitor.sync.to_read > 1:
        parts.append((f"reading {monitor.sync.to_read:,} more", "accent"))
    if needs.your_turn and are_all_wanted:
        parts.append((f"{len(needs.your_turn)} your turn", "accent"))
    if needs.working and are_all_wanted:
        parts.append((f"{len(needs.working)} working", "success"))
    parts.append(("following", "primary") if monitor.following else ("paused", "warning"))
    if monitor.missed:
        parts.append((f"{monitor.missed:,} new", "accent bold"))
    return parts


def _strip(monitor: Monitor, room: int) -> Line:
    """The selected session is always among them."""
    sessions = monitor.sessions
    if len(sessions.order) > room // _NARROWEST_TAB:
        room -= _COUNT_WIDTH
    shown = sessions.order[: max(1, room // _NARROWEST_TAB)]
    if monitor.file_id not in shown and sessions.index(monitor.file_id) is not None:
        shown[-1] = monitor.file_id
    line: Line = []
    for done, file_id in enumerate(shown):
        share = (room - width_of(line)) // (len(shown) - done)
        line += _tab(monitor, file_id, min(_WIDEST_TAB, share))
    if others := len(sessions.order) - len(shown):
        line.append((f" {others:,} more", "muted"))
    return line


def _tab(monitor: Monitor, file_id: str, room: int) -> Line:
    if not monitor.sessions.is_ready(file_id):
        return [(" … ", "faint")]
    glyph, style = session_look(monitor, file_id)
    title = clip([(monitor.cache.digest(file_id).title, "")], room - 4)
    if file_id != monitor.file_id:
        return [(" ", ""), (f"{glyph} ", style), *title, (" ", "")]
    tab = [("[", "primary"), (f"{glyph} ", style), *title, ("]", "primary")]
    return [(text, f"selected bold {style}") for text, style in tab]
