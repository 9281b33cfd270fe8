"""The rules that turn numbered steps into chains, branches and revisions. No I/O, and no text is held.

1. A plain step (no branch, no revision) numbered 1 starts a chain.
2. A plain step numbered n joins a chain that stands at n-1: the latest written, or an open one written in the last
   ten minutes. The same total decides first, then recency. Any other step joins the latest-written chain.
3. A step's parent is the tip of its branch. A new branch forks from its origin, else from the main line's tip.
4. A number means the latest step so numbered in the chain: on the same branch, else the main line, else anywhere.
5. A sub-agent's steps join only its own chains, and no other agent's steps join those.
6. A step that is read in from the past knows only the chains that were written before it.
"""

from collections import deque
from collections.abc import Mapping
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from msgspec import Struct

from thinktui.core.model.entries import Step, branch_of, is_revision

OPEN_FOR = timedelta(minutes=10)
_COUNTERS = {"thought_number", "total_thoughts", "next_thought_needed"}


class Node(Struct, frozen=True, gc=False):
    """A step without its text."""

    seq: int
    chain: int
    number: int
    branch: str | None


class Chain:
    """One line of reasoning from its step 1, with its branches. Its id is that step's seq."""

    __slots__ = ("agent", "id", "nodes", "open", "tips", "total", "written_at")

    def __init__(self, first: Step) -> None:
        self.id, self.agent = first.chain, first.by.agent
        self.nodes: list[Node] = []
        self.tips: dict[str | None, Node] = {}
        self.total, self.open, self.written_at = first.total_thoughts, first.next_thought_needed, first.created_at

    def stands_at(self, number: int) -> bool:
        return self.nodes[-1].number == number or (None in self.tips and self.tips[None].number == number)

    def resolve(self, number: int | None, branch: str | None) -> Node | None:
        if not number:
            return None
        matches = [node for node in self.nodes if node.number == number]
        return max(matches, key=lambda node: (node.branch == branch, node.branch is None, node.seq), default=None)


class Tree:
    """The shape of a session's kept steps."""

    def __init__(self) -> None:
        self.nodes: deque[Node] = deque()
        self.chains: dict[int, Chain] = {}
        """In the order they were last written."""
        self._branch_steps: dict[str, list[int]] = {}

    @property
    def latest(self) -> Chain | None:
        return next(reversed(self.chains.values()), None)

    def as_of(self, moment: datetime) -> "Tree":
        """For placing a step that was taken then."""
        past = Tree()
        past.chains = {id: chain for id, chain in self.chains.items() if chain.written_at <= moment}
        return past

    def latest_of(self, agent: str | None) -> Chain | None:
        for chain in reversed(self.chains.values()):
            if chain.agent == agent:
                return chain
        return None

    @property
    def branches(self) -> list[str]:
        return sorted(self._branch_steps, key=self._branch_steps.__getitem__)

    def branches_of_last(self, count: int) -> list[str]:
        if count >= len(self.nodes):
            return self.branches
        last = list(islice(reversed(self.nodes), count))
        return list(dict.fromkeys(node.branch for node in reversed(last) if node.branch))

    def missing_counters(self, sent: Mapping[str, Any], agent: str | None = None) -> dict[str, Any]:
        """Values for the counters that a call left out."""
        if sent.keys() >= _COUNTERS:
            return {}
        latest = self.latest_of(agent)
        goes_on = latest and (latest.open or not is_plain(sent))
        following = latest.nodes[-1].number + 1 if latest and goes_on else 1
        number = sent.get("thought_number") or following
        total = max(number, sent.get("total_thoughts") or (latest.total if latest else 1))
        counters = {"thought_number": number, "total_thoughts": total, "next_thought_needed": number < total}
        return {name: value for name, value in counters.items() if name not in sent}

    def place(
        self, sent: Mapping[str, Any], seq: int, now: datetime, agent: str | None = None
    ) -> tuple[int, int | None, int | None]:
        """The chain, parent and revised step of a step with these arguments, each as a seq."""
        chain = self.latest_of(agent)
        if chain is None or (is_plain(sent) and sent["thought_number"] == 1):
            return seq, None, None
        if is_plain(sent):
            chain = self._followed(chain, sent["thought_number"], sent["total_thoughts"], now)
        branch = branch_of(sent.get("branch_id"))
        parent = chain.tips.get(branch)
        if branch and not parent:
            parent = chain.resolve(sent.get("branch_from_thought"), branch) or chain.tips.get(None)
        revised = None if sent.get("is_revision") is False else chain.resolve(sent.get("revises_thought"), branch)
        return chain.id, parent.seq if parent else None, revised.seq if revised else None

    def _followed(self, latest: Chain, number: int, total: int, now: datetime) -> Chain:
        fallback = None
        for chain in reversed(self.chains.values()):
            if chain.agent != latest.agent:
                continue
            if chain is not latest and now - chain.written_at > OPEN_FOR:
                break
            if (chain is latest or chain.open) and chain.stands_at(number - 1):
                if chain.total == total:
                    return chain
                fallback = fallback or chain
        return fallback or latest

    def add(self, step: Step) -> None:
        chain = self.chains.pop(step.chain, None) or Chain(step)
        self.chains[chain.id] = chain
        if step.copied_at:
            for later in [other for other in self.chains.values() if other.written_at > step.created_at]:
                self.chains[later.id] = self.chains.pop(later.id)
        node = Node(step.seq, chain.id, step.thought_number, step.branch)
        chain.total, chain.open, chain.written_at = step.total_thoughts, step.next_thought_needed, step.created_at
        chain.nodes.append(node)
        chain.tips[node.branch] = node
        self.nodes.append(node)
        if node.branch:
            self._branch_steps.setdefault(node.branch, []).append(node.seq)

    def drop_oldest(self) -> int:
        node = self.nodes.popleft()
        chain = self.chains[node.chain]
        del chain.nodes[0]
        if chain.tips[node.branch] is node:
            del chain.tips[node.branch]
        if not chain.nodes:
            del self.chains[chain.id]
        if node.branch:
            del self._branch_steps[node.branch][0]
            if not self._branch_steps[node.branch]:
                del self._branch_steps[node.branch]
        return node.seq


def is_plain(sent: Mapping[str, Any]) -> bool:
    return not branch_of(sent.get("branch_id")) and not is_revision(
        sent.get("is_revision"), sent.get("revises_thought")
    )
