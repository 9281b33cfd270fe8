import json
import subprocess

import pytest
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from tests.support import SERVER, STATELESS, STEPS, step
from thinktui_server import early_answers
from thinktui_server.catalogue import DEFAULT_TOOLS, LISTS, TOOLS


def compact(value):
    return json.dumps(value, separators=(",", ":"))


def schemas_in(schema):
    yield schema
    for inner in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        yield from schemas_in(inner)


def test_the_default_list_is_small_and_truthful(server):
    reply = server.request("tools/list")
    assert len(json.dumps(reply)) <= 5000
    tools = {tool["name"]: tool for tool in reply["result"]["tools"]}
    assert list(tools) == ["think", STEPS, "get_thinking_history", "clear_thinking_history"]
    for name in ("think", STEPS):
        assert list(tools[name]["annotations"].values()) == [False] * 4
        assert tools[name]["_meta"] == {"anthropic/alwaysLoad": True}
    assert tools["get_thinking_history"]["annotations"]["readOnlyHint"]
    assert tools["clear_thinking_history"]["annotations"]["destructiveHint"]
    assert tools[STEPS]["inputSchema"]["required"] == [
        "thought",
        "thought_number",
        "total_thoughts",
        "next_thought_needed",
    ]


def test_every_schema_is_plain(serve):
    tools = serve("--tools", ", ".join(TOOLS)).request("tools/list")["result"]["tools"]
    assert [tool["name"] for tool in tools] == list(TOOLS)
    for tool in tools:
        assert len(tool["description"]) <= 1024
        assert len(compact(tool["inputSchema"])) <= 4000
        for schema in schemas_in(tool["inputSchema"]):
            assert schema["type"] in ("string", "integer", "number", "boolean", "array", "object")
            assert (schema["type"] == "array") == ("items" in schema)
            assert not schema.keys() & {"$ref", "anyOf", "oneOf"}


def test_tools_that_are_not_listed_can_still_be_called(serve):
    server = serve(env={"THINKTUI_TOOLS": "sequentialthinking"})
    [tool] = server.request("tools/list")["result"]["tools"]
    assert "thoughtNumber" in tool["inputSchema"]["properties"]
    assert server.ok(STEPS, step())["history_length"] == 1


@pytest.mark.parametrize("flags", [["--tools", "thonk"], ["--port", "1"], ["--http", "--port", "70000"]])
def test_a_bad_flag_is_one_line(flags):
    done = subprocess.run([SERVER, *flags], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


def test_the_early_answers_know_the_versions_that_the_sdk_does():
    assert early_answers.HANDSHAKE_VERSIONS == HANDSHAKE_PROTOCOL_VERSIONS
    assert (early_answers.STATELESS_VERSION,) == MODERN_PROTOCOL_VERSIONS


@pytest.mark.parametrize("version", [*HANDSHAKE_PROTOCOL_VERSIONS, "1999-01-01", STATELESS])
def test_the_early_answers_are_exactly_those_of_the_sdk(serve, version):
    sdk = serve(version=version, opened=False)
    sdk.notify("notifications/unknown")  # Hands everything that follows to the SDK.
    hello = {"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "tester", "version": "1"}}
    first = [("server/discover", {})] if version == STATELESS else [("initialize", hello), ("ping", {})]
    early = early_answers.EarlyAnswers(DEFAULT_TOOLS)
    for method, params in [*first, *((method, {}) for method in LISTS)]:
        line = compact(sdk.message(method, params)).encode()
        sdk.write(line + b"\n")
        assert json.loads(early.answer(line)) == sdk.receive()
