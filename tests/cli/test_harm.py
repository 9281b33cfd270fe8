"""Only what thinktui made is deleted, only what the user meant is cleared, and a failure is told as one."""

import json
import os
import stat
import subprocess
import sys
import time

import pytest

from tests.hooks.support import ClaudeCode, outline
from tests.support import COMMAND, DEADLINE, STEPS, run, run_here, run_json, step, stored
from tests.transcripts import ClaudeCodeFile
from tests.ui.support import monitoring
from thinktui.core.storage import trash
from thinktui.core.storage.spool import Spool

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs modes, links or limits")
FOLDERS = (
    "drafts",
    "requests",
    "calls",
    "moved",
    "conversations",
    "places",
    "servers",
    "monitor/drafts",
    "mail",
    "holds",
)


def age(path, days):
    os.utime(path, (time.time() - days * 86400,) * 2)


def users_files(root):
    paths = [root / folder / name for folder in (*FOLDERS, "trash") for name in ("post.md", "login.http", "notes")]
    paths += [root / "scratch.tmp", root / "sessions" / "visits.jsonl"]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text('{"mine": true}\n')
        age(path, 400)
    return paths


@pytest.mark.anyio
async def test_the_users_own_files_in_a_spool_folder_are_never_deleted(spool, shop, serve):
    paths = users_files(spool.root)
    spool.config.write_text("keep_days = 1\n")
    ClaudeCodeFile(shop).turn()
    serve().ok(STEPS, step(1, session_id="job"))
    async with monitoring(spool) as user:
        await user.sees("thought 1")
    for words in (["sync"], ["purge", "--yes"], ["clear", "--all"], ["purge", "--yes"]):
        run_here(*words)
    for words in (["purge", "visits", "--yes"], ["clear", "visits"]):
        assert "did not write" in run_here(*words, status=1)
    assert [path for path in paths if not path.exists()] == []


@posix_only
def test_a_link_in_a_spool_does_not_get_its_target_overwritten(home, shop):
    (precious := home / "precious").write_text("mine")
    (folder := home / "from-ci").mkdir()
    for name in ("digests.json",):
        (folder / name).symlink_to(precious)
    ClaudeCodeFile(shop).turn()
    run_here("sync", "--spool", folder)
    assert precious.read_text() == "mine"


@pytest.mark.parametrize("way", ["sync", "import", "restore"])
def test_keep_days_counts_from_when_the_user_asked_for_a_session(way, spool, shop):
    (saved := ClaudeCodeFile(shop, days_ago=20)).turn()
    if way != "sync":
        age(saved.path, 20)
        run_here("import", saved.path)
    if way == "restore":
        run_here("clear", "last")
        for path in spool.root.rglob("*"):
            age(path, 20)
        run_here("restore", "last")
    spool.create()
    spool.config.write_text("keep_days = 7\n")
    assert "trash" not in run_here("sync")
    assert spool.sessions.ids() == [saved.file_id]
    for path in spool.root.rglob("*"):
        age(path, 8)
    assert "Moved 1 session to the trash: keep_days is 7" in run_here("sync")
    assert spool.sessions.ids() == []


@pytest.mark.anyio
async def test_the_monitor_says_what_keep_days_moved(spool, agent):
    agent.step()
    age(spool.sessions.path(spool.sessions.ids()[0]), 9)
    spool.config.write_text("keep_days = 7\n")
    async with monitoring(spool) as user:
        await user.sees("Moved 1 session to the trash")


def test_an_agent_clears_its_thoughts_and_not_what_it_did(shop, spool, serve):
    agent, server = ClaudeCode(shop), serve(cwd=shop, name="claude-code")
    agent.prompt()
    agent.think(server, STEPS, step(1, "before"))
    agent.run({"file_path": str(shop / "a.py"), "content": "new\n"}, tool="Write")
    agent.think(server, STEPS, step(2, "later"))
    result, _ = agent.think(server, "clear_thinking_history", {})
    assert json.loads(result["content"][0]["text"])["cleared_thoughts"] == 2
    agent.think(server, STEPS, step(1, "after"))
    assert [kind for kind, _ in outline()] == ["prompt", "action", "notice", "step"]
    assert "Fix the total." in run_here("turns", "last") and "+new" in run_here("diff", "last")
    trash.undo(spool)
    assert [kind for kind, _ in outline()] == ["prompt", "step", "action", "step", "notice", "step"]
    assert stored(spool, "last").skipped() == ""


def test_a_transcript_still_fills_in_what_an_agent_did_before_it_cleared_its_thoughts(shop, spool, serve):
    saved, agent, server = ClaudeCodeFile(shop), ClaudeCode(shop), serve(cwd=shop, name="claude-code")
    saved.turn("An earlier task")
    agent.prompt()
    agent.think(server, STEPS, step(1))
    agent.think(server, "clear_thinking_history", {})
    run_here("sync")
    assert ("prompt", "An earlier task") in outline()


@pytest.mark.anyio
@pytest.mark.parametrize("word", ["pears", "plums"])
async def test_a_session_that_the_filter_hides_is_not_cleared(word, spool, agent):
    agent.step(1, "pears", session_id="pears")
    agent.step(1, "apples", session_id="apples")
    async with monitoring(spool) as user:
        await user.sees("apples")
        await user.press("f")
        user.type_ahead("F", *word, "enter", "c", "?")
        await user.sees("─ Help ─")
    assert "apples" in [row["name"] for row in run_json("ls")]


@pytest.mark.anyio
async def test_a_folder_that_is_only_opened_runs_copies_and_deletes_nothing(home, shop, monkeypatch):
    folder = Spool(home / "from-ci")
    agent = ClaudeCode(shop, flags=("--spool", str(folder.root)))
    agent.prompt()
    old = folder.sessions.directory / "old-0123456789abcd.jsonl"
    expired = folder.trash.directory / "gone-0123456789abcd@1000@monitor.jsonl"
    folder.create()
    for path in (old, expired):
        path.write_bytes((folder.sessions.directory / f"{agent.file_id}.jsonl").read_bytes())
        age(path, 90)
    command = json.dumps([sys.executable, "-c", "open('ran', 'w')"])
    folder.config.write_text(f'sync = ["claude-code"]\nkeep_days = 1\n[alerts]\ncommand = {command}\n')
    ClaudeCodeFile(shop, "private").turn("My private work")
    async with monitoring(folder) as user:
        await user.sees("THINKTUI_SPOOL")
        agent.ask(agent.call("make"))
        await user.sees("1 needs you", without="My private work")
        assert (user.app.config.alerts.command, user.app.config.sync) == ((), ())
    assert old.exists() and expired.exists() and not (home / "ran").exists()
    monkeypatch.setenv("THINKTUI_SPOOL", str(folder.root))
    async with monitoring(folder) as user:
        await user.sees("My private work")


@pytest.mark.anyio
async def test_a_purge_leaves_the_name_nowhere_and_every_folder_is_private(shop, spool, serve):
    agent, server = ClaudeCode(shop), serve(cwd=shop, name="claude-code")
    agent.prompt()
    async with monitoring(spool) as user:
        agent.think(server, STEPS, step(1, session_id="layoffs"))
        agent.before(agent.call(step(2, session_id="layoffs"), agent.our_prefix + STEPS))
        await user.sees("thought 1")
        await user.press("r", *"draft", "escape")
        user.app.put_away()
        if os.name == "posix":
            assert {stat.S_IMODE(path.stat().st_mode) for path in spool.root.rglob("*") if path.is_dir()} == {0o700}
        run_here("purge", "layoffs", "--yes")
        await user.sees(without="thought 1")
    paths = list(spool.root.rglob("*"))
    assert [
        path for path in paths if "layoffs" in path.name or (path.is_file() and b"layoffs" in path.read_bytes())
    ] == []


@pytest.mark.parametrize("blocked", ["sessions", "conversations", "lock"])
@pytest.mark.parametrize("command", ["sync", "import"])
def test_a_spool_that_cannot_be_written_is_the_cause_that_is_told(command, blocked, spool, shop):
    (saved := ClaudeCodeFile(shop)).turn()
    spool.root.mkdir()
    if blocked == "lock":
        (spool.root / blocked).mkdir()
    else:
        (spool.root / blocked).touch()
    said = run(command, *[saved.path] * (command == "import"), status=1)
    assert str(spool.root) in said and "unreadable" not in said


@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")
@pytest.mark.parametrize(
    "line",
    [b"2026-01-01 INFO started\n", b'{"level": "info", "content": "started", "v": 0}\n', b'{"a": [1, 2, 3]}, ', b"x"],
)
def test_a_huge_file_of_another_kind_is_refused_at_its_first_line(line, home):
    import resource

    with (home / "app.log").open("wb") as file:
        file.writelines([line * (1_000_000 // len(line))] * 90)
    done = subprocess.run(
        [COMMAND, "import", "app.log"],
        capture_output=True,
        timeout=DEADLINE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (300_000_000,) * 2),
    )
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1) and b"app.log: line 1: " in done.stderr
    (home / "app.log").unlink()


@pytest.mark.anyio
async def test_the_monitor_finds_a_need_behind_any_number_of_newer_sessions(shop, spool, agent):
    asker = ClaudeCode(shop)
    asker.prompt()
    asker.ask(asker.call("make"))
    age(spool.sessions.path(asker.file_id), 0.001)
    for number in range(210):
        agent.step(1, total=1, session_id=f"job-{number}")
    async with monitoring(spool) as user:
        await user.sees("1 needs you")
