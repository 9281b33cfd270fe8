"""The words in the panes' borders."""

from thinktui.core.model.summary import Summary
from thinktui.core.model.text import one_line
from thinktui.render.bars import need_count
from thinktui.render.frame import Titles
from thinktui.render.prose import clock_time
from thinktui.render.sessions import cleared_by, need_words, status_words, where
from thinktui.render.spans import Line, Span, clip, joined, width_of
from thinktui.view.session_list import TrashList
from thinktui.view.state import Monitor

_LEAST_TITLE = 28


def sessions_titles(monitor: Monitor) -> Titles:
    sessions = monitor.sessions
    cursor, total = sessions.index(monitor.file_id), len(sessions.order)
    count = f"{cursor + 1:,} of {total:,}" if cursor is not None else ""
    first_in_view = next((index for index in monitor.scrolls.sessions.indexes if index is not None), 0)
    above = min(first_in_view, sum(map(sessions.shows, sessions.needs.needy)))
    return Titles(
        [("Sessions", "")],
        [(f"↑ {need_count(above)}", "warning bold")] if above else [],
        [("filtering…", "muted")] if sessions.is_filtering else [],
        [(count, "muted")],
    )


def rows_titles(monitor: Monitor, width: int) -> Titles:
    results, tree = monitor.results, monitor.tree
    hits: Span = ("", "")
    if results and results.rows:
        total = f"{len(results.rows):,}{'+' * results.full}{'…' * results.searching}"
        hits = (f"hit {results.cursor + 1:,} of {total}", "muted")
    hidden: Span = ("activity hidden" * (not tree.show_activity), "muted")
    if monitor.listing is results:
        return Titles([("Search", "")], bottom_right=[hits])
    if monitor.listing is monitor.feed:
        return Titles([("All sessions", "")], bottom_right=[hidden])
    if not tree.file_id:
        return Titles([])
    notes = [
        (one_line(monitor.cache.trouble(tree.file_id)), "warning"),
        ("superseded hidden" * tree.only_standing, "muted"),
    ]
    if tree.replay:
        state = "replay" if tree.replay.playing else "replay paused"
        notes.append((f"{state} {tree.replay.shown}/{len(tree.replay.entries)}", "accent"))
    return session_titles(monitor, tree.file_id, width)._replace(bottom_right=joined([*notes, hidden, hits]))


def session_titles(monitor: Monitor, file_id: str, width: int) -> Titles:
    """Whose text this is, what state it is in, and what it needs."""
    cache, sessions = monitor.cache, monitor.sessions
    summary, need = cache.summary(file_id), sessions.needs.needy.get(file_id)
    if isinstance(sessions, TrashList):
        item = sessions.items[file_id]
        status: Line = []
        bottom: Line = [(f"cleared {clock_time(item.cleared_at, cache.clock())} by {cleared_by(item)}", "muted")]
    else:
        status = [status_words(cache, file_id)]
        bottom = need_words(cache, file_id, need) if need else []
    return Titles(_name_and_source(summary, width - 9 - width_of(status)), status, bottom)


def _name_and_source(summary: Summary, room: int) -> Line:
    """As room runs short, the git branch goes, then the client, and then the project."""
    title: Line = [(summary.title, "")]
    project = one_line(summary.project_name)
    for source in (where(summary), one_line(f"{project} · {summary.client}"), project):
        tail: Line = [(f" · {source}" if source else "", "muted")]
        if room - width_of(tail) >= min(width_of(title), _LEAST_TITLE):
            return [*clip(title, room - width_of(tail)), *tail]
    return title
