"""Answering and waking Codex, against a stand-in for its daemon and for its command."""

import json
import os
import sys

import pytest

from tests.answering.stand_ins import Daemon
from tests.answering.support import open_request, replies
from tests.hooks.support import Codex, actions, listed
from tests.support import STEPS, run_here, step
from tests.ui.support import monitoring
from thinktui.core import processes
from thinktui.machines import waking

pytestmark = [pytest.mark.anyio, pytest.mark.skipif(os.name != "posix", reason="answers need Unix sockets")]


class Client(Codex):
    def __init__(self, folder, spool):
        super().__init__(folder, flags=("--answers", "on"))
        self.transcript = folder.parent / ".codex/sessions/2026/01/01/rollout.jsonl"
        self._spool = spool
        self.prompt()

    def prompt(self, text="Fix the total."):
        """This process then passes for the client."""
        answer = super().prompt(text)
        [path] = self._spool.root.glob("conversations/*.json")
        path.write_text(json.dumps(json.loads(path.read_text()) | {"process": processes.process_name(os.getpid())}))
        return answer

    def request(self, daemon, command, **more):
        self.before(call := self.call(command))
        self.ask(call | {"tool_input": {"command": command, "description": "To fetch the index."}})
        if daemon:
            asked = {"threadId": "first", "itemId": call["tool_use_id"], "command": command, "kind": "command"}
            daemon.requests[len(daemon.requests) + len(daemon.decisions)] = asked | more
        return call


@pytest.fixture
def codex(shop, spool):
    return Client(shop, spool)


@pytest.fixture
def daemon(home):
    daemon = Daemon(home / ".codex")
    yield daemon
    daemon.close()


@pytest.fixture
def command(home, monkeypatch):
    """A `codex` that exits 0, as the real one does whether or not a turn starts. It notes its arguments."""
    (home / "codex").write_text(f"#!{sys.executable}\nimport sys; open(sys.argv[0] + '.log', 'a').write(sys.argv[-1])")
    (home / "codex").chmod(0o755)
    monkeypatch.setenv("PATH", f"{home}{os.pathsep}{os.environ['PATH']}")
    return home / "codex.log"


@pytest.mark.parametrize(
    ("keys", "decision", "state"), [(["y"], "accept", "running"), (["n", "enter"], "decline", "skipped")]
)
async def test_the_answer_reaches_the_daemon_as_it_was_given(keys, decision, state, codex, daemon, spool):
    codex.request(daemon, "pip install x", additionalPermissions={"network": {"enabled": True}, "write": ["/etc"]})
    async with monitoring(spool) as user:
        await open_request(user, "also grants", "network", "/etc")
        await user.press(*keys)
        await user.sees(without="esc")
    assert daemon.decisions == {0: decision} and actions()[0]["state"] == state


async def test_the_request_under_the_cursor_is_the_one_that_is_answered(codex, daemon, spool):
    codex.request(daemon, "touch first")
    codex.request(daemon, "touch second")
    async with monitoring(spool) as user:
        await user.press("j")
        await user.is_on("touch second")
        await open_request(user, "│ touch second")
        await user.press("y")
        await user.until(lambda: [call["state"] for call in actions()] == ["asking", "running"])
    assert daemon.decisions == {1: "accept"}


async def test_input_to_a_terminal_is_answered_under_its_own_id(codex, daemon, spool):
    codex.before(terminal := codex.call("python"))
    codex.send("PermissionRequest", tool_name="write_stdin", tool_input={"chars": "exit()", "approval_id": "own"})
    asked = {"itemId": terminal["tool_use_id"], "approvalId": "own", "kind": "writeStdin", "command": "exit()"}
    daemon.requests[7] = {"threadId": "first"} | asked
    async with monitoring(spool) as user:
        await open_request(user, "exit()", "writeStdin")
        await user.press("y")
        await user.until(lambda: [call.get("answered_by") for call in actions()] == [None, "monitor"])


async def test_an_answer_that_the_daemon_does_not_confirm_is_told_as_unknown(codex, daemon, spool):
    codex.request(daemon, "make")
    daemon.confirms = False
    async with monitoring(spool) as user:
        await open_request(user)
        await user.press("y")
        await user.sees("not confirmed", without="Nothing was answered")
    assert actions()[0]["state"] == "asking"


async def test_a_daemon_that_refuses_leaves_the_decision_with_codex(codex, daemon, spool):
    codex.request(daemon, "make")
    daemon.refuses = {"thread/resume"}
    async with monitoring(spool) as user:
        await user.sees("A Answer")
        await user.press("A")
        await user.sees("not now")
    assert daemon.decisions == {}


async def test_without_the_daemon_no_answer_is_offered_and_its_reason_shows(codex, spool):
    codex.request(None, "make")
    async with monitoring(spool) as user:
        await user.sees("To fetch the index.", "J Jump")
        await user.press("A")
        await user.sees("not running", without="y yes")
        assert "A Answer" not in user.footer


@pytest.mark.parametrize("is_paused", [False, True])
def test_a_reply_starts_one_turn_and_is_delivered_only_by_its_prompts_hook(is_paused, codex, daemon, command, spool):
    daemon.is_paused = is_paused
    codex.send("Interrupt") if is_paused else codex.stop()
    assert waking.send(spool, codex.file_id, "Go on") == "waking"
    assert (len(daemon.started), daemon.queue, replies()) == (1, [], [("Go on", "queued")])
    assert "has this reply already" in run_here("withdraw", "last", status=1)
    assert codex.prompt("Typed first") == {}
    assert codex.prompt(daemon.started[0]) == {} and replies() == [("Go on", "delivered")]


@pytest.mark.parametrize("refused", ["thread/queue/add", "thread/queue/start", "no daemon"])
def test_a_reply_that_cannot_start_a_turn_after_esc_is_left_in_no_queue_but_ours(
    refused, codex, daemon, command, spool
):
    daemon.is_paused, daemon.refuses = True, {"initialize" if refused == "no daemon" else refused}
    codex.send("Interrupt")
    assert run_here("reply", "last", "Go on").startswith("Queued")
    assert (daemon.queue, daemon.started, command.exists(), replies()) == ([], [], False, [("Go on", "queued")])
    assert "Go on" in str(codex.prompt("Hello?"))


def test_the_commands_status_is_no_proof_of_delivery(codex, command, spool):
    codex.stop()
    waking.send(spool, codex.file_id, "Go on")
    assert command.read_text() == "--message=Go on" and replies() == [("Go on", "queued")]
    assert listed()[0]["status"] == "done"


def test_without_hooks_a_reply_that_goes_to_a_script_is_not_called_delivered(serve):
    server = serve(name="codex-mcp-client")
    server.ok(STEPS, step(1))
    run_here("reply", "last", "Go on")
    assert "Go on" in str(server.call(STEPS, step(2)))
    assert replies() == [("Go on", "unconfirmed")] and "perhaps not seen" in run_here("show", "last")
