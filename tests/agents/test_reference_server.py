"""Someone who uses the reference thinking server, and not ours, sees trees."""

import json

import pytest

from tests.agents.conftest import User
from tests.agents.packages import reference_server
from tests.agents.runner import run_agent
from tests.intake.test_thoughts import CHAIN

TOOL = "mcp__thinking__sequentialthinking"


@pytest.fixture(params=["claude-code", "codex"])
def user(request, home):
    return User(request.param, home)


def add_reference_server(user):
    """Returns the flags that let its tool run unasked."""
    if user.client == "codex":
        (user.home / ".codex").mkdir()
        entry = f'[mcp_servers.thinking]\ncommand = "{reference_server()}"\ndefault_tools_approval_mode = "approve"\n'
        (user.home / ".codex/config.toml").write_text(entry + "required = true\n")
        return []
    (user.home / ".claude.json").write_text(
        json.dumps({"mcpServers": {"thinking": {"command": str(reference_server())}}})
    )
    return ["--settings", json.dumps({"permissions": {"allow": [TOOL]}})]


@pytest.mark.parametrize("way", ["transcript", "hooks", "both"])
def test_its_chain_is_a_tree(user, way):
    flags = add_reference_server(user)
    if way != "transcript":
        user.thinktui("install", user.client, "--hooks")
    script = [*({"tool": TOOL, "arguments": arguments} for arguments in CHAIN), {"say": "Done."}]
    run = run_agent(user.client, script, home=user.home, project=user.project, flags=flags)
    assert (run.exit, run.mentions("thoughtHistoryLength")[-1] >= 4) == (0, True), run.output
    if way != "hooks":
        user.thinktui("sync")
    assert [entry["kind"] for entry in user.timeline()] == ["prompt", *["step"] * 4, "said"]
    assert user.thinktui("show", "last").splitlines()[2:14] == [
        "○ 1 of 4  revised by 3",
        "│ Which queue?",
        "├─╮",
        "│ ● 2 of 4  redis  not continued · from 1",
        "│   Redis.",
        "│",
        "↻ 3 of 4  revises 1 · holds the conclusion",
        "│ Which queue, really?",
        "│",
        "● 4 of 4  conclusion",
        "  The table.",
        "",
    ]


@pytest.mark.parametrize("is_set", [False, True])
def test_the_setting_that_doctor_names_is_what_asks_for_summaries(user, is_set):
    """With --print, as here, Claude Code asks for none whatever its settings say."""
    user.thinktui("install", user.client)
    if is_set and user.client == "codex":
        config = user.home / ".codex/config.toml"
        config.write_text('model_reasoning_summary = "detailed"\n' + config.read_text())
    elif is_set:
        settings = user.home / ".claude/settings.json"
        settings.write_text(json.dumps(json.loads(settings.read_text()) | {"showThinkingSummaries": True}))
    [request] = user.ask_agent({"say": "Done."}).requests
    asked = {name: request["body"].get(name) for name in ("reasoning", "thinking")}
    assert ("detailed" in str(asked) or "summarized" in str(asked)) == (is_set and user.client == "codex"), asked
    assert ("you will not see its model's reasoning" in user.thinktui("doctor")) != is_set
