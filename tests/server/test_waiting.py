"""While the spool's lock is held elsewhere, only the calls that need it wait."""

import json
import select
import time

from tests.support import DEADLINE, STEPS, run, step, texts, thoughts, until
from thinktui.core.recording.delivery import POLL_SECONDS
from thinktui.core.storage import holds

HISTORY = "get_thinking_history"


def send_step(server, number):
    return server.send("tools/call", {"name": STEPS, "arguments": step(number, session_id="job")})


def test_calls_that_wait_keep_their_order_even_if_cancelled(serve, spool):
    server = serve()
    server.ok(STEPS, step(session_id="job"))
    with spool.locked():
        calls = [send_step(server, number) for number in range(2, 6)]
        server.notify("notifications/cancelled", {"requestId": calls.pop(1)})
        calls.append(server.send("tools/call", {"name": HISTORY, "arguments": {"session_id": "job"}}))
        assert server.request("ping")["result"] == {}
    replies = [server.receive() for _ in calls]
    assert [reply["id"] for reply in replies] == calls
    assert json.loads(texts(replies[-1]["result"])[0])["history_length"] == 5
    assert thoughts(spool) == [f"thought {number}" for number in range(1, 6)]


def test_calls_behind_a_stuck_lock_share_one_wait(serve, spool):
    server = serve()
    server.ok(STEPS, step(session_id="job"))
    with spool.locked():
        # At two seconds each, the last would be answered long after the deadline.
        calls = [send_step(server, 2) for _ in range(30)]
        deadline = time.monotonic() + DEADLINE
        for _ in calls:
            assert "was not stored" in texts(server.receive()["result"])[0]
            assert time.monotonic() < deadline
    assert server.ok(STEPS, step(2, session_id="job"))["history_length"] == 2


def test_over_http_all_else_is_served_meanwhile(serve, spool):
    web = serve(http=True)
    clients, reader = [web.client() for _ in range(6)], web.client()
    reader.ok(STEPS, step())
    with spool.locked():
        calls = [client.begin(client.message("tools/call", {"name": STEPS, "arguments": step()})) for client in clients]
        assert web.fetch("GET", "/healthz").status == 200
        assert reader.ok(HISTORY)["history_length"] == 1
        assert not select.select([call.sock for call in calls], [], [], 0)[0]
    assert [json.load(call.getresponse())["result"]["isError"] for call in calls] == [False] * 6


def test_a_hold_that_ends_while_the_lock_is_held_stops_nothing_else(serve, spool):
    server = serve()
    server.ok(STEPS, step(session_id="job"))
    run("reply", "job", "go left")
    run("hold", "job")
    request_id = send_step(server, 2)
    [file_id] = until(lambda: [name for name, hold in holds.all_current(spool).items() if hold.until])
    with spool.locked():
        holds.remove(spool, file_id)
        noticed = time.monotonic() + 5 * POLL_SECONDS
        while time.monotonic() < noticed:
            assert server.ok(HISTORY, {"session_id": "job"})["history_length"] == 2
    reply = server.receive()
    assert (reply["id"], texts(reply["result"])[1].endswith("go left")) == (request_id, True)
