"""Which agents need the user, whose turn it is, which are at work, and the alerts that come of a change."""

from collections.abc import Collection
from typing import NamedTuple, assert_never, get_args

from thinktui.core.model.digest import Digest
from thinktui.core.model.standing import Need
from thinktui.machines.contract import SessionCache
from thinktui.settings.config import Occasion

_LONG_TURN_SECONDS = 60


class Alert(NamedTuple):
    """An agent has come to need the user, or has finished. The words are the agent's: they are data."""

    occasions: tuple[Occasion, ...]
    """It goes out once, as the first of these that the user has asked for."""
    digest: Digest
    words: str


def reason(need: Need, cache: SessionCache, file_id: str) -> str:
    """Why an agent needs the user, in a line."""
    digest, hold = cache.digest(file_id), cache.holds.get(file_id)
    match need:
        case "permission" | "question":
            return digest.asks
        case "held":
            if hold and hold.until:
                return f"held at {hold.call or digest.latest}"
            return "will stop at its next call"
        case "clash":
            return cache.clash_of(file_id)
        case "error":
            return digest.retries or digest.error
        case "looping":
            return f"repeats ×{digest.repeats:,}: {digest.latest}"
        case "gone":
            return "ended in the middle of its work"
        case "your_turn":
            return digest.last_words or "stopped, and waits for your next prompt"
        case _:
            assert_never(need)


class Needs:
    """The standing of the sessions that have been reviewed. Each keeps its place in its group while it stays there."""

    def __init__(self, cache: SessionCache) -> None:
        self._cache = cache
        self.needy: dict[str, Need] = {}
        """Those whose need is urgent."""
        self.your_turn: dict[str, float] = {}
        self.working: dict[str, float] = {}
        """For these two, when each was first seen so."""
        self._needy_since: dict[str, float] = {}
        self._occasions: dict[str, tuple[tuple[Occasion, ...], str] | None] = {}
        self._alerts: list[Alert] = []

    def of(self, file_id: str) -> Need | None:
        return "your_turn" if file_id in self.your_turn else self.needy.get(file_id)

    def most_urgent_first(self) -> list[str]:
        return sorted(self.needy, key=lambda id: (get_args(Need).index(self.needy[id]), self._needy_since[id]))

    def in_order(self) -> list[str]:
        others = (sorted(group, key=group.__getitem__, reverse=True) for group in (self.your_turn, self.working))
        return [*self.most_urgent_first(), *(id for group in others for id in group)]

    def take_alerts(self) -> list[Alert]:
        alerts, self._alerts = self._alerts, []
        return alerts

    def unsettled(self) -> Collection[str]:
        """The sessions whose standing can change while their files do not."""
        return {*self.needy, *self.your_turn, *self.working, *(self._cache.holds.keys() & self._cache.stats.keys())}

    def review(self, file_id: str, *, has_news: bool = False) -> bool:
        """True if its place in the list has changed. A first look raises no alert, unless news prompted it."""
        cache, before = self._cache, (self.of(file_id), file_id in self.working)
        need, is_working, since = None, False, 0.0
        if file_id in cache.stats:
            need, since = cache.standing(file_id).need, cache.digest(file_id).updated_at.timestamp()
            is_working = need is None and cache.standing(file_id).is_at_work
            self._alert(file_id, need, has_news)
        else:
            self._occasions.pop(file_id, None)
        self.needy.pop(file_id, None)
        if need and need != "your_turn":
            self.needy[file_id] = need
        for group, belongs in (
            (self._needy_since, file_id in self.needy),
            (self.your_turn, need == "your_turn"),
            (self.working, is_working),
        ):
            if belongs:
                group.setdefault(file_id, since)
            else:
                group.pop(file_id, None)
        return before != (need, is_working)

    def _alert(self, file_id: str, need: Need | None, has_news: bool) -> None:
        if self._cache.unreachable(file_id):
            # When its link is back, a need rings unless it has rung already, or is from before the monitor started.
            if has_news:
                self._occasions.setdefault(file_id, None)
            return
        digest, hold = self._cache.digest(file_id), self._cache.holds.get(file_id)
        # The user placed the hold, so only the call that runs into it is news. A second question is news too.
        if need == "held" and not (hold and hold.until):
            self._occasions.setdefault(file_id, None)
            return
        is_done = self._cache.standing(file_id).status == "done"
        occasions = _occasions(need, digest, is_done)
        now = (occasions, digest.asks) if occasions else None
        before = self._occasions.get(file_id, None if has_news else now)
        # Closing a client, or a need that lapses, is no second ending.
        is_same_ending = before is not None and "done" in before[0] and occasions == ("done",)
        if now and before != now and not is_same_ending:
            words = (
                reason(need, self._cache, file_id)
                if need and len(occasions) > is_done
                else f"finished: {digest.latest}"
            )
            self._alerts.append(Alert(occasions, digest, words))
        self._occasions[file_id] = now


def _occasions(need: Need | None, digest: Digest, is_done: bool) -> tuple[Occasion, ...]:
    ending: tuple[Occasion, ...] = ("done",) if is_done else ()
    if need == "permission" or need == "question":
        return ("waiting",)
    is_worth_a_call = digest.last_words.endswith(("?", "？")) or digest.turn_seconds > _LONG_TURN_SECONDS
    if need is None or (need == "your_turn" and not is_worth_a_call):
        return ending
    return need, *ending
