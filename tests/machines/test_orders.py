"""What the user does here is done there, in time or not at all."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.answering.support import open_request
from tests.answering.test_requests import Asker, decision
from tests.hooks.support import ClaudeCode, answer_of
from tests.support import COMMAND, DEADLINE, run, run_here, run_json, until
from tests.ui.support import monitoring
from thinktui.core.model.errors import ThinktuiError
from thinktui.machines.every import Machines
from thinktui.machines.link import orders
from thinktui.machines.local import LocalMachine

pytestmark = pytest.mark.anyio
needs_sockets = pytest.mark.skipif(os.name != "posix", reason="answers need Unix sockets")


@pytest.fixture
def asker(far, shop):
    client = Asker(shop, far.spool, env=far.env)
    yield client
    for hook in client.hooks:
        with hook:
            hook.terminate()


def test_a_reply_skips_a_held_call_there(far, shop):
    client = ClaudeCode(shop, env=far.env)
    client.prompt()
    far.add()
    run_here("reply", "box:last", "Never mind.")
    assert run_here("withdraw", "box:last") == "Withdrew: Never mind.\n"
    assert "On box: no reply is queued" in run_here("withdraw", "box:last", status=1)
    run_here("hold", "box:last")
    assert [row["need"] for row in far.rows()] == ["held"]
    hook = client.begin("PreToolUse", **client.call("git push"))
    until(lambda: any(facts.hold and facts.hold.call for facts in far.mirror.state().facts.values()))
    assert "your Bash call" in run_here("reply", "box:last", "Not yet. 订单")
    answer = answer_of(hook)
    assert client.is_stopped(answer) and "Not yet. 订单" in json.dumps(answer, ensure_ascii=False)
    assert "was not held" in run_here("release", "box:last")


def test_a_command_clears_there_only_what_it_names(far, agent):
    agent.step()
    far.agent.step()
    far.add()
    run_here("clear", "--all")
    assert [row["machine"] for row in run_json("ls")] == ["box"]
    run_here("clear", "box:job")
    run_here("purge", "--yes")
    assert [row["machine"] for row in run_json("ls", "--trash")] == ["box"]
    assert run_here("restore", "box:job").startswith("Restored box:job-")
    run_here("purge", "box:job", "--yes")
    assert far.spool.sessions.ids() == far.mirror.sessions.ids() == []


async def test_the_monitor_shows_thoughts_live_and_acts_there(far, agent, spool):
    agent.chain("Here.")
    far.agent.step(1, "First.")
    far.add()
    async with monitoring(spool) as user:
        far.agent.step(2, "Second.")
        await user.sees("Second.", "box:shop", "1 working")
        await user.press("r", *"go", "enter")
        await user.sees("queued", without="✎")
        assert [message.text for message in far.agent.step(3).messages] == ["go"]
        await user.press("C")
        await user.sees("on this machine and box")
        await user.press("y")
        await user.sees("Cleared 2 sessions")
        assert far.spool.sessions.ids() == []
        await user.press("u")
        await user.sees("Restored 2 sessions", "1 working")
        await user.press("b", "b", "[", "h")
        await user.sees("will stop at its next call")
        await user.until(lambda: user.app.monitor.own_holds)
        assert list(far.spool.holds.iterdir())
    assert not list(far.spool.holds.iterdir())


async def test_a_silent_link_dims_its_rows_keeps_the_draft_and_comes_back(far, make_far, spool):
    other = make_far("other")
    other.agent.step(1, "Elsewhere.", session_id="elsewhere")
    far.agent.step(1, "First.")
    other.add()
    far.add()
    async with monitoring(spool) as user:
        await user.sees("2 working")
        far.wire("silent")
        far.agent.step(2, "Unheard.")
        await user.sees("box unreachable", "box:shop · link timed out", "1 working")
        await user.press("]", "r", *"go", "enter")
        await user.sees("Nothing was sent to box", "✎")
        far.wire("up")
        await user.sees("2 working", without="unreachable")
        far.until_copied()
    assert not far.agent.step(3).messages


async def test_a_need_rings_once_even_if_it_came_while_the_link_was_down(far, spool, shop, home):
    def ask(conversation):
        client = ClaudeCode(shop, conversation, far.env)
        client.prompt(conversation)
        client.before(call := client.call("make"))
        client.ask(call)

    def rung():
        return [(alert["machine"], alert["title"]) for alert in map(json.loads, log.read_text().splitlines())]

    (log := home / "alerts").touch()
    spool.create()
    script = f"import sys; open({str(log)!r}, 'a').write(sys.stdin.read())"
    spool.config.write_text(f"[alerts]\ncommand = {json.dumps([sys.executable, '-c', script])}\n")
    far.add()
    far.machine.stop()
    ask("before")
    async with monitoring(spool) as user:
        await user.sees("1 needs you")
        ask("live")
        await user.until(rung)
        far.wire("cut")
        await user.sees("box unreachable", without="need")
        ask("meanwhile")
        far.wire("up")
        await user.sees("3 need you")
        await user.until(lambda: len(rung()) > 1)
    assert rung() == [("box", "live"), ("box", "meanwhile")]


@needs_sockets
async def test_a_request_there_can_be_denied_and_not_allowed(far, asker, spool):
    _, hook = asker.request("rm -r build")
    far.add()
    async with monitoring(spool) as user:
        await user.sees("1 needs you")
        await open_request(user, "rm -r build", "To allow it, go to its window")
        await user.press("y", "n", *"no", "enter")
        await user.sees("skipped", without="needs you")
    assert decision(hook) == {"behavior": "deny", "message": "no"}


@needs_sockets
@pytest.mark.parametrize("answer", [{"kind": "allow"}, {"kind": "deny", "message": "", "allows": True}])
def test_nothing_that_an_agent_sends_to_the_links_command_allows_its_call(far, asker, answer):
    _, hook = asker.request()
    with subprocess.Popen(
        [COMMAND, "link", "--spool", far.spool.root], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as link:
        for message in ({"kind": "show", "id": asker.file_id, "seq": None}, answer):
            assert json.loads(link.stdout.readline())["kind"] in ("thinktui-link", "shown")
            link.stdin.write(json.dumps(message | {"deadline": time.time() + DEADLINE}).encode() + b"\n")
        assert link.wait(DEADLINE) == 0
    if answer["kind"] == "deny":
        assert decision(hook)["behavior"] == "deny"
    else:
        assert hook.poll() is None


def test_an_order_that_is_delayed_past_its_deadline_is_not_carried_out(far):
    far.agent.step()
    far.add()
    far.wire("deaf")
    with ThreadPoolExecutor() as pool:
        said = pool.submit(run, "reply", "box:job", "Too late.", status=1)
        until(lambda: b"Too late." in far.logged("heard"))
        sent_at = time.monotonic()
        until(lambda: time.monotonic() > sent_at + orders.DEADLINE_SECONDS + 0.2)
        far.wire("up")
        assert "On box: It came too late, and was not carried out." in said.result()
    assert not far.agent.step(2).messages


def test_an_order_is_given_up_as_soon_as_its_machine_counts_as_unreachable(far, spool, monkeypatch):
    far.agent.step()
    far.add()
    [file_id] = far.mirror.sessions.ids()
    monkeypatch.setattr(orders, "_CONNECT_SECONDS", 2 * DEADLINE)
    far.wire("silent")
    machine = Machines(LocalMachine(spool.root)).of(file_id)
    with ThreadPoolExecutor() as pool, pytest.raises(ThinktuiError, match="Nothing was sent to box: link timed out"):
        pool.submit(machine.release, file_id).result(DEADLINE)


def test_an_order_whose_link_is_cut_may_have_arrived(far):
    far.agent.step()
    far.add()
    far.wire("deaf")
    with ThreadPoolExecutor() as pool:
        said = pool.submit(run, "clear", "box:job", status=1)
        until(lambda: b'"clear"' in far.logged("heard"))
        (far.folder / "cut").touch()
        assert "It may have arrived, but box has not confirmed it" in said.result()
