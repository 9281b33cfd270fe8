"""Another machine's sessions in the commands, through the real link."""

import json
import os
import shlex
import sys
import time
from datetime import UTC, datetime, timedelta

import msgspec
import pytest

from tests.benchmarks.workload import stored_step
from tests.cli.test_tail import tailing
from tests.hooks.support import ClaudeCode
from tests.support import COMMAND, Agent, files_of, run, run_here, run_json, until
from tests.transcripts import ClaudeCodeFile
from thinktui.core.model.entries import SessionKey
from thinktui.core.model.identity import file_id_of
from thinktui.machines.link.messages import PIECE_BYTES, Greeting
from thinktui.machines.link.mirror_writer import MirrorWriter


def test_the_same_id_on_two_machines_is_two_sessions_in_every_reading_command(far, agent):
    agent.step(1, "A private thought.")
    far.agent.step(1, "Over there.")
    assert "Added box: up, with thinktui" in far.add()
    [there, here] = sorted(run_json("ls"), key=lambda row: row["machine"] is None)
    assert [(row["machine"], row["status"]) for row in (there, here)] == [("box", "live"), (None, "live")]
    assert there["id"] == f"box:{here['id']}"
    assert "box:shop" in run_here("ls")
    assert [run_json("show", name)[0]["thought"] for name in ("box:job", "box:last", here["id"])] == [
        "Over there.",
        "Over there.",
        "A private thought.",
    ]
    assert "several sessions" in run_here("show", "job", status=1)
    assert [(hit["machine"], hit["session"]) for hit in run_json("search", "over")] == [("box", there["id"])]
    assert "Over there." in run_here("export", "box:job")
    assert run_json("status") == [{"needs_you": 0, "your_turn": 0, "working": 2, "unreachable": 0}]
    assert here["id"].encode() not in far.logged("heard") and b"private" not in far.logged("heard")


def test_removing_deletes_our_copies_and_nothing_there(far, spool):
    far.agent.step()
    spool.create()
    spool.config.write_text("# Mine.\nkeep_days = 30\n")
    far.add()
    before = files_of(far.spool)
    assert [(row["name"], row["is_up"], row["sessions"]) for row in run_json("machine", "ls")] == [("box", True, 1)]
    run_here("machine", "remove", "box")
    assert (run_json("ls"), list(spool.mirrors.iterdir()), files_of(far.spool)) == ([], [], before)
    assert spool.config.read_text().strip() == "# Mine.\nkeep_days = 30"
    assert "no machine 'box'" in run_here("machine", "remove", "box", status=1)


def test_tail_prints_what_comes_and_not_what_the_link_catches_up_on(far, agent):
    far.agent.step(1, "Long ago.")
    far.add()
    far.machine.stop()
    far.agent.step(2, "While nobody watched.")
    with tailing(agent) as printed:
        far.until_copied()
        far.agent.step(3, "Now.")
        until(lambda: printed)
    assert [(entry["machine"], entry["thought"]) for entry in printed] == [("box", "Now.")]


def test_a_cut_link_shows_nobody_at_work_and_then_sends_only_what_is_new(far):
    for number in range(1, 9):
        far.agent.step(number, os.urandom(PIECE_BYTES // 6).hex(), total=99)
    far.add()
    far.wire("cut")
    until(lambda: [(row["status"], row["need"]) for row in far.rows()] == [("unreachable", None)])
    assert run_here("status") == "⋯1\n"
    assert "unreachable: the wire is cut" in run_here("machine", "ls")
    assert "box is unreachable: the wire is cut" in run_here("doctor")
    assert "Nothing was sent to box: the wire is cut" in run_here("hold", "box:job", status=1, warnings=1)
    far.agent.step(9, "Meanwhile.", total=99)
    sent = len(far.logged("sent"))
    far.wire("up")
    far.until_copied()
    until(lambda: [row["status"] for row in far.rows()] == ["live"])
    assert len(far.logged("sent")) - sent < 3000 < sent


def test_a_copy_that_is_some_seconds_old_counts_for_nothing_before_its_keeper_gives_up(far):
    far.agent.step()
    far.add()
    assert run_here("status") == "●1\n"
    far.wire("silent")
    until(lambda: os.utime(far.mirror.heard, (time.time() - 6,) * 2) or run_here("status") == "⋯1\n")
    assert far.mirror.saved_state().trouble == ""


def test_the_copy_follows_trims_clears_and_a_session_that_its_agent_names(far, shop, serve):
    agent = Agent(far.spool, max_history_size=2)
    client = ClaudeCode(shop, env=far.env)
    client.prompt()
    far.add()
    for number in range(1, 8):
        agent.step(number, "The same.")
        far.until_copied()
    agent.store.clear("job")
    client.think(
        serve(on=far.spool, cwd=shop, name="claude-code"), "think", {"thought": "Named.", "session_id": "cart"}
    )
    far.until_copied()
    [row] = far.rows()
    assert far.machine.moved_to(f"box:{client.file_id}") == row["id"]
    assert [row["machine"] for row in run_json("ls", "--trash")] == ["box"]


def test_a_server_that_ends_there_is_gone_here(far, serve):
    server = serve(on=far.spool)
    server.ok(
        "sequentialthinking_tools",
        {"thought": "One.", "thought_number": 1, "total_thoughts": 3, "next_thought_needed": True},
    )
    far.add()
    assert [row["status"] for row in far.rows()] == ["live"]
    server.kill()
    until(lambda: [row["need"] for row in far.rows()] == ["gone"])


def test_the_far_end_reads_its_own_transcripts_if_its_settings_say_so(far, shop):
    far.spool.config.write_text('sync = ["claude-code"]')
    ClaudeCodeFile(shop).turn()
    far.add("env", f"THINKTUI_SPOOL={far.spool.root}", COMMAND)
    until(lambda: [row["title"] for row in far.rows()] == ["Fix the total."])
    assert [turn["tests"] for turn in run_json("turns", "box:last")] == ["failed"]


@pytest.mark.parametrize("ahead", [-300, 300])
def test_a_clock_that_is_wrong_there_changes_no_age_and_no_deadline(far, ahead):
    key, then = SessionKey("job", "shop"), datetime.now(UTC) + timedelta(seconds=ahead)
    path = far.spool.sessions.directory / f"{file_id_of(key)}.jsonl"
    step = stored_step(1, key, "At work.", created_at=then, by={"client": "tester"})
    path.write_bytes(msgspec.json.encode(step) + b"\n")
    os.utime(path, (then.timestamp(), then.timestamp()))
    clock = f"import time; real = time.time; time.time = lambda: real() + {ahead}"
    far.add(sys.executable, "-c", f"{clock}; from thinktui.cli.main import main; main()")
    [row] = far.rows()
    assert row["status"] == "live"
    assert abs(datetime.fromisoformat(row["updated_at"]).timestamp() - time.time()) < 60
    run_here("hold", "box:job")
    assert [row["status"] for row in far.rows()] == ["held"]


def test_the_time_that_a_message_takes_is_not_taken_for_a_wrong_clock(far):
    far.mirror.root.mkdir(parents=True)
    writer = MirrorWriter(far.mirror)
    writer.begin(Greeting("0.4.0", time.time() - 0.005, []))
    assert far.mirror.saved_state().skew == 0


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("import sys; sys.exit(127)", "it has no thinktui. Run this there"),
        ("import sys; sys.exit(\"thinktui: No such command 'link'.\")", "its thinktui is too old. Run this there"),
        ("import sys; sys.exit('Permission denied (publickey).')", "Permission denied (publickey)"),
    ],
)
def test_a_machine_that_cannot_be_reached_is_not_added(spool, script, cause):
    command = shlex.join([sys.executable, "-c", script])
    assert cause in run_here("machine", "add", "box", "--command", command, status=1, warnings=2)
    assert not spool.config.exists() and not list(spool.mirrors.iterdir())


@pytest.mark.parametrize("name", ["..", "a/b", "a:b", "-oProxyCommand=x", "", "x" * 64])
def test_a_name_that_could_be_a_path_or_an_option_is_refused(name):
    assert "cannot name a machine" in run_here("machine", "add", "--", name, status=2)


def test_a_spool_from_elsewhere_names_no_machines(tmp_path):
    (folder := tmp_path / "given").mkdir()
    command = json.dumps([sys.executable, "-c", "open('ran', 'w')"])
    (folder / "config.toml").write_text(f"[machines.box]\ncommand = {command}")
    assert run_json("status", "--spool", folder) == [{"needs_you": 0, "your_turn": 0, "working": 0}]
    assert "only in your own spool" in run("machine", "ls", "--spool", folder, status=1)
    assert not (folder / "machines").exists()


def test_settings_that_cannot_be_read_cost_only_the_other_machines(agent, spool):
    agent.step()
    spool.config.write_text("[machines.dev.example.com]")
    assert len(run_json("ls")) == 1
    assert "put a name with dots in quotes" in run_here("machine", "ls", status=1)
