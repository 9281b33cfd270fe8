"""What the list, `ls` and the alerts know of a session. It is small, and outlasts the session in memory."""

import re
from datetime import datetime
from itertools import islice
from typing import Literal, NamedTuple

from msgspec import Struct

from thinktui.core.model.activity import Activity, Ask, call_in_words
from thinktui.core.model.checklist import progress
from thinktui.core.model.entries import Action, Entry, Notice, Prompt, ReasoningSummary, Reply, Said, Step, Thought
from thinktui.core.model.fields import DEFAULT_SESSION
from thinktui.core.model.handles import handle_of, machine_of, own_id
from thinktui.core.model.identity import project_name
from thinktui.core.model.outcome import Tests, outcome_of, seconds_of
from thinktui.core.model.session import Session
from thinktui.core.model.text import first_line, one_line, opening_words
from thinktui.core.model.tool_names import tool_label
from thinktui.core.model.turns import Turn

MOST_UNREAD = 99
_NOTICE_REACH = 20
# Clients often send nothing when the user answers or presses Esc, so neither status may stand for ever.
WAITING_SECONDS = 3600
ABANDONED_SECONDS = 86400
_TRANSCRIPT_LAG_SECONDS = 30
_BARE_COMMAND = re.compile(r"/[\w:-]+|/(model|resume|compact|effort|rename|login|add-dir) .*|!.*")

_MARKUP_LINE = re.compile(r"</?[\w-]+[^>]*>|```\w*|-{3,}")
_HEADING = re.compile(r"^#+ +(?:(?:Implementation )?Plan: +)?")
_LONG_PLACE = re.compile(r"(?<![\w/.])(?:https?://|@?[~\w.]*/)(?=\S{30})(?:[^\s/]+/)+?([^\s/]+/[^\s/]+/?)(?!\S)")

Phase = Literal["working", "ended", "cut short"]


class Discard(NamedTuple):
    tree: str
    command: str
    at: float


class Digest(Struct, frozen=True, kw_only=True):
    """What a list of sessions shows of one, and all that its status depends on."""

    id: str
    name: str
    title: str
    updated_at: datetime
    project: str = ""
    repository: str | None = None
    client: str = ""
    conversation: str | None = None
    git_branch: str | None = None
    runner: str | None = None
    """What must be running for the session to go on: a server, or with hooks the client's process."""
    steps: int = 0
    actions: int = 0
    latest: str = ""
    """How the newest entry begins, or the action that keeps failing."""
    notice: str = ""
    """What thinktui has lately had to tell the user, unless they have prompted or replied since."""
    lacks_reasoning: bool = False
    """The agent has spoken or acted, and there is no thought and no summary."""
    ask: Ask | None = None
    error: str = ""
    retries: str = ""
    last_words: str = ""
    """How the turn's last message ends, which is where any question is."""
    turn_seconds: float = 0
    """Of a turn that has ended."""
    running: str = ""
    """The tool of a call that has not ended."""
    is_in_turn: bool = False
    """The main agent is at work, and not only a sub-agent."""
    is_headless: bool = False
    background_shells: int = 0
    queued: int = 0
    last_seq: int = 0
    phase: Phase | None = None
    """Where the turn stands; None without hooks."""
    progress: tuple[int, int] | None = None
    mid_chain: bool = False
    ends_with_step: bool = True
    has_concluded: bool = False
    repeats: int = 0
    """The length of a run of repeated thoughts in the latest chain, or of an action's failures."""
    looping: bool = False
    """The agent has not left that run yet."""
    overrun: bool = False
    """The latest chain has gone far past its first estimate."""
    is_reachable: bool = True
    """False for a session that is only read from a transcript, which no reply or hold can get to."""
    context_tokens: int | None = None
    tests: Tests = Tests()
    files_changed: int = 0
    plan: tuple[int, int] | None = None
    """How many items of its to-do list are done, and of how many."""
    doing: str = ""
    """The item that is in progress."""
    uncommitted: dict[str, float] = {}
    """The files that it has edited since its last commit, by absolute path, and when it first did."""
    is_closed: bool = False
    """Its client has ended, or its agent has gone on in another session."""
    discard: Discard | None = None
    """The latest command of this turn that throws away uncommitted work."""
    skipped: str = ""
    word_times: tuple[float, ...] = ()
    """When the agent last thought or said something, newest first."""

    @property
    def project_name(self) -> str:
        return self.repository or project_name(self.project)

    @property
    def machine(self) -> str:
        """Empty for this one."""
        return machine_of(self.id)

    @property
    def place(self) -> str:
        return handle_of(self.machine, self.project_name)

    @property
    def asks(self) -> str:
        return first_line(self.ask.words) if self.ask else ""

    def waits_for_a_prompt(self, now: float) -> bool:
        if self.phase != "ended" or self.is_closed:
            return False
        return bool(self.runner) and now - self.updated_at.timestamp() < ABANDONED_SECONDS

    def is_unsettled(self, now: float) -> bool:
        """Its client may know more than the hooks have told. A transcript can lag behind the end of the turn."""
        if not self.is_reachable:
            return False
        if self.phase != "ended" or self.is_closed:
            return self.phase == "working"
        return now - self.updated_at.timestamp() < _TRANSCRIPT_LAG_SECONDS


def digest_of(file_id: str, session: Session, modified: datetime) -> Digest:
    activity, entries = session.activity, session.entries
    last, phase = next(session.agent_entries_newest_first(), None), _phase(activity)
    if last is None:
        name, project = own_id(file_id), ""
        if session.key and (phase or session.queued):
            name, project = session.key.name, session.key.project
        return Digest(
            id=file_id,
            name=name,
            title=name,
            project=project,
            phase=phase,
            is_closed=activity.is_closed,
            updated_at=modified,
            skipped=session.skipped(),
        )
    chain = session.tree.latest
    opening = entries[chain.nodes[0].seq] if chain else next(iter(entries.values()))
    turn = activity.turns[-1]
    loop, conclusion = turn.looping(), turn.conclusion
    repeats = loop[1] if loop else _repeated_thoughts(activity, opening.seq)
    words = (entry for entry in reversed(entries.values()) if is_news(entry))
    name, todos = last.session.name, activity.todos.get(None, ())
    calls = [entry for entry in entries.values() if isinstance(entry, Action)]
    risky = (call for call in reversed(calls) if call.discards_in)
    in_this_turn = (call for call in risky if call.seq in turn.entries)
    discards = (call for call in in_this_turn if call.state != "skipped")
    outcome = outcome_of(activity.turns)
    return Digest(
        id=file_id,
        name=name,
        title=_title(activity, name, opening),
        is_reachable=activity.is_reachable,
        context_tokens=activity.context_tokens,
        updated_at=max(last.created_at, activity.seen_at or last.created_at),
        project=last.session.project,
        repository=last.by.repository,
        client=last.by.client,
        conversation=last.by.conversation,
        git_branch=last.by.git_branch,
        runner=activity.process if phase else last.by.server,
        steps=len(session.tree.nodes),
        actions=len(activity.changed_by),
        latest=_in_a_line(loop[0] if loop else last),
        notice=_notice(turn),
        lacks_reasoning=_lacks_reasoning(activity),
        ask=activity.ask,
        error=activity.error,
        retries=activity.retries,
        last_words=_ending_of(conclusion.thought) if conclusion else "",
        turn_seconds=seconds_of(turn) if phase == "ended" else 0,
        running=next((tool_label(call.tool_name) for call in reversed(activity.open_calls)), ""),
        is_in_turn=None in activity.working,
        is_headless=bool(turn.prompt and turn.prompt.is_headless),
        background_shells=activity.background_shells,
        queued=len(session.queued),
        last_seq=session.next_seq - 1,
        phase=phase,
        progress=(chain.nodes[-1].number, chain.total) if chain else None,
        mid_chain=bool(chain and chain.open),
        ends_with_step=isinstance(last, Step),
        has_concluded=conclusion is not None,
        repeats=repeats,
        looping=bool(loop) or (bool(repeats) and activity.repeats.goes_on),
        overrun=bool(chain and isinstance(opening, Step) and _overran(opening, len(chain.nodes))),
        tests=outcome.tests,
        files_changed=len(outcome.files),
        plan=progress(todos),
        doing=next((one_line(item.text) for item in todos if item.state == "in_progress"), ""),
        uncommitted=_uncommitted(calls),
        is_closed=activity.is_closed,
        discard=next((Discard(call.discards_in, call.subject, call.created_at.timestamp()) for call in discards), None),
        skipped=session.skipped(),
        word_times=tuple(entry.created_at.timestamp() for entry in islice(words, MOST_UNREAD)),
    )


def _uncommitted(calls: list[Action]) -> dict[str, float]:
    """By its absolute path, when each file was first edited since the last commit."""
    edited_at: dict[str, float] = {}
    for call in reversed(calls):
        if call.commits:
            break
        if call.state == "ok":
            edited_at |= {file.absolute: call.created_at.timestamp() for file in call.files if file.absolute}
    return edited_at


def _in_a_line(entry: Entry) -> str:
    return first_line(call_in_words(entry)) if isinstance(entry, Action) else opening_words(entry.thought)


def _notice(turn: Turn) -> str:
    recent = islice(reversed(turn.entries.values()), _NOTICE_REACH)
    latest = next((entry for entry in recent if isinstance(entry, Notice | Reply)), None)
    return latest.thought if isinstance(latest, Notice) else ""


def _lacks_reasoning(activity: Activity) -> bool:
    entries = activity.entries.values()
    if any(isinstance(entry, Thought | ReasoningSummary) for entry in entries):
        return False
    return any(isinstance(entry, Said | Action) for entry in entries)


def _title(activity: Activity, name: str, opening: Entry) -> str:
    prompts = [turn.prompt.thought for turn in activity.turns if turn.prompt]
    telling = ""
    for turn in activity.turns:
        if turn.prompt and _is_telling(turn, turn.prompt):
            telling = turn.prompt.thought
            break
    named = "" if name == DEFAULT_SESSION else name
    titles = activity.titles
    by_rank = (titles.get("monitor"), titles.get("user"), named, titles.get("client"))
    given = next(filter(None, by_rank), "")
    if given:
        return first_line(given)
    return gist(telling) or opening_words(next(iter(prompts), opening.thought))


def _is_telling(turn: Turn, prompt: Prompt) -> bool:
    """A bare command, such as /clear, says nothing of what the conversation is about. One that starts a skill does."""
    if not is_bare_command(prompt):
        return True
    return turn.has_answer and not prompt.thought.startswith(("!", "/compact", "/resume", "/clear", "/model"))


def gist(prompt: str) -> str:
    """The first words that tell a prompt from others. Many begin with the same line, and then a plan or a paste."""
    written = filter(None, map(str.strip, prompt[:2000].split("\n")))
    lines = [line for line in written if not _MARKUP_LINE.fullmatch(line)]
    first = lines[0] if lines else ""
    if first.endswith(":") and len(lines) > 1:
        first = lines[1] if lines[1].startswith("#") else f"{first} {lines[1]}"
    return one_line(_LONG_PLACE.sub(r"…/\1", _HEADING.sub("", first).replace("`", "").replace("**", "")), 200)


def _ending_of(words: str) -> str:
    """Its last question, if that comes near the end. Otherwise its first line, which most often sums it up."""
    lines = [line for line in words[-1500:].split("\n") if line.strip()][-6:]
    sentences = (sentence for line in reversed(lines) for sentence in reversed(re.split(r"(?<=[.!?]) +", line)))
    return opening_words(
        next((sentence for sentence in sentences if sentence.rstrip("*_ ").endswith(("?", "？"))), words)
    ).strip("*_")


def is_bare_command(entry: Entry) -> bool:
    return isinstance(entry, Prompt) and bool(_BARE_COMMAND.fullmatch(entry.thought))


def is_news(entry: Entry) -> bool:
    """What was read in long after it was said is history."""
    if not isinstance(entry, Thought | Said):
        return False
    return not entry.copied_at or (entry.copied_at - entry.created_at).total_seconds() < WAITING_SECONDS


def _phase(activity: Activity) -> Phase | None:
    if not activity.is_reported:
        return None
    if activity.working:
        return "working"
    return "cut short" if activity.cut_short else "ended"


def _repeated_thoughts(activity: Activity, opening_seq: int) -> int:
    run = activity.repeats.runs[-1] if activity.repeats.runs else None
    if run is None or run.last < opening_seq:
        return 0
    return run.count if run.last in activity.turns[-1].entries else 0


def _overran(first: Step, length: int) -> bool:
    # In this dialect the server makes up the totals.
    has_estimate = first.by.tool != "sequential_thinking"
    estimate = first.total_thoughts
    return has_estimate and length >= max(2 * estimate, estimate + 5)
