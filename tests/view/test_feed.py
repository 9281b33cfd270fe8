from datetime import UTC, datetime

import pytest

from tests.activity import ActiveAgent
from tests.support import Agent, run
from thinktui.machines.cache import SessionCache
from thinktui.render.outline import Look, lone_line
from thinktui.render.spans import text_of
from thinktui.view.feed import Feed, Labels


class Watcher:
    def __init__(self, spool, **options):
        self.spool, self.cache = spool, SessionCache(spool)
        self.feed, self.labels = Feed(self.cache, **options), Labels(self.cache)

    def lines(self):
        """Without the time."""
        self.feed.add(self.cache.refresh(self.spool.sessions.stats()).arrivals, following=True)
        look = Look(120, self.cache.clock())
        lines = (lone_line(row, self.labels.of(row.file_id, row.entry), look) for row in self.feed.rows)
        return [" ".join(text_of(line).split()[1:]) for line in lines]


@pytest.fixture
def active(spool):
    return ActiveAgent(spool)


def test_an_action_has_one_row_that_changes_and_ticks_its_plan(spool, active):
    watcher = Watcher(spool)
    active.prompt("Go.")
    active.plan(1, "grep")
    started = active.start("grep x")
    assert watcher.lines()[1:] == ["shop job ● 1 thought 1 tools: grep ○", "shop job ◌ Bash grep x running"]
    active.update(started, duration_ms=1500)
    assert watcher.lines()[1:] == ["shop job ● 1 thought 1 tools: grep ✓", "shop job ✓ Bash grep x"]


def test_late_words_go_before_their_action(spool, active):
    watcher, before = Watcher(spool), datetime.now(UTC)
    active.start("make")
    watcher.lines()
    active.say("I will build it.", said_at=before.isoformat())
    assert watcher.lines() == ["shop job « I will build it.", "shop job ◌ Bash make running"]


def test_a_loop_cannot_flood_the_feed(spool, active):
    watcher = Watcher(spool)
    for _ in range(9):
        active.act("pytest", state="failed", exit_code=1, duration_ms=5)
        lines = watcher.lines()
    assert lines[3:] == ["shop job ✗ Bash pytest repeats ×9 · tests failed"]
    assert Watcher(spool).lines() == lines


def test_the_feed_obeys_a_filter_and_can_leave_out_actions(spool, active):
    active.prompt("Before.")
    active.act("ls")
    other = ActiveAgent(spool, "other")
    other.prompt("Elsewhere.")
    watcher = Watcher(spool, shows=active.file_id.__eq__, show_activity=False)
    other.prompt("Still elsewhere.")
    active.act("ls")
    active.say("After.")
    assert watcher.lines() == ["shop job ❯ Before.", "shop job « After."]
    watcher.feed.show_activity = True
    watcher.feed.rebuild()
    assert len(watcher.lines()) == 4


def test_labels_are_the_titles_of_the_list_told_apart_by_a_number(spool):
    watcher = Watcher(spool)
    Agent(spool).step(1, "Fix #12", session_id="default")
    for project in ("a", "b"):
        Agent(spool, project=project).step(1, "x", session_id="bug #7")
    assert watcher.lines() == ["shop Fix #12 ● 1 Fix #12", "a bug #7 ● 1 x", "b bug #7 #2 ● 1 x"]


def test_show_prints_the_timeline_with_nothing_folded(active):
    active.prompt("Why?")
    active.summarise("Build first.")
    for _ in range(12):
        active.act("ls", duration_ms=5)
    active.act("make", state="failed", exit_code=2, duration_ms=61_000, output="cc x.c\nno such file\x1b[2J\n")
    assert run("show", "job").splitlines() == [
        "❯ Why?",
        "",
        "~ Build first.",
        *["  ✓ Bash  ls"] * 12,
        "  ✗ Bash  make   exit 2 · 1m01s",
        "    no such file",
    ]
