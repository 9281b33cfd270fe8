import json
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
import pytest

from tests.support import Agent, files_of, path_of, stored, thoughts, until
from thinktui.core import InvalidArguments, Message, ThinkingStore
from thinktui.core.model.identity import Project
from thinktui.core.recording import talkback
from thinktui.core.storage import holds, trash

posix = pytest.mark.skipif(sys.platform == "win32", reason="POSIX permissions")


def test_default_is_private_and_a_name_is_shared_within_its_project(spool):
    first, second, stranger = Agent(spool), Agent(spool), Agent(spool, project="other")
    assert [agent.step(session_id="default").history_length for agent in (first, second)] == [1, 1]
    assert [agent.step().history_length for agent in (first, second, stranger)] == [1, 2, 1]
    cleared = second.store.clear(all_sessions=True)
    assert (cleared.cleared_sessions, cleared.cleared_thoughts) == (2, 3)
    assert first.store.get_history().history_length == stranger.store.get_history("job").history_length == 1


def test_names_never_become_paths(agent, spool):
    names = ["../up", "a/b", "CON", "Plan", "plan", "计划", "\0", "x" * 256]
    for name in names:
        assert agent.step(session_id=name).history_length == 1
    assert {path.parent for path in files_of(spool)} == {spool.sessions.directory}
    assert all(re.fullmatch(r"[a-z0-9-]{1,50}", id) for id in spool.sessions.ids())


@posix
def test_the_spool_is_private(spool):
    agent = Agent(spool, max_history_size=1)
    agent.chain("a", "b", "c")
    assert {path.stat().st_mode & 0o777 for path in [spool.root, *spool.root.rglob("*")]} == {0o700, 0o600}


def test_reading_creates_nothing(agent, spool):
    assert agent.store.get_history().thoughts == []
    assert not spool.root.exists()


@pytest.mark.parametrize(("torn_bytes", "expected"), [(20, ["one", "three"]), (1, ["one", "two", "three"])])
def test_a_torn_line_is_ended_before_the_next(agent, spool, torn_bytes, expected):
    agent.chain("one", "two")
    path_of(spool).write_bytes(path_of(spool).read_bytes()[:-torn_bytes])
    agent.step(3, "three")
    assert thoughts(spool) == expected


def test_short_writes_are_completed(agent, spool, monkeypatch):
    write = os.write
    monkeypatch.setattr(os, "write", lambda descriptor, data: write(descriptor, data[:7]))
    agent.step(1, "whole")
    assert thoughts(spool) == ["whole"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_no_descriptor_outlives_an_operation(spool):
    agent = Agent(spool, max_history_size=1)
    agent.chain("a", "b", "c")
    agent.store.get_history("job")
    assert not [link for link in Path("/proc/self/fd").iterdir() if str(spool.root) in os.path.realpath(link)]


def test_a_trim_keeps_raw_lines_and_what_it_does_not_understand(spool):
    agent = Agent(spool, max_history_size=2)
    agent.chain("a", "b", "c")
    path = path_of(spool)
    lines = path.read_bytes().splitlines(keepends=True)
    future, annotated = b'{"v":2,"kind":"step"}\n', lines[2].replace(b"{", b'{"mood": "calm", ', 1)
    path.write_bytes(future + lines[0] + lines[1] + annotated)
    assert thoughts(spool) == ["b", "c"]
    agent.step(4, "d")
    assert path.read_bytes().startswith(future + annotated)
    assert thoughts(spool) == ["c", "d"]


def test_a_limit_below_one_is_raised_to_one(spool):
    agent = Agent(spool, max_history_size=-5)
    assert [agent.step(number).history_length for number in (1, 2)] == [1, 1]


def test_threads_share_a_store(agent, spool):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: agent.step(number), range(1, 101)))
    assert sorted(step.thought_number for step in stored(spool).steps()) == list(range(1, 101))


def test_bad_arguments_raise_and_still_show(agent, spool):
    with pytest.raises(InvalidArguments, match="branch_id"):
        agent.step(1, "kept anyway", branch_id="b" * 257)
    assert thoughts(spool) == ["kept anyway"]


def test_a_bad_field_costs_only_that_field(agent, spool):
    result = agent.step(-1, recommended_tools=[{"tool_name": "grep", "suggested_inputs": {"in": {1}}}])
    assert (result.thought_number, result.recommended_tools[0]["suggested_inputs"]) == (1, {"in": "{1}"})
    assert stored(spool).step(1).extra == {"thought_number": -1}


def test_many_branches_do_not_swell_an_answer(agent):
    names = [f"{number} " + "枝" * 40 for number in range(999)]
    for name in names:
        result = agent.step(2, branch_id=name)
    history = agent.store.get_history("job")
    for answer, most in ((result, 10_000), (history, 60_000)):
        assert len(msgspec.json.encode(answer)) < most
        assert answer.branches == names[answer.omitted_branches :] != []
    assert len(history.thoughts) == 50
    assert agent.store.get_history("job", limit=1).branches == names


def test_add_waits_while_held_and_returns_the_message(agent, spool):
    agent.step(1)
    session_id = path_of(spool).stem
    talkback.hold(spool, session_id)
    with ThreadPoolExecutor() as pool:
        call = pool.submit(agent.step, 2)
        until(lambda: holds.current(spool, session_id).until)
        talkback.send_reply(spool, session_id, "stop")
        assert call.result().messages == [Message("stop", "step 2")]


def test_a_restore_goes_beside_a_name_in_use(agent, spool):
    agent.step(1, "old")
    session_id = path_of(spool).stem
    agent.store.clear("job")
    agent.step(1, "new")
    assert trash.restore(spool, *trash.contents(spool)) == f"{session_id}-2"
    assert (thoughts(spool, session_id), thoughts(spool, f"{session_id}-2")) == (["new"], ["old"])


def test_the_trash_expires_after_thirty_days(agent, spool):
    for name, days in (("stale", 31), ("fresh", 29)):
        agent.step(session_id=name)
        [item] = trash.clear(spool, [path_of(spool, name).stem], "monitor")
        aged = item._replace(microseconds=item.microseconds - days * 86400 * 10**6)
        os.rename(spool.trash.path(item.id), spool.trash.path(aged.id))
    trash.expire(spool)
    assert [item.file_id.partition("-")[0] for item in trash.contents(spool)] == ["fresh"]


def test_the_project_is_given_or_found(home, monkeypatch):
    (home / "repo" / "src").mkdir(parents=True)
    (home / "worktree").mkdir()
    (home / "worktree" / "HEAD").write_text("ref: refs/heads/fix/pool\n")
    (home / "repo" / ".git").write_text("gitdir: ../worktree\n")
    monkeypatch.chdir(home / "repo" / "src")
    assert (Project().id, Project().git_branch()) == (str((home / "repo").resolve()), "fix/pool")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(home))
    assert Project().id == str(home.resolve())
    monkeypatch.setenv("THINKTUI_PROJECT", "named")
    assert (Project().id, Project("flag").id) == ("named", "flag")


def test_the_documented_example_runs(spool):
    page = (Path(__file__).parents[2] / "docs" / "server.md").read_text(encoding="utf-8")
    exec(re.search(r"## The Python API.*?```python\n(.*?)```", page, re.DOTALL)[1], {})
    [item] = trash.contents(spool)
    assert len([json.loads(line) for line in Path(spool.trash.path(item.id)).read_bytes().splitlines()]) == 2
    assert ThinkingStore().get_history("checkout-bug").history_length == 0
