import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import click
import pytest

from tests.cli.support import make_older
from tests.support import COMMAND, DEADLINE, Agent, path_of, run, run_json, thoughts
from thinktui import __version__
from thinktui.cli.main import main


def test_version_and_no_terminal():
    assert run("--version") == f"thinktui {__version__}\n"
    assert "thinktui tail" in run(status=1)


def test_help_is_a_command_and_a_mistyped_one_gets_a_suggestion():
    assert (run("help"), run("help", "export")) == (run("--help"), run("export", "--help"))
    assert "Did you mean 'ls'?" in run("list", status=2)
    assert "Did you mean 'search'?" in run("help", "serach", status=2)
    assert "thinktui help" in run("frobnicate", status=2)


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


def test_ls_filters_by_project_and_status_and_keeps_its_order(spool, home):
    (home / "api/.git").mkdir(parents=True)
    (home / "api/.git/HEAD").write_text("ref: refs/heads/main")
    (home / "api/src").mkdir()
    for age, (name, project, total) in enumerate([("a", "shop", 1), ("b", "Shop-2", 9), ("c", str(home / "api"), 9)]):
        Agent(spool, project=project).step(total=total, session_id=name)
        make_older(path_of(spool, name), age)

    def names(*flags):
        return "".join(row["name"] for row in run_json("ls", *flags))

    assert [names("--project", project) for project in ("shop", "api", "./api/src", "~/api")] == ["ab", "c", "c", "c"]
    assert (names("--status", "live"), names("--status", "live", "--status", "done")) == ("bc", "abc")
    assert names("--status", "live", "--project", "shop") == "b"
    assert run("ls", "--status", "held") == ""
    assert "'live'" in run("ls", "--status", "busy", status=2)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_utf_8_is_no_obstacle(agent, spool):
    agent.step()
    odd = os.fsencode(spool.sessions.directory) + b"/caf\xe9"
    shutil.copy(path_of(spool), odd + b".jsonl")
    with open(odd + b"-damaged.jsonl", "w") as file:
        file.write("damaged\n")
    assert "job" in [row["name"] for row in run_json("ls")]
    assert "thought 1" in [hit["thought"] for hit in run_json("search", "thought")]
    assert "job-" in run("ls")
    run("clear", "--all")
    assert "job" in [row["name"] for row in run_json("ls", "--trash")]


def test_a_reply_can_come_from_stdin(agent, spool):
    agent.step()
    run("reply", "last", "-", input="\ufeff- first\r\n\r\n- 第二\r\n".encode())
    assert "not UTF-8" in run("reply", "job", "-", input=b"caf\xe9", status=1)
    assert "holds more" in run("reply", "job", "-", input=b"x" * 30_000, status=1)
    assert "got 0" in run("reply", "job", "-", status=1)
    assert thoughts(spool) == ["thought 1", "- first\n\n- 第二"]


def test_arguments_are_not_expanded_on_windows(agent, spool, monkeypatch):
    agent.step()
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["thinktui", "reply", "job", "~", "$HOME", ".*"])
    with pytest.raises(SystemExit):
        main()
    assert thoughts(spool)[-1] == "~ $HOME .*"
