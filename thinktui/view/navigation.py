"""The ways from one mode to another."""

from thinktui.core.model.entries import Entry, Prompt
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.replies import check_reachable
from thinktui.core.model.text import plural
from thinktui.view.changes_view import ChangesView
from thinktui.view.composer import Composer
from thinktui.view.cursor import by_page, sideways
from thinktui.view.listing import Results
from thinktui.view.rows import Row
from thinktui.view.session_list import SessionFilter
from thinktui.view.state import Monitor


def selected_row(monitor: Monitor) -> Row:
    row = monitor.listing.selected
    if row is None:
        raise ThinktuiError("Nothing is selected.")
    return row


def selected_session(monitor: Monitor) -> str:
    if monitor.file_id not in monitor.cache.stats:
        raise ThinktuiError("No session is selected.")
    return monitor.file_id


def toggle_feed(monitor: Monitor) -> None:
    if monitor.modes.current == "feed":
        monitor.back()
        return
    monitor.open_feed()


def toggle_follow(monitor: Monitor) -> None:
    if monitor.following:
        monitor.pause()
        return
    while monitor.modes.traits.stops_following and monitor.back():
        pass
    if monitor.listing is monitor.results:
        monitor.go_home()
    monitor.resume()


def go_in(monitor: Monitor) -> None:
    """From the list to the page, from the feed or a hit to its session, and from a row to all that it holds."""
    row = monitor.listing.selected
    if monitor.modes.current == "changes":
        sideways(monitor, 0)
    elif monitor.modes.traits.fills_screen:
        monitor.back()
    elif monitor.layout.focus == "sessions":
        monitor.layout.focus = "rows"
        monitor.mark_read()
    elif monitor.layout.focus == "detail":
        monitor.layout.focus = "rows"
    elif row and monitor.listing is not monitor.tree:
        go_to_tree(monitor)
    elif row and row.opens:
        fold(monitor)
    elif row and row.is_call:
        monitor.pause()
        monitor.listing.choose(monitor.listing.cursor)
        monitor.layout.focus = "detail"
    elif monitor.layout.is_outline:
        toggle_outline(monitor)


def fold(monitor: Monitor) -> None:
    if monitor.modes.traits.fills_screen or monitor.layout.focus == "detail":
        by_page(monitor, 1)  # As in a pager.
    elif monitor.listing is monitor.tree:
        monitor.pause()
        monitor.tree.toggle_fold()


def toggle_outline(monitor: Monitor) -> None:
    while monitor.modes.traits.fills_screen and monitor.back():
        pass
    monitor.layout.is_outline = not monitor.layout.is_outline
    monitor.scrolls.of(monitor.listing).show_cursor()
    monitor.fit_room()


def toggle_compare(monitor: Monitor) -> None:
    """The branches around the selected row, side by side."""
    if monitor.modes.current == "compare":
        monitor.back()
        return
    row = selected_row(monitor)
    monitor.enter("compare")
    _show_in_tree(monitor, row)
    if monitor.tree.fork() is None:
        monitor.back()
        raise ThinktuiError("There are no branches here to compare.")


def toggle_changes(monitor: Monitor) -> None:
    """Those of the turn at the cursor, then those of the whole session, and then back."""
    shown = monitor.changes if monitor.modes.current == "changes" else None
    if shown and not shown.turn:
        monitor.back()
        return
    file_id = shown.file_id if shown else selected_session(monitor)
    session = monitor.cache.session(file_id)
    turn = None if shown else session.activity.turn_of(selected_row(monitor).entry.seq)
    monitor.show_changes(ChangesView(file_id, session, turn if len(session.activity.numbered_turns) > 1 else None))


def renew_changes(monitor: Monitor, shown: ChangesView) -> None:
    """Unless the user has gone on meanwhile."""
    if monitor.modes.current != "changes" or monitor.changes is not shown or shown.cursor:
        return
    monitor.show_own_change(shown.file_id)
    session = monitor.cache.session(shown.file_id)
    turn = session.activity.turn_of(next(iter(shown.turn.entries), 0)) if shown.turn else None
    monitor.changes = ChangesView(shown.file_id, session, turn)


def go_to_prompt(monitor: Monitor, by: int) -> None:
    """Among the changes, it goes on to those of the next turn."""
    is_in_changes = monitor.modes.current == "changes"
    while monitor.modes.traits.fills_screen and monitor.back():
        pass
    go_to_tree(monitor)
    tree = monitor.tree
    if is_in_changes and tree.selected and not isinstance(tree.selected.entry, Prompt):
        tree.go_to_prompt(-1)
    if tree.go_to_prompt(by):
        monitor.pause()
        tree.chosen_at = tree.session.next_seq
    elif by > 0:
        monitor.move_to_end()
    monitor.scrolls.of(tree).show_cursor()
    if is_in_changes:
        toggle_changes(monitor)


def go_to_tree(monitor: Monitor) -> None:
    """From the feed or the results, go to the selected row in its own tree."""
    if monitor.listing is not monitor.tree:
        row = selected_row(monitor)
        monitor.enter("tree", "hit" if monitor.listing is monitor.results else None)
        _show_in_tree(monitor, row)


def follow_link(monitor: Monitor) -> None:
    go_to_tree(monitor)
    target = monitor.tree.linked()
    if target is None:
        raise ThinktuiError("This step revises nothing and is on no branch.")
    if target not in monitor.tree.session.entries:
        raise ThinktuiError("That step is no longer kept.")
    if monitor.modes.current != "replay":
        monitor.enter("tree", "link")
    monitor.pause()
    monitor.tree.reveal(target)


def toggle_replay(monitor: Monitor) -> None:
    go_to_tree(monitor)
    if monitor.tree.replay:
        monitor.tree.replay.toggle()
        return
    monitor.enter("replay")
    monitor.pause()
    if not monitor.tree.start_replay():
        monitor.back()
        raise ThinktuiError("Select a step of the chain to replay.")


def go_to_need(monitor: Monitor) -> None:
    """The most urgent session, or the next if the user is going through them. Unread endings come last."""
    needs = monitor.sessions.needs
    ended = (id for id in needs.in_order() if id in needs.your_turn)
    everyone = [*needs.most_urgent_first(), *filter(monitor.unread.count, ended)]
    needy = list(filter(monitor.sessions.shows, everyone))
    if not needy:
        hidden = f"The filter hides the {plural(len(everyone), 'session')} in need of you."
        raise ThinktuiError(hidden if everyone else "No agent needs you.")
    previous, here = monitor.modes.previous, monitor.tree.file_id
    came_by_need = previous is not None and previous.left_by == "need"
    is_going_through = monitor.listing is monitor.tree and (here == needy[0] or came_by_need)
    target = needy[(needy.index(here) + 1) % len(needy)] if here in needy and is_going_through else needy[0]
    monitor.show_need(target)


def begin_search(monitor: Monitor) -> None:
    while monitor.results and monitor.back():
        pass
    monitor.enter("search")
    monitor.pause()
    monitor.show_results(Results())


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
        monitor.enter("tree", "hit")
    _show_in_tree(monitor, results.rows[results.cursor])


def begin_filter(monitor: Monitor) -> None:
    while monitor.modes.current not in ("tree", "feed") and monitor.back():
        pass
    monitor.enter("filter")
    if monitor.listing is monitor.tree:
        monitor.layout.focus = "sessions"


def set_filter(monitor: Monitor, chosen: SessionFilter | None) -> None:
    monitor.sessions.set_filter(chosen)
    monitor.catch_up()
    monitor.renew_feed()


def begin_reply(monitor: Monitor) -> Composer:
    check_reachable(monitor.cache.session(selected_session(monitor)))
    subject: Entry | None = None
    if monitor.changes and monitor.modes.current == "changes":
        subject = monitor.changes.last_edit()
    elif monitor.modes.current == "tree" and not monitor.results:
        # Last words that came after the user last moved the cursor are what they are answering.
        last_words = monitor.tree.session.activity.turns[-1].conclusion
        if last_words and last_words.seq >= monitor.tree.chosen_at and not monitor.tree.session.activity.working:
            subject = last_words
    composer = Composer(monitor.cache, selected_session(monitor), subject or selected_row(monitor).entry)
    monitor.compose(composer)
    return composer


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
            monitor.back()
        raise ThinktuiError("That entry is no longer kept.")
