import http.client
import json
import os
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from mcp import Client
from mcp_types.version import KNOWN_PROTOCOL_VERSIONS

from tests.support import DEADLINE, SERVER, STATELESS, STEPS, HttpServer, files_of, run_json, step, texts
from thinktui.core.storage.spool import Spool
from thinktui_server.http import Gate


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    server = HttpServer(Spool(tmp_path_factory.mktemp("http")), "--allow-host", "notes.test")
    yield server
    server.kill()


@pytest.mark.parametrize("version", KNOWN_PROTOCOL_VERSIONS)
def test_every_protocol_version_records(web, version):
    client = web.client(version, name=version)
    assert version in (client.greeting.get("protocolVersion"), *client.greeting.get("supportedVersions", ()))
    assert [client.ok(STEPS, step(number))["history_length"] for number in (1, 2)] == [1, 2]
    assert texts(client.call("think", {"thought": "a\ud83d"}))[0].endswith("a\ufffd")


@pytest.mark.anyio
async def test_the_python_sdk_client_connects(web):
    async with Client(web.url) as client:
        assert not (await client.call_tool("sequentialthinking", step())).is_error


def test_many_agents_each_have_their_own_default(web):
    def work(_):
        client = web.client()
        return [client.ok(STEPS, step(number))["history_length"] for number in range(1, 6)]

    with ThreadPoolExecutor(10) as pool:
        assert list(pool.map(work, range(10))) == [[1, 2, 3, 4, 5]] * 10


def test_stateless_callers_share_default_by_name_and_project_unless_they_give_an_id(web):
    def length(name, path="/mcp", meta=None):
        return web.client(STATELESS, name, path).ok(STEPS, step(), meta)["history_length"]

    assert [
        length("a"),
        length("a"),
        length("b"),
        length("a", "/mcp?project=x"),
        length("a", meta={"threadId": "t"}),
    ] == [1, 2, 1, 1, 1]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:1", "Origin": "http://localhost:3000"}, 200),
        ({"Host": "NOTES.test"}, 200),
        ({"Host": "rebound.test"}, 421),
        ({"Host": "192.0.2.1"}, 421),
        ({"Host": "localhost.rebound.test"}, 421),
        ({"Host": "rebound.test@localhost"}, 421),
        ({"Origin": "https://rebound.test"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked_on_every_route(web, headers, status):
    assert web.fetch("GET", "/healthz", headers=headers).status == status
    assert web.fetch("POST", "/mcp", "{", headers=headers).status == (400 if status == 200 else status)


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "192.0.2.1:8765"}, 200),
        ({"host": "rebound.test"}, 421),
        ({"host": "box", "origin": "http://192.0.2.9"}, 403),
    ],
)
async def test_beyond_loopback_an_address_is_a_good_host_but_no_good_origin(headers, status):
    sent = []

    async def send(message):
        sent.append(message)

    async def app(scope, receive, send):
        await send({"status": 200})

    scope = {"type": "http", "path": "/healthz", "headers": [(k.encode(), v.encode()) for k, v in headers.items()]}
    await Gate(app, ["box"], "token", any_address=True)(scope, None, send)
    assert sent[0]["status"] == status


def test_the_id_of_an_http_session_is_never_stored(serve, spool):
    client = serve(http=True).client()
    client.ok(STEPS, step())
    everything = repr(files_of(spool))
    assert "thought 1" in everything
    assert client.headers["Mcp-Session-Id"][:8] not in everything


@pytest.mark.parametrize("version", ["2025-06-18", STATELESS])
@pytest.mark.parametrize("accept", ["application/json", "text/event-stream", "*/*", None])
def test_a_final_slash_and_any_accept_header_will_do(web, version, accept):
    client = web.client(version, path="/mcp/")
    connection = http.client.HTTPConnection("127.0.0.1", web.port, timeout=DEADLINE)
    headers = {"Content-Type": "application/json", "Mcp-Method": "tools/list"} | ({"Accept": accept} if accept else {})
    connection.request("POST", "/mcp/", json.dumps(client.message("tools/list")), client.headers | headers)
    response = connection.getresponse()
    assert (response.status, len(json.load(response)["result"]["tools"])) == (200, 4)


def test_abandoned_sessions_make_room_and_agents_at_work_keep_theirs(serve, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("from thinktui_server import http\nhttp.MAX_SESSIONS = 10\n")
    web = serve(http=True, env={"PYTHONPATH": str(tmp_path)})
    quiet, listening = web.client(), web.client()
    quiet.ok(STEPS, step())
    stream = web.begin("GET", "/mcp", headers=listening.headers).getresponse()

    def alive(clients):
        return ["result" in client.request("ping") for client in clients]

    assert alive([web.client() for _ in range(30)]) == [False] * 22 + [True] * 8
    assert quiet.ok(STEPS, step(2))["history_length"] == 2
    for _ in range(10):
        web.client().ok(STEPS, step())
    assert alive([quiet, listening]) == [False, True]
    stream.close()


def test_an_oversized_body_is_refused(web):
    assert web.fetch("POST", "/mcp", headers={"Content-Length": "5000000"}).status == 413


def test_a_token_guards_the_tools(serve):
    web = serve(http=True, env={"THINKTUI_TOKEN": "sesame"})
    assert json.loads(web.fetch("GET", "/healthz").body)["status"] == "ok"
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Basic sesame"}):
        assert web.fetch("POST", "/mcp", "{}", headers=headers).status == 401
    web.client(path="/mcp?project=billing", headers={"Authorization": "Bearer sesame"}).ok(STEPS, step())
    assert run_json("ls")[0]["project"] == "billing"


def test_it_says_in_one_line_why_it_will_not_listen(web):
    for flags, words in ((["--port", str(web.port)], "cannot listen"), (["--host", "0.0.0.0"], "THINKTUI_TOKEN")):
        done = subprocess.run([SERVER, "--http", *flags], capture_output=True, text=True, timeout=DEADLINE)
        assert (done.returncode, done.stderr.count("\n"), words in done.stderr) == (1, 1, True)


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGTERM")
def test_sigterm_ends_it_cleanly_with_a_client_connected(serve, spool):
    web = serve(http=True)
    client = web.client()
    client.ok(STEPS, step())
    stream = web.begin("GET", "/mcp", headers=client.headers)
    assert stream.getresponse().status == 200
    web.process.send_signal(signal.SIGTERM)
    assert (web.process.wait(DEADLINE), web.process.stderr.read()) == (0, b"")
    assert not list(spool.servers.iterdir())


_AS_NOBODY = """
import http.client, os, sys, encodings.idna
os.setuid(65534)
connection = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
headers = {"Content-Type": "application/json", "X-Forwarded-For": "127.0.0.1", "Authorization": "Bearer secret"}
connection.request("POST", "/mcp?project=shop", sys.argv[2], headers)
response = connection.getresponse()
print(response.status, response.read().decode())
"""


@pytest.mark.skipif(sys.platform != "linux" or os.getuid() != 0, reason="only root can become another account")
@pytest.mark.parametrize(("token", "answer"), [("", "403 This server .* THINKTUI_TOKEN"), ("secret", "200 ")])
def test_another_account_gets_in_only_with_the_token(token, answer, serve):
    server = serve(http=True, env={"THINKTUI_TOKEN": token})
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "other", "version": "1"}}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello})
    said = subprocess.run([sys.executable, "-c", _AS_NOBODY, str(server.port), body], capture_output=True, text=True)
    assert re.match(answer, said.stdout), said


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells who is calling")
def test_the_system_tells_whose_a_connection_is(monkeypatch):
    from thinktui_server.accounts import is_own

    with socket.create_server(("127.0.0.1", 0)) as listener, socket.create_connection(listener.getsockname()) as client:
        ends = client.getsockname(), listener.getsockname()
        assert is_own(*ends)
        with monkeypatch.context() as patched:
            patched.setattr(os, "geteuid", lambda: os.getuid() + 1)
            assert not is_own(*ends)
    assert not is_own(*ends)


def test_where_the_system_cannot_tell_who_is_calling_a_token_is_needed(spool):
    code = "import thinktui_server.accounts as a; a._TABLES = {}; import thinktui_server.__main__"
    done = subprocess.run([sys.executable, "-c", code, "--http", "--port", "0"], capture_output=True, timeout=DEADLINE)
    assert done.returncode == 1 and b"set THINKTUI_TOKEN" in done.stderr
