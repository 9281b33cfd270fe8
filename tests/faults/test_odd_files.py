"""Things in the spool that are not files: each costs its own session at most."""

import os
import sys

import pytest

from tests.support import STEPS, path_of, run, run_json, step, thoughts
from tests.ui.support import monitoring
from thinktui.core.storage import holds

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="makes FIFOs and symlinks")

ODD = {
    "fifo": lambda path: os.mkfifo(path),
    "loop": lambda path: path.symlink_to(path.name),
    "folder": lambda path: path.mkdir(),
    "device": lambda path: path.symlink_to(os.devnull),
}


@pytest.fixture(params=ODD)
def make_odd(request):
    return ODD[request.param]


def test_listings_pass_over_what_is_no_file(agent, spool, make_odd):
    agent.step(1)
    make_odd(spool.sessions.directory / "odd.jsonl")
    make_odd(spool.trash.directory / "odd@1@monitor.jsonl")
    assert [row["name"] for row in run_json("ls")] == ["job"]
    assert agent.store.clear(all_sessions=True).cleared_sessions == 1


@pytest.mark.anyio
async def test_the_monitor_follows_a_spool_full_of_odd_files(agent, spool):
    agent.step(1, "alpha")
    for name, make in ODD.items():
        for folder in (spool.sessions.directory, spool.holds, spool.servers):
            make(folder / f"{name}.jsonl")
    async with monitoring(spool) as user:
        await user.sees("alpha")
        agent.step(2, "bravo")
        await user.sees("bravo")


def test_a_session_that_is_no_file_gets_an_error_and_the_rest_go_on(serve, spool):
    server = serve()
    for name, make in ODD.items():
        server.ok(STEPS, step(1, session_id=name))
        path = path_of(spool, name)
        path.unlink()
        make(path)
        assert path.name in server.error("get_thinking_history", {"session_id": name})
        assert path.name in server.error(STEPS, step(2, session_id=name))
    assert server.ok(STEPS, step(1, session_id="job"))["history_length"] == 1


def test_a_hold_that_is_no_file_holds_nothing(agent, spool, make_odd):
    agent.step(1)
    make_odd(spool.holds / path_of(spool).stem)
    assert [row["status"] for row in run_json("ls")] == ["live"]
    agent.step(2)
    run("reply", "job", "go on")
    assert thoughts(spool) == ["thought 1", "thought 2", "go on"]
    assert agent.store.clear("job").cleared_thoughts == 2


def test_a_hold_takes_the_place_of_a_fifo(agent, spool):
    agent.step(1)
    os.mkfifo(spool.holds / path_of(spool).stem)
    run("hold", "job")
    assert holds.all_current(spool) == {path_of(spool).stem: holds.Hold()}


def test_a_fifo_is_no_running_server(serve, spool):
    server = serve()
    server.ok(STEPS, step(1, session_id="job"))
    server.kill()
    [presence] = spool.servers.iterdir()
    presence.unlink()
    os.mkfifo(presence)
    assert [row["status"] for row in run_json("ls")] == ["gone"]
