import json
import random
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

from tests.support import STEPS, StdioServer, step, until
from thinktui.core.storage import trash
from thinktui.core.storage.watch import watch
from thinktui.machines.cache import SessionCache

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends SIGKILL")


def raw_steps(spool):
    """Each file's steps, read with nothing of the product's."""
    files = []
    for path in [*spool.sessions.directory.iterdir(), *spool.trash.directory.iterdir()]:
        files.append([])
        for line in Path(path).read_bytes().split(b"\n"):
            with suppress(ValueError):
                files[-1].append(json.loads(line))
    return files


@pytest.mark.parametrize("keep", [1_000_000, 12], ids=["never trimmed", "trimmed often"])
def test_writers_killed_at_random_lose_and_double_nothing(spool, keep):
    spool.create()
    stop, cache = threading.Event(), SessionCache(spool)
    acknowledged, sent = [], set()

    def write(writer):
        chance = random.Random(writer)
        for life in range(3):
            server = StdioServer(spool, "--project", "shop", env={"MAX_HISTORY_SIZE": str(keep)})
            with suppress(EOFError, OSError):
                for number in count(1):
                    label = f"{writer}.{life}.{number}"
                    sent.add(label)
                    server.ok(STEPS, step(number, f"{label} " + "x" * chance.choice([10, 20_000]), session_id="job"))
                    acknowledged.append(label)
                    if number == 20:
                        threading.Timer(chance.uniform(0.1, 0.5), server.process.kill).start()
            server.kill()

    def tidy():
        chance = random.Random(0)
        while not stop.wait(chance.uniform(0, 0.1)):
            if chance.random() < 0.5:
                trash.clear(spool, spool.sessions.ids()[:1], "monitor")
            else:
                trash.undo(spool)

    def follow():
        for changed in watch(spool, cache.stats, stop_following):
            cache.refresh(changed)
            for session_id in cache.stats:
                cache.session(session_id)

    stop_following = threading.Event()
    with ThreadPoolExecutor(5) as pool:
        tidier, follower = pool.submit(tidy), pool.submit(follow)
        try:
            for writer in [pool.submit(write, number) for number in range(3)]:
                writer.result()
            stop.set()
            tidier.result()
            until(lambda: cache.stats == spool.sessions.stats())
        finally:
            stop.set()
            stop_following.set()
        follower.result()

    fresh = SessionCache(spool)
    assert {id: cache.session(id).entries for id in cache.stats} == {
        id: fresh.session(id).entries for id in fresh.stats
    }
    files = raw_steps(spool)
    copies = Counter(record["thought"].split()[0] for file in files for record in file)
    assert len(acknowledged) >= 180
    assert set(copies.values()) == {1}
    assert copies.keys() <= sent
    trimmed = 0
    for file in filter(None, files):
        seqs = [record["seq"] for record in file]
        # Further back there may be a gap, where an undo joined a file that had been trimmed to an older one.
        assert seqs[-keep:] == list(range(1, seqs[-1] + 1))[-keep:]
        assert seqs == sorted(set(seqs))
        trimmed += seqs[-1] - len(seqs)
    # Only trims may take steps away, and the seqs say how many they took.
    assert len(set(acknowledged) - copies.keys()) <= trimmed <= len(sent) - len(copies)
    assert (trimmed > 0) == (keep == 12)
