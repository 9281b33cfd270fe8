import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest

from tests.support import STEPS, files_of, path_of, run, step, stored, thoughts
from thinktui.core.storage.spool import Spool

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="mounts and limits are Linux's")


def job(number, thought=None):
    return step(number, thought, session_id="job")


@contextmanager
def small_disk(folder):
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=256k", "tmpfs", folder], capture_output=True).returncode:
        pytest.skip("needs the right to mount a small file system")
    try:
        yield Spool(folder / "spool")
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def fill(spool):
    with suppress(OSError), open(spool.root.parent / "ballast", "wb", buffering=0) as file:
        while True:
            file.write(b"x" * 512)


def test_a_full_disk_is_named_and_a_purge_makes_room(serve, tmp_path):
    with small_disk(tmp_path / "disk") as spool:
        server = serve(on=spool)
        server.ok(STEPS, job(1))
        server.ok(STEPS, step(1, "bulk " * 8000, session_id="big"))
        fill(spool)
        assert "No space left on device" in server.error(STEPS, job(2, "long " * 2000))
        assert "No space left on device" in server.error("think", {"thought": "new session"})
        run("clear", "big", "--spool", spool.root)
        run("purge", "--yes", "--spool", spool.root)
        assert server.ok(STEPS, job(2, "long " * 2000))["history_length"] == 2
        assert stored(spool).skipped() == ""
        assert not any(b"bulk" in content for content in files_of(spool).values())


def test_a_write_that_stops_half_way_leaves_nothing(serve, spool):
    import resource

    server = serve()
    server.ok(STEPS, job(1))
    before = path_of(spool).read_bytes()
    limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (len(before) + 50, limits[1]))
    assert "not stored" in server.error(STEPS, job(2))
    assert path_of(spool).read_bytes() == before
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)
    assert server.ok(STEPS, job(2))["history_length"] == 2


def test_a_read_only_file_system_is_named(serve, tmp_path):
    with small_disk(tmp_path / "disk") as spool:
        subprocess.run(["mount", "-o", "remount,ro", spool.root.parent], check=True)
        server = serve(on=spool)
        assert "Read-only file system" in server.error(STEPS, job(1))
        assert server.ok("get_thinking_history")["history_length"] == 0
        subprocess.run(["mount", "-o", "remount,rw", spool.root.parent], check=True)
        assert server.ok(STEPS, job(1))["history_length"] == 1


@pytest.mark.skipif(sys.platform == "linux" and os.geteuid() == 0, reason="root ignores permissions")
def test_a_spool_without_write_permission_is_named(serve, spool):
    spool.root.mkdir(0o500)
    server = serve()
    assert "Permission denied" in server.error(STEPS, job(1))
    spool.root.chmod(0o700)
    assert server.ok(STEPS, job(1))["history_length"] == 1


def test_a_stopped_lock_holder_is_named_and_its_death_frees_the_lock(serve, spool):
    server = serve()
    server.ok(STEPS, job(1))
    code = "from thinktui.core.storage.spool import Spool\nwith Spool().locked():\n print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        try:
            holder.stdout.readline()
            holder.send_signal(signal.SIGSTOP)
            assert "held the lock" in server.error(STEPS, job(2, "blocked"))
            assert server.ok("get_thinking_history", {"session_id": "job"})["history_length"] == 1
        finally:
            holder.kill()
    server.ok(STEPS, job(2))
    assert thoughts(spool) == ["thought 1", "thought 2"]


def test_a_first_write_that_fails_leaves_no_file(serve, spool):
    import resource

    server = serve()
    limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, limits[1]))
    assert "not stored" in server.error(STEPS, job(1))
    assert not list(spool.sessions.directory.iterdir())
