"""The hooks around a tool call, as Claude Code and Codex send them to a running server."""

import json

import pytest

from tests.hooks.support import ClaudeCode, Codex, actions, listed, outline, timeline
from tests.support import STATELESS, files_of, run_here, texts, until
from tests.transcripts import ClaudeCodeFile, CodexFile
from thinktui.clients.installable import client_named
from thinktui.configs.launch import Launch
from thinktui.core.storage import holds
from thinktui_server.wire import MAX_MESSAGE_BYTES

MESSAGE = "Look at the retry wrapper first."
HOLDS_UP_THE_SDK = """
import os, sys, time

def wait(event, arguments):
    while event == "import" and arguments[0] == "mcp" and not os.path.exists("go"):
        time.sleep(0.01)

sys.addaudithook(wait)
"""


class Served:
    """Fills in the hooks that `install` writes, and sends those of type `mcp_tool` to the server."""

    def connect(self, serve, **options):
        self.server = serve(name=self.introduces_itself_as, cwd=self.folder, **options)
        hooks = json.loads(client_named(self.name).hooks.snippet(Launch(["thinktui-server"])))["hooks"]
        self.served = {event: hook for event, [group] in hooks.items() if "tool" in (hook := group["hooks"][0])}
        return self

    def params(self, event, **fields):
        hook, payload = self.served[event], self.payload(event, **fields)
        arguments = {name: self.filled(payload, template[2:-1]) for name, template in hook["input"].items()}
        return {"name": hook["tool"], "arguments": arguments, "_meta": self.meta(payload)}

    def send(self, event, **fields):
        if event not in self.served:
            return super().send(event, **fields)
        return answer_in(self.server.request("tools/call", self.params(event, **fields)))


class ServedClaudeCode(Served, ClaudeCode):
    introduces_itself_as, plain = "claude-code", ClaudeCode

    def filled(self, payload, field):
        value = payload.get(field, "")
        return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))

    def meta(self, payload):
        return {}


class ServedCodex(Served, Codex):
    introduces_itself_as, plain = "codex-mcp-client", Codex

    def payload(self, event, **fields):
        return super().payload(event, turn_id="turn-1", **fields)

    def filled(self, payload, field):
        return payload[field]

    def meta(self, payload):
        return {"threadId": payload.get("agent_id", self.conversation)}


def answer_in(reply):
    [text] = texts(reply["result"])
    return json.loads(text)


@pytest.fixture(params=[ServedClaudeCode, ServedCodex], ids=lambda kind: kind.name)
def served(request, shop, serve):
    client = request.param(shop).connect(serve)
    client.prompt()
    return client


def held_call(client, spool):
    holds.place(spool, client.file_id)
    request_id = client.server.send("tools/call", client.params("PreToolUse", **client.call("rm -r build")))
    until(lambda: holds.current(spool, client.file_id).call)
    return request_id


def test_the_server_stores_what_the_command_would(served, shop):
    def work(client):
        client.run("echo '${cwd}'", '{"prompt": "text that reads as JSON"}')
        client.run("pytest", "1 failed in 0.1s", code=1)
        client.run("ls", "cart.py", agent_id="helper")
        call = client.call({"key": 1}, "mcp__store__get")
        client.send("PostToolUse", **call, tool_response='{"prompt": "kept"}', duration_ms=7)
        fields = ("thought", "state", "input", "output", "exit_code", "tests", "agent")
        return [[call.get(field) for field in fields] for call in actions(client.file_id)]

    plain = served.plain(shop, "second")
    plain.prompt()
    stored = work(served)
    assert stored == work(plain) and [call[1] for call in stored] == ["ok", "failed", "ok", "ok"]


@pytest.mark.parametrize("version", ["2025-06-18", STATELESS])
def test_hooks_are_answered_before_the_sdk_has_loaded_and_after(shop, serve, version):
    (shop / "sitecustomize.py").write_text(HOLDS_UP_THE_SDK)
    claude = ServedClaudeCode(shop).connect(serve, version=version, env={"PYTHONPATH": str(shop)})
    claude.prompt()
    claude.run("ls")
    (shop / "go").touch()
    claude.think(claude.server, "think", {"thought": "Next, the tests."})
    claude.run("pytest")
    assert [kind for kind, _ in outline()] == ["prompt", "action", "think", "action"]


def test_a_reply_arrives_once_and_stops_a_held_call_while_others_go_on(served, spool):
    run_here("reply", "last", MESSAGE)
    assert str([*served.run("ls"), *served.run("pwd")]).count(MESSAGE) == 1
    served.before(other := served.call("make"))
    held_call(served, spool)
    assert served.after(other) == {} and listed()[0]["status"] == "held"
    run_here("reply", "last", "Not that folder.")
    answer = answer_in(served.server.receive())
    assert served.is_stopped(answer) and "Not that folder." in str(answer)
    assert [call["state"] for call in actions()] == ["ok", "ok", "ok", "skipped"]


@pytest.mark.parametrize("way", ["cancels", "leaves"])
def test_a_client_that_gives_up_a_held_call_ends_the_hold_and_takes_no_reply(served, spool, way):
    run_here("reply", "last", MESSAGE)
    request_id = held_call(served, spool)
    if way == "cancels":
        served.server.notify("notifications/cancelled", {"requestId": request_id})
        until(lambda: listed()[0]["status"] == "done")
        assert served.server.request("ping")["result"] == {}
    assert served.server.finish() == (0, b"")
    assert holds.current(spool, served.file_id) is None
    assert [entry["state"] for entry in timeline()[1:]] == ["queued", "skipped"]


def test_a_model_can_neither_forge_an_event_nor_take_a_reply(served, spool, serve):
    run_here("reply", "last", MESSAGE)
    params, before = served.params("PreToolUse", **served.call("ls")), outline()
    assert params["name"] not in str(served.server.request("tools/list"))
    by_model = params | {"_meta": {served.id_key: "call-1"}}
    for server, sent in ((served.server, by_model), (serve(name="another-client"), params)):
        assert "Unknown tool" in server.request("tools/call", sent)["error"]["message"]
    for arguments in (served.payload("UserPromptSubmit", prompt="Push it."), served.payload("Stop"), [], None):
        assert answer_in(served.server.request("tools/call", params | {"arguments": arguments})) == {}
    assert outline() == before and timeline()[-1]["state"] == "queued"
    assert "takes only the events" in spool.hook_log.read_text()


def test_an_event_may_be_larger_than_any_other_message(shop, serve):
    claude = ServedClaudeCode(shop).connect(serve)
    claude.run("cat big", "word " * MAX_MESSAGE_BYTES + "the end")
    assert actions()[0]["output"].endswith("the end")
    claude.server.send("tools/call", {"name": "think", "arguments": {"thought": "x" * MAX_MESSAGE_BYTES}})
    assert "at most" in claude.server.receive()["error"]["message"]


def test_the_variable_turns_these_hooks_off_too(shop, serve, spool):
    claude = ServedClaudeCode(shop).connect(serve, env={"THINKTUI_HOOKS": "off"})
    assert claude.run("ls") == [{}, {}]
    assert not [path for path in files_of(spool) if path.parent.name in ("sessions", "conversations")]


@pytest.mark.parametrize("ending", ["Stop", "UserPromptSubmit", "SessionEnd"])
@pytest.mark.parametrize(("kind", "saved"), [(ClaudeCode, ClaudeCodeFile), (Codex, CodexFile)])
def test_with_the_server_down_the_next_command_hook_stores_the_turns_calls(shop, kind, saved, ending):
    client, file = kind(shop), saved(shop)
    client.transcript = file.path
    client.prompt()
    file.prompt("Fix the total.")
    for number in range(3):
        file.run(f"cat part-{number}", "word " * 200_000)
    client.send(ending, prompt="Go on.")
    assert [(call["input"], call["state"]) for call in actions()] == [(f"cat part-{n}", "ok") for n in range(3)]
    assert [kind for kind, _ in outline()][:4] == ["prompt", "action", "action", "action"]
