"""The rows of the session list, and the words around the panes."""

import math
import os
from pathlib import Path

from thinktui.core.model.identity import project_name
from thinktui.core.model.summary import Status, Summary
from thinktui.core.model.text import duration, one_line, plural
from thinktui.core.storage.cache import SessionCache
from thinktui.core.storage.presence import running_servers
from thinktui.core.storage.trash import Trashed
from thinktui.render.spans import Line, Span, bar, clip, joined, spread, width_of, wrap
from thinktui.view.state import Monitor

STATUS_LOOKS: dict[Status, Span] = {
    "live": ("●", "success"),
    "idle": ("◌", "muted"),
    "done": ("✓", "muted"),
    "held": ("■", "warning bold"),
    "gone": ("✗", "error"),
}


def where(summary: Summary) -> str:
    """The project, its git branch and the client."""
    branch = f" ({summary.git_branch})" if summary.git_branch else ""
    return one_line(" · ".join(filter(None, (summary.project_name + branch, summary.client))))


def concerns(summary: Summary) -> list[str]:
    repeats = [f"repeats ×{summary.repeats:,}"] if summary.repeats else []
    return repeats + (["past estimate"] if summary.overrun else [])


def cleared_by(item: Trashed) -> str:
    return item.by.removeprefix("agent-") + " (agent)" if item.by.startswith("agent-") else f"you ({item.by})"


def status_words(cache: SessionCache, file_id: str) -> Span:
    status, hold = cache.status(file_id), cache.holds.get(file_id)
    countdown = f" {max(0, math.ceil(hold.until - cache.clock()))}s" if hold and hold.until else ""
    return status + countdown, STATUS_LOOKS[status][1]


def draw_session(monitor: Monitor, file_id: str, width: int) -> list[Line]:
    cache = monitor.cache
    summary, label = cache.summary(file_id), monitor.labels.get(file_id)
    glyph, style = STATUS_LOOKS[cache.status(file_id)]
    unread = monitor.unread[file_id]
    colour = f"hue{label.colour} " if label and monitor.listing is monitor.feed else ""
    title = spread(
        [(f"{glyph} ", style), (summary.title, f"{colour}bold")],
        joined([(f"+{unread}" * bool(unread), "accent bold")]),
        width,
    )
    source = clip([(one_line(" · ".join(filter(None, (summary.project_name, summary.client)))), "muted")], width - 2)
    age: Line = [(duration(cache.clock() - summary.updated_at.timestamp()), "muted")]
    facts: Line = [status_words(cache, file_id), (" ", "")]
    words = concerns(summary) + ["damaged"] * bool(cache.trouble(file_id))
    marks = joined((word, "warning") for word in words)
    if width_of([*facts, *marks, *age]) > width - 3:
        marks = marks[:1]
    if summary.progress:
        number, total = summary.progress
        count: Line = [(f"{number}/{total} ", "muted")]
        room = width - 3 - width_of([*age, *facts, *marks, *count])
        facts += [*bar(number / total, 5, style), (" ", ""), *count] if room >= 6 else count if room >= 0 else []
    elif not marks:
        facts.append((plural(summary.others, "note"), "muted"))
    return [title, [("  ", ""), *source], [("  ", ""), *spread([*facts, *marks], age, width - 2)]]


def draw_trashed(monitor: Monitor, item: Trashed, width: int) -> list[Line]:
    summary = monitor.cache.summary(item.id)
    age = duration(monitor.cache.clock() - item.cleared_at.timestamp())
    return [
        clip([(summary.title, "bold")], width),
        clip([(f"{one_line(summary.project_name)} · {plural(summary.steps, 'step')}", "muted")], width),
        spread(
            [(f"by {cleared_by(item)}", "warning" if item.by.startswith("agent-") else "muted")],
            [(age, "muted")],
            width,
        ),
    ]


def draw_welcome(cache: SessionCache, width: int) -> list[Line]:
    servers = [
        [("  ● ", "success"), (one_line(f"{server.client} · {project_name(server.project)}"), "")]
        for server in running_servers(cache.spool)
    ]
    paragraphs: list[Line] = [
        [("No thoughts yet", "bold")],
        [("Watching ", "muted"), (one_line(_from_home(cache.spool.root)), "")],
        [],
        [(f"{plural(len(servers), 'server')} connected" if servers else "No server is connected.", "heading")],
        *servers[:5],
        *([[("Ask the agent to think a problem through in steps.", "muted")]] if servers else []),
        [],
        [("Connect an agent", "heading")],
        [("  thinktui install", "code"), ("   set up an MCP client", "muted")],
        [("  thinktui doctor ", "code"), ("   check the set-up", "muted")],
        [("  thinktui demo   ", "code"), ("   watch scripted agents", "muted")],
        [],
        [("Or add ", "muted"), ("thinktui-server", "code"), (" to any MCP client as a stdio server.", "muted")],
    ]
    return [line for paragraph in paragraphs for line in wrap(paragraph, width)]


def _from_home(path: Path) -> str:
    home = Path(os.path.expanduser("~"))
    return f"~/{path.relative_to(home).as_posix()}" if path.is_relative_to(home) else str(path)
