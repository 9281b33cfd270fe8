import json
import sys

from tests.clients.test_install import given_file
from tests.support import files_of, run


def entry(**fields):
    return json.dumps({"mcpServers": {"thinktui": fields}})


def test_a_good_set_up_passes_and_leaves_nothing_behind(spool):
    assert "no client is set up" in run("doctor")
    run("install", "codex")
    report = run("doctor")
    assert [line.split()[0] for line in report.splitlines()] == ["ok", "ok"]
    assert "codex: handshake" in report
    assert files_of(spool) == {}


def test_each_problem_comes_with_its_fix(spool, home):
    given_file("cursor", entry(command=str(home / "moved")))
    given_file("gemini", entry(command=sys.executable, args=["-m", "thinktui_server", "--tools", "thonk"]))
    given_file("claude-code", entry(command=sys.executable, args=["-c", "print('Welcome!')"]))
    given_file("vscode", "{")
    run("install", "codex", "--spool", "other")
    report = run("doctor", status=1)
    for words in (
        "cursor: cannot start",
        "fix: thinktui install cursor",
        "unknown tool 'thonk'",
        "not MCP",
        "FAIL vscode",
        "codex: it writes to",
    ):
        assert words in report


def test_a_spool_that_cannot_be_written_fails(spool):
    spool.root.mkdir()
    spool.sessions.directory.write_text("in the way")
    assert "FAIL cannot write to the spool" in run("doctor", status=1)
