import json
import os
import sys
import tomllib

import pytest

from tests.clients.support import COMMAND, given_file, install, uninstall
from tests.support import SERVER, run_here
from thinktui.clients.installable import CLIENT_NAMES, client_named
from thinktui.configs import jsonc, toml
from thinktui.configs.config_file import CannotEdit
from thinktui.configs.launch import Launch
from thinktui_server.catalogue import MESSAGE_HEADING

JSON_FILES = {
    "empty": "",
    "only a comment": "// nothing yet",
    "empty object": "{}",
    "one line": '{"mcpServers":{"other":{"command":"x"}},"theme":"dark"}',
    "null table": '{"mcpServers": null}',
    "comments": (
        '{ // top\n\t"url": "http://a/*b*/", /* block */\n'
        '\t"mcpServers": { // mine\n\t\t"other": {"args": [",]",],}, // why\n\t},\n}\n'
    ),
    "commented-out entry": '{\n  "mcpServers": {\n    // "thinktui": {}\n  }\n}\n',
    "BOM and CRLF": '\ufeff{\r\n    "名": "é", // note\r\n    "projects": {"/a": {"mcpServers": {}}}\r\n}\r\n',
}
TOML_FILES = {
    "empty": "",
    "tables": '# top\nmodel = "m" # why\n\n[mcp_servers.other]\ncommand = "x"\n\n# about tui\n[tui]\nwide = true',
    "split tables": '[mcp_servers.a]\ncommand = "x"\n[tui]\nwide = true\n[mcp_servers.b]\ncommand = "y"\n',
    "inline": 'mcp_servers = { other = { command = "x" } }\n',
    "version 1.1": 'bell = "\\e" # note\nmcp_servers = {\n  other = { command = "x", }, # why\n}\n',
    "version 1.1, elsewhere": '[mcp_servers.other]\ncommand = "x"\nenv = {\n  A = "1", # why\n}\n',
    "dotted keys": 'mcp_servers.other.command = "x"\nmodel = "m"\n\n[tui]\nwide = true\n',
    "empty table": "[mcp_servers] # mine\n",
    "BOM and CRLF": '\ufeff# note\r\nmodel = "é"\r\n',
}
FILES = {f"json, {k}": ("gemini", v) for k, v in JSON_FILES.items()} | {
    f"toml, {k}": ("codex", v) for k, v in TOML_FILES.items()
}


def command_in(client):
    return Launch.of_entry(client.server.read()).command


def comments(text):
    return [word for word in ("top", "block", "mine", "why", "note", "about tui", "nothing yet") if word in text]


@pytest.mark.parametrize("name", CLIENT_NAMES)
def test_each_client_gets_an_absolute_command_and_loses_it_again(name, home):
    file = client_named(name).file
    printed = run_here("install", name, "--print")
    assert (file.exists(), "thinktui" in printed) == (False, True)
    assert MESSAGE_HEADING in run_here("install", name, "--spool", "notes")
    assert command_in(client_named(name)) == [SERVER, "--spool", str(home.resolve() / "notes")]
    assert run_here("install").split()[:3] == [name, "set", "up"]
    run_here("uninstall", name)
    assert [path for path in home.rglob("*") if path.is_file()] == []


@pytest.mark.parametrize(("name", "before"), FILES.values(), ids=FILES)
def test_everything_else_in_the_file_is_kept(name, before):
    client = given_file(name, before)
    assert install(client)
    after = client.file.read_bytes().decode()
    assert (command_in(client), comments(after)) == (COMMAND, comments(before))
    assert after.startswith("\ufeff") == before.startswith("\ufeff")
    assert "\r\n" not in before or after.count("\n") == after.count("\r\n")
    assert not install(client)
    assert client.server.file.backup.read_bytes() == before.encode()
    assert uninstall(client)
    assert client.file.read_bytes() == before.encode()
    assert not uninstall(client)


@pytest.mark.parametrize(("name", "before"), FILES.values(), ids=FILES)
def test_uninstall_keeps_later_changes(name, before):
    client = given_file(name, before)
    install(client)
    later = "\n# later\n" if name == "codex" else "\n// later\n"
    client.file.write_bytes(client.file.read_bytes() + later.encode())
    assert uninstall(client)
    after = client.file.read_bytes().decode()
    assert (client.server.read(), comments(after), "later" in after, "other" in after) == (
        None,
        comments(before),
        True,
        "other" in before,
    )


@pytest.mark.parametrize(
    "text", ['{"a": 1, "x": 2}', '{"x": 2, "a": 1}', '{"a": 1, // c\n"x": 2}', '{"a": 1,\n"x": 2 /* c */ ,}']
)
def test_a_member_is_removed_from_any_position(text):
    result = jsonc.without_member(text, ("x",))
    assert (jsonc.parse(result), " c" in result) == ({"a": 1}, " c" in text)


def test_reinstalling_moves_the_program_and_keeps_the_users_own_settings():
    entry = {"command": "uvx", "args": ["thinktui-server", "--spool", "/old", "--tools", "think"], "env": {"A": "1"}}
    client = given_file("cursor", json.dumps({"mcpServers": {"thinktui": entry}}))
    install(client)
    assert client.server.read() == {"command": COMMAND[0], "args": ["--tools", "think"], "env": {"A": "1"}}


def test_the_spellings_of_vscode_codex_and_both_opencodes():
    def after(name, before, parse=json.loads):
        client = given_file(name, before)
        install(client)
        return parse(client.file.read_text())

    plain, local = {"command": COMMAND[0], "args": []}, {"type": "local", "command": COMMAND}
    assert after("vscode", "") == {"servers": {"thinktui": {"type": "stdio", **plain}}}
    passed_on = ["THINKTUI_HOOKS", "THINKTUI_HOLD_SECONDS", "THINKTUI_PROJECT", "THINKTUI_SPOOL"]
    assert after("codex", "", tomllib.loads) == {"mcp_servers": {"thinktui": plain | {"env_vars": passed_on}}}
    theirs = '[mcp_servers.thinktui]\ncommand = "old"\nenv_vars = ["THINKTUI_HOOKS", { name = "MINE" }]\n'
    merged = after("codex", theirs, tomllib.loads)["mcp_servers"]["thinktui"]["env_vars"]
    assert merged == ["THINKTUI_HOOKS", {"name": "MINE"}, *passed_on[1:]]
    assert after("opencode", '{"mcp": {"x": {}}}') == {"mcp": {"thinktui": local, "x": {}}}
    assert after("opencode", '{"mcp": {"servers": {}}}') == {
        "mcp": {"servers": {"thinktui": local | {"codemode": False}}}
    }


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX links and modes")
def test_a_symlink_and_the_permissions_stay(home):
    client = given_file("cursor", "{}")
    real = client.file.rename(home / "dotfile.json")
    real.chmod(0o640)
    client.file.symlink_to(real)
    install(client)
    assert (client.file.is_symlink(), real.stat().st_mode & 0o777, "thinktui" in real.read_text()) == (
        True,
        0o640,
        True,
    )


@pytest.mark.parametrize(
    "before",
    [
        b'{"a": ',
        b"[]",
        b'{"mcpServers": []}',
        b'{"mcpServers": {}, "mcpServers": {}}',
        "{}".encode("utf-16"),
        b'{"mcpServers": {"thinktui": {"url": "u"}}}',
    ],
)
def test_a_file_that_cannot_be_edited_safely_is_left_alone(before):
    client = given_file("cursor", before)
    with pytest.raises(CannotEdit):
        install(client)
    assert '"thinktui": {' in run_here("install", "cursor", status=1)
    assert (client.file.read_bytes(), os.listdir(client.file.parent)) == (before, ["mcp.json"])


@pytest.mark.parametrize(
    ("name", "editor", "before"), [("cursor", jsonc, '{"theme": "dark"}'), ("codex", toml, 'theme = "dark"')]
)
def test_an_edit_that_does_not_read_back_as_meant_is_not_written(name, editor, before, monkeypatch):
    client = given_file(name, before)
    with_member = editor.with_member
    monkeypatch.setattr(editor, "with_member", lambda *edit: with_member(*edit).replace("dark", "light"))
    with pytest.raises(CannotEdit, match="would have changed other settings"):
        install(client)
    assert client.file.read_text() == before


def test_gemini_is_set_up_in_its_own_home_and_its_rules_file_is_named(home, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(home / "elsewhere"))
    assert "to GEMINI.md" in run_here("install", "gemini")
    assert sorted(path.name for path in (home / "elsewhere" / ".gemini").iterdir()) == ["policies", "settings.json"]
    assert not (home / ".gemini").exists()


def test_a_client_with_no_row_is_not_taken_for_another():
    with pytest.raises(ValueError, match="one of"):
        client_named("zed")
