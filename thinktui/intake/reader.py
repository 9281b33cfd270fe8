"""The one reader of transcripts, for hooks, the monitor, `sync` and `import`.

It reads on from a transcript's bookmark. Each line's id comes from the transcript, and a session drops an id that it
has, so a reading that is repeated, as after a crash, is harmless.
"""

from __future__ import annotations

import time
from itertools import groupby

from thinktui.clients.contract import Reading, Rewritten, Source
from thinktui.intake.bookmark import Bookmark, Gap
from thinktui.intake.conversation import Conversation
from thinktui.intake.found import Found, joined, lines_of
from thinktui.intake.lines import is_surely_ours, session_named_by
from thinktui.intake.recorder import Recorder
from thinktui.intake.sifting import Scope, Sifter, id_of, untold_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from thinktui.intake.stored import Stored

_HOOKS_REACH_BYTES = 30_000_000
"""A longer stretch would keep the agent waiting, and is left for `sync`."""


class Tally:
    """What came of reading a transcript, or several."""

    def __init__(self, file_id: str = "") -> None:
        self.file_id = file_id
        self.found = 0
        """Prompts, calls and words. Each is then stored, or was there already, or is counted as cleared."""
        self.stored = self.cleared = self.damaged = self.unknown_records = self.unknown_results = 0
        self.cut_off = self.unreadable = 0
        """How many transcripts are."""
        self.is_a_chore = False
        self.is_empty = False
        """It was read from its start, and nothing was found."""

    def include(self, other: Tally) -> None:
        self.found += other.found
        self.stored += other.stored
        self.cleared += other.cleared
        self.damaged += other.damaged
        self.unknown_records += other.unknown_records
        self.unknown_results += other.unknown_results
        self.cut_off += other.cut_off
        self.unreadable += other.unreadable


class Stretch:
    """What follows a bookmark, or else what lies in one of its gaps.

    `parse` changes nothing in the spool, and so needs no lock. `store` does, and the bookmark must not have moved.
    """

    def __init__(self, conversation: Conversation, source: Source, scope: Scope, gap: Gap | None = None) -> None:
        self._transcripts, self._source, self._scope = conversation.client.transcripts, source, scope
        self._workplace, self._filled = conversation.workplace(), gap
        self._bookmark_before, self._bookmark = conversation.bookmark.encoded(), conversation.bookmark.copy()
        self._gap = gap or Gap()
        self._found: list[Found] = []
        self._reading = Reading()

    @property
    def is_gap(self) -> bool:
        return self._filled is not None

    def parse(self) -> None:
        if self._filled is None:
            try:
                self._read_on()
            except Rewritten:
                self._bookmark.start_over()
                self._read_on()
            return
        try:
            self._reading = self._transcripts.read(self._source, self._filled.start, self._filled.end)
            self._found = lines_of(untold_in(self._filled, self._reading.events()), self._reading, self._workplace)
        except Rewritten:
            self._found = []  # Reading on finds that out too, and starts over.

    def can_be_stored(self, conversation: Conversation) -> bool:
        """Hooks may have read on meanwhile, which leaves a gap as it was."""
        if self._filled:
            return vars(self._filled) in conversation.bookmark.gaps
        return conversation.bookmark.encoded() == self._bookmark_before

    def store(self, recorder: Recorder, tally: Tally, stored: Stored | None = None) -> None:
        """Who reads the past gives what is `stored`, to be checked against. A hook's lines wait for its own."""
        conversation, found = recorder.conversation, self._found
        self._take_facts(conversation, tally)
        if stored:
            stored.include_named(found)
            found = self._without_cleared(found, stored, conversation.bookmark, tally)
            found = stored.new_among(found, conversation.bookmark.made_at)
        found = joined(_with_thoughts_settled(found, recorder, stored))
        add = _add_as_each_agent if self._transcripts.are_shared_by_agents else _add
        if stored is None:
            add(recorder, found, self._scope, tally)
        elif found := stored.worth_storing(found):
            add(recorder, found, self._scope, tally)
            stored.finish(recorder, max(item.at for item in found))
        tally.file_id = conversation.file_id

    def _read_on(self) -> None:
        bookmark, scope, source = self._bookmark, self._scope, self._source
        sifter = Sifter(bookmark, scope)
        self._gap, is_left = sifter.gap, self._is_left_for_sync()
        if not is_left:
            self._reading = self._transcripts.read(source, bookmark.place)
            self._found = lines_of(sifter.new_among(self._reading.events()), self._reading, self._workplace)
        if is_left or sifter.has_stopped:
            bookmark.place = self._transcripts.end(source)
            bookmark.prompts, bookmark.last_words_by = [], 0.0
        else:
            bookmark.place = self._reading.place
        bookmark.stamp, self._gap.end = source.stamp, bookmark.place
        if scope.is_at_turns_end and sifter.last_passed:
            self._gap.told.append(id_of(sifter.last_passed))  # The hook is about to store them.
        if is_left or sifter.has_passed_over:
            bookmark.pass_over(self._gap)

    def _is_left_for_sync(self) -> bool:
        if self._scope.has_past:
            return False
        is_all_past = self._scope.is_between_turns and self._bookmark.place is None and not self._bookmark.prompts
        return is_all_past or self._transcripts.bytes_after(self._source, self._bookmark.place) > _HOOKS_REACH_BYTES

    def _take_facts(self, conversation: Conversation, tally: Tally) -> None:
        reading, memory = self._reading, conversation.memory
        tally.found += sum(item.is_entry for item in self._found)
        tally.damaged += reading.damaged
        tally.unknown_records += sum(reading.unknown_records.values())
        tally.unknown_results += sum(reading.unknown_results.values())
        tally.is_a_chore = tally.is_a_chore or reading.is_a_chore
        conversation.workplace().secrets.remember(self._workplace.secrets.hashes)
        if self._filled:
            conversation.bookmark.gaps.remove(vars(self._filled))
            return
        conversation.bookmark, tally.cut_off = self._bookmark, int(reading.is_cut_off)
        memory.context_tokens = reading.context_tokens or memory.context_tokens

    def _without_cleared(self, found: list[Found], stored: Stored, bookmark: Bookmark, tally: Tally) -> list[Found]:
        kept = [item for item in found if not stored.was_cleared(item)]
        if len(kept) < len(found):
            tally.cleared += sum(item.is_entry for item in found) - sum(item.is_entry for item in kept)
            self._gap.cleared_at = stored.cleared_at
            bookmark.pass_over(self._gap)
        return kept


def read_for_a_hook(recorder: Recorder, scope: Scope) -> None:
    """What its event does not tell. The lines may wait in the recorder."""
    conversation = recorder.conversation
    bookmark, source = conversation.bookmark, conversation.source
    if not bookmark.hooked_since:
        # All that a sub-agent does is part of a turn that hooks have told of.
        began_at = conversation.memory.prompted_at if conversation.origin.agent else 0
        bookmark.hooked_since = began_at or time.time()
    if source and source.is_for_sync_only:
        return
    # A client makes its transcript only after the first prompt.
    if source and source.stamp and source.stamp != bookmark.stamp:
        stretch = Stretch(conversation, source, scope)
        try:
            stretch.parse()
        except OSError:
            return
        stretch.store(recorder, Tally())
    if scope.is_between_turns:
        conversation.bookmark.prompts = []  # One that was never saved must not stand for a later one.


def _with_thoughts_settled(found: list[Found], recorder: Recorder, stored: Stored | None) -> list[Found]:
    """A call keeps `our_call` only if it is stored already, or is our server's to store."""
    conversation = recorder.conversation
    calls = [(item, item.our_call) for item in found if item.our_call]
    is_our_server_here = stored is None or bool(calls and stored.has_our_server)
    unsure = []
    for item, call in calls:
        is_ours = recorder.is_answered_by_us(call) and is_our_server_here
        if not (is_ours or (is_surely_ours(call) and "history" in call.name)):
            unsure.append(item)
    if not unsure:
        return found
    from thinktui.intake.thoughts import StoredThoughts

    thoughts = stored.thoughts if stored else StoredThoughts(conversation.spool.root)
    file_ids = stored.file_ids if stored else conversation.reachable_ids
    candidates = (item for item in unsure if item.kind == "thought")
    dated = [(item.line, item.at or time.time()) for item in candidates]
    new = {line["id"] for line in thoughts.new_among(dated, file_ids)}
    known = set()
    for item in unsure:
        if item.kind != "thought" or item.line["id"] in new:
            item.our_call = None
        elif not is_our_server_here:
            known.add(item)
    return [item for item in found if item not in known]


def _add_as_each_agent(recorder: Recorder, found: list[Found], scope: Scope, tally: Tally) -> None:
    """Any agent's hook may be the one to read a line, which must take neither its name nor its session."""
    origin = recorder.conversation.origin
    reader = origin.agent
    recorder.store()
    try:
        for agent, run in groupby(found, lambda item: item.agent):
            origin.agent, its_own = agent, list(run)
            _add(recorder, its_own, scope, tally)
            recorder.store(max(item.at for item in its_own) if scope.has_past else 0)
    finally:
        origin.agent = reader


def _add(recorder: Recorder, found: list[Found], scope: Scope, tally: Tally) -> None:
    conversation = recorder.conversation
    author = conversation.author()
    if scope.has_past:
        # They say how things stand now, and not how they stood then.
        author.pop("process", None)
        author.pop("git_branch", None)
    # Where there are hooks, they have already taken the conversation to the session that it is in now.
    follows, name = scope.has_past and not conversation.memory.prompted_at, None
    for item in found:
        if item.our_call:
            name = session_named_by(item.our_call) or name
            continue
        if name and follows:
            recorder.follow(name, item.at)
        item.line["by"] = author | item.line["by"]
        if "git_branch" in author:
            item.line["by"]["git_branch"] = author["git_branch"]
        recorder.add_copied(item.line, item.at)
        if item.is_shown:
            tally.stored += 1
    if name and follows:
        recorder.follow(name, found[-1].at)
