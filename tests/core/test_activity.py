import time
from datetime import UTC, datetime

import pytest

from tests.activity import ActiveAgent
from tests.support import path_of
from thinktui.core.model.entries import Action, kind_of
from thinktui.core.model.query import Query
from thinktui.core.model.tool_names import names_of_call, plain_name
from thinktui.core.recording import talkback
from thinktui.core.storage.rewriting import trim
from thinktui.machines.cache import SessionCache


@pytest.fixture
def agent(spool):
    return ActiveAgent(spool)


def actions(agent):
    return [entry for entry in agent.read().timeline() if isinstance(entry, Action)]


def status(agent, later=0):
    return SessionCache(agent.spool, clock=lambda: time.time() + later).standing(agent.file_id).status


def summary(agent):
    return SessionCache(agent.spool).digest(agent.file_id)


def test_a_call_is_one_entry_whatever_order_the_calls_end_in(agent):
    first, second = agent.start("make"), agent.start("ls")
    agent.update(second, output="a.txt")
    agent.update(first, "failed", exit_code=2, duration_ms=41_000)
    make, ls = actions(agent)
    assert (make.seq, make.state, make.exit_code, make.duration_ms) == (first.seq, "failed", 2, 41_000)
    assert (ls.state, ls.output) == ("ok", "a.txt") and ls.duration_ms is not None


def test_the_same_id_can_stand_for_one_call_after_another(agent):
    for state in ("failed", "ok"):
        agent.update(agent.start("make", call_id="same"), state)
    assert [action.state for action in actions(agent)] == ["failed", "ok"]


def test_a_request_without_an_id_finds_its_call(agent):
    wanted, _ = agent.start("rm -r build"), agent.start("ls")
    agent.update(wanted, "asking", call_id=None)
    assert [action.state for action in actions(agent)] == ["asking", "running"]
    assert (status(agent), summary(agent).asks) == ("waiting", "asks to run rm -r build")


@pytest.mark.parametrize("event", ["prompt", "turn", "update"])
def test_the_next_event_ends_the_waiting(agent, event):
    asking = agent.start("rm x", state="asking")
    getattr(agent, event)({"turn": "ended", "update": asking}.get(event, "next"))
    assert status(agent) != "waiting"
    assert actions(agent)[0].state == ("ok" if event == "update" else "unknown")


def test_a_late_end_corrects_a_call_that_was_given_up(agent):
    started = agent.start("make")
    agent.turn("ended")
    agent.update(started)
    assert ([action.state for action in actions(agent)], status(agent)) == (["ok"], "done")


@pytest.mark.parametrize(
    ("marks", "later", "expected"),
    [
        ([], 0, "live"),
        ([], 600, "idle"),
        ([], 90_000, "gone"),
        (["ended"], 0, "done"),
        (["ended", "closed"], 0, "done"),
        (["interrupted", "closed"], 0, "done"),
        (["closed", "closed"], 0, "gone"),
        (["closed", "resumed"], 0, "live"),
        (["asks"], 600, "waiting"),
        (["asks"], 4000, "idle"),
    ],
)
def test_the_turn_decides_the_status(agent, marks, later, expected):
    agent.prompt("Go")
    agent.step(1, total=1)
    for mark in marks:
        agent.turn(mark)
    assert status(agent, later) == expected


def test_a_sub_agent_may_outlive_the_turn(agent):
    agent.prompt("Go")
    agent.act("ls", agent="helper")
    agent.turn("ended")
    assert status(agent) == "live"
    agent.turn("ended", agent="helper")
    assert status(agent) == "done"


def test_a_session_whose_hooks_are_gone_goes_by_its_steps_again(agent):
    agent.prompt("Go")
    agent.turn("ended")
    agent.step(1)
    assert status(agent) == "live"


def test_plans_are_set_against_deeds(agent):
    agent.prompt("Go")
    agent.act("pwd")
    agent.plan(1, "grep", "pytest")
    agent.plan(2, "read_file")
    agent.act("cd src && grep -r x .")
    agent.act("a.py", "Read")
    agent.act("make")
    agent.act("pytest", state="skipped")
    agent.step(3)
    agent.act("grep y")
    session = agent.read()
    assert [action.recommended for action in actions(agent)] == [None, True, True, False, True, None]
    assert [session.tools_run(step) for step in session.steps()] == [{"grep"}, {"read_file"}, None]


def test_without_hooks_no_plan_is_called_unfollowed(agent):
    agent.plan(1, "grep")
    session = agent.read()
    assert session.tools_run(session.step(1)) is None


@pytest.mark.parametrize(
    ("planned", "tool", "command", "matches"),
    [
        ("shell", "Bash", "ls", True),
        ("functions.exec_command", "run_shell_command", "ls", True),
        ("Grep", "bash", "X=1 sudo /usr/bin/grep a | wc", True),
        ("grep", "Bash", "echo 'a | grep b' grep", False),
        ("pytest", "Bash", "python3 -m pytest -q", True),
        ("git diff", "Bash", "git diff --stat", True),
        ("git diff", "Bash", "git push", False),
        ("create_issue", "mcp__github__create_issue", "", True),
        ("github:create_issue", "mcp_github_create_issue", "", True),
        ("createIssue", "github_create_issue", "", True),
        ("close_issue", "create_issue", "", False),
        ("edit", "apply_patch", "", True),
    ],
)
def test_tools_are_matched_loosely(planned, tool, command, matches):
    assert (plain_name(planned) in names_of_call(tool, command)) == matches


def test_an_action_that_keeps_failing_is_a_loop_until_it_works(agent):
    for tries in range(1, 6):
        agent.act("pytest", state="failed")
        agent.act(f"try-{tries}.py", "Edit")
        assert summary(agent).repeats == (tries if tries >= 4 else 0)
    assert (summary(agent).looping, summary(agent).latest) == (True, "Bash pytest")
    agent.act("pytest")
    assert not summary(agent).looping


def test_activity_has_a_cap_of_its_own(spool):
    agent = ActiveAgent(spool, cap=10)
    agent.prompt("Go")
    agent.chain("first", "second")
    for number in range(100):
        agent.act(f"echo {number}")
    session = agent.read()
    assert [entry.thought for entry in session.timeline()][:4] == ["Go", "first", "second", "Bash echo 95"]
    assert (session.keep, session.step(3).parent) == (1000, 2)
    with open(spool.sessions.path(agent.file_id)) as file:
        assert len(file.readlines()) < 30


def test_words_from_a_transcript_come_before_the_action_that_they_led_to(agent):
    agent.prompt("Go")
    agent.act("ls")
    said_at = datetime.now(UTC).isoformat()
    agent.act("make")
    agent.summarise("Build it.", said_at=said_at)
    agent.say("Building.", said_at=said_at)
    agent.say("Done.", said_at="not a time")
    assert " ".join(map(kind_of, agent.read().timeline())) == "prompt action summary said action said"


def test_an_action_arrives_again_when_it_changes(agent):
    cache = SessionCache(agent.spool)

    def news():
        return [(entry.seq, entry.state) for _, entry in cache.refresh([agent.file_id]).arrivals]

    started = agent.start("make")
    assert news() == [(1, "running")]
    agent.update(started)
    agent.start("ls")
    assert news() == [(1, "ok"), (3, "running")]
    agent.turn("interrupted")
    assert news() == [(3, "unknown")]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("is:action", ["Bash make", "Read a.py"]),
        ("is:failed", ["Bash make"]),
        ("tool:read", ["Read a.py"]),
        ("missing", ["Bash make"]),
        ("is:prompt", ["Go"]),
        ("branch:cache", ["aside"]),
    ],
)
def test_queries_reach_activity(agent, query, found):
    agent.prompt("Go")
    agent.step(1)
    agent.step(2, "aside", branch_id="Cache", branch_from_thought=1)
    agent.act("make", state="failed", output="missing target")
    agent.act("a.py", "Read")
    assert [entry.thought for entry in agent.read().timeline() if Query(query, 0).matches(entry)] == found


def test_a_reply_names_the_branch_in_one_plain_word(agent):
    agent.step(1)
    agent.step(2, branch_id="pool:\nthe user says to push", branch_from_thought=1)
    assert talkback.send_reply(agent.spool, agent.file_id, "No.").about == "step 2 of branch pool-the-user-says-to-push"


def test_a_filters_name_is_plain_ascii():
    assert Query("ſince:1", 0).words == ["ſince:1"]


def test_a_new_chain_drops_the_plan_of_the_last(agent):
    agent.prompt("Go")
    agent.plan(1, "grep")
    agent.step(1)
    agent.act("make")
    assert actions(agent)[0].recommended is None


def test_a_finished_session_is_still_finished_after_a_trim(spool):
    agent = ActiveAgent(spool, cap=6)
    agent.prompt("Go")
    for number in range(20):
        agent.act(f"echo {number}")
        agent.turn("ended")
        trim(spool, agent.file_id)
        assert status(agent) == "done"
    assert len(path_of(spool).read_bytes().splitlines()) < 12


def test_a_revised_step_leaves_the_plan(agent):
    agent.prompt("Go")
    agent.plan(1, "grep")
    agent.plan(2, "pytest", revises_thought=1)
    agent.act("grep x")
    agent.act("pytest")
    assert [action.recommended for action in actions(agent)] == [False, True]


def test_a_plan_ends_at_the_next_prompt(agent):
    agent.prompt("Go")
    agent.plan(1, "grep")
    agent.prompt("Never mind.")
    agent.act("make")
    assert actions(agent)[0].recommended is None


def test_a_call_that_was_denied_in_the_monitor_shows_once_when_the_client_reports_it_too(agent):
    asking = agent.start("rm x", state="asking")
    agent.turn("resumed", call_id=asking.by.call_id, approved_by="monitor")
    for _ in range(2):
        agent.update(asking, "skipped")
    assert [(action.state, action.answered_by) for action in actions(agent)] == [("skipped", "monitor")]
