import json
import re
import sys

import pytest

from tests.clients.support import COMMAND, given_file, install, write
from tests.support import files_of, run
from thinktui.clients.installable import CLIENT_NAMES, client_named
from thinktui.clients.installation import Finding
from thinktui.configs import launch
from thinktui.configs.config_file import ConfigFile, table_at
from thinktui.machines.local import LocalMachine
from thinktui.setup import doctor


def entry(**fields):
    return json.dumps({"mcpServers": {"thinktui": fields}})


def test_a_good_set_up_passes_and_leaves_nothing_behind(spool):
    assert "no client is set up" in run("doctor")
    run("install", "codex")
    report = run("doctor")
    assert [line.split()[0] for line in report.splitlines()] == ["ok", "ok", "note"]
    assert "codex: handshake" in report
    assert files_of(spool) == {}


@pytest.mark.parametrize(
    ("name", "file", "content", "setting"),
    [
        ("claude-code", ".claude/settings.json", '{"showThinkingSummaries": true}', '"showThinkingSummaries": true'),
        ("codex", ".codex/config.toml", 'model_reasoning_summary = "detailed"', 'model_reasoning_summary = "detailed"'),
    ],
)
def test_install_and_doctor_name_the_setting_for_reasoning_and_leave_it_alone(home, name, file, content, setting):
    assert setting in run("install", name) and setting in run("doctor")
    assert setting.split()[0].strip(":") not in (home / file).read_text()
    write(home / file, content)
    assert setting not in run("install", name) + run("doctor")


def test_each_problem_comes_with_its_fix(spool, home):
    given_file("cursor", entry(command=str(home / "moved")))
    given_file("gemini", entry(command=sys.executable, args=["-m", "thinktui_server", "--tools", "thonk"]))
    given_file("claude-code", entry(command=sys.executable, args=["-c", "print('Welcome!')"]))
    given_file("vscode", "{")
    run("install", "codex", "--spool", "other")
    report = run("doctor", status=1)
    for words in (
        "cursor: cannot start",
        "fix: thinktui install cursor",
        "unknown tool 'thonk'",
        "not MCP",
        "FAIL vscode",
        "codex: it writes to",
    ):
        assert words in report


def test_a_spool_that_cannot_be_written_fails(spool):
    spool.root.mkdir()
    spool.sessions.directory.write_text("in the way")
    assert "FAIL cannot write to" in run("doctor", status=1)


def findings(spool, name):
    """The text of all that is not well with a client."""
    found = [
        finding
        for finding in doctor.examine(LocalMachine(spool.root))
        if finding.level in ("warn", "FAIL") and finding.text.startswith(name)
    ]
    assert all(finding.fix for finding in found)
    return [f"{finding.level} {finding.text}" for finding in found]


@pytest.fixture
def set_up(home, monkeypatch):
    """Installs with hooks in a folder that Gemini trusts. The handshake is left out, since it takes a second."""
    monkeypatch.setattr(doctor, "_handshake", lambda server, fix: Finding("ok", "handshake"))
    (home / "shop").mkdir()
    monkeypatch.chdir(home / "shop")

    def install_in(name):
        client = client_named(name)
        install(client, hooks=True)
        write(home / ".gemini/trustedFolders.json", json.dumps({str(home / "other"): "TRUST_PARENT"}))
        if name == "codex":
            events = ("user_prompt_submit", "pre_tool_use", "post_tool_use", "permission_request")
            for event in (*events, "interrupt", "stop", "subagent_stop", "session_end"):
                change(client.file, ("hooks", "state", f"{client.hooks.path}:{event}:0:0", "trusted_hash"), "sha256:0")
        return client

    return install_in


def change(path, place, value):
    ConfigFile(path).edit(lambda settings: table_at(settings, *place[:-1]).update({place[-1]: value}))


CLAUDE, GEMINI, CODEX = ".claude/settings.json", ".gemini/settings.json", ".codex/config.toml"
OPENCODE, TRUSTED = ".config/opencode/opencode.json", ".gemini/trustedFolders.json"
OBSTACLES = [
    ("claude-code", ".claude.json", "projects HOME/shop disabledMcpServers", ["thinktui"], "FAIL.*disabled in"),
    ("claude-code", ".claude.json", "projects HOME/blog disabledMcpServers", ["thinktui"], "warn.*disabled in"),
    ("claude-code", CLAUDE, "permissions allow", ["Read"], "FAIL.*not all allowed"),
    ("claude-code", CLAUDE, "permissions allow", ["mcp__thinktui"], None),
    ("claude-code", CLAUDE, "permissions allow", ["mcp__thinktui__*"], None),
    ("claude-code", CLAUDE, "permissions deny", ["mcp__*"], "FAIL.*permissions.deny"),
    ("claude-code", CLAUDE, "permissions deny", ["mcp__thinktui__clear_thinking_history", "Bash(rm *)"], None),
    ("claude-code", "shop/.claude/settings.local.json", "permissions ask", ["mcp__thinktui"], "FAIL.*permissions.ask"),
    ("claude-code", CLAUDE, "deniedMcpServers", [{"serverName": "thinktui"}], "FAIL.*deniedMcpServers"),
    ("claude-code", CLAUDE, "allowedMcpServers", [{"serverName": "github"}], "FAIL.*allowedMcpServers"),
    ("claude-code", CLAUDE, "allowedMcpServers", [{"serverCommand": COMMAND}], None),
    ("claude-code", "shop/.claude/settings.json", "disableAllHooks", True, "FAIL.*disableAllHooks"),
    ("claude-code", CLAUDE, "hooks Stop", [], "warn.*no hook for Stop"),
    ("gemini", TRUSTED, "HOME/other", "TRUST_FOLDER", "warn.*not a trusted folder"),
    ("gemini", TRUSTED, "HOME/shop/../shop", "DO_NOT_TRUST", "FAIL.*not a trusted folder"),
    ("gemini", ".gemini/mcp-server-enablement.json", "thinktui enabled", False, "FAIL.*is disabled"),
    ("gemini", GEMINI, "mcp excluded", ["thinktui"], "FAIL.*mcp.excluded"),
    ("gemini", "shop/.gemini/settings.json", "mcp allowed", ["github"], "FAIL.*mcp.allowed"),
    ("gemini", GEMINI, "tools core", ["read_file"], "FAIL.*tools.core"),
    ("gemini", GEMINI, "mcpServers thinktui excludeTools", ["think"], "warn.*excludeTools"),
    ("gemini", GEMINI, "mcpServers thinktui includeTools", ["other"], "FAIL.*includeTools"),
    ("gemini", GEMINI, "policyPaths", ["/etc/rules"], "FAIL.*not allowed"),
    ("gemini", GEMINI, "policyPaths", ["~/.gemini/policies"], None),
    ("gemini", GEMINI, "hooksConfig enabled", False, "FAIL.*hooksConfig.enabled"),
    ("gemini", GEMINI, "hooksConfig disabled", ["thinktui"], "FAIL.*hooksConfig.disabled"),
    ("codex", CODEX, "mcp_servers thinktui enabled", False, "FAIL.*switched off"),
    ("codex", CODEX, "mcp_servers thinktui enabled_tools", [], "FAIL.*enabled_tools"),
    ("codex", CODEX, "mcp_servers thinktui disabled_tools", ["think"], "warn.*hides think"),
    ("codex", CODEX, "mcp_servers thinktui default_tools_approval_mode", "prompt", "FAIL.*ask at each"),
    ("codex", CODEX, "mcp_servers thinktui args", ["--project", "blog"], "warn.*different projects"),
    ("codex", CODEX, "features hooks", False, "FAIL.*features.hooks"),
    (
        "codex",
        CODEX,
        "hooks state HOME/.codex/hooks.json:stop:0:0 trusted_hash",
        "",
        "warn.*trusted the hooks for Stop",
    ),
    ("codex", CODEX, "hooks state HOME/.codex/hooks.json:stop:0:0 enabled", False, "FAIL.*Stop are switched off"),
    ("opencode", OPENCODE, "permission", "ask", "FAIL.*ask at each"),
    ("opencode", OPENCODE, "permission", {"*": "deny", "thinktui_*": "allow"}, None),
    ("opencode", OPENCODE, "tools", {"thinktui*": False}, "FAIL.*deny our tools"),
]


@pytest.mark.parametrize(("name", "file", "place", "value", "expected"), OBSTACLES)
def test_a_setting_that_stops_thinktui_is_reported(name, file, place, value, expected, set_up, spool, home):
    set_up(name)
    assert findings(spool, name) == []
    keys = [str(home / key[5:]) if key.startswith("HOME/") else key for key in place.split()]
    change(home / file, keys, value)
    assert [bool(re.match(expected, text)) for text in findings(spool, name)] == ([True] if expected else [])


@pytest.mark.parametrize("name", ["claude-code", "gemini"])
def test_an_entry_from_the_last_release_fails_until_its_tools_are_allowed(name, set_up, spool):
    client = set_up(name)
    client.permission.remove()
    [finding] = findings(spool, name)
    assert re.match("FAIL.*asks at each thought", finding)
    install(client)
    assert findings(spool, name) == []


@pytest.mark.parametrize("name", [name for name in CLIENT_NAMES if client_named(name).hooks])
def test_hooks_whose_command_is_gone_or_that_write_elsewhere_are_reported(name, set_up, spool, home, monkeypatch):
    client = set_up(name)
    monkeypatch.setattr(launch, "_installed", lambda program: str(home / "gone" / program))
    client.hooks.add(launch.Launch(["thinktui-server", "--spool", str(home / "other")]))
    elsewhere, gone = findings(spool, name)
    assert re.match("warn.*its hooks write to .*other", elsewhere)
    assert re.match("FAIL.*thinktui-hook, which is not there", gone)


@pytest.mark.parametrize(("name", "is_ignored"), [("claude-code", True), ("codex", True), ("gemini", False)])
def test_a_comment_is_reported_where_it_makes_the_client_ignore_the_file(name, is_ignored, set_up, spool):
    file = set_up(name).hooks.path
    write(file, "// Mine\n" + file.read_text())
    assert ["not plain JSON" in text for text in findings(spool, name)] == [True] * is_ignored


@pytest.mark.parametrize(("name", "is_unreadable"), [("claude-code", False), ("codex", True), ("gemini", True)])
def test_a_bom_is_reported_where_the_client_cannot_read_past_it(name, is_unreadable, set_up, spool):
    file = set_up(name).hooks.path
    write(file, "\ufeff" + file.read_text())
    assert ["with a BOM" in text for text in findings(spool, name)] == [True] * is_unreadable


def test_the_end_of_the_hooks_log_is_shown_as_plain_text(spool):
    write(spool.hook_log, "".join(f"error {number}\n" for number in range(50)).encode() + b"\x1b[2J\xff\n")
    report = run("doctor")
    assert ("error 49" in report, "error 40" in report, "\x1b" in report) == (True, False, False)


def test_a_plugin_from_another_version_is_reported_until_it_is_installed_again(set_up, spool):
    client = set_up("opencode")
    write(client.hooks.path, client.hooks.path.read_text().replace("export const", "export let"))
    [finding] = findings(spool, "opencode")
    assert re.match("warn.*another version", finding)
    install(client, hooks=True)
    assert findings(spool, "opencode") == []
