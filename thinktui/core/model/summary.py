"""A session at a glance. All of it is worked out from the record."""

from collections.abc import Callable
from datetime import datetime
from typing import Literal

from msgspec import Struct

from thinktui.core.model.entries import Step
from thinktui.core.model.fields import DEFAULT_SESSION
from thinktui.core.model.identity import project_name
from thinktui.core.model.session import Session
from thinktui.core.model.text import first_line

QUIET_SECONDS = 120

Status = Literal["live", "idle", "done", "held", "gone"]


class Summary(Struct, frozen=True, kw_only=True):
    id: str
    name: str
    title: str
    updated_at: datetime
    project: str = ""
    client: str = ""
    git_branch: str | None = None
    server: str | None = None
    steps: int = 0
    others: int = 0
    progress: tuple[int, int] | None = None
    mid_chain: bool = False
    ends_with_step: bool = True
    repeats: int = 0
    """The length of a run of repeated thoughts in the latest chain."""
    overrun: bool = False
    """The latest chain has gone far past its first estimate."""
    skipped: str = ""

    @property
    def project_name(self) -> str:
        return project_name(self.project)

    def status(self, now: float, is_held: bool, is_running: Callable[[str], bool]) -> Status:
        is_recent = now - self.updated_at.timestamp() < QUIET_SECONDS
        if is_held:
            return "held"
        if not self.mid_chain and (self.ends_with_step or not is_recent):
            return "done"
        if self.server and not is_running(self.server):
            return "gone" if self.mid_chain else "done"
        return "live" if is_recent else "idle"


def summarise(file_id: str, session: Session, modified: datetime) -> Summary:
    last = next(session.agent_entries_newest_first(), None)
    if last is None:
        return Summary(id=file_id, name=file_id, title=file_id, updated_at=modified, skipped=session.skipped())
    chain = session.tree.latest
    opening = session.entries[chain.nodes[0].seq] if chain else next(iter(session.entries.values()))
    run = session.repeats.runs[-1] if session.repeats.runs else None
    name = last.session.name
    return Summary(
        id=file_id,
        name=name,
        title=first_line(opening.thought if name == DEFAULT_SESSION else name),
        updated_at=last.created_at,
        project=last.session.project,
        client=last.by.client,
        git_branch=last.by.git_branch,
        server=last.by.server,
        steps=len(session.tree.nodes),
        others=len(session.entries) - len(session.tree.nodes),
        progress=(chain.nodes[-1].number, chain.total) if chain else None,
        mid_chain=bool(chain and chain.open),
        ends_with_step=isinstance(last, Step),
        repeats=run.count if run and run.last >= opening.seq else 0,
        overrun=bool(chain and isinstance(opening, Step) and _overran(opening, len(chain.nodes))),
        skipped=session.skipped(),
    )


def _overran(first: Step, length: int) -> bool:
    # In this dialect the server makes up the totals.
    has_estimate = first.by.tool != "sequential_thinking"
    estimate = first.total_thoughts
    return has_estimate and length >= max(2 * estimate, estimate + 5)
