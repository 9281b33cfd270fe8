import time

import pytest

from tests.cli.support import make_older
from tests.support import files_of, path_of, run_here, run_json


def names(*flags):
    return sorted(row["name"] for row in run_json("ls", *flags))


def test_clear_and_restore(agent):
    for name in ("a", "b"):
        agent.step(session_id=name)
    before = run_json("show", "a")
    run_here("clear", status=2)
    run_here("clear", "--all")
    assert (run_json("ls"), len(run_json("ls", "--trash"))) == ([], 2)
    run_here("restore", "a")
    assert run_json("show", "a") == before
    agent.step(session_id="b")
    copy = run_here("restore", "b").split()[1].rstrip(",")
    assert "no agent writes to" in run_here("reply", copy, "hello", status=1)


def test_purge_says_what_and_asks_and_leaves_no_trace(agent, spool):
    agent.step(1, "secret")
    run_here("clear", "job")
    agent.step(1, "secret again")
    agent.step(1, "bystander", session_id="other")
    run_here("clear", "other")
    assert "Nothing to purge" in run_here("purge", "--older-than", "1d", "--yes")
    spool.drafts.mkdir(exist_ok=True)
    (spool.drafts / ".0123abcd").write_text("secret, from a writer killed during a trim")
    before = files_of(spool)
    assert "(not cleared)" in run_here("purge", "job", status=1)
    assert "30d" in run_here("purge", "--older-than", "soon", status=2)
    assert files_of(spool) == before
    assert "Deleted 2 sessions" in run_here("purge", "job", input=b"y\n")
    # All that is kept of a purged session is an empty file, which stops `sync` from bringing it back.
    [left] = filter(None, files_of(spool).values())
    assert b"bystander" in left
    run_here("purge", "--yes")
    assert not any(files_of(spool).values())


@pytest.mark.parametrize("answer", [b"n\n", b"No\n", b"\n", b"maybe\n"])
def test_purge_deletes_nothing_without_a_yes(agent, spool, answer):
    agent.step()
    before = files_of(spool)
    assert "nothing was deleted" in run_here("purge", "job", input=answer, status=1)
    assert files_of(spool) == before


def test_purge_older_than_spares_what_is_newer(agent, spool):
    for name in ("old", "new", "present"):
        agent.step(session_id=name)
    old = path_of(spool, "old")
    old.rename(spool.trash.path(f"{old.stem}@{int((time.time() - 3 * 86400) * 1e6)}@monitor"))
    run_here("clear", "new")
    run_here("purge", "--older-than", "2d", "--yes")
    assert names("--trash") == ["new"]
    assert "Nothing to purge" in run_here("purge", "present", "--older-than", "2d", "--yes")
    make_older(path_of(spool, "present"), 3)
    run_here("purge", "present", "--older-than", "2d", "--yes")
    assert names() == []


def test_purge_never_guesses_from_a_title_without_asking(agent):
    agent.step(1, "Fix the job queue", session_id="default")
    assert "no session matches" in run_here("purge", "job", "--yes", status=1)
    assert "Deleted 1 session" in run_here("purge", "job", input=b"y\n")


def test_clear_older_than_spares_what_is_newer(agent, spool):
    for name, days in (("old", 8), ("new", 6)):
        agent.step(session_id=name)
        make_older(path_of(spool, name), days)
    assert "0 sessions" in run_here("clear", "new", "--older-than", "1w")
    assert "30d" in run_here("clear", "--older-than", "soon", status=2)
    run_here("clear", "--older-than", "1w")
    assert (names(), names("--trash")) == (["new"], ["old"])
