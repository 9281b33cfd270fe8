import os
import subprocess

import pytest

from tests.cli.support import make_older
from tests.support import COMMAND, DEADLINE, Agent, path_of, run
from thinktui.core import ThinktuiError
from thinktui.core.storage import trash
from thinktui.machines.every import Machines
from thinktui.machines.local import LocalMachine
from thinktui.machines.lookup import find_everywhere, find_session, find_trashed

TITLES = ["Fix the flaky test", "Fix the flaky test again", "Größe prüfen", "检查连接池", "Pick a queue: Redis?"]


@pytest.fixture
def titled(spool):
    """The ids of unnamed sessions with those titles, newest first."""
    ids = []
    for age, title in enumerate(TITLES, 1):
        Agent(spool, project=f"p{age}").step(1, f"{title}\nA second line, about Kafka.", session_id="default")
        ids += set(spool.sessions.ids()) - set(ids)
        make_older(spool.sessions.path(ids[-1]), age)
    return ids


def test_a_session_is_found_by_id_name_or_prefix_and_an_ambiguous_one_is_listed(spool):
    Agent(spool).step(1, "plain", session_id="job")
    for project in ("a", "b"):
        Agent(spool, project=project).step(session_id="job two")
    wanted = path_of(spool).stem
    assert all("plain" in run("show", name) for name in (wanted, wanted[:-3], "job"))
    assert run("show", "job two", status=1).count("job-two-") == 2
    assert "no session matches" in run("show", "../lock", status=1)


@pytest.mark.parametrize(
    ("wanted", "index"),
    [("last", 0), ("fix the flaky test", 0), ("AGAIN flak", 1), ("GRÖßE", 2), ("连接", 3), ("pick-a-queue", 4)],
)
def test_a_session_is_found_as_last_or_by_words_of_its_title(spool, titled, wanted, index):
    assert find_session(Machines(LocalMachine(spool.root)), wanted) == titled[index]


@pytest.mark.parametrize(
    ("wanted", "message"),
    [("flaky", r"several.*\(Fix the flaky test again\)"), ("kafka", "no session"), ("ueue", "no session"), ("", "no")],
)
def test_words_that_match_no_title_or_several_are_refused(spool, titled, wanted, message):
    with pytest.raises(ThinktuiError, match=message):
        find_session(Machines(LocalMachine(spool.root)), wanted)


def test_a_name_beats_last_and_a_title(agent, spool, titled):
    for name in ("last", "queue"):
        agent.step(session_id=name)
    assert [find_session(Machines(LocalMachine(spool.root)), name).split("-")[0] for name in ("last", "queue")] == [
        "last",
        "queue",
    ]
    cleared = trash.clear(spool, [find_session(Machines(LocalMachine(spool.root)), "queue")], "monitor")
    assert find_everywhere(Machines(LocalMachine(spool.root)), "queue", by_title=True) == ([], cleared)


def test_in_the_trash_last_is_what_was_cleared_last(spool, titled):
    for index in (0, 3):
        trash.clear(spool, [titled[index]], "monitor")
    assert [find_trashed(Machines(LocalMachine(spool.root)), wanted).file_id for wanted in ("last", "flaky")] == [
        titled[3],
        titled[0],
    ]


def complete(line):
    words = {"_THINKTUI_COMPLETE": "zsh_complete", "COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
    done = subprocess.run([COMMAND], env=os.environ | words, capture_output=True, encoding="utf-8", timeout=DEADLINE)
    lines = done.stdout.splitlines()
    return dict(zip(lines[1::3], lines[2::3], strict=True))


def test_completion_offers_commands_and_sessions_with_their_titles(agent, spool, titled):
    agent.step()
    assert "_THINKTUI_COMPLETE" in run("completion", "zsh")
    assert list(complete("thinktui sh")) == ["show"]
    offers = complete("thinktui show ")
    assert list(offers)[:3] == ["last", path_of(spool).stem, "fix-the-flaky-test"]
    assert list(offers.values()) == ["job", "job", *TITLES]
    assert [find_session(Machines(LocalMachine(spool.root)), word) for word in offers][2:] == titled
    assert complete("thinktui show def") == dict(zip(titled, TITLES, strict=True))
