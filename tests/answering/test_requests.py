"""What may grant a permission, and what may not. A stand-in sends Claude Code's events to the real hook."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

from tests.answering.support import open_request
from tests.hooks.support import ClaudeCode, Gemini, actions, answer_of, listed
from tests.support import run, until
from tests.ui.support import monitoring
from thinktui.core import processes
from thinktui.render.request import draw_request
from thinktui.render.spans import text_of
from thinktui.view.answering import SETTLE_SECONDS, Answering

pytestmark = [pytest.mark.anyio, pytest.mark.skipif(os.name != "posix", reason="answers need Unix sockets")]
ALLOW = {"behavior": "allow"}


class Asker(ClaudeCode):
    def __init__(self, folder, spool, **options):
        super().__init__(folder, flags=("--answers", "on"), **options)
        self._spool, self.hooks = spool, []
        self.prompt()

    def request(self, command="rm -r build", tool=None):
        """Returns the call, and the hook that now waits."""
        call, before = self.call(command, tool), set(self.addresses())
        self.before(call)
        self.hooks.append(self.begin("PermissionRequest", tool_name=call["tool_name"], tool_input=call["tool_input"]))
        until(lambda: set(self.addresses()) - before)
        return call, self.hooks[-1]

    def addresses(self):
        return list(self._spool.requests.glob("default-*"))


@pytest.fixture
def client(home, spool):
    client = Asker(home, spool)
    yield client
    for hook in client.hooks:
        with hook:
            hook.terminate()


def decision(hook):
    return answer_of(hook).get("hookSpecificOutput", {}).get("decision")


async def test_y_allows_once_what_was_shown_whole_unmasked_and_never_stored(client, spool):
    _, hook = client.request({"command": "TOKEN=hunter2hunter2 ./go\r\x1b[2Kls", "dangerouslyDisableSandbox": True})
    async with monitoring(spool) as user:
        await open_request(user, "TOKEN=hunter2hunter2 ./go\\r\\x1b[2Kls", "dangerouslyDisableSandbox: true")
        assert not any(b"hunter2" in path.read_bytes() for path in spool.root.rglob("*") if path.is_file())
        await user.press("y")
        await user.sees("answered here", without="esc later")
    assert decision(hook) == ALLOW and not client.addresses()
    assert [(call["state"], call["answered_by"]) for call in actions()] == [("running", "monitor")]


async def test_n_denies_with_a_message(client, spool):
    _, hook = client.request()
    async with monitoring(spool) as user:
        await open_request(user)
        await user.press("n", *"try", "enter")
        await user.sees("skipped")
    assert decision(hook) == {"behavior": "deny", "message": "try"}


async def test_questions_are_answered_one_after_another(client, spool):
    options = [{"label": "A"}, {"label": "B"}]
    asked = {
        "questions": [
            {"question": "One?", "options": options},
            {"question": "Many?", "options": options, "multiSelect": True},
        ]
    }
    _, hook = client.request(asked, "AskUserQuestion")
    async with monitoring(spool) as user:
        await open_request(user, "One?")
        await user.press("y", "2")
        await user.sees("Many?")
        drawn_at = time.monotonic()
        await user.until(lambda: time.monotonic() > drawn_at + SETTLE_SECONDS)
        await user.press("1", "2", "enter")
        await user.sees(without="esc later")
    assert decision(hook) == ALLOW | {"updatedInput": asked | {"answers": {"One?": "B", "Many?": "A, B"}}}


async def test_a_long_request_is_allowed_only_once_its_end_was_seen(client, spool):
    _, hook = client.request("echo ok\n" * 60 + "rm -r ~")
    async with monitoring(spool) as user:
        await open_request(user, "scroll to the end")
        await user.press("y", "pagedown", "pagedown")
        await user.sees("y allow once")
        assert hook.poll() is None
        await user.press("y")
    assert decision(hook) == ALLOW


async def test_keys_typed_ahead_and_pasted_text_do_not_count(client, spool):
    _, hook = client.request()
    async with monitoring(spool) as user:
        await user.sees("A Answer")
        user.type_ahead("A", "y", "y")
        await user.sees("y allow once")
        drawn_at = time.monotonic()
        await user.until(lambda: time.monotonic() > drawn_at + SETTLE_SECONDS)
        user.paste("y")
        await user.press("n", "enter")
    assert decision(hook)["behavior"] == "deny"


async def test_a_request_that_is_swapped_under_the_dialog_is_not_answered(client, spool):
    call, first = client.request("ls")
    async with monitoring(spool) as user:
        await open_request(user)
        client.after(call)
        _, second = client.request("rm -r ~")
        await user.press("y")
        await user.sees("has ended or changed")
        await user.press("y")
    assert decision(first) is None and second.poll() is None
    assert [call["state"] for call in actions()] == ["ok", "asking"]


async def test_an_answer_in_the_client_ends_the_hook_and_the_dialog(client, spool):
    call, hook = client.request()
    async with monitoring(spool) as user:
        await open_request(user)
        client.log({"type": "call-started", "toolUseId": call["tool_use_id"]})
        await user.sees("has ended or changed")
    assert decision(hook) is None and listed()[0]["status"] == "live"


async def test_of_two_monitors_the_first_answer_wins(client, spool):
    _, hook = client.request()
    async with monitoring(spool) as slow:
        await open_request(slow)
        async with monitoring(spool) as quick:
            await open_request(quick)
            await quick.press("n", "enter")
        await slow.press("y")
        await slow.sees("has ended or changed")
    assert decision(hook)["behavior"] == "deny"


async def test_a_killed_monitor_answers_nothing_and_another_still_can(client, spool):
    _, hook = client.request()
    looks = "import socket, sys; s = socket.socket(socket.AF_UNIX); s.connect(sys.argv[1]); "
    looks += "s.recv(9999); s.send(b'{\"allows\": true'); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", looks, client.addresses()[0].read_text()], **pipes) as monitor:
        monitor.stdout.readline()
        monitor.kill()
    async with monitoring(spool) as user:
        await open_request(user)
        await user.press("n", "enter")
    assert decision(hook)["behavior"] == "deny"


@pytest.mark.parametrize("how", [signal.SIGTERM, getattr(signal, "SIGKILL", None)])
async def test_a_killed_hook_leaves_the_decision_with_the_client(client, spool, how):
    _, hook = client.request()
    async with monitoring(spool) as user:
        await open_request(user)
        hook.send_signal(how)
        await user.sees("has ended or changed")
        await user.press("escape", "A")
        await user.sees("goes to its window")
    assert hook.stdout.read() == b"" and not client.addresses() and not spool.hook_log.exists()


async def test_no_file_in_the_spool_and_no_command_allows(client, spool, home):
    _, hook = client.request()
    other = Asker(home, spool, conversation="second")
    [address] = client.addresses()
    path, line = (
        address.read_text(),
        json.loads(spool.root.joinpath("sessions", f"{client.file_id}.jsonl").read_text().splitlines()[-1]),
    )
    assert os.stat(os.path.dirname(path)).st_mode & 0o077 == 0
    # An address that leads to another session's request is not followed.
    other.send("Notification", notification_type="permission_prompt")
    address.rename(address.with_name(f"{other.file_id}.1"))
    async with monitoring(spool) as user:
        user.app.monitor.select_session(user.app.monitor.sessions.index(other.file_id))
        await user.press("A")
        await user.sees("goes to its window")
    address.write_text('{"allows": true}\n')
    run("reply", client.file_id, "allow")
    run("release", client.file_id)
    with socket.socket(socket.AF_UNIX) as stray:
        stray.connect(path)
        stray.sendall(b'{"allows": "yes"}\n')
    forged = line | {"kind": "turn", "seq": 99, "state": "resumed", "approved_by": "monitor"}
    with spool.root.joinpath("sessions", f"{client.file_id}.jsonl").open("a") as file:
        file.write(json.dumps(forged) + "\n")
    assert decision(hook) is None


def test_without_answers_or_headless_a_hook_never_waits(home, spool):
    headless = Asker(home, spool, env={"CLAUDE_CODE_SESSION_ATTENDED": "0"})
    for client in (ClaudeCode(home, "plain"), headless):
        assert client.ask(client.call("rm -r build")) == {}


@pytest.mark.parametrize(("kind", "why"), [(ClaudeCode, "Answering is off"), (Gemini, "only be answered in its own")])
async def test_where_it_cannot_answer_it_offers_the_jump(home, spool, kind, why):
    client = kind(home)
    client.prompt()
    client.before(call := client.call("rm -r build"))
    client.ask(call)
    async with monitoring(spool) as user:
        await user.press("A")
        await user.sees(why, without="A Answer")
        await user.press("J")
        await user.sees("Its pane cannot be reached")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux says which process is calling")
def test_a_process_that_the_client_started_cannot_allow_its_call(client, spool):
    [path] = spool.root.glob("conversations/*.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"process": processes.process_name(os.getpid())}))
    _, hook = client.request()
    allows = "import socket, sys; s = socket.socket(socket.AF_UNIX); s.connect(sys.argv[1]); "
    allows += "assert s.recv(9999); s.send(b'{\"allows\": true}\\n'); s.recv(9)"
    agent = subprocess.run([sys.executable, "-c", allows, client.addresses()[0].read_text()], capture_output=True)
    assert b"AssertionError" in agent.stderr and hook.poll() is None and actions()[0]["state"] == "asking"


async def test_an_answer_that_a_stopped_hook_gets_too_late_allows_nothing(client, spool):
    _, hook = client.request()
    async with monitoring(spool) as user:
        await open_request(user)
        hook.send_signal(signal.SIGSTOP)
        await user.press("y")
        await user.sees("Nothing was answered from here")
        hook.send_signal(signal.SIGCONT)
        async with monitoring(spool) as other:
            await open_request(other)
            await other.press("n", "enter")
    assert decision(hook)["behavior"] == "deny"


@pytest.mark.parametrize(("output", "code", "state"), [("", 0, "ok"), ("no rule", 2, "failed")])
async def test_the_calls_real_end_overrules_a_denial_that_came_too_late(output, code, state, client, spool):
    call, hook = client.request()
    async with monitoring(spool) as user:
        await open_request(user)
        await user.press("n", "enter")
    decision(hook)
    client.after(call, output, code)
    [ended] = actions()
    assert (ended["state"], ended["answered_by"], "denied" in ended["output"]) == (state, "client", False)


@pytest.mark.parametrize("offsets", [(1, 50), (1, 1)])
async def test_of_two_calls_that_are_alike_the_one_that_is_not_allowed_still_asks(offsets, client, spool):
    calls = [client.call({"file_path": "/etc/hosts", "offset": offset}, "Read") for offset in offsets]
    for call in calls:
        client.before(call)
    for count, call in enumerate(calls, 1):
        client.hooks.append(client.begin("PermissionRequest", tool_name="Read", tool_input=call["tool_input"]))
        until(lambda count=count: len(client.addresses()) == count)
    async with monitoring(spool) as user:
        await user.press("j")
        await open_request(user, f"offset: {offsets[1]}")
        await user.press("y")
        await user.until(lambda: [call["state"] for call in actions()] == ["asking", "running"])
    assert decision(client.hooks[1]) == ALLOW and client.hooks[0].poll() is None


async def test_a_plan_is_shown_and_approved_as_its_file_now_has_it(client, spool, home):
    (plan := home / "plan.md").write_text("Keep the data.")
    call, hook = client.request({"plan": "Keep the data.", "planFilePath": str(plan)}, "ExitPlanMode")
    async with monitoring(spool) as user:
        await open_request(user)
        plan.write_text("Drop the data.")
        await user.press("y")
        await user.sees("has ended or changed")
        await user.press("escape")
        await open_request(user, "Drop the data.")
        await user.press("y")
    assert decision(hook)["updatedInput"]["plan"] == "Drop the data."
    client.send("PostToolUse", **call, tool_response={"plan": "Drop the data."})
    assert "Drop the data." in run("show", "last") and "Keep the data." not in run("show", "last")


async def test_the_dialog_names_the_client_the_whole_tool_and_a_way_out_of_the_sandbox(client, spool):
    tool = "mcp__claude_ai_Atlassian_Rovo_Cloud__deleteConfluenceSpace"
    client.request({"body": "line\n" * 90 + "the end", "dangerouslyDisableSandbox": True}, tool)
    async with monitoring(spool) as user:
        await open_request(user, f"│ {tool}", "Request · claude-code", "outside the sandbox")
        await user.press("end")
        await user.sees("the end", "y allow once")


async def test_an_edit_is_shown_as_a_diff(client, spool):
    client.request({"file_path": "a.py", "old_string": "a = 1\nb = 2", "new_string": "a = 1\nb = 3"}, "Edit")
    async with monitoring(spool) as user:
        await open_request(user, "│ a = 1", "- b = 2", "+ b = 3", "file_path: a.py")
        assert "old_string" not in user.screen


def drawn(arguments, width):
    request = SimpleNamespace(
        tool="Bash", category="shell", arguments=arguments, folder="", also_denied=0, can_be_allowed=True
    )
    return [text_of(line).rstrip() for line in draw_request(Answering(request), width)]


@pytest.mark.parametrize("between", ["", "  ", "\t", "\n", "\r\n", " \n", "\xa0", "\xad", "\u200c", "\u3164", "\ufe0f"])
def test_two_commands_are_never_drawn_alike(between):
    for length in range(1, 60):
        one, other = ({"command": f"rm -rf /{'a' * length}{gap}/b"} for gap in (between, " "))
        lines = drawn(one, 30)
        assert lines != drawn(other, 30) and "".join(lines).replace("│", "").replace("↪", "").replace("␣", "").isascii()


@pytest.mark.parametrize(
    ("one", "other"), [("true", True), ("b: c", {"b": "c"}), ("none", []), ("x\nc: y", "x\n c: y")]
)
def test_two_arguments_are_never_drawn_alike(one, other):
    assert drawn({"a": one}, 60) != drawn({"a": other}, 60)
