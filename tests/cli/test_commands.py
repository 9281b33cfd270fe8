import json
import os
import subprocess
import sys
import threading

import pytest

from tests.support import COMMAND, DEADLINE, Agent, files_of, path_of, run, run_json, until
from thinktui import __version__


def test_version_and_no_terminal():
    assert run("--version") == f"thinktui {__version__}\n"
    assert "thinktui tail" in run(status=1)
    assert "No such command" in run("lss", status=2)


def test_the_spool_flag_goes_before_or_after_and_beats_the_variable(agent, spool, monkeypatch):
    agent.step()
    monkeypatch.setenv("THINKTUI_SPOOL", "elsewhere")
    assert run_json("ls") == []
    assert run_json("--spool", spool.root, "ls") == run_json("ls", "--spool", "~/.thinktui") != []


def test_ls_and_show_have_the_promised_fields(agent, spool):
    agent.step(1)
    agent.step(2, total=2, revises_thought=1)
    [row] = run_json("ls")
    facts = {
        "id": path_of(spool).stem,
        "name": "job",
        "project": "shop",
        "client": "tester",
        "status": "done",
        "steps": 2,
    }
    first, second = run_json("show", "job")
    assert row.items() >= (facts | {"updated_at": second["created_at"]}).items()
    assert (
        first.items()
        >= {"seq": 1, "kind": "step", "thought": "thought 1", "chain": 1, "parent": None, "revises": None}.items()
    )
    assert (second["parent"], second["revises"], second["revises_thought"]) == (1, 1, 1)


def test_a_session_is_found_by_id_name_or_prefix_and_an_ambiguous_one_is_listed(spool):
    Agent(spool).step(1, "plain", session_id="job")
    for project in ("a", "b"):
        Agent(spool, project=project).step(session_id="job two")
    wanted = path_of(spool).stem
    assert all("plain" in run("show", name) for name in (wanted, wanted[:-3], "job"))
    assert run("show", "job two", status=1).count("job-two-") == 2
    assert "no session matches" in run("show", "../lock", status=1)


def test_no_output_holds_a_control_character(spool):
    nasty = "a\x1b[2J\x9b\u202e\x07b"
    Agent(spool, project=nasty, client=nasty).step(1, nasty, session_id=nasty, branch_id=nasty, remaining_steps=[nasty])
    exports = [["export", nasty, "--format", form] for form in ("md", "json", "html", "mermaid")]
    for words in (["ls"], ["ls", "--json"], ["show", nasty], ["show", nasty, "--json"], ["search", "2J"], *exports):
        output = run(*words)
        assert "2J" in output
        assert not set(output) & set("\x1b\x9b\u202e\x07"), words
    assert run_json("show", nasty)[0]["thought"] == nasty


def test_a_closed_pipe_is_no_error(agent):
    agent.chain(*(f"{number} " + "x" * 2000 for number in range(200)))
    with subprocess.Popen([COMMAND, "show", "job"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(10)
        process.stdout.close()
        assert (process.stderr.read(), process.wait(DEADLINE)) == (b"", 0)


def test_search(agent):
    agent.chain("filler " * 50 + "the Pool leaks", "other")
    assert run("search", "pool", "project:shop").split("  ")[1:] == ["step 1", "…filler the Pool leaks\n"]
    assert [hit["seq"] for hit in run_json("search", "other")] == [2]
    assert "since:" in run("search", "since:never", status=1)


@pytest.mark.parametrize("only", [[], ["job"]])
def test_tail_prints_each_new_entry_once_across_trims(spool, only):
    agent, seen = Agent(spool, max_history_size=3), []
    agent.step(1, "before")
    with subprocess.Popen([COMMAND, "tail", *only, "--json"], stdout=subprocess.PIPE) as tail:
        threading.Thread(target=lambda: [seen.append(json.loads(line)["thought"]) for line in tail.stdout]).start()
        try:
            until(lambda: seen or not agent.step(2, "ready?"))
            agent.step(1, "elsewhere", session_id="other")
            for number in range(8):
                agent.step(3, f"new {number}")
                until(lambda number=number: f"new {number}" in seen)
            until(lambda: only or "elsewhere" in seen)
        finally:
            tail.kill()
            tail.wait()
    assert [text for text in seen if text not in ("ready?", "elsewhere")] == [f"new {number}" for number in range(8)]
    assert ("elsewhere" in seen) == (not only)


def test_clear_and_restore(agent):
    for name in ("a", "b"):
        agent.step(session_id=name)
    before = run_json("show", "a")
    run("clear", status=2)
    run("clear", "--all")
    assert (run_json("ls"), len(run_json("ls", "--trash"))) == ([], 2)
    run("restore", "a")
    assert run_json("show", "a") == before
    agent.step(session_id="b")
    copy = run("restore", "b").split()[1].rstrip(",")
    assert "no agent writes to" in run("reply", copy, "hello", status=1)


def test_purge_says_what_and_asks_and_leaves_no_trace(agent, spool):
    agent.step(1, "secret")
    run("clear", "job")
    agent.step(1, "secret again")
    agent.step(1, "bystander", session_id="other")
    run("clear", "other")
    assert "Nothing to purge" in run("purge", "--older-than", "1d", "--yes")
    (spool.root / "scratch.tmp").write_text("secret, from a writer killed during a trim")
    before = files_of(spool)
    assert "(not cleared)" in run("purge", "job", status=1)
    assert "30d" in run("purge", "--older-than", "soon", status=2)
    assert files_of(spool) == before
    assert "Deleted 2 sessions" in run("purge", "job", input=b"y\n")
    [left] = files_of(spool).values()
    assert b"bystander" in left
    run("purge", "--yes")
    assert files_of(spool) == {}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_completion_offers_commands_and_sessions(agent, spool):
    agent.step()
    assert "_THINKTUI_COMPLETE" in run("completion", "zsh")

    def complete(line):
        words = {"_THINKTUI_COMPLETE": "bash_complete", "COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
        return subprocess.run([COMMAND], env=os.environ | words, capture_output=True, text=True).stdout.split()

    assert (complete("thinktui sh"), complete("thinktui show j")) == (["plain,show"], [f"plain,{path_of(spool).stem}"])
