"""The main screen: following, the feed, talking back and clearing."""

from thinktui.core.model.entries import Reply
from thinktui.core.model.errors import ThinktuiError
from thinktui.core.model.summary import Status
from thinktui.core.model.text import first_line, one_line, plural
from thinktui.core.storage import holds, trash
from thinktui.render.detail import detail_title
from thinktui.render.sessions import STATUS_LOOKS, draw_session, draw_welcome, status_words
from thinktui.render.spans import Line, Span, joined, wrap
from thinktui.ui.searching import Searching
from thinktui.view.rows import lone_row

_COUNTED: tuple[Status, ...] = ("live", "held", "gone")


class LiveScreen(Searching):
    place = "monitor"
    _came_from_feed = False

    def draw_session(self, file_id: str, width: int) -> list[Line]:
        return draw_session(self.monitor, file_id, width)

    def top_words(self) -> tuple[Line, Line]:
        monitor = self.monitor
        counts = monitor.counts()
        parts: list[Span] = [
            (f"{counts[status]} {status}", STATUS_LOOKS[status][1]) for status in _COUNTED if counts[status]
        ]
        parts.append(("following", "primary") if monitor.following else ("paused", "warning bold"))
        if monitor.missed:
            parts.append((f"{monitor.missed:,} new", "accent bold"))
        return [(" thinktui", "heading"), (f"  {self.app.banner}", "muted")], [*joined(parts), (" ", "")]

    def empty_words(self, width: int) -> list[Line]:
        monitor, results = self.monitor, self.monitor.results
        if not monitor.order:
            return draw_welcome(monitor.cache, width)
        if results and monitor.listing is results:
            words = results.hint or ("Searching…" if results.searching else "Nothing matches.")
        else:
            words = "Nothing here can be shown."
        return wrap([(one_line(words[:1].upper() + words[1:]), "muted")], width)

    def rows_titles(self) -> tuple[str, str]:
        monitor, results = self.monitor, self.monitor.results
        if monitor.listing is monitor.feed:
            return "All sessions", ""
        title, notes = super().rows_titles()
        hits = ""
        if results and results.query:
            total = f"{len(results.rows):,}{'+' * results.full}"
            hits = f"hit {results.cursor + 1:,} of {total}" if results.rows else "no hits"
            hits += "…" * results.searching
        if results and monitor.listing is results:
            return one_line(f"Search {results.query.text if results.query else ''}", 80), hits
        held = status_words(monitor.cache, monitor.file_id)[0] if monitor.file_id in monitor.cache.holds else ""
        return title, " · ".join(filter(None, (held, notes, hits)))

    def offered_actions(self) -> list[str]:
        monitor = self.monitor
        row = monitor.listing.selected
        if not monitor.order:
            return ["undo", "trash"]
        if monitor.tree.replay:
            return ["replay", "replay_back", "replay_forward", "back"]
        if monitor.results:
            return ["next_hit", "previous_hit", "back", "search", "zoom", "copy", "export"]
        if self.has_class("zoomed"):
            return ["back", "copy", "reply", "hold", "follow"]
        if monitor.listing is monitor.feed:
            return ["zoom", "back", "follow", "reply", "hold", "search", "wrap", "copy"]
        first = ["withdraw"] if row and row.state == "queued" else []
        return [*first, "clear", "undo", "search", "follow", "feed", "reply", "hold", "export", "copy", "wrap", "trash"]

    def hint_word(self, action_id: str) -> str:
        monitor = self.monitor
        if action_id == "hold" and monitor.file_id in monitor.cache.holds:
            return "Release"
        if action_id == "replay" and monitor.tree.replay and monitor.tree.replay.playing:
            return "Pause"
        return super().hint_word(action_id)

    def action_follow(self) -> None:
        if self.monitor.following:
            self.monitor.pause()
        else:
            self.monitor.resume()

    def action_feed(self) -> None:
        self._came_from_feed = False
        if self.monitor.listing is self.monitor.feed:
            self.monitor.show_tree()
        else:
            self.monitor.show_feed()
            self.monitor.resume()
        self.zoom(False)

    def action_zoom(self) -> None:
        monitor = self.monitor
        if monitor.listing is not monitor.tree and self.focused is self.rows:
            self._came_from_feed = monitor.listing is monitor.feed
            self.in_tree()
        else:
            super().action_zoom()

    def step_out(self) -> bool:
        if super().step_out():
            return True
        if self.monitor.listing is self.monitor.feed:
            self.monitor.show_tree()
        elif self._came_from_feed:
            self._came_from_feed = False
            self.monitor.show_feed()
        else:
            return False
        return True

    async def action_reply(self) -> None:
        from thinktui.core.recording.talkback import send_reply
        from thinktui.ui.dialogs import AskReply

        # Taken now, because follow may move on while the user types.
        row, cache = self.selected_row(), self.monitor.cache
        summary = cache.summary(self.selected_session())
        session = cache.session(row.file_id)
        entry = session.entries.get(row.entry.answers, row.entry) if isinstance(row.entry, Reply) else row.entry
        what = detail_title(lone_row(row.file_id, entry), session, cache.clock()).partition(" · ")[0]

        def send(text: str | None) -> None:
            with self.attempt():
                if text and text.strip():
                    send_reply(cache.spool, row.file_id, text, entry)
                    self._show_own_change([row.file_id])
                    if cache.status(row.file_id) in ("done", "gone"):
                        self.tell("Queued, but this agent has stopped. It gets the reply only if it calls again.")

        await self.app.push_screen(
            AskReply(f"Reply · {what} · {first_line(summary.title, 36)}", one_line(entry.thought, 300)), send
        )

    def action_withdraw(self) -> None:
        from thinktui.core.recording.talkback import withdraw

        row = self.selected_row()
        withdraw(self.monitor.cache.spool, row.file_id, row.entry.seq if isinstance(row.entry, Reply) else None)
        self._show_own_change([row.file_id])

    def action_hold(self) -> None:
        from thinktui.core.recording.talkback import hold

        file_id, cache = self.selected_session(), self.monitor.cache
        # What the user sees decides: a hold that has only just timed out is not placed again.
        if file_id in cache.holds:
            holds.release(cache.spool, file_id)
        else:
            hold(cache.spool, file_id)
        cache.check_servers()

    def action_clear(self) -> None:
        file_id = self.selected_session()
        self._clear([file_id], first_line(self.monitor.cache.summary(file_id).title, 40))

    async def action_clear_all(self) -> None:
        from thinktui.ui.dialogs import Confirm

        file_ids = list(self.monitor.order)
        if not file_ids:
            raise ThinktuiError("There is nothing to clear.")
        what = plural(len(file_ids), "session")

        def clear(confirmed: bool | None) -> None:
            with self.attempt():
                if confirmed:
                    self._clear(file_ids, what)

        await self.app.push_screen(Confirm("Clear all", f"Move {what}, of every project, to the trash?"), clear)

    def _clear(self, file_ids: list[str], what: str) -> None:
        trash.clear(self.monitor.cache.spool, file_ids, "monitor")
        self.monitor.take_in(file_ids)
        if self.has_class("zoomed"):
            self.zoom(False)
        self.tell(f"Cleared {what}. Press {self.app.config.key_label('undo')} to undo.")

    def action_undo(self) -> None:
        restored = trash.undo(self.monitor.cache.spool)
        self.monitor.show_restored(restored)
        self.tell(f"Restored {plural(len(restored), 'session')}." if restored else "The trash is empty.")

    async def action_trash(self) -> None:
        from thinktui.ui.trash import TrashScreen

        await self.app.push_screen(TrashScreen(self.monitor))

    def _show_own_change(self, file_ids: list[str]) -> None:
        self.monitor.take_in(file_ids)
        self.monitor.tree.rebuild()
