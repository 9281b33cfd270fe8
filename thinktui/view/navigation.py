"""Every move from one mode to another. Each notes where the user was, and `back` puts them there again."""

from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.text import plural
from thinktui.view.composer import Composer
from thinktui.view.modes import READING, Jump, Mode, Visit
from thinktui.view.moving import by_page
from thinktui.view.results import Results
from thinktui.view.rows import Row
from thinktui.view.session_filter import SessionFilter
from thinktui.view.state import Monitor


def back(monitor: Monitor, *, stay: bool = False) -> bool:
    """False if there is nowhere to go back to. With `stay`, only the mode goes back, and not the selection."""
    if monitor.modes.previous is None:
        return False
    left = monitor.modes.current
    visit = monitor.modes.pop()
    monitor.composer, monitor.layout.focus = None, visit.focus
    if left == "replay":
        monitor.tree.replay = None
        monitor.tree.rebuild()
    # A zoomed step may have gone on to others, and the user stays on the last of them.
    if not stay and (left != "step" or visit.listing is not monitor.listing):
        _return_to(monitor, visit)
    return True


def selected_row(monitor: Monitor) -> Row:
    """On a page, that is the entry at the top."""
    row = monitor.scrolls.of_page(monitor.tree).row if monitor.modes.current == "page" else monitor.listing.selected
    if row is None:
        raise ThinktuiError("Nothing is selected.")
    return row


def selected_session(monitor: Monitor) -> str:
    if monitor.file_id not in monitor.cache.stats:
        raise ThinktuiError("No session is selected.")
    return monitor.file_id


def toggle_feed(monitor: Monitor) -> None:
    if monitor.modes.current == "feed":
        back(monitor)
        return
    _enter(monitor, "feed")
    monitor.results = None
    monitor.show_feed()
    monitor.resume()


def toggle_follow(monitor: Monitor) -> None:
    if monitor.following:
        monitor.pause()
        return
    while monitor.modes.current in ("replay", "results", "page", "compare") and back(monitor):
        pass
    if monitor.listing is monitor.results:
        monitor.go_home()
    monitor.resume()


def go_in(monitor: Monitor) -> None:
    """From the list to the tree, from the feed or a hit to its tree, and from a row to its text and back."""
    row = monitor.listing.selected
    if monitor.modes.current in READING:
        back(monitor)
    elif monitor.layout.focus == "sessions":
        monitor.layout.focus = "rows"
        monitor.mark_read()
    elif row and monitor.layout.focus == "rows" and monitor.listing is not monitor.tree:
        go_to_tree(monitor)
    elif row and monitor.layout.focus == "rows" and (row.heading or row.repeats or row.actions or row.folded_steps):
        fold(monitor)
    elif row:
        _enter(monitor, "step")


def fold(monitor: Monitor) -> None:
    if monitor.modes.current in READING:
        by_page(monitor, 1)  # As in a pager.
    elif monitor.listing is monitor.tree:
        monitor.pause()
        monitor.tree.toggle_fold()


def read(monitor: Monitor, mode: Mode) -> None:
    """Open the page or the branches of the selected row, or close them."""
    if monitor.modes.current == mode:
        back(monitor)
        return
    row = selected_row(monitor)
    _enter(monitor, mode)
    _show_in_tree(monitor, row)
    if mode == "page":
        monitor.scrolls.of_page(monitor.tree, afresh=True)
    if mode == "compare" and monitor.tree.fork() is None:
        back(monitor)
        raise ThinktuiError("There are no branches here to compare.")


def go_to_tree(monitor: Monitor) -> None:
    """From the feed or the results, go to the selected row in its own tree."""
    if monitor.listing is not monitor.tree:
        row = selected_row(monitor)
        _enter(monitor, "tree", "hit" if monitor.listing is monitor.results else None)
        _show_in_tree(monitor, row)


def follow_link(monitor: Monitor) -> None:
    go_to_tree(monitor)
    target = monitor.tree.linked()
    if target is None:
        raise ThinktuiError("This step revises nothing and is on no branch.")
    if target not in monitor.tree.session.entries:
        raise ThinktuiError("That step is no longer kept.")
    if monitor.modes.current != "replay":
        _enter(monitor, "step" if monitor.modes.current == "step" else "tree", "link")
    monitor.pause()
    monitor.tree.reveal(target)


def toggle_replay(monitor: Monitor) -> None:
    go_to_tree(monitor)
    if monitor.tree.replay:
        monitor.tree.replay.toggle()
        return
    _enter(monitor, "replay")
    monitor.pause()
    if not monitor.tree.start_replay():
        back(monitor)
        raise ThinktuiError("Select a step of the chain to replay.")


def go_to_need(monitor: Monitor) -> None:
    """The most urgent session, or the one after this if the user is already going through them."""
    everyone = monitor.sessions.needs.most_urgent_first()
    needy = list(filter(monitor.sessions.shows, everyone))
    if not needy:
        hidden = f"The filter hides the {plural(len(everyone), 'session')} in need of you."
        raise ThinktuiError(hidden if everyone else "No agent needs you.")
    previous, here = monitor.modes.previous, monitor.tree.file_id
    is_going_through = monitor.listing is monitor.tree and (
        here == needy[0] or (previous and previous.left_by == "need")
    )
    target = needy[(needy.index(here) + 1) % len(needy)] if here in needy and is_going_through else needy[0]
    _enter(monitor, "tree", "need")
    monitor.results = None
    # Follow would leave an agent that is gone. It stays with any other, and shows what it does next.
    monitor.following = monitor.sessions.needs.needy[target] != "gone"
    monitor.choose(target)
    monitor.show_tree(monitor.tree)
    monitor.tree.show_newest()
    monitor.mark_read()


def begin_search(monitor: Monitor) -> None:
    while monitor.results and back(monitor):
        pass
    _enter(monitor, "search")
    monitor.pause()
    show_results(monitor, Results())


def show_results(monitor: Monitor, results: Results) -> None:
    monitor.listing = monitor.results = results


def end_typing_search(monitor: Monitor, *, open_first: bool) -> None:
    monitor.modes.current = "results"
    if monitor.results:
        monitor.results.opens_first = open_first
        open_first_hit(monitor)


def open_first_hit(monitor: Monitor) -> None:
    """Enter may come before there is a hit to open."""
    results = monitor.results
    if results and results.opens_first and results.rows:
        results.opens_first = False
        if monitor.modes.current == "results":
            go_to_hit(monitor, 0)


def go_to_hit(monitor: Monitor, by: int) -> None:
    results = monitor.results
    if not results or not results.rows:
        raise ThinktuiError("There are no hits to go to.")
    results.move_to((results.cursor + by) % len(results.rows))
    if monitor.listing is results:
        _enter(monitor, "tree", "hit")
    _show_in_tree(monitor, results.rows[results.cursor])
    monitor.scrolls.of_page(monitor.tree, afresh=True)


def begin_filter(monitor: Monitor) -> None:
    while monitor.modes.current not in ("tree", "feed") and back(monitor):
        pass
    _enter(monitor, "filter")
    if monitor.listing is monitor.tree:
        monitor.layout.focus = "sessions"


def set_filter(monitor: Monitor, chosen: SessionFilter | None) -> None:
    monitor.sessions.set_filter(chosen)
    monitor.catch_up()
    monitor.renew_feed()


def begin_reply(monitor: Monitor) -> Composer:
    composer = Composer(monitor.cache, selected_session(monitor), selected_row(monitor).entry)
    focus = monitor.layout.focus
    _enter(monitor, "reply")
    monitor.layout.focus = "detail" if focus == "detail" else "rows"
    monitor.pause()
    monitor.composer = composer
    monitor.tick()
    return composer


def _enter(monitor: Monitor, mode: Mode, jump: Jump | None = None) -> None:
    modes, listing = monitor.modes, monitor.listing
    if jump and modes.previous and modes.previous.left_by == jump and modes.current == mode:
        monitor.layout.focus = "rows"
        return
    focus = monitor.layout.focus
    visit = Visit(
        modes.current, listing, listing.selected, monitor.tree, monitor.results, monitor.following, focus, jump
    )
    modes.push(visit, mode)
    monitor.layout.focus = "detail" if mode in READING else "rows"


def _show_in_tree(monitor: Monitor, row: Row) -> None:
    monitor.pause()
    if monitor.listing is monitor.tree and row is monitor.tree.selected:
        return
    if row.file_id in monitor.cache.stats:
        monitor.open(row.file_id)
        monitor.show_tree(monitor.tree)
        monitor.mark_read()
    if row.file_id != monitor.tree.file_id or not monitor.tree.reveal(row.entry.seq):
        if monitor.listing is not monitor.tree:
            back(monitor)
        raise ThinktuiError("That entry is no longer kept.")


def _return_to(monitor: Monitor, visit: Visit) -> None:
    monitor.results, monitor.following = visit.results, False
    is_kept = visit.tree.file_id in monitor.cache.stats
    visit.tree.show_activity = monitor.tree.show_activity
    monitor.tree = visit.tree if is_kept else monitor.tree
    if visit.listing is visit.tree:
        monitor.show_tree(monitor.tree)
        monitor.tree.rebuild()
        if is_kept and visit.row and not monitor.tree.select(visit.row.key):
            monitor.tree.reveal(visit.row.entry.seq)
    elif visit.listing is visit.results:
        monitor.listing = visit.listing
    else:
        monitor.show_feed()
        if visit.row:
            monitor.listing.select(visit.row.key)
    if visit.following:
        monitor.resume()
    elif monitor.modes.current == "replay" and not monitor.tree.replay:
        back(monitor)
