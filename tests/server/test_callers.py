import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import STEPS, HttpClient, run_json, step, thoughts
from thinktui.core.model.entries import SessionKey
from thinktui.core.model.identity import file_id_of
from thinktui.core.storage.presence import running_servers

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {"roots": {}}, "clientInfo": {"name": "code", "version": "1"}}


def test_claude_code_returns_to_its_session_when_it_resumes(serve, spool):
    def length(client, conversation):
        server = serve("--project", "shop", name=client, env={"CLAUDE_CODE_SESSION_ID": conversation})
        return server.ok(STEPS, step())["history_length"]

    assert [length("claude-code", "a"), length("claude-code", "a"), length("claude-code", "b")] == [1, 2, 1]
    assert length("a client that Claude Code ran", "a") == 1
    assert file_id_of(SessionKey("default", "shop", "conversation:a")) in spool.sessions.ids()


@pytest.fixture
def workspace(tmp_path):
    folder = tmp_path / "my shop"
    (folder / ".git").mkdir(parents=True)
    (folder / ".git" / "HEAD").write_text("ref: refs/heads/topic\n")
    return folder


def with_roots(client):
    client.request("initialize", HELLO)
    client.notify("notifications/initialized")
    return client


def send_step(server, number):
    return server.send("tools/call", {"name": STEPS, "arguments": step(number, session_id="job")})


def roots_reply(question, folder):
    assert question["method"] == "roots/list"
    return json.dumps({"jsonrpc": "2.0", "id": question["id"], "result": {"roots": [{"uri": folder.as_uri()}]}})


@pytest.mark.parametrize("at_top", [False, True])
def test_a_server_started_in_no_project_takes_it_from_the_roots(serve, spool, home, workspace, at_top):
    server = with_roots(serve(opened=False, cwd=home.anchor if at_top else home))
    calls = [send_step(server, number) for number in (1, 2)]
    server.write(roots_reply(server.receive(), workspace).encode() + b"\n")
    assert [server.receive()["id"] for _ in calls] == calls
    [row] = run_json("ls")
    assert (row["project"], row["git_branch"], row["status"]) == ("my shop", "topic", "live")
    assert thoughts(spool) == ["thought 1", "thought 2"]
    assert [info.project for info in running_servers(spool)] == [str(workspace.resolve())]


def test_over_http_each_client_has_its_own_roots(serve, workspace):
    web = serve(http=True)
    client = with_roots(HttpClient(web, "2025-06-18", "code", "/mcp", {}))
    stream = web.begin("GET", "/mcp", headers=client.headers).getresponse()
    with ThreadPoolExecutor() as pool:
        call = pool.submit(client.ok, STEPS, step())
        question = next(json.loads(line[5:]) for line in stream if line.startswith(b"data:"))
        web.fetch("POST", "/mcp", roots_reply(question, workspace), client.headers)
        call.result()
    web.client().ok(STEPS, step())
    assert sorted(row["project"] for row in run_json("ls")) == ["home", "my shop"]


@pytest.mark.parametrize(
    "answer", [None, {"error": {"code": -1, "message": "no"}}, {"result": {"roots": [{"uri": 1}]}}]
)
def test_a_client_that_gives_no_roots_is_asked_once_and_loses_nothing(serve, answer):
    server = with_roots(serve(opened=False))
    request_id = send_step(server, 1)
    question = server.receive()
    if answer:
        server.write(json.dumps({"jsonrpc": "2.0", "id": question["id"], **answer}).encode() + b"\n")
    while "method" in (reply := server.receive()):
        assert reply["method"] == "notifications/cancelled"
    assert reply["id"] == request_id
    assert server.ok(STEPS, step(2, session_id="job"))["history_length"] == 2
    assert run_json("ls")[0]["project"] == "home"


def test_a_server_that_has_a_project_does_not_ask(serve, home, workspace):
    for server in (serve(opened=False, cwd=workspace), serve("--project", str(home), opened=False)):
        assert with_roots(server).ok(STEPS, step())["history_length"] == 1
