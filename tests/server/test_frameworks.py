"""Clients as agent frameworks are: stateless and several at once, or with a new connection for each call."""

import json

import pytest

from tests.support import STATELESS, STEPS, run_here, run_json, step, stored, texts, until
from thinktui.core.storage import holds


def replies_in(result):
    return texts(result)[1:]


def test_a_reply_reaches_the_stateless_agent_whose_chain_it_is_about(serve):
    web = serve(http=True)
    first, second = web.client(STATELESS), web.client(STATELESS)
    first.ok(STEPS, step(1, total=3))
    second.ok(STEPS, step(1, total=5))
    first.ok(STEPS, step(2, total=3))
    run_here("reply", "last", "For the first.")
    for tool, arguments in ((STEPS, step(2, total=5)), (STEPS, step(1, total=7)), ("think", {"thought": "Whose?"})):
        assert replies_in(second.call(tool, arguments)) == []
    assert "For the first." in replies_in(first.call(STEPS, step(3, total=3)))[0]


def test_one_agent_that_leaves_a_chain_unfinished_still_gets_the_reply(serve):
    server = serve()
    server.ok(STEPS, step(1, total=3))
    run_here("reply", "last", "Wait.")
    assert "Wait." in replies_in(server.call(STEPS, step(1, total=5)))[0]


@pytest.fixture(params=["stdio", "http"])
def call_anew(request, serve):
    """Connects, makes one call, and leaves."""
    web = serve(http=True) if request.param == "http" else None

    def call(arguments, name="mcp"):
        client = web.client(name=name) if web else serve(name=name)
        result = client.call(STEPS, arguments)
        assert web.fetch("DELETE", "/mcp", headers=client.headers).status == 200 if web else client.finish()[0] == 0
        return result

    return call


def test_a_client_that_connects_for_each_call_has_one_chain_and_gets_its_reply(call_anew):
    call_anew(step(1, total=3))
    assert [(row["status"], row["need"]) for row in run_json("ls")] == [("live", None)]
    run_here("reply", "last", "Go on.")
    assert "Go on." in replies_in(call_anew(step(2, total=3)))[0]
    assert json.loads(texts(call_anew(step(3, total=3)))[0])["history_length"] == 3
    assert [(row["steps"], row["status"]) for row in run_json("ls")] == [(3, "done")]


def test_the_total_chooses_between_sessions_and_nothing_else_is_guessed(call_anew):
    for total in (3, 5, 5):
        call_anew(step(1, total=total))
    for arguments, name in ((step(2, total=3), "mcp"), (step(2, total=5), "mcp"), (step(3, total=3), "other")):
        call_anew(arguments, name)
    assert sorted(row["steps"] for row in run_json("ls")) == [1, 1, 1, 1, 2]


@pytest.mark.parametrize("http", [False, True])
def test_the_session_of_an_open_connection_is_not_taken_over(serve, http):
    web = serve(http=True) if http else None
    clients = [web.client() if web else serve() for _ in range(2)]
    for number, client in enumerate(clients, 1):
        client.ok(STEPS, step(number))
    assert [row["steps"] for row in run_json("ls")] == [1, 1]


def test_the_user_is_told_when_the_client_gives_up_on_a_hold(serve, spool):
    server = serve()
    server.ok(STEPS, step(1, session_id="job"))
    run_here("hold", "job")
    request = server.send("tools/call", {"name": STEPS, "arguments": step(2, session_id="job")})
    until(lambda: any(hold.until for hold in holds.all_current(spool).values()))
    server.notify("notifications/cancelled", {"requestId": request})
    until(lambda: len(stored(spool).entries) == 3)
    assert "The client gave up on a held call" in run_here("ls") and "needs a longer one" in run_here("show", "job")


def test_a_refusal_begins_with_the_problem_and_names_the_tools(serve):
    plan = {"available_tools": ["read_file", "ls"], "recommended_tools": [{"tool_name": "grep"}]}
    for tool in (STEPS, "sequentialthinking"):
        refusal = serve().error(tool, step(1, **plan))
        assert (
            refusal.startswith('{"error":"The step was not stored. \\"grep\\" is not an') and "ls, read_file" in refusal
        )


def test_the_history_of_a_session_that_is_not_there_says_so(serve):
    server = serve()
    assert "warnings" not in server.ok("get_thinking_history")
    server.ok(STEPS, step(1))
    assert "no session has this" in server.ok("get_thinking_history", {"session_id": "default_session"})["warnings"][0]


@pytest.mark.parametrize("tools", ["think,sequentialthinking_tools", "think,sequential_thinking", "sequentialthinking"])
def test_descriptions_name_only_tools_that_are_listed(serve, tools):
    server = serve("--tools", tools)
    listing = server.request("tools/list")["result"]["tools"]
    prompt = server.request("prompts/get", {"name": "sequential-thinking-guidance"})["result"]["messages"][0]
    said = " ".join([server.greeting["instructions"], prompt["content"]["text"], *(t["description"] for t in listing)])
    assert {word for word in said.replace(".", " ").split() if word.startswith(("sequential", "think"))} - {
        'thinktui"'
    } == set(tools.split(","))
