import subprocess

import pytest

from tests.hooks.support import outline
from tests.support import COMMAND, run_here, until
from tests.transcripts import ClaudeCodeFile, CodexFile
from tests.ui.support import monitoring
from thinktui.machines.local import LocalMachine
from thinktui.settings.config import Config

pytestmark = pytest.mark.anyio


async def test_one_key_on_the_empty_screen_brings_the_past_and_then_the_present(spool, shop):
    ClaudeCodeFile(shop, days_ago=2).turn("Last week's work")
    async with monitoring(spool, (80, 24)) as user:
        await user.sees("1 conversation of claude-code", "It copies your prompts")
        assert spool.sessions.ids() == []
        await user.press("I")
        await user.sees("Last week's work", without="need")
        (running := CodexFile(shop, "now")).prompt("Happening now")
        running.call("make test")
        await user.sees("[● Happening now]", "make test")
    assert Config(LocalMachine(spool.root)).sync == ("claude-code", "codex", "copilot", "gemini", "opencode", "pi")


async def test_elsewhere_the_key_asks_first_and_turns_it_off_again(agent, spool, shop):
    agent.step(1)
    ClaudeCodeFile(shop, days_ago=2).turn("Earlier work")
    async with monitoring(spool) as user:
        await user.press("I")
        await user.sees("It copies your prompts")
        await user.press("n")
        assert not spool.config.exists()
        await user.press("I", "y")
        await user.sees("Earlier work")
        await user.press("I", "y")
        await user.until(lambda: Config(LocalMachine(spool.root)).sync == ())


async def test_two_monitors_store_each_entry_once(spool, shop):
    Config(LocalMachine(spool.root)).remember_sync(("claude-code",))
    saved = ClaudeCodeFile(shop)
    async with monitoring(spool) as first, monitoring(spool) as second:
        for number in range(3):
            saved.turn(f"task {number}", f"answer {number}")
            for user in (first, second):
                await user.sees(f"answer {number}")
    assert len(outline()) == 9


async def test_a_reply_to_a_session_that_is_only_read_is_refused_before_typing(spool, shop):
    ClaudeCodeFile(shop).turn()
    run_here("sync")
    async with monitoring(spool) as user:
        await user.sees("from its transcript", without="r Reply")
        await user.press("r")
        await user.sees("install claude-code --hooks", without="enter Send")


def test_tail_reads_transcripts_and_prints_only_what_is_new(spool, shop):
    Config(LocalMachine(spool.root)).remember_sync(("claude-code",))
    ClaudeCodeFile(shop, "old", days_ago=1).turn("Old news")
    with subprocess.Popen([COMMAND, "tail"], stdout=subprocess.PIPE) as tail:
        try:
            until(spool.sessions.ids)
            ClaudeCodeFile(shop).prompt("Fresh")
            assert b"Fresh" in tail.stdout.readline()
        finally:
            tail.kill()
