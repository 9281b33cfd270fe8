import json
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from tests.support import COMMAND, DEADLINE, Agent, path_of, until
from thinktui.core.storage.rewriting import trim
from thinktui.core.storage.spool import Spool
from thinktui.machines import news
from thinktui.machines.cache import SessionCache


@contextmanager
def tailing(agent):
    """A `tail` that has begun to print, and the thoughts that it prints."""
    seen = []
    with subprocess.Popen([COMMAND, "tail", "--json"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as tail:
        reader = threading.Thread(target=lambda: [seen.append(json.loads(line)["thought"]) for line in tail.stdout])
        reader.start()
        try:
            until(lambda: seen or not agent.step(1, "ready?", session_id="probe"))
            yield tail, seen
        finally:
            tail.kill()
            reader.join()


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_ends_tail(agent):
    with tailing(agent) as (tail, seen):
        agent.step(1, "last")
        until(lambda: "last" in seen)
        tail.send_signal(signal.SIGINT)
        tail.wait(DEADLINE)
        assert b"Traceback" not in tail.stderr.read()


def append_dated(spool, text, hours_back):
    path = path_of(spool)
    last = json.loads(path.read_bytes().splitlines()[-1])
    when = (datetime.now(UTC) - timedelta(hours=hours_back)).isoformat()
    with path.open("a") as file:
        print(json.dumps(last | {"id": text, "seq": last["seq"] + 1, "thought": text, "created_at": when}), file=file)


def test_tail_prints_what_is_written_after_the_clock_went_back(agent, spool):
    agent.step(1, "before")
    with tailing(agent) as (_, seen):
        append_dated(spool, "an hour back", 1)
        append_dated(spool, "now", 0)
        until(lambda: "now" in seen)
    assert [text for text in seen if text != "ready?"] == ["an hour back", "now"]


def arrivals(cache):
    return [entry.thought for _, entry in cache.refresh({*cache.stats, *Spool().sessions.ids()}).arrivals]


def test_news_is_told_by_its_place_across_a_trim(spool):
    Agent(spool, max_history_size=2).chain("a")
    cache = SessionCache(spool)
    append_dated(spool, "b", 0)
    append_dated(spool, "c", 0)
    assert arrivals(cache) == ["b", "c"]
    append_dated(spool, "d", 1)
    assert trim(spool, path_of(spool).stem)
    assert arrivals(cache) == ["d"]


def test_what_was_written_before_the_clock_went_back_is_no_news(agent, spool):
    agent.step(1, "before")
    append_dated(spool, "dated ahead", -1)
    cache = SessionCache(spool)
    append_dated(spool, "now", 0)
    assert arrivals(cache) == ["now"]


def test_a_session_begun_after_the_clock_went_back_is_news(agent, spool, monkeypatch):
    class AnHourAhead(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.now(zone) + timedelta(hours=1)

    with monkeypatch.context() as patch:
        patch.setattr(news, "datetime", AnHourAhead)
        cache = SessionCache(spool)
    agent.step(1, "first")
    assert arrivals(cache) == ["first"]
