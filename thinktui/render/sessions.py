"""The words for a session: its row in the list, the borders of its panes, and the frame of a reply to it."""

import math
import re
from datetime import date

from thinktui.core.model.digest import Digest, gist
from thinktui.core.model.replies import MAX_REPLY_CHARACTERS
from thinktui.core.model.standing import Need, Status
from thinktui.core.model.text import duration, one_line, plural
from thinktui.machines.contract import Hold, SessionCache, Trashed
from thinktui.render.actions import HELD_MARK
from thinktui.render.facts import DOT, as_many_as_fit, entry_name
from thinktui.render.frame import Titles
from thinktui.render.outcome import outcome_line, short_path, source_words, tests_in_brief, tests_words
from thinktui.render.prose import clock_time, preview
from thinktui.render.spans import Line, Span, clip, joined, joined_lines, spread, width_of, wrap
from thinktui.view.changes_view import ChangesView
from thinktui.view.composer import Composer
from thinktui.view.listing import Results
from thinktui.view.needs import reason
from thinktui.view.session_list import Group, TrashList
from thinktui.view.state import Monitor

STATUS_LOOKS: dict[Status, Span] = {
    "live": ("●", "success"),
    "idle": ("◌", "muted"),
    "done": ("·", "muted"),
    "waiting": ("?", "warning bold"),
    "held": HELD_MARK,
    "gone": ("⊘", "error"),
    "unreachable": ("⋯", "muted"),
}
LOOP_LOOK: Span = ("↺", "warning bold")
CLASH_LOOK: Span = ("⇄", "error bold")
ERROR_LOOK: Span = ("!", "error bold")
TURN_LOOK: Span = ("❯", "accent bold")
_HEADINGS: dict[str, Span] = {
    "needy": ("Needs you", "warning bold"),
    "your turn": ("Your turn", "accent bold"),
    "working": ("Working", "success bold"),
}
_NEED_LOOKS = {"looping": LOOP_LOOK, "clash": CLASH_LOOK, "error": ERROR_LOOK, "your_turn": TURN_LOOK}
_ASKS = re.compile(r"^asks(?::| to run| to| you to| for) ")
_LEAST_TITLE_IN_A_BORDER = 28
_BRANCH_FROM = 60


def need_count(count: int) -> str:
    return f"{count} {'needs' if count == 1 else 'need'} you" if count else ""


def where(digest: Digest) -> str:
    """The project, its git branch and the client."""
    branch = f" ({digest.git_branch})" if digest.git_branch else ""
    return one_line(" · ".join(filter(None, (digest.place + branch, digest.client))))


def concerns(digest: Digest) -> list[str]:
    found = [f"repeats ×{digest.repeats:,}"] if digest.repeats else []
    if digest.overrun:
        found.append("past estimate")
    if digest.notice:
        found.append(digest.notice.partition(". ")[0])
    return found


def cleared_by(item: Trashed) -> str:
    if item.by == "keep-days":
        return "keep_days"
    return item.by.removeprefix("agent-") + " (agent)" if item.is_by_agent else f"you ({item.by})"


def seconds_left(hold: Hold, now: float) -> str:
    return f"{max(0, math.ceil(hold.until - now))}s" if hold.until else ""


def status_words(cache: SessionCache, file_id: str) -> Span:
    """Clients say nothing when the user answers them, so `waiting` comes with how long ago it began."""
    status, hold, age = cache.standing(file_id).status, cache.holds.get(file_id), _age(cache, cache.digest(file_id))
    words: dict[Status, str] = {
        "waiting": f"waiting for you, {age}",
        "held": f"held {seconds_left(hold, cache.clock())}".strip() if hold else "held",
        "done": "your turn" if cache.standing(file_id).need == "your_turn" else "done",
        "idle": f"idle {age}",
        "unreachable": f"unreachable, last word {age} ago",
    }
    return words.get(status, status), STATUS_LOOKS[status][1]


def need_words(cache: SessionCache, file_id: str, need: Need) -> Line:
    words = one_line(reason(need, cache, file_id))
    if need == "your_turn":
        return preview(words, 100)
    return [(words, "error" if need in ("gone", "error", "clash") else "warning")]


def draw_heading(group: Group, today: date) -> Line:
    if isinstance(group, str):
        return [_HEADINGS[group]]
    days = (today - group).days
    if days in (0, 1):
        return [("Yesterday" if days else "Today", "muted bold")]
    return [(f"{group:%A}" if 0 < days < 7 else f"{group.day} {group:%B %Y}", "muted bold")]


def session_look(monitor: Monitor, file_id: str) -> Span:
    need = monitor.sessions.needs.of(file_id)
    return _NEED_LOOKS.get(need or "") or STATUS_LOOKS[monitor.cache.standing(file_id).status]


def draw_session(monitor: Monitor, file_id: str, width: int) -> list[Line]:
    """Its title, and under that its project and how it stands."""
    cache, needs = monitor.cache, monitor.sessions.needs
    digest, unread = cache.digest(file_id), monitor.unread.count(file_id)
    glyph, glyph_style = session_look(monitor, file_id)
    styles = []
    if monitor.listing is monitor.feed and (label := monitor.labels.get(file_id)):
        styles.append(f"hue{label.colour}")
    if cache.unreachable(file_id):
        styles.append("muted")
    elif unread or needs.of(file_id) or file_id in needs.working:
        styles.append("bold")
    hold = cache.holds.get(file_id)
    when: Span = (_age(cache, digest), "muted")
    if hold and hold.until:
        when = (seconds_left(hold, cache.clock()), "warning bold")
    first = spread([(f"{glyph} ", glyph_style), (digest.title, " ".join(styles))], [when], width)
    # The cause is the same on many rows, and is whole in the page's border.
    least = width * 2 // 3 if cache.unreachable(file_id) else width // 3
    second = _second_line(digest, _how_it_stands(monitor, file_id, width), _marks(monitor, file_id), width, least)
    return [first, second]


def _marks(monitor: Monitor, file_id: str) -> Line:
    cache = monitor.cache
    digest, marks = cache.digest(file_id), []
    has_closed = not (cache.standing(file_id).is_open or cache.unreachable(file_id))
    if cache.trouble(file_id):
        marks.append(("damaged", "warning"))
    if digest.queued and digest.phase and has_closed:
        marks.append(("undelivered", "warning"))
    if file_id in monitor.drafts:
        marks.append(("✎", "user"))
    if cache.shared_files(file_id):
        marks.append(("⇄", "muted"))
    if unread := monitor.unread.count(file_id):
        marks.append((f"+{unread}", "accent"))
    return joined(marks, " ")


def _how_it_stands(monitor: Monitor, file_id: str, width: int) -> Line:
    cache, needs = monitor.cache, monitor.sessions.needs
    digest, need = cache.digest(file_id), needs.of(file_id)
    if cause := cache.unreachable(file_id):
        return [(one_line(cause), "muted")]
    if need in ("permission", "question"):
        # The heading and the mark say that it asks.
        return [(_ASKS.sub("", digest.asks), "warning")]
    if need == "held":
        return [(one_line(reason(need, cache, file_id)).removeprefix("held at "), "warning")]
    if need == "your_turn" and digest.background_shells:
        return [(plural(digest.background_shells, "shell"), "muted"), DOT, *need_words(cache, file_id, need)]
    if need:
        return need_words(cache, file_id, need)
    if file_id not in needs.working:
        return tests_in_brief(digest.tests) or [(plural(digest.steps, "step") if digest.steps else "", "muted")]
    if cache.standing(file_id).status == "idle":
        return [(f"quiet in {digest.running}" if digest.running else "quiet", "muted")]
    if digest.overrun:
        return joined([("past estimate", "warning"), (_progress(digest), "muted")])
    parts = [[(_progress(digest), "muted")], preview(digest.doing or digest.latest, width, "muted")]
    return joined_lines(filter(width_of, parts), DOT)


def _progress(digest: Digest) -> str:
    """Through the chain of steps if one is open, and otherwise through a to-do list that is not finished."""
    if digest.mid_chain and digest.progress:
        return "{}/{}".format(*digest.progress)
    if digest.plan and digest.plan[0] < digest.plan[1]:
        return "{}/{}".format(*digest.plan)
    return ""


def _second_line(digest: Digest, words: Line, marks: Line, width: int, least: int) -> Line:
    """The project gives way to the words, down to `least` columns."""
    project = one_line(digest.place)
    if digest.git_branch and width >= _BRANCH_FROM:
        project += f" ({one_line(digest.git_branch, 24)})"
    room = max(least, width - 5 - width_of([*words, *marks]))
    parts = [clip([(project, "muted")], room), words]
    return spread([("  ", ""), *joined_lines(filter(width_of, parts), DOT)], marks, width)


def draw_trashed(cache: SessionCache, item: Trashed, width: int) -> list[Line]:
    digest = cache.digest(item.id)
    age = duration(cache.clock() - item.cleared_at.timestamp())
    by: Span = (f"by {cleared_by(item)}", "warning" if item.is_by_agent else "muted")
    second = [("  ", ""), *joined([by, (one_line(digest.place), "muted")])]
    return [spread([(digest.title, "bold")], [(age, "muted")], width), clip(second, width)]


def _age(cache: SessionCache, digest: Digest) -> str:
    return duration(cache.clock() - digest.updated_at.timestamp())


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


def rows_titles(monitor: Monitor, width: int, *, shows_summary: bool) -> Titles:
    results, tree, notes = monitor.results, monitor.tree, []
    if monitor.listing is results:
        return Titles([("Search", "")], bottom_right=[(_hit_count(results), "muted")])
    if not tree.folds.show_activity:
        notes.append(("activity hidden", "muted"))
    if monitor.layout.is_outline:
        notes.append(("outline", "accent"))
    if shows_summary:
        notes.append(("~ the client's summary of the reasoning", "muted"))
    if monitor.listing is monitor.feed:
        selected = monitor.cache.digest(monitor.file_id).title if monitor.file_id in monitor.cache.stats else ""
        return Titles([("All sessions", "")], [(selected, "muted")], bottom_right=joined(notes))
    if not tree.file_id:
        return Titles([])
    urgent = [(one_line(monitor.cache.trouble(tree.file_id)), "warning")]
    if tree.replay:
        state = "replay" if tree.replay.playing else "replay paused"
        urgent.append((f"{state} {tree.replay.shown}/{len(tree.replay.entries)}", "accent"))
    if monitor.scrolls.of(tree).cuts_cursor(1):
        urgent.append(("↓ it goes on", "accent"))
    if results:
        urgent.append((_hit_count(results), "muted"))
    if tree.folds.only_standing:
        urgent.append(("superseded hidden", "muted"))
    if not monitor.cache.digest(tree.file_id).is_reachable:
        notes.append(("from its transcript", "muted"))
    right = as_many_as_fit(([note] for note in (*urgent, *notes)), (width - 6) * 2 // 3)
    return session_titles(monitor, tree.file_id, width)._replace(bottom_right=right)


def _hit_count(results: Results) -> str:
    if not results.rows:
        return ""
    words = f"hit {results.cursor + 1:,} of {len(results.rows):,}"
    if results.full:
        words += "+"
    return f"{words}…" if results.searching else words


def session_titles(monitor: Monitor, file_id: str, width: int) -> Titles:
    """Whose text this is, what state it is in, and what it needs."""
    cache, sessions = monitor.cache, monitor.sessions
    digest, need = cache.digest(file_id), sessions.needs.needy.get(file_id)
    if isinstance(sessions, TrashList):
        item = sessions.items[file_id]
        status: Line = []
        bottom: Line = [(f"cleared {clock_time(item.cleared_at, cache.clock())} by {cleared_by(item)}", "muted")]
    else:
        status = [status_words(cache, file_id)]
        bottom = need_words(cache, file_id, need) if need else _standing(digest)
        if cause := cache.unreachable(file_id):
            bottom = [(one_line(f"{digest.machine}: {cause}"), "warning")]
    return Titles(_name_and_source(digest, width - 9 - width_of(status)), status, bottom)


def changes_titles(monitor: Monitor, changes: ChangesView, width: int) -> Titles:
    scope = "the session"
    if changes.turn:
        scope = f"turn {changes.number}" if changes.number else "this turn"
    words = (
        gist(changes.turn.prompt.thought)
        if changes.turn and changes.turn.prompt
        else monitor.cache.digest(changes.file_id).title
    )
    source = source_words(changes.outcome)
    path = one_line(changes.selected.file.path) if changes.selected else ""
    return Titles(
        [(f"Changes of {scope}", ""), (f" · {words}", "muted")],
        outcome_line(changes.outcome, width // 2),
        [(short_path(path, width - len(source) - 10), "")],
        [(source, "muted")],
    )


def _standing(digest: Digest) -> Line:
    """Of the whole session."""
    files: Line = [(plural(digest.files_changed, "file"), "muted")] if digest.files_changed else []
    return joined_lines(filter(None, (files, tests_words(digest.tests))), (" · ", "muted"))


def _name_and_source(digest: Digest, room: int) -> Line:
    """As room runs short, the tokens go, then the git branch, then the client, and then the project."""
    title: Line = [(digest.title, "")]
    project = one_line(digest.place)
    tokens = f" · {digest.context_tokens / 1000:.0f}k tokens" if digest.context_tokens else ""
    for source in (where(digest) + tokens, where(digest), one_line(f"{project} · {digest.client}"), project):
        tail: Line = [(f" · {source}" if source else "", "muted")]
        if room - width_of(tail) >= min(width_of(title), _LEAST_TITLE_IN_A_BORDER):
            return [*clip(title, room - width_of(tail)), *tail]
    return title


def reply_titles(composer: Composer, cache: SessionCache, length: int) -> Titles:
    name = entry_name(composer.subject)
    title: Line = [(f"Reply · {name}", ""), (f" · {composer.title}", "muted")]
    countdown: Line = [(f"held {seconds_left(composer.hold, cache.clock())}", "warning bold")] if composer.hold else []
    count = (f"{length:,} of {MAX_REPLY_CHARACTERS:,}", "error bold" if length > MAX_REPLY_CHARACTERS else "muted")
    return Titles(title, countdown, bottom_right=[count] if length > 0.9 * MAX_REPLY_CHARACTERS else [])


def reply_notice(composer: Composer, cache: SessionCache, width: int) -> list[Line]:
    return wrap([(words, "warning")], width, max_lines=2) if (words := _notice(composer, cache)) else []


def _notice(composer: Composer, cache: SessionCache) -> str:
    if composer.file_id not in cache.stats:
        return "This session has been cleared. The draft is kept."
    if composer.hold and composer.hold.call:
        return one_line(f"Your reply skips this call: {composer.hold.call}")
    if composer.hold:
        return "The agent is waiting, and gets your reply at once."
    if composer.is_late:
        return "The hold has ended and the call went on. Your draft is kept, and can go with the next call."
    status = cache.standing(composer.file_id).status
    if status == "unreachable":
        return "Its machine cannot be reached now. The draft is kept."
    if status == "waiting":
        return "A reply does not answer its request: use Answer, or the agent's own window."
    is_over = status in ("done", "gone") and not cache.standing(composer.file_id).is_open
    return "This agent has stopped. It gets the reply only if it goes on." if is_over else ""
