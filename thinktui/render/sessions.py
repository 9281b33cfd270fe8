"""The rows of the session list, and the words that say what state a session is in."""

import math
import re
from datetime import date

from thinktui.core.model.summary import Status, Summary
from thinktui.core.model.text import duration, one_line, plural
from thinktui.core.storage.cache import SessionCache
from thinktui.core.storage.holds import Hold
from thinktui.core.storage.trash import Trashed
from thinktui.render.actions import HELD_MARK
from thinktui.render.spans import Line, Span, clip, joined, spread, width_of
from thinktui.view.needs import Need, reason
from thinktui.view.session_list import Group
from thinktui.view.state import Monitor
from thinktui.view.unread import MOST_COUNTED

STATUS_LOOKS: dict[Status, Span] = {
    "live": ("●", "success"),
    "idle": ("◌", "muted"),
    "done": ("✓", "muted"),
    "waiting": ("?", "warning bold"),
    "held": HELD_MARK,
    "gone": ("⊘", "error"),
}
LOOP_LOOK: Span = ("↺", "warning bold")
_LEAST_TITLE = 20
_BOLD = re.compile(r"(?<!\S)\*\*(\w[^*]*)\*\*")


def where(summary: Summary) -> str:
    """The project, its git branch and the client."""
    branch = f" ({summary.git_branch})" if summary.git_branch else ""
    return one_line(" · ".join(filter(None, (summary.project_name + branch, summary.client))))


def concerns(summary: Summary) -> list[str]:
    repeats = [f"repeats ×{summary.repeats:,}"] if summary.repeats else []
    return repeats + (["past estimate"] if summary.overrun else [])


def cleared_by(item: Trashed) -> str:
    return item.by.removeprefix("agent-") + " (agent)" if item.by.startswith("agent-") else f"you ({item.by})"


def seconds_left(hold: Hold, now: float) -> str:
    return f"{max(0, math.ceil(hold.until - now))}s" if hold.until else ""


def status_words(cache: SessionCache, file_id: str) -> Span:
    """Clients say nothing when the user answers them, so `waiting` comes with how long ago it began."""
    status, hold, age = cache.status(file_id), cache.holds.get(file_id), _age(cache, cache.summary(file_id))
    words: dict[Status, str] = {
        "waiting": f"waiting for you, {age}",
        "held": f"held {seconds_left(hold, cache.clock())}".strip() if hold else "held",
        "idle": f"idle {age}",
    }
    return words.get(status, status), STATUS_LOOKS[status][1]


def need_words(cache: SessionCache, file_id: str, need: Need) -> Line:
    words = one_line(reason(need, cache.summary(file_id), cache.holds.get(file_id)))
    return [(words, "error" if need == "gone" else "warning")]


def draw_heading(group: Group, today: date) -> Line:
    if isinstance(group, str):
        return [("Needs you", "warning bold")] if group == "needy" else [("Working", "success bold")]
    days = (today - group).days
    if days in (0, 1):
        return [("Yesterday" if days else "Today", "muted bold")]
    return [(f"{group:%A}" if 0 < days < 7 else f"{group.day} {group:%B %Y}", "muted bold")]


def draw_session(monitor: Monitor, file_id: str, width: int) -> list[Line]:
    """Two lines for a session that needs the user or is at work, and one for any other."""
    cache, needs = monitor.cache, monitor.sessions.needs
    summary, need = cache.summary(file_id), needs.needy.get(file_id)
    glyph, style = LOOP_LOOK if need == "looping" else STATUS_LOOKS[cache.status(file_id)]
    is_active = need is not None or file_id in needs.working
    unread = monitor.unread.count(file_id)
    label = monitor.labels.get(file_id) if monitor.listing is monitor.feed else None
    title_style = f"{f'hue{label.colour}' if label else ''} {'bold' if is_active or unread else ''}"
    marks: list[Span] = [
        ("damaged" * bool(cache.trouble(file_id)), "warning"),
        ("✎" * (file_id in monitor.drafts), "user"),
        (f"+{min(unread, MOST_COUNTED)}" * bool(unread), "accent"),
    ]
    hold = cache.holds.get(file_id)
    countdown = seconds_left(hold, cache.clock()) if hold else ""
    when: Span = (countdown, "warning bold") if countdown else (_age(cache, summary), "muted")
    first = _first_line([(f"{glyph} ", style), (summary.title, title_style)], marks, summary, when, width)
    if not is_active:
        return [first]
    if need:
        return [first, clip([("  ", ""), *need_words(cache, file_id, need)], width)]
    progress = "/".join(map(str, summary.progress)) if summary.progress and summary.mid_chain else ""
    facts = joined([("past estimate" * summary.overrun, "warning"), (progress, "muted")], " ")
    return [first, spread([("  ", ""), (_BOLD.sub(r"\1", summary.latest), "muted")], facts, width)]


def draw_trashed(cache: SessionCache, item: Trashed, width: int) -> list[Line]:
    summary = cache.summary(item.id)
    age = duration(cache.clock() - item.cleared_at.timestamp())
    by: Span = (f"  by {cleared_by(item)}", "warning" if item.by.startswith("agent-") else "muted")
    size = f" · {plural(summary.steps, 'step')}" if summary.steps else ""
    second = [by, (size, "muted")] if width_of([by, (size, "")]) <= width else clip([by], width)
    return [_first_line([(summary.title, "bold")], [], summary, (age, "muted"), width), second]


def _first_line(title: Line, marks: list[Span], summary: Summary, when: Span, width: int) -> Line:
    """The project is left out where it would leave too little of the title."""
    project = clip([(one_line(summary.project_name), "muted")], max(10, width // 4))
    left, age = joined(marks, " "), (f" {when[0]:>3}", when[1])
    with_project = [*left, (" ", ""), *project, age]
    has_room = width - width_of(with_project) > min(width_of(title), _LEAST_TITLE)
    return spread(title, with_project if has_room else [*left, age], width)


def _age(cache: SessionCache, summary: Summary) -> str:
    return duration(cache.clock() - summary.updated_at.timestamp())
