import json
import subprocess
import threading
from contextlib import contextmanager

import pytest

from tests.activity import ActiveAgent
from tests.support import COMMAND, Agent, until


@contextmanager
def tailing(agent, *words):
    """The entries that `tail --json` prints, from the moment that it is known to be watching."""
    printed, probes = [], []

    def read(lines):
        for entry in map(json.loads, lines):
            (probes if entry["thought"] == "ready?" else printed).append(entry)

    with subprocess.Popen([COMMAND, "tail", *words, "--json"], stdout=subprocess.PIPE) as tail:
        reader = threading.Thread(target=read, args=[tail.stdout])
        reader.start()
        try:
            until(lambda: probes or not agent.step(2, "ready?"))
            yield printed
        finally:
            tail.kill()
            reader.join()


@pytest.mark.parametrize("only", [[], ["job"]])
def test_tail_prints_each_new_entry_once_across_trims(spool, only):
    agent = Agent(spool, max_history_size=3)
    agent.step(1, "before")
    expected = [] if only else ["elsewhere"]
    with tailing(agent, *only) as printed:
        agent.step(1, "elsewhere", session_id="other")
        for number in range(8):
            until(lambda: len(printed) >= len(expected))
            expected.append(f"new {number}")
            agent.step(3, expected[-1])
        until(lambda: len(printed) >= len(expected))
    assert [entry["thought"] for entry in printed] == expected


def test_tail_prints_an_action_when_it_ends_or_asks(spool):
    agent = ActiveAgent(spool)
    with tailing(agent) as printed:

        def let_tail_catch_up():
            marker = agent.say("so far")
            until(lambda: printed and printed[-1]["seq"] == marker.seq)

        agent.prompt("Tidy up")
        started = agent.start("make")
        let_tail_catch_up()
        agent.update(started, output="built")
        let_tail_catch_up()
        agent.write(type(started), call_id=started.by.call_id, thought="", tool_name="", state="ok", exit_code=0)
        asking = agent.start("rm -r build", state="asking")
        let_tail_catch_up()
        agent.update(asking, "failed")
        let_tail_catch_up()
    assert [(entry["thought"], entry.get("state")) for entry in printed if entry["kind"] != "said"] == [
        ("Tidy up", None),
        ("Bash make", "ok"),
        ("Bash rm -r build", "asking"),
        ("Bash rm -r build", "failed"),
    ]
