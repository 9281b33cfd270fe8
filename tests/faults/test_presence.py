import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import STEPS, run_json, step
from thinktui.core.storage import presence


@pytest.mark.skipif(sys.platform == "win32", reason="a folder with an open file cannot be moved")
def test_a_server_is_seen_again_in_a_spool_restored_from_a_copy(serve, spool, home):
    server = serve()
    server.ok(STEPS, step(1))
    shutil.copytree(spool.root, home / "copy")
    spool.root.rename(home / "before")
    (home / "copy").rename(spool.root)
    server.ok(STEPS, step(2))
    assert [(row["status"], row["steps"]) for row in run_json("ls")] == [("live", 2)]


def test_those_who_look_at_once_do_not_take_each_other_for_a_server(spool):
    running = presence.Presence(spool)
    running.announce("tester", "shop")
    (spool.servers / "dead").touch()
    with ThreadPoolExecutor(4) as pool:
        seen = set(pool.map(lambda id: (id, presence.is_running(spool, id)), ["dead", "dead", running.id] * 300))
    running.withdraw()
    assert seen == {("dead", False), (running.id, True)}
