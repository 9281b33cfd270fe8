import json
import os
import sys
import tomllib

import pytest

from tests.support import SERVER, run
from thinktui.clients import jsonc
from thinktui.clients.install import CannotEdit, Setup
from thinktui.clients.known import CLIENT_NAMES, client_named, command_of
from thinktui_server.catalogue import MESSAGE_HEADING

COMMAND = ["/opt/bin/thinktui-server"]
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
    "BOM and CRLF": '\ufeff# note\r\nmodel = "é"\r\n',
}
FILES = {f"json, {k}": ("gemini", v) for k, v in JSON_FILES.items()} | {
    f"toml, {k}": ("codex", v) for k, v in TOML_FILES.items()
}


def given_file(name, content):
    setup = Setup(client_named(name))
    setup.client.file.parent.mkdir(parents=True, exist_ok=True)
    setup.client.file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return setup


def comments(text):
    return [word for word in ("top", "block", "mine", "why", "note", "about tui", "nothing yet") if word in text]


@pytest.mark.parametrize("name", CLIENT_NAMES)
def test_each_client_gets_an_absolute_command_and_loses_it_again(name, home):
    file = client_named(name).file
    printed = run("install", name, "--print")
    assert (file.exists(), "thinktui" in printed) == (False, True)
    assert MESSAGE_HEADING in run("install", name, "--spool", "notes")
    assert command_of(Setup(client_named(name)).entry()) == [SERVER, "--spool", str(home.resolve() / "notes")]
    assert run("install").split()[:3] == [name, "set", "up"]
    run("uninstall", name)
    assert not file.exists()


@pytest.mark.parametrize(("name", "before"), FILES.values(), ids=FILES)
def test_everything_else_in_the_file_is_kept(name, before):
    setup = given_file(name, before)
    assert setup.install(COMMAND)
    after = setup.client.file.read_bytes().decode()
    assert (command_of(setup.entry()), comments(after)) == (COMMAND, comments(before))
    assert after.startswith("\ufeff") == before.startswith("\ufeff")
    assert "\r\n" not in before or after.count("\n") == after.count("\r\n")
    assert not setup.install(COMMAND)
    assert setup.backup.read_bytes() == before.encode()
    assert setup.uninstall()
    assert setup.client.file.read_bytes() == before.encode()
    assert not setup.uninstall()


@pytest.mark.parametrize(("name", "before"), FILES.values(), ids=FILES)
def test_uninstall_keeps_later_changes(name, before):
    setup = given_file(name, before)
    setup.install(COMMAND)
    later = "\n# later\n" if name == "codex" else "\n// later\n"
    setup.client.file.write_bytes(setup.client.file.read_bytes() + later.encode())
    assert setup.uninstall()
    after = setup.client.file.read_bytes().decode()
    assert (setup.entry(), comments(after), "later" in after, "other" in after) == (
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
    setup = given_file("cursor", json.dumps({"mcpServers": {"thinktui": entry}}))
    setup.install(COMMAND)
    assert setup.entry() == {"command": COMMAND[0], "args": ["--tools", "think"], "env": {"A": "1"}}


def test_the_spellings_of_vscode_codex_and_both_opencodes():
    def after(name, before, parse=json.loads):
        setup = given_file(name, before)
        setup.install(COMMAND)
        return parse(setup.client.file.read_text())

    plain, local = {"command": COMMAND[0], "args": []}, {"type": "local", "command": COMMAND}
    assert after("vscode", "") == {"servers": {"thinktui": {"type": "stdio", **plain}}}
    assert after("codex", "", tomllib.loads) == {"mcp_servers": {"thinktui": plain}}
    assert after("opencode", '{"mcp": {"x": {}}}') == {"mcp": {"thinktui": local, "x": {}}}
    assert after("opencode", '{"mcp": {"servers": {}}}') == {
        "mcp": {"servers": {"thinktui": local | {"codemode": False}}}
    }


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX links and modes")
def test_a_symlink_and_the_permissions_stay(home):
    setup = given_file("cursor", "{}")
    real = setup.client.file.rename(home / "dotfile.json")
    real.chmod(0o640)
    setup.client.file.symlink_to(real)
    setup.install(COMMAND)
    assert (setup.client.file.is_symlink(), real.stat().st_mode & 0o777, "thinktui" in real.read_text()) == (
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
    setup = given_file("cursor", before)
    with pytest.raises(CannotEdit):
        setup.install(COMMAND)
    assert '"thinktui": {' in run("install", "cursor", status=1)
    assert (setup.client.file.read_bytes(), os.listdir(setup.client.file.parent)) == (before, ["mcp.json"])
