"""Each entry shows once, however it came, and nothing that was cleared comes back."""

import json
import os
import random
import shutil
import subprocess
import time
from itertools import count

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
                {},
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


def prompts():
    return [words for kind, words in outline() if kind == "prompt"]


def sync():
    return run_here("sync")


@pytest.mark.parametrize("seed", range(8))
def test_hooks_and_sync_in_any_order_store_each_entry_once(kind, shop, seed):
    chance = random.Random(seed)

    def maybe_sync():
        if chance.random() < seed / 7:
            sync()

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


def as_the_last_release_left_it(spool, saved):
    """Its lines had ids of their own, and its hooks kept their place with the conversation."""
    path = spool.sessions.directory / f"{saved.file_id}.jsonl"
    lines = [json.loads(line) | {"id": os.urandom(8).hex()} for line in path.read_text().splitlines()]
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    [bookmark], [memory] = (spool.root / "places").iterdir(), spool.root.glob("conversations/*.json")
    resume, done, *_ = json.loads(bookmark.read_text())["place"] or (0, 0, "")
    if (known := json.loads(memory.read_text()))["prompted_at"]:
        memory.write_text(json.dumps(known | {"places": {str(saved.path): [resume, done]}}))
    bookmark.unlink()


def lose_the_place(spool, saved):
    shutil.rmtree(spool.root / "places")


@pytest.mark.parametrize("change", [as_the_last_release_left_it, lose_the_place])
@pytest.mark.parametrize("moment", [1, 2, 4, 6, 8, 10, 11, 12])
def test_hooks_go_on_with_each_entry_once_from_any_moment(kind, shop, spool, change, moment):
    moments = count()
    agent = Both(kind, shop, lambda: next(moments) == moment and change(spool, agent.saved))
    expected = agent.turn("one") + agent.turn("two")
    assert change is lose_the_place or outline() == expected
    sync()
    if change is lose_the_place:
        # Words that were on their way then lie inside the session's span.
        expected, found = ([entry for entry in each if entry[1] != "Let me see."] for each in (expected, outline()))
        assert found == expected and 3 <= outline().count(("said", "Let me see.")) <= 4
    else:
        assert outline() == expected


@pytest.mark.parametrize("change", [as_the_last_release_left_it, lose_the_place])
def test_sync_goes_on_with_each_entry_once(kind, shop, spool, change):
    agent = Both(kind, shop)
    agent.has_hooks = False
    expected = agent.turn("one")
    sync()
    change(spool, agent.saved)
    assert "nothing new" in sync()
    expected += agent.turn("two")
    sync()
    assert outline() == expected


def test_a_reading_that_is_repeated_after_a_crash_shows_nothing_twice(kind, shop, spool):
    agent = Both(kind, shop)
    agent.hook("UserPromptSubmit", prompt="Go")
    agent.saved.prompt("Go")
    agent.saved.say("Hm.")
    agent.saved.run("ls")
    [bookmark] = (spool.root / "places").iterdir()
    before = bookmark.read_bytes()
    agent.hook("PreToolUse", **agent.hooks.call("pwd"))
    bookmark.write_bytes(before)
    agent.hook("Stop")
    assert [words for _, words in outline()] == ["Go", "Hm.", "Bash ls", "Bash pwd"]


def test_what_was_left_out_as_cleared_comes_once_the_clear_is_undone(kind, shop):
    agent = Both(kind, shop)
    agent.has_hooks = False
    expected = agent.turn("one")
    sync()
    expected += agent.turn("two")
    run_here("clear", "last")
    assert "6 cleared events" in sync() and listed() == []
    run_here("restore", "last")
    sync()
    assert outline() == expected


def test_a_transcript_that_is_written_anew_and_grows_loses_no_turn(kind, shop):
    saved = kind(shop)
    saved.turn("one", "x" * 3000)
    sync()
    saved.path.unlink()
    saved = kind(shop)
    for prompt in ("two", "three", "four", "five"):
        saved.turn(prompt)
    sync()
    assert prompts() == ["one", "two", "three", "four", "five"]


def test_the_same_words_typed_again_in_mid_turn_are_another_prompt(shop):
    agent = Both(ClaudeCodeFile, shop, sync)
    agent.hook("UserPromptSubmit", prompt="continue")
    agent.saved.prompt("continue")
    sync()
    agent.saved.line("queue-operation", operation="enqueue", content="continue")
    agent.saved.line("queue-operation", operation="remove")
    agent.hook("Stop")
    assert prompts() == ["continue", "continue"]


def test_a_prompt_that_waits_long_in_the_queue_shows_once(shop):
    agent = Both(ClaudeCodeFile, shop)
    agent.turn("one")
    agent.hook("UserPromptSubmit", prompt="later")
    agent.saved.clock = lambda: time.time() + 600
    agent.saved.prompt("later")
    agent.hook("Stop")
    assert prompts() == ["one", "later"]


def test_a_prompt_that_is_taken_back_does_not_stand_for_the_next(shop):
    agent = Both(ClaudeCodeFile, shop)
    agent.hook("UserPromptSubmit", prompt="one")
    agent.saved.prompt("one")
    agent.hook("UserPromptSubmit", prompt="no, wait")
    for operation in ("enqueue", "popAll"):
        agent.saved.line("queue-operation", operation=operation, content="no, wait")
    agent.hook("Stop")
    agent.saved.turn("without hooks")
    sync()
    assert prompts() == ["one", "no, wait", "without hooks"]


def test_last_words_that_the_transcript_saves_late_show_once(kind, shop):
    agent = Both(kind, shop)
    for prompt in ("one", "two"):
        agent.hook("UserPromptSubmit", prompt=prompt)
        agent.saved.prompt(prompt)
        agent.hook("Stop", last_assistant_message="Done.")
        agent.saved.finish("Done.")
    sync()
    assert [words for _, words in outline()] == ["one", "Done.", "two", "Done."]


def test_a_transcript_that_moves_keeps_its_place(shop):
    agent = Both(ClaudeCodeFile, shop)
    agent.hook("UserPromptSubmit", prompt="one")
    agent.saved.prompt("one")
    agent.hook("PreToolUse", **agent.hooks.call("ls"))
    folder = agent.saved.path.parent
    agent.saved.path = folder.rename(folder.with_name("elsewhere")) / agent.saved.path.name
    agent.hook("Stop")
    sync()
    assert prompts() == ["one"]


@pytest.mark.parametrize("first", ["PreToolUse", "Stop"])
@pytest.mark.parametrize("was_synced", [False, True])
def test_a_first_hook_in_mid_turn_copies_no_past(kind, shop, first, was_synced):
    agent = Both(kind, shop)
    agent.saved.turn("long ago", "Long ago.")
    if was_synced:
        sync()
    agent.saved.turn("three days ago", "Done.")
    agent.hook(first, **agent.hooks.call("ls"), last_assistant_message="Done.")
    assert prompts() == (["long ago"] if was_synced else [])
    sync()
    assert prompts() == ["long ago", "three days ago"] and outline().count(("said", "Done.")) == 1


def test_a_run_with_the_hooks_off_is_left_for_sync(kind, shop):
    agent = Both(kind, shop)
    one = agent.turn("one")
    agent.has_hooks = False
    two = agent.turn("two")
    agent.has_hooks = True
    three = agent.turn("three")
    assert outline() == one + three
    sync()
    assert outline() == one + two + three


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
    lose_the_place(spool, agent.saved)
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
