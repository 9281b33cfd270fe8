import json
import tomllib

import pytest

from tests.clients.support import install, uninstall, write
from tests.support import run_here
from thinktui.clients.installable import client_named
from thinktui_server.catalogue import TOOLS

ALL_TOOLS = sorted(TOOLS)


@pytest.fixture
def settings(home):
    return home / ".claude" / "settings.json"


def allowed(settings):
    return json.loads(settings.read_text())["permissions"]["allow"]


def test_claude_code_is_allowed_each_tool_by_name_and_the_user_is_told(settings):
    assert f"to run unasked in {settings}" in run_here("install", "claude-code")
    assert sorted(allowed(settings)) == sorted(f"mcp__thinktui__{tool}" for tool in ALL_TOOLS)


def test_gemini_is_allowed_the_same_by_a_policy(home):
    assert "to run unasked" in run_here("install", "gemini")
    [rule] = tomllib.loads((home / ".gemini/policies/thinktui.toml").read_text())["rule"]
    assert (rule["mcpName"], sorted(rule["toolName"]), rule["decision"]) == ("thinktui", ALL_TOOLS, "allow")


def test_uninstall_leaves_the_rules_that_the_user_wrote_before_or_since(settings):
    write(settings, json.dumps({"permissions": {"allow": ["mcp__thinktui__think", "Read"], "deny": []}}))
    client = client_named("claude-code")
    install(client)
    assert not install(client)
    assert allowed(settings).count("mcp__thinktui__think") == 1
    write(settings, json.dumps({"permissions": {"allow": [*allowed(settings), "Edit"], "deny": []}}))
    uninstall(client)
    assert json.loads(settings.read_text()) == {
        "permissions": {"allow": ["mcp__thinktui__think", "Read", "Edit"], "deny": []}
    }


@pytest.mark.parametrize("before", [{}, {"permissions": {}}, {"permissions": {"allow": []}}])
def test_an_empty_list_or_table_stays_only_if_the_user_had_it(settings, before):
    write(settings, json.dumps(before))
    install(client_named("claude-code"))
    write(settings, json.dumps(json.loads(settings.read_text()) | {"model": "later"}))
    uninstall(client_named("claude-code"))
    assert json.loads(settings.read_text()) == before | {"model": "later"}


def test_a_policy_of_the_users_own_is_neither_replaced_nor_removed(home):
    policy = write(home / ".gemini/policies/thinktui.toml", "# Mine\n")
    assert "thinktui did not write the file" in run_here("install", "gemini", status=1)
    run_here("uninstall", "gemini")
    assert policy.read_text() == "# Mine\n"


def test_broken_settings_leave_the_server_installed_and_the_rules_to_add_by_hand(settings):
    write(settings, '{"permissions": {"allow": "Read"}}')
    said = run_here("install", "claude-code", status=1)
    for words in ("Added thinktui to", "its allow is not a list", f"Add this to {settings}", '"mcp__thinktui__think"'):
        assert words in said
    assert allowed(settings) == "Read"
