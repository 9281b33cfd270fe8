"""Installing hooks. What they record is tested with the hook command itself."""

import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.clients.support import given_file, install, uninstall, write
from tests.support import COMMAND, run_here
from thinktui.clients.claude_code import install as claude_code
from thinktui.clients.codex import install as codex
from thinktui.clients.installable import CLIENT_NAMES, client_named
from thinktui.configs import jsonc, launch

BEFORE_TOOL = {"claude-code": "PreToolUse", "codex": "PreToolUse", "gemini": "BeforeTool"}
WITH_HOOKS = [name for name in CLIENT_NAMES if client_named(name).hooks]
HOOK = shutil.which("thinktui-hook", path=os.path.dirname(COMMAND))
THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "tee /tmp/log | thinktui-hook codex"}]}
FILES = {
    "one line": '{"hooks":{"EVENT":[THEIRS]},"other":[]}',
    "indented": '{\n    "hooks": {\n        "EVENT": [\n            THEIRS\n        ]\n    }\n}\n',
    "comments": '{ // top\n\t"hooks": {"EVENT": [ /* mine */\n\t\tTHEIRS, // why\n\t],},\n}\n',
    "no comma": '{"hooks": {"EVENT": [\r\n  THEIRS // why\r\n]}}',
}
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="a POSIX shell")


def hooks_in(name):
    return jsonc.parse(client_named(name).hooks.path.read_text())["hooks"]


def given_hooks(name, text):
    client = client_named(name)
    write(client.hooks.path, text.replace("EVENT", BEFORE_TOOL[name]).replace("THEIRS", json.dumps(THEIRS)))
    return client


@pytest.mark.parametrize("name", WITH_HOOKS)
def test_hooks_are_opt_in_and_a_plain_install_leaves_them_as_they_are(name, home, spool):
    hooks = client_named(name).hooks
    assert "install with --hooks" in run_here("install", name)
    assert hooks.installed() is None
    said = run_here("install", name, "--hooks")
    assert "store your prompts" in said and spool.root.name in said
    assert ("trust the thinktui hooks" in said) == (name == "codex")
    run_here("install", name, "--spool", "other")
    program, *arguments = hooks.installed().command
    assert (os.path.samefile(program, HOOK), arguments) == (True, [name])
    assert "set up with hooks" in run_here("install")
    assert "Removed thinktui's hooks" in run_here("install", name, "--no-hooks")
    assert (hooks.installed(), client_named(name).server.read() is None) == (None, False)


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_tool_calls_go_to_the_server_unless_commands_are_asked_for(name):
    def kinds_after(*flags):
        run_here("install", name, *flags)
        return {event: sorted(groups[0]["hooks"][0]) for event, groups in hooks_in(name).items()}

    command, served = ["command", "timeout", "type"], ["input", "server", "timeout", "tool", "type"]
    assert "needs --hooks" in run_here("install", name, "--hooks-by", "command", status=2)
    by_command = kinds_after("--hooks", "--hooks-by", "command")
    assert by_command["PreToolUse"] == command and kinds_after("--no-answers") == by_command
    by_server = kinds_after("--hooks")
    assert [by_server[event] for event in ("PreToolUse", "PostToolUse", "Stop")] == [served, served, command]
    assert kinds_after("--no-answers") == by_server
    client_named(name).server.remove()
    assert "--hooks-by command" in run_here("doctor", status=1)
    assert kinds_after("--hooks", "--hooks-by", "command") == by_command


@pytest.mark.parametrize("name", WITH_HOOKS)
def test_uninstall_leaves_no_file_that_install_made(name, home):
    client = client_named(name)
    install(client)
    install(client, hooks=True)
    assert not install(client, hooks=True)
    uninstall(client)
    assert [path for path in home.rglob("*") if path.is_file()] == []


@pytest.mark.parametrize("name", BEFORE_TOOL)
@pytest.mark.parametrize("text", FILES.values(), ids=FILES)
def test_the_users_hooks_stay_first_and_the_file_comes_back_byte_for_byte(name, text):
    client = given_hooks(name, text)
    before = client.hooks.path.read_bytes()
    install(client)
    install(client, hooks=True)
    theirs, ours = hooks_in(name)[BEFORE_TOOL[name]]
    assert (theirs, ours["hooks"][0]["timeout"]) == (THEIRS, 600_000 if name == "gemini" else 600)
    uninstall(client)
    assert client.hooks.path.read_bytes() == before


@pytest.mark.parametrize("text", FILES.values(), ids=FILES)
def test_comments_and_later_changes_outlive_the_hooks(text):
    client = given_hooks("gemini", text)
    before = jsonc.parse(client.file.read_text())
    install(client, hooks=True)
    write(client.file, client.file.read_bytes() + b"\n// later\n")
    uninstall(client)
    after = client.file.read_text()
    assert jsonc.parse(after) == before
    assert all(word in after for word in ("top", "mine", "why", "later") if word in text + "later")


def test_a_hook_that_the_user_put_beside_ours_stays():
    client = client_named("claude-code")
    install(client, hooks=True)
    settings = json.loads(client.hooks.path.read_text())
    settings["hooks"]["Stop"][0]["hooks"] += THEIRS["hooks"]
    write(client.hooks.path, json.dumps(settings))
    install(client, hooks=False)
    assert hooks_in("claude-code") == {"Stop": [{"hooks": THEIRS["hooks"]}]}


def test_a_later_codex_hook_keeps_the_position_by_which_it_is_trusted():
    client = client_named("codex")
    install(client, hooks=True)
    settings = json.loads(client.hooks.path.read_text())
    settings["hooks"]["Stop"].append(THEIRS)
    write(client.hooks.path, json.dumps(settings))
    run_here("install", "codex", "--hooks", "--spool", "moved")
    assert [group == THEIRS for group in hooks_in("codex")["Stop"]] == [False, True]
    uninstall(client)
    assert hooks_in("codex") == {"Stop": [{"hooks": []}, THEIRS]}


@posix_only
@pytest.mark.parametrize("name", BEFORE_TOOL)
def test_a_shell_gets_the_path_the_spool_and_the_project_whole(name, home, monkeypatch):
    program = write(home / "it's $HOME; a (dir)" / "thinktui-hook", '#!/bin/sh\nprintf "%s\\n" "$@"\n')
    program.chmod(0o755)
    monkeypatch.setattr(launch, "_installed", lambda name: str(program))
    client = client_named(name)
    server = launch.Launch(
        ["thinktui-server", "--spool=/a b/`c`"], {"THINKTUI_PROJECT": 'the "shop"'}, serves_hooks=False
    )
    assert client.hooks.add(server) and not client.hooks.add(server)
    line = hooks_in(name)[BEFORE_TOOL[name]][0]["hooks"][0]["command"]
    said = subprocess.run(line, shell=True, capture_output=True, text=True).stdout
    assert said.splitlines() == [name, "--spool", "/a b/`c`", "--project", 'the "shop"']
    program.unlink()
    assert (subprocess.run(line, shell=True, capture_output=True).returncode == 0) == (name == "gemini")


@pytest.mark.parametrize("name", BEFORE_TOOL)
def test_the_windows_spellings_are_known_again(name, monkeypatch):
    program = "C:/Program Files/thinktui/thinktui-hook.exe"
    hooks = client_named(name).hooks
    with monkeypatch.context() as patch:
        patch.setattr(launch, "_installed", lambda name: program)
        patch.setattr(sys, "platform", "win32")
        hooks.add(launch.Launch(["thinktui-server", "--spool", "C:\\my notes"]))
    assert hooks.installed().command == [program, name, "--spool", "C:\\my notes"]


@posix_only
def test_hooks_take_the_project_that_the_user_gave_the_server():
    entry = {"command": "uv", "args": ["run", "--project", "/src", "thinktui-server", "--project", "shop"]}
    install(given_file("claude-code", json.dumps({"mcpServers": {"thinktui": entry}})), hooks=True)
    line = hooks_in("claude-code")["Stop"][0]["hooks"][0]["command"]
    assert shlex.split(line) == [HOOK, "claude-code", "--project", "shop"]


@pytest.mark.parametrize("words", [("cursor", "--hooks"), ("--hooks",), ("--no-hooks",)])
def test_hooks_need_a_client_that_takes_them(words, home):
    assert "claude-code, codex, copilot, gemini" in run_here("install", *words, status=2)
    assert list(home.iterdir()) == []


def test_opencode_2_is_refused_its_hooks_with_the_reason(home):
    config = home / ".config/opencode/opencode.json"
    config.parent.mkdir(parents=True)
    config.write_text('{"mcp": {"servers": {}}}')
    assert "another plugin interface" in run_here("install", "opencode", "--hooks", status=1)
    assert not (config.parent / "plugins").exists()


def test_on_windows_a_path_with_a_space_needs_no_posix_shell(monkeypatch):
    monkeypatch.setattr("sys.platform", "win32")
    command = ["C:/Users/Zoë B/thinktui-hook.exe", "x"]
    assert claude_code._handler(command, 10) == {"command": command[0], "args": ["x"], "timeout": 10}
    assert codex._handler(command, 10)["command"] == f'& "{command[0]}" x'
