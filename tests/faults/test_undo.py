"""Taking back a clear after the agent has gone on."""

import os

import pytest

from tests.activity import ActiveAgent
from tests.support import STEPS, path_of, run, run_json, step, stored, thoughts
from thinktui.core.recording import talkback
from thinktui.core.storage import trash
from thinktui.machines.cache import SessionCache


def clear(spool):
    [item] = trash.clear(spool, [path_of(spool).stem], "monitor")
    return item.file_id


def test_undo_gives_one_session_linked_as_if_it_had_never_been_cleared(serve, spool):
    server = serve()
    server.ok(STEPS, step(1, session_id="job"))
    file_id = clear(spool)
    server.ok(STEPS, step(2, session_id="job"))
    server.ok(STEPS, step(3, session_id="job", revises_thought=1))
    assert trash.undo(spool) == [file_id]
    assert server.ok(STEPS, step(4, session_id="job"))["history_length"] == 4
    links = [(entry["seq"], entry["chain"], entry["parent"], entry["revises"]) for entry in run_json("show", "job")]
    assert links == [(1, 1, None, None), (2, 1, 1, None), (3, 1, 2, 1), (4, 1, 3, None)]
    assert [(row["id"], row["status"]) for row in run_json("ls")] == [(file_id, "live")]
    assert trash.contents(spool) == []


def test_undo_keeps_replies_and_actions_on_both_sides_and_is_no_news(spool):
    agent = ActiveAgent(spool)
    agent.step(1, "old")
    running = agent.start("make")
    talkback.send_reply(spool, agent.file_id, "still queued")
    clear(spool)
    agent.update(running, "failed")
    agent.step(2, "new")
    talkback.send_reply(spool, agent.file_id, "delivered")
    agent.step(3, "newer")
    cache = SessionCache(spool)
    cache.session(agent.file_id)
    trash.undo(spool)
    assert cache.refresh([agent.file_id]).arrivals == []
    session = cache.session(agent.file_id)
    entries = {entry.thought: entry for entry in session.entries.values()}
    assert list(entries) == ["old", "Bash make", "still queued", "new", "delivered", "newer"]
    assert (entries["Bash make"].state, entries["delivered"].answers) == ("failed", entries["new"].seq)
    assert (spool.mail / agent.file_id).exists()
    assert [message.text for message in agent.step(4).messages] == ["still queued"]


def test_undo_keeps_lines_and_fields_that_it_does_not_understand(agent, spool):
    agent.step(1)
    clear(spool)
    agent.step(2)
    path = path_of(spool)
    path.write_bytes(path.read_bytes().replace(b"{", b'{"mood":1e400,', 1) + b'{"v":9,"seq":2}\n{torn')
    trash.undo(spool)
    assert b'"mood":1e400' in path.read_bytes()
    assert path.read_bytes().endswith(b'{"v":9,"seq":3}\n{torn\n')


def test_a_step_that_comes_during_an_undo_is_merged_too(agent, spool, monkeypatch):
    agent.step(1)
    clear(spool)
    agent.step(2)
    monkeypatch.setattr(os, "fsync", lambda _: agent.step(3))
    trash.undo(spool)
    assert [(step.thought_number, step.parent) for step in stored(spool).steps()] == [(1, None), (2, 1), (3, 2)]


@pytest.mark.parametrize("bring_back", [trash.undo, lambda spool: run("restore", "job")], ids=["undo", "restore"])
def test_the_hooks_are_told_of_a_reply_that_comes_back(agent, spool, bring_back):
    agent.step(1)
    talkback.send_reply(spool, path_of(spool).stem, "wait")
    file_id = clear(spool)
    assert not (spool.mail / file_id).exists()
    bring_back(spool)
    assert (spool.mail / file_id).exists()


@pytest.mark.parametrize("with_hooks", [False, True])
def test_a_restored_copy_is_not_at_work(spool, with_hooks):
    agent = ActiveAgent(spool)
    agent.step(1, "old")
    if with_hooks:
        agent.start("rm -r build", state="asking")
    file_id = clear(spool)
    agent.step(2, "new")
    run("restore", "job")
    assert {row["id"]: row["status"] for row in run_json("ls")} == {file_id: "live", f"{file_id}-2": "idle"}
    assert thoughts(spool, file_id) == ["new"]
