"""What must be the same over stdio and HTTP."""

import json

import pytest

from tests.support import STATELESS, STEPS, HttpServer, StdioServer, run, step, thoughts, until
from thinktui.core.storage import holds
from thinktui.core.storage.spool import Spool

BATCHES = "2025-03-26"


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    server = HttpServer(Spool(tmp_path_factory.mktemp("http")))
    yield server
    server.kill()


@pytest.fixture(params=["stdio", "http", "stateless http"])
def client(request, server, web):
    return (
        server if request.param == "stdio" else web.client(STATELESS if "stateless" in request.param else "2025-06-18")
    )


def test_resources_are_listed_as_none_but_not_offered(client):
    assert "resources" not in client.greeting["capabilities"]
    assert client.request("resources/list")["result"]["resources"] == []
    assert client.request("resources/templates/list")["result"]["resourceTemplates"] == []


def test_a_cursor_that_was_never_given_out_is_an_error(client):
    for method in ("tools/list", "prompts/list"):
        assert client.request(method, {"cursor": "page-2"})["error"]["code"] == -32602
        assert "result" in client.request(method, {"cursor": ""})


@pytest.mark.parametrize("word", ["NaN", "Infinity"])
def test_a_number_that_is_none_is_set_aside(client, name, word):
    reply = client.ok(STEPS, step(session_id=name) | {"total_thoughts": float(word)})
    assert reply["warnings"][0].startswith("total_thoughts was set aside")


def call(client, number):
    return client.message("tools/call", {"name": STEPS, "arguments": step(number, session_id="job")})


def exchange(web, client, batch):
    if isinstance(client, StdioServer):
        client.write(json.dumps(batch).encode() + b"\n")
        return client.receive()
    # A client of that revision does not name it in a header.
    session = {"Mcp-Session-Id": client.headers["Mcp-Session-Id"]}
    return json.loads(web.fetch("POST", "/mcp", json.dumps(batch), session).body)


@pytest.mark.parametrize("http", [False, True])
def test_a_batch_is_stored_in_order_and_answered_as_one(serve, spool, http):
    server = serve(http=True) if http else serve(version=BATCHES)
    client = server.client(BATCHES) if http else server
    notice = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    batch = [call(client, 1), notice, 7, call(client, 2), client.message("nope")]
    replies = exchange(server, client, batch)
    codes = {reply["id"]: reply.get("error", {}).get("code") for reply in replies}
    assert (len(replies), codes) == (4, {2: None, 3: None, 4: -32601, None: -32600})
    assert thoughts(spool) == ["thought 1", "thought 2"]
    for refused in ([], [notice] * 1001):
        assert "1 to 1000" in exchange(server, client, refused)["error"]["message"]
    if http:
        assert server.fetch("POST", "/mcp", json.dumps([notice]), client.headers).status == 202
        assert server.fetch("POST", "/mcp", json.dumps([notice]), {"Mcp-Session-Id": "ended"}).status == 404
    else:
        client.write(json.dumps([notice]).encode() + b"\n")
    assert client.request("ping")["result"] == {}


def test_other_revisions_have_no_batches(web, server):
    for client in (server, web.client("2025-06-18")):
        assert BATCHES in exchange(web, client, [client.message("ping")])["error"]["message"]


def test_a_batch_does_not_wait_for_a_call_that_was_cancelled(serve, spool):
    server = serve(version=BATCHES)
    server.ok(STEPS, step(session_id="job"))
    run("hold", "job")
    held, ping = call(server, 2), server.message("ping")
    server.write(json.dumps([held, ping]).encode() + b"\n")
    until(lambda: any(hold.until for hold in holds.all_current(spool).values()))
    server.notify("notifications/cancelled", {"requestId": held["id"]})
    assert [reply["id"] for reply in server.receive()] == [ping["id"]]
