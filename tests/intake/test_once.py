"""Each entry shows once, however it came, and nothing that was cleared comes back."""

import json
import random
import subprocess

import pytest

from tests.hooks.support import ClaudeCode, Codex, actions, listed, outline
from tests.support import COMMAND, DEADLINE, STEPS, run_here, step
from tests.transcripts import ClaudeCodeFile
from thinktui.core.storage.hook_spool import HookSpool
from thinktui.hooks.main import handle


class Both:
    """A client with hooks, which saves a transcript too. `between` runs wherever a sync could come."""

    def __init__(self, kind, shop, between=lambda: None):
        self.saved, self.between, self.has_hooks = kind(shop), between, True
        self.hooks = (ClaudeCode if kind is ClaudeCodeFile else Codex)(shop)
        self.hooks.transcript = self.saved.path

    def hook(self, event, **fields):
        self.between()
        common = {"session_id": "first", "cwd": str(self.saved.folder), "transcript_path": str(self.saved.path)}
        if self.has_hooks:
            handle(
                self.hooks.name,
                json.dumps(common | {"hook_event_name": event} | fields).encode(),
                HookSpool(None),
                None,
            )
        self.between()

    def turn(self, prompt="yes", command="make"):
        self.hook("UserPromptSubmit", prompt=prompt)
        self.saved.prompt(prompt)
        for _ in range(2):
            self.saved.say("Let me see.")
            call = self.hooks.call(command)
            self.saved.call(command, call_id=call["tool_use_id"])
            self.hook("PreToolUse", **call)
            self.hook("PostToolUse", **call, tool_response="built")
            self.saved.result(call["tool_use_id"], "built")
        self.saved.finish("Done.")
        self.hook("Stop", last_assistant_message="Done.")
        return [("prompt", prompt), *[("said", "Let me see."), ("action", f"Bash {command}")] * 2, ("said", "Done.")]


def sync():
    return run_here("sync")


@pytest.mark.parametrize("seed", range(8))
def test_hooks_and_sync_in_any_order_store_each_entry_once(kind, shop, spool, seed):
    chance = random.Random(seed)

    def maybe_sync():
        if chance.random() < seed / 7:
            sync()
        if chance.random() < 0.1:
            (spool.root / "synced.json").unlink(missing_ok=True)

    agent, expected = Both(kind, shop, maybe_sync), []
    for number in range(4):
        expected += agent.turn(f"task {number // 2}")
    sync()
    assert (outline(), [(row["status"], row["steps"]) for row in listed()]) == (expected, [("done", 0)])
    assert {action["state"] for action in actions()} == {"ok"}
    assert "Nothing new" in run_here("import", agent.saved.path)


def test_what_came_before_the_hooks_is_copied_only_when_asked_and_goes_first(kind, shop):
    agent = Both(kind, shop)
    agent.has_hooks = False
    before = agent.turn("before")
    agent.has_hooks = True
    after = agent.turn("after")
    assert outline() == after
    agent.hook("UserPromptSubmit", prompt="now")
    sync()
    assert (outline(), listed()[0]["status"], listed()[0]["title"]) == (
        [*before, *after, ("prompt", "now")],
        "live",
        "before",
    )


def test_hooks_that_are_installed_later_go_on_in_the_same_session(kind, shop):
    agent = Both(kind, shop)
    agent.has_hooks = False
    before = agent.turn("before")
    sync()
    agent.has_hooks = True
    assert before + agent.turn("after") == outline()
    assert "Queued" in run_here("reply", "last", "Thanks.")


def test_a_session_that_the_last_release_wrote_gets_nothing_twice(kind, shop, spool):
    agent = Both(kind, shop)
    expected = agent.turn()
    path = spool.sessions.directory / f"{agent.saved.file_id}.jsonl"
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    for line in lines:
        if copied_at := line.pop("copied_at", None):
            line |= {"created_at": copied_at} | ({"said_at": line["created_at"]} if line["kind"] == "said" else {})
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    [memory] = (spool.root / "conversations").iterdir()
    known = json.loads(memory.read_text())
    memory.write_text(
        json.dumps({name: known[name] for name in ("project", "default_id", "routes")} | {"offsets": {"a": 1}})
    )
    assert "nothing new" in sync() and outline() == expected
    path.unlink()
    (spool.root / "synced.json").unlink()
    memory.write_text(
        json.dumps({name: known[name] for name in ("project", "default_id", "routes")} | {"offsets": {"a": 1}})
    )
    sync()
    assert listed() == [], "that release left no note of a purge"


def test_several_readers_at_once_store_each_entry_once(kind, shop):
    for number in range(10):
        kind(shop, f"c{number}", days_ago=1).turn()
    readers = [subprocess.Popen([COMMAND, "sync"], stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [reader.wait(DEADLINE) for reader in readers] == [0, 0, 0]
    assert [len(outline(row["id"])) for row in listed()] == [3] * 10


@pytest.mark.parametrize("name", ["default", "cart"])
@pytest.mark.parametrize("syncs_meanwhile", [False, True])
def test_thoughts_of_a_plain_install_join_their_conversation(kind, shop, serve, name, syncs_meanwhile):
    saved, server = kind(shop), serve(name=kind.client, cwd=shop, env={"CLAUDE_CODE_SESSION_ID": "first"})
    saved.prompt("Go")
    saved.run("ls")
    if syncs_meanwhile:
        sync()
    server.ok(STEPS, arguments := step(1, "Plan.", session_id=name), {"threadId": "first"})
    saved.think(STEPS, arguments)
    saved.think("think", {"thought": "Not ours."}, server="other")
    saved.finish("Done.")
    for _ in range(2):
        run_here("import", saved.path)
    assert [row["name"] for row in listed()] == [name]
    assert [kind for kind, _ in outline()] == ["prompt", "action", "step", "think", "said"]


def test_a_conversation_that_hooks_took_to_a_named_session_stays_there(shop, serve):
    agent = Both(ClaudeCodeFile, shop)
    expected = agent.turn()
    agent.hooks.think(serve(), STEPS, arguments := step(1, "Plan.", session_id="cart"))
    agent.saved.think(STEPS, arguments)
    expected += [("step", "Plan."), *agent.turn()]
    sync()
    assert ([row["name"] for row in listed()], outline()) == (["cart"], expected)


@pytest.mark.parametrize("ways", [["clear"], ["purge"], ["clear", "purge"]])
@pytest.mark.parametrize("has_hooks", [False, True])
def test_only_what_follows_a_clear_comes_back(kind, shop, spool, ways, has_hooks):
    agent = Both(kind, shop)
    agent.has_hooks = has_hooks
    agent.turn("before")
    if not has_hooks:
        sync()
    for way in ways:
        run_here(way, agent.saved.file_id, *["--yes"] * (way == "purge"))
    (spool.root / "synced.json").unlink(missing_ok=True)
    assert "6 cleared events" in sync() and "cleared" in run_here("import", agent.saved.path)
    assert listed() == []
    after = agent.turn("after")
    sync()
    assert outline() == after


def test_hooks_learn_of_a_call_that_the_client_refused_before_any_hook(shop):
    agent = Both(ClaudeCodeFile, shop)
    agent.hook("UserPromptSubmit", prompt="Go")
    agent.saved.result(agent.saved.call({"file_path": "a.py"}, "Edit"), "No such text.", code=1)
    agent.hook("Stop")
    assert [(action["thought"], action["state"]) for action in actions()] == [("Edit a.py", "failed")]


def test_hooks_leave_out_the_replay_in_a_fork(shop):
    agent = Both(ClaudeCodeFile, shop)
    agent.hook("UserPromptSubmit", prompt="Mine.")
    ClaudeCodeFile(shop, days_ago=1).turn("The parent's.")
    agent.saved.prompt("Mine.")
    agent.hook("Stop", last_assistant_message="Fine.")
    assert outline() == [("prompt", "Mine."), ("said", "Fine.")]
